//! Loop versioning, for bounds checks. Where a small loop counts up to a limit, and indexes loop-invariant arrays with
//! its induction variable, one test ahead of it can cover the checks of every trip. If that test holds, a copy without
//! those checks runs. If not, the loop runs as it was, and fails where it would have.

use la_arena::ArenaMap;

use crate::anf::{Atom, BinaryOp, Comparison, Op, Rep, Test, Var};
use crate::ir::analysis::{Cfg, Loops};
use crate::ir::duplicate::{Region, duplicate_and_adjust};
use crate::ir::{Block, Function, Inst, Program, Terminator};

/// A larger loop is not worth a second copy.
const LARGEST_VERSIONED: usize = 40;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if !function.insts().any(|inst| inst.op == Op::Check(Test::HasItem)) {
            continue;
        }
        // 1. Find the small counted loops.
        let (cfg, defining_blocks, definitions) =
            (Cfg::new(function), function.defining_blocks(), function.definitions());
        let mut loops = Loops::new(&cfg).innermost_loops();
        loops.retain(|blocks| function.is_small_and_calls_nothing(blocks, LARGEST_VERSIONED));
        let counted: Vec<CountedLoop> = loops
            .iter()
            .filter_map(|blocks| CountedLoop::of(function, blocks, &cfg, &defining_blocks, &definitions))
            .collect();
        // 2. Put the test ahead of each.
        let regions: Vec<Region> = counted
            .iter()
            .map(|it| Region { blocks: it.blocks.to_vec(), entered_from: vec![it.add_guard(function)] })
            .collect();
        // 3. Copy each loop for where its test holds, close the copy on itself, and take the checks out of it.
        duplicate_and_adjust(function, &regions, |function, number, copies| {
            let it = &counted[number];
            function.blocks[copies[&it.latch]].terminator.successors_mut().fill(copies[&it.blocks[0]]);
            let counter = function.blocks[copies[&it.blocks[0]]].params[it.counter];
            let is_covered =
                |inst: &Inst| indexed_array(inst, counter).is_some_and(|array| it.arrays.contains(&array));
            for copy in copies.values() {
                function.blocks[*copy].insts.retain(|inst| !is_covered(inst));
            }
        });
    }
}

fn indexed_array(inst: &Inst, counter: Var) -> Option<Atom> {
    (inst.op == Op::Check(Test::HasItem) && inst.args[1] == counter.into()).then(|| inst.args[0])
}

/// A loop that goes round only if one more than its counter is less than a loop-invariant limit.
struct CountedLoop<'a> {
    blocks: &'a [Block],
    preheader: Block,
    latch: Block,
    /// The position of the induction variable among the header's parameters.
    counter: usize,
    limit: Atom,
    /// The loop-invariant arrays that are checked to have the counter as an index.
    arrays: Vec<Atom>,
}

impl<'a> CountedLoop<'a> {
    fn of(
        function: &Function,
        blocks: &'a [Block],
        cfg: &Cfg,
        defining_blocks: &ArenaMap<Var, Block>,
        definitions: &ArenaMap<Var, &Inst>,
    ) -> Option<CountedLoop<'a>> {
        let (preheader, latch) = (cfg.preheader(blocks[0])?, cfg.only_latch(blocks[0])?);
        let definition = |atom: Atom| definitions.get(atom.var()?).map(|inst| (inst.op, &inst.args[..]));
        let is_invariant = |atom: &Atom| atom.var().is_none_or(|var| !blocks.contains(&defining_blocks[var]));
        let (condition, holds) = cfg.condition_on_entry(function, latch)?;
        let (Op::Compare(comparison), &[next, limit]) = definition(condition.into())? else { return None };
        let (Op::Binary(BinaryOp::Add), &[Atom::Var(current), Atom::I32(1)]) = definition(next)? else {
            return None;
        };
        let counter = function.blocks[blocks[0]].params.iter().position(|&param| param == current)?;

        let insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let mut arrays: Vec<Atom> =
            insts.filter_map(|inst| indexed_array(inst, current)).filter(is_invariant).collect();
        arrays.sort();
        arrays.dedup();
        let goes_round_if = if holds { comparison } else { comparison.negated() };
        let counts_up =
            goes_round_if == Comparison::Lt && function.blocks[latch].terminator.args()[counter] == next;
        (counts_up && is_invariant(&limit) && !arrays.is_empty()).then_some(CountedLoop {
            blocks,
            preheader,
            latch,
            counter,
            limit,
            arrays,
        })
    }

    /// Tests that each array has the first index and is as long as the limit. Gives the block where all do.
    fn add_guard(&self, function: &mut Function) -> Block {
        let enter = std::mem::take(&mut function.blocks[self.preheader].terminator);
        let checked = function.add_block(Vec::new(), enter.clone(), None);
        let mut block = self.preheader;
        for &array in &self.arrays {
            block = function.go_on_if(block, Op::Is(Test::NonNull), &[array], Terminator::jump(checked, []));
            block = function.go_on_if(
                block,
                Op::Is(Test::HasItem),
                &[array, enter.args()[self.counter]],
                Terminator::jump(checked, []),
            );
            let length = function.push(block, Rep::I32, Op::Length, &[array], None);
            block = function.go_on_if(
                block,
                Op::Compare(Comparison::Ge),
                &[length, self.limit],
                Terminator::jump(checked, []),
            );
        }
        function.blocks[block].terminator = enter;
        block
    }
}
