//! Channels as queues, and who holds their ends.
//!
//! A process holds every end that it made or inherited, and an end is gone when nobody holds it. That is tracked by
//! reference counting. A process refers only to its newest end, and each end refers to the one that was newest before
//! it. So the ends form linked lists that share their tails, and a fork takes constant time however many there are.

use std::collections::VecDeque;

use crate::interp::heap::{EndId, Value};

/// How many unread values a pipe takes.
pub const CAPACITY: usize = 8192;

#[derive(Default)]
pub struct Channels {
    ends: Vec<End>,
    /// How many values all the inboxes have room for.
    room: usize,
}

struct End {
    /// What has been sent to this end and not yet received.
    inbox: VecDeque<Value>,
    /// The reference count.
    holders: u32,
    older: Option<EndId>,
}

impl EndId {
    pub fn peer(self) -> EndId {
        EndId(self.0 ^ 1)
    }
}

impl Channels {
    /// A new channel for a process that is forking. Its result replaces `newest` in the parent, and the peer
    /// of that does in the child.
    pub fn open(&mut self, newest: Option<EndId>) -> EndId {
        if let Some(EndId(index)) = newest {
            self.ends[index].holders += 1;
        }
        let end = EndId(self.ends.len());
        self.ends.resize_with(end.0 + 2, || End { inbox: VecDeque::new(), holders: 1, older: newest });
        end
    }

    /// Lets go of all that a process held.
    pub fn release(&mut self, mut newest: Option<EndId>) {
        while let Some(EndId(index)) = newest {
            let end = &mut self.ends[index];
            end.holders -= 1;
            if end.holders > 0 {
                break;
            }
            self.room -= std::mem::take(&mut end.inbox).capacity();
            newest = end.older;
        }
    }

    pub fn is_gone(&self, end: EndId) -> bool {
        self.ends[end.0].holders == 0
    }

    /// Sends `value` from `end`, unless the pipe is full.
    pub fn send(&mut self, end: EndId, value: Value) -> bool {
        let inbox = &mut self.ends[end.peer().0].inbox;
        if inbox.len() == CAPACITY {
            return false;
        }
        self.room -= inbox.capacity();
        inbox.push_back(value);
        self.room += inbox.capacity();
        true
    }

    /// An inbox that has been emptied gives its memory back, since the end may never be let go.
    pub fn receive(&mut self, end: EndId) -> Option<Value> {
        let inbox = &mut self.ends[end.0].inbox;
        let value = inbox.pop_front();
        if inbox.is_empty() {
            self.room -= std::mem::take(inbox).capacity();
        }
        value
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.ends[..]) + self.room * size_of::<Value>()
    }
}
