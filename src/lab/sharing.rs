//! Lets tests run side by side without one paying for another's fault.
//!
//! Side by side, each test has a share of the memory and a few processes. There is a *shortage* when one wants more
//! than its share, or when the system refuses a process. No result from a time of shortage is trusted: every test
//! that was running is run again, alone and with the whole of the limits.

use std::sync::{PoisonError, RwLock};

use super::execute::largest_group;
use super::run::{Limits, SHARED_PROCESSES};
use super::shortage;

pub struct Sharing {
    limits: Limits,
    jobs: usize,
    /// Held for reading by the tests that run side by side, and for writing by one that runs alone.
    machine: RwLock<()>,
}

impl Sharing {
    /// For `tasks` that may run at once, as far as there are threads for them.
    pub fn new(limits: Limits, tasks: usize) -> Sharing {
        Sharing { limits, jobs: tasks.clamp(1, rayon::current_num_threads()), machine: RwLock::new(()) }
    }

    /// How many tests run at once.
    pub fn jobs(&self) -> usize {
        self.jobs
    }

    /// Calls `test` once or twice, with the limits that it must keep to.
    pub fn run<T>(&self, mut test: impl FnMut(&Limits) -> T) -> T {
        if self.jobs > 1 {
            let _side_by_side = self.machine.read().unwrap_or_else(PoisonError::into_inner);
            let shortages = shortage::count();
            let result = test(&Limits { shared_by: self.jobs, ..self.limits });
            // A neighbour may have forked too much just now, and not yet have been noticed.
            if largest_group() <= SHARED_PROCESSES && shortage::count() == shortages {
                return result;
            }
        }
        let _alone = self.machine.write().unwrap_or_else(PoisonError::into_inner);
        test(&self.limits)
    }
}
