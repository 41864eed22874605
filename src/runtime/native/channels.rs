//! The descriptors that this process holds for channels. A program cannot close a channel, so the collector finalises
//! them, by mark and sweep: `reach` marks those that a full collection has left, and `close_unreached` closes the rest.
//! The kernel reuses a closed descriptor's number, so closing one too early would join two channels.

use super::memory::{List, OutOfMemory};
use super::sys::{self, Descriptor};
use super::value::Channel;

/// So many channels are not worth a collection.
const FEW: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Closed, or not a channel's.
    Other,
    Open,
    /// Open, and found by the sweep that is under way.
    Reached,
}

pub struct Channels {
    /// By descriptor.
    states: List<State>,
    open_descriptors: usize,
    /// How many channels the last sweep left open.
    survivors: usize,
}

impl Channels {
    pub const fn new() -> Channels {
        Channels { states: List::new(), open_descriptors: 0, survivors: 0 }
    }

    pub fn count(&self) -> usize {
        self.open_descriptors / 2
    }

    pub fn are_worth_collecting(&self) -> bool {
        self.count() > FEW.max(2 * self.survivors)
    }

    pub fn adopt(&mut self, pipe: Channel) -> Result<(), OutOfMemory> {
        for descriptor in [pipe.read, pipe.write] {
            while self.states.len() <= descriptor as usize {
                self.states.push(State::Other)?;
            }
            self.states[descriptor as usize] = State::Open;
            self.open_descriptors += 1;
        }
        Ok(())
    }

    /// The channel that reads from one pipe and writes to the other. Their other ends are the peer's.
    pub fn connect(&mut self, from: Channel, to: Channel) -> Channel {
        self.close(from.write);
        self.close(to.read);
        Channel { read: from.read, write: to.write }
    }

    /// Spares `channel` from the next [`Channels::close_unreached`].
    pub fn reach(&mut self, channel: Channel) {
        for descriptor in [channel.read, channel.write] {
            if let Some(state @ State::Open) = self.states.get_mut(descriptor as usize) {
                *state = State::Reached;
            }
        }
    }

    pub fn close_unreached(&mut self) {
        for descriptor in 0..self.states.len() {
            match self.states[descriptor] {
                State::Other => {}
                State::Open => self.close(descriptor as Descriptor),
                State::Reached => self.states[descriptor] = State::Open,
            }
        }
        self.survivors = self.count();
    }

    fn close(&mut self, descriptor: Descriptor) {
        sys::close(descriptor);
        self.states[descriptor as usize] = State::Other;
        self.open_descriptors -= 1;
    }
}
