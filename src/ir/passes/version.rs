//! Loop versioning, for checks. Where a counted loop indexes loop-invariant arrays in step with its counter, one
//! [guard](Guard) ahead of it can cover the checks of every trip. If the guard holds, a copy without those checks runs.
//! If not, the loop runs as it was, and fails where it would have.
//!
//! The guard also does what is invariant in the loop, such as to load and check a row. `cse` then finds that the copy
//! need not.

use crate::anf::{Atom, Op, Test};
use crate::ir::analysis::{Cfg, CountedLoop, Dominators, KnownFields, Loops, Records};
use crate::ir::duplicate::{Region, duplicate_and_adjust};
use crate::ir::guard::Guard;
use crate::ir::{Block, Function, Inst, Program, Terminator};

/// A larger loop is not worth a second copy.
const LARGEST_VERSIONED: usize = 120;

pub fn run(program: &mut Program) {
    let records = Records::new(&program.tables);
    for function in program.functions.values_mut() {
        if function.insts().any(|inst| inst.op == Op::Check(Test::HasItem)) {
            version_loops(function, &records);
        }
    }
}

fn version_loops(function: &mut Function, records: &Records) {
    let cfg = Cfg::new(function);
    let fields = KnownFields::new(function, &cfg, records);
    let (mut regions, mut plans) = (Vec::new(), Vec::new());
    for blocks in Loops::new(&cfg).innermost_loops() {
        // 1. Find the small counted loops, and the checks in each that a guard can cover.
        if !function.is_small_and_calls_nothing(&blocks, LARGEST_VERSIONED) {
            continue;
        }
        let Some(counted) = CountedLoop::of(function, blocks, &cfg, &fields) else { continue };
        let covered = coverable_checks(function, &counted, &cfg, fields.dominators());
        let checks =
            Vec::from_iter(covered.iter().map(|&(block, at)| function.blocks[block].insts[at].clone()));
        if checks.iter().all(|check| check.args.iter().all(|&arg| counted.is_invariant(arg))) {
            continue;
        }
        // 2. Put the guard ahead of the loop.
        let mut guard = Guard::new(function, &counted, 1);
        for check in checks {
            match (check.op, &check.args[..]) {
                (Op::Check(Test::HasItem), &[array, index]) => guard.cover(array, index),
                (Op::Check(test), &[subject]) => {
                    let subject = guard.first(subject);
                    guard.require(Op::Is(test), &[subject]);
                }
                _ => unreachable!("only such checks are covered"),
            }
        }
        guard.install();
        guard.function.blocks[guard.end].terminator =
            Terminator::Jump(counted.blocks[0], counted.starts.clone());
        regions.push(Region { blocks: counted.blocks.clone(), entered_from: vec![guard.end] });
        plans.push((counted, covered));
    }
    // 3. Copy each loop for where its guard holds, close the copy on itself, and take the checks out of it.
    duplicate_and_adjust(function, &regions, |function, number, copies| {
        let (counted, covered) = &plans[number];
        function.blocks[copies[&counted.latch]].terminator.successors_mut().fill(copies[&counted.blocks[0]]);
        for (block, position) in covered.iter().rev() {
            function.blocks[copies[block]].insts.remove(*position);
        }
    });
}

/// Their blocks and positions, in order.
fn coverable_checks(
    function: &Function,
    counted: &CountedLoop,
    cfg: &Cfg,
    dominators: &Dominators,
) -> Vec<(Block, usize)> {
    let can_cover = |inst: &Inst| {
        matches!(inst.op, Op::Check(_))
            && counted.is_invariant(inst.args[0])
            && inst.args.iter().all(|&arg| matches!(counted.stride(arg), Some(-1..=1)))
    };
    // A test such as `i > 0` or `a != null` is likely to be there because the checks under it would fail on some
    // trip. To cover those would only make the guard fail.
    let is_under_such_a_test = |block: Block| {
        let mut above = std::iter::successors(Some(block), |&block| dominators.immediate(block))
            .take_while(|&block| !dominators.dominates(block, counted.latch));
        above.any(|arm| {
            let Some((condition, _)) = cfg.condition_on_entry(function, arm) else { return false };
            match counted.definition(Atom::Var(condition)).filter(|test| matches!(test.op, Op::Compare(_))) {
                Some(test) => test.args.iter().all(|&operand| counted.stride(operand).is_some()),
                None => counted.is_invariant(condition.into()),
            }
        })
    };
    let mut covered = Vec::new();
    for &block in counted.blocks.iter().filter(|&&block| !is_under_such_a_test(block)) {
        let insts = function.blocks[block].insts.iter().enumerate();
        covered.extend(insts.filter(|(_, inst)| can_cover(inst)).map(|(position, _)| (block, position)));
    }
    covered
}
