//! Every annotated program, in `tests/cases` and `examples`, does what its comments say.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod native;

use std::fs;
use std::path::Path;

use hatch::anf::Source;
use hatch::driver::{Checked, Error, Language, read_source};
use hatch::front::{self, ErrorFormat};
use hatch::lab::case::{Case, Mismatch};
use hatch::lab::run::{Ending, Given, Outcome, interpret};

/// Judges each program in `language`, and fails with a list of all that misbehaved.
fn judge_all(language: Language, judge: impl Fn(&Source, &Case) -> Result<(), Mismatch>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["tests/cases/bird", "tests/cases/minijava", "tests/cases/kaleidoscope", "examples"];
    let entries = folders.into_iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| Language::of(path) == Some(language));
    paths.sort();
    assert!(!paths.is_empty());

    let mut failures = Vec::new();
    for path in paths {
        let source = read_source(&path).unwrap();
        let verdict = judge(&source, &Case::read(source.text(), language.into()).unwrap());
        failures.extend(verdict.err().map(|mismatch| format!("{}: {mismatch}", source.name())));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn rendered(error: Error, source: &Source, format: ErrorFormat) -> String {
    let Error::Rejected(diagnostics) = error else { panic!("{error}") };
    front::render(&diagnostics, source, format, false)
}

/// Runs each program in `language` that the front end accepts with `run`.
fn conforms_in(language: Language, run: impl Fn(&Checked, &Source, &Given) -> Outcome) {
    judge_all(language, |source, case| match language.check(source) {
        Ok(program) => case.judge_run(&run(&program, source, &case.given)),
        Err(error) => case.judge_rejection(&rendered(error, source, ErrorFormat::Short)),
    });
}

fn conforms(run: impl Fn(&Checked, &Source, &Given) -> Outcome) {
    Language::EXTENSIONS.iter().for_each(|&(_, language)| conforms_in(language, &run));
}

#[test]
fn interpreted() {
    conforms(|program, source, given| interpret(program, source, given, u64::MAX).unwrap());
}

/// The cases that test endurance are slow here, and the deepest needs gigabytes for ANF's wide frames. Of
/// those, only the first million calls are run.
#[test]
fn bird_interpreted_as_anf() {
    judge_all(Language::Bird, |source, case| {
        let Ok(program) = Language::Bird.check(source) else { return Ok(()) };
        let outcome = interpret(&program.lower(), source, &case.given, 1_000_000).unwrap();
        if outcome.ending != Ending::TimedOut {
            return case.judge_run(&outcome);
        }
        let reference = interpret(&program, source, &case.given, 200_000).unwrap();
        assert_eq!(reference.ending, Ending::TimedOut, "{} is short, but does not end", source.name());
        Ok(())
    });
}

#[test]
fn minijava_in_the_course_format() {
    judge_all(Language::MiniJava, |source, case| {
        let rejection = Language::MiniJava.check_as_course(source).err();
        case.judge_course_report(
            &rejection.map_or(String::new(), |it| rendered(it, source, ErrorFormat::Course)),
        )
    });
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod compiled {
    use hatch::driver::{Assembler, OptLevel};
    use hatch::lab::run::Limits;

    fn conforms(level: OptLevel, assembler: Assembler) {
        super::conforms(|_, source, given| {
            super::native::Executable::build(source, level, assembler).run(given, &Limits::default())
        });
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
