//! Runs the entries of a REPL one after another, on a main process whose memory and children last.

use std::sync::LazyLock;

use super::{Continuation, Machine, Step, closure_kind};
use crate::anf::Source;
use crate::front::bird::Action;
use crate::front::bird::ast::{BindingId, Program, Syntax};
use crate::interp::process::Family;
use crate::interp::{Host, Limits};

/// Between entries the program grows, so no machine can go on borrowing it. They rest on this one.
static NO_PROGRAM: LazyLock<Program> = LazyLock::new(|| Program::empty(Syntax::Curried));

/// What the entries so far have left behind.
#[derive(Default)]
pub struct Legacy {
    family: Option<Family<Machine<'static>>>,
    /// How many functions the main process has a closure for.
    functions: usize,
}

impl Legacy {
    /// `program` is that of the earlier calls, with more added.
    pub fn run(&mut self, program: &Program, action: Action, source: &Source, host: &mut Host) {
        let first = || Family::new(Machine::new(&NO_PROGRAM, Limits::default()));
        let mut family = self.family.take().unwrap_or_else(first).map(|machine| machine.on(program));
        family.main().limits = host.limits;
        family.main().prepare(action, self.functions);
        self.functions = program.functions.len();
        let mut family = family.run(source, host);
        family.main().unwind(self.functions);
        self.family = Some(family.map(|machine| machine.on(&NO_PROGRAM)));
    }

    /// Whether the entry that was to give `binding` its value got so far.
    pub fn has(&mut self, binding: BindingId) -> bool {
        self.family.as_mut().is_some_and(|family| family.main().kept.contains_idx(binding))
    }
}

impl Machine<'_> {
    fn on(self, program: &Program) -> Machine<'_> {
        let Machine {
            limits, heap, variables, frame, operands, kept, continuations, resume, request, ..
        } = self;
        Machine { program, limits, heap, variables, frame, operands, kept, continuations, resume, request }
    }

    fn prepare(&mut self, action: Action, known_functions: usize) {
        let functions = self.program.functions.iter().skip(known_functions);
        self.operands.extend(functions.map(|(id, _)| self.heap.allocate(closure_kind(self.program, id), [])));
        let (last, expr) = match action {
            Action::Evaluate(expr) => (Continuation::Print, expr),
            Action::Keep(binding, expr) => (Continuation::Keep(binding), expr),
        };
        (self.continuations, self.resume) = (vec![Continuation::Exit, last], Step::Evaluate(expr));
    }

    /// Drops whatever a failure or an interrupt has left on the stacks.
    fn unwind(&mut self, functions: usize) {
        (self.variables, self.frame, self.continuations) = (Vec::new(), 0, Vec::new());
        self.operands.truncate(functions);
        self.operands.shrink_to(2 * functions);
    }
}
