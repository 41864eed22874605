//! Turns source names into names that listings can use: plain, and different from each other.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

#[derive(Clone, Debug, Default)]
pub struct UniqueNames {
    /// Each name given out, with the last suffix tried after it.
    taken: FxHashMap<SmolStr, u32>,
}

impl UniqueNames {
    /// `wanted` if it is free, or else `wanted.1`, `wanted.2` and so on. Characters other than ASCII
    /// letters, digits, `_` and `.` become `_`.
    pub fn claim(&mut self, wanted: &str) -> SmolStr {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '.';
        let stem: SmolStr = wanted.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
        let mut name = stem.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(stem.clone()).or_default();
            *suffix += 1;
            name = format_smolstr!("{stem}.{suffix}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}
