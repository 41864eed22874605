//! Generated programs behave the same in an interpreter and compiled at each level.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod native;
mod seeded;

use std::cell::Cell;
use std::process::Command;
use std::time::Duration;

use hatch::driver::{Assembler, Forking, Language, OptLevel, Options, Pipeline, Stage};
use hatch::lab::generate::{JavaPrograms, KaleidoscopePrograms, Programs};
use hatch::lab::run::{Ending, Limits, Outcome, interpret};
use hatch::lab::sample::Sample;
use hatch::runtime::fault::Fault;
use native::Executable;
use proptest::prelude::*;
use seeded::{cases, check, languages, samples};

/// The output, how it ended, and the headline and innermost frame of the main process's error.
fn behaviour(outcome: &Outcome) -> (&str, Ending, Vec<&str>) {
    let report = outcome.stderr.lines().skip_while(|line| !line.starts_with("error: "));
    (&outcome.stdout, outcome.ending, report.take(2).collect())
}

fn agrees(sample: &Sample, levels: &[OptLevel], assembler: Assembler) -> Result<(), TestCaseError> {
    let build = |level| Executable::build(&sample.source(), level, assembler);
    levels.iter().try_for_each(|&level| runs_alike(sample, &build(level), level))
}

fn runs_alike(sample: &Sample, executable: &Executable, level: OptLevel) -> Result<(), TestCaseError> {
    let expected = sample.expected().expect("a sample runs to its end");
    let limits = Limits { time: Duration::from_secs(20), processes: 200, ..Limits::default() };
    for collector in ["", "stress,verify"] {
        let mut given = sample.given();
        given.env.push(("HATCH_GC".into(), collector.into()));
        let found = executable.run(&given, &limits);
        let context = format!("at {level:?} with HATCH_GC={collector}\n{}", found.stderr);
        prop_assert_eq!(behaviour(&found), behaviour(&expected), "{}", context);
    }
    Ok(())
}

const LEVELS: [OptLevel; 3] = [OptLevel::O0, OptLevel::O1, OptLevel::O2];

#[test]
fn every_level_agrees_with_the_interpreter() {
    check(Programs::default(), 150, |sample| agrees(sample, &LEVELS, Assembler::Builtin));
}

#[test]
fn every_level_agrees_with_the_interpreter_on_minijava() {
    check(JavaPrograms, 80, |sample| agrees(sample, &LEVELS, Assembler::Builtin));
}

#[test]
fn every_level_agrees_with_the_interpreter_on_kaleidoscope() {
    check(KaleidoscopePrograms, 80, |sample| agrees(sample, &LEVELS, Assembler::Builtin));
}

/// Only the programs that come to have a worker are run, and some of each language must.
#[test]
fn forking_wherever_it_is_legal_changes_nothing() {
    for programs in languages() {
        let forked = Cell::new(0);
        check(programs, 120, |sample| {
            for level in [OptLevel::O0, OptLevel::O2] {
                let (source, options) =
                    (sample.source(), Options { level, forking: Forking::WhereLegal, ..Options::default() });
                let language = Language::of(source.name().as_ref()).unwrap();
                if (Pipeline { source: &source, language, options: &options })
                    .listing(Stage::Ir, Default::default())
                    .unwrap()
                    .contains("claim_core")
                {
                    forked.set(forked.get() + 1);
                    runs_alike(sample, &Executable::build_with(&source, options), level)?;
                }
            }
            Ok(())
        });
        assert!(forked.get() >= 10, "only {} programs forked", forked.get());
    }
}

#[test]
#[ignore = "needs nasm"]
fn nasm_agrees_with_the_interpreter() {
    check(Programs::default(), 30, |sample| agrees(sample, &[OptLevel::O2], Assembler::Nasm));
    check(KaleidoscopePrograms, 15, |sample| agrees(sample, &[OptLevel::O2], Assembler::Nasm));
    check(JavaPrograms, 15, |sample| agrees(sample, &[OptLevel::O2], Assembler::Nasm));
}

#[test]
fn the_two_interpreters_agree_on_bird() {
    check(Programs::default(), 500, |sample| {
        let (source, expected) = (sample.source(), sample.expected().unwrap());
        let lowered = Language::Bird.check(&source).unwrap().lower();
        let found = interpret(&lowered, &source, &sample.given(), u64::MAX).unwrap();
        prop_assert_eq!(found, expected);
        Ok(())
    });
}

/// Starting Java is slow, so each program goes in a package of its own, and one run calls them all.
#[test]
#[ignore = "needs a JDK"]
fn java_agrees_with_the_interpreter() {
    let samples: Vec<Sample> = samples(JavaPrograms).take(cases(100) as usize).collect();
    let folder = tempfile::tempdir().unwrap();
    let mut javac = Command::new("javac");
    javac.args(["-encoding", "UTF-8", "-nowarn", "-d"]).arg(folder.path());
    javac.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jdk/Batch.java"));
    for (number, sample) in samples.iter().enumerate() {
        let path = folder.path().join(format!("Sample{number}.java"));
        std::fs::write(&path, format!("package sample{number}; {}", sample.source().text())).unwrap();
        javac.arg(path);
    }
    let compiled = javac.output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));

    let mut java = Command::new("java");
    java.args(["-Xmx256m", "-XX:-OmitStackTraceInFastThrow", "-Dfile.encoding=UTF-8", "-cp"])
        .arg(folder.path());
    java.arg("Batch").args(samples.iter().map(|sample| sample.given().args.join(" ")));
    let transcript = String::from_utf8(java.output().unwrap().stdout).unwrap();
    let runs: Vec<&str> = transcript.split_terminator('\0').collect();
    assert_eq!(runs.len(), 2 * samples.len());
    for (sample, run) in samples.iter().zip(runs.chunks(2)) {
        let expected = sample.expected().unwrap();
        let fault = match run[1] {
            "" => None,
            "ArithmeticException" => Some(Fault::DivisionByZero),
            "ArrayIndexOutOfBoundsException" => Some(Fault::ArrayIndexOutOfBounds),
            "NegativeArraySizeException" => Some(Fault::NegativeArraySize),
            "NullPointerException" => Some(Fault::NullReference),
            "NumberFormatException" => Some(Fault::NotANumber),
            other => panic!("{other} from {sample:?}"),
        };
        assert_eq!(run[0], expected.stdout, "{sample:?}");
        let fails_alike =
            fault.map_or(expected.stderr.is_empty(), |it| expected.stderr.contains(it.headline()));
        assert!(fails_alike, "{fault:?} against {} from {sample:?}", expected.stderr);
    }
}
