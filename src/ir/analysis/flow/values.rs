//! The sets that the flow analysis computes, and the tests that narrow them.

use smallvec::SmallVec;

use super::solver::Node;
use crate::anf::{Atom, Comparison, Op, Shape, ShapeId, Tables, Test};
use crate::ir::analysis::Kinds;

/// An index into the analysis's objects.
pub type ObjectId = u32;

/// All the objects that one place in the program makes.
#[derive(Clone, Copy)]
pub struct Object {
    pub kind: Kinds,
    /// An array has none. A partial application has that of the closure that it began with.
    pub shape: Option<ShapeId>,
    /// If it is a partial application: that closure, and how many arguments it has been given.
    pub partial: Option<(ObjectId, u32)>,
    /// The nodes of its fields. One node serves all the fields of an array or a very long tuple.
    pub(super) first_field: Node,
    pub(super) field_nodes: u32,
}

impl Object {
    /// How many arguments it takes, if it is a closure.
    pub fn arity(&self, tables: &Tables) -> Option<u32> {
        Some(tables.shapes[self.shape?].closure()?.arity - self.partial.map_or(0, |(_, given)| given))
    }
}

#[derive(Clone, Default)]
pub struct Values {
    /// Those that are not followed one by one: immediates and strings.
    pub plain: Kinds,
    /// The only integer among them, if there is just one.
    pub integer: Option<i64>,
    /// In order.
    pub objects: SmallVec<[ObjectId; 4]>,
}

impl Values {
    pub fn of_kinds(plain: Kinds) -> Values {
        Values { plain, ..Values::default() }
    }

    pub fn of_object(object: ObjectId) -> Values {
        Values { objects: [object][..].into(), ..Values::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.plain == Kinds::NONE && self.objects.is_empty()
    }

    /// The one value in the set, if that is an immediate.
    pub fn constant(&self) -> Option<Atom> {
        let candidates =
            self.integer.map(Atom::Int).into_iter().chain([Atom::Boolean(true), Atom::Boolean(false)]);
        candidates.filter(|_| self.objects.is_empty()).find(|&atom| Kinds::of_atom(atom) == self.plain)
    }

    /// Adds the plain values of `other`. Tells whether any was new.
    pub(super) fn add_plain(&mut self, other: &Values) -> bool {
        let before = (self.plain, self.integer);
        if other.plain.overlaps(Kinds::INTEGER) {
            let had_integer = self.plain.overlaps(Kinds::INTEGER);
            self.integer = other.integer.filter(|_| !had_integer || self.integer == other.integer);
        }
        self.plain = self.plain | other.plain;
        before != (self.plain, self.integer)
    }

    /// Those for which the outcome of `filter` may be `holds`.
    pub(super) fn filtered(
        &self,
        filter: Filter,
        holds: bool,
        objects: &[Object],
        tables: &Tables,
    ) -> Values {
        let mut integer = self.integer;
        let plain = self.plain
            & match filter {
                Filter::Kinds(passing) if holds => passing,
                Filter::Kinds(passing) => !passing,
                Filter::Equals(number) if holds && integer.is_none_or(|only| only == number) => {
                    integer = Some(number);
                    Kinds::INTEGER
                }
                Filter::Equals(number) if !holds && integer == Some(number) => !Kinds::INTEGER,
                // Only tuples are asked about their length.
                Filter::HasElement(_) => Kinds::NONE,
                _ if holds => Kinds::NONE,
                _ => Kinds::ANY,
            };
        let passes = |object: &Object| {
            let shape = object.shape.map(|shape| &tables.shapes[shape]);
            match (filter, shape) {
                (Filter::Kinds(passing), _) => Some(object.kind.is_within(passing)),
                (Filter::HasElement(index), Some(&Shape::Tuple(length))) => {
                    Some((0..length.into()).contains(&index))
                }
                (Filter::HasElement(_), _) => None,
                (Filter::HasField(field), Some(shape)) => Some(shape.position(field).is_some()),
                (Filter::Shape(wanted), _) => Some(object.shape == Some(wanted) && object.partial.is_none()),
                _ => Some(false),
            }
        };
        let objects =
            self.objects.iter().copied().filter(|&object| passes(&objects[object as usize]) == Some(holds));
        Values {
            plain,
            integer: integer.filter(|_| plain.overlaps(Kinds::INTEGER)),
            objects: objects.collect(),
        }
    }
}

/// A question about one value.
#[derive(Clone, Copy)]
pub enum Filter {
    Kinds(Kinds),
    Equals(i64),
    HasElement(i64),
    HasField(crate::anf::FieldId),
    Shape(ShapeId),
}

impl Filter {
    /// What `op` asks about its first operand, and the answer that makes it true.
    pub fn of(op: Op, args: &[Atom]) -> Option<(Filter, bool)> {
        Some(match (op, args.get(1)) {
            (Op::Is(test) | Op::Check(test), second) => match (test, second) {
                (Test::HasElement(_), Some(&Atom::Int(index))) => (Filter::HasElement(index), true),
                (Test::HasField(field), _) => (Filter::HasField(field), true),
                (Test::Shape(shape), _) => (Filter::Shape(shape), true),
                _ => (Filter::Kinds(Kinds::passing(test)?), true),
            },
            (Op::Compare(comparison @ (Comparison::Eq | Comparison::Ne)), Some(&other)) => match other {
                Atom::Int(number) => (Filter::Equals(number), comparison == Comparison::Eq),
                Atom::Boolean(_) | Atom::Null => {
                    (Filter::Kinds(Kinds::of_atom(other)), comparison == Comparison::Eq)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
