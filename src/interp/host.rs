//! What an interpreted program is given of the world: arguments, three streams, a clock, and limits.

use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

use crate::runtime::text::{SIZE, parse_size};

pub struct Host<'a> {
    pub args: &'a [OsString],
    pub input: &'a mut dyn BufRead,
    /// The interpreter buffers what it writes here.
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
    pub clock: &'a mut dyn Clock,
    pub limits: Limits,
}

/// Memory is in bytes for each process, counting a word for each value as compiled code would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub stack: usize,
    pub heap: usize,
    /// About how many calls all processes together may make, before the run ends with [`OUT_OF_CALLS`].
    /// A round of a loop counts as one.
    pub calls: u64,
}

/// The exit status of a run that was cut short. It is the one that `timeout` uses.
pub const OUT_OF_CALLS: u8 = 124;

impl Default for Limits {
    fn default() -> Limits {
        Limits { stack: 768 << 20, heap: 256 << 20, calls: u64::MAX }
    }
}

impl Limits {
    /// The limits that `HATCH_STACK_LIMIT` and `HATCH_HEAP_LIMIT` set, or what is wrong with one of them.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Limits, String> {
        let read = |name, default| match variable(name).filter(|text| !text.is_empty()) {
            None => Ok(default),
            Some(text) => {
                parse_size(text.as_bytes()).ok_or(format!("cannot use {name}={text}: expected {SIZE}"))
            }
        };
        let Limits { stack, heap, calls } = Limits::default();
        Ok(Limits { stack: read("HATCH_STACK_LIMIT", stack)?, heap: read("HATCH_HEAP_LIMIT", heap)?, calls })
    }
}

pub trait Clock {
    /// The time since the clock was made.
    fn now(&self) -> Duration;
    fn wait_until(&mut self, time: Duration);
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
pub struct VirtualClock(Duration);

impl Clock for VirtualClock {
    fn now(&self) -> Duration {
        self.0
    }

    fn wait_until(&mut self, time: Duration) {
        self.0 = self.0.max(time);
    }
}
