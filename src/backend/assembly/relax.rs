//! Branch relaxation: makes each jump as short as it can be.
//!
//! A short jump takes two bytes and reaches 127 ahead or 128 back. But how far a jump has to reach depends on the
//! sizes of the jumps that it passes over. So all start short, and they only ever grow, until each one reaches.

use la_arena::ArenaMap;

use super::Context;
use crate::backend::label::Label;
use crate::backend::x86::Mnemonic;
use crate::backend::x86::encode::{Patch, branch_opcode};

/// A stretch of code. Only the sizes of jumps and of padding depend on the layout.
pub enum Piece {
    Label(Label),
    /// That of the next instruction.
    Context(Context),
    Fixed {
        length: usize,
        patches: Vec<Patch>,
    },
    Branch {
        mnemonic: Mnemonic,
        target: Label,
        is_short: bool,
    },
    Align(usize),
}

impl Piece {
    /// In bytes, if it starts at `offset`.
    pub fn length(&self, offset: usize) -> usize {
        match *self {
            Piece::Label(_) | Piece::Context(_) => 0,
            Piece::Fixed { length, .. } => length,
            Piece::Branch { is_short: true, .. } => 2,
            Piece::Branch { mnemonic, .. } => branch_opcode(mnemonic, false).len() + 4,
            Piece::Align(bytes) => offset.next_multiple_of(bytes) - offset,
        }
    }
}

/// Sets `is_short` rightly in every jump that starts with it set, and gives each label's offset.
pub fn relax(pieces: &mut [Piece]) -> ArenaMap<Label, usize> {
    let mut labels = ArenaMap::new();
    loop {
        // 1. Lay the code out with the sizes as they are.
        let mut offset = 0;
        let mut short_jumps = Vec::new();
        for piece in pieces.iter_mut() {
            offset += piece.length(offset);
            match piece {
                Piece::Label(label) => _ = labels.insert(*label, offset),
                Piece::Branch { target, is_short, .. } if *is_short => {
                    short_jumps.push((offset, *target, is_short))
                }
                _ => {}
            }
        }
        // 2. Lengthen the short jumps that do not reach. That moves the code after them, so go round again.
        short_jumps.retain(|&(end, target, _)| i8::try_from(labels[target] as i64 - end as i64).is_err());
        if short_jumps.is_empty() {
            return labels;
        }
        for (_, _, is_short) in short_jumps {
            *is_short = false;
        }
    }
}
