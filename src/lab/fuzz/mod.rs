//! Differential testing: generated programs go through compilers, which must do as the interpreter does.
//!
//! A campaign first tries one tiny program for each feature, and drops those that do not work at all. After
//! that, each failure is reduced and put down to a cause, and later programs keep away from that cause.
//! A failure is believed only if it repeats. Any other is flaky, and is put down to nothing in the program.

mod finding;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub use finding::{Finding, annotated};

use super::case::Case;
use super::compiler::{Compiler, Job};
use super::generate::{self, Aim, JavaPrograms, KaleidoscopePrograms, Probe, Programs};
use super::reduce::reduce;
use super::run::{Ending, Limits};
use super::sample::Sample;
use super::sharing::Sharing;
use super::verdict::{Failure, Flaw, Verdict, judge};
use crate::driver::{Language, signals};
use crate::front::bird::level::{Feature, Features, Level};

/// The most builds to spend on reducing one failure: another compiler's are slow, and so are time-outs.
const FOREIGN_BUILDS: usize = 40;
const OWN_BUILDS: usize = 3_000;
const TIME_OUTS: usize = 10;
/// How many more times a program must fail in the same way. A time-out is slow, and is tried only once more.
const REPEATS: usize = 3;
/// The cause of every failure that does not repeat.
const FLAKY: &str = "flaky: it failed, but not when it was tried again";
/// How long a program may run while a failure is being reduced.
const PATIENCE: Duration = Duration::from_secs(2);

/// Which programs there are. The same seed and number give the same program, until a failure is found.
pub struct Supply {
    pub language: Language,
    pub features: Features,
    pub seed: u64,
    /// Whether to keep to what every correct compiler agrees on.
    pub is_portable: bool,
}

pub struct Campaign<'a> {
    supply: &'a Supply,
    compilers: &'a [Compiler],
    sharing: Sharing,
    deadline: Option<Instant>,
    state: Mutex<State>,
}

struct State {
    aim: Aim,
    tally: Tally,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub programs: usize,
    pub builds: usize,
    pub inconclusive: usize,
    /// How many failures did not repeat.
    pub flaky: usize,
    /// Each cause, and how many programs failed of it.
    pub causes: Vec<(String, usize)>,
    /// Not even the simplest program works.
    pub is_hopeless: bool,
    /// Why the compiler could not be started, which is no fault of any program.
    pub not_run: Option<Failure>,
}

impl Supply {
    pub fn aim(&self) -> Aim {
        Aim::new(self.features)
    }

    /// Where Hatch's whole language is allowed, every other program is from the generator that its optimiser
    /// is tested with.
    pub fn program(&self, number: usize, aim: &Aim) -> Sample {
        let runner = &mut self.runner(number);
        match (self.language, self.general_programs()) {
            (Language::MiniJava, _) => draw(JavaPrograms, runner),
            (Language::Kaleidoscope, _) => draw(KaleidoscopePrograms, runner),
            (Language::Bird, Some(programs)) if number % 2 == 1 => draw(programs, runner),
            (Language::Bird, Some(_)) => aim.program(number / 2, runner),
            (Language::Bird, None) => aim.program(number, runner),
        }
    }

    /// `None` if that generator cannot keep to the features.
    fn general_programs(&self) -> Option<Programs> {
        let optional = [
            (Feature::Closures, generate::Feature::Closures),
            (Feature::Mutation, generate::Feature::Mutation),
            (Feature::Input, generate::Feature::Input),
            (Feature::Processes, generate::Feature::Processes),
            (Feature::Errors, generate::Feature::Faults),
        ];
        let required = Level::Hatch.features().without(&optional.map(|(feature, _)| feature));
        let lacking = optional.into_iter().filter(|&(feature, _)| !self.features.has(feature));
        let without = lacking.map(|(_, feature)| feature).collect();
        (!self.is_portable && self.features.includes(required)).then_some(Programs { without })
    }

    fn runner(&self, number: usize) -> TestRunner {
        let seed = [self.seed, number as u64, 0, 0].map(u64::to_le_bytes).concat();
        TestRunner::new_with_rng(Config::default(), TestRng::from_seed(RngAlgorithm::ChaCha, &seed))
    }
}

