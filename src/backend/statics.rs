//! The labels and data that code refers to: functions, static objects, and the dispatch tables.
//! Each datum is laid down when it is first asked for.
//!
//! An object's header has the number of its *shape*: its class, its record's fields, or its closure's function. Think
//! of one dispatch table with a row for each shape, and a column for each method and field. A textbook stores that by
//! rows, as a vtable for each class. Here it is stored by columns, so an object needs no pointer to its row.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::assembly::{Assembly, Datum, Item};
use super::label::{Label, Scope};
use crate::anf::{FieldId, FuncId, LANES, SelectorId, Shape, ShapeId, TextId};
use crate::ir::Program;
use crate::ir::analysis::shapes_used;
use crate::runtime::layout::{Header, Kind, OBJECT_TAG, WORD};

/// From the label of a static object to the value that stands for it.
pub const STATIC_OBJECT_OFFSET: i32 = WORD as i32 + OBJECT_TAG as i32;
/// The code of every partial application.
pub const PARTIAL_ENTRY: &str = "enter_partial";
const AREA: &str = "extra_arguments";

/// Columns are dense, so together they may grow by the square of the program.
const MOST_COLUMN_ENTRIES: usize = 20_000_000;

/// What a program has more of than the back end has room for, and the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Shapes(usize),
    ColumnEntries(usize),
}

pub struct Statics<'a> {
    pub program: &'a Program,
    pub assembly: Assembly,
    /// The records and closures that the program makes, in the order of their numbers at run time.
    pub shapes: Vec<ShapeId>,
    /// The number of the first of them. Partial applications have those from 1 up to it.
    pub first_shape: u32,
    /// How many words the global area for arguments needs.
    pub area_words: usize,
    numbers: ArenaMap<ShapeId, u32>,
    /// The first and last shape that each column has an entry for.
    extents: FxHashMap<ColumnKey, RangeInclusive<u32>>,
    columns: FxHashMap<ColumnKey, Column>,
    column_entries: usize,
    data: FxHashMap<DataKey, Label>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ColumnKey {
    /// Quads: the code that a closure runs.
    Code,
    /// Longs: how many arguments a closure takes.
    Arity,
    /// Quads: the function for this method.
    Method(SelectorId),
    /// Longs: one more than the field's position, or 0 where the shape lacks it.
    Field(FieldId),
}

/// A table with an entry for each shape from the first that needs one to the last.
#[derive(Clone, Copy)]
pub struct Column {
    pub label: Label,
    pub first: u32,
    pub length: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DataKey {
    Closure(ShapeId),
    Text(TextId),
    Double(u64),
    Vector([i32; LANES as usize]),
}

/// `shapes` are numbered from `first_shape` on.
fn extents<'a>(
    shapes: impl Iterator<Item = &'a Shape>,
    first_shape: u32,
) -> FxHashMap<ColumnKey, RangeInclusive<u32>> {
    let mut extents = FxHashMap::default();
    let mut include = |key: ColumnKey, number: u32| {
        let extent = extents.entry(key).or_insert(number..=number);
        *extent = *extent.start()..=number;
    };
    (1..first_shape).for_each(|partial| include(ColumnKey::Code, partial));
    (0..first_shape).for_each(|partial| include(ColumnKey::Arity, partial));
    for (shape, number) in shapes.zip(first_shape..) {
        if let Shape::Record { fields, methods } = shape {
            fields.iter().for_each(|&field| include(ColumnKey::Field(field), number));
            methods.keys().for_each(|&selector| include(ColumnKey::Method(selector), number));
        } else {
            [ColumnKey::Code, ColumnKey::Arity].into_iter().for_each(|key| include(key, number));
        }
    }
    extents
}

