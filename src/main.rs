//! The `hatch` command. All but its allocator is in the library, where the tests can reach it.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

/// The passes make and drop millions of small vectors. With the system's allocator a large program ends up
/// scattered over the heap, and takes half as long again to compile. Large blocks do go to the system's, which
/// maps no more than is asked for and gives it back when it is freed. The interpreters' limits count on that.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const LARGE: usize = 2 << 20;

// SAFETY: a block's size says which allocator it is from, and each call is passed on with the caller's promises.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if layout.size() < LARGE { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if layout.size() < LARGE { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if layout.size() < LARGE {
                MiMalloc.dealloc(block, layout)
            } else {
                System.dealloc(block, layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            match (layout.size() < LARGE, size < LARGE) {
                (true, true) => MiMalloc.realloc(block, layout, size),
                (false, false) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

/// By default mimalloc reserves 1 GB at a time, which under `ulimit -v` leaves little for large blocks. `std`
/// allocates before `main`, so this must run sooner still.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static RESERVE_LESS: extern "C" fn() = {
    extern "C" fn set_option() {
        const KILOBYTES: std::ffi::c_long = 64 << 10;
        // SAFETY: it takes no pointer, and there is one thread.
        unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_arena_reserve, KILOBYTES) }
    }
    set_option
};

fn main() -> std::process::ExitCode {
    // mimalloc does without huge pages, which cost a small build more than they save. It also turns them off
    // for the process, which the programs that Hatch runs would inherit.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    hatch::cli::main()
}
