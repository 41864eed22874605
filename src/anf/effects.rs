//! Side effects: what an operation may do besides giving its result. Passes ask this before they remove or move one.

use std::ops::{BitOr, BitOrAssign};

use super::{Atom, Op, Place, Rep, VectorOp};

/// A set of *alias classes* of mutable memory: accesses in different classes never touch the same cell. This is
/// type-based alias analysis. Tuple elements are classed by index, array items by representation, and fields and
/// globals by identity. There are only 64 classes, so in a large program several share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cells(u64);

impl Cells {
    pub const CLASSES: usize = u64::BITS as usize;
    pub const NONE: Cells = Cells(0);
    pub const ALL: Cells = Cells(u64::MAX);

    /// The classes are numbered: those of elements, those of items, and then those that fields and globals share.
    const ELEMENT_CLASSES: u32 = 16;
    const ITEM_CLASSES: u32 = 3;
    const FIRST_NAMED_CLASS: u32 = Self::ELEMENT_CLASSES + Self::ITEM_CLASSES;

    /// The classes that `place`, with these operands, may be in.
    pub fn of(place: Place, args: &[Atom]) -> Cells {
        let named_classes = u64::BITS - Self::FIRST_NAMED_CLASS;
        let class = match place {
            // A capture never changes.
            Place::Capture(_) => return Cells::NONE,
            Place::Element(_) => match args[1] {
                Atom::Int(index) => index.rem_euclid(Self::ELEMENT_CLASSES.into()) as u32,
                _ => return Cells((1 << Self::ELEMENT_CLASSES) - 1),
            },
            Place::Item(Rep::Value) => Self::ELEMENT_CLASSES,
            Place::Item(Rep::Bool) => Self::ELEMENT_CLASSES + 1,
            Place::Item(_) => Self::ELEMENT_CLASSES + 2,
            Place::Field(field, _) => Self::FIRST_NAMED_CLASS + field.into_raw().into_u32() % named_classes,
            Place::Global(global) => u64::BITS - 1 - global.into_raw().into_u32() % named_classes,
        };
        Cells(1 << class)
    }

    pub fn overlaps(self, other: Cells) -> bool {
        self.0 & other.0 != 0
    }

    pub fn classes(self) -> impl Iterator<Item = usize> {
        let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.0), without_lowest)
            .take_while(|&bits| bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }
}

impl BitOr for Cells {
    type Output = Cells;

    fn bitor(self, other: Cells) -> Cells {
        Cells(self.0 | other.0)
    }
}

/// Running out of memory or stack is not an effect: the languages leave open when that happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads: Cells,
    pub writes: Cells,
    /// Makes an object with an identity of its own.
    pub allocates: bool,
    /// May fail, or never return.
    pub may_stop: bool,
    /// Prints, reads input, sleeps, or deals with another process.
    pub interacts: bool,
}

impl Effects {
    pub const NONE: Effects = Effects {
        reads: Cells::NONE,
        writes: Cells::NONE,
        allocates: false,
        may_stop: false,
        interacts: false,
    };
    pub const ANY: Effects =
        Effects { reads: Cells::ALL, writes: Cells::ALL, allocates: true, may_stop: true, interacts: true };
    pub const MAY_STOP: Effects = Effects { may_stop: true, ..Effects::NONE };
    pub const INTERACTS: Effects = Effects { interacts: true, ..Effects::MAY_STOP };

    /// The effects of one operation. A call may do anything, until an analysis knows better.
    pub fn of(op: Op, args: &[Atom]) -> Effects {
        match op {
            Op::Binary(_) | Op::Compare(_) | Op::Not | Op::Select | Op::FromBool(_) => Effects::NONE,
            Op::Is(_) | Op::Length | Op::Arity | Op::StackFrames => Effects::NONE,
            // It counts as an effect only so that it stays where it is.
            Op::Vector(VectorOp::Leave) => Effects::MAY_STOP,
            Op::Unary(_) | Op::Libm(_) | Op::Vector(_) | Op::HasVectors => Effects::NONE,
            Op::Check(_) | Op::ParseInt => Effects::MAY_STOP,
            Op::New(_) | Op::Partial | Op::Concat | Op::Arguments => {
                Effects { allocates: true, ..Effects::NONE }
            }
            // A request beyond the heap's limit must fail, even if the array is never used.
            Op::NewArray(_) => Effects { allocates: true, ..Effects::MAY_STOP },
            Op::Load(place) => Effects { reads: Cells::of(place, args), ..Effects::NONE },
            Op::Store(place, _) => Effects { writes: Cells::of(place, args), ..Effects::NONE },
            Op::Print | Op::Fork => Effects { reads: Cells::ALL, ..Effects::INTERACTS },
            Op::Display | Op::PutByte | Op::Input => Effects::INTERACTS,
            Op::Sleep | Op::Pipe | Op::Connect | Op::Read | Op::Write => Effects::INTERACTS,
            Op::ForkDepth | Op::ClaimCore | Op::AwaitWorker => Effects::INTERACTS,
            Op::Call(_) => Effects::ANY,
        }
    }

    /// Whether the operation may be left out if its result is not used.
    pub fn is_removable(self) -> bool {
        self.writes == Cells::NONE && !self.may_stop && !self.interacts
    }
}

impl BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Effects) {
        self.reads = self.reads | other.reads;
        self.writes = self.writes | other.writes;
        self.allocates |= other.allocates;
        self.may_stop |= other.may_stop;
        self.interacts |= other.interacts;
    }
}
