//! A tagged word, and the object behind it, as [`layout`] defines them; and memory, seen as such values.

use super::address::{Address, Region};
use super::sys::Descriptor;
use crate::runtime::layout::{self, Header, Kind, OBJECT_TAG, PAIR_TAG, POINTER_MASK, TAG_MASK};

/// A value or, when it is loaded from the start of an object, perhaps a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(pub u64);

/// The two descriptors of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub read: Descriptor,
    pub write: Descriptor,
}

impl Channel {
    const DESCRIPTOR_BITS: u32 = 28;
    const WRITE_SHIFT: u32 = u8::BITS;
    const READ_SHIFT: u32 = Self::WRITE_SHIFT + Self::DESCRIPTOR_BITS;
}

impl From<Channel> for Value {
    fn from(Channel { read, write }: Channel) -> Value {
        let descriptors = u64::from(read) << Channel::READ_SHIFT | u64::from(write) << Channel::WRITE_SHIFT;
        Value(descriptors | layout::CHANNEL_TAG)
    }
}

impl Value {
    pub const NULL: Value = Value(layout::NULL);
    pub const FALSE: Value = Value(layout::FALSE);
    pub const TRUE: Value = Value(layout::TRUE);

    pub const fn integer(number: i64) -> Value {
        Value(layout::integer(number))
    }

    /// Writes `header` at `start`, and gives the object that starts there. Its fields are yet to be filled.
    pub fn new_object(start: Address, header: Header) -> Value {
        start.store(Value(header.0));
        // The word that pads an object with no fields is zero.
        (start + (header.words() - 1)).store(Value::NULL);
        Value::object_at(start)
    }

    pub fn object_at(start: Address) -> Value {
        Value((start + 1).0 as u64 + OBJECT_TAG)
    }

    pub fn pair_at(start: Address) -> Value {
        Value(start.0 as u64 + PAIR_TAG)
    }

    /// The object or pair that starts at `start`.
    pub fn starting_at(start: Address) -> Value {
        if start.load().is_header() { Value::object_at(start) } else { Value::pair_at(start) }
    }

    pub fn is_integer(self) -> bool {
        self.0 & 1 == 0
    }

    pub fn is_pointer(self) -> bool {
        self.0 & POINTER_MASK == OBJECT_TAG
    }

    pub fn is_channel(self) -> bool {
        u64::from(self.0 as u8) == layout::CHANNEL_TAG
    }

    pub fn is_header(self) -> bool {
        self.0 as u8 == Header::MARK
    }

    /// Whether this is a pointer, and to somewhere in `region`. The collector asks this of every word, so it takes
    /// only one comparison. With the right tag the offset ends in two zero bits. With a wrong one it does not, and the
    /// rotation moves those bits to the top, which makes the offset huge.
    pub fn points_into(self, region: Region) -> bool {
        const TAG_BITS: u32 = POINTER_MASK.count_ones();
        let offset = self.0.wrapping_sub(region.start.0 as u64 + OBJECT_TAG);
        offset.rotate_right(TAG_BITS) < region.bytes() as u64 >> TAG_BITS
    }

    /// How far a walk over whole objects moves on from this word. It is 1, unless the word is the header of a raw
    /// object, whose contents must be skipped.
    pub fn words_to_next_traced(self) -> usize {
        const RAW: Header = Header::new(Kind::Bytes, 0, 0);
        const LOW_BYTE: u64 = 0xFF;
        if self.0 & (RAW.0 | LOW_BYTE) == RAW.0 {
            core::hint::cold_path();
            return Header(self.0).words();
        }
        1
    }

    pub fn as_integer(self) -> i64 {
        self.0 as i64 >> 1
    }

    pub fn as_channel(self) -> Channel {
        let descriptor = |shift: u32| (self.0 >> shift) as Descriptor % (1 << Channel::DESCRIPTOR_BITS);
        Channel { read: descriptor(Channel::READ_SHIFT), write: descriptor(Channel::WRITE_SHIFT) }
    }
}

/// What only a pointer has.
impl Value {
    pub fn is_pair(self) -> bool {
        self.0 & (PAIR_TAG ^ OBJECT_TAG) != 0
    }

    pub fn first_field(self) -> Address {
        Address((self.0 & !TAG_MASK) as usize)
    }

    /// A pair is given the header that it would have as a tuple.
    pub fn header(self) -> Header {
        if self.is_pair() {
            Header::new(Kind::Tuple, 0, 2)
        } else {
            Header((self.first_field() - 1).load().0)
        }
    }

    pub fn field(self, index: usize) -> Value {
        (self.first_field() + index).load()
    }

    /// The fields that hold values: none, if the object is raw.
    pub fn fields(self) -> Region {
        let header = self.header();
        self.first_field().region(if header.is_raw() { 0 } else { header.length() })
    }

    /// Every word of the object, from its header to its padding.
    pub fn region(self) -> Region {
        if self.is_pair() {
            self.first_field().region(2)
        } else {
            (self.first_field() - 1).region(self.header().words())
        }
    }

    /// The same kind of pointer, to an object whose first field is elsewhere.
    pub fn with_first_field(self, address: Address) -> Value {
        Value(address.0 as u64 | self.0 & TAG_MASK)
    }

    /// A string's bytes, until the next collection. Null counts as `null`.
    pub fn text<'heap>(self) -> &'heap [u8] {
        if self == Value::NULL { b"null" } else { self.first_field().bytes(self.header().length()) }
    }
}

impl Address {
    pub fn load(self) -> Value {
        Value(self.load_word())
    }

    pub fn store(self, value: Value) {
        self.store_word(value.0)
    }
}

impl Region {
    pub fn fill(self, value: Value) {
        self.slots().for_each(|slot| slot.store(value));
    }

    /// Of a region of whole objects: each of them, in order.
    pub fn objects(self) -> impl Iterator<Item = Value> {
        let mut next = self.start;
        core::iter::from_fn(move || {
            let object = (next < self.end).then(|| Value::starting_at(next))?;
            next = object.region().end;
            Some(object)
        })
    }

    /// Of a region of whole objects: the slots that may hold a pointer. Headers are among them, which spares
    /// finding where objects start: a header looks like an immediate.
    pub fn traced_slots(self) -> impl Iterator<Item = Address> {
        let mut next = self.start;
        core::iter::from_fn(move || {
            let slot = (next < self.end).then_some(next)?;
            next += slot.load().words_to_next_traced();
            Some(slot)
        })
    }
}
