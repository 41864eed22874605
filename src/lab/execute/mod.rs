//! Runs an executable in a process group of its own, under limits. Its output is read until every process
//! that it started has ended, and nothing of the group outlives the call.
//!
//! No thread is started here, since a program under test may have left no room for one.

mod disk;
mod group;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::thread::sched_getaffinity;

pub use group::largest_group;

use super::run::{Ending, Given, Limits, Outcome};
use super::shortage;
use disk::DiskWatch;
use group::Group;

/// The longest wait for output, before the clock is looked at and ended processes are reaped.
const TICK: Duration = Duration::from_millis(5);
/// The same once the streams are closed, when the program is most likely just about to end.
const LAST_TICK: Duration = Duration::from_micros(200);
/// How often the processes, their memory and their writing are counted.
const PATROL: Duration = Duration::from_millis(25);
/// How long a program that is out of time gets to write out what it has printed.
const GRACE: Duration = Duration::from_millis(500);

/// With `folder` as the working directory.
pub fn execute_in(folder: &Path, executable: &Path, given: &Given, limits: &Limits) -> io::Result<Outcome> {
    let (reader, writer) = io::pipe()?;
    execute(folder, executable, given, limits, (reader.into(), writer.into()))
}

/// The same, but standard output is a pseudo-terminal, so C's `printf` writes each line at once.
pub fn execute_on_terminal(
    folder: &Path,
    executable: &Path,
    given: &Given,
    limits: &Limits,
) -> io::Result<Outcome> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let reader = openpt(flags)?;
    unlockpt(&reader)?;
    let writer = ioctl_tiocgptpeer(&reader, flags)?;
    let outcome = execute(folder, executable, given, limits, (reader, writer))?;
    Ok(Outcome { stdout: outcome.stdout.replace("\r\n", "\n"), ..outcome })
}

fn execute(
    folder: &Path,
    executable: &Path,
    given: &Given,
    limits: &Limits,
    (stdout_reader, stdout_writer): (OwnedFd, OwnedFd),
) -> io::Result<Outcome> {
    let (stderr_reader, stderr_writer) = io::pipe()?;
    let disk = DiskWatch::start(folder, limits.file);
    let mut command = command(folder, executable, given, disk.blocks(), limits.time)?;
    command.stdout(stdout_writer).stderr(stderr_writer);
    let mut group =
        Group::start(command).inspect_err(|error| shortage::note_if_refused(&error.to_string()))?;

    let mut streams = [stdout_reader, stderr_reader.into()].map(Stream::new);
    let excess = watch(&mut group, &mut streams, limits);
    if excess.is_some() {
        group.include_strays();
    }
    match excess {
        Some(Ending::TimedOut) => ask_to_end(&mut group, &mut streams, limits),
        Some(Ending::TooManyProcesses | Ending::TooMuchMemory) => shortage::note(),
        _ => {}
    }
    let own_ending = group.end();
    let mut outcome = Outcome::new(&streams[0].bytes, &streams[1].bytes, excess.unwrap_or(own_ending));
    if disk.remove_full_files(&outcome) {
        outcome.ending = Ending::TooMuchWritten;
    }
    shortage::note_if_refused(&outcome.stderr);
    Ok(outcome)
}

