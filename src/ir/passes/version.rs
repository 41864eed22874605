//! Loop versioning. Where a small loop counts up to a limit and indexes arrays that it does not change, one test
//! ahead of it can cover every trip's bounds check. If that holds, a copy without those checks runs; if not, the
//! loop runs as it was, and fails where it would have.

use la_arena::ArenaMap;

use crate::anf::{Atom, BinaryOp, Comparison, Op, Rep, Test, Var};
use crate::ir::analysis::{Cfg, Loops};
use crate::ir::duplicate::{Region, duplicate_and_adjust};
use crate::ir::{Block, Function, Inst, Program, Terminator};

const LARGEST_VERSIONED: usize = 40;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if !function.insts().any(|inst| inst.op == Op::Check(Test::HasItem)) {
            continue;
        }
        let (cfg, homes, definitions) =
            (Cfg::new(function), function.defining_blocks(), function.definitions());
        let mut loops = Loops::new(&cfg).innermost_loops();
        loops.retain(|blocks| function.is_small_and_calls_nothing(blocks, LARGEST_VERSIONED));
        let counted: Vec<Counted> = loops
            .iter()
            .filter_map(|blocks| Counted::of(function, blocks, &cfg, &homes, &definitions))
            .collect();
        let regions: Vec<Region> = counted
            .iter()
            .map(|it| Region { blocks: it.blocks.to_vec(), entered_from: vec![it.add_guard(function)] })
            .collect();
        duplicate_and_adjust(function, &regions, |function, number, copies| {
            let it = &counted[number];
            function.blocks[copies[&it.latch]].terminator.successors_mut().fill(copies[&it.blocks[0]]);
            let counter = function.blocks[copies[&it.blocks[0]]].params[it.counter];
            for copy in copies.values() {
                function.blocks[*copy]
                    .insts
                    .retain(|inst| !indexed_array(inst, counter).is_some_and(|a| it.arrays.contains(&a)));
            }
        });
    }
}

fn indexed_array(inst: &Inst, counter: Var) -> Option<Atom> {
    (inst.op == Op::Check(Test::HasItem) && inst.args[1] == counter.into()).then(|| inst.args[0])
}

/// A loop that goes round only if one more than its counter is less than a fixed limit.
struct Counted<'a> {
    blocks: &'a [Block],
    entrance: Block,
    latch: Block,
    /// Its position among the header's parameters.
    counter: usize,
    limit: Atom,
    /// The fixed arrays that are checked to have the counter as an index.
    arrays: Vec<Atom>,
}

impl<'a> Counted<'a> {
    fn of(
        function: &Function,
        blocks: &'a [Block],
        cfg: &Cfg,
        homes: &ArenaMap<Var, Block>,
        definitions: &ArenaMap<Var, &Inst>,
    ) -> Option<Counted<'a>> {
        let (entrance, latch) = (cfg.only_entrance(blocks[0])?, cfg.only_latch(blocks[0])?);
        let definition = |atom: Atom| definitions.get(atom.var()?).map(|inst| (inst.op, &inst.args[..]));
        let is_fixed = |atom: &Atom| atom.var().is_none_or(|var| !blocks.contains(&homes[var]));
        let (condition, holds) = function.condition_on_entry(cfg, latch)?;
        let (Op::Compare(comparison), &[next, limit]) = definition(condition.into())? else { return None };
        let (Op::Binary(BinaryOp::Add), &[Atom::Var(current), Atom::I32(1)]) = definition(next)? else {
            return None;
        };
        let counter = function.blocks[blocks[0]].params.iter().position(|&param| param == current)?;

        let insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let mut arrays: Vec<Atom> =
            insts.filter_map(|inst| indexed_array(inst, current)).filter(is_fixed).collect();
        arrays.sort();
        arrays.dedup();
        let counts_up = comparison == if holds { Comparison::Lt } else { Comparison::Ge }
            && function.blocks[latch].terminator.args()[counter] == next;
        (counts_up && is_fixed(&limit) && !arrays.is_empty()).then_some(Counted {
            blocks,
            entrance,
            latch,
            counter,
            limit,
            arrays,
        })
    }

    /// Tests that each array has the first index and is as long as the limit. Gives the block where all do.
    fn add_guard(&self, function: &mut Function) -> Block {
        let enter = std::mem::take(&mut function.blocks[self.entrance].terminator);
        let checked = function.add_block(Vec::new(), enter.clone(), None);
        let mut block = self.entrance;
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
