//! How much an interpreted program may take, by [the same rule](crate::runtime::limits) as a compiled one.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::Read;
use std::sync::LazyLock;

use crate::runtime::cgroup;
use crate::runtime::limits::{HEAP_VARIABLE, Memory, STACK_VARIABLE};
use crate::runtime::text::{SIZE, parse_size};

/// Memory is in the bytes that the interpreter really takes, for all of a program's processes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub stack: usize,
    pub heap: usize,
    /// About how many calls all processes together may make, before the run ends with [`OUT_OF_CALLS`].
    /// A round of a loop counts as one.
    pub calls: u64,
}

/// The exit status of a run that was cut short. It is the one that `timeout` uses.
pub const OUT_OF_CALLS: u8 = 124;

impl Default for Limits {
    fn default() -> Limits {
        Limits::within(usable_memory(), |_| None).expect("no variable is malformed")
    }
}

impl Limits {
    /// The limits of a program that has the process to itself.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Limits, String> {
        Limits::within(usable_memory(), variable)
    }

    /// The limits that `HATCH_STACK_LIMIT` and `HATCH_HEAP_LIMIT` set, or else the default shares of `bytes`.
    /// The error says what is wrong with a variable.
    pub fn within(bytes: usize, variable: impl Fn(&str) -> Option<String>) -> Result<Limits, String> {
        // A failed allocation would abort, so a limit is halved until it can be mapped, as in compiled code.
        let read = |name, room: usize| {
            let Some(text) = variable(name).filter(|text| !text.is_empty()) else { return Ok(None) };
            let size =
                parse_size(text.as_bytes()).ok_or(format!("cannot use {name}={text}: expected {SIZE}"))?;
            let mut halvings = std::iter::successors(Some(size), |size| Some(size / 2));
            Ok::<_, String>(halvings.find(|&size| size <= room))
        };
        let memory = Memory { granted: bytes, ..SYSTEM.memory };
        let (stack, _) = memory.share_out(read(STACK_VARIABLE, SYSTEM.mappable / 2)?, None);
        let heap = read(HEAP_VARIABLE, SYSTEM.mappable.saturating_sub(stack))?;
        let (stack, heap) = memory.share_out(Some(stack), heap);
        Ok(Limits { stack, heap, calls: u64::MAX })
    }
}

/// The bytes that all the interpreters of this process may take together, as measured at the first call.
pub fn usable_memory() -> usize {
    SYSTEM.memory.usable()
}

/// The bytes that this process and its children may have resident together.
pub fn physical_memory() -> usize {
    machine_memory().min(cgroup::memory_limit(read_file).unwrap_or(usize::MAX))
}

struct System {
    memory: Memory,
    /// How many bytes there is address space for.
    mappable: usize,
}

static SYSTEM: LazyLock<System> = LazyLock::new(|| {
    // A vector that grows may map twice what it holds.
    let mappable = address_space_left().min(commitment_left().unwrap_or(usize::MAX)) / 2;
    let granted = mappable.min(cgroup::memory_limit(read_file).unwrap_or(usize::MAX));
    System { memory: Memory { machine: machine_memory(), granted }, mappable }
});

fn read_file(path: &CStr, buffer: &mut [u8]) -> Option<usize> {
    File::open(path.to_str().ok()?).ok()?.read(buffer).ok()
}

/// What the kernel would still promise, under Linux's `vm.overcommit_memory=2`.
fn commitment_left() -> Option<usize> {
    fs::read("/proc/sys/vm/overcommit_memory").ok().filter(|mode| mode.starts_with(b"2"))?;
    Some(figure("/proc/meminfo", "CommitLimit:")?.saturating_sub(figure("/proc/meminfo", "Committed_AS:")?))
}

/// In bytes, from a line such as `VmSize: 1024 kB`.
fn figure(path: &str, name: &str) -> Option<usize> {
    number_after(path, name)?.checked_mul(1024)
}

/// The number on the line that starts with `key`, in a file of `/proc`.
pub fn number_after(path: &str, key: &str) -> Option<usize> {
    let text = fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// What `ulimit -v` and `ulimit -d` leave.
#[cfg(target_os = "linux")]
fn address_space_left() -> usize {
    use rustix::process::{Resource, getrlimit};

    let left = |resource, used| {
        let limit = usize::try_from(getrlimit(resource).current?).ok()?;
        Some(limit.saturating_sub(figure("/proc/self/status", used).unwrap_or(0)))
    };
    let both = [left(Resource::As, "VmSize:"), left(Resource::Data, "VmData:")];
    both.into_iter().flatten().min().unwrap_or(usize::MAX)
}

#[cfg(not(target_os = "linux"))]
fn address_space_left() -> usize {
    usize::MAX
}

fn machine_memory() -> usize {
    #[cfg(unix)]
    // SAFETY: `sysconf` takes no pointer.
    if let [pages @ (1..), size @ (1..)] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) })
    {
        return (pages as usize).saturating_mul(size as usize);
    }
    crate::runtime::limits::USUAL_MACHINE
}
