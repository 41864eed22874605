//! Finds the pairs of calls that can run at the same time, and that may take long enough to be worth it.

use rustc_hash::FxHashSet;

use crate::anf::{Callee, Cells, FuncId, Rep, Var};
use crate::ir::analysis::flow::{self, Flow};
use crate::ir::analysis::{CallGraph, Cfg, Dominators, Kinds, Loops, ProgramEffects};
use crate::ir::{Block, BlockData, Forking, Function, Inst, Program};

/// The most blocks that may lie between a fork and its join.
const LARGEST_REGION: usize = 256;

/// A place before an instruction, or before a block's terminator.
pub type Point = (Block, usize);

pub struct Pair {
    pub fork: Point,
    pub later_call: Point,
    /// The positions, before that call in its block, of what the worker must do first.
    pub preparation: Vec<usize>,
}

pub struct Finder {
    flow: Option<Flow>,
    effects: ProgramEffects,
    expensive: FxHashSet<FuncId>,
}

impl Finder {
    /// A function counts as expensive if it can loop or recur.
    pub fn new(program: &Program, graph: &CallGraph) -> Finder {
        let flow = flow::analyse(program);
        let effects = ProgramEffects::with_flow(program, flow.as_ref());
        let mut finder = Finder { flow, effects, expensive: FxHashSet::default() };
        for &id in graph.components.iter().flatten() {
            let mut blocks = program.functions[id].blocks.iter();
            if program.forking == Forking::WhereLegal
                || graph.is_recursive(id)
                || blocks.any(|(b, data)| finder.takes_long(b, data))
            {
                finder.expensive.insert(id);
            }
        }
        finder
    }

    fn is_expensive(&self, callee: Callee) -> bool {
        matches!(callee, Callee::Function(function) if self.expensive.contains(&function))
    }

    fn takes_long(&self, block: Block, data: &BlockData) -> bool {
        data.calls().any(|(callee, _)| self.is_expensive(callee))
            || data.terminator.successors().iter().any(|&next| next <= block)
    }

    /// Whether nothing outside the process could tell that it has run.
    fn is_quiet(&self, inst: &Inst) -> bool {
        let effects = self.effects.of(inst);
        effects.writes == Cells::NONE && !effects.interacts
    }

    /// Only a result that is no pointer can come back through a pipe.
    fn gives_scalar(&self, function: &Function, call: &Inst) -> bool {
        let (Some(Callee::Function(callee)), &[result]) = (call.callee(), &call.results[..]) else {
            return false;
        };
        let kinds = self.flow.as_ref().map_or(Kinds::ANY, |flow| flow.returned_kinds(callee));
        function.vars[result].rep != Rep::Value || kinds.is_within(Kinds::INTEGER | Kinds::BOOLEAN)
    }

    /// Pairs calls off in order, so that no call is in two.
    pub fn pairs(&self, function: &Function) -> Vec<Pair> {
        let cfg = Cfg::new(function);
        let (dominators, loops) = (Dominators::new(&cfg), Loops::new(&cfg));
        let mut pairs = Vec::new();
        for (block, data) in function.blocks.iter().filter(|(_, data)| data.calls().next().is_some()) {
            // 1. The earlier work may be in the blocks that lead here. The fork and the join must run equally often, so
            //    the fork goes in the same loop as this block, and ahead of any loop between them.
            let above =
                std::iter::successors(dominators.immediate(block), |&start| dominators.immediate(start));
            let start = above.take(LARGEST_REGION).find(|&start| loops.depth(start) <= loops.depth(block));
            let start = start.filter(|&start| loops.innermost(start) == loops.innermost(block));
            let region = start.and_then(|start| self.work_between(function, start, block));
            let mut fork =
                start.filter(|_| region.is_some()).map(|start| (start, function.blocks[start].insts.len()));

            // 2. The worker cannot use what the parent computes after the fork.
            let between = region.into_iter().flatten().flat_map(|between| function.blocks[between].defined());
            let mut unknown: FxHashSet<Var> = between.chain(data.params.iter().copied()).collect();
            let mut preparation = Vec::new();

            // 3. Go through the block. An expensive call is either the later of a pair, or else a new place to fork.
            //    Any effect in between rules the fork out.
            for (position, inst) in data.insts.iter().enumerate() {
                let is_known =
                    inst.args.iter().filter_map(|arg| arg.var()).all(|var| !unknown.contains(&var));
                match (inst.callee(), fork) {
                    _ if !self.is_quiet(inst) => fork = None,
                    (Some(callee), Some(start))
                        if self.is_expensive(callee) && is_known && self.gives_scalar(function, inst) =>
                    {
                        pairs.push(Pair {
                            fork: start,
                            later_call: (block, position),
                            preparation: preparation.clone(),
                        });
                        fork = None;
                    }
                    (Some(callee), _) if self.is_expensive(callee) => {
                        (fork, unknown) = (Some((block, position)), inst.results.iter().copied().collect());
                        preparation.clear();
                    }
                    (None, _) if is_known => preparation.push(position),
                    _ => unknown.extend(&inst.results),
                }
            }
        }
        pairs
    }

    /// The blocks from the end of `start` to `join`, if all are quiet and lead there, and some may take long:
    /// as those of the first operand do in `(if c then f x else 0) + f y`.
    fn work_between(&self, function: &Function, start: Block, join: Block) -> Option<FxHashSet<Block>> {
        let mut region = FxHashSet::default();
        let mut worklist = function.blocks[start].terminator.successors().to_vec();
        while let Some(block) = worklist.pop() {
            let data = &function.blocks[block];
            if block != join && region.insert(block) {
                let stays = block > start
                    && !data.terminator.successors().is_empty()
                    && region.len() <= LARGEST_REGION;
                if !stays || !data.insts.iter().all(|inst| self.is_quiet(inst)) {
                    return None;
                }
                worklist.extend(data.terminator.successors());
            }
        }
        region.iter().any(|&block| self.takes_long(block, &function.blocks[block])).then_some(region)
    }
}