impl<'a> Statics<'a> {
    pub fn new(program: &'a Program) -> Result<Statics<'a>, Overflow> {
        let all = &program.tables.shapes;
        let made: BTreeSet<ShapeId> = program.functions.values().flat_map(shapes_used).collect();
        let shapes: Vec<ShapeId> =
            made.into_iter().filter(|&shape| !matches!(all[shape], Shape::Tuple(_))).collect();
        let arities = shapes.iter().filter_map(|&shape| all[shape].closure()).map(|closure| closure.arity);
        let first_shape = arities.max().unwrap_or(1);
        if first_shape as usize + shapes.len() > Header::MAX_SHAPES {
            return Err(Overflow::Shapes(Header::MAX_SHAPES));
        }
        let numbers = shapes.iter().copied().zip(first_shape..).collect();
        let extents = extents(shapes.iter().map(|&shape| &all[shape]), first_shape);
        let (assembly, area_words, columns, column_entries, data) = Default::default();
        Ok(Statics {
            program,
            assembly,
            shapes,
            first_shape,
            area_words,
            numbers,
            extents,
            columns,
            column_entries,
            data,
        })
    }

    /// Past the limit, columns are left empty.
    pub fn check_columns(&self) -> Result<(), Overflow> {
        if self.column_entries > MOST_COLUMN_ENTRIES {
            Err(Overflow::ColumnEntries(MOST_COLUMN_ENTRIES))
        } else {
            Ok(())
        }
    }

    /// The prefix keeps a function from being taken for a register, an instruction or part of the runtime.
    pub fn function(&mut self, function: FuncId) -> Label {
        let symbol = &self.program.tables.functions[function].symbol;
        self.private(&format!("fn_{}", symbol.replace('.', "$")))
    }

    /// Every private label has a `_`, which no extern's name has.
    pub fn private(&mut self, name: &str) -> Label {
        debug_assert!(name.contains('_'), "an extern could be called {name}");
        self.assembly.labels.named(name, Scope::File)
    }

    pub fn imported(&mut self, name: &str) -> Label {
        self.assembly.labels.imported(name)
    }

    pub fn globals(&mut self) -> Label {
        self.private("global_variables")
    }

    /// The global area for arguments, made at least `words` long.
    pub fn area(&mut self, words: usize) -> Label {
        self.area_words = self.area_words.max(words);
        self.private(AREA)
    }

    pub fn existing_area(&self) -> Option<Label> {
        self.assembly.labels.find(AREA)
    }

    /// Not for pairs, which have none.
    pub fn header(&self, shape: ShapeId) -> Header {
        let data = &self.program.tables.shapes[shape];
        let kind = match data {
            Shape::Tuple(_) => Kind::Tuple,
            Shape::Record { .. } => Kind::Record,
            Shape::Closure(_) => Kind::Closure,
        };
        Header::new(kind, self.numbers.get(shape).copied().unwrap_or(0), data.field_count() as u32)
    }

    /// Adds `items` to the constants, under a new label that starts with `stem`.
    pub fn constant(&mut self, stem: &str, items: impl IntoIterator<Item = Item>) -> Label {
        let label = self.private(&format!("{stem}_{}", self.assembly.labels.all.len()));
        self.define(label, items);
        label
    }

    pub fn define(&mut self, label: Label, items: impl IntoIterator<Item = Item>) {
        self.assembly
            .constants
            .extend([Item::Align(WORD as u32), Item::Label(label)].into_iter().chain(items));
    }

    fn datum(&mut self, key: DataKey, stem: &str, word: u64, rest: impl FnOnce() -> Option<Item>) -> Label {
        if let Some(&label) = self.data.get(&key) {
            return label;
        }
        let label =
            self.constant(stem, [Item::Quads(vec![Datum::Number(word as i64)])].into_iter().chain(rest()));
        self.data.insert(key, label);
        label
    }

    pub fn closure(&mut self, shape: ShapeId) -> Label {
        let padding = || Some(Item::Quads(vec![Datum::Number(0)]));
        self.datum(DataKey::Closure(shape), "closure", self.header(shape).0, padding)
    }

    pub fn text(&mut self, text: TextId) -> Label {
        let bytes = self.program.tables.texts[text].0.as_bytes();
        let header = Header::new(Kind::Bytes, 0, bytes.len() as u32);
        let contents = || Some(Item::Bytes(if bytes.is_empty() { vec![0] } else { bytes.to_vec() }));
        self.datum(DataKey::Text(text), "text", header.0, contents)
    }

    pub fn double(&mut self, bits: u64) -> Label {
        self.datum(DataKey::Double(bits), "double", bits, || None)
    }

    pub fn vector(&mut self, lanes: [i32; LANES as usize]) -> Label {
        if let Some(&label) = self.data.get(&DataKey::Vector(lanes)) {
            return label;
        }
        // So that it lies in one line of the cache.
        self.assembly.constants.push(Item::Align(size_of_val(&lanes) as u32));
        let label =
            self.constant("vector", [Item::Longs(lanes.map(|lane| Datum::Number(lane.into())).into())]);
        self.data.insert(DataKey::Vector(lanes), label);
        label
    }

    pub fn column(&mut self, key: ColumnKey) -> Column {
        if let Some(&column) = self.columns.get(&key) {
            return column;
        }
        let numbers =
            self.extents.get(&key).cloned().filter(|_| self.check_columns().is_ok()).unwrap_or(0..=0);
        let first = *numbers.start();
        let data: Vec<Datum> =
            numbers.map(|number| self.entry(key, number).unwrap_or(Datum::Number(0))).collect();
        let length = data.len() as u32;
        self.column_entries += data.len();
        let label = match key {
            ColumnKey::Code => self.constant("closure_code", [Item::Quads(data)]),
            ColumnKey::Arity => self.constant("closure_arity", [Item::Longs(data)]),
            ColumnKey::Method(_) => self.constant("methods", [Item::Quads(data)]),
            ColumnKey::Field(_) => self.constant("field_positions", [Item::Longs(data)]),
        };
        *self.columns.entry(key).or_insert(Column { label, first, length })
    }

    fn entry(&mut self, key: ColumnKey, number: u32) -> Option<Datum> {
        let Some(position) = number.checked_sub(self.first_shape) else {
            return match key {
                ColumnKey::Code if number > 0 => Some(Datum::Address(self.private(PARTIAL_ENTRY))),
                ColumnKey::Arity => Some(Datum::Number(number.into())),
                _ => None,
            };
        };
        let shape = &self.program.tables.shapes[self.shapes[position as usize]];
        Some(match key {
            ColumnKey::Code => Datum::Address(self.function(shape.closure()?.code)),
            ColumnKey::Arity => Datum::Number(shape.closure()?.arity.into()),
            ColumnKey::Method(selector) => Datum::Address(self.function(shape.method(selector)?)),
            ColumnKey::Field(field) => Datum::Number((shape.position(field)? + 1).into()),
        })
    }

    /// Whether some call may reach a partial application.
    pub fn needs_partial_entry(&self) -> bool {
        self.first_shape > 1 && self.columns.contains_key(&ColumnKey::Code)
    }
}
