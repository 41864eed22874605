//! `hatch fuzz`, on Hatch and on stand-ins for students' compilers.
//!
//! `HATCH_CASES=1000 HATCH_SEED=7` makes a longer or a different run.

use std::fs;

use crate::folder::Folder;
use crate::stand_in::{Bug, stand_in};

const EVERY_LAB: &str = "finch,gull,hoopoe,lorikeet";

fn fuzz(levels: &str, cases: &str) -> String {
    format!("hatch fuzz --against 'sh compiler' --level {levels} --seed ${{HATCH_SEED:-0}} --cases {cases}")
}

#[test]
fn a_correct_compiler_raises_no_alarm() {
    let early = ["auklet", "bluebird", "cardinal", "dove", "eagle", "falcon"].map(|level| (level, 20));
    for (levels, cases) in early.into_iter().chain([(EVERY_LAB, 120)]) {
        let folder = stand_in(Bug::None, levels);
        let said = folder.run(0, &fuzz(levels, &format!("${{HATCH_CASES:-{cases}}}")));
        println!("{levels}: {said}");
        assert!(said.contains("no failures") && !folder.path("fuzz-out").exists());
    }
}

#[test]
fn tail_calls_are_asked_for_only_where_the_course_requires_them() {
    let folder = stand_in(Bug::None, "gull,hoopoe");
    folder.run(0, "hatch fuzz --emit-only --level gull,hoopoe --seed 1 --cases 8 --out t");
    folder.says(0, "hatch test $(grep -l 550000 t/*) --against 'sh compiler'", &["passed"]);
}

