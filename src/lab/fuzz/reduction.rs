//! Drives the reducers against a compiler, within a budget of builds, and makes sure of what they find.

use std::time::Duration;

use super::simplify::simplify;
use super::{Campaign, is_conclusive, test_of};
use crate::driver::{Language, signals};
use crate::front::bird;
use crate::lab::compiler::Compiler;
use crate::lab::reduce::reduce;
use crate::lab::sample::Sample;
use crate::lab::suite::Test;
use crate::lab::tree::Tree;
use crate::lab::verdict::{Failure, Flaw};

/// The most builds to spend on each stage of reducing one failure: another compiler's are slow, and so are time-outs.
const FOREIGN_BUILDS: usize = 60;
const OWN_BUILDS: usize = 3_000;
const TIME_OUTS: usize = 10;
/// How many more times a program must fail in the same way. A time-out is slow, and is tried only once more.
const REPEATS: usize = 3;
/// How long a program may run while a failure is being reduced.
const PATIENCE: Duration = Duration::from_secs(2);

impl Campaign<'_> {
    pub(super) fn repeats(&self, compiler: &Compiler, test: &Test, failure: &Failure) -> bool {
        let times = if failure.flaw == Flaw::TimedOut { 1 } else { REPEATS };
        (0..times).all(|_| self.judge(compiler, test, None).is_err_and(|it| is_conclusive(&it)))
    }

    /// In two stages: by the fragments that it was generated from, and then by its syntax. The symptom may change on the
    /// way, as a stray pointer's does. Every candidate is as fair as the original.
    pub(super) fn reduce(
        &self,
        compiler: &Compiler,
        original: (Test, Failure),
        sample: Option<&Sample>,
    ) -> (Test, Failure) {
        let is_hang = original.1.flaw == Flaw::TimedOut;
        let mut smaller = Vec::new();
        if let Some(sample) = sample {
            let mut fails = self.trial(compiler, is_hang, &mut smaller);
            reduce(sample.clone(), |candidate| test_of(candidate).map_or(Some(false), &mut fails));
        }
        let (last, _) = smaller.last().unwrap_or(&original);
        let program = bird::check(&last.source).ok().filter(|_| sample.is_none_or(Sample::is_aimed));
        if let (Some(tree), exit) = (program.as_ref().and_then(Tree::of), last.case.exit) {
            let mut fails = self.trial(compiler, is_hang, &mut smaller);
            simplify(tree, exit, |source, case| fails(Test::new("".into(), Language::Bird, source, case)));
        }
        // A flaky failure on the way may have led to a program that has lost the bug.
        let is_sure = |(test, failure): &(_, _)| signals::has_come() || self.repeats(compiler, test, failure);
        smaller.into_iter().rfind(is_sure).unwrap_or(original)
    }

    /// Tells whether a candidate fails, and if so adds it to `failing`. It has no answer once its budget is spent.
    fn trial(
        &self,
        compiler: &Compiler,
        is_hang: bool,
        failing: &mut Vec<(Test, Failure)>,
    ) -> impl FnMut(Test) -> Option<bool> {
        let mut builds_left = if compiler.is_foreign() { FOREIGN_BUILDS } else { OWN_BUILDS };
        let mut time_outs_left = TIME_OUTS;
        move |test| {
            if builds_left == 0 || time_outs_left == 0 || signals::has_come() {
                return None;
            }
            let key = (compiler.to_string(), test.annotated());
            let known = self.state().tried.get(&key).cloned();
            let found = known.unwrap_or_else(|| {
                let found = self.judge(compiler, &test, Some(PATIENCE)).err();
                builds_left -= 1;
                time_outs_left -= usize::from(found.as_ref().is_some_and(|it| it.flaw == Flaw::TimedOut));
                self.state().tried.insert(key, found.clone());
                found
            });
            let found = found.filter(|it| is_conclusive(it) && (is_hang || it.flaw != Flaw::TimedOut));
            Some(found.map(|found| failing.push((test, found))).is_some())
        }
    }
}
