//! Finds out which features a Bird compiler has, with one program of the built-in suite for each.

use super::cause::Wording;
use super::{Campaign, Finding};
use crate::anf::Source;
use crate::driver::Language;
use crate::front::bird::level::Feature;
use crate::lab::built_in::{self, Program};
use crate::lab::case::Case;
use crate::lab::suite::Test;
use crate::lab::verdict::{Failure, Flaw};

/// The name of each feature's program. Each comes after those that it needs.
const PROBES: [(Feature, &str); 10] = [
    (Feature::Booleans, "true"),
    (Feature::Print, "prints_and_gives_its_value"),
    (Feature::Parenthesised, "one_argument"),
    (Feature::Closures, "one_argument"),
    (Feature::Tuples, "a_pair"),
    (Feature::Fun, "is_applied"),
    (Feature::Mutation, "gives_the_value_stored"),
    (Feature::Processes, "a_child_sends_to_its_parent"),
    (Feature::Gc, "garbage_is_reclaimed"),
    (Feature::TailCalls, "in_the_second_branch"),
];

/// What a feature that is missing looks like to a compiler: a syntax error, a stray character, or an unbound name.
const NONSENSE: [&str; 3] = ["1 1 )", "1 $", "nosuch"];

impl<'a> Campaign<'a> {
    /// Tries the simplest program and then each feature, and keeps later programs to those that the compiler has.
    pub fn probe(&self, mut show: impl FnMut(Finding<'a>)) {
        let Some(simplest) = self.built_in().into_iter().next() else { return };
        if let Some(finding) = self.try_test(simplest.test(), None) {
            self.state().tally.is_hopeless |= finding.cause.is_some();
            show(finding);
        }
        for (feature, name) in PROBES {
            if self.is_over() || !self.state().aim.features.has(feature) {
                continue;
            }
            let is_probe = |it: &Program| it.needs.has(feature) && it.name.starts_with(name);
            let Some(test) = self.built_in().into_iter().find(is_probe).as_ref().map(Program::test) else {
                self.leave_out(feature);
                continue;
            };
            let has_no_syntax = matches!(feature, Feature::Gc | Feature::TailCalls);
            let Some((compiler, failure)) = self.first_failure(&test) else { continue };
            let is_absent =
                if has_no_syntax { self.supply.finds_level } else { self.is_refusal(&test, &failure) };
            if !(is_absent && self.supply.finds_level) {
                self.investigate(compiler, test, failure, None).into_iter().for_each(&mut show);
            }
            if is_absent {
                self.leave_out(feature);
            }
        }
    }

    /// The programs of the built-in suite that suit the compiler, as far as is known. Hatch itself gets none.
    pub(super) fn built_in(&self) -> Vec<Program> {
        let is_wanted = self.supply.is_portable && self.supply.language == Language::Bird;
        if is_wanted { built_in::programs(self.state().aim.features, self.supply.seed) } else { Vec::new() }
    }

    /// Whether the compiler does not know the test's syntax. Some say so by a crash, the same for any nonsense.
    fn is_refusal(&self, test: &Test, failure: &Failure) -> bool {
        let fails_alike = |text: &&str| {
            let nonsense = Test::new("".into(), Language::Bird, Source::new("", *text), Case::default());
            self.judge(&self.compilers[0], &nonsense, None).is_err_and(|other| {
                let wording = Wording::new(&other, &nonsense.source);
                other.flaw == failure.flaw && wording.is_like(&Wording::new(failure, &test.source))
            })
        };
        failure.flaw == Flaw::Rejected || failure.flaw == Flaw::Crashed && NONSENSE.iter().any(fails_alike)
    }

    fn leave_out(&self, feature: Feature) {
        let features = &mut self.state().aim.features;
        *features = features.without(&[feature]);
        // Run-time errors have no syntax, and come in the same lab as `print`.
        if feature == Feature::Print {
            *features = features.without(&[Feature::Errors]);
        }
        if !features.has(Feature::Closures) && !features.has(Feature::Parenthesised) {
            *features = features.without(&[Feature::Functions]);
        }
    }
}
