//! Recursion unrolling, also called recursive inlining: inlines a small recursive function into itself, a whole level
//! at a time, so that one frame does the work of several. At the calls that are left it inlines the base cases, so that
//! those need no frame at all.

use super::base_cases::base_cases;
use super::inline::inline_self_calls;
use crate::anf::Callee;
use crate::ir::analysis::{CallGraph, ProgramEffects};
use crate::ir::{Function, Program};

/// How many times a function may be inlined into itself.
const MOST_LEVELS: usize = 7;
/// The size that it may grow to by that.
const LARGEST_UNROLLED: usize = 240;
/// Base cases that are larger than this stay behind their call.
const LARGEST_BASE_CASES: usize = 32;
/// The program may grow by half, and this much more.
const GROWTH: usize = 2000;

pub fn run(program: &mut Program) {
    let (graph, effects) = (CallGraph::new(program), ProgramEffects::new(program));
    let mut budget = GROWTH + program.size() / 2;
    for (id, function) in program.functions.iter_mut().filter(|(id, function)| function.calls_itself(*id)) {
        let original = function.clone();
        let mut inline = |body: &Function, largest: usize| {
            let growth =
                body.size() * function.calls().filter(|&(callee, _)| callee == Callee::Function(id)).count();
            let fits = function.size() + growth <= largest && growth <= budget;
            if fits {
                budget -= growth;
                inline_self_calls(id, function, body, &mut program.origins);
            }
            fits
        };
        // A larger frame is paid for by there being fewer, unless the recursion can also go through another
        // function.
        let levels = if effects.may_recur_through_others(&graph, id) { 0 } else { MOST_LEVELS };
        for _ in 0..levels {
            if !inline(&original, LARGEST_UNROLLED) {
                break;
            }
        }
        if let Some(base_cases) = base_cases(id, &original).filter(|copy| copy.size() <= LARGEST_BASE_CASES) {
            inline(&base_cases, usize::MAX);
        }
    }
}
