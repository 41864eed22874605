//! The front ends: source text to a checked syntax tree to ANF.

pub mod bird;
mod diagnostic;

pub use diagnostic::{Diagnostic, ErrorFormat, Label, render};
