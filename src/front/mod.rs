//! The front ends: source text to a checked syntax tree to ANF.
