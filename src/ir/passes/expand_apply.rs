//! Lowers each curried application that is left, by the *eval/apply* method (Marlow and Peyton Jones, 2004): the caller
//! tests the closure's arity.
//!
//! If the arity matches, the closure is called. If not, one argument makes a partial application. Of several, a helper
//! applies all but the last, and its result is applied to the last. The helper is this same expansion.

use std::collections::BTreeMap;

use crate::anf::{Atom, Callee, Comparison, FuncId, Op, Rep, Tables};
use crate::ir::call_site::CallSite;
use crate::ir::{Function, Program, Terminator};

/// A helper needs one for each smaller number, so without a limit their size would be quadratic.
const MOST_HELPER_ARGUMENTS: usize = 8;

pub fn run(program: &mut Program) {
    let mut helpers = Helpers::default();
    for function in program.functions.values_mut() {
        helpers.expand(function, &mut program.tables);
    }
    while let Some((count, id)) = helpers.unwritten.pop() {
        let (mut helper, params) = Function::over_values(1 + count);
        let entry = helper.entry();
        helper.blocks[entry].terminator = Terminator::TailCall(Callee::Apply, params);
        helpers.expand(&mut helper, &mut program.tables);
        program.functions.insert(id, helper);
    }
}

/// The functions that apply a closure to a number of arguments, by that number.
#[derive(Default)]
struct Helpers {
    declared: BTreeMap<usize, FuncId>,
    unwritten: Vec<(usize, FuncId)>,
}

impl Helpers {
    fn helper(&mut self, count: usize, tables: &mut Tables) -> FuncId {
        *self.declared.entry(count).or_insert_with(|| {
            let id = tables.declare_function("apply", &format!("apply.to{count}"));
            self.unwritten.push((count, id));
            id
        })
    }

    /// Applies the first of `args` to the rest, a few at a time.
    fn apply_all(
        &mut self,
        function: &mut Function,
        call: &CallSite,
        args: &[Atom],
        tables: &mut Tables,
    ) -> Atom {
        let mut closure = args[0];
        for (position, some) in args[1..].chunks(MOST_HELPER_ARGUMENTS).enumerate() {
            if position > 0 {
                call.check_closure(function, closure);
            }
            let helper = Op::Call(Callee::Function(self.helper(some.len(), tables)));
            closure = function.push(call.block, Rep::Value, helper, &[&[closure], some].concat(), call.site);
        }
        closure
    }

    fn expand(&mut self, function: &mut Function, tables: &mut Tables) {
        loop {
            let calls = function.take_calls(|_, _, callee, _| (callee == Callee::Apply).then_some(()));
            if calls.is_empty() {
                return;
            }
            for (call, ()) in calls {
                let (args, count) = (&call.args, call.args.len() - 1);
                let arity = function.push(call.block, Rep::I64, Op::Arity, &args[..1], call.site);
                let operands = [arity, Atom::I64(count as i64)];
                let matches =
                    function.push(call.block, Rep::Bool, Op::Compare(Comparison::Eq), &operands, call.site);
                let [exact, inexact] = call.branch(function, matches);
                exact.finish_by_calling(function, Callee::Closure, args.clone());
                if count == 1 {
                    let partial = function.push(inexact.block, Rep::Value, Op::Partial, args, call.site);
                    inexact.finish_with(function, [partial][..].into());
                } else {
                    let result = self.apply_all(function, &inexact, &args[..count], tables);
                    inexact.finish_by_applying(function, result, &args[count..]);
                }
            }
            function.renumber();
        }
    }
}
