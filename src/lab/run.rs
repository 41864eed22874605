//! One run of a program: what it is given, what it may use, and what it did.

use std::ffi::OsString;
use std::time::Duration;
use std::{fmt, io};

use crate::anf::{self, Source};
use crate::driver::Checked;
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
    TooMuchOutput,
    TooManyProcesses,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// Bytes, for each of the two streams.
    pub output: usize,
    /// Bytes of address space, for each process.
    pub memory: u64,
    /// How many may be alive at once.
    pub processes: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { time: Duration::from_secs(60), output: 16 << 20, memory: 8 << 30, processes: 2_000 }
    }
}

/// A program in a form that an interpreter runs.
pub trait Interpretable {
    /// Gives the exit status.
    fn run(&self, source: &Source, host: &mut Host) -> u8;
}

impl Interpretable for Checked {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        self.interpret(source, host)
    }
}

impl Interpretable for bird::Program {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        interp::bird::run(self, source, host)
    }
}

impl Interpretable for anf::Program {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        interp::anf::run(self, source, host)
    }
}

/// Runs `program` in its interpreter, where sleeping takes no time and time is counted in `calls`.
/// The error says which variable is malformed.
pub fn interpret(
    program: &impl Interpretable,
    source: &Source,
    given: &Given,
    calls: u64,
) -> Result<Outcome, String> {
    let variable =
        |name: &str| given.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
    let (mut stdout, mut stderr) = (Capped { bytes: Vec::new(), room: Limits::default().output }, Vec::new());
    let mut host = Host {
        args: &Vec::from_iter(given.args.iter().map(OsString::from)),
        input: &mut given.stdin.as_bytes(),
        output: &mut stdout,
        errors: &mut stderr,
        clock: &mut VirtualClock::default(),
        limits: interp::Limits { calls, ..interp::Limits::from_variables(variable)? },
    };
    let ending = match program.run(source, &mut host) {
        _ if stdout.room == 0 => Ending::TooMuchOutput,
        interp::OUT_OF_CALLS => Ending::TimedOut,
        status => Ending::Exited(status),
    };
    Ok(Outcome::new(&stdout.bytes, &stderr, ending))
}

/// A buffer that can fill up, as a disk does.
struct Capped {
    bytes: Vec<u8>,
    room: usize,
}

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.room);
        self.room -= taken;
        self.bytes.write(&bytes[..taken])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) => write!(out, "it exited with {status}"),
            Ending::Signalled(signal) => {
                let name = signal_hook::low_level::signal_name(*signal).unwrap_or("unknown");
                write!(out, "it was ended by signal {signal} ({name})")
            }
            Ending::TimedOut => write!(out, "it ran out of time"),
            Ending::TooMuchOutput => write!(out, "it wrote too much"),
            Ending::TooManyProcesses => write!(out, "it started too many processes"),
        }
    }
}
