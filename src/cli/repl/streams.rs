//! What the REPL hands an interpreter, made so that Ctrl-C stops it.
//!
//! An interrupt closes the output and cuts every wait short. The interpreters flush after each turn, and a
//! process whose reader has gone ends quietly, so they need know nothing of signals.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::lines::{Line, Lines};
use crate::interp::{Clock, SystemClock};

#[derive(Clone)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Where the signal cannot be caught, it ends the REPL as it would any program.
    pub fn catch() -> Interrupt {
        let flag = Arc::<AtomicBool>::default();
        _ = signal_hook::flag::register(signal_hook::consts::SIGINT, flag.clone());
        Interrupt(flag)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn clear(&self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

/// Standard output. After an interrupt or a failure, it behaves as a pipe that nobody reads.
pub struct Output {
    interrupt: Interrupt,
    failure: Option<io::Error>,
}

impl Output {
    pub fn new(interrupt: Interrupt) -> Output {
        Output { interrupt, failure: None }
    }

    pub fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    fn attempt<T>(&mut self, action: impl FnOnce(io::Stdout) -> io::Result<T>) -> io::Result<T> {
        if !self.interrupt.has_come() && self.failure.is_none() {
            match action(io::stdout()) {
                Ok(result) => return Ok(result),
                Err(error) => self.failure = Some(error),
            }
        }
        Err(io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|mut stdout| stdout.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|mut stdout| stdout.flush())
    }
}

/// What `input()` reads: the lines that follow the entry, one at a time.
pub struct Typed<'a> {
    lines: &'a mut Lines,
    interrupt: &'a Interrupt,
    unread: VecDeque<u8>,
}

impl<'a> Typed<'a> {
    pub fn new(lines: &'a mut Lines, interrupt: &'a Interrupt) -> Typed<'a> {
        Typed { lines, interrupt, unread: VecDeque::new() }
    }
}

impl Read for Typed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.lines.next("input> ") {
                Line::Text(line) => self.unread.extend(line.bytes().chain(*b"\n")),
                Line::Interrupted => self.interrupt.0.store(true, Ordering::Relaxed),
                Line::End => {}
            }
        }
        self.unread.read(buffer)
    }
}

pub struct InterruptibleClock<'a> {
    clock: SystemClock,
    interrupt: &'a Interrupt,
}

impl InterruptibleClock<'_> {
    pub fn new(interrupt: &Interrupt) -> InterruptibleClock<'_> {
        InterruptibleClock { clock: SystemClock::default(), interrupt }
    }
}

impl Clock for InterruptibleClock<'_> {
    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn wait_until(&mut self, time: Duration) {
        const NAP: Duration = Duration::from_millis(20);
        while self.now() < time && !self.interrupt.has_come() {
            self.clock.wait_until(time.min(self.now() + NAP));
        }
    }
}
