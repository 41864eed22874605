//! A whole program as one list of instructions and data, from which both the NASM text and the ELF object are made.

mod dwarf;
mod elf;
mod nasm;
mod relax;
mod source_map;

pub use elf::object_file;
pub use source_map::SourceMap;

use super::label::{Label, Labels};
use super::x86::Instruction;
use crate::ir::Site;

/// What holds as an instruction starts. The runtime's frame table has this for return addresses, and DWARF
/// for every instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub site: Site,
    pub frame_bytes: u32,
}

/// A number in a table.
#[derive(Clone, Copy, Debug)]
pub enum Datum {
    Number(i64),
    Address(Label),
    /// From the second label to the first, both in the code.
    Distance(Label, Label),
}

#[derive(Clone, Debug)]
pub enum Item {
    Label(Label),
    Instruction(Instruction, Context),
    Comment(String),
    Align(u32),
    Quads(Vec<Datum>),
    Longs(Vec<Datum>),
    Bytes(Vec<u8>),
    /// So many zero bytes: all that the zeroed section holds.
    Space(usize),
}

/// A whole program. It displays as NASM.
#[derive(Default)]
pub struct Assembly {
    pub labels: Labels,
    pub code: Vec<Item>,
    pub constants: Vec<Item>,
    pub zeroed: Vec<Item>,
    pub source_map: SourceMap,
}
