//! Every annotated Bird program, in `tests/cases/bird` and `examples`, does what its comments say.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod native;

use std::fs;
use std::path::Path;

use hatch::anf::Source;
use hatch::front::{self, ErrorFormat, bird};
use hatch::lab::case::{Case, CommentSyntax};
use hatch::lab::run::{Given, Outcome, interpret};

/// Runs each program that the front end accepts with `run`, and fails with a list of all that misbehaved.
fn conforms(run: impl Fn(&bird::Program, &Source, &Given) -> Outcome) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries =
        ["tests/cases/bird", "examples"].into_iter().flat_map(|dir| fs::read_dir(root.join(dir)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "bird"));
    paths.sort();
    assert!(!paths.is_empty());

    let mut failures = Vec::new();
    for path in paths {
        let source =
            Source::new(path.file_name().unwrap().to_string_lossy(), fs::read_to_string(&path).unwrap());
        let case = Case::read(source.text(), CommentSyntax::Bird).unwrap();
        let verdict = match bird::check(&source) {
            Ok(program) => case.judge_run(&run(&program, &source, &case.given)),
            Err(errors) => case.judge_rejection(&front::render(&errors, &source, ErrorFormat::Short, false)),
        };
        failures.extend(verdict.err().map(|mismatch| format!("{}: {mismatch}", source.name())));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn interpreted() {
    conforms(|program, source, given| interpret(program, source, given, u64::MAX).unwrap());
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
