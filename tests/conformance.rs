//! Every annotated program, in `tests/cases` and `examples`, does what its comments say. They go through the
//! same code as `hatch test`.

use std::path::Path;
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

/// The cases that test endurance are slow here, and the deepest needs gigabytes for ANF's wide frames. Of
/// those, only the first million calls are run.
#[test]
fn bird_interpreted_as_anf() {
    judge_all(Language::Bird, |Test { source, case, .. }| {
        let Ok(program) = Language::Bird.check(source) else { return Ok(()) };
        let outcome = interpret(&program.lower(), source, &case.given, 1_000_000).unwrap();
        if outcome.ending != Ending::TimedOut {
            return judge_run(case, &outcome);
        }
        let reference = interpret(&program, source, &case.given, 200_000).unwrap();
        assert_eq!(reference.ending, Ending::TimedOut, "{} is short, but does not end", source.name());
        Ok(())
    });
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