/// A shell sets the limits and then becomes the program, so they hold from its first instruction.
fn command(
    folder: &Path,
    executable: &Path,
    given: &Given,
    file_blocks: usize,
    time: Duration,
) -> io::Result<Command> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(given.stdin.as_bytes())?;
    stdin.rewind()?;
    // This ends a program that spins even if Hatch has been killed, and never one that keeps to its time.
    let cores = sched_getaffinity(None)?.count().into();
    let processor_seconds = time.as_secs().saturating_add(2).saturating_mul(cores);
    let mut shell = Command::new("/bin/sh");
    shell
        // Only the test sets these, as for the interpreter.
        .env_remove("HATCH_STACK_LIMIT")
        .env_remove("HATCH_HEAP_LIMIT")
        .env_remove("HATCH_GC")
        .arg("-c")
        .arg(format!(r#"{{ ulimit -c 0; ulimit -f {file_blocks}; ulimit -t {processor_seconds}; }} 2>/dev/null; exec "$0" "$@""#))
        .arg(std::path::absolute(executable)?)
        .args(&given.args)
        .envs(given.env.iter().cloned())
        .current_dir(folder)
        .stdin(stdin)
        .process_group(0);
    Ok(shell)
}

/// Collects output until the program is over, or else says which limit it passed.
fn watch(group: &mut Group, streams: &mut [Stream; 2], limits: &Limits) -> Option<Ending> {
    let start = Instant::now();
    let mut last_patrol = start;
    loop {
        let is_running = follow(group, streams);
        if streams.iter().any(|stream| stream.bytes.len() > limits.output) {
            return Some(Ending::TooMuchOutput);
        }
        if !is_running {
            return None;
        }
        if start.elapsed() > limits.time || limits.is_over() {
            return Some(Ending::TimedOut);
        }
        if last_patrol.elapsed() >= PATROL {
            if let Some(excess) = group.excess(limits) {
                return Some(excess);
            }
            last_patrol = Instant::now();
        }
    }
}

/// On SIGTERM, Hatch's programs write out what they have buffered.
fn ask_to_end(group: &mut Group, streams: &mut [Stream; 2], limits: &Limits) {
    group.signal(Signal::TERM);
    let start = Instant::now();
    while follow(group, streams)
        && start.elapsed() < GRACE
        && streams.iter().all(|stream| stream.bytes.len() <= limits.output)
    {}
}

/// Waits a moment for output. The program is running until its streams are closed and its first process has ended.
fn follow(group: &mut Group, streams: &mut [Stream; 2]) -> bool {
    let is_open = read_some(streams);
    let is_running = !group.reap() || is_open;
    if is_running && !is_open {
        std::thread::sleep(LAST_TICK);
    }
    is_running
}

struct Stream {
    /// `None` once every writer has closed it.
    reader: Option<File>,
    bytes: Vec<u8>,
}

impl Stream {
    fn new(reader: OwnedFd) -> Stream {
        Stream { reader: Some(reader.into()), bytes: Vec::new() }
    }
}

/// Reads once from each stream that has something within a tick. Gives whether any is still open.
fn read_some(streams: &mut [Stream; 2]) -> bool {
    let readers = streams.iter().filter_map(|stream| stream.reader.as_ref());
    let mut polled = Vec::from_iter(readers.map(|reader| PollFd::new(reader, PollFlags::IN)));
    if polled.is_empty() {
        return false;
    }
    // If a signal cuts this short, nothing is ready, and the caller comes round again.
    _ = poll(&mut polled, Timespec::try_from(TICK).ok().as_ref());
    let readiness = Vec::from_iter(polled.iter().map(|it| !it.revents().is_empty()));

    let mut buffer = [0; 1 << 16];
    let open = streams.iter_mut().filter(|stream| stream.reader.is_some());
    for (stream, _) in open.zip(readiness).filter(|&(_, is_ready)| is_ready) {
        match stream.reader.as_mut().map(|reader| reader.read(&mut buffer)) {
            Some(Ok(length @ 1..)) => stream.bytes.extend(&buffer[..length]),
            // A pipe ends with a read of nothing, and a terminal with an error.
            _ => stream.reader = None,
        }
    }
    streams.iter().any(|stream| stream.reader.is_some())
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
        let hoard = "x=$(yes | head -c 30000000); sleep 30; echo $x";
        assert_eq!(shell(hoard, Limits { memory: 20 << 20, ..limits }).ending, Ending::TooMuchMemory);
    }

    #[test]
    fn a_process_in_a_group_of_its_own_is_held_to_the_limits_too() {
        let limits = Limits { processes: 4, ..Limits::default() };
        let outcome = shell("timeout 30 sh -c 'echo $$; sleep 30 & sleep 30 & wait'; :", limits);
        assert_eq!(outcome.ending, Ending::TooManyProcesses);
        assert!(!Path::new("/proc").join(outcome.stdout.trim()).exists());
    }

    #[test]
    fn memory_that_forks_share_is_counted_once() {
        let script = "x=$(yes | head -c 5000000); for i in $(seq 20); do (sleep 0.3; :) & done; wait";
        assert_eq!(shell(script, Limits { memory: 60 << 20, ..Limits::default() }).ending, Ending::Exited(0));
    }
}
