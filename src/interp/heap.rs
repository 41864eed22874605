//! Values, and the heap that holds their objects. Objects are named by index, so a clone of the heap is a
//! fork's copy of memory. The collector is Cheney's, and runs only when its owner calls it.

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
pub struct ObjectId(usize);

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

impl Kind {
    /// The bytes that an array takes for each item.
    pub fn item_size(items: Rep) -> usize {
        match items {
            Rep::Bool => 1,
            Rep::I32 => size_of::<i32>(),
            _ => WORD,
        }
    }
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

/// Below this many words, a collection is not worth starting.
const SMALLEST_HEAP: usize = 1 << 14;

#[derive(Clone, Default)]
pub struct Heap {
    objects: Vec<Object>,
    fields: Vec<Value>,
    /// The contents that the collector need neither scan nor copy.
    blobs: Vec<Vec<u8>>,
    blob_words: usize,
    /// How many words there may be before the next collection.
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
        let zeros = || vec![0; length * Kind::item_size(items)];
        match items {
            Rep::Bool => self.allocate_blob(Kind::Bytes, zeros()),
            Rep::I32 => self.allocate_blob(Kind::Ints, zeros()),
            _ => self.allocate(Kind::Array, std::iter::repeat_n(Value::Null, length)),
        }
    }

    fn allocate_blob(&mut self, kind: fn(u32) -> Kind, blob: Vec<u8>) -> Value {
        self.blob_words += blob.len().div_ceil(WORD);
        self.blobs.push(blob);
        self.allocate(kind(self.blobs.len() as u32 - 1), [])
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

    #[inline(always)]
    pub fn item(&self, array: Value, index: usize) -> Value {
        match self.kind(array) {
            Some(Kind::Bytes(blob)) => Value::boolean(self.blobs[blob as usize][index] != 0),
            Some(Kind::Ints(blob)) => {
                Value::Integer(i32::from_ne_bytes(self.blobs[blob as usize].as_chunks().0[index]).into())
            }
            _ => self.fields(array)[index],
        }
    }

    #[inline(always)]
    pub fn store_item(&mut self, array: Value, index: usize, item: Value) {
        match (self.kind(array), item) {
            (Some(Kind::Bytes(blob)), _) => self.blobs[blob as usize][index] = (item == Value::True).into(),
            (Some(Kind::Ints(blob)), Value::Integer(number)) => {
                self.blobs[blob as usize].as_chunks_mut().0[index] = (number as i32).to_ne_bytes();
            }
            _ => self.store(array, index, item),
        }
    }

    fn words(&self) -> usize {
        self.fields.len() + self.blob_words
    }

    /// About what compiled code would need for the same objects.
    pub fn bytes(&self) -> usize {
        self.words() * WORD
    }

    pub fn is_full(&self) -> bool {
        self.words().max(self.objects.len()) >= self.allowance
    }

    /// Keeps only what `roots` reach, and updates them.
    pub fn collect<'a>(&mut self, roots: impl Iterator<Item = &'a mut Value>) {
        let fresh = Heap {
            objects: Vec::with_capacity(self.objects.len()),
            fields: Vec::with_capacity(self.fields.len()),
            ..Heap::default()
        };
        let mut old = std::mem::replace(self, fresh);
        let mut blobs = std::mem::take(&mut old.blobs);
        let mut moved = vec![None; old.objects.len()];
        let mut forward = |new: &mut Heap, value| match (value, old.object(value)) {
            (Value::Object(ObjectId(index)), Some((kind, fields))) => {
                *moved[index].get_or_insert_with(|| match kind {
                    Kind::Bytes(blob) => {
                        new.allocate_blob(Kind::Bytes, std::mem::take(&mut blobs[blob as usize]))
                    }
                    Kind::Ints(blob) => {
                        new.allocate_blob(Kind::Ints, std::mem::take(&mut blobs[blob as usize]))
                    }
                    _ => new.allocate(kind, fields.iter().copied()),
                })
            }
            _ => value,
        };
        let root_count = roots.map(|root| *root = forward(self, *root)).count();
        let mut scanned = 0;
        while let Some(&field) = self.fields.get(scanned) {
            self.fields[scanned] = forward(self, field);
            scanned += 1;
        }
        // Room in proportion to this collection's work keeps the total linear.
        self.allowance = SMALLEST_HEAP + 2 * self.words() + root_count;
    }
}
