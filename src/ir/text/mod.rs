//! The IR as text: the format of `.ir` files, which `docs/ir.md` defines.
//!
//! What is printed reads back as a program that behaves the same. Only the sites are lost: those of a program that has
//! been read point into its IR text.
//!
//! Files are kept, so the format may only grow. A change that would give an existing file another meaning, or none,
//! needs a new [`VERSION`].

mod parse;
mod print;

pub use parse::{ParseError, ParseErrors, Suggest, parse, parse_program};
pub use print::Listing;

/// The version of the format that is printed, and the only one that is read.
pub const VERSION: u32 = 1;
