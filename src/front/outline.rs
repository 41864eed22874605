//! The form in which every syntax tree prints: a node on each line, with its parts indented below it.

use std::fmt::{self, Formatter};

/// Deeper lines give their depth as a number, which keeps the output linear in the program's size.
const DEEPEST_INDENT: usize = 40;

/// A syntax tree, whose functions can be printed one by one.
pub trait Outline {
    /// The name of each function, as a stack trace has it, and its part of the outline. In source order.
    fn function_outlines(&self) -> Vec<(String, String)>;
}

pub fn write_outline_line(out: &mut Formatter, depth: usize, heading: &str) -> fmt::Result {
    write!(out, "{:1$}", "", 2 * depth.min(DEEPEST_INDENT))?;
    if depth > DEEPEST_INDENT {
        write!(out, "[{depth}] ")?;
    }
    writeln!(out, "{heading}")
}
