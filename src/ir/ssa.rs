//! SSA construction, for variables that are assigned in several blocks (Cytron, Ferrante, Rosen, Wegman and Zadeck,
//! 1991).
//!
//! The caller makes an [`Assignable`] for each such variable, tells it of every write and read, and calls [`complete`]:
//!
//! ```text
//!     b1:  write x, 1;  jump b3                 b1:     jump b3(1)
//!     b2:  write x, 2;  jump b3      becomes    b2:     jump b3(2)
//!     b3:  r = read x;  print r                 b3(x):  print x
//! ```
//!
//! Different values can meet only on the *iterated dominance frontier* of the writes. The form is *pruned*: such a join
//! gets a phi only once a read needs it. Where the paper renames in a walk of the dominator tree, here each read finds
//! the nearest dominating definition by a binary search.

use la_arena::Arena;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{Cfg, Dominators, Frontiers, NearestDominator};
use super::edit::Substitution;
use super::{Block, Function, Terminator, index};
use crate::anf::{Atom, Var, Variable};

/// One assignable variable: what blocks leave in it, and the variables that stand for its value where a
/// block begins. Every path to a read passes a write, unless it defies a constant condition.
pub struct Assignable {
    variable: Variable,
    /// The value of the last write in each block that has one.
    at_end: FxHashMap<Block, Atom>,
    /// Reads that come before any write in their block.
    upward_exposed_reads: Vec<(Block, Var)>,
}

impl Assignable {
    pub fn new(variable: Variable) -> Assignable {
        Assignable { variable, at_end: Default::default(), upward_exposed_reads: Vec::new() }
    }

    /// Within a block, writes and reads must be recorded in order.
    pub fn write(&mut self, block: Block, value: Atom) {
        self.at_end.insert(block, value);
    }

    /// Makes `result`, which nothing defines, stand for the current value.
    pub fn read(&mut self, block: Block, result: Var, substitution: &mut Substitution) {
        match self.at_end.get(&block) {
            Some(&value) => substitution.insert(result, value),
            None => self.upward_exposed_reads.push((block, result)),
        }
    }

    /// A new variable, which nothing defines, that stands for the value where `block` begins.
    pub fn read_at_start(&mut self, block: Block, vars: &mut Arena<Variable>) -> Var {
        let result = vars.alloc(self.variable.clone());
        self.upward_exposed_reads.push((block, result));
        result
    }

    fn renumbered(self, numbers: &[Option<Block>]) -> Assignable {
        let at_end =
            self.at_end.into_iter().filter_map(|(block, value)| Some((numbers[index(block)]?, value)));
        let reads = self
            .upward_exposed_reads
            .into_iter()
            .filter_map(|(block, var)| Some((numbers[index(block)]?, var)));
        Assignable {
            variable: self.variable,
            at_end: at_end.collect(),
            upward_exposed_reads: reads.collect(),
        }
    }

    /// The iterated dominance frontier of the writes. Outside the least subtree of the dominator tree that holds every
    /// read and write, the variable is dead, so the frontier is cut off there.
    fn phi_blocks(&self, dominators: &Dominators, frontiers: &Frontiers) -> FxHashSet<Block> {
        let mut worklist: Vec<Block> = self.at_end.keys().copied().collect();
        let scope = dominators
            .common(self.upward_exposed_reads.iter().map(|&(block, _)| block).chain(worklist.clone()));
        let mut phi_blocks = FxHashSet::default();
        while let Some(block) = worklist.pop() {
            for &join in &frontiers[block] {
                // A phi is a definition too, so its own frontier counts.
                if join != scope && dominators.dominates(scope, join) && phi_blocks.insert(join) {
                    worklist.push(join);
                }
            }
        }
        phi_blocks
    }
}

/// Once the graph is complete: renumbers the function, adds the parameters and arguments that the reads of
/// `variables` need, and applies the substitution.
pub fn complete(
    function: &mut Function,
    variables: impl IntoIterator<Item = Assignable>,
    substitution: Substitution,
) {
    complete_within(&mut { usize::MAX }, function, variables, substitution).expect("there is no limit");
}

/// Gives up, and leaves the function broken, if the variables' values meet at more than `joins_left` places.
pub fn complete_within(
    joins_left: &mut usize,
    function: &mut Function,
    variables: impl IntoIterator<Item = Assignable>,
    mut substitution: Substitution,
) -> Option<()> {
    let numbers = function.renumber();
    let mut variables =
        variables.into_iter().filter(|variable| !variable.upward_exposed_reads.is_empty()).peekable();
    if variables.peek().is_some() {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let frontiers = dominators.frontiers(&cfg);
        for variable in variables.map(|variable| variable.renumbered(&numbers)) {
            // 1. Find where phis may be needed.
            let phi_blocks = variable.phi_blocks(&dominators, &frontiers);
            *joins_left = joins_left.checked_sub(phi_blocks.len())?;
            // 2. Connect each read to the definition that reaches it, and make the phis that this comes upon.
            let definitions = NearestDominator::among(
                &dominators,
                phi_blocks.iter().chain(variable.at_end.keys()).copied(),
            );
            let params = phi_blocks.into_iter().map(|join| (join, None)).collect();
            let renamer =
                Renamer { function, variable: &variable, definitions, params, incomplete: Vec::new() };
            renamer.connect_reads(&cfg, &dominators, &mut substitution);
        }
    }
    substitution.apply(function);
    Some(())
}

struct Renamer<'a> {
    function: &'a mut Function,
    variable: &'a Assignable,
    /// The blocks that write the variable, or may have a phi for it.
    definitions: NearestDominator<'a>,
    /// Each join, with its parameter if it has needed one.
    params: FxHashMap<Block, Option<Var>>,
    /// The joins whose parameters still lack arguments.
    incomplete: Vec<Block>,
}

impl Renamer<'_> {
    fn connect_reads(mut self, cfg: &Cfg, dominators: &Dominators, substitution: &mut Substitution) {
        for &(block, result) in &self.variable.upward_exposed_reads {
            let value = self.param(block).unwrap_or_else(|| self.value_at_end(dominators.immediate(block)));
            substitution.insert(result, value);
        }
        // A new phi reads the variable at the end of each predecessor, and that may call for more phis.
        while let Some(join) = self.incomplete.pop() {
            for predecessor in cfg.predecessors(join) {
                let value = self.value_at_end(Some(predecessor));
                if let Terminator::Jump(_, args) = &mut self.function.blocks[predecessor].terminator {
                    args.push(value);
                }
            }
        }
    }

    /// The reaching definition. Where no write reaches, the value is never used, and zero will do.
    fn value_at_end(&mut self, block: Option<Block>) -> Atom {
        let zero = Atom::zero(self.variable.variable.rep);
        let Some(nearest) = block.and_then(|block| self.definitions.of(block)) else { return zero };
        // A write in a block comes after the block's phi.
        match self.variable.at_end.get(&nearest) {
            Some(&written) => written,
            None => self.param(nearest).unwrap_or(zero),
        }
    }

    /// `None` unless values meet at `block`.
    fn param(&mut self, block: Block) -> Option<Atom> {
        let param = self.params.get_mut(&block)?.get_or_insert_with(|| {
            let param = self.function.vars.alloc(self.variable.variable.clone());
            self.function.blocks[block].params.push(param);
            self.incomplete.push(block);
            param
        });
        Some((*param).into())
    }
}
