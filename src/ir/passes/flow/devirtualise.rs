//! Devirtualisation: turns a call through a closure or a method into direct calls, which can then be inlined.
//!
//! With a few possible targets it is *guarded*: the call tests the object's shape, and has a direct call for each.

use std::collections::BTreeSet;

use super::agreed;
use crate::anf::{Callee, Op, Rep, ShapeId, Tables, Test};
use crate::ir::analysis::flow::{Flow, Values};
use crate::ir::call_site::CallSite;
use crate::ir::passes::uncurry::Uncurrier;
use crate::ir::{Function, Program};

/// A call with more possible shapes stays indirect.
const MOST_TESTED_SHAPES: usize = 8;

pub enum Plan {
    /// Make this call instead, with the same operands.
    Call(Callee),
    /// Test for each shape but the last.
    ByShape(Vec<ShapeId>),
}

/// What to do with a call whose closure or receiver is one of `subject`. `None` leaves it as it is.
pub fn plan(
    flow: &Flow,
    tables: &Tables,
    callee: Callee,
    subject: &Values,
    argument_count: usize,
) -> Option<Plan> {
    let code = |shape: ShapeId| match callee {
        Callee::Method(selector) => tables.shapes[shape].method(selector),
        Callee::Apply => tables.shapes[shape].closure().map(|closure| closure.code),
        _ => None,
    };
    let targets = || flow.objects(subject).filter(|object| object.shape.and_then(code).is_some());
    let shapes: BTreeSet<ShapeId> = targets().filter_map(|object| object.shape).collect();

    // Every receiver has the same method.
    if let (Callee::Method(_), Some(code)) = (callee, agreed(shapes.iter().copied().filter_map(code))) {
        return Some(Plan::Call(Callee::Function(code)));
    }
    if (1..=MOST_TESTED_SHAPES).contains(&shapes.len()) && targets().all(|object| object.partial.is_none()) {
        return Some(Plan::ByShape(shapes.into_iter().collect()));
    }
    // The call stays indirect, but if every closure takes just these arguments, it need not test the arity.
    let arity = agreed(targets().filter_map(|object| object.arity(tables)))?;
    (arity as usize == argument_count).then_some(Plan::Call(Callee::Closure))
}

pub fn carry_out(
    plan: Plan,
    mut call: CallSite,
    function: &mut Function,
    program: &mut Program,
    uncurrier: &mut Uncurrier,
) {
    let shapes = match plan {
        Plan::Call(callee) => return call.finish_by_calling(function, callee, call.args.clone()),
        Plan::ByShape(shapes) => shapes,
    };
    for (position, &shape) in shapes.iter().enumerate() {
        let mut matched = call.clone();
        if position + 1 < shapes.len() {
            let has_shape =
                function.push(call.block, Rep::Bool, Op::Is(Test::Shape(shape)), &call.args[..1], call.site);
            [matched, call] = call.branch(function, has_shape);
        }
        if let Callee::Method(selector) = call.callee
            && let Some(code) = program.tables.shapes[shape].method(selector)
        {
            matched.finish_by_calling(function, Callee::Function(code), call.args.clone());
        } else {
            uncurrier.apply(program, function, &matched, shape);
        }
    }
}
