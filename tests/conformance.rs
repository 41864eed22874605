//! Every annotated program, in `tests/cases` and `examples`, does what its comments say. They go through the
//! same code as `hatch test`.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use hatch::driver::Language;
use hatch::lab::compiler::Compiler;
use hatch::lab::marking;
use hatch::lab::run::{Ending, Limits, interpret};
use hatch::lab::suite::{self, Test};
use hatch::lab::verdict::{Verdict, judge_course_report, judge_run};
use rayon::prelude::*;

fn programs() -> Vec<Test> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    suite::find(&[root.join("tests/cases"), root.join("examples")]).unwrap()
}

/// Fails with a list of all that misbehaved.
fn assert_all_pass(verdicts: Vec<(&Test, Verdict)>) {
    assert!(!verdicts.is_empty());
    let failure = |(test, verdict): (&Test, Verdict)| Some(format!("{}: {}", test.name(), verdict.err()?));
    let failures = Vec::from_iter(verdicts.into_iter().filter_map(failure));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn conforms(compiler: Compiler) {
    let (programs, compilers) = (programs(), [compiler]);
    let limits = Limits { time: Duration::from_secs(60), ..Limits::default() };
    let marks =
        marking::run(&programs, &compilers, &limits, |_, _| {}).into_iter().flat_map(|sheet| sheet.marks);
    assert_all_pass(marks.map(|mark| (mark.test, mark.verdict)).collect());
}

fn judge_all(language: Language, judge: impl Fn(&Test) -> Verdict + Sync) {
    let programs = programs();
    let chosen = programs.par_iter().filter(|test| test.language == language);
    assert_all_pass(chosen.map(|test| (test, judge(test))).collect());
}

#[test]
fn interpreted() {
    conforms(Compiler::Interpreter);
}

/// Gives the names of the programs that make more than so many calls, and so were not judged.
fn conforms_in_the_reference(most_calls: u64) -> Vec<String> {
    let unfinished = Mutex::new(Vec::new());
    judge_all(Language::Bird, |Test { source, case, path, .. }| {
        let Ok(program) = Language::Bird.check(source) else { return Ok(()) };
        let outcome = interpret(&program, source, &case.given, most_calls).unwrap();
        if outcome.ending != Ending::TimedOut {
            return judge_run(case, &outcome);
        }
        unfinished.lock().unwrap().push(path.file_stem().unwrap().to_string_lossy().into_owned());
        Ok(())
    });
    let mut unfinished = unfinished.into_inner().unwrap();
    unfinished.sort();
    unfinished
}

/// The cases that test endurance are slow here, and are left to the next test.
#[test]
fn bird_in_the_reference_interpreter() {
    let endurance = [
        "deep_recursion",
        "error_stack_overflow",
        "function_many_parameters",
        "gc_garbage_is_reclaimed",
        "gc_keeps_cycles_and_identity",
        "gc_old_points_to_young",
        "parallel_fauxbinacci",
        "process_fauxbinacci",
        "tail_calls_mutual",
        "tail_calls_through_closures",
    ];
    assert_eq!(conforms_in_the_reference(1_000_000), endurance);
}

#[test]
#[ignore = "needs half a minute"]
fn all_of_bird_in_the_reference_interpreter() {
    assert_eq!(conforms_in_the_reference(u64::MAX), [""; 0]);
}

#[test]
fn minijava_in_the_course_format() {
    judge_all(Language::MiniJava, |test| judge_course_report(&test.case, &test.source, test.language));
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod compiled {
    use hatch::driver::{Assembler, OptLevel, Options};

    fn conforms(level: OptLevel, assembler: Assembler) {
        super::conforms(super::Compiler::Hatch(Options {
            level,
            assembler,
            verify: true,
            ..Options::default()
        }));
    }

    #[test]
    fn at_o0() {
        conforms(OptLevel::O0, Assembler::Builtin);
    }

    #[test]
    fn at_o1() {
        conforms(OptLevel::O1, Assembler::Builtin);
    }

    #[test]
    fn at_o2() {
        conforms(OptLevel::O2, Assembler::Builtin);
    }

    #[test]
    #[ignore = "needs nasm"]
    fn through_nasm() {
        conforms(OptLevel::O2, Assembler::Nasm);
    }
}
