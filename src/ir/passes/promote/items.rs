//! Predictive commoning: where each trip loads the item that the trip before has stored, as in
//! `row[j] = row[j - 1] + x`, a variable carries it over.

use super::load_ahead;
use crate::anf::{Atom, BinaryOp, Op, Place, Rep};
use crate::ir::analysis::{Cfg, Dominators};
use crate::ir::edit::Substitution;
use crate::ir::ssa::Assignable;
use crate::ir::{Block, Function, Inst};

/// How far into the loop's header to look for the load.
const FURTHEST: usize = 64;

pub fn carry_last_stored(
    function: &mut Function,
    blocks: &[Block],
    cfg: &Cfg,
    dominators: &Dominators,
    is_invariant: impl Fn(Atom) -> bool,
    substitution: &mut Substitution,
) -> Option<Assignable> {
    const ITEM: Place = Place::Item(Rep::I32);
    let (header, preheader, latch) = (blocks[0], cfg.preheader(blocks[0])?, cfg.only_latch(blocks[0])?);
    let insts = || {
        blocks.iter().flat_map(|&block| function.blocks[block].insts.iter().map(move |inst| (block, inst)))
    };
    let as_sum = |atom: Atom| {
        let definition = insts().find(|(_, inst)| inst.results.first().copied() == atom.var());
        match definition.map(|(_, inst)| (inst.op, &inst.args[..])) {
            Some((Op::Binary(BinaryOp::Add), &[base, Atom::I32(offset)])) => (base, offset),
            _ => (atom, 0),
        }
    };

    // 1. The loop must have one store of an integer item, which every trip makes, at an induction variable's offset.
    let mut stores =
        insts().filter(|(_, inst)| matches!(inst.op, Op::Store(Place::Item(Rep::I32 | Rep::I32x8), _)));
    let (storing, store) = stores.next().filter(|_| stores.next().is_none())?;
    let (Op::Store(ITEM, _), &[array, index, stored]) = (store.op, &store.args[..]) else { return None };
    let (counter, offset) = as_sum(index);
    let position = function.blocks[header].params.iter().position(|&phi| counter == phi.into())?;
    let (base, step) = as_sum(function.blocks[latch].terminator.args()[position]);
    if base != counter || !is_invariant(array) || !dominators.dominates(storing, latch) {
        return None;
    }

    // 2. The load must come before that store and before any check, so that the first trip's can be made early.
    let behind = offset.wrapping_sub(step);
    let is_the_load = |inst: &Inst| {
        inst.op == Op::Load(ITEM) && inst.args[0] == array && as_sum(inst.args[1]) == (counter, behind)
    };
    let leading = function.blocks[header].insts.iter().take_while(|inst| inst.effects().is_removable());
    let loading = leading.take(FURTHEST).position(is_the_load)?;

    // 3. Carry the value.
    let load = function.blocks[header].insts.remove(loading);
    let start = function.blocks[preheader].terminator.args()[position];
    let first_index =
        function.push(preheader, Rep::I32, Op::Binary(BinaryOp::Add), &[start, Atom::I32(behind)], load.site);
    let mut variable = load_ahead(function, preheader, &load, [array, first_index].into());
    variable.read(header, load.results[0], substitution);
    variable.write(latch, stored);
    Some(variable)
}
