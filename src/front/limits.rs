//! The limits that every language shares. They keep the work on any source, and the report on it, in proportion.

use super::Diagnostic;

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

/// The diagnostics of a source, found in any order. It keeps the earliest: as many as can be shown, and one over
/// to tell that there were more.
#[derive(Debug, Default)]
pub struct Findings(Vec<Diagnostic>);

impl Findings {
    pub fn push(&mut self, finding: impl Into<Diagnostic>) {
        self.0.push(finding.into());
        if self.0.len() == 2 * MOST_DIAGNOSTICS {
            self.keep_earliest();
        }
    }

    pub fn in_source_order(mut self) -> Vec<Diagnostic> {
        self.keep_earliest();
        self.0
    }

    fn keep_earliest(&mut self) {
        self.0.sort_by_key(|diagnostic| diagnostic.primary.span.start);
        self.0.truncate(MOST_DIAGNOSTICS + 1);
    }
}

impl<T: Into<Diagnostic>> Extend<T> for Findings {
    fn extend<I: IntoIterator<Item = T>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }
}

impl<T: Into<Diagnostic>> FromIterator<T> for Findings {
    fn from_iter<I: IntoIterator<Item = T>>(findings: I) -> Self {
        let mut list = Findings::default();
        list.extend(findings);
        list
    }
}
