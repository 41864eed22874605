//! Differential testing: generated programs go through compilers, which must do as the interpreter does.
//!
//! Another's Bird compiler is first `probe`d for its features, and gets the built-in suite too. Each failure is
//! reduced and put down to a `cause`, and later programs keep away from that cause.
//! A failure is believed only if it repeats. Any other is flaky, and is put down to nothing in the program.

mod cause;
mod fair;
mod finding;
mod probe;
mod reduction;
mod simplify;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub use cause::Cause;
use cause::Constructs;
pub use finding::Finding;

use super::built_in::Program;
use super::case::Case;
use super::compiler::Compiler;
use super::generate::{self, Aim, JavaPrograms, KaleidoscopePrograms, Programs};
use super::run::{Ending, Limits};
use super::sample::Sample;
use super::sharing::Sharing;
use super::suite::Test;
use super::verdict::{Failure, Flaw, Verdict, judge};
use crate::anf::Source;
use crate::driver::{Language, signals};
use crate::front::bird::level::{Feature, Features, Level};

/// Once so many generated programs have been reduced only to show a known cause, that is taken to hide the rest.
const MOST_VAIN_REDUCTIONS: usize = 6;
const UNGENERATED_TOPICS: [&str; 2] = ["names", "compile-time errors"];

/// Which programs there are. The same seed and number give the same program, until a failure is found.
pub struct Supply {
    pub language: Language,
    pub features: Features,
    pub seed: u64,
    /// Whether to keep to what every correct compiler agrees on.
    pub is_portable: bool,
    /// Whether the compiler may lack some of the `features`.
    pub finds_level: bool,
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
    /// What has come of each program that reduction has tried, by its compiler and its text.
    tried: HashMap<(String, String), Option<Failure>>,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub programs: usize,
    pub builds: usize,
    pub inconclusive: usize,
    /// How many failures did not repeat.
    pub flaky: usize,
    pub causes: Vec<Cause>,
    vain_reductions: usize,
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
            // A compiler with both syntaxes gets some programs in each.
            (Language::Bird, None) if aim.features.has(Feature::Parenthesised) && number % 3 == 2 => {
                let mut first_order = aim.clone();
                first_order.features = aim.features.without(&[Feature::Closures]);
                first_order.program(number, runner)
            }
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

/// The program, with what the interpreter does with it. `None` if it does not end soon.
pub fn test_of(sample: &Sample) -> Option<Test> {
    let outcome = sample.expected()?;
    let Ending::Exited(exit) = outcome.ending else { return None };
    let case = Case { given: sample.given(), out: outcome.stdout, exit, ..Case::default() };
    Some(Test::new("".into(), sample.language, sample.source(), case))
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
        let state = Mutex::new(State { aim: supply.aim(), tally: Tally::default(), tried: HashMap::new() });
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

    /// Those that the compiler has, as far as is known.
    pub fn features(&self) -> Features {
        self.state().aim.features
    }

    /// The built-in suite, in an order that suits a run which may end early: first what no generated program has, and
    /// among the rest the first program of each topic, then the second, and so on.
    pub fn checklist(&self) -> Vec<Program> {
        let programs = self.built_in();
        let topics = programs.chunk_by(|one, next| one.topic == next.topic);
        let mut ranked = Vec::from_iter(topics.rev().flat_map(|topic| topic.iter().cloned().enumerate()));
        ranked.sort_by_key(|(rank, program)| (!UNGENERATED_TOPICS.contains(&program.topic), *rank));
        ranked.into_iter().map(|(_, program)| program).collect()
    }

    /// Tries a program of the built-in suite, unless it contains a known failure. Gives a finding if the cause is new.
    pub fn try_built_in(&self, program: &Program) -> Option<Finding<'a>> {
        Some(program.test())
            .filter(|test| !self.contains_a_failure(&test.source))
            .and_then(|test| self.try_test(test, None))
    }

