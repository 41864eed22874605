//! Register allocation on SSA form (Hack, 2007): spill until no point needs more registers than there are, then
//! colour.
//!
//! A classic allocator alternates between the two, since colouring an arbitrary graph may fail. But the
//! interference graph of an SSA program is chordal, and so can always be coloured with as many registers as there
//! are values live at once. Spilling first also keeps that graph linear in the function's size.
//!
//! No node is precoloured. Where an instruction needs particular registers, as a call does, `emit` puts a parallel
//! copy around it, and the colouring tries to make that copy empty.

mod affinity;
mod coalesce;
mod colour;
mod interference;
mod live_set;
mod liveness;
mod slots;
mod spill;

use la_arena::ArenaMap;

pub use interference::Interference;
pub use live_set::{LiveSet, Trie};
pub use liveness::Liveness;
pub use slots::Interval;
pub use spill::{Cause, Spill};

use super::machine::{Function, Virtual};
use super::x86::{Address, Operand, RSP, Register};
use crate::ir::id;
use crate::runtime::layout::WORD;

/// A word of the stack frame. Only its index is ever used.
pub enum FrameWord {}

pub struct Allocation {
    /// What is never used has neither a register nor a slot.
    pub registers: ArenaMap<Virtual, Register>,
    /// Words from the stack pointer.
    pub slots: ArenaMap<Virtual, u32>,
    pub live_registers: Liveness,
    /// Which words of the frame hold values that the collector must see.
    pub live_roots: Liveness<FrameWord>,
    /// The rest is kept for explanations.
    pub spills: Vec<Spill>,
    pub interference: Interference,
    pub slot_intervals: Vec<Interval>,
}

/// Adds spill code to `function`, and finds a place for each of its virtual registers and slots.
pub fn allocate(function: &mut Function) -> Allocation {
    // 1. Lower the register pressure, by keeping some values in stack slots for part of their lives.
    let spills = spill::spill(function);

    // 2. Give a register to each value that is left.
    let live_registers = Liveness::new(function, |data| !data.is_slot);
    let interference = Interference::new(function, &live_registers);
    let registers = colour::colour(function, &live_registers, &interference);

    // 3. Give a word of the frame to each slot.
    let slot_intervals = slots::live_intervals(function);
    let slots = slots::assign(function, &slot_intervals);

    // 4. Find which of those words are roots at each point, for the stack maps.
    let traced = slots.iter().filter(|&(slot, _)| function.virtuals[slot].is_traced);
    let words = traced.map(|(slot, &word)| (slot, id(word as usize))).collect();
    let live_roots = Liveness::of_locations(function, words);

    Allocation { registers, slots, live_registers, live_roots, spills, interference, slot_intervals }
}

impl Allocation {
    pub fn frame_bytes(&self, function: &Function) -> u32 {
        let end = |(slot, &word): (Virtual, &u32)| {
            word * WORD as u32 + function.virtuals[slot].width().bytes() as u32
        };
        self.slots.iter().map(end).max().unwrap_or(0)
    }

    /// The register or the word of the frame in which `value` is kept, if it is ever used.
    pub fn location(&self, value: Virtual) -> Option<Operand> {
        let slot = || self.slots.get(value).map(|&word| Address::at(RSP, (word * WORD as u32) as i32).into());
        self.registers.get(value).map(|&register| register.into()).or_else(slot)
    }
}
