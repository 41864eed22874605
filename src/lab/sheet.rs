//! The marks that a compiler earns on a suite.

use std::time::Duration;

use indexmap::IndexMap;

use super::compiler::Compiler;
use super::suite::Test;
use super::verdict::{Failure, Flaw, Verdict, printable};
use crate::runtime::fault::Fault;

/// How one compiler did on one test.
pub struct Mark<'a> {
    pub test: &'a Test,
    pub verdict: Verdict,
    /// Zero until the test has been tried.
    pub time: Duration,
}

/// How one compiler did on them all.
pub struct Sheet<'a> {
    pub compiler: &'a Compiler,
    pub marks: Vec<Mark<'a>>,
    /// Why the compiler could not be built. Every mark then says the same.
    pub unbuilt: Option<Failure>,
}

/// How one compiler did on some of the tests.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub passed: usize,
    pub tests: usize,
    pub score: f64,
    pub max_score: f64,
}

impl Total {
    fn of<'a>(marks: impl IntoIterator<Item = &'a Mark<'a>>) -> Total {
        let mut total = Total::default();
        for mark in marks {
            total.passed += usize::from(mark.verdict.is_ok());
            total.tests += 1;
            total.score += mark.score();
            total.max_score += mark.test.points();
        }
        // A sum of doubles is not quite that of the decimals which they stand for.
        let rounded = |points: f64| (points * 1e6).round() / 1e6;
        Total { score: rounded(total.score), max_score: rounded(total.max_score), ..total }
    }

    /// Of the points, or of the tests if they are worth none.
    pub fn percent(self) -> f64 {
        let share = if self.max_score > 0.0 {
            self.score / self.max_score
        } else {
            self.passed as f64 / self.tests as f64
        };
        (share * 1e4).round() / 1e2
    }
}

impl Mark<'_> {
    pub fn score(&self) -> f64 {
        if self.verdict.is_ok() { self.test.points() } else { 0.0 }
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.verdict.as_ref().err().map(|failure| failure.flaw)
    }

    /// What went wrong, and then the program. `None` if it passed.
    pub fn explanation(&self) -> Option<String> {
        let (failure, listing) = (self.verdict.as_ref().err()?, self.test.listing());
        let program: String = listing.lines().map(|line| format!("\n    {line}")).collect();
        let is_shown = !program.is_empty() && failure.flaw != Flaw::NotRun;
        let program = if is_shown { format!("\n  the program{program}") } else { String::new() };
        let place: String =
            self.test.listed_at.iter().map(|at| format!("\n  listed at {}", printable(at))).collect();
        Some(format!("{failure}{program}{place}"))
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

    /// What a report for people calls its compiler. A folder such as `.` would tell them nothing.
    pub fn title(&self) -> String {
        printable(&match self.compiler {
            Compiler::Foreign(foreign) if foreign.folder.iter().all(|part| part == "." || part == "..") => {
                foreign.command.clone()
            }
            _ => self.compiler.to_string(),
        })
    }

    pub fn total(&self) -> Total {
        Total::of(&self.marks)
    }

    /// In the order of the tests. It is empty if no test has a topic.
    pub fn topics(&self) -> Vec<(String, Total)> {
        let mut topics: IndexMap<_, Vec<&Mark>> = IndexMap::new();
        self.marks.iter().for_each(|mark| topics.entry(mark.test.topic()).or_default().push(mark));
        if topics.keys().all(Option::is_none) {
            return Vec::new();
        }
        topics
            .into_iter()
            .map(|(topic, marks)| (topic.unwrap_or("no topic".into()), Total::of(marks)))
            .collect()
    }

    /// The tests that were tried and did not pass, with the shortest program first.
    pub fn failures(&self) -> Vec<&Mark<'a>> {
        let was_tried = |mark: &&Mark| !mark.time.is_zero();
        let mut failures =
            Vec::from_iter(self.marks.iter().filter(|mark| mark.verdict.is_err()).filter(was_tried));
        failures.sort_by_cached_key(|mark| mark.test.listing().len());
        failures
    }
}
