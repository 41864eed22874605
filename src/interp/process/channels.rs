//! Channels as queues, and who holds their ends.
//!
//! A process holds every end that it made or inherited. It counts only as a holder of the newest, and each
//! end holds the one that was newest before it, so a fork takes constant time however many there are.

use std::collections::VecDeque;

use crate::interp::heap::{EndId, Value};

/// How many unread values a pipe takes.
pub const CAPACITY: usize = 8192;

#[derive(Default)]
pub struct Channels {
    ends: Vec<End>,
}

struct End {
    /// What has been sent to this end and not yet received.
    inbox: VecDeque<Value>,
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
            end.inbox = VecDeque::new();
            newest = end.older;
        }
    }

    pub fn is_gone(&self, end: EndId) -> bool {
        self.ends[end.0].holders == 0
    }

    pub fn inbox(&mut self, end: EndId) -> &mut VecDeque<Value> {
        &mut self.ends[end.0].inbox
    }
}
