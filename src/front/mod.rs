//! The front ends: source text to a checked syntax tree to ANF.

mod awaited;
pub mod bird;
mod diagnostic;
pub mod kaleidoscope;
pub mod limits;
pub mod minijava;
mod name;
mod outline;
mod speller;
mod wording;

pub use diagnostic::{Category, Diagnostic, ErrorFormat, Label, render};
pub use name::Name;
