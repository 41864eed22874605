//! Values, and the heap that holds their objects. Objects are named by index, so a clone of the heap is a
//! fork's copy of memory. The collector is Cheney's, and runs only when its owner calls it.

use crate::runtime::layout::WORD;

/// `==` is Bird's `=`: numbers and truths by value, the rest by identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Integer(i64),
    // Not `Boolean(bool)`: while every payload is a whole word, a value travels in two registers.
    False,
    True,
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
        shape: u32,
    },
    /// Its fields are what it captured, then the arguments supplied so far.
    Closure(Closure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closure {
    pub function: u32,
    pub arity: u32,
    pub supplied: u32,
}

#[derive(Clone, Copy)]
struct Object {
    kind: Kind,
    start: usize,
    end: usize,
}

/// Below this many fields, a collection is not worth starting.
const SMALLEST_HEAP: usize = 1 << 14;

#[derive(Clone, Default)]
pub struct Heap {
    objects: Vec<Object>,
    fields: Vec<Value>,
    /// How many fields there may be before the next collection.
    allowance: usize,
}

impl Heap {
    pub fn allocate(&mut self, kind: Kind, fields: impl IntoIterator<Item = Value>) -> Value {
        let start = self.fields.len();
        self.fields.extend(fields);
        self.objects.push(Object { kind, start, end: self.fields.len() });
        Value::Object(ObjectId(self.objects.len() - 1))
    }

    /// What `value` points to, if it is an object.
    #[inline(always)]
    pub fn object(&self, value: Value) -> Option<(Kind, &[Value])> {
        let Value::Object(ObjectId(index)) = value else { return None };
        let Object { kind, start, end } = self.objects[index];
        Some((kind, &self.fields[start..end]))
    }

    /// An immediate value has none.
    pub fn fields(&self, value: Value) -> &[Value] {
        self.object(value).map_or(&[], |(_, fields)| fields)
    }

    pub fn store(&mut self, object: Value, position: usize, value: Value) {
        let Value::Object(ObjectId(index)) = object else { unreachable!("only an object has fields") };
        self.fields[self.objects[index].start + position] = value;
    }

    /// About what compiled code would need for the same objects.
    pub fn bytes(&self) -> usize {
        self.fields.len() * WORD
    }

    pub fn is_full(&self) -> bool {
        self.fields.len().max(self.objects.len()) >= self.allowance
    }

    /// Keeps only what `roots` reach, and updates them.
    pub fn collect<'a>(&mut self, roots: impl Iterator<Item = &'a mut Value>) {
        let fresh = Heap {
            objects: Vec::with_capacity(self.objects.len()),
            fields: Vec::with_capacity(self.fields.len()),
            allowance: 0,
        };
        let old = std::mem::replace(self, fresh);
        let mut moved = vec![None; old.objects.len()];
        let mut forward = |new: &mut Heap, value| match (value, old.object(value)) {
            (Value::Object(ObjectId(index)), Some((kind, fields))) => {
                *moved[index].get_or_insert_with(|| new.allocate(kind, fields.iter().copied()))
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
        self.allowance = SMALLEST_HEAP + 2 * self.fields.len() + root_count;
    }
}
