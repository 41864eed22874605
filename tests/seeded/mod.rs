//! Generated programs, from a fixed seed. `HATCH_CASES=20000 HATCH_SEED=7` makes a longer or a different run.

#![allow(dead_code, reason = "each test program uses a part")]

use hatch::lab::differential;
use hatch::lab::generate::{JavaPrograms, KaleidoscopePrograms, Programs};
use hatch::lab::sample::Sample;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{TestCaseResult, TestRunner};

pub fn languages() -> [BoxedStrategy<Sample>; 3] {
    [Programs::default().boxed(), JavaPrograms.boxed(), KaleidoscopePrograms.boxed()]
}

pub fn cases(usual: u32) -> u32 {
    setting("HATCH_CASES", usual.into()) as u32
}

/// Panics with the smallest case that it finds without the property.
pub fn check<S: Strategy>(strategy: S, usual_cases: u32, property: impl Fn(&S::Value) -> TestCaseResult) {
    if let Err(failure) = runner(cases(usual_cases)).run(&strategy, |case| property(&case)) {
        panic!("{failure}");
    }
}

/// Without end.
pub fn samples(programs: impl Strategy<Value = Sample>) -> impl Iterator<Item = Sample> {
    let mut runner = runner(0);
    std::iter::repeat_with(move || programs.new_tree(&mut runner).unwrap().current())
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(differential::config(cases, setting("HATCH_SEED", 0)))
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().expect(name))
}
