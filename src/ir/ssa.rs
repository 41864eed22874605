//! Puts a variable that is assigned in several blocks into SSA form, by searching back from each use and
//! adding a parameter at every join on the way (Braun et al., 2013). The `params` pass removes those that
//! prove needless.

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

/// A block that was duplicated, with the new name of each variable that it defines.
pub struct Duplicate {
    pub original: Block,
    pub copy: Block,
    pub renamed: FxHashMap<Var, Var>,
}

/// Restores SSA form after blocks were duplicated: a use elsewhere now sees whichever copy ran.
/// Renumbers the function.
pub fn repair(function: &mut Function, duplicates: &[Duplicate]) {
    let mut families: FxHashMap<Var, (Block, Assignable)> = FxHashMap::default();
    for duplicate in duplicates {
        for (&var, &copy) in &duplicate.renamed {
            let (_, family) = families
                .entry(var)
                .or_insert_with(|| (duplicate.original, Assignable::new(function.vars[var].clone())));
            family.write(duplicate.original, var.into());
            family.write(duplicate.copy, copy.into());
        }
    }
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
    function.renumber();
}
