//! The stack that compiled code runs on, and the stack walk that finds the collector's roots and an error's trace.
//!
//! There are no frame pointers. Each step of the walk goes like this:
//!
//! 1. A return address is looked up in the frame table, which gives a frame descriptor.
//! 2. The descriptor's stack map says which slots of the frame hold values. Its site says where in the source it is.
//! 3. The descriptor's size leads over the frame, to the next return address.
//!
//! The walk ends at a return address that is not in compiled code.

use core::cell::Cell;

use super::address::{Address, Region};
use super::heap::Roots;
use super::heap::tables::ones;
use super::image::StackMap;
use super::memory::{KB, Mapping, OutOfMemory};
use super::sys::{Access, PAGE_BYTES};
use crate::runtime::abi::{GUARD_BYTES, Program};
use crate::runtime::layout::WORD;

/// The bytes below the stack that may not be touched. It is a page more than a frame may skip.
const GUARD: usize = GUARD_BYTES + PAGE_BYTES;

const CACHE_ENTRIES: usize = 128;
/// Only deep recursion goes far enough for a huge page to pay, so this much of the top has small ones.
const ON_SMALL_PAGES: usize = 512 * KB;
/// Where the stack is committed as it grows, it grows by at least this much.
const LEAST_GROWTH: usize = 128 * KB;

pub struct Stack {
    mapping: Mapping,
    /// The lowest address that is writable.
    committed: usize,
    program: &'static Program,
    /// A direct-mapped cache of the frame table, by a hash of the address. A stack has few distinct ones.
    cache: [Cell<Descriptor>; CACHE_ENTRIES],
}

/// What a walk needs from a row of the frame table.
#[derive(Clone, Copy)]
struct Descriptor {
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
        mapping.prefer_huge_pages(mapping.range().start + GUARD..mapping.range().end - ON_SMALL_PAGES);
        let unused = Descriptor {
            after: usize::MAX,
            words: 0,
            site: 0,
            map: StackMap { registers: 0, slots: &[], parts: &[] },
        };
        let mut stack =
            Stack { mapping, committed, program, cache: core::array::from_fn(|_| Cell::new(unused)) };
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
        let ahead = ((self.top().0 - address) / 2).max(LEAST_GROWTH);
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
            let descriptor = self.descriptor(position.after)?;
            let return_slot = position.stack_pointer + descriptor.words as usize;
            next = usable.contains(&return_slot.0).then(|| Position::of_call(return_slot));
            Some(descriptor.site)
        })
    }

    #[inline(always)]
    fn descriptor(&self, after: usize) -> Option<Descriptor> {
        let entry = &self.cache[after / 2 % CACHE_ENTRIES];
        if entry.get().after != after {
            entry.set(self.look_up(after)?);
        }
        Some(entry.get())
    }

    /// Visits the slots of a stack map that has parts.
    #[cold]
    fn visit_whole(&self, map: StackMap, frame: Address, visit: &mut impl FnMut(Address)) {
        map.slots.iter().for_each(|&slot| visit(frame + slot as usize));
        map.parts.iter().for_each(|&start| self.visit_whole(self.program.stack_map(start), frame, visit));
    }

    #[cold]
    fn look_up(&self, after: usize) -> Option<Descriptor> {
        let frame = self.program.frame_at(after.checked_sub(1)?)?;
        Some(Descriptor {
            after,
            words: frame.size / WORD as u32,
            site: frame.site,
            map: self.program.stack_map(frame.roots),
        })
    }
}

/// The root set of a program that has called the runtime.
pub struct ProgramRoots<'a> {
    pub stack: &'a Stack,
    pub position: Position,
    /// Where the general registers are saved, by hardware number.
    pub registers: Address,
    /// Values that the runtime itself holds.
    pub held: [Region; 2],
}

impl Roots for ProgramRoots<'_> {
    #[inline(always)]
    fn for_each(&mut self, mut visit: impl FnMut(Address)) {
        // 1. The registers, the runtime's own values, and the globals.
        let mut position = self.position;
        let registers =
            self.stack.descriptor(position.after).map_or(0, |descriptor| descriptor.map.registers);
        let registers = ones(registers.into()).map(|number| self.registers + number);
        let regions = self.held.into_iter().chain([self.stack.program.global_slots()]);
        for slot in registers.chain(regions.flat_map(Region::slots)) {
            visit(slot);
        }
        // 2. The frames, innermost first.
        while let Some(descriptor) = self.stack.descriptor(position.after) {
            if !descriptor.map.parts.is_empty() {
                self.stack.visit_whole(descriptor.map, position.stack_pointer, &mut visit);
                position = Position::of_call(position.stack_pointer + descriptor.words as usize);
                continue;
            }
            // In a recursion the descriptor stays the same, and the next frame is found without waiting for a load.
            while position.after == descriptor.after {
                for &slot in descriptor.map.slots {
                    visit(position.stack_pointer + slot as usize);
                }
                position = Position::of_call(position.stack_pointer + descriptor.words as usize);
            }
        }
    }

    fn stack_bytes(&self) -> usize {
        Region { start: self.position.stack_pointer, end: self.stack.top() }.bytes()
    }
}
