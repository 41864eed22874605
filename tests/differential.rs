//! Generated programs behave the same in the reference interpreter and compiled at each level.
//!
//! By default this is a quick run from a fixed seed. `HATCH_CASES=20000 HATCH_SEED=7` makes it a long one.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod native;

use std::time::Duration;

use hatch::driver::{Assembler, OptLevel};
use hatch::lab::generate::Programs;
use hatch::lab::run::{Ending, Limits, Outcome};
use hatch::lab::sample::Sample;
use native::Executable;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// The output, how it ended, and the headline and innermost frame of the main process's error.
fn behaviour(outcome: &Outcome) -> (&str, Ending, Vec<&str>) {
    let report = outcome.stderr.lines().skip_while(|line| !line.starts_with("error: "));
    (&outcome.stdout, outcome.ending, report.take(2).collect())
}

fn agrees(sample: &Sample, levels: &[OptLevel], assembler: Assembler) -> Result<(), TestCaseError> {
    let expected = sample.expected().expect("a sample runs to its end");
    let limits = Limits { time: Duration::from_secs(20), processes: 200, ..Limits::default() };
    for &level in levels {
        let executable = Executable::build(&sample.source(), level, assembler);
        for collector in ["", "stress,verify"] {
            let mut given = sample.given();
            given.env.push(("HATCH_GC".into(), collector.into()));
            let found = executable.run(&given, &limits);
            let context = format!("at {level:?} with HATCH_GC={collector}\n{}", found.stderr);
            prop_assert_eq!(behaviour(&found), behaviour(&expected), "{}", context);
        }
    }
    Ok(())
}

fn check(default_cases: u64, levels: &[OptLevel], assembler: Assembler) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let config = Config {
        cases: setting("HATCH_CASES", default_cases) as u32,
        rng_seed: RngSeed::Fixed(setting("HATCH_SEED", 0)),
        max_shrink_iters: 5_000,
        max_local_rejects: u32::MAX,
        failure_persistence: None,
        ..Config::default()
    };
    if let Err(failure) =
        TestRunner::new(config).run(&Programs::default(), |sample| agrees(&sample, levels, assembler))
    {
        panic!("{failure}");
    }
}

#[test]
fn every_level_agrees_with_the_interpreter() {
    check(150, &[OptLevel::O0, OptLevel::O1, OptLevel::O2], Assembler::Builtin);
}

#[test]
#[ignore = "needs nasm"]
fn nasm_agrees_with_the_interpreter() {
    check(30, &[OptLevel::O2], Assembler::Nasm);
}
