//! Reads the tables that a [`Program`] brings, which are trusted to be as [`abi`](crate::runtime::abi) says.

use core::slice;

use super::address::{Address, Region};
use crate::runtime::abi::{Frame, NO_SITE, Name, PARTS_SHIFT, Program, Shape, Site, Table};
use crate::runtime::layout::Header;

impl<T> Table<T> {
    fn items(&self) -> &[T] {
        if self.length == 0 {
            return &[];
        }
        // SAFETY: a table is an aligned array in the image, and those read through here never change.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }
}

/// Where a frame holds live values, at one safepoint.
#[derive(Clone, Copy)]
pub struct StackMap<'a> {
    /// A bit for each register, by hardware number.
    pub registers: u32,
    /// Distances in words from the stack pointer.
    pub slots: &'a [u32],
    /// Where the maps start that have the rest of the slots.
    pub parts: &'a [u32],
}

impl Program {
    pub(super) fn name(&self, name: Name) -> &str {
        let bytes = &self.names.items()[name.start as usize..][..name.length as usize];
        str::from_utf8(bytes).unwrap_or("?")
    }

    pub(super) fn field_name(&self, index: usize) -> &str {
        self.name(self.field_names.items()[index])
    }

    pub(super) fn shape(&self, header: Header) -> Shape {
        self.shapes.items()[header.shape() as usize]
    }

    pub(super) fn site(&self, index: u32) -> Option<&Site> {
        (index != NO_SITE).then(|| &self.sites.items()[index as usize])
    }

    pub(super) fn global_slots(&self) -> Region {
        Address(self.globals.start as usize).region(self.globals.length)
    }

    /// The frame descriptor for the byte of code at `address`, if that is compiled code.
    pub(super) fn frame_at(&self, address: usize) -> Option<&Frame> {
        let offset = address.checked_sub(self.code.start as usize)?;
        let frames = self.frames.items();
        frames.get(frames.partition_point(|frame| frame.end as usize <= offset))
    }

    pub(super) fn stack_map(&self, start: u32) -> StackMap<'_> {
        let map = &self.roots.items()[start as usize..];
        let (slots, rest) = map[2..].split_at(map[1] as usize);
        let registers = map[0] % (1 << PARTS_SHIFT);
        let part_count = (map[0] >> PARTS_SHIFT) as usize;
        StackMap { registers, slots, parts: &rest[..part_count] }
    }
}
