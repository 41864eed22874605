//! Finds and removes the files that a program wrote until it reached the limit on a file's size.
//!
//! Linux stops the writer there, but a script around it may go on as if nothing had happened. So the file is the
//! only sure sign.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::process::getpid;
use walkdir::WalkDir;

use super::group::statistic;
use crate::lab::run::{Ending, Outcome};

/// The unit of `ulimit -f`.
const BLOCK: usize = 512;
/// As a fraction of the limit.
const MUCH_WRITING: usize = 16;
/// How far below the folder to look.
const DEEPEST: usize = 4;
/// Some file systems keep times in whole seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub struct DiskWatch<'a> {
    folder: &'a Path,
    /// The largest size that a file can have.
    limit: usize,
    start: SystemTime,
    written_before: usize,
}

impl DiskWatch<'_> {
    pub fn start(folder: &Path, limit: usize) -> DiskWatch<'_> {
        let (limit, start) = (limit / BLOCK * BLOCK, SystemTime::now() - CLOCK_SLACK);
        DiskWatch { folder, limit: limit.max(BLOCK), start, written_before: bytes_written() }
    }

    /// The limit, for `ulimit -f`.
    pub fn blocks(&self) -> usize {
        self.limit / BLOCK
    }

    /// Gives whether there were any.
    pub fn remove_full_files(&self, outcome: &Outcome) -> bool {
        // A folder can be large, so it is searched only after much writing, or a complaint. A little writing is
        // enough to fill a log that each build adds to.
        let has_complained = outcome.ending == Ending::Signalled(libc::SIGXFSZ)
            || ["File size limit exceeded", "File too large"]
                .iter()
                .any(|words| outcome.stderr.contains(words));
        if !has_complained && bytes_written().saturating_sub(self.written_before) < self.limit / MUCH_WRITING
        {
            return false;
        }
        let is_full = |file: Metadata| {
            file.is_file()
                && file.len() == self.limit as u64
                && file.modified().is_ok_and(|time| time >= self.start)
        };
        let entries = WalkDir::new(self.folder).max_depth(DEEPEST).into_iter().flatten();
        let full = Vec::from_iter(entries.filter(|entry| entry.path().symlink_metadata().is_ok_and(is_full)));
        full.iter().for_each(|entry| _ = fs::remove_file(entry.path()));
        !full.is_empty()
    }
}

/// By Hatch, and by all the processes that it has reaped.
fn bytes_written() -> usize {
    statistic(getpid().as_raw_pid(), "io", "wchar:")
}
