//! Buffered output. A line that fits in one atomic write to a pipe is never split between two, so the lines
//! of different processes do not mix. A terminal is given each line as it ends.

use core::fmt;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::signals::{self, WRITING};
use super::stop::Stop;
use super::sys::{self, Descriptor, EPIPE, Errno, PIPE_BUF};
use crate::runtime::fault::{Excerpt, Fault};
use crate::runtime::text;

/// Somewhere to print. An error says that there is no point in going on.
pub trait Sink {
    fn put(&mut self, bytes: &[u8]) -> Result<(), Stop>;

    fn put_integer(&mut self, number: i64) -> Result<(), Stop> {
        self.put(text::decimal(number, &mut [0; 20]))
    }

    /// Makes `write!` work.
    fn write_fmt(&mut self, arguments: fmt::Arguments) -> Result<(), Stop> {
        struct Adapter<'a, S: ?Sized>(&'a mut S, Result<(), Stop>);
        impl<S: Sink + ?Sized> fmt::Write for Adapter<'_, S> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.1 = self.0.put(text.as_bytes());
                self.1.map_err(|_| fmt::Error)
            }
        }
        let mut adapter = Adapter(self, Ok(()));
        let _ = fmt::write(&mut adapter, arguments);
        adapter.1
    }
}

impl Sink for Excerpt {
    fn put(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.push(bytes);
        if self.is_cut() { Err(Stop::Quietly) } else { Ok(()) }
    }
}

pub struct Output<'a> {
    descriptor: Descriptor,
    buffer: &'a mut [u8],
    /// How much of it is filled, where a signal's handler can see that.
    length: &'a AtomicUsize,
    by_line: bool,
}

impl<'a> Output<'a> {
    pub fn new(
        descriptor: Descriptor,
        buffer: &'a mut [u8],
        length: &'a AtomicUsize,
        by_line: bool,
    ) -> Output<'a> {
        Output { descriptor, buffer, length, by_line }
    }

    fn length(&self) -> usize {
        self.length.load(Relaxed)
    }

    /// Prepares an empty buffer for other processes' writing to the same place.
    pub fn share(&mut self) {
        self.buffer = &mut core::mem::take(&mut self.buffer)[..PIPE_BUF];
    }

    pub fn flush(&mut self) -> Result<(), Stop> {
        if self.length() == 0 { Ok(()) } else { self.write_out(self.length()) }
    }

    /// Writes the first `count` bytes. After a failure the buffer is empty, so it is reported only once.
    fn write_out(&mut self, count: usize) -> Result<(), Stop> {
        let length = self.length.swap(WRITING, SeqCst);
        let written = sys::write_all(self.descriptor, &self.buffer[..count]);
        self.buffer.copy_within(count..length, 0);
        self.length.store(if written.is_ok() { length - count } else { 0 }, SeqCst);
        signals::end_if_asked();
        written.map_err(failure_to_write)
    }

    /// False if there is no room for all of `bytes`, and then it adds none.
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) -> bool {
        let start = self.length();
        let Some(room) = self.buffer.get_mut(start..start + bytes.len()) else { return false };
        room.copy_from_slice(bytes);
        self.length.store(start + bytes.len(), Release);
        true
    }

    /// Fills the buffer and writes its whole lines, until the rest of `bytes` fits.
    #[cold]
    fn put_in_pieces(&mut self, mut bytes: &[u8]) -> Result<(), Stop> {
        while !self.append(bytes) {
            let (fitting, rest) = bytes.split_at(self.buffer.len() - self.length());
            self.append(fitting);
            let last_line_feed = self.buffer.iter().rposition(|&byte| byte == b'\n');
            self.write_out(last_line_feed.map_or(self.length(), |index| index + 1))?;
            bytes = rest;
        }
        Ok(())
    }
}

impl Sink for Output<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        if !self.append(bytes) {
            self.put_in_pieces(bytes)?;
        }
        if self.by_line && bytes.contains(&b'\n') { self.flush() } else { Ok(()) }
    }
}

/// A reader that has had enough is no failure.
pub fn failure_to_write(error: Errno) -> Stop {
    if error == EPIPE { Stop::Quietly } else { Fault::OutputFailed.into() }
}

/// Has `write` write to standard error. If that fails, there is nobody left to tell.
pub fn to_stderr(write: impl FnOnce(&mut Output) -> Result<(), Stop>) {
    let (mut buffer, length) = ([0; PIPE_BUF], AtomicUsize::new(0));
    let mut stderr = Output::new(sys::STDERR, &mut buffer, &length, false);
    let _ = write(&mut stderr).and_then(|()| stderr.flush());
}
