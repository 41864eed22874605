//! The calling convention, and which registers are for what. Every register is caller-saved: none survives a call.
//! Arguments that find no register go through a
//! global area, which the callee empties at once, so every tail call is a jump.

use super::x86::{Class, R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, Register};
use crate::ir::MOST_RESULTS;

/// The next free byte of the nursery.
pub const HEAP: Register = R15;
/// Never allocated, so that any one machine instruction may use them on its way.
pub const SCRATCH: Register = R11;
pub const SSE_SCRATCH: Register = Register::xmm(15);
/// For a parallel copy in which vectors trade places, since that may need `SSE_SCRATCH` too.
pub const VECTOR_SCRATCH: Register = Register::xmm(14);
/// Holds the table index of an indirect call, or the address of a C function.
pub const CALL_TARGET: Register = RAX;

/// In order of preference.
const GENERAL: [Register; 13] = [RAX, RCX, RDX, RSI, RDI, RBX, R8, R9, R10, RBP, R14, R13, R12];
const SSE: [Register; 14] = {
    let mut registers = [RAX; 14];
    let mut number = 0;
    while number < registers.len() {
        registers[number] = Register::xmm(number as u8);
        number += 1;
    }
    registers
};

pub fn allocatable(class: Class) -> &'static [Register] {
    if class == Class::Sse { &SSE } else { &GENERAL }
}

/// Where a value crosses a call.
#[derive(Clone, Copy)]
pub enum Passed {
    In(Register),
    /// At this word of the global area.
    InArea(usize),
}

/// The first arguments are where C has them, so that calling the runtime needs no shuffle.
pub const ARGUMENTS: [Register; 10] = [RDI, RSI, RDX, RCX, R8, R9, R10, RBX, RBP, R12];
const RESULTS: [Register; MOST_RESULTS] = [RAX, RDX, RCX, RSI, RDI, R8];

pub fn arguments(classes: impl Iterator<Item = Class>) -> impl Iterator<Item = Passed> {
    assign(classes, &ARGUMENTS)
}

pub fn results(classes: impl Iterator<Item = Class>) -> impl Iterator<Item = Passed> {
    assign(classes, &RESULTS)
}

fn assign(
    classes: impl Iterator<Item = Class>,
    general: &'static [Register],
) -> impl Iterator<Item = Passed> {
    let (mut general, mut sse, mut area) = (general.iter(), SSE[..8].iter(), 0..);
    classes.map(move |class| match if class == Class::Sse { sse.next() } else { general.next() } {
        Some(&register) => Passed::In(register),
        None => Passed::InArea(area.next().unwrap_or_default()),
    })
}
