//! The abstract heap: a finite number of abstract objects, each with a node for each of its fields.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Node, Solver};
use crate::anf::{FieldId, Shape, ShapeId};
use crate::ir::analysis::Kinds;
use crate::ir::analysis::flow::values::{Object, ObjectId};

/// A longer tuple has one node for all its elements, as an array has.
const LONGEST_FIELD_SENSITIVE_TUPLE: usize = 32;

/// Which objects the analysis tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeapAbstraction {
    /// One abstract object for each instruction that allocates.
    ByAllocationSite,
    /// One for each shape, so that all pairs are alike. This is cheaper, and less precise.
    ByShape,
}

/// Which fields of an object a load or a store may touch.
#[derive(Clone, Copy)]
pub enum Part {
    /// Of a tuple, by its index if that is a constant.
    Element(Option<i64>),
    Field(FieldId),
    Capture(u32),
    /// Any item of an array.
    Item,
}

pub struct Heap {
    abstraction: HeapAbstraction,
    pub objects: Vec<Object>,
    /// The nodes of each object's fields.
    fields: Vec<Range<Node>>,
    /// Only under [`HeapAbstraction::ByShape`]. Arrays have no shape.
    by_shape: FxHashMap<Option<ShapeId>, ObjectId>,
    partials: FxHashMap<(ObjectId, u32), ObjectId>,
}

impl Heap {
    pub fn new(abstraction: HeapAbstraction) -> Heap {
        let (objects, fields, by_shape, partials) = Default::default();
        Heap { abstraction, objects, fields, by_shape, partials }
    }

    fn push(&mut self, object: Object, fields: Range<Node>) -> ObjectId {
        self.objects.push(object);
        self.fields.push(fields);
        self.objects.len() as ObjectId - 1
    }

    /// The abstract object for `closure` with `given` of its arguments. It needs no fields, because the arguments
    /// have gone straight to the parameters of the closure's code.
    pub fn partial_application(&mut self, closure: ObjectId, given: u32) -> ObjectId {
        if let Some(&known) = self.partials.get(&(closure, given)) {
            return known;
        }
        let object = Object { partial: Some((closure, given)), ..self.objects[closure as usize] };
        let id = self.push(object, 0..0);
        self.partials.insert((closure, given), id);
        id
    }
}

impl Solver<'_> {
    /// The abstract object for an allocation site that makes this shape, or an array if it is `None`.
    pub fn allocate(&mut self, shape: Option<ShapeId>) -> ObjectId {
        if let Some(&shared) = self.heap.by_shape.get(&shape) {
            return shared;
        }
        let (kind, field_count) = match shape.map(|shape| &self.program.tables.shapes[shape]) {
            None => (Kinds::SEQUENCE, 1),
            Some(&Shape::Tuple(length)) if length as usize > LONGEST_FIELD_SENSITIVE_TUPLE => {
                (Kinds::LONG_TUPLE, 1)
            }
            Some(shape) => (Kinds::of_shape(shape), shape.field_count()),
        };
        let fields = self.new_nodes(field_count);
        let id = self.heap.push(Object { kind, shape, partial: None }, fields);
        if self.heap.abstraction == HeapAbstraction::ByShape {
            self.heap.by_shape.insert(shape, id);
        }
        id
    }

    /// The node of the field at `position`. Where one node serves all the fields, it is that one.
    pub fn field(&self, object: ObjectId, position: usize) -> Node {
        let fields = &self.heap.fields[object as usize];
        (fields.start + position as Node).min(fields.end - 1)
    }

    /// The nodes that an access of `part` may touch. There are none if the object has no such part: a check keeps
    /// it from the access at run time, and it only seems to get there.
    pub(super) fn part(&self, id: ObjectId, part: Part) -> Range<Node> {
        let object = &self.heap.objects[id as usize];
        let own_shape = object.shape.filter(|_| object.partial.is_none());
        let position = match (part, own_shape.map(|shape| &self.program.tables.shapes[shape])) {
            (Part::Element(None), Some(Shape::Tuple(_))) => return self.heap.fields[id as usize].clone(),
            (Part::Element(Some(index)), Some(&Shape::Tuple(length))) => {
                u32::try_from(index).ok().filter(|&index| index < length)
            }
            (Part::Field(field), Some(shape)) => shape.position(field),
            (Part::Capture(position), Some(Shape::Closure(closure))) if position < closure.captures => {
                Some(position)
            }
            (Part::Item, _) if object.kind == Kinds::SEQUENCE => Some(0),
            _ => None,
        };
        let Some(position) = position else { return 0..0 };
        let node = self.field(id, position as usize);
        node..node + 1
    }
}