fn draw(programs: impl Strategy<Value = Sample>, runner: &mut TestRunner) -> Sample {
    programs.new_tree(runner).expect("most generated programs are usable").current()
}

/// What the interpreter does with it. `None` if it does not end soon.
fn expectations(sample: &Sample) -> Option<Case> {
    let outcome = sample.expected()?;
    let Ending::Exited(exit) = outcome.ending else { return None };
    Some(Case { given: sample.given(), out: outcome.stdout, exit, ..Case::default() })
}

/// An interrupt ends the program that is running, which is no failure of its own.
fn is_conclusive(failure: &Failure) -> bool {
    !matches!(failure.flaw, Flaw::Inconclusive | Flaw::NotRun) && !signals::has_come()
}

impl<'a> Campaign<'a> {
    pub fn new(
        supply: &'a Supply,
        compilers: &'a [Compiler],
        limits: Limits,
        deadline: Option<Instant>,
    ) -> Self {
        let state = Mutex::new(State { aim: supply.aim(), tally: Tally::default() });
        let at_once = if compilers.iter().any(Compiler::is_foreign) { 1 } else { usize::MAX };
        Campaign { supply, compilers, sharing: Sharing::new(limits, at_once), deadline, state }
    }

    pub fn tally(&self) -> Tally {
        self.state().tally.clone()
    }

    pub fn is_over(&self) -> bool {
        signals::has_come()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.state().tally.is_hopeless
    }

