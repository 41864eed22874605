//! Runs the later of two independent calls in a worker process while the parent runs the earlier.
//!
//! Both calls, and all between them, must store nothing and interact with nothing, and the later must give a
//! scalar. The worker may run ahead of any check, because its value is used only once the parent has got to
//! the call itself; and if it gives none, the parent makes the call, and fails exactly as it would have.
//!
//! Recursive functions fork only in clones that count their depth, and hand over to the originals below the
//! depth that the runtime finds to pay.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::anf::{Atom, BinaryOp, Callee, Cells, Comparison, FuncId, Op, Rep, Var, Variable};
use crate::ir::analysis::flow::{self, Flow};
use crate::ir::analysis::{CallGraph, Cfg, Dominators, Kinds, Loops, ProgramEffects};
use crate::ir::{Block, BlockData, Forking, Function, Inst, Program, Terminator};
use crate::runtime::abi::FORCED_FAMILY;

/// What a call adds to the depth. The later of two is often "and all the rest", which shrinks only slowly, and
/// so adds less.
const DEEPER: i32 = 3;
const FURTHER: i32 = 1;
/// How deep clones go where forking is forced.
const FORCED_DEPTH: i32 = 5;
/// The most blocks that may lie between a fork and its join.
const LARGEST_REGION: usize = 256;

pub fn run(program: &mut Program) {
    if program.forking == Forking::Never {
        return;
    }
    let graph = CallGraph::new(program);
    let finder = Finder::new(program, &graph);
    let mut pairs: ArenaMap<FuncId, Vec<Pair>> =
        graph.components.iter().flatten().map(|&id| (id, finder.pairs(&program.functions[id]))).collect();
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
    for (id, function) in program.functions.iter_mut().filter(|(id, _)| !clones.contains_key(id)) {
        // A clone's one call of its original is how it hands over.
        let others = |callee| clones.get(&callee).copied().filter(|&clone| clone != id);
        redirect(function, others, Atom::I32(0));
    }
}

/// A place before an instruction, or before a block's terminator.
type Point = (Block, usize);

struct Pair {
    fork: Point,
    later_call: Point,
    /// The positions, before that call in its block, of what the worker must do first.
    preparation: Vec<usize>,
}

struct Finder {
    flow: Option<Flow>,
    effects: ProgramEffects,
    expensive: FxHashSet<FuncId>,
}

impl Finder {
    /// A function counts as expensive if it can loop or recur.
    fn new(program: &Program, graph: &CallGraph) -> Finder {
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

    fn is_quiet(&self, inst: &Inst) -> bool {
        let effects = self.effects.of(inst);
        effects.writes == Cells::NONE && !effects.interacts
    }

    fn gives_scalar(&self, function: &Function, call: &Inst) -> bool {
        let (Some(Callee::Function(callee)), &[result]) = (call.callee(), &call.results[..]) else {
            return false;
        };
        let kinds = self.flow.as_ref().map_or(Kinds::ANY, |flow| flow.returned_kinds(callee));
        function.vars[result].rep != Rep::Value || kinds.is_within(Kinds::INTEGER | Kinds::BOOLEAN)
    }

    /// Pairs calls off in order, so that no call is in two.
    fn pairs(&self, function: &Function) -> Vec<Pair> {
        let cfg = Cfg::new(function);
        let (dominators, loops) = (Dominators::new(&cfg), Loops::new(&cfg));
        let mut pairs = Vec::new();
        for (block, data) in function.blocks.iter().filter(|(_, data)| data.calls().next().is_some()) {
            // The fork and the join must run equally often, so the fork goes ahead of any loop between them.
            let above =
                std::iter::successors(dominators.immediate(block), |&start| dominators.immediate(start));
            let start = above.take(LARGEST_REGION).find(|&start| loops.depth(start) <= loops.depth(block));
            let start = start.filter(|&start| loops.innermost(start) == loops.innermost(block));
            let region = start.and_then(|start| self.work_between(function, start, block));
            let mut fork =
                start.filter(|_| region.is_some()).map(|start| (start, function.blocks[start].insts.len()));
            // What the parent alone will know.
            let between = region.into_iter().flatten().flat_map(|between| function.blocks[between].defined());
            let mut unknown: FxHashSet<Var> = between.chain(data.params.iter().copied()).collect();
            let mut preparation = Vec::new();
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
        let mut unvisited = function.blocks[start].terminator.successors().to_vec();
        while let Some(block) = unvisited.pop() {
            let data = &function.blocks[block];
            if block != join && region.insert(block) {
                let stays = block > start
                    && !data.terminator.successors().is_empty()
                    && region.len() <= LARGEST_REGION;
                (stays && data.insts.iter().all(|inst| self.is_quiet(inst))).then_some(())?;
                unvisited.extend(data.terminator.successors());
            }
        }
        region.iter().any(|&block| self.takes_long(block, &function.blocks[block])).then_some(region)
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

fn depth_limit(function: &mut Function, block: Block, family: Atom) -> Atom {
    match family {
        Atom::I32(FORCED_FAMILY) => Atom::I32(FORCED_DEPTH),
        _ => function.push(block, Rep::I32, Op::ForkDepth, &[family], None),
    }
}

/// Works from the last point to the first, so that splitting a block moves none that is still to come.
fn insert_forks(function: &mut Function, pairs: &[Pair], family: Atom, depth: Atom) {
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
    place: [Atom; 2],
) {
    let (site, result) = (work[work.len() - 1].site, work[work.len() - 1].results[0]);
    let rest = function.split_before(block, position, vec![line]);
    let alone = || Terminator::jump(rest, [Atom::Boolean(false)]);
    function.blocks[block].terminator_site = site;
    let limit = depth_limit(function, block, place[0]);
    block = function.go_on_if(block, Op::Compare(Comparison::Lt), &[place[1], limit], alone());
    block = function.go_on_if(block, Op::ClaimCore, &place, alone());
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
