//! The lattice of the flow analysis, and the tests that narrow its sets.
//!
//! [`Values`] is the product of three lattices, each of finite height, which is why the solver ends:
//!
//! | part | bottom | join |
//! |---|---|---|
//! | the kinds of plain value | no kind | union |
//! | the integer, as in constant propagation | no integer | two different integers give "any integer" |
//! | the abstract objects | no object | union |
//!
//! So `{1} ⊔ {false}` is `{1, false}`, and that joined with `{2, o1}` is `{any integer, false, o1}`.

use smallvec::SmallVec;

use crate::anf::{Atom, Comparison, FieldId, Op, Shape, ShapeId, Tables, Test};
use crate::ir::analysis::Kinds;

/// An index into the analysis's objects.
pub type ObjectId = u32;

/// An abstract object. It stands for all the objects that one allocation site makes, or in the coarser analysis of a
/// large program, for all of one shape. A partial application has one for each closure and number of arguments, so
/// even though the solver adds those as it goes, there are finitely many.
#[derive(Clone, Copy)]
pub struct Object {
    pub kind: Kinds,
    /// An array has none. A partial application has that of the closure that it began with.
    pub shape: Option<ShapeId>,
    /// If it is a partial application: that closure, and how many arguments it has been given.
    pub partial: Option<(ObjectId, u32)>,
}

impl Object {
    /// How many more arguments it takes, if it is a closure.
    pub fn arity(&self, tables: &Tables) -> Option<u32> {
        let closure = tables.shapes[self.shape?].closure()?;
        let given = self.partial.map_or(0, |(_, given)| given);
        Some(closure.arity - given)
    }

    /// What `filter` answers for this object. `None` if the program never asks that of such an object.
    fn passes(&self, filter: Filter, tables: &Tables) -> Option<bool> {
        let shape = self.shape.map(|shape| &tables.shapes[shape]);
        match (filter, shape) {
            (Filter::Kinds(passing), _) => Some(self.kind.is_within(passing)),
            (Filter::HasElement(index), Some(&Shape::Tuple(length))) => {
                Some((0..length.into()).contains(&index))
            }
            (Filter::HasElement(_), _) => None,
            (Filter::HasField(field), Some(shape)) => Some(shape.position(field).is_some()),
            (Filter::Shape(wanted), _) => Some(self.shape == Some(wanted) && self.partial.is_none()),
            (Filter::HasField(_) | Filter::Equals(_), _) => Some(false),
        }
    }
}

/// A set of values. The empty set is the bottom of the lattice: no value ever gets here.
#[derive(Clone, Default)]
pub struct Values {
    /// The *plain* values, which have no fields to follow and are known only by kind: integers, booleans, channels,
    /// null and strings.
    pub plain: Kinds,
    /// The only integer in the set. If this is `None` and `plain` has integers, it may be any integer.
    pub integer: Option<i64>,
    /// In increasing order.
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

    /// The one value in the set, if that is an integer, a boolean or null.
    pub fn constant(&self) -> Option<Atom> {
        match self.plain {
            _ if !self.objects.is_empty() => None,
            Kinds::INTEGER => self.integer.map(Atom::Int),
            Kinds::NULL => Some(Atom::Null),
            Kinds::TRUE => Some(Atom::Boolean(true)),
            Kinds::FALSE => Some(Atom::Boolean(false)),
            _ => None,
        }
    }

    /// The join, for the plain values only. Tells whether the set has grown.
    pub(super) fn join_plain(&mut self, other: &Values) -> bool {
        let before = (self.plain, self.integer);
        if other.plain.overlaps(Kinds::INTEGER) {
            if !self.plain.overlaps(Kinds::INTEGER) {
                self.integer = other.integer;
            } else if self.integer != other.integer {
                self.integer = None;
            }
        }
        self.plain = self.plain | other.plain;
        before != (self.plain, self.integer)
    }

    /// The values for which `filter` may answer `holds`.
    pub(super) fn filtered(
        &self,
        filter: Filter,
        holds: bool,
        objects: &[Object],
        tables: &Tables,
    ) -> Values {
        let mut integer = self.integer;
        let possible_kinds = match (filter, holds) {
            (Filter::Kinds(passing), true) => passing,
            (Filter::Kinds(passing), false) => !passing,
            (Filter::Equals(number), true) if integer.is_none_or(|only| only == number) => {
                integer = Some(number);
                Kinds::INTEGER
            }
            (Filter::Equals(number), false) if integer == Some(number) => !Kinds::INTEGER,
            // Only tuples are asked about their length.
            (Filter::HasElement(_), _) => Kinds::NONE,
            // No plain value has a field or a shape, or equals an integer that it is not.
            (_, true) => Kinds::NONE,
            (_, false) => Kinds::ANY,
        };
        let plain = self.plain & possible_kinds;
        let is_kept = |&object: &ObjectId| objects[object as usize].passes(filter, tables) == Some(holds);
        Values {
            plain,
            integer: integer.filter(|_| plain.overlaps(Kinds::INTEGER)),
            objects: self.objects.iter().copied().filter(is_kept).collect(),
        }
    }
}

/// A question about one value, by which a set can be split in two.
#[derive(Clone, Copy)]
pub enum Filter {
    Kinds(Kinds),
    Equals(i64),
    HasElement(i64),
    HasField(FieldId),
    Shape(ShapeId),
}

impl Filter {
    /// What `op` asks about its first operand, and the answer that makes `op` true. So `ne x, 3` gives
    /// `(Equals(3), false)`. `None` if `op` is no test, or one that the lattice cannot answer.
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
