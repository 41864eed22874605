//! The memory that processes hold. All of a program's processes share one pair of limits, so the one that runs
//! may take what the others leave.

use std::ops::{Add, Div, Sub};

/// In bytes.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub stack: usize,
    pub heap: usize,
}

impl Footprint {
    pub fn fits_in(self, room: Footprint) -> bool {
        self.stack <= room.stack && self.heap <= room.heap
    }
}

impl Add for Footprint {
    type Output = Footprint;

    fn add(self, other: Footprint) -> Footprint {
        Footprint { stack: self.stack + other.stack, heap: self.heap + other.heap }
    }
}

/// Stops at zero.
impl Sub for Footprint {
    type Output = Footprint;

    fn sub(self, other: Footprint) -> Footprint {
        Footprint {
            stack: self.stack.saturating_sub(other.stack),
            heap: self.heap.saturating_sub(other.heap),
        }
    }
}

impl Div<usize> for Footprint {
    type Output = Footprint;

    fn div(self, parts: usize) -> Footprint {
        Footprint { stack: self.stack / parts, heap: self.heap / parts }
    }
}

/// The bytes that `items` holds on to.
pub fn held_by<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}
