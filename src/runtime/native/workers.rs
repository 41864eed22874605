//! The processes that `--auto-parallel` starts, and the policy for starting them. This is fork-join parallelism:
//!
//! 1. Compiled code claims an idle core, makes a pipe and forks.
//! 2. The worker computes one value, writes it to the pipe and exits. Meanwhile its parent makes its own call.
//! 3. The parent joins: it waits for the value. It gives up its core meanwhile, so that its workers can fork in turn.
//!
//! A worker never prints. If it fails, its parent finds the pipe empty and does the work itself.
//!
//! The policy is granularity control, with a cutoff that adapts. Each family of functions forks only
//! down to some depth of recursion. That grows while the pieces are large, and is cut back for good to a depth at which
//! they prove too small. Large pieces may still be so uneven that nothing is gained, so a family that has lost time on
//! the whole stops.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicUsize};

use super::sys::{self, Descriptor};
use super::usable;
use super::value::Channel;
use crate::runtime::abi::{FORCED_FAMILY, FORK_FAMILIES};

/// The cutoff that a family starts with, and the greatest that it can reach.
const FIRST_DEPTH: i32 = 24;
const DEEPEST: usize = 64;
/// Where one call takes this many microseconds, its own calls are worth looking at, so many levels down.
const LARGE_PIECE: i64 = 3000;
const MORE_LEVELS: i32 = 14;
/// Copying pages and ending the worker cost this many times what the call of `fork` does.
const COST_FACTOR: i64 = 3;
/// Two calls are too small unless together they take this many times what a fork costs.
const WORTHWHILE: i64 = 4;
/// How many workers one process may have at once.
const MOST_PENDING: usize = 64;
/// Each worker has a number below this, its ticket, under which it leaves the time when it finished.
const TICKETS: usize = 1024;
/// Where forking is forced, a program still forks only so often.
const MOST_FORCED: usize = 16;

/// This process's copy of each family's depth, which compiled code reads.
#[unsafe(export_name = "hatch_fork_depths")]
static DEPTHS: [AtomicI32; FORK_FAMILIES] = [const { AtomicI32::new(FIRST_DEPTH) }; FORK_FAMILIES];

/// What all the processes share. It starts as zeros.
struct Shared {
    /// Cores in use besides the first.
    busy: AtomicI32,
    forks: AtomicUsize,
    /// By ticket, when a worker had its value.
    finished_at: [AtomicI64; TICKETS],
    families: [Family; FORK_FAMILIES],
}

struct Family {
    deepest_wanted: AtomicI32,
    /// How many of the deepest levels have been given up.
    given_up: AtomicI32,
    /// By depth, the microseconds by which the pieces have been larger than is worthwhile.
    surpluses: [AtomicI64; DEEPEST],
    /// The microseconds that its forks have saved, less their cost.
    gain: AtomicI64,
}

impl Family {
    /// The cutoff: from this depth on, the family does not fork.
    fn depth(&self) -> i32 {
        let wanted = self.deepest_wanted.load(Relaxed).max(FIRST_DEPTH);
        let allowed = DEEPEST as i32 - self.given_up.load(Relaxed);
        wanted.min(allowed)
    }

    fn give_up(&self, depth: i32) {
        self.given_up.fetch_max(DEEPEST as i32 - depth, Relaxed);
    }
}

/// One call that is given to a worker. Times are in microseconds.
#[derive(Clone, Copy, Default)]
struct Job {
    family: usize,
    depth: i32,
    ticket: usize,
    claimed_at: i64,
    forked_at: i64,
}

pub struct Workers {
    shared: Option<&'static Shared>,
    cores: i32,
    /// The job for which a core has been claimed and no worker started, with its pipe once it has one.
    starting: Option<(Job, Option<Channel>)>,
    /// This process's workers, oldest first.
    pending: [Job; MOST_PENDING],
    pending_count: usize,
    /// The pipe that is to be closed once its value has been read.
    spent: Option<Descriptor>,
    /// If this process is a worker, its ticket.
    own_ticket: Option<usize>,
    /// Tickets come round again, so a worker's time cannot tell this.
    has_finished: Cell<bool>,
    process_id: usize,
}

impl Workers {
    pub fn new() -> Workers {
        let pending = [Job::default(); MOST_PENDING];
        Workers {
            shared: None,
            cores: 0,
            starting: None,
            pending,
            pending_count: 0,
            spent: None,
            own_ticket: None,
            has_finished: Cell::new(false),
            process_id: 0,
        }
    }

