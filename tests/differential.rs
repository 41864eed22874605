//! Generated programs behave the same in an interpreter and compiled at each level.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod seeded;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::process::Command;

use hatch::driver::{self, Assembler, Forking, Language, OptLevel, Options, Pipeline, Stage};
use hatch::ir::passes;
use hatch::lab::differential;
use hatch::lab::generate::{JavaPrograms, KaleidoscopePrograms, Programs};
use hatch::lab::run::interpret;
use hatch::lab::sample::Sample;
use hatch::runtime::fault::Fault;
use proptest::prelude::*;
use seeded::{cases, check, languages, samples};

fn agrees(sample: &Sample, levels: &[OptLevel], assembler: Assembler) -> Result<(), TestCaseError> {
    levels.iter().try_for_each(|&level| {
        differential::agrees(sample, &Options { level, assembler, ..Options::default() })
            .map_err(|failure| TestCaseError::fail(format!("at {level:?}: {failure}")))
    })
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

/// Each schedule is some passes at random, after some of the usual ones, which give the rest more to work on.
#[test]
fn the_passes_are_right_in_any_order() {
    let usual = Vec::from_iter(passes::schedule(OptLevel::O2));
    let names = Vec::from_iter(BTreeSet::from_iter(usual.iter().map(|pass| pass.name)));
    let random = prop::collection::vec(prop::sample::select(names), 1..40);
    let forking = prop::sample::select(&[Forking::Never, Forking::WhereLegal]);
    for programs in languages() {
        let schedules = (prop_oneof![Just(0), 0..=usual.len()], random.clone(), forking.clone());
        check((schedules, programs), 50, |((start, names, forking), sample)| {
            let chosen =
                usual[..*start].iter().copied().chain(names.iter().filter_map(|name| passes::named(name)));
            let options =
                Options { schedule: Some(chosen.collect()), forking: *forking, ..Options::default() };
            differential::agrees(sample, &options)
        });
    }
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
                if (Pipeline { source: &source, input: language.into(), options: &options })
                    .listing(Stage::Ir, Default::default())
                    .unwrap()
                    .contains("claim_core")
                {
                    forked.set(forked.get() + 1);
                    differential::agrees(sample, &options)?;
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

/// Nehalem has no AVX, so one vector instruction outside its guard would end the program with a signal.
#[test]
#[ignore = "needs qemu-user"]
fn a_processor_without_vectors_runs_the_same_executables() {
    let vectorised = Cell::new(0);
    check(prop_oneof![4 => JavaPrograms, 1 => KaleidoscopePrograms], 40, |sample| {
        let (source, options) = (sample.source(), Options::default());
        let pipeline = Pipeline { source: &source, input: sample.language.into(), options: &options };
        vectorised
            .set(vectorised.get() + usize::from(pipeline.ir().unwrap().to_string().contains("has_vectors")));
        let executable = driver::build(&source, sample.language, &options).unwrap();
        let mut qemu = Command::new("qemu-x86_64");
        qemu.args(["-cpu", "Nehalem"]).arg(executable.path()).args(sample.given().args);
        let (found, expected) = (qemu.output().unwrap(), sample.expected().unwrap());
        prop_assert_eq!(String::from_utf8_lossy(&found.stdout), expected.stdout);
        prop_assert_eq!(found.status.code().map(|status| status == 0), Some(expected.stderr.is_empty()));
        Ok(())
    });
    assert!(vectorised.get() >= 10, "only {} programs were vectorised", vectorised.get());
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
