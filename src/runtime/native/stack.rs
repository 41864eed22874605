//! The stack that compiled code runs on, and the walk over its frames that finds roots and stack traces.
//!
//! There are no frame pointers. A return address names a row of the frame table, the row gives the frame's
//! size, and that leads to the next return address. The outermost one is not in compiled code.

use core::cell::Cell;

use super::address::{Address, Span};
use super::heap::Roots;
use super::heap::tables::ones;
use super::image::StackMap;
use super::memory::{KB, Mapping, OutOfMemory};
use super::sys::{Access, PAGE_BYTES};
use crate::runtime::abi::{GUARD_BYTES, Program};
use crate::runtime::layout::WORD;

/// A page more than a frame may skip.
const GUARD: usize = GUARD_BYTES + PAGE_BYTES;

pub struct Stack {
    mapping: Mapping,
    /// The lowest address that is writable.
    committed: usize,
    program: &'static Program,
    /// Rows that were looked up lately, by a hash of their address. A stack has few distinct ones.
    recent: [Cell<Row>; 128],
}

/// What a walk needs from a row of the frame table.
#[derive(Clone, Copy)]
struct Row {
    /// The address just after the code that it was looked up for.
    after: usize,
    words: u32,
    site: u32,
    map: StackMap<'static>,
}

/// Where compiled code has stopped.
#[derive(Clone, Copy)]
pub struct Position {
    /// An address just after some byte of the current instruction, as a return address is.
    after: usize,
    stack_pointer: Address,
}

impl Position {
    /// In the call whose return address is at `slot`.
    pub fn of_call(slot: Address) -> Position {
        Position { after: slot.load().0 as usize, stack_pointer: slot + 1 }
    }

    pub fn of_instruction(address: usize, stack_pointer: Address) -> Position {
        Position { after: address + 1, stack_pointer }
    }
}

impl Stack {
    /// If it has no access `at_first`, faults make it [grow](Stack::grow_to).
    pub fn new(limit: usize, at_first: Access, program: &'static Program) -> Result<Stack, OutOfMemory> {
        let mut mapping = Mapping::at_most(limit, PAGE_BYTES, GUARD, at_first)?;
        mapping.guard(GUARD)?;
        let committed =
            if at_first == Access::None { mapping.range().end } else { mapping.range().start + GUARD };
        // Only deep recursion goes far enough for a huge page to pay.
        mapping.prefer_huge_pages(mapping.range().start + GUARD..mapping.range().end - 512 * KB);
        let unused = Row {
            after: usize::MAX,
            words: 0,
            site: 0,
            map: StackMap { registers: 0, slots: &[], parts: &[] },
        };
        let mut stack =
            Stack { mapping, committed, program, recent: core::array::from_fn(|_| Cell::new(unused)) };
        if at_first == Access::None {
            stack.grow_to(stack.top().0 - WORD)?;
        }
        Ok(stack)
    }

    /// Commits the stack down to `address`, which [is beyond it](Stack::is_beyond), and half as far again.
    pub fn grow_to(&mut self, address: usize) -> Result<(), OutOfMemory> {
        let lowest = self.mapping.range().start + GUARD;
        if address < lowest {
            return Err(OutOfMemory);
        }
        let ahead = ((self.top().0 - address) / 2).max(128 * KB);
        let start = address.saturating_sub(ahead).max(lowest) / PAGE_BYTES * PAGE_BYTES;
        self.mapping.commit(start..self.committed)?;
        self.committed = start;
        Ok(())
    }

    pub fn top(&self) -> Address {
        Address(self.mapping.range().end)
    }

    /// In bytes. It is less than was asked for if the kernel would not map that.
    pub fn limit(&self) -> usize {
        self.mapping.range().len() - GUARD
    }

    /// Whether `address` is in the guard, or in the part that is not yet committed.
    pub fn is_beyond(&self, address: usize) -> bool {
        (self.mapping.range().start..self.committed).contains(&address)
    }

    /// The site of each frame, innermost first, as an index into [`Program::sites`]. After a fault the stack
    /// pointer may be anywhere, so this walk checks that it stays on the stack.
    pub fn sites(&self, position: Position) -> impl Iterator<Item = u32> + Clone {
        let usable = self.committed..self.top().0;
        let mut next = Some(position);
        core::iter::from_fn(move || {
            let position = next?;
            let row = self.row(position.after)?;
            let return_slot = position.stack_pointer + row.words as usize;
            next = usable.contains(&return_slot.0).then(|| Position::of_call(return_slot));
            Some(row.site)
        })
    }

    #[inline(always)]
    fn row(&self, after: usize) -> Option<Row> {
        let recent = &self.recent[after / 2 % self.recent.len()];
        if recent.get().after != after {
            recent.set(self.look_up(after)?);
        }
        Some(recent.get())
    }

    #[cold]
    fn visit_whole(&self, map: StackMap, frame: Address, visit: &mut impl FnMut(Address)) {
        map.slots.iter().for_each(|&slot| visit(frame + slot as usize));
        map.parts.iter().for_each(|&start| self.visit_whole(self.program.stack_map(start), frame, visit));
    }

    #[cold]
    fn look_up(&self, after: usize) -> Option<Row> {
        let frame = self.program.frame_at(after.checked_sub(1)?)?;
        Some(Row {
            after,
            words: frame.size / WORD as u32,
            site: frame.site,
            map: self.program.stack_map(frame.roots),
        })
    }
}

/// All the roots of a program that has called the runtime.
pub struct ProgramRoots<'a> {
    pub stack: &'a Stack,
    pub position: Position,
    /// Where the general registers are saved, by hardware number.
    pub registers: Address,
    /// Values that the runtime itself holds.
    pub held: [Span; 2],
}

impl Roots for ProgramRoots<'_> {
    #[inline(always)]
    fn for_each(&mut self, mut visit: impl FnMut(Address)) {
        let mut position = self.position;
        let registers = self.stack.row(position.after).map_or(0, |row| row.map.registers);
        let registers = ones(registers.into()).map(|number| self.registers + number);
        let spans = self.held.into_iter().chain([self.stack.program.global_slots()]);
        for slot in registers.chain(spans.flat_map(Span::slots)) {
            visit(slot);
        }
        while let Some(row) = self.stack.row(position.after) {
            if !row.map.parts.is_empty() {
                self.stack.visit_whole(row.map, position.stack_pointer, &mut visit);
                position = Position::of_call(position.stack_pointer + row.words as usize);
                continue;
            }
            // In a recursion the row stays the same, and the next frame is found without waiting for a load.
            while position.after == row.after {
                for &slot in row.map.slots {
                    visit(position.stack_pointer + slot as usize);
                }
                position = Position::of_call(position.stack_pointer + row.words as usize);
            }
        }
    }

    fn stack_bytes(&self) -> usize {
        Span { start: self.position.stack_pointer, end: self.stack.top() }.bytes()
    }
}
