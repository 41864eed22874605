//! Finds the usable memory: the least of the machine's, the control group's limit and `ulimit -v`.

use core::ffi::CStr;

use super::memory::GB;
use super::sys::{self, Resource};
use super::text::{Numeral, Text};

type Path = Text<512>;

pub fn memory() -> usize {
    let mut buffer = [0; 2048];
    let groups = read_file(c"/proc/self/cgroup", &mut buffer).unwrap_or(&[]);
    let group_limit = least_group_limit(groups, |path| {
        let limit = Numeral::parse(read_file(path, &mut [0; 32])?.trim_ascii());
        limit?.try_into().ok()
    });
    let machine = sys::total_memory().unwrap_or(4 * GB);
    machine.min(sys::limit(Resource::AddressSpace).soft).min(group_limit.unwrap_or(usize::MAX))
}

/// `groups` has lines of `ID:CONTROLLERS:PATH`. A group is bound by its ancestors' limits too, and in a
/// container only the root may be visible.
fn least_group_limit(groups: &[u8], read_limit: impl Fn(&CStr) -> Option<usize>) -> Option<usize> {
    let group_of = |controller: &[u8]| {
        groups.split(|&byte| byte == b'\n').find_map(|line| {
            let mut columns = line.splitn(3, |&byte| byte == b':').skip(1);
            let (controllers, path) = (columns.next()?, columns.next()?);
            controllers.split(|&byte| byte == b',').any(|name| name == controller).then_some(path)
        })
    };
    // Version 1 has a hierarchy for each controller; version 2 has one, which names none.
    let (mount, group, file): (&[u8], _, &[u8]) = match group_of(b"memory") {
        Some(group) => (b"/sys/fs/cgroup/memory", group, b"/memory.limit_in_bytes\0"),
        None => (b"/sys/fs/cgroup", group_of(b"")?, b"/memory.max\0"),
    };
    let group = group.strip_suffix(b"/").unwrap_or(group);
    let ends = (0..=group.len()).filter(|&end| matches!(group.get(end), None | Some(b'/')));
    let limits = ends.filter_map(|end| {
        let mut path = Path::new();
        [mount, &group[..end], file].into_iter().for_each(|part| path.push(part));
        read_limit(CStr::from_bytes_with_nul(&path).ok()?)
    });
    limits.min()
}

/// As much of a small file as one read gives.
fn read_file<'a>(path: &CStr, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let file = sys::open_to_read(path).ok()?;
    let length = sys::read(file, buffer);
    sys::close(file);
    Some(&buffer[..length.ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str) -> Option<usize> {
        least_group_limit(groups.as_bytes(), |path| match path.to_str().unwrap() {
            "/sys/fs/cgroup/memory.max" => Some(900),
            "/sys/fs/cgroup/class/memory.max" => Some(200),
            "/sys/fs/cgroup/class/lab/memory.max" => Some(300),
            "/sys/fs/cgroup/memory/job/memory.limit_in_bytes" => Some(100),
            _ => None,
        })
    }

    #[test]
    fn the_tightest_ancestor_counts() {
        assert_eq!(limit("0::/class/lab\n"), Some(200));
        assert_eq!(limit("0::/\n"), Some(900));
        assert_eq!(limit("0::/hidden/from/the/container\n"), Some(900));
    }

    #[test]
    fn the_first_version_is_used_where_it_controls_memory() {
        assert_eq!(limit("5:cpu:/\n4:memory,pids:/job\n0::/\n"), Some(100));
        assert_eq!(limit(""), None);
    }
}
