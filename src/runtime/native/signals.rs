//! Catches signals: a bad access, and those that ask a process to end, so that what it printed is not lost.
//!
//! The handler of the latter writes out the buffer of standard output, and then dies by the same signal. If it
//! interrupts a write, it cannot know how much has gone out, so it leaves both jobs to the writer. A reader
//! that has stopped reading is given a second.

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize};

use super::sys::{self, Signal};

/// How many bytes of the buffer are yet to be written, or [`WRITING`].
pub static UNWRITTEN: AtomicUsize = AtomicUsize::new(0);
pub const WRITING: usize = usize::MAX;
static BUFFER: AtomicPtr<u8> = AtomicPtr::new(core::ptr::null_mut());
/// The signal by which this process is to end, or 0.
static ENDING: AtomicU8 = AtomicU8::new(0);

/// Makes a handler of `$function`. qemu-user enters one with a stack that is not aligned as for a call.
macro_rules! realigned {
    ($function:path) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn handler() {
            core::arch::naked_asm!("push rbp", "mov rbp, rsp", "and rsp, -16", "call {}", "leave", "ret", sym $function)
        }
        handler
    }};
}

pub(super) use realigned;

/// `output` is the buffer of standard output, whose length is to be kept in [`UNWRITTEN`].
///
/// # Safety
/// `on_bad_access` must be fit to run at any access that faults, on a stack that is not aligned.
pub unsafe fn catch(stack: &'static mut [u8], output: *mut u8, on_bad_access: unsafe extern "C" fn()) {
    BUFFER.store(output, SeqCst);
    sys::set_signal_stack(stack);
    // SAFETY: the caller's promise.
    unsafe { sys::catch(Signal::BadAccess, on_bad_access) };
    // One that is ignored, as under `nohup`, stays so.
    for signal in [Signal::HangUp, Signal::Interrupt, Signal::Terminate] {
        if !sys::is_ignored(signal) {
            // SAFETY: it shares only atomics with other code, and the bytes that they say are complete.
            unsafe { sys::catch(signal, realigned!(on_request_to_end)) };
        }
    }
}

/// A request often comes twice, to a process and to its group.
extern "C" fn on_request_to_end(signal: i32) {
    if ENDING.compare_exchange(0, signal as u8, SeqCst, SeqCst).is_ok() {
        // SAFETY: it reads one atomic, and never returns.
        unsafe { sys::catch(Signal::Alarm, realigned!(die)) };
        sys::set_alarm(1);
        end_if_asked();
    }
}

/// To be called after each write.
pub fn end_if_asked() {
    if ENDING.load(SeqCst) == 0 {
        return;
    }
    let length = UNWRITTEN.swap(WRITING, SeqCst);
    if length != WRITING {
        // SAFETY: so many bytes of the buffer are filled, and its owner never runs again.
        let unwritten = unsafe { core::slice::from_raw_parts(BUFFER.load(SeqCst), length) };
        let _ = sys::write_all(sys::STDOUT, unwritten);
        die()
    }
}

extern "C" fn die() -> ! {
    sys::die_by(ENDING.load(SeqCst))
}
