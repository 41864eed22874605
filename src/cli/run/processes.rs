//! Ties the life of a program's processes to Hatch's: it lasts as long as they do, and takes them with it.
//!
//! They stay in Hatch's process group, so that the terminal, the shell's job control and `timeout` treat them as
//! they would any command. What marks them is that each inherits the writing end of one pipe. The pipe is at
//! its end once they have all gone, and until then `/proc` shows who holds it.
//!
//! If Hatch is killed outright, the kernel kills the main process. For the others there is a *keeper*, a second
//! Hatch that waits for the first to go.

use std::ffi::OsString;
use std::io::{self, IsTerminal, PipeReader};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use rustix::event::PollFlags;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};

use crate::driver::{report, signals, streams};

/// How often a wait looks up from the pipe.
const PATROL: Duration = Duration::from_millis(50);
/// How long children may outlast the main process before a person is told what is going on.
const PATIENCE: Duration = Duration::from_secs(1);
/// Between a request to end and `SIGKILL`. The runtime takes up to a second to write out what was printed.
const GRACE: Duration = Duration::from_millis(1500);
/// The first argument of a keeper. The second is the [`Mark::descriptor`], and its output is the [`Mark::pipe`].
const KEEPER: &str = "--keep-processes";

pub struct Processes {
    main: Child,
    mark: Mark,
    keeper: Option<Child>,
}

struct Mark {
    /// The reading end.
    pipe: PipeReader,
    /// The number of the writing end, in the program.
    descriptor: String,
}

impl Processes {
    pub fn start(executable: &Path, args: &[OsString], may_fork: bool) -> io::Result<Processes> {
        let (pipe, held) = io::pipe()?;
        let mark = Mark { pipe, descriptor: held.as_raw_fd().to_string() };
        // Where the system has no process to spare for a keeper, the program should still have its chance.
        let keeper = may_fork.then(|| start_keeper(&mark).ok()).flatten();
        let mut program = Command::new(executable);
        // SAFETY: between `fork` and `exec` this makes two system calls, and neither allocates nor locks.
        unsafe {
            program.pre_exec(move || {
                fcntl_setfd(&held, FdFlags::empty())?;
                // The kernel watches the thread that starts the program, which here is the main one.
                Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
            })
        };
        Ok(Processes { main: program.args(args).spawn()?, mark, keeper })
    }

    /// Waits for them all to end, or ends them if a [deferred](signals::deferring) signal comes. Gives the main one.
    pub fn outlast(mut self) -> Child {
        let (mut main_seen, mut may_tell) = (Instant::now(), io::stderr().is_terminal());
        while !self.mark.is_gone_within(PATROL) {
            if let Some(signal) = signals::deferred().and_then(Signal::from_named_raw) {
                self.mark.end_holders(signal);
                break;
            }
            if matches!(self.main.try_wait(), Ok(None)) {
                main_seen = Instant::now();
            } else if may_tell && main_seen.elapsed() > PATIENCE {
                report("note: the main process has ended, but its children have not; Ctrl-C ends them\n");
                may_tell = false;
            }
        }
        if let Some(mut keeper) = self.keeper {
            _ = keeper.kill().and_then(|()| keeper.wait());
        }
        self.main
    }
}

impl Mark {
    fn is_gone_within(&self, time: Duration) -> bool {
        // Asked for no event, `poll` still reports that the last writer has gone.
        streams::poll(&self.pipe, PollFlags::empty(), Some(time))
    }

    /// Asks them with `request`, and then kills those that are left, or were forked meanwhile.
    fn end_holders(&self, request: Signal) {
        let start = Instant::now();
        // One that is stopped must go on, to hear the request.
        self.signal_holders(&[request, Signal::CONT]);
        // A process that cannot be killed is not waited for.
        while !self.is_gone_within(PATROL) && start.elapsed() < 4 * GRACE {
            self.signal_holders(&[if start.elapsed() < GRACE { request } else { Signal::KILL }]);
        }
    }

    fn signal_holders(&self, signals: &[Signal]) {
        let Ok(pipe) = fs::read_link(format!("/proc/self/fd/{}", self.pipe.as_raw_fd())) else { return };
        let is_holder = |id: &i32| {
            *id as u32 != std::process::id()
                && fs::read_link(format!("/proc/{id}/fd/{}", self.descriptor)).is_ok_and(|held| held == pipe)
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        for holder in ids.filter(is_holder).filter_map(Pid::from_raw) {
            signals.iter().for_each(|&signal| _ = kill_process(holder, signal));
        }
    }
}

/// Its input is a pipe that only Hatch can write to. In a group of its own, it hears no Ctrl-C.
fn start_keeper(mark: &Mark) -> io::Result<Child> {
    let mut keeper = Command::new(env::current_exe()?);
    keeper.args([KEEPER, &mark.descriptor]).process_group(0);
    keeper.stdin(Stdio::piped()).stdout(mark.pipe.try_clone()?).stderr(Stdio::null()).spawn()
}

/// Does a keeper's work, if this process was started as one.
pub fn serve_as_keeper() -> bool {
    let Ok([_, flag, descriptor]) = <[OsString; 3]>::try_from(Vec::from_iter(env::args_os())) else {
        return false;
    };
    if flag != KEEPER {
        return false;
    }
    _ = io::copy(&mut io::stdin(), &mut io::sink());
    if let Ok(pipe) = io::stdout().as_fd().try_clone_to_owned().map(OwnedFd::into) {
        Mark { pipe, descriptor: descriptor.to_string_lossy().into() }.end_holders(Signal::TERM);
    }
    true
}
