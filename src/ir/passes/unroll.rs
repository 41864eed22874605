//! Inlines a small recursive function into itself, a whole level at a time, so that one frame does the work
//! of several and most base cases are met without a call.

use super::inline::splice;
use crate::anf::Callee;
use crate::ir::Program;

const MOST_LEVELS: usize = 3;
const LARGEST_RESULT: usize = 200;

pub fn run(program: &mut Program) {
    let tune = |name: &str, default: usize| std::env::var(name).map_or(default, |v| v.parse().unwrap());
    for (id, function) in program.functions.iter_mut().filter(|(id, function)| function.calls_itself(*id)) {
        let (original, itself) = (function.clone(), Callee::Function(id));
        for _ in 0..tune("LEVELS", MOST_LEVELS) {
            let calls = function.calls().filter(|&(callee, _)| callee == itself).count();
            if function.size() + calls * original.size() > tune("LARGEST", LARGEST_RESULT) {
                break;
            }
            for (call, ()) in function.take_calls(|_, _, callee, _| (callee == itself).then_some(())) {
                splice(function, &call, &original, &mut program.origins);
            }
            function.renumber();
        }
    }
}
