//! Runs a program's processes, and does for them all that involves the world outside their own memory.
//!
//! It is a small operating system. A process is a [`Machine`], a fork is a clone of it, and a [`Request`] is a system
//! call. The scheduler is round robin: a process's turn lasts until it waits, forks or has spent its *fuel*. Fuel is
//! a time slice that is counted in calls, so that a run is the same every time.

mod channels;
mod family;
mod footprint;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::time::Duration;

use super::failure::{Evidence, Failure, write_trace};
use super::heap::{EndId, Value};
use super::host::{Clock, Host};
use super::limits::{Limits, OUT_OF_CALLS};
use super::print::{Memory, print};
use crate::anf::{Source, Span};
use crate::runtime::fault::Fault;
use crate::runtime::layout::{MAX_INTEGER, MIN_INTEGER};
use crate::runtime::text::{Double, Numeral, is_space};
use channels::{CAPACITY, Channels};
pub use family::Family;
pub use footprint::{Footprint, held_by};

const FUEL_PER_TURN: u32 = 10_000;
const MOST_PROCESSES: usize = 10_000;
/// A process leaves one part in this many of the free memory for the others.
const SPARED_SHARE: usize = 8;
/// A process that holds more than one part in this many of its room gives back what it does not use.
const LARGE_SHARE: usize = 4;
/// A longer word of the input is refused before it can fill the memory.
const LONGEST_WORD: usize = 1 << 20;

pub trait Machine: Memory + Clone {
    /// Goes on, with the reply to its last request, until it has another. Each call that it makes burns fuel.
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Result<(Request, Span), Box<Failure>>;

    /// The functions that are running, innermost first, each with the place that it has reached.
    fn frames(&self, innermost: Span) -> impl Iterator<Item = (&str, Span)> + Clone;

    fn footprint(&self) -> Footprint;

    /// Sets how much it may take from now on. Past that it fails, with error 7 or 11.
    fn allow(&mut self, room: Footprint);

    /// Gives back the memory that it holds and does not use.
    fn trim(&mut self);

    fn exit_status(&self, fault: Fault) -> u8 {
        fault.exit_status()
    }
}

#[derive(Clone, Copy)]
pub enum Request {
    /// Another turn: the fuel is spent.
    Turn,
    Print(Value),
    /// With no line ending, as are the next two.
    Display(Value),
    DisplayDouble(f64),
    PutByte(u8),
    Input,
    Sleep(i64),
    Fork,
    Send(EndId, Value),
    Receive(EndId),
    Exit,
}

#[derive(Clone, Copy)]
pub enum Reply {
    Proceed,
    Value(Value),
    /// In both processes after a fork, each with its own end of the channel.
    Forked {
        is_child: bool,
        channel: Value,
    },
}

/// Runs `main` and every process that descends from it to the end, and gives `main`'s exit status.
pub fn run(main: impl Machine, source: &Source, host: &mut Host) -> u8 {
    let processes = VecDeque::from([Process::new(main, None, Reply::Proceed)]);
    let mut scheduler = Scheduler::new(processes, Channels::default(), source, host);
    scheduler.take_turns();
    scheduler.status
}

struct Scheduler<'a, M> {
    source: &'a Source,
    input: &'a mut dyn BufRead,
    output: BufWriter<&'a mut dyn Write>,
    errors: &'a mut dyn Write,
    clock: &'a mut dyn Clock,
    channels: Channels,
    /// The run queue: all but the one that is running.
    processes: VecDeque<Process<M>>,
    limits: Limits,
    /// What all but the running process hold.
    others: Footprint,
    calls_left: u64,
    status: u8,
    /// Whether the main process, when it is done, rests instead of ending.
    main_rests: bool,
    resting_main: Option<Process<M>>,
}

struct Process<M> {
    machine: M,
    is_child: bool,
    state: State,
    /// Where it made its last request.
    at: Span,
    newest_end: Option<EndId>,
    sent_to_gone_ends: usize,
}

#[derive(Clone, Copy)]
enum State {
    Ready(Reply),
    Asking(Request),
    Asleep { until: Duration },
}

/// Why a process ends.
enum Stop {
    Quietly,
    Failed(Box<Failure>),
}

impl<'a, M: Machine> Scheduler<'a, M> {
    fn new(
        processes: VecDeque<Process<M>>,
        channels: Channels,
        source: &'a Source,
        host: &'a mut Host,
    ) -> Self {
        Scheduler {
            source,
            input: host.input,
            output: BufWriter::new(host.output),
            errors: host.errors,
            clock: host.clock,
            limits: host.limits,
            others: processes
                .iter()
                .fold(Footprint::default(), |sum, process| sum + process.machine.footprint()),
            channels,
            processes,
            calls_left: host.limits.calls,
            status: 0,
            main_rests: false,
            resting_main: None,
        }
    }

