//! What is saved of compiled code while the runtime runs. The trampolines of [`entry`](super::entry) write it on the
//! way in, and restore the program from it on the way out.

use core::mem::{MaybeUninit, offset_of};

use super::address::Address;
use super::heap::tables::Tables;
use super::stack::Position;
use super::value::Value;

/// Assembly reads and writes the members.
#[repr(C)]
pub struct Context {
    /// The program's stack pointer, which points at a return address.
    pub program_stack: Address,
    /// The allocation pointer, which is the program's `r15`.
    pub next_free: Address,
    pub kernel_arguments: [usize; 3],
    /// For the write barrier.
    pub tables: Tables,
    /// By hardware number.
    pub registers: [Value; 16],
    pub vector_registers: [u128; 16],
}

pub static mut CONTEXT: MaybeUninit<Context> = MaybeUninit::zeroed();

pub fn context() -> *mut Context {
    (&raw mut CONTEXT).cast()
}

/// Where compiled code called the runtime.
pub fn caller() -> Position {
    // SAFETY: a process has one thread, and compiled code waits while the runtime runs.
    Position::of_call(unsafe { (*context()).program_stack })
}

/// Where `hatch_make_room` saved the general registers.
pub fn registers() -> Address {
    Address(context() as usize + offset_of!(Context, registers))
}