    /// Likewise for a generated program, which first loses the statements that would bring a known failure into it.
    pub fn try_program(&self, number: usize) -> Option<Finding<'a>> {
        let aim = self.state().aim.clone();
        let mut sample = self.supply.program(number, &aim);
        if sample.is_aimed() && self.contains_a_failure(&sample.source()) {
            for statement in std::mem::take(&mut sample.items) {
                let alone = Sample { items: vec![statement.clone()], ..sample.clone() };
                sample.items.push(statement);
                // One long statement hides what the others contain.
                if self.contains_a_failure(&alone.source()) || self.contains_a_failure(&sample.source()) {
                    sample.items.pop();
                }
            }
        }
        self.try_test(test_of(&sample)?, Some(&sample))
    }

    fn contains_a_failure(&self, source: &Source) -> bool {
        let causes = self.state().tally.causes.clone();
        !causes.is_empty()
            && Constructs::of(source).is_some_and(|it| causes.iter().any(|cause| cause.is_within(&it)))
    }

    fn try_test(&self, test: Test, sample: Option<&Sample>) -> Option<Finding<'a>> {
        let (compiler, failure) = self.first_failure(&test)?;
        self.investigate(compiler, test, failure, sample)
    }

    fn first_failure(&self, test: &Test) -> Option<(&'a Compiler, Failure)> {
        let failure = |compiler| Some((compiler, self.judge(compiler, test, None).err()?));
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

    /// Reduces a failure, and finds its cause. `sample` is the test's, if it was generated.
    fn investigate(
        &self,
        compiler: &'a Compiler,
        test: Test,
        failure: Failure,
        sample: Option<&Sample>,
    ) -> Option<Finding<'a>> {
        let (found_at, is_course) = (self.state().tally.builds, sample.is_none_or(Sample::is_aimed));
        let cause_of = |test: &Test, failure: &Failure| {
            let constructs = is_course.then(|| Constructs::of(&test.source)).flatten();
            let owner = if compiler.is_foreign() { String::new() } else { format!(" from {compiler}") };
            Cause::new(&test.source, failure, constructs, format!("{}{owner}", failure.flaw))
        };
        let unreduced = cause_of(&test, &failure);
        if self.state().tally.recurs(|known| known.explains(&unreduced)) {
            return None;
        }
        if !self.repeats(compiler, &test, &failure) {
            return self.flaky(Finding {
                cause: None,
                explains: Vec::new(),
                found_at,
                compiler,
                test,
                failure,
            });
        }
        let (test, failure) = self.reduce(compiler, (test, failure), sample);
        let mut cause = if is_course { cause_of(&test, &failure) } else { unreduced };
        let tally = &mut self.state().tally;
        if tally.recurs(|known| known.explains(&cause)) || tally.recurs(|known| known.absorb(&cause)) {
            tally.vain_reductions += usize::from(sample.is_some());
            return None;
        }
        let larger = Vec::from_iter(tally.causes.extract_if(.., |known| cause.explains(known)));
        cause.count += larger.iter().map(|known| known.count).sum::<usize>();
        tally.causes.push(cause.clone());
        let explains = larger.into_iter().map(|known| known.name).collect();
        Some(Finding { cause: Some(cause.name), explains, found_at, compiler, test, failure })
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

    /// The program may run for as long as the user allows, or for the `patience` if that is less.
    fn judge(&self, compiler: &Compiler, test: &Test, patience: Option<Duration>) -> Verdict {
        self.state().tally.builds += 1;
        self.sharing.run(|limits| {
            let limits = &Limits { time: limits.time.min(patience.unwrap_or(Duration::MAX)), ..*limits };
            judge(compiler, test.job(limits), &test.case)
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

    /// Whether known causes show in so many generated programs that to try more is a waste.
    pub fn is_saturated(&self) -> bool {
        self.vain_reductions >= MOST_VAIN_REDUCTIONS
    }

    /// Whether a known cause `is_it`. If so, that is counted again.
    fn recurs(&mut self, mut is_it: impl FnMut(&mut Cause) -> bool) -> bool {
        self.causes.iter_mut().find_map(|cause| is_it(cause).then(|| cause.count += 1)).is_some()
    }
}