    fn take_turns(&mut self) {
        let mut idle_turns = 0;
        while let Some(mut process) = self.processes.pop_front() {
            if self.calls_left == 0 {
                self.processes.push_front(process);
                self.status = OUT_OF_CALLS;
                return;
            }
            // 1. Give the process its turn, and keep count of its memory and its fuel.
            let (mut fuel, mut has_run) = (FUEL_PER_TURN, false);
            self.others = self.others - process.machine.footprint();
            let turn = self.turn(&mut process, &mut fuel, &mut has_run);
            // Near a limit, what it holds and does not use must not count against the others.
            if !self.is_alone() && !process.machine.footprint().fits_in(self.room() / LARGE_SHARE) {
                process.machine.trim();
            }
            self.others = self.others + process.machine.footprint();
            self.calls_left = self.calls_left.saturating_sub((FUEL_PER_TURN - fuel).into());
            // 2. Put it back in the queue, or end it. What was printed came first, and so does a failure to write it.
            let flushed = self.output.flush().map_err(|error| process.output_failed(error));
            match flushed.and(turn) {
                Ok(()) => self.processes.push_back(process),
                Err(stop) => {
                    self.end(process, stop);
                    has_run = true;
                }
            }
            // 3. If a whole round has got nowhere, wait for a sleeper. With none, the processes are deadlocked.
            idle_turns = if has_run { 0 } else { idle_turns + 1 };
            if idle_turns > self.processes.len() {
                match self.next_alarm() {
                    Some(time) => self.clock.wait_until(time),
                    None if self.resting_main.is_some() => return,
                    None => self.break_deadlock(),
                }
                idle_turns = 0;
            }
        }
    }

    /// Sets `has_run` if the process gets any further.
    fn turn(&mut self, process: &mut Process<M>, fuel: &mut u32, has_run: &mut bool) -> Result<(), Stop> {
        loop {
            let is_forking = matches!(process.state, State::Asking(Request::Fork));
            process.state = match process.state {
                State::Ready(_) if *fuel == 0 => return Ok(()),
                State::Ready(reply) => {
                    process.machine.allow(self.room());
                    let (request, at) = process.machine.run(reply, fuel).map_err(Stop::Failed)?;
                    process.at = at;
                    State::Asking(request)
                }
                State::Asking(request) => match self.serve(process, request)? {
                    Some(state) => state,
                    None => return Ok(()),
                },
                State::Asleep { until } if self.clock.now() < until => return Ok(()),
                State::Asleep { .. } => State::Ready(Reply::Value(Value::Integer(0))),
            };
            *has_run = true;
            // A child that ends at once should give its copy of memory back before the next is made.
            if is_forking {
                return Ok(());
            }
        }
    }

    /// The state that `request` leads to, or `None` if the process must wait and ask again.
    fn serve(&mut self, process: &mut Process<M>, request: Request) -> Result<Option<State>, Stop> {
        let reply = match request {
            Request::Turn => Reply::Proceed,
            Request::Exit => return Err(Stop::Quietly),
            Request::Print(value) => {
                let printed =
                    print(value, &process.machine, &mut self.output).and_then(|()| writeln!(self.output));
                process.wrote(printed, value)?
            }
            Request::Display(value) => {
                process.wrote(print(value, &process.machine, &mut self.output), value)?
            }
            Request::DisplayDouble(double) => {
                process.wrote(write!(self.output, "{}", Double(double)), Value::Null)?
            }
            Request::PutByte(byte) => process.wrote(self.output.write_all(&[byte]), Value::Null)?,
            Request::Input if process.is_child => Reply::Value(Value::False),
            Request::Input => {
                self.output.flush().map_err(|error| process.output_failed(error))?;
                let value = next_integer(self.input);
                Reply::Value(value.map_err(|evidence| process.fail(Fault::BadInput, evidence))?)
            }
            Request::Sleep(seconds) => {
                let until = self.clock.now().saturating_add(Duration::from_secs(seconds.max(0) as u64));
                return Ok(Some(State::Asleep { until }));
            }
            Request::Fork => self.fork(process)?,
            Request::Send(end, value) if self.channels.is_gone(end.peer()) => {
                process.sent_to_gone_ends += 1;
                if process.sent_to_gone_ends > CAPACITY {
                    return Err(process.give_up(Evidence::None));
                }
                Reply::Value(value)
            }
            Request::Send(end, value) => {
                let was_sent = self.channels.send(end, value);
                if !was_sent {
                    return Ok(None);
                }
                if self.channels.bytes() + self.others.heap > self.limits.heap {
                    return Err(process.fail(Fault::OutOfMemory, Evidence::None));
                }
                Reply::Value(value)
            }
            Request::Receive(end) => match self.channels.receive(end) {
                Some(value) => Reply::Value(value),
                None if self.channels.is_gone(end.peer()) => return Err(process.give_up(Evidence::None)),
                None => return Ok(None),
            },
        };
        Ok(Some(State::Ready(reply)))
    }

