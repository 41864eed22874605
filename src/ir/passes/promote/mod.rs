//! Register promotion (Cooper and Lu, 1997): where a loop both stores to a field or a global and loads it, a variable
//! carries the value from the one to the other. No trip then waits for memory to hand back what the last has stored.
//!
//! The stores stay, so memory is right wherever the loop is left, and if it fails. `items.rs` does the like for arrays.

mod items;

use indexmap::IndexMap;

use crate::anf::{Atom, Op, Place, Var};
use crate::ir::analysis::{Cfg, KnownFields, Loops, Records};
use crate::ir::edit::Substitution;
use crate::ir::ssa::{self, Assignable};
use crate::ir::{Args, Block, Function, Inst, Program};

/// More variables than this in one loop would not stay in registers.
const MOST_PROMOTED: usize = 4;
/// How deep a nest may be for a variable to be carried through all of it.
const MOST_LEVELS: usize = 3;

pub fn run(program: &mut Program) {
    let records = Records::new(&program.tables);
    for function in program.functions.values_mut() {
        if function.blocks.len() == 1 || !function.insts().any(|inst| matches!(inst.op, Op::Store(..))) {
            continue;
        }
        let cfg = Cfg::new(function);
        let fields = KnownFields::new(function, &cfg, &records);
        let defining_blocks = function.defining_blocks();
        let (mut variables, mut substitution) = (Vec::new(), Substitution::default());
        for blocks in Loops::new(&cfg).nests(MOST_LEVELS) {
            let Some(preheader) = cfg.preheader(blocks[0]) else { continue };
            if blocks.iter().flat_map(|&block| &function.blocks[block].insts).any(Inst::calls_out) {
                continue;
            }
            let is_invariant = |atom: Atom| {
                atom.var()
                    .and_then(|var| defining_blocks.get(var))
                    .is_none_or(|block| blocks.binary_search(block).is_err())
            };
            let is_at_hand = |object, place| is_invariant(object) && fields.has(object, place, preheader);
            for load in promotable(function, &blocks, is_at_hand).into_iter().take(MOST_PROMOTED) {
                variables.push(promote(function, &blocks, preheader, load, &mut substitution));
            }
            variables.extend(items::carry_last_stored(
                function,
                &blocks,
                &cfg,
                fields.dominators(),
                is_invariant,
                &mut substitution,
            ));
        }
        if !variables.is_empty() {
            ssa::complete(function, variables, substitution);
        }
    }
}

/// The field or global that `inst` loads or stores, whatever is known of its position, and the operands that name it.
fn cell(inst: &Inst) -> Option<(Place, &[Atom])> {
    match inst.op {
        Op::Load(Place::Field(field, _)) | Op::Store(Place::Field(field, _), _) => {
            Some((Place::Field(field, None), &inst.args[..1]))
        }
        Op::Load(global @ Place::Global(_)) | Op::Store(global @ Place::Global(_), _) => Some((global, &[])),
        _ => None,
    }
}

/// A load of each place that can be promoted. `is_at_hand` tells whether the preheader can load a field.
fn promotable(function: &Function, blocks: &[Block], is_at_hand: impl Fn(Atom, Place) -> bool) -> Vec<Inst> {
    let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    // Two variables may be one object, so all the stores to a field must go through the same variable.
    let mut objects: IndexMap<Place, Option<&[Atom]>> = IndexMap::new();
    for (place, object) in insts().filter(|inst| matches!(inst.op, Op::Store(..))).filter_map(cell) {
        objects.entry(place).or_insert(Some(object)).take_if(|first| *first != object);
    }
    let can_promote = |inst: &&Inst| {
        let (Op::Load(exact), Some((place, object))) = (inst.op, cell(inst)) else { return false };
        object.iter().all(|&object| is_at_hand(object, exact))
            && objects.get_mut(&place).is_some_and(|only| only.take_if(|only| *only == object).is_some())
    };
    insts().filter(can_promote).cloned().collect()
}

/// Makes `load` once, ahead of the loop, and takes the like of it out of the loop.
fn promote(
    function: &mut Function,
    blocks: &[Block],
    preheader: Block,
    load: Inst,
    substitution: &mut Substitution,
) -> Assignable {
    let mut variable = load_ahead(function, preheader, &load, load.args.clone());
    for &block in blocks {
        function.blocks[block].insts.retain(|inst| {
            match inst.results.first() {
                _ if cell(inst) != cell(&load) => return true,
                Some(&result) => variable.read(block, result, substitution),
                None => variable.write(block, inst.args[inst.args.len() - 1]),
            }
            inst.results.is_empty()
        });
    }
    variable
}

/// A variable that starts as what `load` gives in the preheader, with these operands.
fn load_ahead(function: &mut Function, preheader: Block, load: &Inst, args: Args) -> Assignable {
    let first: Var = function.twin(load.results[0]);
    function.blocks[preheader].insts.push(Inst::new(Some(first), load.op, args, load.site));
    let mut variable = Assignable::new(function.vars[first].clone());
    variable.write(preheader, first.into());
    variable
}
