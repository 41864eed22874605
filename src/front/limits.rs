//! The limits that every language shares. They keep the work on any source, and the report on it, in proportion.

use std::ops::Deref;

/// How deeply expressions, or statements, may nest. Each `let` of a sequence, each `else if` and each term of a
/// sum is a level.
pub const NESTING_LIMIT: u32 = 100_000;

/// A name is repeated in messages and symbols that the source does not pay for.
pub const LONGEST_NAME: usize = 1_000;

/// How many members all the closures, or all the classes, of a program may have together. Where they nest or
/// inherit, that grows by the square of the source.
pub const MOST_MEMBERS: usize = 5_000_000;

/// How many diagnostics are shown for one source.
pub const MOST_DIAGNOSTICS: usize = 1_000;

/// A list that keeps no more than can be shown, and one over to tell that there were more.
#[derive(Debug)]
pub struct Findings<T>(Vec<T>);

impl<T> Findings<T> {
    pub fn push(&mut self, finding: T) {
        self.extend([finding]);
    }
}

impl<T> Default for Findings<T> {
    fn default() -> Self {
        Findings(Vec::new())
    }
}

impl<T> Extend<T> for Findings<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, findings: I) {
        let room = MOST_DIAGNOSTICS + 1 - self.0.len();
        self.0.extend(findings.into_iter().take(room));
    }
}

impl<T> FromIterator<T> for Findings<T> {
    fn from_iter<I: IntoIterator<Item = T>>(findings: I) -> Self {
        let mut list = Findings::default();
        list.extend(findings);
        list
    }
}

impl<T> Deref for Findings<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> From<Findings<T>> for Vec<T> {
    fn from(findings: Findings<T>) -> Vec<T> {
        findings.0
    }
}
