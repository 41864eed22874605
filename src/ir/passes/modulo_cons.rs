//! Tail recursion modulo cons (TRMC). In `(x, f y)` the call is not in tail position, since the tuple is still to be
//! made. So the tuple is made first, with a hole, and handed to a variant of `f` that fills the hole instead of
//! returning. That is *destination-passing style*, and in the variant the recursion is a loop.
//!
//! Nothing else can reach the tuple until its hole is filled, and the store goes through the write barrier.

use super::pending::{Pending, pending_calls};
use super::saved_frames;
use super::tail_loops::make_loop;
use crate::anf::{Atom, Barrier, Callee, FuncId, Layout, Op, Place, Rep, Shape, Tables, Variable};
use crate::ir::analysis::ProgramEffects;
use crate::ir::{Args, Block, Function, Inst, Program, Terminator};

pub fn run(program: &mut Program) {
    if !program.rules.recursion_may_loop {
        return;
    }
    let effects = ProgramEffects::new(program);
    program.change_each(|program, id, function| {
        let calls = pending_calls(id, function, effects.of_call(Callee::Function(id)));
        let hole_of = |pending| Hole::of(function, pending, &program.tables);
        let Some(hole) = calls.first().and_then(hole_of) else { return };
        if calls.iter().any(|pending| hole_of(pending) != Some(hole)) {
            return;
        }
        let filler = program.add_variant(id, "fill", function.clone());
        make_filler(&mut program.functions[filler], filler, hole, &calls);
        for pending in &calls {
            let (call, whole) = open_hole(function, pending, filler);
            function.blocks[pending.block].insts.push(call);
            function.blocks[pending.block].terminator = Terminator::Return([whole][..].into());
        }
    });
}

/// Where in a new object the call's result goes.
#[derive(Clone, Copy, PartialEq)]
struct Hole {
    place: Place,
    index: Option<Atom>,
}

impl Hole {
    fn of(function: &Function, pending: &Pending, tables: &Tables) -> Option<Hole> {
        let (first, position) = pending.links(function).next()?;
        let Op::New(shape) = first.op else { return None };
        let element =
            |layout| Hole { place: Place::Element(layout), index: Some(Atom::Int(position as i64)) };
        let hole = match &tables.shapes[shape] {
            Shape::Tuple(2) => element(Layout::Pair),
            Shape::Tuple(_) => element(Layout::Object),
            Shape::Record { fields, .. } => {
                Hole { place: Place::Field(fields[position], Some(position as u32)), index: None }
            }
            Shape::Closure(_) => return None,
        };
        pending.links(function).all(|(link, _)| matches!(link.op, Op::New(_))).then_some(hole)
    }

    fn fill(self, function: &mut Function, block: Block, object: Atom, value: Atom) {
        let operands = [object].into_iter().chain(self.index).chain([value]);
        function.blocks[block].insts.push(Inst::new(
            None,
            Op::Store(self.place, Barrier::Needed),
            operands,
            None,
        ));
    }
}

/// Leaves a hole where the call's result would go. Gives the call that fills it, and the outermost new object.
fn open_hole(function: &mut Function, pending: &Pending, filler: FuncId) -> (Inst, Atom) {
    let with_hole = function.blocks[pending.block].insts[pending.chain[0].0].results[0];
    let (call, whole) = pending.detach(function, Atom::Null);
    let args = call.args.into_iter().chain([with_hole.into()]);
    (Inst::new(None, Op::Call(Callee::Function(filler)), args, call.site), whole)
}

/// It is only ever called from a frame that waits for it, so its tail calls may take a frame too.
fn make_filler(function: &mut Function, id: FuncId, hole: Hole, calls: &[Pending]) {
    let last = function.vars.alloc(Variable { name: "last".into(), rep: Rep::Value });
    let entry = function.entry();
    function.blocks[entry].params.push(last);
    function.results.clear();
    for pending in calls {
        let (call, whole) = open_hole(function, pending, id);
        hole.fill(function, pending.block, last.into(), whole);
        function.blocks[pending.block].terminator = Terminator::TailCall(Callee::Function(id), call.args);
    }
    for block in function.block_ids() {
        let value = match function.blocks[block].terminator.clone() {
            Terminator::Return(returned) => returned[0],
            Terminator::TailCall(callee, args) if callee != Callee::Function(id) => function.push(
                block,
                Rep::Value,
                Op::Call(callee),
                &args,
                function.blocks[block].terminator_site,
            ),
            _ => continue,
        };
        hole.fill(function, block, last.into(), value);
        function.blocks[block].terminator = Terminator::Return(Args::new());
    }
    make_loop(id, function);
    saved_frames::count(function);
}
