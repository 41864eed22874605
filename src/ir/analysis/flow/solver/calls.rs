//! The constraints of calls: each argument flows to its parameter, and each result flows back.
//!
//! A direct call gets those edges at once. An indirect call gets them for each closure or receiver that reaches it.
//! This is the control-flow part of 0-CFA: the call graph grows together with the sets.

use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, Rule, Solver};
use crate::anf::{Callee, FuncId};
use crate::ir::analysis::Location;
use crate::ir::analysis::flow::values::{ObjectId, Values};

#[derive(Default)]
pub struct Calls {
    indirect: Vec<IndirectCall>,
    /// The `Call` rules that over-applications have put on results, so that none is added twice.
    over_applications: FxHashSet<(Node, usize, usize)>,
}

struct IndirectCall {
    location: Location,
    callee: Callee,
    /// Without the closure or the receiver.
    args: Rc<[Node]>,
    result: Node,
    /// The functions that it has been found to run.
    targets: Vec<FuncId>,
}

impl Calls {
    pub fn into_targets(self) -> FxHashMap<Location, Vec<FuncId>> {
        self.indirect.into_iter().map(|call| (call.location, call.targets)).collect()
    }
}

impl Solver<'_> {
    pub fn add_call(&mut self, location: Location, callee: Callee, args: &[Node], results: &[Node]) {
        match callee {
            Callee::Function(function) => {
                self.pass_arguments(function, 0, args);
                self.pass_results(function, results);
            }
            // C functions take and give only doubles.
            Callee::Extern(_) => {}
            Callee::Apply | Callee::Closure | Callee::Method(_) => {
                let call = self.calls.indirect.len();
                let (subject, args, result) = (args[0], args[1..].into(), results[0]);
                self.calls.indirect.push(IndirectCall {
                    location,
                    callee,
                    args,
                    result,
                    targets: Vec::new(),
                });
                self.add_rule(subject, Rule::Call { call, consumed: 0 });
            }
        }
    }

    /// Adds edges from `args` to the function's parameters, starting with the one at position `first`.
    fn pass_arguments(&mut self, function: FuncId, first: usize, args: &[Node]) {
        self.reach(function);
        for (&arg, &param) in args.iter().zip(self.program.functions[function].params().iter().skip(first)) {
            let param = self.var(function, param);
            self.add_edge(arg, param);
        }
    }

    fn pass_results(&mut self, function: FuncId, results: &[Node]) {
        for (position, &result) in results.iter().enumerate() {
            let returned = self.result(function, position);
            self.add_edge(returned, result);
        }
    }

    /// Adds the constraints for `id` being what the indirect call is made on. See [`Rule::Call`].
    pub(super) fn resolve_call(&mut self, call: usize, consumed: usize, id: ObjectId) {
        let (tables, object) = (&self.program.tables, self.heap.objects[id as usize]);
        let IndirectCall { callee, ref args, result, .. } = self.calls.indirect[call];
        let all_args = Rc::clone(args);
        let args = &all_args[consumed..];

        // 1. Find the code that would run, and how many arguments it waits for. An object that has none cannot get
        //    here at run time.
        let Some(shape) = object.shape.map(|shape| &tables.shapes[shape]) else { return };
        let target = match callee {
            Callee::Method(selector) => shape.method(selector).map(|code| (code, args.len())),
            _ => shape
                .closure()
                .zip(object.arity(tables))
                .map(|(closure, arity)| (closure.code, arity as usize)),
        };
        let Some((code, arity)) = target else { return };
        if args.len() >= arity {
            self.calls.indirect[call].targets.push(code);
        }

        // 2. Pass the arguments, even if there are too few for the code to run yet. They go after the first parameter,
        //    and after those that a partial application has filled. If they are just enough, the result comes back.
        let (whole, given) = object.partial.unwrap_or((id, 0));
        self.pass_arguments(code, 1 + given as usize, &args[..arity.min(args.len())]);
        if args.len() == arity {
            self.pass_results(code, &[result]);
        }

        // 3. The first parameter gets the closure or the receiver itself. It gets no other object that reaches this
        //    call, since another would run its own code.
        let first_param = self.var(code, self.program.functions[code].params()[0]);
        self.add(first_param, &Values::of_object(whole));

        // 4. Currying. Too few arguments give a partial application. With too many, whatever the code returns is
        //    called in turn, with the rest.
        match args.len().cmp(&arity) {
            Ordering::Less => {
                let partial = self.heap.partial_application(whole, given + args.len() as u32);
                self.add(result, &Values::of_object(partial));
            }
            Ordering::Equal => {}
            Ordering::Greater => {
                let (returned, consumed) = (self.result(code, 0), consumed + arity);
                if self.calls.over_applications.insert((returned, call, consumed)) {
                    self.add_rule(returned, Rule::Call { call, consumed });
                }
            }
        }
    }
}