    /// Tries the tiny programs, as the iterator is advanced.
    pub fn probe(&self) -> impl Iterator<Item = Finding<'a>> {
        let numbers =
            (0..Probe::COUNT).take_while(|_| self.supply.language == Language::Bird && !self.is_over());
        let probes =
            numbers.filter_map(|number| self.state().aim.probe(number, &mut self.supply.runner(number)));
        probes.filter_map(|Probe { topic, feature, sample }| {
            let (compiler, failure) = self.first_failure(&sample)?;
            let found_at = self.state().tally.builds;
            if !self.repeats(compiler, &sample, &failure) {
                return self.flaky(Finding { cause: FLAKY.into(), found_at, compiler, sample, failure });
            }
            let mut state = self.state();
            match feature {
                Some(feature) => state.aim.avoid_feature(feature),
                None => state.tally.is_hopeless = true,
            }
            state.tally.causes.push((topic.into(), 1));
            Some(Finding { cause: topic.into(), found_at, compiler, sample, failure })
        })
    }

    /// Tries one program. It gives a finding only if the cause is new.
    pub fn try_program(&self, number: usize) -> Option<Finding<'a>> {
        let aim = self.state().aim.clone();
        let sample = self.supply.program(number, &aim);
        let (compiler, failure) = self.first_failure(&sample)?;
        let found_at = self.state().tally.builds;

        // A program that is not aimed has no topics, so its symptom must do for a cause.
        let symptom = format!("{} from {compiler}", failure.flaw);
        if Aim::topic(&sample).is_none() && self.state().tally.recurs(&symptom) {
            return None;
        }
        let Some((sample, failure)) = self.reduce(compiler, &sample, &failure) else {
            return self.flaky(Finding { cause: FLAKY.into(), found_at, compiler, sample, failure });
        };
        // One wrong operator would otherwise be found again under every topic that uses it.
        let suspects = aim.suspects(&sample, &mut self.supply.runner(number));
        let culprit = suspects.into_iter().find_map(|(topic, uses)| {
            let failure =
                self.judge(compiler, &uses, &expectations(&uses)?, None).err().filter(is_conclusive)?;
            Some((Some(topic), self.reduce(compiler, &uses, &failure)?))
        });
        let (topic, (sample, failure)) = culprit.unwrap_or((Aim::topic(&sample), (sample, failure)));
        let cause = topic.map_or(symptom, String::from);
        let mut state = self.state();
        if state.tally.recurs(&cause) {
            return None;
        }
        if let Some(topic) = topic {
            state.aim.avoid_topic(topic);
        }
        state.tally.causes.push((cause.clone(), 1));
        Some(Finding { cause, found_at, compiler, sample, failure })
    }

    fn first_failure(&self, sample: &Sample) -> Option<(&'a Compiler, Failure)> {
        let case = expectations(sample)?;
        let failure = |compiler| Some((compiler, self.judge(compiler, sample, &case, None).err()?));
        let found = self.compilers.iter().find_map(failure);
        if signals::has_come() {
            return None;
        }
        let mut state = self.state();
        state.tally.programs += 1;
        let (compiler, failure) = found?;
        match failure.flaw {
            Flaw::Inconclusive => {
                state.tally.inconclusive += 1;
                state.aim.allocate_less();
            }
            Flaw::NotRun => (state.tally.is_hopeless, state.tally.not_run) = (true, Some(failure)),
            _ => return Some((compiler, failure)),
        }
        None
    }

    /// Counts a failure that did not repeat. Only the first is shown.
    fn flaky(&self, finding: Finding<'a>) -> Option<Finding<'a>> {
        if signals::has_come() {
            return None;
        }
        let tally = &mut self.state().tally;
        tally.flaky += 1;
        (tally.flaky == 1).then_some(finding)
    }

    fn repeats(&self, compiler: &Compiler, sample: &Sample, failure: &Failure) -> bool {
        let Some(case) = expectations(sample) else { return false };
        let times = if failure.flaw == Flaw::TimedOut { 1 } else { REPEATS };
        (0..times).all(|_| self.judge(compiler, sample, &case, None).is_err_and(|it| is_conclusive(&it)))
    }

    /// `None` if the failure does not repeat. The symptom may change on the way, as a stray pointer's does. Every
    /// candidate is as fair as `sample`.
    fn reduce(&self, compiler: &Compiler, sample: &Sample, failure: &Failure) -> Option<(Sample, Failure)> {
        if !self.repeats(compiler, sample, failure) {
            return None;
        }
        let is_hang = failure.flaw == Flaw::TimedOut;
        let counts = |found: &Failure| is_conclusive(found) && (is_hang || found.flaw != Flaw::TimedOut);
        let mut builds_left = if compiler.is_foreign() { FOREIGN_BUILDS } else { OWN_BUILDS };
        let mut time_outs_left = TIME_OUTS;
        let mut tried = HashMap::new();
        let mut smaller = Vec::new();
        reduce(sample.clone(), |candidate| {
            if builds_left == 0 || time_outs_left == 0 || signals::has_come() {
                return None;
            }
            let found = tried.entry(candidate.source().text().to_owned()).or_insert_with(|| {
                builds_left -= 1;
                let found =
                    self.judge(compiler, candidate, &expectations(candidate)?, Some(PATIENCE)).err()?;
                time_outs_left -= usize::from(found.flaw == Flaw::TimedOut);
                Some(found).filter(counts)
            });
            smaller.extend(found.iter().map(|found| (candidate.clone(), found.clone())));
            Some(found.is_some())
        });
        // A flaky failure on the way may have led to a program that has lost the bug.
        let is_sure =
            |(sample, failure): &(_, _)| signals::has_come() || self.repeats(compiler, sample, failure);
        Some(smaller.into_iter().rfind(is_sure).unwrap_or_else(|| (sample.clone(), failure.clone())))
    }

    /// The program may run for as long as the user allows, or for the `patience` if that is less.
    fn judge(
        &self,
        compiler: &Compiler,
        sample: &Sample,
        case: &Case,
        patience: Option<Duration>,
    ) -> Verdict {
        self.state().tally.builds += 1;
        let (source, language, given) = (&sample.source(), sample.language, &case.given);
        self.sharing.run(|limits| {
            let limits = &Limits { time: limits.time.min(patience.unwrap_or(Duration::MAX)), ..*limits };
            judge(compiler, Job { source, language, given, limits }, case)
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tally {
    /// Whether programs were tried, and none of them showed anything.
    pub fn is_inconclusive(&self) -> bool {
        self.programs > 0 && self.inconclusive == self.programs
    }

    /// One flaky failure may be the machine's doing. More are likely the compiler's.
    pub fn has_failed(&self) -> bool {
        !self.causes.is_empty() || self.flaky > 1 || self.is_hopeless || self.is_inconclusive()
    }

    /// Whether `cause` is known. If so, it is counted again.
    fn recurs(&mut self, cause: &str) -> bool {
        self.causes.iter_mut().find(|(known, _)| known == cause).map(|(_, count)| *count += 1).is_some()
    }
}
