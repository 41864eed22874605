//! What happens before and after the five system calls that compiled code makes itself: flushing, resuming,
//! book-keeping and failing. [`Syscall`](crate::runtime::abi::Syscall) has the protocol.

use super::Runtime;
use super::heap::Need;
use super::stop::Stop;
use super::sys::{self, Descriptor, EINTR, Errno, Resource, Timespec};
use super::value::{Channel, Value};
use crate::runtime::fault::Fault;
use crate::runtime::layout::WORD;

/// A process that has sent more values than this to gone ends gives up.
const MOST_DROPPED: u32 = 8192;
/// How often a refused pipe or fork is tried again.
const RETRIES: u32 = 6;

/// What compiled code does next.
pub enum Next {
    /// Makes the system call, with these arguments.
    Call([usize; 3]),
    /// Goes on, with this result.
    Done(Value),
}

/// What the kernel answered.
pub type Answer = Result<usize, Errno>;

/// The state of this process, and of the system call that it is making. The kernel is given addresses
/// within it, so it must not move.
#[derive(Default)]
pub struct Process {
    is_child: bool,
    has_made_a_pipe: bool,
    /// How many values it has sent to gone ends.
    dropped: u32,
    /// How often the system has refused the present pipe or fork.
    refusals: u32,
    time: Timespec,
    pipe: [Descriptor; 2],
    transfer: Transfer,
}

/// One value on its way into or out of a pipe.
#[derive(Default)]
struct Transfer {
    descriptor: Descriptor,
    word: u64,
    bytes_done: usize,
}

impl Transfer {
    fn advance(&mut self, bytes: usize) -> Next {
        self.bytes_done += bytes;
        let rest = &raw mut self.word as usize + self.bytes_done;
        match WORD - self.bytes_done {
            0 => Next::Done(Value(self.word)),
            left => Next::Call([self.descriptor as usize, rest, left]),
        }
    }
}

impl Process {
    pub fn is_child(&self) -> bool {
        self.is_child
    }

    /// The kernel writes the time that is left over the time that was asked for.
    fn sleep(&mut self) -> Next {
        let time = &raw mut self.time as usize;
        Next::Call([time, time, 0])
    }

    fn make_pipe(&mut self) -> Next {
        Next::Call([&raw mut self.pipe as usize, 0, 0])
    }

    fn give_up(&self) -> Stop {
        if self.is_child { Stop::Quietly } else { Fault::PeerGone.into() }
    }
}

impl Runtime {
    pub(super) fn before_sleep(&mut self, seconds: Value) -> Result<Next, Stop> {
        self.output.flush()?;
        // The kernel turns down a negative time at once, where a time of 0 would wait for a timer.
        let seconds = if seconds.as_integer() < 1 { -1 } else { seconds.as_integer() };
        self.process.time = Timespec { seconds, nanoseconds: 0 };
        Ok(self.process.sleep())
    }

    pub(super) fn after_sleep(&mut self, answer: Answer) -> Result<Next, Stop> {
        Ok(if answer == Err(EINTR) { self.process.sleep() } else { Next::Done(Value::integer(0)) })
    }

    pub(super) fn before_pipe(&mut self) -> Result<Next, Stop> {
        if !self.process.has_made_a_pipe {
            self.process.has_made_a_pipe = true;
            sys::raise_limit(Resource::Descriptors);
            sys::leave_no_zombies();
        }
        if self.channels.are_worth_collecting() && !self.workers.is_starting() {
            self.collect(Need::Full, &mut [])?;
        }
        self.process.refusals = 0;
        Ok(self.process.make_pipe())
    }

    pub(super) fn after_pipe(&mut self, answer: Answer) -> Result<Next, Stop> {
        let pipe = answer.ok().and_then(|_| clear_of_standard_streams(self.process.pipe));
        if self.workers.is_starting() {
            self.workers.after_pipe(pipe);
            return Ok(Next::Done(pipe.map_or(Value::FALSE, Value::from)));
        }
        let Some(pipe) = pipe else {
            self.recover_from_refusal()?;
            return Ok(self.process.make_pipe());
        };
        self.channels.adopt(pipe)?;
        Ok(Next::Done(pipe.into()))
    }

