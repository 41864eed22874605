//! Runs the entries of a REPL one after another, on a main process whose memory and children last.

use super::code::Code;
use super::{Machine, State};
use crate::anf::Source;
use crate::front::bird::Action;
use crate::front::bird::ast::{BindingId, Program};
use crate::interp::Host;
use crate::interp::process::Family;

/// What the entries so far have left behind.
#[derive(Default)]
pub struct Legacy {
    code: Code,
    family: Option<Family<State>>,
}

impl Legacy {
    /// `program` is that of the earlier calls, with more added.
    pub fn run(&mut self, program: &Program, action: Action, source: &Source, host: &mut Host) {
        let main = self.code.add(program, action);
        let family = self.family.take().unwrap_or_else(|| Family::new(State::default()));
        let mut family = family.map(|state| Machine { program, code: &self.code, state });
        family.main().start(main);
        let mut family = family.run(source, host).map(|machine| machine.state);
        // A failure or an interrupt may have left a deep stack.
        (family.main().stack, family.main().callers) = Default::default();
        self.family = Some(family);
    }

    /// Whether the entry that was to give `binding` its value got so far.
    pub fn has(&mut self, binding: BindingId) -> bool {
        self.family.as_mut().is_some_and(|family| family.main().kept.contains_idx(binding))
    }
}
