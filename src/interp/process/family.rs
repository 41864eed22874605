//! Processes that outlast a run, for a REPL. When the main one is done it rests and keeps its channels, and
//! the run goes on only until every child has ended or waits on a channel.

use std::collections::VecDeque;

use super::channels::Channels;
use super::{Machine, Process, Reply, Scheduler, State};
use crate::anf::Source;
use crate::interp::Host;

pub struct Family<M> {
    main: Process<M>,
    children: VecDeque<Process<M>>,
    channels: Channels,
}

impl<M> Family<M> {
    pub fn new(main: M) -> Family<M> {
        Family {
            main: Process::new(main, None, Reply::Proceed),
            children: VecDeque::new(),
            channels: Channels::default(),
        }
    }

    pub fn main(&mut self) -> &mut M {
        &mut self.main.machine
    }

    /// Has the main machine proceed, and the children go on from where they were.
    pub fn run(self, source: &Source, host: &mut Host) -> Family<M>
    where
        M: Machine,
    {
        let Family { main, children: mut processes, channels } = self;
        processes.push_front(Process { state: State::Ready(Reply::Proceed), ..main });
        let mut scheduler =
            Scheduler { main_rests: true, ..Scheduler::new(processes, channels, source, host) };
        scheduler.take_turns();
        let Scheduler { resting_main, processes: mut children, channels, .. } = scheduler;
        // It is still in the queue if the run was cut short.
        let queued = || children.remove(children.iter().position(|process| !process.is_child)?);
        Family {
            main: resting_main.or_else(queued).expect("the main process never ends"),
            children,
            channels,
        }
    }

    pub fn map<N>(self, change: impl Fn(M) -> N) -> Family<N> {
        let change = |Process { machine, is_child, state, at, newest_end, sent_to_gone_ends }| Process {
            machine: change(machine),
            is_child,
            state,
            at,
            newest_end,
            sent_to_gone_ends,
        };
        let children = self.children.into_iter().map(change).collect();
        Family { main: change(self.main), children, channels: self.channels }
    }
}
