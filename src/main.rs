//! The `hatch` command. All but its allocator is in the library, where the tests can reach it.

/// The passes make and drop millions of small vectors. With the system's allocator a large program ends up
/// scattered over the heap, and takes half as long again to compile.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // The allocator does without huge pages, which cost a small build more than they save. It also turns them off
    // for the process, which the programs that Hatch runs would inherit.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    hatch::cli::main()
}
