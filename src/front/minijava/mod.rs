//! The front end of MiniJava+. Three stages can reject a program, and the first that does is the last to
//! run: `parser`, `check` (names and types) and `legality` (Java's further rules). `lower` turns what
//! passes into ANF. `docs/minijava.md` describes the language.

mod ast;
mod check;
mod constant;
mod legality;
mod lexer;
mod lower;
mod mistake;
mod outline;
mod parser;
mod symbols;
mod syntax_error;

pub use super::limits::NESTING_LIMIT;
pub use lexer::comments;
pub use lower::lower;

use super::Diagnostic;
use crate::anf::Source;

/// A well-typed program. It displays as its syntax tree.
pub struct Program {
    tree: ast::Tree,
    symbols: symbols::Symbols,
    meanings: check::Meanings,
    constants: constant::Constants,
}

/// The program in `source`, or the mistakes of the first stage that finds any, in source order.
pub fn check(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    let program = well_typed(source)?;
    legality::faults(&program).verdict()?;
    Ok(program)
}

/// The first two stages, which are all that a course's checker has.
pub fn check_types(source: &Source) -> Result<(), Vec<Diagnostic>> {
    well_typed(source).map(drop)
}

fn well_typed(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    let tree = parser::parse(source.text()).map_err(|diagnostic| vec![*diagnostic])?;
    let (symbols, meanings, mistakes) = check::check(&tree);
    mistakes.verdict()?;
    let constants = constant::Constants::of(&tree);
    Ok(Program { tree, symbols, meanings, constants })
}
