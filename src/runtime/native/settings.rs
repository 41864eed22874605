//! The variables that a program reads: `HATCH_STACK_LIMIT`, `HATCH_HEAP_LIMIT` and `HATCH_GC`.
//! One that is empty counts as not set.

use core::fmt;

use super::memory::GB;
use crate::runtime::text::{Lossy, SIZE, parse_size};

#[derive(Debug, PartialEq, Eq)]
pub struct Settings {
    pub stack_limit: usize,
    pub heap_limit: usize,
    pub gc: GcOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GcOptions {
    pub stress: bool,
    pub verify: bool,
    pub log: bool,
    pub dump: bool,
}

#[derive(Debug)]
pub struct Malformed<'a> {
    /// The whole `NAME=VALUE`.
    variable: &'a [u8],
    expected: &'static str,
}

impl fmt::Display for Malformed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cannot use {}: expected {}", Lossy(self.variable), self.expected)
    }
}

impl Settings {
    /// `environment` yields `NAME=VALUE`s; `usable` is the memory that the defaults share out.
    pub fn read<'a>(
        environment: impl Iterator<Item = &'a [u8]>,
        usable: usize,
    ) -> Result<Settings, Malformed<'a>> {
        const OPTIONS: &str = "some of stress, verify, log and dump, with commas between";
        let (mut stack_limit, mut heap_limit, mut gc) = (None, None, GcOptions::default());
        for variable in environment {
            let value_of = |name: &[u8]| variable.strip_prefix(name).filter(|value| !value.is_empty());
            let malformed = |expected| Malformed { variable, expected };
            if let Some(value) = value_of(b"HATCH_STACK_LIMIT=") {
                stack_limit = Some(parse_size(value).ok_or(malformed(SIZE))?);
            } else if let Some(value) = value_of(b"HATCH_HEAP_LIMIT=") {
                heap_limit = Some(parse_size(value).ok_or(malformed(SIZE))?);
            } else if let Some(value) = value_of(b"HATCH_GC=") {
                gc = parse_options(value).ok_or(malformed(OPTIONS))?;
            }
        }
        let stack_limit = stack_limit.unwrap_or(GB.min(usable / 4));
        // A stack limit beyond the usable memory means "no limit", and must not starve the heap.
        let left = if stack_limit < usable { usable - stack_limit } else { usable / 4 };
        Ok(Settings { stack_limit, heap_limit: heap_limit.unwrap_or(left / 4 * 3), gc })
    }
}

fn parse_options(text: &[u8]) -> Option<GcOptions> {
    let mut options = GcOptions::default();
    for word in text.split(|&byte| byte == b',') {
        match word.trim_ascii() {
            b"stress" => options.stress = true,
            b"verify" => options.verify = true,
            b"log" => options.log = true,
            b"dump" => options.dump = true,
            _ => return None,
        }
    }
    Some(options)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::native::memory::{KB, MB};

    fn read(variables: &[&str], usable: usize) -> Result<(usize, usize), String> {
        let settings = Settings::read(variables.iter().map(|variable| variable.as_bytes()), usable);
        settings.map(|read| (read.stack_limit, read.heap_limit)).map_err(|error| error.to_string())
    }

    #[test]
    fn the_defaults_share_out_the_usable_memory() {
        assert_eq!(read(&["HOME=/", "HATCH_HEAP_LIMIT="], 9 * GB), Ok((GB, 6 * GB)));
        assert_eq!(read(&[], 512 * MB), Ok((128 * MB, 288 * MB)));
        assert_eq!(read(&["HATCH_STACK_LIMIT=112M"], 512 * MB), Ok((112 * MB, 300 * MB)));
        assert_eq!(read(&["HATCH_STACK_LIMIT=1G"], 512 * MB), Ok((GB, 96 * MB)));
    }

    #[test]
    fn sizes_take_a_unit() {
        assert_eq!(read(&["HATCH_STACK_LIMIT=70000", "HATCH_HEAP_LIMIT=3k"], GB), Ok((70_000, 3 * KB)));
    }

    #[test]
    fn a_malformed_variable_is_named() {
        let sizes =
            ["M", "0", "-1", "1.5G", "8MB", "99999999999G"].map(|size| format!("HATCH_HEAP_LIMIT={size}"));
        for variable in sizes.iter().map(String::as_str).chain(["HATCH_GC=log,", "HATCH_GC=fast"]) {
            assert!(
                read(&[variable], GB).unwrap_err().starts_with(&format!("cannot use {variable}: expected"))
            );
        }
    }
}
