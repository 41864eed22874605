//! Writes the code that starts a worker, and the code that takes its result.
//!
//! ```text
//!     fork:   if depth < limit, a core is free and a pipe can be made, fork;
//!             the child makes the later call, writes its result to the pipe, and exits
//!     join:   if there is a worker and it gave a value, read that; otherwise make the call here
//! ```

use rustc_hash::FxHashMap;

use super::pairs::{Pair, Point};
use crate::anf::{Atom, Comparison, Op, Rep, Var, Variable};
use crate::ir::{Block, BlockData, Function, Inst, Terminator};
use crate::runtime::abi::FORCED_FAMILY;

/// How deep clones go where forking is forced.
const FORCED_DEPTH: i32 = 5;

pub fn depth_limit(function: &mut Function, block: Block, family: Atom) -> Atom {
    match family {
        Atom::I32(FORCED_FAMILY) => Atom::I32(FORCED_DEPTH),
        _ => function.push(block, Rep::I32, Op::ForkDepth, &[family], None),
    }
}

/// Works from the last point to the first, so that splitting a block moves none that is still to come.
pub fn insert_forks(function: &mut Function, pairs: &[Pair], family: Atom, depth: Atom) {
    let mut edits = Vec::new();
    for pair in pairs {
        // The pipe from the worker, or false if there is no worker.
        let line = function.vars.alloc(Variable { name: "line".into(), rep: Rep::Value });
        let (block, call) = pair.later_call;
        let work = pair
            .preparation
            .iter()
            .chain([&call])
            .map(|&position| function.blocks[block].insts[position].clone());
        edits.extend([(pair.fork, line, Some(work.collect())), (pair.later_call, line, None)]);
    }
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.0));
    for (point, line, work) in edits {
        match work {
            Some(work) => insert_fork(function, point, line, work, [family, depth]),
            None => insert_join(function, point, line),
        }
    }
}

/// `work` ends with the later call.
fn insert_fork(
    function: &mut Function,
    (mut block, position): Point,
    line: Var,
    work: Vec<Inst>,
    [family, depth]: [Atom; 2],
) {
    let (site, result) = (work[work.len() - 1].site, work[work.len() - 1].results[0]);
    let rest = function.split_before(block, position, vec![line]);
    let alone = || Terminator::jump(rest, [Atom::Boolean(false)]);
    function.blocks[block].terminator_site = site;
    let limit = depth_limit(function, block, family);
    block = function.go_on_if(block, Op::Compare(Comparison::Lt), &[depth, limit], alone());
    block = function.go_on_if(block, Op::ClaimCore, &[family, depth], alone());
    let pipe = function.push(block, Rep::Value, Op::Pipe, &[], site);
    block = function.go_on_if(block, Op::Compare(Comparison::Ne), &[pipe, Atom::Boolean(false)], alone());
    block = function.go_on_if(block, Op::Fork, &[], Terminator::jump(rest, [pipe]));

    let mut worker =
        BlockData { params: Vec::new(), insts: work, terminator: Terminator::Halt, terminator_site: site };
    worker.insts.push(Inst::new(None, Op::Write, [pipe, result.into()], site));
    let worker = function.add_copy(worker, None, &mut FxHashMap::default());
    function.blocks[block].terminator = Terminator::jump(worker, []);
}

fn insert_join(function: &mut Function, (mut block, position): Point, line: Var) {
    let (mut call, rest) = function.split_at(block, position);
    let (site, rep) = (call.site, function.vars[call.results[0]].rep);
    call.results[0] = function.twin(call.results[0]);
    let by_itself = function.add_block(Vec::new(), Terminator::jump(rest, [call.results[0].into()]), site);
    function.blocks[by_itself].insts.push(call);

    let alone = || Terminator::jump(by_itself, []);
    block =
        function.go_on_if(block, Op::Compare(Comparison::Ne), &[line.into(), Atom::Boolean(false)], alone());
    block = function.go_on_if(block, Op::AwaitWorker, &[line.into()], alone());
    let value = function.push(block, rep, Op::Read, &[line.into()], site);
    function.blocks[block].terminator = Terminator::jump(rest, [value]);
}
