//! Finds the memory and the cores that a program may use.

use core::ffi::CStr;

use super::sys::{self, Resource};
use crate::runtime::cgroup;
use crate::runtime::limits::{Memory, USUAL_MACHINE};

pub fn memory() -> Memory {
    let ulimit = sys::limit(Resource::AddressSpace).soft.min(sys::limit(Resource::Data).soft);
    let granted = ulimit.min(cgroup::memory_limit(read_file).unwrap_or(usize::MAX));
    Memory { machine: sys::total_memory().unwrap_or(USUAL_MACHINE), granted }
}

/// Whether a page counts against a limit as soon as it is writable, though it may never be touched. It does
/// under `vm.overcommit_memory=2`, again at each fork, and under `ulimit -d`.
pub fn writable_pages_are_charged() -> bool {
    let mut mode = [0];
    read_file(c"/proc/sys/vm/overcommit_memory", &mut mode);
    mode == *b"2" || sys::limit(Resource::Data).soft != usize::MAX
}

/// The processors that it may run on, or fewer if the control group's quota would not keep them busy.
pub fn cores() -> i32 {
    sys::processors().unwrap_or(1).min(cgroup::core_limit(read_file).unwrap_or(usize::MAX)).max(1) as i32
}

/// As much of a small file as one read gives.
fn read_file(path: &CStr, buffer: &mut [u8]) -> Option<usize> {
    let file = sys::open_to_read(path).ok()?;
    let length = sys::read(file, buffer);
    sys::close(file);
    length.ok()
}
