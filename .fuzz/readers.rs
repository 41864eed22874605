//! What each fuzz target does with its bytes. Whatever they are, none of these may panic.
//! `tests/fuzzed.rs` calls them too, on what the fuzzer has found.

use hatch::anf::Source;
use hatch::driver::{Error, Language, Session, Stage, warnings};
use hatch::front::bird::level::{self, Level};
use hatch::front::{Diagnostic, ErrorFormat, render};
use hatch::ir;
use hatch::lab::case::Case;

pub fn bird(bytes: &[u8]) {
    let source = program(Language::Bird, bytes);
    show(&level::beyond(&Level::Falcon.into(), &source), &source);
}

pub fn minijava(bytes: &[u8]) {
    program(Language::MiniJava, bytes);
}

pub fn kaleidoscope(bytes: &[u8]) {
    program(Language::Kaleidoscope, bytes);
}

pub fn ir(bytes: &[u8]) {
    match ir::parse(&String::from_utf8_lossy(bytes)) {
        Ok(program) => {
            // The first printing may rename and reorder.
            let settled = read_back(&program);
            assert_eq!(read_back(&settled).to_string(), settled.to_string());
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// Reads the bytes as a file, as a test's annotations and as an entry of the REPL.
fn program(language: Language, bytes: &[u8]) -> Source {
    let source = Source::new("fuzzed", String::from_utf8_lossy(bytes));
    match language.check(&source) {
        Ok(checked) => {
            show(&warnings(&checked), &source);
            let anf = checked.lower();
            _ = (checked.to_string(), anf.to_string());
            let program = ir::build(&anf).expect("a fuzzed source is short");
            ir::verify(&program).unwrap();
            read_back(&program);
        }
        Err(Error::Rejected(mistakes)) => {
            assert!(!mistakes.is_empty());
            show(&mistakes, &source);
        }
        Err(other) => panic!("{other}"),
    }
    _ = Case::read(source.text(), language.into());
    if let Some(session) = Session::new(language, false) {
        _ = (session.is_unfinished(source.text()), session.listing(Stage::Anf, source.text()));
    }
    source
}

fn show(diagnostics: &[Diagnostic], source: &Source) {
    for format in [ErrorFormat::Human, ErrorFormat::Short, ErrorFormat::Json, ErrorFormat::Course] {
        assert_eq!(render(diagnostics, source, format, false).is_empty(), diagnostics.is_empty());
    }
}

fn read_back(program: &ir::Program) -> ir::Program {
    let text = program.to_string();
    ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}
