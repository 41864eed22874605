//! The front ends: source text to a checked syntax tree to ANF.

mod awaited;
pub mod bird;
mod diagnostic;
pub mod kaleidoscope;
pub mod limits;
pub mod minijava;
mod outline;
mod wording;

use smol_str::SmolStr;

pub use diagnostic::{Category, Diagnostic, ErrorFormat, Label, render};

use crate::anf::Span;

/// A word of the source, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}