    fn fork(&mut self, parent: &mut Process<M>) -> Result<Reply, Stop> {
        if self.processes.len() >= MOST_PROCESSES {
            return Err(parent.fail(Fault::SystemRefused, Evidence::None));
        }
        // The parent and its copy must both fit.
        parent.machine.trim();
        let (own, half) = (parent.machine.footprint(), self.room() / 2);
        if own.stack > half.stack {
            return Err(parent.fail(Fault::StackOverflow, Evidence::None));
        }
        if own.heap > half.heap {
            return Err(parent.fail(Fault::OutOfMemory, Evidence::None));
        }
        let end = self.channels.open(parent.newest_end);
        parent.newest_end = Some(end);
        let reply = Reply::Forked { is_child: true, channel: Value::Channel(end.peer()) };
        let child = Process::new(parent.machine.clone(), Some(end.peer()), reply);
        self.others = self.others + child.machine.footprint();
        self.processes.push_back(child);
        Ok(Reply::Forked { is_child: false, channel: Value::Channel(end) })
    }

    fn is_alone(&self) -> bool {
        self.processes.is_empty() && self.resting_main.is_none()
    }

    /// What the running process may take. It leaves some for the others, so that one that grows without end is
    /// the one to fail.
    fn room(&self) -> Footprint {
        let heap = self.limits.heap.saturating_sub(self.channels.bytes());
        let left = Footprint { stack: self.limits.stack, heap } - self.others;
        if self.is_alone() { left } else { left - left / SPARED_SHARE }
    }

    fn next_alarm(&self) -> Option<Duration> {
        let alarms = self.processes.iter().filter_map(|process| match process.state {
            State::Asleep { until } => Some(until),
            _ => None,
        });
        alarms.min()
    }

    /// Nobody can run, and nobody is asleep. Compiled code would wait for ever; here a process gives up.
    fn break_deadlock(&mut self) {
        self.clock.note_deadlock();
        let main = self.processes.iter().position(|process| !process.is_child);
        if let Some(process) = self.processes.remove(main.unwrap_or(0)) {
            let stop = process.give_up(Evidence::Deadlock);
            self.end(process, stop);
        }
    }

    fn end(&mut self, process: Process<M>, stop: Stop) {
        if let Stop::Failed(failure) = stop {
            self.report(&process, &failure);
        }
        if self.main_rests && !process.is_child {
            self.resting_main = Some(process);
        } else {
            self.others = self.others - process.machine.footprint();
            self.channels.release(process.newest_end);
        }
    }

    fn report(&mut self, process: &Process<M>, failure: &Failure) {
        if !process.is_child {
            self.status = process.machine.exit_status(failure.fault);
        }
        // If the report cannot be written, the exit status still tells.
        let _ = failure
            .write_message(process.is_child, self.limits, &process.machine, self.errors)
            .and_then(|()| write_trace(process.machine.frames(failure.at), self.source, self.errors));
    }
}

impl<M> Process<M> {
    /// Only a child starts with a channel.
    fn new(machine: M, end: Option<EndId>, reply: Reply) -> Process<M> {
        let (is_child, state) = (end.is_some(), State::Ready(reply));
        Process { machine, is_child, state, at: Span::default(), newest_end: end, sent_to_gone_ends: 0 }
    }

    fn fail(&self, fault: Fault, evidence: Evidence) -> Stop {
        Stop::Failed(Failure::new(fault, evidence, self.at))
    }

    fn give_up(&self, evidence: Evidence) -> Stop {
        if self.is_child { Stop::Quietly } else { self.fail(Fault::PeerGone, evidence) }
    }

    fn wrote(&self, written: io::Result<()>, result: Value) -> Result<Reply, Stop> {
        written.map(|()| Reply::Value(result)).map_err(|error| self.output_failed(error))
    }

    fn output_failed(&self, error: io::Error) -> Stop {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Stop::Quietly,
            _ => self.fail(Fault::OutputFailed, Evidence::None),
        }
    }
}

/// The next word of `input` as an integer, or false at its end.
fn next_integer(input: &mut dyn BufRead) -> Result<Value, Evidence> {
    let is_gap = |byte: &io::Result<u8>| byte.as_ref().is_ok_and(|&byte| is_space(byte));
    let word = input.bytes().skip_while(is_gap).take_while(|byte| !is_gap(byte)).take(LONGEST_WORD);
    let word = word.collect::<io::Result<Vec<u8>>>().map_err(|_| Evidence::Unreadable)?;
    match Numeral::parse(&word) {
        Some(number @ MIN_INTEGER..=MAX_INTEGER) if word.len() < LONGEST_WORD => Ok(Value::Integer(number)),
        _ if word.is_empty() => Ok(Value::False),
        _ => Err(Evidence::Token(word)),
    }
}
