//! What an interpreted program is given of the world: arguments, three streams, a clock, and limits.

use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

use super::limits::Limits;

pub struct Host<'a> {
    pub args: &'a [OsString],
    pub input: &'a mut dyn BufRead,
    /// The interpreter buffers what it writes here.
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
    pub clock: &'a mut dyn Clock,
    pub limits: Limits,
}

pub trait Clock {
    /// The time since the clock was made.
    fn now(&self) -> Duration;
    fn wait_until(&mut self, time: Duration);
    /// Notes a deadlock, where a compiled program would wait for ever and the interpreter has a process give up.
    fn note_deadlock(&mut self) {}
}

pub struct SystemClock(Instant);

impl Default for SystemClock {
    fn default() -> SystemClock {
        SystemClock(Instant::now())
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn wait_until(&mut self, time: Duration) {
        std::thread::sleep(time.saturating_sub(self.now()));
    }
}

/// A clock on which computing takes no time, and waiting is over at once.
#[derive(Default)]
pub struct VirtualClock {
    now: Duration,
    pub saw_deadlock: bool,
}

impl Clock for VirtualClock {
    fn now(&self) -> Duration {
        self.now
    }

    fn wait_until(&mut self, time: Duration) {
        self.now = self.now.max(time);
    }

    fn note_deadlock(&mut self) {
        self.saw_deadlock = true;
    }
}
