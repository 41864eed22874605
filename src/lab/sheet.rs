//! The marks that a compiler earns on a suite.

use std::time::Duration;

use super::compiler::Compiler;
use super::suite::Test;
use super::verdict::{Failure, Flaw, Verdict};
use crate::runtime::fault::Fault;

/// How one compiler did on one test.
pub struct Mark<'a> {
    pub test: &'a Test,
    pub verdict: Verdict,
    pub time: Duration,
}

/// How one compiler did on them all.
pub struct Sheet<'a> {
    pub compiler: &'a Compiler,
    pub marks: Vec<Mark<'a>>,
    /// Why the compiler could not be built. Every mark then says the same.
    pub unbuilt: Option<Failure>,
}

impl Mark<'_> {
    pub fn score(&self) -> f64 {
        if self.verdict.is_ok() { self.test.points() } else { 0.0 }
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.verdict.as_ref().err().map(|failure| failure.flaw)
    }
}

impl<'a> Sheet<'a> {
    /// As it stands before any test has run.
    pub fn blank(compiler: &'a Compiler, tests: &'a [Test]) -> Sheet<'a> {
        let verdict = Flaw::NotRun.because("the run was stopped, or out of time, before this test was done");
        let mark = |test| Mark { test, verdict: verdict.clone(), time: Duration::ZERO };
        Sheet { compiler, marks: tests.iter().map(mark).collect(), unbuilt: None }
    }

    pub fn has_failed(&self) -> bool {
        let is_failure = |flaw| flaw != Flaw::Inconclusive;
        self.marks.iter().filter_map(Mark::flaw).any(is_failure) || self.is_inconclusive()
    }

    /// Whether the heap ran out, and no program ran rightly without doing so. A small heap does not explain that.
    pub fn is_inconclusive(&self) -> bool {
        let ran_rightly = |Mark { test, verdict, .. }: &Mark| {
            verdict.is_ok() && test.is_correct() && test.case.exit != Fault::OutOfMemory.exit_status()
        };
        self.marks.iter().any(|mark| mark.flaw() == Some(Flaw::Inconclusive))
            && !self.marks.iter().any(ran_rightly)
    }

    pub fn score(&self) -> f64 {
        self.marks.iter().fold(0.0, |sum, mark| sum + mark.score())
    }

    pub fn max_score(&self) -> f64 {
        self.marks.iter().fold(0.0, |sum, mark| sum + mark.test.points())
    }
}
