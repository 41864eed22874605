//! Register allocation: spill until no point needs more registers than there are, then colour.
//!
//! Spilling first keeps the interference graph linear in the function's size, and because the code is in SSA
//! form, colouring it cannot fail. Where an instruction needs particular registers, it gets a parallel copy
//! at emission, and the colouring tries to make that copy empty.

mod colour;
mod liveness;
mod next_use;
mod prune;
mod slots;
mod spill;

use la_arena::ArenaMap;

pub use colour::Interference;
pub use liveness::Liveness;
pub use spill::{Cause, Spill};

use super::machine::{Function, Virtual};
use super::x86::Register;

pub struct Allocation {
    /// What is never used has neither a register nor a slot.
    pub registers: ArenaMap<Virtual, Register>,
    /// Words from the stack pointer.
    pub slots: ArenaMap<Virtual, u32>,
    pub live_registers: Liveness,
    pub live_slots: Liveness,
    pub spills: Vec<Spill>,
}

pub fn allocate(function: &mut Function) -> Allocation {
    let cfg = function.cfg();
    let spills = spill::spill(function, &cfg);
    prune::prune_params(function, &cfg);
    function.sweep();
    let live_registers = Liveness::new(function, &cfg, |data| !data.is_slot);
    let live_slots = Liveness::new(function, &cfg, |data| data.is_slot);
    let registers = colour::colour(function, &live_registers);
    let slots = slots::assign(function, &live_slots);
    Allocation { registers, slots, live_registers, live_slots, spills }
}
