//! The variables that a program reads: `HATCH_STACK_LIMIT`, `HATCH_HEAP_LIMIT` and `HATCH_GC`.
//! One that is empty counts as not set.

use core::fmt;

use crate::runtime::limits::{HEAP_VARIABLE, Memory, STACK_VARIABLE};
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
    /// `environment` yields `NAME=VALUE`s; `memory` is what the defaults share out.
    pub fn read<'a>(
        environment: impl Iterator<Item = &'a [u8]>,
        memory: Memory,
    ) -> Result<Settings, Malformed<'a>> {
        const OPTIONS: &str = "some of stress, verify, log and dump, with commas between";
        let (mut stack_limit, mut heap_limit, mut gc) = (None, None, GcOptions::default());
        for variable in environment {
            let value_of = |name: &str| {
                variable.strip_prefix(name.as_bytes())?.strip_prefix(b"=").filter(|value| !value.is_empty())
            };
            let malformed = |expected| Malformed { variable, expected };
            if let Some(value) = value_of(STACK_VARIABLE) {
                stack_limit = Some(parse_size(value).ok_or(malformed(SIZE))?);
            } else if let Some(value) = value_of(HEAP_VARIABLE) {
                heap_limit = Some(parse_size(value).ok_or(malformed(SIZE))?);
            } else if let Some(value) = value_of("HATCH_GC") {
                gc = parse_options(value).ok_or(malformed(OPTIONS))?;
            }
        }
        let (stack_limit, heap_limit) = memory.share_out(stack_limit, heap_limit);
        Ok(Settings { stack_limit, heap_limit, gc })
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

    const GB: usize = 1024 * MB;

    fn read(variables: &[&str], usable: usize) -> Result<(usize, usize), String> {
        let memory = Memory { machine: 24 * GB, granted: usable };
        let settings = Settings::read(variables.iter().map(|variable| variable.as_bytes()), memory);
        settings.map(|read| (read.stack_limit, read.heap_limit)).map_err(|error| error.to_string())
    }

    #[test]
    fn an_empty_variable_is_not_set() {
        assert_eq!(read(&["HOME=/", "HATCH_HEAP_LIMIT="], 512 * MB), Ok((128 * MB, 288 * MB)));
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