    /// If this says yes, compiled code makes a pipe and forks.
    pub fn claim_core(&mut self, family: i32, depth: i32) -> bool {
        // 1. The first claim sets up the memory that all the processes will share.
        if self.cores == 0 {
            self.cores = usable::cores();
            // SAFETY: the mapping is new, large enough and never unmapped, and zeros are a valid `Shared`.
            self.shared =
                sys::map_shared(size_of::<Shared>()).ok().map(|start| unsafe { &*(start as *const Shared) });
        }
        // 2. Is a fork wanted at this depth, and does a core look idle?
        let is_forced = family == FORCED_FAMILY;
        let family = family as usize % FORK_FAMILIES;
        let Some(shared) = self.shared.filter(|_| self.cores > 1 || is_forced) else {
            DEPTHS[family].store(0, Relaxed);
            return false;
        };
        DEPTHS[family].store(shared.families[family].depth(), Relaxed);
        let is_wanted = if is_forced {
            shared.forks.load(Relaxed) < MOST_FORCED
        } else {
            depth < shared.families[family].depth() && shared.busy.load(Relaxed) < self.cores - 1
        };
        if !is_wanted || self.pending_count == MOST_PENDING {
            return false;
        }
        // 3. Take the core, unless another process has just done so.
        if shared.busy.fetch_add(1, Relaxed) >= self.cores - 1 && !is_forced {
            shared.busy.fetch_sub(1, Relaxed);
            return false;
        }
        let ticket = shared.forks.fetch_add(1, Relaxed) % TICKETS;
        self.process_id = sys::process_id();
        self.starting =
            Some((Job { family, depth, ticket, claimed_at: sys::microseconds(), forked_at: 0 }, None));
        true
    }

    /// Whether the pipe or the fork that is under way is for a worker.
    pub fn is_starting(&self) -> bool {
        self.starting.is_some()
    }

    pub fn is_worker(&self) -> bool {
        self.own_ticket.is_some()
    }

    pub fn after_pipe(&mut self, made: Option<Channel>) {
        match (&mut self.starting, made) {
            (Some((_, pipe)), Some(_)) => *pipe = made,
            _ => self.refused(),
        }
    }

    /// `in_child` is `None` if the system refused. The pipe then stays empty, as if the worker had failed.
    pub fn after_fork(&mut self, in_child: Option<bool>) {
        let Some((job, Some(pipe))) = self.starting else { return };
        if in_child == Some(true) {
            sys::die_with_parent(self.process_id);
            (self.own_ticket, self.pending_count) = (Some(job.ticket), 0);
        } else {
            sys::close(pipe.write);
            self.pending[self.pending_count] = Job { forked_at: sys::microseconds(), ..job };
            self.pending_count += 1;
        }
        if in_child.is_none() {
            self.refused();
        }
        self.starting = None;
    }

    /// The rest of the program runs serially.
    fn refused(&mut self) {
        self.starting = None;
        if let Some(shared) = self.shared {
            shared.busy.fetch_sub(1, Relaxed);
            shared.families.iter().for_each(|family| family.give_up(0));
        }
    }

    /// Waits for the newest worker, which writes to `pipe`. Tells whether it has given a value.
    pub fn wait(&mut self, pipe: Channel) -> bool {
        let Some(shared) = self.shared else { return false };
        self.pending_count -= 1;
        let job = self.pending[self.pending_count];
        let family = &shared.families[job.family];
        let own_time = sys::microseconds() - job.forked_at;
        if own_time > LARGE_PIECE {
            family.deepest_wanted.fetch_max(job.depth + MORE_LEVELS, Relaxed);
        }
        shared.busy.fetch_sub(1, Relaxed);
        let has_value = sys::wait_for_data(pipe.read);
        shared.busy.fetch_add(1, Relaxed);

        let finished_at = shared.finished_at[job.ticket].load(Relaxed);
        let worker_time = if has_value { (finished_at - job.forked_at).max(0) } else { 0 };
        self.learn(family, job, own_time, worker_time);
        DEPTHS[job.family].store(family.depth(), Relaxed);
        self.spent = Some(pipe.read);
        if !has_value {
            self.after_read();
        }
        has_value
    }

    /// Adjusts the family's cutoff by what a fork has cost and saved. One bad fork is never enough to give up.
    fn learn(&self, family: &Family, job: Job, own_time: i64, worker_time: i64) {
        let add = |total: &AtomicI64, more| total.fetch_add(more, Relaxed) + more;
        let cost = COST_FACTOR * (job.forked_at - job.claimed_at);
        let worthwhile = WORTHWHILE * cost;
        let surplus = add(&family.surpluses[job.depth as usize], own_time + worker_time - worthwhile);
        if surplus < -worthwhile {
            family.give_up(job.depth);
        }
        // Until the outermost worker is done, the largest gains are still to be counted.
        let is_outermost = self.pending_count == 0 && !self.is_worker();
        let gain = add(&family.gain, own_time.min(worker_time) - cost);
        if gain < -cost && is_outermost {
            family.give_up(0);
        }
    }

    pub fn after_read(&mut self) {
        if let Some(pipe) = self.spent.take() {
            sys::close(pipe);
        }
    }

    /// A worker gives up its core before it gives its value, for once its parent has that it may be killed.
    pub fn finish_work(&self) {
        if let (Some(shared), Some(ticket)) = (self.shared, self.own_ticket)
            && !self.has_finished.replace(true)
        {
            shared.finished_at[ticket].store(sys::microseconds(), Relaxed);
            shared.busy.fetch_sub(1, Relaxed);
        }
    }

    /// Ends this process without a word, if it is a worker.
    pub fn leave_if_worker(&self) {
        if self.is_worker() {
            self.finish_work();
            sys::exit(0)
        }
    }
}
