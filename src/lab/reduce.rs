//! Shrinks a failing sample, greedily: each fragment in turn, outermost first, is replaced by the simplest
//! of its type or by one of its own parts, until a whole pass changes nothing. Only candidates that are
//! well scoped and that end are offered.

use proptest::strategy::ValueTree;

use super::sample::{Fragment, Sample};

/// proptest calls `simplify` when the current sample fails, and `complicate` when it passes.
pub struct Reducer {
    failing: Sample,
    current: Sample,
    /// The fragment being tried, in preorder, and the next replacement for it.
    position: usize,
    attempt: usize,
    has_shrunk: bool,
}

impl Reducer {
    pub fn new(sample: Sample) -> Reducer {
        Reducer { failing: sample.clone(), current: sample, position: 0, attempt: 0, has_shrunk: false }
    }

    /// Makes the next candidate current. If there is none, the smallest failure is.
    fn advance(&mut self) -> bool {
        loop {
            self.current = self.failing.clone();
            let Some(fragment) = nth_fragment(&mut self.current.items, &mut self.position.clone()) else {
                (self.position, self.attempt) = (0, 0);
                if !std::mem::take(&mut self.has_shrunk) {
                    return false;
                }
                continue;
            };
            let Some(replacement) = replacements(fragment).into_iter().nth(self.attempt) else {
                (self.position, self.attempt) = (self.position + 1, 0);
                continue;
            };
            self.attempt += 1;
            *fragment = replacement;
            self.current.items.retain(|item| !item.template.is_empty());
            if self.current.expected().is_some() {
                return true;
            }
        }
    }
}

impl ValueTree for Reducer {
    type Value = Sample;

    fn current(&self) -> Sample {
        self.current.clone()
    }

    fn simplify(&mut self) -> bool {
        (self.failing, self.attempt, self.has_shrunk) = (self.current.clone(), 0, true);
        self.advance()
    }

    fn complicate(&mut self) -> bool {
        self.advance()
    }
}

/// The smallest sample found that still `fails`.
pub fn reduce(sample: Sample, mut fails: impl FnMut(&Sample) -> bool) -> Sample {
    let mut reducer = Reducer::new(sample);
    let mut has_candidate = reducer.simplify();
    while has_candidate {
        has_candidate = if fails(&reducer.current) { reducer.simplify() } else { reducer.complicate() };
    }
    reducer.failing
}

fn nth_fragment<'a>(fragments: &'a mut [Fragment], left: &mut usize) -> Option<&'a mut Fragment> {
    fragments.iter_mut().find_map(|fragment| {
        let Some(fewer) = left.checked_sub(1) else { return Some(fragment) };
        *left = fewer;
        nth_fragment(&mut fragment.parts, left)
    })
}

/// Each has fewer fragments than `fragment`, or is the simplest of its type, so reduction ends.
fn replacements(fragment: &Fragment) -> Vec<Fragment> {
    let Fragment { template, parts, simplest } = fragment;
    if template == simplest {
        return Vec::new();
    }
    let mut replacements =
        vec![Fragment { template: simplest.clone(), parts: Vec::new(), simplest: simplest.clone() }];
    if !simplest.is_empty() {
        replacements.extend(parts.iter().rev().cloned());
    }
    replacements
}
