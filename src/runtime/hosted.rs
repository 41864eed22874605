//! The root of the runtime for a program that calls C, which `build.rs` compiles beside `standalone.rs`.
//! Here libc starts the process and brings the `mem*` routines, and has a buffer of its own to flush.

#![no_std]

#[path = "mod.rs"]
pub mod runtime;

use core::ffi::{c_char, c_int, c_void};

use runtime::abi::Program;
use runtime::native::{Errno, Libc, internal_error, start, wait_for_stdout};

unsafe extern "C" {
    static hatch_program: Program;
    static stdout: *mut c_void;
    fn fflush(stream: *mut c_void) -> c_int;
    fn ferror(stream: *mut c_void) -> c_int;
    fn __fpending(stream: *mut c_void) -> usize;
    fn __errno_location() -> *mut c_int;
    safe fn exit(status: c_int) -> !;
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    internal_error(format_args!("{info}"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(_: c_int, arguments: *const *const c_char, environment: *const *const c_char) -> ! {
    static LIBC: Libc = Libc { flush_stdout, exit: |status| exit(status.into()) };
    // SAFETY: libc calls `main` once, with `argv` and `envp`, and the compiler wrote `hatch_program`.
    unsafe { start(&hatch_program, arguments, environment, Some(&LIBC)) }
}

fn flush_stdout() -> Result<(), Errno> {
    // SAFETY: libc has opened `stdout`, and has an `errno` for this thread.
    unsafe {
        // C drops what it cannot write at once to a descriptor that does not block.
        if __fpending(stdout) > 0 {
            wait_for_stdout();
        }
        if fflush(stdout) == 0 && ferror(stdout) == 0 {
            Ok(())
        } else {
            Err(Errno(*__errno_location() as isize))
        }
    }
}
