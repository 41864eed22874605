//! The `hatch` executable.

/// The passes make and drop millions of small vectors. With the system's allocator a large program ends up
/// scattered over the heap, and takes half as long again to compile.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hatch::cli::main()
}
