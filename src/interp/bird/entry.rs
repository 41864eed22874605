//! Runs the entries of a REPL one after another, on a main process whose memory and children last.

use super::{Machine, State};
use crate::anf::Source;
use crate::front::bird::Action;
use crate::front::bird::ast::{BindingId, Program};
use crate::interp::Host;
use crate::interp::process::Family;

/// The processes that the entries so far have left behind.
#[derive(Default)]
pub struct Repl {
    family: Option<Family<State>>,
}

impl Repl {
    /// `program` is that of the earlier calls, with more added.
    pub fn run(&mut self, program: &Program, action: Action, source: &Source, host: &mut Host) {
        let family = self.family.take().unwrap_or_else(|| Family::new(State::default()));
        let mut family = family.map(|state| Machine { program, state });
        family.main().start(action);
        let mut family = family.run(source, host).map(|machine| machine.state);
        // A failure or an interrupt may have left deep stacks.
        let main = family.main();
        (main.variables, main.continuations, main.operands) = Default::default();
        self.family = Some(family);
    }

    /// Whether the entry that was to give `binding` its value got so far.
    pub fn has(&mut self, binding: BindingId) -> bool {
        self.family.as_mut().is_some_and(|family| family.main().kept.contains_idx(binding))
    }
}
