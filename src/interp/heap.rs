//! Values, and the heap that holds their objects. Objects are named by index, so a clone of the heap is a
//! fork's copy of memory. The collector marks and then slides, so it needs no second copy of the heap. It
//! runs only when its owner calls it.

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
        let number = self.add_blob(blob);
        self.allocate(kind(number), [])
    }

    fn add_blob(&mut self, blob: Vec<u8>) -> u32 {
        self.blob_words += blob.len().div_ceil(WORD);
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

    /// Keeps only what `roots` reach, and updates them. If that is more than `limit` bytes, the heap stays full.
    pub fn collect<'a>(&mut self, roots: impl Iterator<Item = &'a mut Value>, limit: usize) {
        let mut root_count = 0;
        let roots = roots.inspect(|_| root_count += 1).filter(|root| matches!(root, Value::Object(_)));
        let roots: Vec<&mut Value> = roots.collect();
        let is_live = self.mark(roots.iter().map(|root| **root));
        let mut count = 0;
        let ids = Vec::from_iter(is_live.iter().map(|&is_live| {
            count += usize::from(is_live);
            ObjectId(count - usize::from(is_live))
        }));
        let forward =
            |value| if let Value::Object(ObjectId(old)) = value { Value::Object(ids[old]) } else { value };
        roots.into_iter().for_each(|root| *root = forward(*root));
        self.slide(&is_live, forward);

        // Room in proportion to this collection's work keeps the total linear. Near the limit there is less.
        let words = (2 * self.words()).min(limit / WORD / 8 * 9);
        self.allowance = if self.bytes() > limit { 0 } else { SMALLEST_HEAP + words + root_count };
        self.objects.shrink_to(4 * self.allowance);
        self.fields.shrink_to(4 * self.allowance);
    }

    /// For each object, whether `roots` reach it.
    fn mark(&self, roots: impl Iterator<Item = Value>) -> Vec<bool> {
        let mut is_live = vec![false; self.objects.len()];
        let mut is_news = |value: &Value| match *value {
            Value::Object(ObjectId(index)) => !replace(&mut is_live[index], true),
            _ => false,
        };
        let mut pending: Vec<Value> = roots.filter(&mut is_news).collect();
        while let Some(object) = pending.pop() {
            pending.extend(self.fields(object).iter().copied().filter(&mut is_news));
        }
        is_live
    }

    /// Closes the gaps between the live objects, and passes each of their fields through `forward`.
    fn slide(&mut self, is_live: &[bool], forward: impl Fn(Value) -> Value) {
        let (mut blobs, mut objects, mut fields) = (take(&mut self.blobs), 0, 0);
        self.blob_words = 0;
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
