//! Puts a variable that is assigned in several blocks into SSA form, by searching back from each use and
//! adding a parameter at every join on the way (Braun et al., 2013). The `cfg` pass removes those that
//! prove needless.

use la_arena::Arena;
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

    /// A new variable, which nothing defines, that stands for the value where `block` begins.
    pub fn read_at_start(&mut self, block: Block, vars: &mut Arena<Variable>) -> Var {
        let result = vars.alloc(self.variable.clone());
        self.early_reads.push((block, result));
        result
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
