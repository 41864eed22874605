//! Puts a variable that is assigned in several blocks into SSA form, by searching back from each use and
//! adding a parameter at every join on the way (Braun et al., 2013). The `cfg` pass removes those that
//! prove needless.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::analysis::Cfg;
use super::edit::Substitution;
use super::{Block, Exit, Function};
use crate::anf::{Atom, Var, Variable};

/// One assignable variable: what blocks leave in it, and the variables that stand for its value where a
/// block begins.
pub struct Assignable {
    variable: Variable,
    at_end: FxHashMap<Block, Atom>,
    at_start: FxHashMap<Block, Atom>,
    /// Reads that come before any write in their block.
    early_reads: Vec<(Block, Var)>,
}

impl Assignable {
    pub fn new(variable: Variable) -> Assignable {
        Assignable {
            variable,
            at_end: Default::default(),
            at_start: Default::default(),
            early_reads: Vec::new(),
        }
    }

    /// Within a block, writes and reads must be recorded in order.
    pub fn write(&mut self, block: Block, value: Atom) {
        self.at_end.insert(block, value);
    }

    /// Makes `result`, which nothing defines, stand for the current value.
    pub fn read(&mut self, block: Block, result: Var, substitution: &mut Substitution) {
        match self.at_end.get(&block) {
            Some(&value) => substitution.insert(result, value),
            None => self.early_reads.push((block, result)),
        }
    }

    /// Adds the parameters and arguments that the reads need, once the graph is complete.
    pub fn finish(mut self, function: &mut Function, cfg: &Cfg, substitution: &mut Substitution) {
        let mut joins = Vec::new();
        for (block, result) in std::mem::take(&mut self.early_reads) {
            substitution.insert(result, self.value_at_start(block, function, cfg, &mut joins));
        }
        while let Some(join) = joins.pop() {
            for predecessor in cfg.predecessors(join) {
                let value = match self.at_end.get(&predecessor) {
                    Some(&value) => value,
                    None => self.value_at_start(predecessor, function, cfg, &mut joins),
                };
                if let Exit::Jump(_, args) = &mut function.blocks[predecessor].exit {
                    args.push(value);
                }
            }
        }
    }

    fn value_at_start(
        &mut self,
        mut block: Block,
        function: &mut Function,
        cfg: &Cfg,
        joins: &mut Vec<Block>,
    ) -> Atom {
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&value) = self.at_start.get(&block) {
                break value;
            }
            passed.push(block);
            let mut predecessors = cfg.predecessors(block);
            match (predecessors.next(), predecessors.next()) {
                (None, _) => break Atom::zero(self.variable.rep),
                (Some(only), None) => match self.at_end.get(&only) {
                    Some(&value) => break value,
                    None => block = only,
                },
                _ => {
                    let param = function.vars.alloc(self.variable.clone());
                    function.blocks[block].params.push(param);
                    joins.push(block);
                    break param.into();
                }
            }
        };
        self.at_start.extend(passed.into_iter().map(|block| (block, value)));
        value
    }
}

/// For each pair, makes a copy of the block, which ends in a branch, for the listed predecessors to jump to.
/// A use elsewhere of what the block defines then sees whichever copy ran. Renumbers the function.
pub fn duplicate_blocks(function: &mut Function, copies: &[(Block, Vec<Block>)]) {
    if copies.is_empty() {
        return;
    }
    let mut families: FxHashMap<Var, (Block, Assignable)> = FxHashMap::default();
    let mut branching = BTreeSet::new();
    for &(original, ref predecessors) in copies {
        let mut renamed = FxHashMap::default();
        let copy = function.add_copy(function.blocks[original].clone(), None, &mut renamed);
        for &predecessor in predecessors {
            function.blocks[predecessor].exit.successors_mut().fill(copy);
        }
        for (var, twin) in renamed {
            let (_, family) = families
                .entry(var)
                .or_insert_with(|| (original, Assignable::new(function.vars[var].clone())));
            family.write(original, var.into());
            family.write(copy, twin.into());
        }
        branching.extend([original, copy]);
    }
    // The branches' targets have become joins, so each edge needs a block of its own again.
    for block in branching {
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        for target in exit.successors_mut() {
            *target = function.add_block(Vec::new(), Exit::jump(*target, []), None);
        }
        function.blocks[block].exit = exit;
    }
    reconnect_uses(function, families);
    function.renumber();
}

/// `families` has each duplicated variable, with the block of its original.
fn reconnect_uses(function: &mut Function, mut families: FxHashMap<Var, (Block, Assignable)>) {
    let mut order = Vec::new();
    for (block, data) in function.blocks.iter_mut() {
        for atom in data.atoms_mut() {
            let Atom::Var(var) = *atom else { continue };
            if let Some((_, family)) = families.get_mut(&var).filter(|(home, _)| *home != block) {
                let stand_in = function.vars.alloc(family.variable.clone());
                family.early_reads.push((block, stand_in));
                *atom = stand_in.into();
                order.push(var);
            }
        }
    }
    let cfg = Cfg::new(function);
    let mut substitution = Substitution::default();
    for (_, family) in order.iter().filter_map(|var| families.remove(var)) {
        family.finish(function, &cfg, &mut substitution);
    }
    substitution.apply(function);
}
