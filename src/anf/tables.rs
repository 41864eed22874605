//! What a program declares besides code: its functions' names, its shapes, fields, globals and strings.
//! ANF and the IR refer to the same tables, and the optimiser adds to them.

use std::collections::BTreeMap;
use std::ops::Deref;

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Rep, UniqueNames};

pub type FuncId = Idx<FunctionName>;
pub type ShapeId = Idx<Shape>;
pub type FieldId = Idx<Field>;
pub type SelectorId = Idx<Selector>;
pub type GlobalId = Idx<Global>;
pub type ExternId = Idx<Extern>;
pub type TextId = Idx<Text>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionName {
    /// As a stack trace shows it.
    pub source: SmolStr,
    /// As listings show it: unique in the program.
    pub symbol: SmolStr,
}

/// The layout of objects, and the code that goes with them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// At least two elements.
    Tuple(u32),
    /// A record, or an instance of a class. A method's first parameter is the receiver.
    Record {
        fields: Fields,
        methods: BTreeMap<SelectorId, FuncId>,
    },
    Closure(ClosureShape),
}

/// A record's fields in order, with an index by which to find one among thousands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fields {
    in_order: Vec<FieldId>,
    positions: BTreeMap<FieldId, u32>,
}

impl FromIterator<FieldId> for Fields {
    fn from_iter<I: IntoIterator<Item = FieldId>>(fields: I) -> Fields {
        let in_order = Vec::from_iter(fields);
        Fields { positions: in_order.iter().copied().zip(0..).collect(), in_order }
    }
}

impl Deref for Fields {
    type Target = [FieldId];

    fn deref(&self) -> &[FieldId] {
        &self.in_order
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClosureShape {
    /// Takes the closure, then `arity` arguments. All of them, and its one result, are values.
    pub code: FuncId,
    /// At least one.
    pub arity: u32,
    /// How many fields it has. All are values.
    pub captures: u32,
    /// The number that it prints with.
    pub number: u32,
    /// How many of its last fields print as arguments supplied already.
    pub supplied: u32,
}

/// A field, as distinct from all others: two accesses to different ones never touch the same memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Unique among fields.
    pub name: SmolStr,
    /// Not `F64` or `I64`.
    pub rep: Rep,
}

/// A method, with everything that overrides it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    /// Unique among selectors.
    pub name: SmolStr,
    pub result: Rep,
}

/// A variable of the whole program. It starts as zero, false or null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Unique among globals.
    pub name: SmolStr,
    /// Not `F64` or `I64`.
    pub rep: Rep,
}

/// A C function that takes doubles and returns one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extern {
    pub name: SmolStr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(pub String);

#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub functions: Arena<FunctionName>,
    pub shapes: Arena<Shape>,
    pub fields: Arena<Field>,
    pub selectors: Arena<Selector>,
    pub globals: Arena<Global>,
    pub externs: Arena<Extern>,
    pub texts: Arena<Text>,
    symbols: UniqueNames,
    shape_ids: FxHashMap<Shape, ShapeId>,
    text_ids: FxHashMap<String, TextId>,
}

impl Tables {
    pub fn field_reps(&self, shape: ShapeId) -> Vec<Rep> {
        match &self.shapes[shape] {
            Shape::Record { fields, .. } => fields.iter().map(|&field| self.fields[field].rep).collect(),
            other => vec![Rep::Value; other.field_count()],
        }
    }

    /// Names a new function. Its symbol is `symbol`, made plain and unique.
    pub fn declare_function(&mut self, source: &str, symbol: &str) -> FuncId {
        let symbol = self.symbols.claim(symbol);
        self.functions.alloc(FunctionName { source: source.into(), symbol })
    }

    /// The one id of `shape`.
    pub fn shape(&mut self, shape: Shape) -> ShapeId {
        *self.shape_ids.entry(shape).or_insert_with_key(|shape| self.shapes.alloc(shape.clone()))
    }

    /// The one id of `text`.
    pub fn text(&mut self, text: &str) -> TextId {
        *self.text_ids.entry(text.to_owned()).or_insert_with(|| self.texts.alloc(Text(text.to_owned())))
    }
}

impl Shape {
    pub fn field_count(&self) -> usize {
        match self {
            Shape::Tuple(length) => *length as usize,
            Shape::Record { fields, .. } => fields.len(),
            Shape::Closure(closure) => closure.captures as usize,
        }
    }

    /// Where `field` is, in a record that has it.
    pub fn position(&self, field: FieldId) -> Option<u32> {
        let Shape::Record { fields, .. } = self else { return None };
        fields.positions.get(&field).copied()
    }

    pub fn method(&self, selector: SelectorId) -> Option<FuncId> {
        let Shape::Record { methods, .. } = self else { return None };
        methods.get(&selector).copied()
    }

    pub fn closure(&self) -> Option<ClosureShape> {
        match self {
            Shape::Closure(closure) => Some(*closure),
            _ => None,
        }
    }
}
