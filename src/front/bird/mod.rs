//! Bird's front end: `lexer`, `parser` and `resolve` make a checked [`Program`], which `lower` turns into
//! ANF. `docs/bird.md` describes the language.

pub mod ast;
mod entry;
pub mod level;
mod lexer;
mod lower;
mod midway;
mod mistake;
mod outline;
mod parser;
mod resolve;
mod unused;

pub use super::limits::NESTING_LIMIT;
pub use ast::Program;
pub use entry::{Action, Added, Entries};
pub use lexer::comments;
pub use lower::{lower, lower_def, lower_expression};
pub use midway::midway_test;
pub use unused::unused_variables;

use self::mistake::Mistake;
use super::Diagnostic;
use crate::anf::Source;

/// The program in `source`, or all of its mistakes in source order.
pub fn check(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    let (mut program, flaws) = parser::parse(source.text());
    let unresolved = resolve::resolve(&mut program, 0, &Default::default());
    reliable_diagnostics(flaws, unresolved).map(|()| program)
}

/// `text` with plain spaces for all that stands between its tokens but line feeds, so each token keeps its place.
pub fn without_comments(text: &str) -> String {
    let (mut plain, mut done) = (String::new(), 0);
    for (_, span) in lexer::tokens(text, 0) {
        let gap = &text[done..span.start as usize];
        plain.extend(gap.chars().map(|character| if character == '\n' { '\n' } else { ' ' }));
        plain.push_str(&text[span.range()]);
        done = span.end as usize;
    }
    plain + "\n"
}

/// The parser's mistakes, and those of the resolver that do not rest on a guess.
fn reliable_diagnostics(flaws: parser::Flaws, unresolved: Vec<Mistake>) -> Result<(), Vec<Diagnostic>> {
    let parser::Flaws { mistakes, guesswork, .. } = flaws;
    let is_reliable = |diagnostic: &Diagnostic| {
        let start = diagnostic.primary.span.start;
        let next = guesswork.partition_point(|span| span.end <= start);
        guesswork.get(next).is_none_or(|span| start < span.start)
    };
    let mut diagnostics: Vec<_> = mistakes.into_iter().map(Diagnostic::from).collect();
    diagnostics.extend(unresolved.into_iter().map(Diagnostic::from).filter(is_reliable));
    diagnostics.sort_by_key(|diagnostic| diagnostic.primary.span.start);
    if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
}
