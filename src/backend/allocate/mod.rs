//! Register allocation: spill until no point needs more registers than there are, then colour.
//!
//! Spilling first keeps the interference graph linear in the function's size, and because the code is in SSA
//! form, colouring it cannot fail. Where an instruction needs particular registers, it gets a parallel copy
//! at emission, and the colouring tries to make that copy empty.

mod colour;
mod live_set;
mod liveness;
mod next_use;
mod prune;
mod slots;
mod spill;

use la_arena::ArenaMap;

pub use colour::Interference;
pub use live_set::{LiveSet, Part};
pub use liveness::Liveness;
pub use slots::lifetimes;
pub use spill::{Cause, Spill};

use super::machine::{Function, Virtual};
use super::x86::Register;
use crate::ir::id;

pub enum FrameWord {}

pub struct Allocation {
    /// What is never used has neither a register nor a slot.
    pub registers: ArenaMap<Virtual, Register>,
    /// Words from the stack pointer.
    pub slots: ArenaMap<Virtual, u32>,
    pub live_registers: Liveness,
    /// Which words of the frame hold values that the collector must see.
    pub live_roots: Liveness<FrameWord>,
    pub spills: Vec<Spill>,
}

pub fn allocate(function: &mut Function) -> Allocation {
    let cfg = function.cfg();
    let spills = spill::spill(function, &cfg);
    prune::prune_params(function, &cfg);
    function.sweep();
    let live_registers = Liveness::new(function, |data| !data.is_slot);
    let registers = colour::colour(function, &live_registers);
    let slots = slots::assign(function);
    let traced = slots.iter().filter(|&(slot, _)| function.virtuals[slot].is_traced);
    let live_roots =
        Liveness::of_homes(function, traced.map(|(slot, &word)| (slot, id(word as usize))).collect());
    Allocation { registers, slots, live_registers, live_roots, spills }
}
