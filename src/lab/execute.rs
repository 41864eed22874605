//! Runs an executable in a process group of its own, under limits. Its output is read until every process
//! that it started has ended, and nothing of the group outlives the call.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::run::{Ending, Given, Limits, Outcome};
use crate::driver::signals;

/// How often the clock and the number of processes are looked at.
const PATROL: Duration = Duration::from_millis(25);

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// With `folder` as the working directory.
pub fn execute_in(folder: &Path, executable: &Path, given: &Given, limits: &Limits) -> io::Result<Outcome> {
    let mut child = spawn(folder, executable, given, limits)?;
    let group = Pid::from_child(&child);

    // The channel is disconnected once both streams are closed and the first process has ended.
    let (sender, events) = mpsc::sync_channel(16);
    forward(child.stdout.take(), Event::Stdout, sender.clone());
    forward(child.stderr.take(), Event::Stderr, sender.clone());
    std::thread::spawn(move || {
        // Left unreaped, the process keeps the group's number from being reused before the group is ended.
        let _ = waitid(WaitId::Pid(group), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        drop(sender);
    });

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let excess = watch(&events, group, limits, &mut stdout, &mut stderr);
    // This fails only if nothing is left to end.
    let _ = kill_process_group(group, Signal::KILL);
    let status = child.wait()?;
    let ending = match status.code() {
        Some(code) => Ending::Exited(code as u8),
        None => Ending::Signalled(status.signal().unwrap_or_default()),
    };
    Ok(Outcome::new(&stdout, &stderr, excess.unwrap_or(ending)))
}

fn spawn(folder: &Path, executable: &Path, given: &Given, limits: &Limits) -> io::Result<Child> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(given.stdin.as_bytes())?;
    stdin.rewind()?;
    // A shell sets the limits and then becomes the program, so they hold from its first instruction.
    Command::new("/bin/sh")
        // Only the test sets these, as for the interpreter.
        .env_remove("HATCH_STACK_LIMIT")
        .env_remove("HATCH_HEAP_LIMIT")
        .env_remove("HATCH_GC")
        .arg("-c")
        .arg(format!(r#"ulimit -c 0; ulimit -v {} 2>/dev/null; exec "$0" "$@""#, limits.memory / 1024))
        .arg(std::path::absolute(executable)?)
        .args(&given.args)
        .envs(given.env.iter().cloned())
        .current_dir(folder)
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
}

fn forward(
    stream: Option<impl Read + Send + 'static>,
    event: fn(Vec<u8>) -> Event,
    to: mpsc::SyncSender<Event>,
) {
    let Some(mut stream) = stream else { return };
    std::thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = stream.read(&mut buffer)
            && to.send(event(buffer[..length].to_vec())).is_ok()
        {}
    });
}

/// Collects output until the program is over, or else says which limit it passed.
fn watch(
    events: &Receiver<Event>,
    group: Pid,
    limits: &Limits,
    stdout: &mut Vec<u8>,
    stderr: &mut Vec<u8>,
) -> Option<Ending> {
    let start = Instant::now();
    let mut last_census = start;
    loop {
        match events.recv_timeout(PATROL) {
            Ok(Event::Stdout(bytes)) => stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => stderr.extend(bytes),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return None,
        }
        if stdout.len().max(stderr.len()) > limits.output {
            return Some(Ending::TooMuchOutput);
        }
        if start.elapsed() > limits.time || signals::has_come() {
            return Some(Ending::TimedOut);
        }
        if last_census.elapsed() >= PATROL {
            if population(group) > limits.processes {
                return Some(Ending::TooManyProcesses);
            }
            last_census = Instant::now();
        }
    }
}

/// Counted, because `RLIMIT_NPROC` is for all of a user's processes together, and does not bind root.
fn population(group: Pid) -> usize {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let statuses = entries.filter_map(|entry| std::fs::read_to_string(entry.path().join("stat")).ok());
    // After the command's name in parentheses come the state, the parent and the group.
    let group_of = |status: String| status.rsplit_once(')')?.1.split_whitespace().nth(2)?.parse::<i32>().ok();
    statuses.filter_map(group_of).filter(|&other| other == group.as_raw_nonzero().get()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limits: Limits) -> Outcome {
        let given = Given { stdin: "in\n".into(), args: vec!["-c".into(), script.into()], env: Vec::new() };
        execute_in(Path::new("."), Path::new("/bin/sh"), &given, &limits).unwrap()
    }

    #[test]
    fn output_is_read_until_the_last_process_ends() {
        let outcome = shell("cat; (sleep 0.1; echo late) & exit 3", Limits::default());
        assert_eq!((outcome.stdout.as_str(), outcome.ending), ("in\nlate\n", Ending::Exited(3)));
    }

    #[test]
    fn each_limit_ends_the_run() {
        let limits = Limits::default();
        assert_eq!(shell("sleep 30", Limits { time: PATROL, ..limits }).ending, Ending::TimedOut);
        assert_eq!(shell("yes", Limits { output: 1000, ..limits }).ending, Ending::TooMuchOutput);
        let crowd = "sleep 30 & sleep 30 & sleep 30 & wait";
        assert_eq!(shell(crowd, Limits { processes: 2, ..limits }).ending, Ending::TooManyProcesses);
    }
}