/// Hatch, except that it crashes on the builds whose number meets `condition`.
fn fickle(condition: &str) -> Folder {
    let compiler =
        format!(r#"echo >> count; n=$(wc -l < count); [ {condition} ] && exit 2; exec hatch -O0 "$1""#);
    Folder::of(&[("compiler", &compiler)])
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky() {
    for build in [1, 3, 9] {
        let texts = ["flaky: it failed, but not when", "no failure that repeats", "did not repeat: 1\n"];
        fickle(&format!("$n = {build}")).says(0, &fuzz("auklet", "6"), &texts);
    }
    fickle("$((n % 3)) = 0").says(1, &fuzz("auklet", "12"), &["no failure that repeats"]);
}

#[test]
fn a_flaky_failure_does_not_lead_the_reduction_astray() {
    let folder = stand_in(Bug::LessOrEqual, "falcon");
    let flaky = r#"echo >> count; [ $(($(wc -l < count) % 5)) = 0 ] && exit 2; exec sh compiler "$1""#;
    folder.write("flaky", flaky);
    folder.run(1, &fuzz("falcon", "55").replace("sh compiler", "sh flaky"));
    folder.says(1, "rm -f fuzz-out/flaky*; hatch test fuzz-out --against 'sh compiler'", &[": 0 of "]);
}

#[test]
fn generated_minijava_tests_print_before_they_fail() {
    let folder = Folder::of(&[]);
    folder.run(0, "hatch fuzz --language minijava --emit-only --seed 7 --cases 40 --out t");
    assert_eq!(folder.run(0, "grep -L '^// out:' t/*.java || :"), "");
    folder.run(0, "grep -l '^// exit: 1' t/*.java");
}

#[test]
fn a_missing_feature_is_one_diagnosis() {
    let folder = stand_in(Bug::None, "falcon");
    folder.says(1, &fuzz("finch", "20"), &["`fun` (found by", "rejected", "failures of 1 cause"]);
    folder.says(0, &fuzz("finch --without fun,tuples", "5"), &["no failures"]);
}

#[test]
fn the_level_is_found_if_it_is_not_given() {
    let fuzz = "hatch fuzz --against 'sh compiler' --seed 0 --cases 9";
    let texts = [
        "tested, besides integers and `let`: booleans, print, parenthesised, tail-calls\n",
        "lacks the syntax: tuples, closures, fun, mutation, processes\n",
    ];
    stand_in(Bug::None, "dove").says(0, fuzz, &texts);
    let texts = ["parenthesised, tuples, closures, processes, gc\n", "--level asks for them: tail-calls\n"];
    stand_in(Bug::LostTailCall, "eagle,lorikeet").says(0, fuzz, &texts);
    stand_in(Bug::BooleanChannel, "lorikeet").says(1, fuzz, &["booleans through channels", "1 cause"]);
    stand_in(Bug::StoreGivesTuple, "gull").says(1, fuzz, &["`:=` (found by", "closures, mutation, gc"]);
    stand_in(Bug::SeventhArgument, "eagle,falcon").says(1, fuzz, &["def f(x, y, z, a, b, c, d)"]);

    let crashing = r#"sh compiler "$1" || { echo 'Fatal error: exception Parse_error'; exit 2; }"#;
    let folder = stand_in(Bug::None, "cardinal").with("crashing", crashing);
    folder.says(0, &fuzz.replace("compiler", "crashing"), &["lacks the syntax: parenthesised, tuples"]);
}

#[test]
fn two_bugs_are_two_reports() {
    let folder = stand_in(Bug::UnflushedFork, "lorikeet");
    folder.write("second", r#"sed -i 's/before(/after(/g' "$1"; . ./compiler"#);
    let texts = ["printing around a fork", "`before` (found by", "failures of 2 causes"];
    folder.says(1, &fuzz("lorikeet", "20").replace("compiler", "second"), &texts);
}

#[test]
fn a_wrong_operator_is_one_diagnosis() {
    let texts = ["`<` (found by", "\n    0 < 0\n", "failures of 1 cause"];
    stand_in(Bug::LessOrEqual, "falcon").says(1, &fuzz("falcon", "55"), &texts);
}

#[test]
fn a_compiler_that_cannot_link_is_one_diagnosis() {
    let folder = Folder::of(&[("compiler", "echo 'Linking failed; see logs'; exit 1")]);
    folder.says(
        1,
        &fuzz("falcon", "60"),
        &["the simplest program", "failed link", "programs: 1, builds: 8,"],
    );
}

/// Each of its programs runs `script`, but the first is right if there is a file `once`.
fn exhausted(script: &str) -> Folder {
    let compiler =
        r#"if rm once; then hatch "$1" -o a.out; else rm -f a.out; cp program a.out; chmod +x a.out; fi"#;
    Folder::of(&[("compiler", compiler), ("program", &format!("#!/bin/sh\n{script}; exit 7"))])
}

#[test]
fn a_small_heap_is_no_failure() {
    let folder = exhausted("echo Out of memory").with("once", "");
    folder.says(0, &fuzz("auklet --executable a.out", "3"), &["inconclusive, since the heap ran out: 25"]);
}

#[test]
fn a_heap_that_always_runs_out_is_no_success() {
    let fuzz = fuzz("auklet --executable a.out", "3");
    exhausted(":").says(1, &fuzz, &["nothing is known", "inconclusive, since the heap ran out: 26"]);
    exhausted("echo 99999").says(1, &fuzz, &["wrong answer", "+99999"]);
}

#[test]
fn a_missing_compiler_is_no_finding() {
    let folder = Folder::of(&[]);
    for language in ["bird", "minijava"] {
        let texts = ["builds: 1,", "cannot run `./nosuch`", "check --against"];
        folder.says(1, &format!("hatch fuzz --language {language} --against ./nosuch"), &texts);
    }
    assert!(!folder.path("fuzz-out").exists());
}

#[test]
fn hatch_agrees_with_its_interpreter_at_each_level() {
    let folder = Folder::of(&[]);
    folder.says(0, "hatch fuzz --seed 1 --cases 21", &["no failures (programs: 21, builds: 63,"]);
    folder.says(0, "hatch fuzz --seed 1 --cases 2 --language minijava", &["programs: 2,"]);
    folder.says(0, "hatch fuzz --seed 1 --time 200ms --language kaleidoscope", &["no failures"]);
}

#[test]
fn shards_share_out_one_suite_that_keeps_to_its_level() {
    let folder = Folder::of(&[]);
    let emit = "hatch fuzz --emit-only --level eagle --cases 9 --seed 3";
    folder.run(0, &format!("{emit} --out whole; {emit} --out parts --shard 1/2"));
    assert_eq!(fs::read_dir(folder.path("parts")).unwrap().count(), 5);
    folder.run(0, &format!("{emit} --out parts --shard 2/2; hatch check --level eagle whole/*"));
    for name in (0..9).map(|number| format!("seed3_000{number}.bird")) {
        assert_eq!(folder.read(&format!("whole/{name}")), folder.read(&format!("parts/{name}")));
    }
    folder.says(2, "hatch fuzz --emit-only --level dove --seed 3 --out whole", &["holds another test"]);
    folder.says(0, "hatch test whole", &["9 of 9 passed"]);
}

#[test]
fn a_wrong_call_is_explained() {
    let folder = Folder::of(&[]);
    folder.says(2, "hatch fuzz --shard 3/2", &["with I from 1 to N"]);
    folder.says(2, "hatch fuzz --level penguin", &["the levels are auklet, bluebird"]);
    folder.says(2, "hatch fuzz --time never", &["expected a time"]);
}
