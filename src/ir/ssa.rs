//! Puts variables that are assigned in several blocks into SSA form. Different values can meet only on the
//! iterated dominance frontier of the writes (Cytron et al., 1991), and such a join gets a parameter once a read
//! needs it. A read finds its value by a binary search, however far back that is.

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
    at_end: FxHashMap<Block, Atom>,
    /// Reads that come before any write in their block.
    early_reads: Vec<(Block, Var)>,
}

impl Assignable {
    pub fn new(variable: Variable) -> Assignable {
        Assignable { variable, at_end: Default::default(), early_reads: Vec::new() }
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

    fn renumbered(self, numbers: &[Option<Block>]) -> Assignable {
        let at_end =
            self.at_end.into_iter().filter_map(|(block, value)| Some((numbers[index(block)]?, value)));
        let reads =
            self.early_reads.into_iter().filter_map(|(block, var)| Some((numbers[index(block)]?, var)));
        Assignable { variable: self.variable, at_end: at_end.collect(), early_reads: reads.collect() }
    }

    /// Where its values may meet. Outside the least subtree that holds every use, it is dead.
    fn joins(&self, dominators: &Dominators, frontiers: &Frontiers) -> FxHashSet<Block> {
        let mut unvisited: Vec<Block> = self.at_end.keys().copied().collect();
        let scope =
            dominators.common(self.early_reads.iter().map(|&(block, _)| block).chain(unvisited.clone()));
        let mut joins = FxHashSet::default();
        while let Some(block) = unvisited.pop() {
            let within =
                frontiers[block].iter().filter(|&&join| join != scope && dominators.dominates(scope, join));
            unvisited.extend(within.filter(|&&join| joins.insert(join)));
        }
        joins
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
    let mut variables = variables.into_iter().filter(|variable| !variable.early_reads.is_empty()).peekable();
    if variables.peek().is_some() {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let frontiers = dominators.frontiers(&cfg);
        for variable in variables.map(|variable| variable.renumbered(&numbers)) {
            let joins = variable.joins(&dominators, &frontiers);
            *joins_left = joins_left.checked_sub(joins.len())?;
            let sources =
                NearestDominator::among(&dominators, joins.iter().chain(variable.at_end.keys()).copied());
            let params = joins.into_iter().map(|join| (join, None)).collect();
            let search = Search { function, variable: &variable, sources, params, unfed: Vec::new() };
            search.connect_reads(&cfg, &dominators, &mut substitution);
        }
    }
    substitution.apply(function);
    Some(())
}

struct Search<'a> {
    function: &'a mut Function,
    variable: &'a Assignable,
    /// The writes and the joins.
    sources: NearestDominator<'a>,
    /// Each join, with its parameter if it has needed one.
    params: FxHashMap<Block, Option<Var>>,
    /// The joins whose parameters still lack arguments.
    unfed: Vec<Block>,
}

impl Search<'_> {
    fn connect_reads(mut self, cfg: &Cfg, dominators: &Dominators, substitution: &mut Substitution) {
        for &(block, result) in &self.variable.early_reads {
            let value = self.param(block).unwrap_or_else(|| self.value_at_end(dominators.immediate(block)));
            substitution.insert(result, value);
        }
        while let Some(join) = self.unfed.pop() {
            for predecessor in cfg.predecessors(join) {
                let value = self.value_at_end(Some(predecessor));
                if let Terminator::Jump(_, args) = &mut self.function.blocks[predecessor].terminator {
                    args.push(value);
                }
            }
        }
    }

    fn value_at_end(&mut self, block: Option<Block>) -> Atom {
        let source = block.and_then(|block| self.sources.of(block));
        let value = source
            .and_then(|source| self.variable.at_end.get(&source).copied().or_else(|| self.param(source)));
        value.unwrap_or(Atom::zero(self.variable.variable.rep))
    }

    /// `None` unless values meet at `block`.
    fn param(&mut self, block: Block) -> Option<Atom> {
        let param = self.params.get_mut(&block)?.get_or_insert_with(|| {
            let param = self.function.vars.alloc(self.variable.variable.clone());
            self.function.blocks[block].params.push(param);
            self.unfed.push(block);
            param
        });
        Some((*param).into())
    }
}
