//! The signals that ask Hatch to end. They are only noted, so that it can first end its programs, remove its
//! temporary files and write its reports. One that Hatch was started ignoring stays ignored.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use signal_hook::consts::signal::*;
use signal_hook::{flag, low_level};

#[cfg(unix)]
const ENDING: &[i32] = &[SIGINT, SIGTERM, SIGHUP, SIGQUIT];
#[cfg(not(unix))]
const ENDING: &[i32] = &[SIGINT, SIGTERM];

static HAS_COME: AtomicBool = AtomicBool::new(false);
static PENDING: AtomicUsize = AtomicUsize::new(0);

pub fn has_come() -> bool {
    HAS_COME.load(SeqCst)
}

/// Forgets a signal, or notes a Ctrl-C that came as a key.
pub fn set_has_come(has_come: bool) {
    HAS_COME.store(has_come, SeqCst);
}

/// From now on Ctrl-C is only noted, however often it comes.
pub fn note_ctrl_c() {
    catch(&[SIGINT], |signal| flag::register(signal, &HAS_COME));
}

/// From now on they are all only noted, but for a second Ctrl-C. The others can come twice without being meant
/// so: `timeout` signals both a process and its group, and a hang-up comes from both the shell and the terminal.
pub fn note_all() {
    catch(&[SIGINT], |signal| flag::register_conditional_default(signal, &HAS_COME));
    catch(ENDING, |signal| flag::register(signal, &HAS_COME));
    // Once this is caught, a write past `ulimit -f` is an error like any other.
    #[cfg(unix)]
    catch(&[SIGXFSZ], |signal| flag::register(signal, std::sync::Arc::new(AtomicBool::new(false))));
}

/// A signal that comes during `work` ends the process after it. A process may do this once.
pub fn deferring<T>(work: impl FnOnce() -> T) -> T {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    catch(ENDING, |signal| flag::register_usize(signal, &PENDING, signal as usize));
    catch(ENDING, |signal| flag::register_conditional_default(signal, &IS_DONE));
    note_all();
    let result = work();
    IS_DONE.store(true, SeqCst);
    if let Some(signal) = deferred() {
        _ = low_level::emulate_default_handler(signal);
    }
    result
}

/// The signal that will end the process once [`deferring`] is done.
pub fn deferred() -> Option<i32> {
    Some(PENDING.load(SeqCst) as i32).filter(|&signal| signal != 0)
}

/// If registering fails, a signal keeps its usual effect.
fn catch<T>(signals: &[i32], register: impl Fn(i32) -> T) {
    signals.iter().filter(|&&signal| !is_ignored(signal)).for_each(|&signal| _ = register(signal));
}

/// As by `nohup`, or for a job in the background. A handler would undo that, for the program that is run too.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills in the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: i32) -> bool {
    false
}
