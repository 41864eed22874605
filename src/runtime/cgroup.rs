//! Finds the limits of this process's control group (cgroup), which is how Linux bounds the memory and the processor
//! time of a container. The caller brings the way to read a file.

use core::ffi::CStr;

use super::text::{Numeral, Text};

type Path = Text<512>;

/// The part of the kernel that limits one resource.
#[derive(Clone, Copy)]
struct Controller {
    name: &'static [u8],
    /// The file that has the limit, in version 1 of control groups and in version 2.
    files: [&'static [u8]; 2],
}

const MEMORY: Controller =
    Controller { name: b"memory", files: [b"/memory.limit_in_bytes\0", b"/memory.max\0"] };
const CPU: Controller = Controller { name: b"cpu", files: [b"/cpu.cfs_quota_us\0", b"/cpu.max\0"] };

/// Reads the start of a file into a buffer, and gives its length.
pub type ReadFile = fn(&CStr, &mut [u8]) -> Option<usize>;

/// In bytes.
pub fn memory_limit(read: ReadFile) -> Option<usize> {
    own_group_limit(MEMORY, read, |text| Numeral::parse(text)?.try_into().ok())
}

/// How many cores the quota would keep busy.
pub fn core_limit(read: ReadFile) -> Option<usize> {
    // The first version keeps the period in a file of its own, where it is seldom changed.
    const USUAL_PERIOD: i64 = 100_000;
    own_group_limit(CPU, read, |text| {
        let mut numbers = text.split(|&byte| byte == b' ').map(Numeral::parse);
        let quota = numbers.next()??;
        let period = numbers.next().unwrap_or(Some(USUAL_PERIOD))?;
        usize::try_from(quota).ok()?.checked_div(period as usize)
    })
}

fn own_group_limit(
    controller: Controller,
    read: ReadFile,
    parse: fn(&[u8]) -> Option<usize>,
) -> Option<usize> {
    let mut groups = [0; 2048];
    let length = read(c"/proc/self/cgroup", &mut groups)?;
    least_group_limit(&groups[..length], controller, |path| {
        let mut text = [0; 32];
        let length = read(path, &mut text)?;
        parse(text[..length].trim_ascii())
    })
}

/// `groups` has lines of `ID:CONTROLLERS:PATH`. A group is bound by its ancestors' limits too, and in a
/// container only the root may be visible.
fn least_group_limit(
    groups: &[u8],
    Controller { name, files: [first_file, second_file] }: Controller,
    read_limit: impl Fn(&CStr) -> Option<usize>,
) -> Option<usize> {
    let group_of = |controller: &[u8]| {
        groups.split(|&byte| byte == b'\n').find_map(|line| {
            let mut columns = line.splitn(3, |&byte| byte == b':').skip(1);
            let (controllers, path) = (columns.next()?, columns.next()?);
            controllers.split(|&byte| byte == b',').any(|name| name == controller).then_some(path)
        })
    };
    // Version 1 has a hierarchy for each controller; version 2 has one, which names none.
    let (mount, hierarchy, group, file): (&[u8], &[u8], _, _) = match group_of(name) {
        Some(group) => (b"/sys/fs/cgroup/", name, group, first_file),
        None => (b"/sys/fs/cgroup", b"", group_of(b"")?, second_file),
    };
    let group = group.strip_suffix(b"/").unwrap_or(group);
    // The path of each ancestor ends at a slash.
    let ends = (0..=group.len()).filter(|&end| matches!(group.get(end), None | Some(b'/')));
    let limits = ends.filter_map(|end| {
        let mut path = Path::default();
        [mount, hierarchy, &group[..end], file].into_iter().for_each(|part| path.push(part));
        read_limit(CStr::from_bytes_with_nul(&path).ok()?)
    });
    limits.min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str) -> Option<usize> {
        least_group_limit(groups.as_bytes(), MEMORY, |path| match path.to_str().unwrap() {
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
