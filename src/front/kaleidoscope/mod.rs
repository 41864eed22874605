//! Kaleidoscope's front end. `lexer` and `parser` read items, `resolve` adds each to a checked [`Program`],
//! and `lower` turns that into ANF. `docs/kaleidoscope.md` describes the language.
//!
//! An item sees only those before it, so a program can grow an item at a time, as it does in the REPL.

pub mod ast;
mod externs;
mod lexer;
mod lower;
mod midway;
mod mistake;
mod operators;
mod outline;
mod parser;
mod resolve;

use rustc_hash::FxHashSet;

pub use super::limits::NESTING_LIMIT;
pub use ast::Program;
pub use externs::{Library, check_externs, lower_to_run};
pub use lower::{Callees, lower, lower_expression, lower_function};
pub use midway::midway_test;

use self::ast::ItemId;
use self::lexer::Token;
use self::mistake::Mistake;
use self::parser::{Parsed, Parser};
use super::{Analysis, Diagnostic};
use crate::anf::Source;

/// An item may be two bytes of source, and takes hundreds in memory.
pub const MOST_ITEMS: usize = 1_000_000;

/// How deeply loops may nest. Each tests at its end, and so has all those around it on its dominance frontier.
pub const LOOP_NESTING_LIMIT: u32 = 500;

/// A text with more faulty items than this is not a Kaleidoscope program, and the rest of it is not read.
const MOST_FAULTY_ITEMS: usize = 100;

/// The program in `source`, or all of its mistakes in source order.
pub fn check(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    analyse(source).accepted()
}

/// A faulty item is among the program's items, as far as it could be read, but declares nothing.
pub fn analyse(source: &Source) -> Analysis<Program> {
    let mut program = Program::default();
    let items = read(&mut program, source, 0, FaultyItems::Remain);
    Analysis { program, errors: items.into_iter().filter_map(Result::err).flatten().collect() }
}

/// Adds the items from byte `start` of `source` on, and gives each one's id or its mistakes. A faulty item
/// leaves `program` as it was; one that only uses a faulty function has no mistakes of its own to show.
pub fn extend(program: &mut Program, source: &Source, start: usize) -> Vec<Result<ItemId, Vec<Diagnostic>>> {
    program.speller.next_entry();
    read(program, source, start, FaultyItems::AreForgotten)
}

/// What becomes of a rejected item, and of the operator that it may define.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FaultyItems {
    /// Nothing will run, so the rest is read as its author meant it, and one slip makes one message.
    Remain,
    /// The rest will run, and must mean what it would without that item.
    AreForgotten,
}

fn read(
    program: &mut Program,
    source: &Source,
    start: usize,
    faulty_items: FaultyItems,
) -> Vec<Result<ItemId, Vec<Diagnostic>>> {
    let mut parser = Parser::new(source.text(), start, program.operators);
    let (mut items, mut faulty_count, mut faulty_functions) = (Vec::new(), 0, FxHashSet::default());
    while faulty_count < MOST_FAULTY_ITEMS
        && let Some(Parsed { mut item, mistake, start }) = parser.item()
    {
        if items.len() == MOST_ITEMS {
            items.push(Err(vec![Mistake::TooManyItems { at: start }.into()]));
            break;
        }
        // After a syntax error, what else seems wrong with the item is not worth saying.
        let resolved = resolve::check(program, &mut item, &faulty_functions);
        let diagnostics = match (mistake, resolved) {
            (None, Ok(())) => {
                items.push(Ok(resolve::add(program, item)));
                continue;
            }
            (None, Err(diagnostics)) => diagnostics,
            (Some(Mistake::UnknownFunction { name, .. }), _) if faulty_functions.contains(&name.text) => {
                Vec::new()
            }
            (Some(mistake), _) => vec![mistake.into()],
        };
        faulty_functions.extend(item.prototype().map(|prototype| prototype.name.text.clone()));
        faulty_count += usize::from(!diagnostics.is_empty());
        items.push(Err(diagnostics));
        match faulty_items {
            FaultyItems::Remain => _ = program.items.alloc(item),
            FaultyItems::AreForgotten => parser.operators = program.operators,
        }
    }
    items
}

/// Whether `text`, were it to follow `program`, stops in the middle of an item.
pub fn is_unfinished(program: &Program, text: &str) -> bool {
    let mut parser = Parser::new(text, 0, program.operators);
    let last = std::iter::from_fn(|| parser.item()).last();
    matches!(last.and_then(|parsed| parsed.mistake), Some(Mistake::Expected { found: Token::EndOfFile, .. }))
}

/// Whether the last item of `text` has no `;` after it, so that more text could still be part of it.
pub fn is_open_ended(text: &str) -> bool {
    !matches!(lexer::tokens(text, 0)[..], [_] | [.., (Token::Semicolon, _), _])
}

/// Whether `line` is part of an open-ended item before it. `None` if it is blank, or only a comment.
pub fn continues(program: &Program, line: &str) -> Option<bool> {
    match lexer::tokens(line, 0)[0].0 {
        Token::EndOfFile => None,
        Token::Operator(symbol) => Some(program.operators.precedence(symbol).is_some()),
        token => Some(token == Token::Semicolon),
    }
}
