//! Memory from the kernel, for a runtime that has no allocator: a mapping, and a growable array in one.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Range};
use core::ptr::NonNull;
use core::slice;

use super::sys::{self, Access, Advice, PAGE_BYTES};

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// Zeroed pages, which cost nothing until they are touched.
pub struct Mapping {
    start: usize,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Result<Mapping, OutOfMemory> {
        Mapping::with_access(bytes, Access::ReadWrite)
    }

    fn with_access(bytes: usize, access: Access) -> Result<Mapping, OutOfMemory> {
        let bytes = bytes.max(1).checked_next_multiple_of(PAGE_BYTES).ok_or(OutOfMemory)?;
        sys::map(bytes, access).map(|start| Mapping { start, bytes }).map_err(|_| OutOfMemory)
    }

    /// `extra` bytes, and as much of `bytes` as the kernel grants, which is at least `least`.
    pub fn at_most(
        mut bytes: usize,
        least: usize,
        extra: usize,
        access: Access,
    ) -> Result<Mapping, OutOfMemory> {
        loop {
            match Mapping::with_access(bytes.max(least).saturating_add(extra), access) {
                Err(OutOfMemory) if bytes > least => bytes /= 2,
                result => return result,
            }
        }
    }

    /// Makes every page that `range` touches writable, in a mapping that was made with no access.
    pub fn commit(&self, range: Range<usize>) -> Result<(), OutOfMemory> {
        let start = range.start.max(self.start) / PAGE_BYTES * PAGE_BYTES;
        let end = range.end.min(self.range().end).next_multiple_of(PAGE_BYTES);
        // SAFETY: the pages are this mapping's, and keep their contents.
        unsafe { sys::protect(start, end - start, Access::ReadWrite) }.map_err(|_| OutOfMemory)
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    /// Gives advice on the whole pages of this mapping that lie within `range`.
    ///
    /// # Safety
    /// For [`Advice::DontNeed`], `range` must hold nothing that is still wanted.
    unsafe fn advise(&self, range: Range<usize>, advice: Advice) {
        let start = range.start.max(self.start).next_multiple_of(PAGE_BYTES);
        let end = range.end.min(self.range().end) / PAGE_BYTES * PAGE_BYTES;
        if start < end {
            // SAFETY: the pages are this mapping's; the caller answers for their contents.
            unsafe { sys::advise(start, end - start, advice) }
        }
    }

    /// Asks for huge pages in `range`: one fault then does the work of 512, but takes as much memory.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        // SAFETY: this advice keeps the contents.
        unsafe { self.advise(range, Advice::HugePages) }
    }

    /// Gives the memory behind `range` back to the kernel, which zeroes its whole pages.
    pub fn release(&mut self, range: Range<usize>) {
        // SAFETY: to its owner, this is no more than a store of zeros.
        unsafe { self.advise(range, Advice::DontNeed) }
    }

    /// Makes any access to the first `bytes`, which are whole pages, a fault.
    pub fn guard(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        // SAFETY: the pages are this mapping's, and nothing borrows them.
        unsafe { sys::protect(self.start, bytes.min(self.bytes), Access::None) }.map_err(|_| OutOfMemory)
    }

    fn double(&mut self) -> Result<(), OutOfMemory> {
        // SAFETY: the pages are this mapping's, and nothing borrows them.
        self.start =
            unsafe { sys::remap(self.start, self.bytes, 2 * self.bytes) }.map_err(|_| OutOfMemory)?;
        self.bytes *= 2;
        Ok(())
    }

    /// The bytes, for the rest of the process's life.
    pub fn leak(self) -> &'static mut [u8] {
        let mapping = core::mem::ManuallyDrop::new(self);
        // SAFETY: the pages are initialised, never unmapped, and have no other owner.
        unsafe { slice::from_raw_parts_mut(mapping.start as *mut u8, mapping.bytes) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are this mapping's, and nothing borrows them.
        unsafe { sys::unmap(self.start, self.bytes) }
    }
}

/// A `Vec` of small items, whose growth can fail.
pub struct List<T> {
    mapping: Option<Mapping>,
    length: usize,
    items: PhantomData<T>,
}

impl<T: Copy> List<T> {
    pub const fn new() -> List<T> {
        List { mapping: None, length: 0, items: PhantomData }
    }

    pub fn push(&mut self, item: T) -> Result<(), OutOfMemory> {
        match &mut self.mapping {
            None => self.mapping = Some(Mapping::new(size_of::<T>())?),
            Some(mapping) if (self.length + 1) * size_of::<T>() > mapping.bytes => mapping.double()?,
            Some(_) => {}
        }
        // SAFETY: the mapping has room for one more item.
        unsafe { self.start().add(self.length).write(item) };
        self.length += 1;
        Ok(())
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.length -= 1;
        Some(last)
    }

    /// Empties the list, and lets go of its memory if that is over a megabyte.
    pub fn clear(&mut self) {
        self.length = 0;
        self.mapping.take_if(|mapping| mapping.bytes > MB);
    }

    fn start(&self) -> *mut T {
        self.mapping.as_ref().map_or(NonNull::dangling().as_ptr(), |mapping| mapping.start as *mut T)
    }
}

impl<T: Copy> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `push` wrote the first `length` items.
        unsafe { slice::from_raw_parts(self.start(), self.length) }
    }
}

impl<T: Copy> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: `push` wrote the first `length` items.
        unsafe { slice::from_raw_parts_mut(self.start(), self.length) }
    }
}
