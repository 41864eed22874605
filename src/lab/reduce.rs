//! Shrinks a failing sample, greedily. First runs of its items are cut out: halves, then quarters, and so on.
//! Then each fragment in turn, outermost first, is replaced by the simplest of its type or by one of its own
//! parts, until a whole pass changes nothing. Only candidates that are well scoped and that end are offered.

use proptest::strategy::ValueTree;

use super::sample::{Fragment, Sample};

/// proptest calls `simplify` when the current sample fails, and `complicate` when it passes.
pub struct Reducer {
    failing: Sample,
    current: Sample,
    /// The next run of items to cut out, and where it ends. They are all tried once the width is 0.
    width: usize,
    end: usize,
    /// The fragment being tried, in preorder, and the next replacement for it.
    position: usize,
    attempt: usize,
    has_shrunk: bool,
}

impl Reducer {
    pub fn new(sample: Sample) -> Reducer {
        let (width, end) = (sample.items.len() / 2, sample.items.len());
        Reducer {
            failing: sample.clone(),
            current: sample,
            width,
            end,
            position: 0,
            attempt: 0,
            has_shrunk: false,
        }
    }

    /// Makes the next candidate with fewer items current, if there is one. Working from the end keeps the
    /// places of the runs still to try.
    fn cut(&mut self) -> bool {
        while self.width > 0 {
            let run = self.end.saturating_sub(self.width)..self.end;
            if run.is_empty() {
                self.end = self.failing.items.len();
                self.width = if self.width == 1 { 0 } else { self.width.min(self.end).div_ceil(2) };
                continue;
            }
            self.end = run.start;
            self.current = self.failing.clone();
            let are_optional = self.current.items.drain(run).all(|item| item.simplest.is_empty());
            if are_optional && !self.current.items.is_empty() && self.current.expected().is_some() {
                return true;
            }
        }
        false
    }

    /// Makes the next candidate current. If there is none, the smallest failure is.
    fn advance(&mut self) -> bool {
        if self.cut() {
            return true;
        }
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

/// The smallest sample found that still `fails`. It gives up as soon as that has no answer.
pub fn reduce(sample: Sample, mut fails: impl FnMut(&Sample) -> Option<bool>) -> Sample {
    let mut reducer = Reducer::new(sample);
    let mut has_candidate = reducer.simplify();
    while has_candidate && let Some(has_failed) = fails(&reducer.current) {
        has_candidate = if has_failed { reducer.simplify() } else { reducer.complicate() };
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
    let Fragment { template, parts, simplest, keeps_type, .. } = fragment;
    // To change one small integer for another is not worth a build.
    if template == simplest || *keeps_type && template.parse::<u8>().is_ok() {
        return Vec::new();
    }
    let mut replacements = vec![Fragment { simplest: simplest.clone(), ..Fragment::new(simplest, []) }];
    // A failure may need a number to be zero, or even. A type that must be kept may be one that excludes zero.
    if simplest == "1" && !parts.is_empty() && !keeps_type {
        replacements.push(Fragment { simplest: simplest.clone(), ..Fragment::new("0", []) });
    }
    if !simplest.is_empty() {
        replacements
            .extend(parts.iter().rev().filter(|part| !keeps_type || part.simplest == *simplest).cloned());
    }
    replacements
}
