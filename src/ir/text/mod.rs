//! The IR as text. What is printed parses back, less its sites, so a dump is also a test's input. The reader
//! refuses an object of more than 65,535 fields.

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::Listing;
