//! The processes of one program, which Linux knows as a process group: counting what they use, and ending them.

use std::process::Command;
use std::{fs, io};

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::{self, Pid, RawPid, Signal, WaitOptions, WaitStatus};

use crate::interp::number_after;
use crate::lab::run::{Ending, Limits};

/// A program may write this many times its largest file, in all.
const FILES_IN_ALL: usize = 8;

pub struct Group {
    /// That of the first process too.
    id: Pid,
    first_status: Option<WaitStatus>,
    /// From then on the number may be another group's.
    is_gone: bool,
    /// The groups that its descendants have made for themselves, as `timeout` does, when they were last counted.
    strays: FxHashSet<RawPid>,
    /// Whether those are to be ended with it. A build that goes well may leave a server running for the next.
    includes_strays: bool,
}

impl Group {
    /// `command` must put itself in a new group. It is dropped here, and with it our ends of its streams.
    pub fn start(mut command: Command) -> io::Result<Group> {
        // Orphans then come to Hatch, to be reaped. In a container nothing else may do that, and they would count
        // against the limit on processes for ever.
        _ = process::set_child_subreaper(Some(process::getpid()));
        let id = Pid::from_child(&command.spawn()?);
        Ok(Group {
            id,
            first_status: None,
            is_gone: false,
            strays: FxHashSet::default(),
            includes_strays: false,
        })
    }

    /// Clears away the processes that have ended, and gives whether the first is one of them.
    pub fn reap(&mut self) -> bool {
        self.wait(WaitOptions::NOHANG);
        self.first_status.is_some()
    }

    pub fn signal(&self, signal: Signal) {
        if !self.is_gone {
            // This fails only if nothing is left to signal.
            _ = process::kill_process_group(self.id, signal);
        }
        self.included_strays().for_each(|stray| _ = process::kill_process_group(stray, signal));
    }

    pub fn include_strays(&mut self) {
        self.members();
        self.includes_strays = true;
    }

    fn included_strays(&self) -> impl Iterator<Item = Pid> {
        self.strays.iter().filter(|_| self.includes_strays).filter_map(|&stray| Pid::from_raw(stray))
    }

    /// Kills what is left, waits until it has gone, and gives the way that the first process ended.
    pub fn end(mut self) -> Ending {
        self.signal(Signal::KILL);
        self.wait(WaitOptions::empty());
        for stray in self.included_strays() {
            while let Ok(Some(_)) = process::waitpgid(stray, WaitOptions::empty()) {}
        }
        match self.first_status.and_then(WaitStatus::exit_status) {
            Some(status) => Ending::Exited(status as u8),
            None => {
                Ending::Signalled(self.first_status.and_then(WaitStatus::terminating_signal).unwrap_or(0))
            }
        }
    }

    fn wait(&mut self, options: WaitOptions) {
        if self.is_gone {
            return;
        }
        while let Ok(Some((id, status))) = process::waitpgid(self.id, options) {
            if id == self.id {
                self.first_status = Some(status);
            }
        }
        self.is_gone = self.first_status.is_some() && process::test_kill_process_group(self.id).is_err();
    }

    /// The limit that the processes have passed together, if any. They are counted because Linux's own limits are
    /// for one process, or for all of a user's.
    pub fn excess(&mut self, limits: &Limits) -> Option<Ending> {
        let members = self.members();
        let total = |file, key| members.iter().map(|&id| statistic(id, file, key)).sum::<usize>();
        let most_kilobytes = limits.memory_share() / 1024;
        if members.len() > limits.process_share() {
            return Some(Ending::TooManyProcesses);
        }
        // The resident size is quick to ask for, but counts a page again for each fork that shares it.
        if total("status", "VmRSS:") > most_kilobytes && total("smaps_rollup", "Pss:") > most_kilobytes {
            return Some(Ending::TooMuchMemory);
        }
        (total("io", "write_bytes:") > limits.file.saturating_mul(FILES_IN_ALL))
            .then_some(Ending::TooMuchWritten)
    }

    /// The processes of the group and of its strays, and all their descendants. Brings `strays` up to date.
    fn members(&mut self) -> Vec<RawPid> {
        let own = (!self.is_gone).then_some(self.id.as_raw_pid());
        let is_known = |it: &Process| Some(it.group) == own || self.strays.contains(&it.group);
        let (mut members, mut others): (Vec<_>, Vec<_>) = all_processes().partition(is_known);
        loop {
            let ids = FxHashSet::from_iter(members.iter().map(|it| it.id));
            members.extend(others.extract_if(.., |it| ids.contains(&it.parent)));
            if members.len() == ids.len() {
                // Only a group that one of them leads, or has led, can be theirs.
                let is_stray = |group: &RawPid| {
                    Some(*group) != own && (ids.contains(group) || self.strays.contains(group))
                };
                self.strays = members.iter().map(|it| it.group).filter(is_stray).collect();
                return ids.into_iter().collect();
            }
        }
    }
}

/// How many processes there are in the largest of the groups that Hatch has started.
pub fn largest_group() -> usize {
    let own_id = process::getpid().as_raw_pid();
    let (mut sizes, mut started) = (FxHashMap::default(), Vec::new());
    for Process { parent, group, .. } in all_processes() {
        *sizes.entry(group).or_insert(0) += 1;
        if parent == own_id {
            started.push(group);
        }
    }
    started.iter().map(|group| sizes[group]).max().unwrap_or(0)
}

struct Process {
    id: RawPid,
    parent: RawPid,
    group: RawPid,
}

fn all_processes() -> impl Iterator<Item = Process> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read_to_string(entry.path().join("stat")).ok()?;
        // After the command's name in parentheses come the state, the parent and the group.
        let mut numbers = status.rsplit_once(')')?.1.split_whitespace().skip(1).map(str::parse);
        Some(Process { id, parent: numbers.next()?.ok()?, group: numbers.next()?.ok()? })
    })
}

/// The number after `key` in a file of `/proc/ID`, or 0 if the process has gone.
pub fn statistic(id: RawPid, file: &str, key: &str) -> usize {
    number_after(&format!("/proc/{id}/{file}"), key).unwrap_or(0)
}
