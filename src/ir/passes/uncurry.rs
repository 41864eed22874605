//! Uncurrying: resolves each curried application of a closure whose shape is known.
//!
//! | arguments | becomes |
//! |---|---|
//! | just enough | a direct call |
//! | too many | a direct call, and an application of its result to the rest |
//! | too few | a new closure. Its code, made here, passes what it holds and then its own arguments to the original. |

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use crate::anf::{Atom, Callee, ClosureShape, Op, Place, Rep, Shape, ShapeId, Var};
use crate::ir::call_site::CallSite;
use crate::ir::{Args, Function, Program, Terminator};

/// Each partial application costs code for all the parameters, so past this many it is left to run time.
const MOST_PARAMETERS: u32 = 32;
/// One application may make the closure that the next one applies, so a function is gone through up to so many times.
const MOST_ROUNDS: usize = 4;

pub fn run(program: &mut Program) {
    let mut uncurrier = Uncurrier::default();
    program.change_each(|program, _, function| {
        for _ in 0..MOST_ROUNDS {
            let mut made: ArenaMap<Var, ShapeId> = ArenaMap::new();
            for inst in function.insts() {
                if let Op::New(shape) = inst.op
                    && program.tables.shapes[shape].closure().is_some()
                {
                    made.insert(inst.results[0], shape);
                }
            }
            let calls = function.take_calls(|_, _, callee, args| match (callee, args.first()) {
                (Callee::Apply, Some(&Atom::Static(shape))) => Some(shape),
                (Callee::Apply, Some(&Atom::Var(closure))) => made.get(closure).copied(),
                _ => None,
            });
            if calls.is_empty() {
                break;
            }
            for (call, shape) in &calls {
                uncurrier.apply(program, function, call, *shape);
            }
            function.renumber();
            super::cfg::clean(function);
        }
    });
}

/// Remembers the partial applications that have been given a shape.
#[derive(Default)]
pub struct Uncurrier(FxHashMap<(ShapeId, usize), ShapeId>);

impl Uncurrier {
    /// Finishes `call`, which applies a closure of this shape.
    pub fn apply(&mut self, program: &mut Program, function: &mut Function, call: &CallSite, shape: ShapeId) {
        let Some(closure) = program.tables.shapes[shape].closure() else { return };
        let mut args = call.args.clone();
        if closure.captures == 0 {
            args[0] = Atom::Static(shape);
        }
        let code = Callee::Function(closure.code);
        let mut push = |op, args: &[Atom]| function.push(call.block, Rep::Value, op, args, call.site);
        match args.split_at_checked(1 + closure.arity as usize) {
            Some((_, [])) => call.finish_by_calling(function, code, args),
            Some((enough, surplus)) => {
                let next = push(Op::Call(code), enough);
                call.finish_by_applying(function, next, surplus);
            }
            None if closure.supplied + closure.arity > MOST_PARAMETERS => {
                call.finish_by_applying(function, args[0], &args[1..])
            }
            None => {
                // The arguments that it holds already are copied, for printing to find them all at the end.
                let held = (closure.captures - closure.supplied..closure.captures).map(Place::Capture);
                let mut fields = Args::new();
                if closure.captures > 0 {
                    fields.push(args[0]);
                }
                fields.extend(held.map(|place| push(Op::Load(place), &args[..1])));
                fields.extend_from_slice(&args[1..]);
                let given = args.len() - 1;
                let partial = self.0.entry((shape, given));
                let partial = *partial.or_insert_with(|| {
                    partial_shape(program, shape, closure, given as u32, fields.len() as u32)
                });
                let object = push(Op::New(partial), &fields);
                call.finish_with(function, [object][..].into());
            }
        }
    }
}

/// Makes the shape and the code for `whole` with `given` more of its arguments. Its captures are the whole closure,
/// unless that is static, and then all the arguments so far.
fn partial_shape(
    program: &mut Program,
    shape: ShapeId,
    whole: ClosureShape,
    given: u32,
    captures: u32,
) -> ShapeId {
    let arity = whole.arity - given;
    let (mut code, params) = Function::over_values(1 + arity as usize);
    let entry = code.entry();
    let mut load =
        |position| code.push(entry, Rep::Value, Op::Load(Place::Capture(position)), &params[..1], None);
    let mut args = Args::from_elem(if whole.captures == 0 { Atom::Static(shape) } else { load(0) }, 1);
    args.extend((captures - given..captures).map(load));
    args.extend_from_slice(&params[1..]);
    code.blocks[entry].terminator = Terminator::TailCall(Callee::Function(whole.code), args);
    let code = program.add_variant(whole.code, &format!("given{given}"), code);
    let supplied = whole.supplied + given;
    program.tables.shape(Shape::Closure(ClosureShape { code, arity, captures, supplied, ..whole }))
}
