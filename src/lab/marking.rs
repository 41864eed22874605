//! Marks compilers on a suite. At every moment each has a whole sheet of marks, so a run may end at any time.
//!
//! A run with a deadline has two rounds, so that a test which hangs does not use up the time of those after it.
//! In the first, each test gets its share of the time that is left. The second retries those that needed more.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::compiler::{Attempt, Compiler, Job};
use super::run::{Given, Limits};
use super::sharing::Sharing;
use super::sheet::Sheet;
use super::suite::Test;
use super::verdict::{Failure, Flaw, Verdict, judge_attempt};
use crate::anf::Source;
use crate::driver::{Language, signals};

/// A test is quick if it takes at most this many times as long as the simplest program, and a moment.
const SLOWNESS: u32 = 4;
const MOMENT: Duration = Duration::from_millis(250);
/// Between two calls of the observer lies this many times as long as the last one took.
const OBSERVER_REST: u32 = 10;

/// What has just changed, by its position.
#[derive(Clone, Copy)]
pub struct News {
    pub sheet: usize,
    /// `None` for all of them, when the compiler could not be built.
    pub mark: Option<usize>,
    /// If not, the test will be tried again should there be time.
    pub is_final: bool,
}

/// From the threads that mark, to the one that keeps the sheets.
type Message = (News, Verdict, Duration);

/// Runs every test through every compiler, in parallel. `observe` sees the sheets after they change.
pub fn run<'a>(
    tests: &'a [Test],
    compilers: &'a [Compiler],
    limits: &Limits,
    mut observe: impl FnMut(&[Sheet], &[News]),
) -> Vec<Sheet<'a>> {
    let mut sheets = Vec::from_iter(compilers.iter().map(|compiler| Sheet::blank(compiler, tests)));
    let (sender, messages) = mpsc::channel();
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| Examination::new(tests, compilers, limits, sender).hold(compilers));
        let mut rest_until = Instant::now();
        while let Ok(first) = messages.recv() {
            let rest = || messages.recv_timeout(rest_until.saturating_duration_since(Instant::now())).ok();
            let batch = std::iter::once(first).chain(std::iter::from_fn(rest));
            let news = Vec::from_iter(batch.map(|message| enter(message, &mut sheets)));
            let start = Instant::now();
            observe(&sheets, &news);
            rest_until = Instant::now() + start.elapsed() * OBSERVER_REST;
        }
    });
    sheets
}

fn enter((news, verdict, time): Message, sheets: &mut [Sheet]) -> News {
    let Sheet { marks, unbuilt, .. } = &mut sheets[news.sheet];
    if let Some(position) = news.mark {
        (marks[position].verdict, marks[position].time) = (verdict, time);
    } else {
        marks.iter_mut().for_each(|mark| mark.verdict = verdict.clone());
        *unbuilt = verdict.err();
    }
    news
}

struct Examination<'a> {
    tests: &'a [Test],
    limits: Limits,
    sharing: Sharing,
    /// How many tests, of all the compilers together, have not had their first round.
    untried: AtomicUsize,
    sender: mpsc::Sender<Message>,
}

/// A compiler, and what has been found out about it in each language.
struct Candidate<'a> {
    sheet: usize,
    compiler: &'a Compiler,
    baselines: [Baseline; Language::EXTENSIONS.len()],
}

/// Each is found out when it is first needed.
#[derive(Default)]
struct Baseline {
    /// What comes of the simplest program, and how long that takes.
    simplest: OnceLock<(Attempt, Duration)>,
    accepts_a_test: OnceLock<bool>,
    prints_rightly: OnceLock<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    First,
    Second,
}

impl<'a> Examination<'a> {
    fn new(
        tests: &'a [Test],
        compilers: &[Compiler],
        limits: &Limits,
        sender: mpsc::Sender<Message>,
    ) -> Self {
        let at_once = compilers.iter().map(|compiler| if compiler.is_foreign() { 1 } else { tests.len() });
        let (sharing, untried) = (Sharing::new(*limits, at_once.sum()), tests.len() * compilers.len());
        Examination { tests, limits: *limits, sharing, untried: untried.into(), sender }
    }

    fn hold(self, compilers: &[Compiler]) {
        let first_round = |(sheet, compiler)| {
            let candidate = Candidate { sheet, compiler, baselines: Default::default() };
            let all = if self.build(&candidate) { 0..self.tests.len() } else { 0..0 };
            let postponed = self.round(&candidate, Round::First, all.collect());
            (candidate, postponed)
        };
        let unfinished: Vec<_> = compilers.par_iter().with_max_len(1).enumerate().map(first_round).collect();
        unfinished.into_par_iter().with_max_len(1).for_each(|(candidate, postponed)| {
            self.round(&candidate, Round::Second, postponed);
        });
    }

    /// Gives whether there is then a compiler to test.
    fn build(&self, candidate: &Candidate) -> bool {
        let Compiler::Foreign(foreign) = candidate.compiler else { return true };
        if foreign.setup.is_none() || self.limits.is_over() {
            return true;
        }
        let Err(why) =
            self.sharing.run(|limits| foreign.set_up(&limits.ending_within(self.time_for_a_compiler())))
        else {
            return true;
        };
        self.untried.fetch_sub(self.tests.len(), SeqCst);
        let news = News { sheet: candidate.sheet, mark: None, is_final: true };
        _ = self.sender.send((news, Flaw::NotRun.because(&why), Duration::ZERO));
        false
    }

