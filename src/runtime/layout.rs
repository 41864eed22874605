//! How a value looks in a register and in memory: a word whose low bits are a tag, and an object with a header.
//!
//! | low bits | value | the rest of the word |
//! |---|---|---|
//! | `xx0` | integer | the number, shifted left by one; null is the integer 0 |
//! | `001` | object | the address of its first field; the header is the word before |
//! | `101` | pair | the address of its two fields; there is no header |
//! | `011` | channel | `0xRRRRRRRWWWWWWW03`: read descriptor, write descriptor, tag |
//! | `111` | boolean | bit 3 is set for true |
//!
//! Both kinds of pointer address the first field, so masking the tag off reaches the elements of any tuple.
//! Every field of an object that is not raw is a value: a 32-bit field is kept in the upper half of its
//! word, where it looks like an integer.

/// The size of a value, a header and a stack slot, in bytes.
pub const WORD: usize = 8;

pub const TAG_MASK: u64 = 0b111;
pub const OBJECT_TAG: u64 = 0b001;
pub const PAIR_TAG: u64 = 0b101;
pub const CHANNEL_TAG: u64 = 0b011;
pub const BOOLEAN_TAG: u64 = 0b111;
/// Under this mask both objects and pairs have `OBJECT_TAG`, and nothing else has.
pub const POINTER_MASK: u64 = 0b011;

pub const NULL: u64 = 0;
pub const FALSE: u64 = BOOLEAN_TAG;
pub const TRUE: u64 = BOOLEAN_TAG | 0b1000;

pub const MAX_INTEGER: i64 = i64::MAX >> 1;
pub const MIN_INTEGER: i64 = i64::MIN >> 1;

/// The word for `number`, wrapped to 63 bits.
pub const fn integer(number: i64) -> u64 {
    (number as u64) << 1
}

/// `number` wrapped to 63 bits.
pub const fn wrap(number: i64) -> i64 {
    (number << 1) >> 1
}

pub const fn boolean(truth: bool) -> u64 {
    if truth { TRUE } else { FALSE }
}

/// What an object is. Compiled code recognises a closure by one bit, and a tuple by its kind and a shape of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A record or an instance of a class.
    Record = 0b0000,
    /// Three or more elements: two make a pair.
    Tuple = 0b0001,
    /// Captured variables, then the arguments that its shape counts as supplied.
    Closure = 0b0010,
    /// A closure (or another partial application) and one more argument for it.
    /// Its shape number is the number of arguments that it still takes.
    Partial = 0b0110,
    /// An array of values.
    Values = 0b0100,
    /// Raw: a string's UTF-8, or an array of booleans.
    Bytes = 0b1000,
    /// Raw: an array of 32-bit integers.
    Ints = 0b1100,
}

/// An object's first word. From the low end: the byte `0x0B`, which no value ends in, so that a word that
/// is not a header starts a pair; 4 bits of kind; 20 of shape; 32 of length, in fields or array items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u64);

impl Header {
    pub const MARK: u8 = 0x0B;
    pub const KIND_SHIFT: u32 = 8;
    pub const SHAPE_SHIFT: u32 = 12;
    pub const LENGTH_SHIFT: u32 = 32;
    pub const MAX_SHAPES: usize = 1 << (Self::LENGTH_SHIFT - Self::SHAPE_SHIFT);

    /// Tuples, arrays and strings have shape 0, which no record or closure has.
    pub const fn new(kind: Kind, shape: u32, length: u32) -> Header {
        Header(
            Self::MARK as u64
                | (kind as u64) << Self::KIND_SHIFT
                | (shape as u64) << Self::SHAPE_SHIFT
                | (length as u64) << Self::LENGTH_SHIFT,
        )
    }

    /// None only if the word is not a true header.
    pub const fn kind(self) -> Option<Kind> {
        Some(match self.0 >> Self::KIND_SHIFT & 0xF {
            0b0000 => Kind::Record,
            0b0001 => Kind::Tuple,
            0b0010 => Kind::Closure,
            0b0110 => Kind::Partial,
            0b0100 => Kind::Values,
            0b1000 => Kind::Bytes,
            0b1100 => Kind::Ints,
            _ => return None,
        })
    }

    pub const fn shape(self) -> u32 {
        self.0 as u32 >> Self::SHAPE_SHIFT
    }

    pub const fn length(self) -> usize {
        (self.0 >> Self::LENGTH_SHIFT) as usize
    }

    /// Whether the collector must leave the contents alone.
    pub const fn is_raw(self) -> bool {
        self.0 >> Self::KIND_SHIFT & Kind::Bytes as u64 != 0
    }

    /// The object's size in words, header included. It is at least two, so that a value points inside it and
    /// there is room for a forwarding pointer. The padding word of an object with no fields is zero.
    pub const fn words(self) -> usize {
        let contents = if !self.is_raw() {
            self.length()
        } else if self.0 >> Self::KIND_SHIFT & 0xF == Kind::Ints as u64 {
            self.length().div_ceil(2)
        } else {
            self.length().div_ceil(WORD)
        };
        if contents == 0 { 2 } else { 1 + contents }
    }
}
