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
pub use ast::{Action, Program};
pub use entry::{Added, Entries};
pub use lexer::comments;
pub use lower::{lower, lower_def, lower_expression};
pub use midway::midway_test;
pub use unused::unused_variables;

use super::{Analysis, Diagnostic};
use crate::anf::Source;

/// The program in `source`, or all of its mistakes in source order.
pub fn check(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    analyse(source).accepted()
}

/// What the parser could not read is [`ast::Expr::Missing`], and a name that is unbound has no meaning.
pub fn analyse(source: &Source) -> Analysis<Program> {
    let (mut program, errors) = parser::parse(source.text());
    let resolved = resolve::resolve(&mut program, 0, errors, &Default::default(), &Default::default());
    Analysis { program, errors: resolved.err().map(|rejection| rejection.diagnostics).unwrap_or_default() }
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