    pub(super) fn before_fork(&mut self) -> Result<Next, Stop> {
        self.output.flush()?;
        if !self.workers.is_starting() {
            self.output.share();
        }
        self.process.refusals = 0;
        Ok(Next::Call([0; 3]))
    }

    pub(super) fn after_fork(&mut self, answer: Answer) -> Result<Next, Stop> {
        if self.workers.is_starting() {
            self.workers.after_fork(answer.ok().map(|child_id| child_id == 0));
            if self.workers.is_worker() {
                (self.gc.log, self.gc.dump) = (false, false);
            }
            return Ok(Next::Done(Value((answer == Ok(0)).into())));
        }
        let Ok(child_id) = answer else {
            self.recover_from_refusal()?;
            return Ok(Next::Call([0; 3]));
        };
        let in_child = child_id == 0;
        if in_child {
            self.process.is_child = true;
            self.process.dropped = 0;
        }
        Ok(Next::Done(Value(in_child.into())))
    }

    /// Closing unreachable channels frees descriptors at once. It also ends the children that wait on
    /// them, which takes a moment, so the later tries wait 2, 4, 8 ms and so on: exponential backoff.
    fn recover_from_refusal(&mut self) -> Result<(), Stop> {
        match self.process.refusals {
            0 => _ = self.collect(Need::Full, &mut [])?,
            RETRIES.. => return Err(Fault::SystemRefused.into()),
            refusals => sys::pause(1 << refusals),
        }
        self.process.refusals += 1;
        Ok(())
    }

    pub(super) fn before_read(&mut self, channel: Value) -> Result<Next, Stop> {
        self.start_transfer(channel.as_channel().read, Value::NULL)
    }

    pub(super) fn after_read(&mut self, answer: Answer) -> Result<Next, Stop> {
        match answer {
            Ok(bytes @ 1..) => {
                // A worker's eight bytes come in one piece.
                self.workers.after_read();
                Ok(self.process.transfer.advance(bytes))
            }
            Err(EINTR) => Ok(self.process.transfer.advance(0)),
            _ => Err(self.process.give_up()),
        }
    }

    pub(super) fn before_write(&mut self, channel: Value, value: Value) -> Result<Next, Stop> {
        self.workers.finish_work();
        self.start_transfer(channel.as_channel().write, value)
    }

    pub(super) fn after_write(&mut self, answer: Answer) -> Result<Next, Stop> {
        let process = &mut self.process;
        match answer {
            Ok(bytes) => Ok(process.transfer.advance(bytes)),
            Err(EINTR) => Ok(process.transfer.advance(0)),
            Err(_) if process.dropped == MOST_DROPPED => Err(process.give_up()),
            Err(_) => {
                process.dropped += 1;
                Ok(Next::Done(Value(process.transfer.word)))
            }
        }
    }

    fn start_transfer(&mut self, descriptor: Descriptor, value: Value) -> Result<Next, Stop> {
        self.output.flush()?;
        self.process.transfer = Transfer { descriptor, word: value.0, bytes_done: 0 };
        Ok(self.process.transfer.advance(0))
    }
}

/// A program that was started with a standard stream closed is given that number for a pipe, and would
/// then print into it. This moves the ends up or, if it cannot, closes both.
fn clear_of_standard_streams(ends: [Descriptor; 2]) -> Option<Channel> {
    let moved = ends.map(|end| {
        if end > sys::STDERR {
            return Some(end);
        }
        let copy = sys::duplicate(end, sys::STDERR + 1);
        sys::close(end);
        copy.ok()
    });
    if let [Some(read), Some(write)] = moved {
        return Some(Channel { read, write });
    }
    moved.into_iter().flatten().for_each(sys::close);
    None
}
