//! Standard input, output and error, with no buffer. Unlike `std`'s, they wait on a descriptor that does not
//! block, as a parent may hand one on, and do not take one that is open the wrong way for an empty one.

use std::io::{self, Read, Write};

pub fn stdin() -> impl Read + 'static {
    Stream(io::stdin())
}

pub fn stdout() -> impl Write {
    Stream(io::stdout())
}

pub fn stderr() -> impl Write {
    Stream(io::stderr())
}

#[cfg(not(unix))]
use std::convert::identity as Stream;
#[cfg(unix)]
use unix::Stream;
#[cfg(unix)]
pub use unix::poll;

#[cfg(unix)]
mod unix {
    use std::os::fd::AsFd;
    use std::time::Duration;

    use rustix::event::{self, PollFd, PollFlags, Timespec};
    use rustix::io::Errno;

    use super::*;

    pub struct Stream<S>(pub S);

    /// Waits until one of `events` happens to `file`, or its other end is closed. False if a signal or the
    /// `patience` cuts that short.
    pub fn poll(file: impl AsFd, events: PollFlags, patience: Option<Duration>) -> bool {
        let patience = patience.and_then(|time| Timespec::try_from(time).ok());
        event::poll(&mut [PollFd::new(&file, events)], patience.as_ref()).is_ok_and(|ready| ready > 0)
    }

    impl<S: AsFd> Stream<S> {
        fn persist(
            &self,
            events: PollFlags,
            mut attempt: impl FnMut() -> Result<usize, Errno>,
        ) -> io::Result<usize> {
            loop {
                match attempt() {
                    Err(Errno::INTR) => {}
                    Err(Errno::AGAIN) => _ = poll(&self.0, events, None),
                    result => return Ok(result?),
                }
            }
        }
    }

    impl<S: AsFd> Read for Stream<S> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.persist(PollFlags::IN, || rustix::io::read(&self.0, &mut *buffer))
        }
    }

    impl<S: AsFd> Write for Stream<S> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.persist(PollFlags::OUT, || rustix::io::write(&self.0, bytes))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
}
