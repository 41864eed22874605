//! Values, and the heap that holds their objects. Objects are named by index, so a clone of the heap is a fork's copy of
//! memory. Sizes are the bytes that objects really take here.
//!
//! The garbage collector is a sliding mark-compact, so it needs no second copy of the heap. It runs only when the
//! heap's owner calls it, at a safepoint where the owner can list its roots.

use std::mem::{replace, take};

use la_arena::RawIdx;

use crate::anf::Rep;
use crate::runtime::layout::WORD;

/// `==` is Bird's `=`: numbers and truths by value, the rest by identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Integer(i64),
    // Not `Boolean(bool)`: while every payload is a whole word, a value travels in two registers.
    False,
    True,
    Null,
    Channel(EndId),
    Object(ObjectId),
}

impl Value {
    pub fn boolean(truth: bool) -> Value {
        if truth { Value::True } else { Value::False }
    }
}

/// One end of a channel. The two ends of a channel differ in their lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EndId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tuple,
    /// The machine that made it can name its fields, given the shape.
    Record {
        shape: RawIdx,
    },
    /// Its fields are what it captured, then the arguments supplied so far.
    Closure(Closure),
    /// Of references.
    Array,
    /// A string, or an array of booleans. It has no fields, but the blob with this number.
    Bytes(u32),
    /// An array of 32-bit integers, in a blob likewise.
    Ints(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closure {
    pub function: RawIdx,
    pub arity: u32,
    pub supplied: u32,
}

#[derive(Clone, Copy)]
struct Object {
    kind: Kind,
    start: usize,
    end: usize,
}

/// Below this many bytes, a collection is not worth starting.
const SMALLEST_HEAP: usize = 512 << 10;
/// With less than one part in this many of its limit free, a program would do little but collect.
const LEAST_FREE_SHARE: usize = 16;
/// The heap gives back its spare capacity if it holds this many times what it wants, or one part in the second
/// number of its limit.
const MOST_SLACK: usize = 4;
const LARGE_SHARE: usize = 8;
/// What an object takes besides its fields. It includes what collecting or printing needs: a mark, and two words.
const OBJECT_BYTES: usize = size_of::<Object>() + 1 + 2 * WORD;

/// What a blob of this length takes.
fn blob_bytes(length: usize) -> usize {
    // The allocator rounds a small block up to its size class, which adds at most a quarter.
    const LARGEST_SIZE_CLASS: usize = 64 << 10;
    let rounding = length.min(LARGEST_SIZE_CLASS) / 4;
    // A collection makes a second list of the blobs.
    let entries = 2 * size_of::<Vec<u8>>();
    entries + length.next_multiple_of(2 * WORD) + rounding
}

/// What a new array or string takes.
pub fn array_bytes(items: Rep, length: usize) -> usize {
    match items {
        Rep::Bool => blob_bytes(length),
        Rep::I32 => blob_bytes(length * size_of::<i32>()),
        _ => length * size_of::<Value>(),
    }
}

#[derive(Clone, Default)]
pub struct Heap {
    /// Each names a range of `fields`.
    objects: Vec<Object>,
    fields: Vec<Value>,
    /// A blob is the raw contents of a string or an array, which the collector need neither scan nor copy.
    blobs: Vec<Vec<u8>>,
    blob_bytes: usize,
    limit: usize,
    /// How many bytes there may be before the next collection.
    allowance: usize,
}

impl Heap {
    #[inline]
    pub fn allocate(&mut self, kind: Kind, fields: impl IntoIterator<Item = Value>) -> Value {
        let start = self.fields.len();
        self.fields.extend(fields);
        self.objects.push(Object { kind, start, end: self.fields.len() });
        Value::Object(ObjectId(self.objects.len() - 1))
    }

    pub fn allocate_text(&mut self, text: Vec<u8>) -> Value {
        self.allocate_blob(Kind::Bytes, text)
    }

    /// Of zeros, falses or nulls.
    pub fn allocate_array(&mut self, items: Rep, length: usize) -> Value {
        match items {
            Rep::Bool => self.allocate_blob(Kind::Bytes, vec![0; length]),
            Rep::I32 => self.allocate_blob(Kind::Ints, vec![0; length * size_of::<i32>()]),
            _ => self.allocate(Kind::Array, std::iter::repeat_n(Value::Null, length)),
        }
    }

    fn allocate_blob(&mut self, kind: fn(u32) -> Kind, blob: Vec<u8>) -> Value {
        let number = self.add_blob(blob);
        self.allocate(kind(number), [])
    }

    fn add_blob(&mut self, blob: Vec<u8>) -> u32 {
        self.blob_bytes += blob_bytes(blob.len());
        self.blobs.push(blob);
        self.blobs.len() as u32 - 1
    }

    /// What `value` points to, if it is an object.
    #[inline(always)]
    pub fn object(&self, value: Value) -> Option<(Kind, &[Value])> {
        let Value::Object(ObjectId(index)) = value else { return None };
        let Object { kind, start, end } = self.objects[index];
        Some((kind, &self.fields[start..end]))
    }

    /// An immediate value has none.
    #[inline(always)]
    pub fn fields(&self, value: Value) -> &[Value] {
        self.object(value).map_or(&[], |(_, fields)| fields)
    }

    #[inline(always)]
    pub fn store(&mut self, object: Value, position: usize, value: Value) {
        let Value::Object(ObjectId(index)) = object else { unreachable!("only an object has fields") };
        self.fields[self.objects[index].start + position] = value;
    }

    /// A string's bytes. Null reads as `null`.
    pub fn text(&self, string: Value) -> &[u8] {
        match self.object(string) {
            Some((Kind::Bytes(blob), _)) => &self.blobs[blob as usize],
            _ => b"null",
        }
    }

    #[inline(always)]
    fn kind(&self, value: Value) -> Option<Kind> {
        let Value::Object(ObjectId(index)) = value else { return None };
        Some(self.objects[index].kind)
    }

    /// Of an array or a tuple.
    #[inline(always)]
    pub fn length(&self, value: Value) -> usize {
        match self.kind(value) {
            Some(Kind::Bytes(blob)) => self.blobs[blob as usize].len(),
            Some(Kind::Ints(blob)) => self.blobs[blob as usize].len() / size_of::<i32>(),
            _ => self.fields(value).len(),
        }
    }

    /// `None` if `array` is null, or `index` is out of its range.
    #[inline(always)]
    pub fn item(&self, array: Value, index: usize) -> Option<Value> {
        Some(match self.kind(array)? {
            Kind::Bytes(blob) => Value::boolean(*self.blobs[blob as usize].get(index)? != 0),
            Kind::Ints(blob) => {
                let (items, _) = self.blobs[blob as usize].as_chunks();
                Value::Integer(i32::from_ne_bytes(*items.get(index)?).into())
            }
            _ => *self.fields(array).get(index)?,
        })
    }

    /// `None` likewise, and then nothing is stored.
    #[inline(always)]
    pub fn store_item(&mut self, array: Value, index: usize, item: Value) -> Option<()> {
        match (self.kind(array)?, item) {
            (Kind::Bytes(blob), _) => {
                *self.blobs[blob as usize].get_mut(index)? = (item == Value::True).into()
            }
            (Kind::Ints(blob), Value::Integer(number)) => {
                let (items, _) = self.blobs[blob as usize].as_chunks_mut();
                *items.get_mut(index)? = (number as i32).to_ne_bytes();
            }
            _ if index < self.fields(array).len() => self.store(array, index, item),
            _ => return None,
        }
        Some(())
    }

    fn bytes(&self) -> usize {
        self.objects.len() * OBJECT_BYTES + size_of_val(&self.fields[..]) + self.blob_bytes
    }

    /// What it holds on to, which may be more than it uses.
    pub fn footprint(&self) -> usize {
        self.objects.capacity() * OBJECT_BYTES + self.fields.capacity() * size_of::<Value>() + self.blob_bytes
    }

    pub fn set_limit(&mut self, bytes: usize) {
        self.limit = bytes;
        self.allowance = self.allowance.min(bytes);
    }

    /// Whether to collect before `bytes` more are allocated.
    #[inline(always)]
    pub fn is_full(&self, bytes: usize) -> bool {
        self.bytes() + bytes >= self.allowance
    }

    /// Keeps only what the roots reach, and updates them. `visit_roots` shows each root to the function that it is
    /// given. Tells whether there is room for `bytes` more; if not, the heap stays full.
    #[must_use]
    pub fn collect(&mut self, bytes: usize, mut visit_roots: impl FnMut(&mut dyn FnMut(&mut Value))) -> bool {
        // 1. Mark all that the roots reach.
        let mut is_live = vec![false; self.objects.len()];
        let mut mark_stack = Vec::new();
        let mut roots = 0;
        visit_roots(&mut |root| {
            roots += 1;
            self.mark(*root, &mut is_live, &mut mark_stack);
        });
        drop(mark_stack);

        // 2. Compute the forwarding addresses. An object's new index is the number of live ones before it.
        let mut new_ids = Vec::with_capacity(is_live.len());
        let mut live_before = 0;
        for &is_live in &is_live {
            new_ids.push(ObjectId(live_before));
            live_before += usize::from(is_live);
        }
        let forward = |value| match value {
            Value::Object(ObjectId(old)) => Value::Object(new_ids[old]),
            immediate => immediate,
        };

        // 3. Update the roots. Slide the live objects together, and update their fields.
        visit_roots(&mut |root| *root = forward(*root));
        self.slide(&is_live, forward);

        // 4. Decide when to collect next. Room in proportion to this collection's work keeps the total linear.
        let has_room = self.bytes() + bytes <= self.limit - self.limit / LEAST_FREE_SHARE;
        let wanted = SMALLEST_HEAP + 2 * self.bytes() + bytes + roots * size_of::<Value>();
        self.allowance = if has_room { wanted.min(self.limit) } else { 0 };
        if self.footprint() > (MOST_SLACK * wanted).min(self.limit / LARGE_SHARE) {
            self.trim();
        }
        has_room
    }

    pub fn trim(&mut self) {
        self.objects.shrink_to_fit();
        self.fields.shrink_to_fit();
    }

    /// Marks all that `root` reaches, depth first. The mark stack is empty before and after.
    fn mark(&self, root: Value, is_live: &mut [bool], mark_stack: &mut Vec<ObjectId>) {
        let mut mark_if_new = |value: &Value| match *value {
            Value::Object(id) if !replace(&mut is_live[id.0], true) => Some(id),
            _ => None,
        };
        mark_stack.extend(mark_if_new(&root));
        while let Some(id) = mark_stack.pop() {
            mark_stack.extend(self.fields(Value::Object(id)).iter().filter_map(&mut mark_if_new));
        }
    }

    /// Closes the gaps between the live objects, and passes each of their fields through `forward`.
    fn slide(&mut self, is_live: &[bool], forward: impl Fn(Value) -> Value) {
        let mut blobs = take(&mut self.blobs);
        // How many of each have been kept so far.
        let (mut objects, mut fields) = (0, 0);
        self.blob_bytes = 0;
        for index in (0..is_live.len()).filter(|&index| is_live[index]) {
            let Object { mut kind, start, end } = self.objects[index];
            if let Kind::Bytes(blob) | Kind::Ints(blob) = &mut kind {
                *blob = self.add_blob(take(&mut blobs[*blob as usize]));
            }
            self.objects[objects] = Object { kind, start: fields, end: fields + end - start };
            objects += 1;
            for position in start..end {
                self.fields[fields] = forward(self.fields[position]);
                fields += 1;
            }
        }
        self.objects.truncate(objects);
        self.fields.truncate(fields);
    }
}
