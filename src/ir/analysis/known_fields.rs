//! Tells where a field can be loaded early, because its object is known to have it. LLVM calls such a place
//! *dereferenceable*.
//!
//! Once the code has made an object, or has used one of its fields, the object has one of the shapes that allow that.
//! So after `field[key] node`, it is safe to load `left` as well if every record with a `key` has a `left`.

use std::cell::RefCell;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::{Cfg, Dominators};
use crate::anf::{Atom, FieldId, Op, Place, Shape, ShapeId, Tables, Var};
use crate::ir::{Block, Function};

/// Only so many of the latest uses of an object are tried.
const USES_TRIED: usize = 16;

/// What shows something of an object's shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Evidence {
    Made(ShapeId),
    Used(FieldId),
}

/// Which fields go together, in all of a program's records.
pub struct Records<'a> {
    tables: &'a Tables,
    with_field: ArenaMap<FieldId, Vec<ShapeId>>,
    answers: RefCell<FxHashMap<(Evidence, Place), bool>>,
}

impl<'a> Records<'a> {
    pub fn new(tables: &'a Tables) -> Records<'a> {
        let mut with_field: ArenaMap<FieldId, Vec<ShapeId>> = ArenaMap::new();
        for (id, shape) in tables.shapes.iter() {
            if let Shape::Record { fields, .. } = shape {
                fields.iter().for_each(|&field| with_field.entry(field).or_default().push(id));
            }
        }
        Records { tables, with_field, answers: RefCell::default() }
    }

    fn implies(&self, evidence: Evidence, place: Place) -> bool {
        let Place::Field(field, expected) = place else { return false };
        let has_it = |&shape: &ShapeId| {
            let position = self.tables.shapes[shape].position(field);
            position.is_some() && (expected.is_none() || position == expected)
        };
        *self.answers.borrow_mut().entry((evidence, place)).or_insert_with(|| match evidence {
            Evidence::Made(shape) => has_it(&shape),
            Evidence::Used(other) => {
                self.with_field.get(other).is_some_and(|shapes| shapes.iter().all(has_it))
            }
        })
    }
}

pub struct KnownFields<'a> {
    records: &'a Records<'a>,
    dominators: Dominators,
    /// For each object, in the order of the blocks. Each holds from the end of its block on.
    evidence: ArenaMap<Var, Vec<(Block, Evidence)>>,
}

impl<'a> KnownFields<'a> {
    pub fn new(function: &Function, cfg: &Cfg, records: &'a Records) -> KnownFields<'a> {
        let mut evidence: ArenaMap<Var, Vec<(Block, Evidence)>> = ArenaMap::new();
        for (block, data) in function.blocks.iter() {
            // What a loop does before anything can stop it is as good as done in its preheader.
            let mut from = cfg.preheader(block).filter(|_| cfg.is_loop_header(block)).unwrap_or(block);
            for inst in &data.insts {
                match (inst.op, inst.args.first()) {
                    (Op::New(shape), _) => {
                        evidence.entry(inst.results[0]).or_default().push((block, Evidence::Made(shape)));
                    }
                    (
                        Op::Load(Place::Field(field, _)) | Op::Store(Place::Field(field, _), _),
                        Some(&Atom::Var(object)),
                    ) => {
                        evidence.entry(object).or_default().push((from, Evidence::Used(field)));
                    }
                    _ if inst.effects().may_stop => from = block,
                    _ => {}
                }
            }
        }
        evidence.values_mut().for_each(|all| all.sort_by_key(|&(block, _)| block));
        KnownFields { records, dominators: Dominators::new(cfg), evidence }
    }

    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// Whether `place` is a field that `object` is sure to have at the end of `block`, where `object` is defined.
    pub fn has(&self, object: Atom, place: Place, block: Block) -> bool {
        let Some(all) = object.var().and_then(|var| self.evidence.get(var)) else { return false };
        let earlier = &all[..all.partition_point(|&(from, _)| from <= block)];
        let mut tried = earlier.iter().rev().take(USES_TRIED).chain(earlier.first());
        tried.any(|&(from, evidence)| {
            self.dominators.dominates(from, block) && self.records.implies(evidence, place)
        })
    }
}
