//! The front ends: source text to a checked syntax tree to ANF.
//!
//! Each language has a lexer, a parser, name resolution (for MiniJava+, type checking too) and a lowering. Its
//! `analyse` gives a tree even for a wrong program, and its `check` only for a right one.

mod analysis;
mod awaited;
pub mod bird;
mod depth;
mod diagnostic;
pub mod kaleidoscope;
pub mod limits;
pub mod minijava;
mod name;
mod outline;
mod speller;
mod wording;

pub use analysis::Analysis;
pub use diagnostic::{Category, Diagnostic, ErrorFormat, Label, render};
pub use name::Name;
pub use outline::Outline;
pub use speller::Speller;
