//! Automatic fork-join parallelisation: runs the later of two independent calls in a worker process, while the parent
//! runs the earlier.
//!
//! Both calls, and all between them, must store nothing and interact with nothing, and the later must give a
//! scalar. The worker is *speculative*: it may run ahead of any check, because its value is used only once the parent
//! has got to the call itself. If it gives none, the parent makes the call, and fails exactly as it would have.
//!
//! `pairs.rs` finds the calls, and `forks.rs` writes the fork and the join. This file does the *granularity control*.
//! A recursive function forks only in a clone that counts its depth, and that hands over to the original below the
//! depth that the runtime finds to pay.

mod forks;
mod pairs;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use self::forks::{depth_limit, insert_forks};
use self::pairs::{Finder, Pair};
use crate::anf::{Atom, BinaryOp, Callee, Comparison, FuncId, Op, Rep, Variable};
use crate::ir::analysis::CallGraph;
use crate::ir::{BlockData, Forking, Function, Inst, Program, Terminator};
use crate::runtime::abi::FORCED_FAMILY;

/// What a call adds to the depth. The later of two is often "and all the rest", which shrinks only slowly, and
/// so adds less.
const DEEPER: i32 = 3;
const FURTHER: i32 = 1;

pub fn run(program: &mut Program) {
    if program.forking == Forking::Never {
        return;
    }
    // 1. Find the pairs of calls.
    let graph = CallGraph::new(program);
    let finder = Finder::new(program, &graph);
    let mut pairs: ArenaMap<FuncId, Vec<Pair>> =
        graph.components.iter().flatten().map(|&id| (id, finder.pairs(&program.functions[id]))).collect();
    // 2. Fork at them. Each strongly connected component is a *family*, whose depth limit the runtime learns.
    let mut clones: FxHashMap<FuncId, FuncId> = FxHashMap::default();
    let forking = graph.components.iter().filter(|members| members.iter().any(|&id| !pairs[id].is_empty()));
    for (members, number) in forking.collect::<Vec<_>>().into_iter().zip(0..) {
        let family = Atom::I32(if program.forking == Forking::WhereLegal { FORCED_FAMILY } else { number });
        if !graph.is_recursive(members[0]) {
            insert_forks(&mut program.functions[members[0]], &pairs[members[0]], family, Atom::I32(0));
            program.functions[members[0]].renumber();
            continue;
        }
        let copy = |&id: &FuncId| (id, program.add_variant(id, "forking", program.functions[id].clone()));
        let relatives: FxHashMap<FuncId, FuncId> = members.iter().map(copy).collect();
        for &id in members {
            make_clone(
                &mut program.functions[relatives[&id]],
                id,
                &std::mem::take(&mut pairs[id]),
                &relatives,
                family,
            );
        }
        clones.extend(relatives);
    }
    // 3. Send the calls from outside a family to its clones, at depth 0.
    for (id, function) in program.functions.iter_mut().filter(|(id, _)| !clones.contains_key(id)) {
        // A clone's one call of its original is how it hands over.
        let others = |callee| clones.get(&callee).copied().filter(|&clone| clone != id);
        redirect(function, others, Atom::I32(0));
    }
}

/// Sends each call of a function for which `clone_of` has a clone there, with `depth` as one more argument.
fn redirect(function: &mut Function, clone_of: impl Fn(FuncId) -> Option<FuncId>, depth: Atom) {
    for (callee, args) in function.blocks.values_mut().flat_map(BlockData::calls_mut) {
        if let Callee::Function(target) = callee
            && let Some(clone) = clone_of(*target)
        {
            *target = clone;
            args.push(depth);
        }
    }
}

/// Turns a copy of `original` into its forking clone, which takes the depth as one more parameter.
fn make_clone(
    function: &mut Function,
    original: FuncId,
    pairs: &[Pair],
    relatives: &FxHashMap<FuncId, FuncId>,
    family: Atom,
) {
    let [depth, deeper, further] = ["depth", "deeper", "further"]
        .map(|name| function.vars.alloc(Variable { name: name.into(), rep: Rep::I32 }));
    redirect(function, |callee| relatives.get(&callee).copied(), deeper.into());
    for &(block, position) in pairs.iter().map(|pair| &pair.later_call) {
        let args = function.blocks[block].insts[position].args.iter_mut();
        args.filter(|arg| **arg == deeper.into()).for_each(|arg| *arg = further.into());
    }
    insert_forks(function, pairs, family, depth.into());

    function.open_loop_at_entry();
    let entry = function.entry();
    let onward = std::mem::take(&mut function.blocks[entry].terminator);
    let hand_over = Terminator::TailCall(Callee::Function(original), onward.args().into());
    function.blocks[entry].params.push(depth);
    let limit = depth_limit(function, entry, family);
    let shallow = function.go_on_if(entry, Op::Compare(Comparison::Lt), &[depth.into(), limit], hand_over);
    for (var, step) in [(deeper, DEEPER), (further, FURTHER)] {
        let sum = Inst::new(Some(var), Op::Binary(BinaryOp::Add), [depth.into(), Atom::I32(step)], None);
        function.blocks[shallow].insts.push(sum);
    }
    function.blocks[shallow].terminator = onward;
    function.renumber();
}
