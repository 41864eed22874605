//! The front end of MiniJava+. Three stages can reject a program, and only the first that does is
//! reported: `parser`, `check` (names and types) and `legality` (Java's further rules). `lower` turns what
//! passes into ANF. `docs/minijava.md` describes the language.

pub mod ast;
mod check;
mod constant;
mod legality;
mod lexer;
mod lower;
mod mistake;
mod outline;
mod parser;
pub mod symbols;

pub use super::limits::NESTING_LIMIT;
pub use check::Meanings;
pub use lexer::comments;
pub use lower::lower;

use super::{Analysis, Diagnostic};
use crate::anf::Source;

/// It displays as its syntax tree.
pub struct Program {
    pub tree: ast::Tree,
    pub symbols: symbols::Symbols,
    pub meanings: Meanings,
    /// Empty unless the program is well typed.
    constants: constant::Constants,
}

/// The program in `source`, or the mistakes of the first stage that finds any, in source order.
pub fn check(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    analyse(source).accepted()
}

/// The first two stages, which are all that a course's checker has.
pub fn check_types(source: &Source) -> Result<(), Vec<Diagnostic>> {
    analyse_types(source).accepted().map(drop)
}

/// The errors are those of the first stage that finds any. Names and types are resolved even after a syntax error.
/// Where the parser lacked a name or an operand, the tree has a name with no letters.
pub fn analyse(source: &Source) -> Analysis<Program> {
    let Analysis { mut program, mut errors } = analyse_types(source);
    if errors.is_empty() {
        program.constants = constant::Constants::of(&program.tree);
        errors = legality::faults(&program).in_source_order();
    }
    Analysis { program, errors }
}

fn analyse_types(source: &Source) -> Analysis<Program> {
    let (tree, syntax_errors) = parser::parse(source.text());
    let (symbols, meanings, violations) = check::check(&tree);
    // A repaired tree is only a guess, so what is wrong with its types may not be the author's doing.
    let errors = if syntax_errors.is_empty() { violations.in_source_order() } else { syntax_errors };
    Analysis { program: Program { tree, symbols, meanings, constants: Default::default() }, errors }
}
