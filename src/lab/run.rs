//! One run of a program: what it is given, what it may use, and what it did.

use std::cell::Cell;
use std::ffi::OsString;
use std::time::{Duration, Instant};
use std::{fmt, io};

use super::shortage;
use crate::anf::{self, Source};
use crate::driver::{Checked, signals};
use crate::front::bird;
use crate::interp::{self, Host, VirtualClock};
use crate::runtime::fault::Fault;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Given {
    pub stdin: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(u8),
    Signalled(i32),
    TimedOut,
    /// Every process that is left waits for another. Only an interpreter can tell.
    Deadlocked,
    TooMuchOutput,
    /// To files.
    TooMuchWritten,
    TooMuchMemory,
    TooManyProcesses,
}

/// How many processes a test may have beside other tests. It is enough for a script that calls `gcc`, and too few
/// to starve the others of the processor.
pub const SHARED_PROCESSES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// What the reference interpreter gets instead, when it is asked what a program should do. It is far slower
    /// than a compiled program.
    pub reference_time: Duration,
    /// When it must stop, whatever time it has left.
    pub deadline: Option<Instant>,
    /// Bytes, for each of the two streams.
    pub output: usize,
    /// Bytes, for each file that it writes.
    pub file: usize,
    /// Bytes that are resident, for all the tests that run at once.
    pub memory: usize,
    /// How many may be alive at once.
    pub processes: usize,
    /// How many tests run at once: see [`sharing`](super::sharing).
    pub shared_by: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            time: Duration::from_secs(60),
            reference_time: Duration::from_secs(120),
            deadline: None,
            output: 16 << 20,
            file: 32 << 20,
            memory: 8 << 30,
            processes: 2_000,
            shared_by: 1,
        }
    }
}

impl Limits {
    /// Whether the deadline has passed, or Hatch has been asked to end.
    pub fn is_over(&self) -> bool {
        signals::has_come() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// With a deadline that is at most `time` from now.
    pub fn ending_within(&self, time: Option<Duration>) -> Limits {
        let end = time.and_then(|time| Instant::now().checked_add(time));
        Limits { deadline: self.deadline.into_iter().chain(end).min(), ..*self }
    }

    pub fn memory_share(&self) -> usize {
        self.memory / self.shared_by
    }

    pub fn process_share(&self) -> usize {
        if self.shared_by > 1 { self.processes.min(SHARED_PROCESSES) } else { self.processes }
    }
}

/// A program in a form that an interpreter runs.
pub trait Interpretable {
    /// Gives the exit status.
    fn run(&self, source: &Source, host: &mut Host) -> u8;
}

/// In its language's reference interpreter, as is the next.
impl Interpretable for Checked {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        self.interpret_in_reference(source, host)
    }
}

impl Interpretable for bird::Program {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        interp::bird::run(self, source, host)
    }
}

/// On the ANF machine.
impl Interpretable for anf::Program {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        interp::anf::run(self, source, host)
    }
}

/// Runs `program` in its interpreter, where sleeping takes no time. Time is counted in `calls`, so the outcome is
/// the same on every run. The error says which variable is malformed.
pub fn interpret(
    program: &impl Interpretable,
    source: &Source,
    given: &Given,
    calls: u64,
) -> Result<Outcome, String> {
    interpret_until(program, source, given, calls, &Limits::default(), &|| false)
}

/// The same, but held to the clock and ended by a signal, as a compiled program is.
pub fn interpret_within(
    program: &impl Interpretable,
    source: &Source,
    given: &Given,
    limits: &Limits,
) -> Result<Outcome, String> {
    let start = Instant::now();
    let is_late = || start.elapsed() > limits.time || limits.is_over();
    let outcome = interpret_until(program, source, given, u64::MAX, limits, &is_late)?;
    if outcome.is_exhausted() {
        shortage::note();
    }
    Ok(outcome)
}

fn interpret_until(
    program: &impl Interpretable,
    source: &Source,
    given: &Given,
    calls: u64,
    limits: &Limits,
    is_late: &dyn Fn() -> bool,
) -> Result<Outcome, String> {
    let variable =
        |name: &str| given.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
    let excess = Cell::new(None);
    let stream = || Stream { bytes: Vec::new(), most_output: limits.output, is_late, excess: &excess };
    let (mut stdout, mut stderr) = (stream(), stream());
    let memory = limits.memory.min(interp::usable_memory()) / limits.shared_by;
    let mut clock = VirtualClock::default();
    let mut host = Host {
        args: &Vec::from_iter(given.args.iter().map(OsString::from)),
        input: &mut given.stdin.as_bytes(),
        output: &mut stdout,
        errors: &mut stderr,
        clock: &mut clock,
        limits: interp::Limits { calls, ..interp::Limits::within(memory, variable)? },
    };
    let ending = match program.run(source, &mut host) {
        interp::OUT_OF_CALLS => Ending::TimedOut,
        _ if clock.saw_deadlock => Ending::Deadlocked,
        status => Ending::Exited(status),
    };
    Ok(Outcome::new(&stdout.bytes, &stderr.bytes, excess.get().unwrap_or(ending)))
}

/// A buffer that closes once a limit is passed. The interpreters flush after each turn, and end a process whose
/// reader has gone.
struct Stream<'a> {
    bytes: Vec<u8>,
    most_output: usize,
    is_late: &'a dyn Fn() -> bool,
    /// Which limit that was, for either stream.
    excess: &'a Cell<Option<Ending>>,
}

impl io::Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.most_output {
            self.excess.set(Some(Ending::TooMuchOutput));
        }
        self.flush().and_then(|()| self.bytes.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.excess.update(|excess| excess.or_else(|| (self.is_late)().then_some(Ending::TimedOut)));
        self.excess.get().map_or(Ok(()), |_| Err(io::ErrorKind::BrokenPipe.into()))
    }
}

impl Outcome {
    pub(super) fn new(stdout: &[u8], stderr: &[u8], ending: Ending) -> Outcome {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Outcome { stdout, stderr, ending }
    }

    /// Whether the interpreter ran out of something, of which compiled code may have more or need less.
    pub(super) fn is_exhausted(&self) -> bool {
        let exhaustion = [Fault::OutOfMemory, Fault::StackOverflow, Fault::SystemRefused];
        exhaustion.iter().any(|fault| self.stderr.contains(fault.headline()))
    }
}

/// The end of what a program printed.
pub fn last_lines(output: &str, count: usize) -> String {
    output.lines().skip(output.lines().count().saturating_sub(count)).flat_map(|line| [line, "\n"]).collect()
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) => write!(out, "it exited with {status}"),
            Ending::Signalled(signal) => {
                let name = signal_hook::low_level::signal_name(*signal).unwrap_or("unknown");
                write!(out, "it was ended by signal {signal} ({name})")
            }
            Ending::TimedOut => write!(out, "it ran out of time"),
            Ending::Deadlocked => write!(out, "its processes wait for each other for ever"),
            Ending::TooMuchOutput => write!(out, "it wrote too much"),
            Ending::TooMuchWritten => write!(out, "it wrote too much to files (see --max-file)"),
            Ending::TooMuchMemory => write!(out, "it used too much memory (see --max-memory)"),
            Ending::TooManyProcesses => write!(out, "it started too many processes"),
        }
    }
}
