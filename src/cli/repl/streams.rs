//! What the REPL hands an interpreter, made so that Ctrl-C stops it.
//!
//! An interrupt closes the output and cuts every wait short. The interpreters flush after each turn, and a
//! process whose reader has gone ends quietly, so they need know nothing of signals.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::time::Duration;

use super::lines::{Line, Lines};
use crate::driver::{signals, streams};
use crate::interp::{Clock, SystemClock};

/// Standard output. After an interrupt or a failure, it behaves as a pipe that nobody reads.
#[derive(Default)]
pub struct Output {
    failure: Option<io::Error>,
}

impl Output {
    pub fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    fn attempt<T>(&mut self, action: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        if !signals::has_come() && self.failure.is_none() {
            match action(&mut streams::stdout()) {
                Ok(result) => return Ok(result),
                Err(error) => self.failure = Some(error),
            }
        }
        Err(io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|stdout| stdout.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|stdout| stdout.flush())
    }
}

/// What `input()` reads: the lines that follow the entry, one at a time.
pub struct Typed<'a> {
    lines: &'a mut Lines,
    unread: VecDeque<u8>,
}

impl<'a> Typed<'a> {
    pub fn new(lines: &'a mut Lines) -> Typed<'a> {
        Typed { lines, unread: VecDeque::new() }
    }
}

impl Read for Typed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.lines.next("input> ") {
                Line::Text(line) => self.unread.extend(line.bytes().chain(*b"\n")),
                Line::Interrupted => signals::set_has_come(true),
                Line::End if self.lines.is_cut_short() => return Err(io::ErrorKind::InvalidData.into()),
                Line::End => {}
            }
        }
        self.unread.read(buffer)
    }
}

#[derive(Default)]
pub struct InterruptibleClock(SystemClock);

impl Clock for InterruptibleClock {
    fn now(&self) -> Duration {
        self.0.now()
    }

    fn wait_until(&mut self, time: Duration) {
        const NAP: Duration = Duration::from_millis(20);
        while self.now() < time && !signals::has_come() {
            self.0.wait_until(time.min(self.now() + NAP));
        }
    }
}