    /// Marks the tests at `positions`, and gives those that needed more than their share of the time.
    fn round(&self, candidate: &Candidate, round: Round, positions: Vec<usize>) -> Vec<usize> {
        let is_postponed =
            |&position: &usize| !self.limits.is_over() && self.mark(candidate, round, position);
        // A folder has room for one build at a time.
        if candidate.compiler.is_foreign() {
            positions.into_iter().filter(is_postponed).collect()
        } else {
            positions.into_par_iter().with_max_len(1).filter(is_postponed).collect()
        }
    }

    /// Sends the test's mark, and gives whether it deserves a second round.
    fn mark(&self, candidate: &Candidate, round: Round, position: usize) -> bool {
        let test = &self.tests[position];
        let share = self.first_round_time(candidate, test.language).filter(|_| round == Round::First);
        let (verdict, time, is_cut_short) = self.sharing.run(|limits| {
            let (start, limits) = (Instant::now(), limits.ending_within(share));
            let verdict = test.judge(candidate.compiler, &limits);
            let is_cut_short =
                limits.is_over() && verdict.as_ref().is_err_and(|it| it.flaw == Flaw::TimedOut);
            (verdict, start.elapsed(), is_cut_short)
        });
        if round == Round::First {
            self.untried.fetch_sub(1, SeqCst);
        }
        let verdict = match verdict {
            Ok(()) => self.check_earned(candidate, test),
            Err(Failure { flaw, detail }) if is_cut_short => {
                flaw.because(&format!("it was stopped after {time:.1?}, its share of --time\n{detail}"))
            }
            failed => failed,
        };
        // The end of the run cuts a test short, and a signal may have reached Hatch's own linker.
        if self.limits.is_over() && (verdict.is_err() || signals::has_come()) {
            return false;
        }
        let news = News { sheet: candidate.sheet, mark: Some(position), is_final: !is_cut_short };
        _ = self.sender.send((news, verdict, time));
        is_cut_short
    }

    /// The time that is left, and how many tests must still fit into it one after another. `None` if the run has no
    /// deadline.
    fn remaining(&self) -> Option<(Duration, u32)> {
        let time = self.limits.deadline?.saturating_duration_since(Instant::now());
        Some((time, self.untried.load(SeqCst).div_ceil(self.sharing.jobs()).max(1) as u32))
    }

    /// One compiler's share of the time that is left.
    fn time_for_a_compiler(&self) -> Option<Duration> {
        self.remaining().map(|(time, tests)| (time / tests).saturating_mul(self.tests.len() as u32))
    }

    /// A test's equal share of the time that is left. To stop a test throws its work away, so it gets more if it can:
    /// half of the time that the others, if they are quick, will not need.
    fn first_round_time(&self, candidate: &Candidate, language: Language) -> Option<Duration> {
        self.limits.deadline?;
        let (attempt, simplest) = self.simplest(candidate, language);
        let (time, tests) = self.remaining()?;
        if matches!(attempt, Attempt::Stopped(..)) {
            return Some(MOMENT.max(time / tests));
        }
        let quick = *simplest * SLOWNESS + MOMENT;
        let spare = time.saturating_sub(quick.saturating_mul(tests));
        Some((quick + spare / 2).max(time / tests))
    }

    /// A test that expects no output would be passed by a "compiler" that treats every program alike, by rejecting
    /// it or by making it fail. So if the simplest program passes that test too, some other must show real work.
    fn check_earned(&self, candidate: &Candidate, test: &Test) -> Verdict {
        let Candidate { compiler, .. } = candidate;
        if !compiler.is_foreign() || !test.case.out.is_empty() {
            return Ok(());
        }
        let (simplest, _) = self.simplest(candidate, test.language);
        if judge_attempt(compiler, simplest, test.job(&self.limits), &test.case).is_err() {
            return Ok(());
        }
        let baseline = &candidate.baselines[test.language as usize];
        let mut others =
            self.tests.iter().filter(|other| other.language == test.language && other.is_correct());
        if test.case.expects_rejection() {
            let is_accepted = |other: &Test| {
                let attempt = self.sharing.run(|limits| compiler.attempt(other.job(limits)));
                matches!(attempt, Attempt::Ran(_) | Attempt::NotLinked(_))
            };
            if !baseline.accepts_a_test.get_or_init(|| others.any(is_accepted)) {
                return Flaw::Rejected
                    .because("that earns nothing, since the compiler accepts no correct program either");
            }
        } else {
            let prints_rightly = |other: &Test| {
                !other.case.out.is_empty() && self.sharing.run(|limits| other.judge(compiler, limits)).is_ok()
            };
            if !baseline.prints_rightly.get_or_init(|| others.any(prints_rightly)) {
                return Flaw::WrongAnswer
                    .because("that earns nothing, since the simplest program ends in the same way");
            }
        }
        Ok(())
    }

    fn simplest<'c>(&self, candidate: &'c Candidate, language: Language) -> &'c (Attempt, Duration) {
        let text = match language {
            Language::Bird => "1",
            Language::MiniJava => {
                "class A { public static void main(String[] a) { System.out.println(1); } }"
            }
            Language::Kaleidoscope => "1;",
        };
        // If even this hangs, half of the compiler's time is left for its tests.
        let most = self.time_for_a_compiler().map(|time| time / 2);
        candidate.baselines[language as usize].simplest.get_or_init(|| {
            self.sharing.run(|limits| {
                let (start, source, limits) =
                    (Instant::now(), Source::new("", text), limits.ending_within(most));
                let job = Job { source: &source, language, given: &Given::default(), limits: &limits };
                (candidate.compiler.attempt(job), start.elapsed())
            })
        })
    }
}
