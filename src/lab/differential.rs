//! Differential testing of Hatch's own pipeline: a generated program must behave the same compiled as interpreted.
//!
//! The property takes the pipeline's [`Options`], so it can test a level, a chosen schedule, or a caller's own pass.
//! When it fails, proptest shrinks the program. `docs/writing-a-pass.md` shows it in use.

use std::time::Duration;

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestCaseResult};

use super::execute::execute_in;
use super::run::{Ending, Given, Limits, Outcome};
use super::sample::Sample;
use crate::driver::{self, Executable, Options};

/// A generated program ends within milliseconds, unless it has been compiled wrongly.
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MOST_PROCESSES: usize = 200;
/// proptest's own limit would stop long before a program is small.
const MOST_SHRINKING_STEPS: u32 = 5_000;
/// Shrinking a program that never ends costs the whole time limit at each step, so it stops with the smallest so far.
const MOST_SHRINKING_MILLISECONDS: u32 = 300_000;

/// Each program runs with the usual collector, and then with a collection at every allocation and a check of the heap
/// after each.
const COLLECTOR_SETTINGS: [&str; 2] = ["", "stress,verify"];

/// Settings for proptest that suit generated programs. The same `seed` gives the same programs.
pub fn config(cases: u32, seed: u64) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_iters: MOST_SHRINKING_STEPS,
        max_shrink_time: MOST_SHRINKING_MILLISECONDS,
        // The generators throw away each program that is too long or too slow.
        max_local_rejects: u32::MAX,
        failure_persistence: None,
        ..Config::default()
    }
}

/// The property. It compiles `sample` with these options, verifying the IR after every pass, and runs it.
pub fn agrees(sample: &Sample, options: &Options) -> TestCaseResult {
    let options = Options { verify: true, ..options.clone() };
    let executable = driver::build(&sample.source(), sample.language, &options);
    let executable = executable.map_err(|error| TestCaseError::fail(error.to_string()))?;
    runs_as_interpreted(sample, &executable, Behaviour::of)
}

/// The second half of [`agrees`], for an executable that was made in some other way. `observe` says what must agree.
pub fn runs_as_interpreted(
    sample: &Sample,
    executable: &Executable,
    observe: fn(&Outcome) -> Behaviour,
) -> TestCaseResult {
    let expected = sample.expected().ok_or_else(|| TestCaseError::reject("the program does not end soon"))?;
    let expected = observe(&expected);
    let limits = Limits { time: TIME_LIMIT, processes: MOST_PROCESSES, ..Limits::default() };
    for collector in COLLECTOR_SETTINGS {
        let mut given = sample.given();
        given.env.push(("HATCH_GC".into(), collector.into()));
        let outcome = run(executable, &given, &limits)?;
        let found = observe(&outcome);
        if found != expected {
            let setting =
                if collector.is_empty() { String::new() } else { format!(" with HATCH_GC={collector}") };
            let stderr = &outcome.stderr;
            return Err(TestCaseError::fail(format!(
                "\ninterpreted: {expected:?}\ncompiled{setting}: {found:?}\n{stderr}"
            )));
        }
    }
    Ok(())
}

/// Runs it in its own temporary folder.
pub fn run(executable: &Executable, given: &Given, limits: &Limits) -> std::io::Result<Outcome> {
    let path = executable.path();
    execute_in(path.parent().expect("an executable is in a folder"), &path, given, limits)
}

/// What a correct pass cannot change.
#[derive(Debug, PartialEq, Eq)]
pub struct Behaviour {
    pub output: String,
    pub ending: Ending,
    /// The headline of the main process's error, and its innermost frame. Inlining and tail calls may change the rest.
    pub error: Vec<String>,
}

impl Behaviour {
    pub fn of(outcome: &Outcome) -> Behaviour {
        let report = outcome.stderr.lines().skip_while(|line| !line.starts_with("error: "));
        Behaviour {
            output: outcome.stdout.clone(),
            ending: outcome.ending,
            error: report.take(2).map(String::from).collect(),
        }
    }

    /// For a program whose positions are not those of the source, as when it has been through a `.ir` file.
    pub fn without_position(outcome: &Outcome) -> Behaviour {
        let mut behaviour = Behaviour::of(outcome);
        behaviour.error.truncate(1);
        behaviour
    }
}
