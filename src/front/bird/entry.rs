//! A program that grows by entries, as it does in the REPL. An entry is any number of `def`s, and then
//! perhaps an expression or a `let` with no `in`.
//!
//! Nodes are only ever added, so a value that an earlier entry made still finds its code. A name that is
//! defined again has its new meaning only in what comes after.

use super::ast::{BindingId, ExprId, FunctionId, Meaning, Program, Syntax};
use super::resolve::{self, Names};
use super::{parser, reliable_diagnostics};
use crate::anf::Source;
use crate::front::Diagnostic;

#[derive(Clone)]
pub struct Entries {
    program: Program,
    names: Names,
}

/// What follows an entry's `def`s.
#[derive(Clone, Copy)]
pub enum Action {
    Evaluate(ExprId),
    /// Evaluate the expression, and keep its value for the binding.
    Keep(BindingId, ExprId),
}

impl Action {
    pub fn expr(self) -> ExprId {
        let (Action::Evaluate(expr) | Action::Keep(_, expr)) = self;
        expr
    }
}

impl Default for Entries {
    fn default() -> Entries {
        Entries { program: Program::empty(Syntax::Curried), names: Names::default() }
    }
}

impl Entries {
    /// With the nodes of rejected entries too, which nothing refers to.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Reads the entry from byte `start` of `source` on. Unless it has mistakes, its `def`s are now known.
    /// Gives the last of them, and what is left to do.
    pub fn add(
        &mut self,
        source: &Source,
        start: usize,
    ) -> Result<(Option<FunctionId>, Option<Action>), Vec<Diagnostic>> {
        let (syntax, first_function) = (self.program.syntax, self.program.functions.len());
        let (action, flaws) = parser::parse_entry(&mut self.program, source.text(), start);
        let mistakes = resolve::resolve(&mut self.program, first_function, &self.names);
        reliable_diagnostics(flaws, mistakes).inspect_err(|_| self.program.syntax = syntax)?;
        let defs = self.program.defs_from(first_function);
        self.names.extend(defs.map(|(def, name)| (name.text.clone(), Meaning::Def(def))));
        if let Some(Action::Keep(binding, value)) = action {
            self.program.kept.insert(binding, value);
        }
        Ok((self.program.defs_from(first_function).last().map(|(def, _)| def), action))
    }

    /// Lets later entries see `binding`, now that it has a value.
    pub fn keep(&mut self, binding: BindingId) {
        self.names.insert(self.program.bindings[binding].text.clone(), Meaning::Kept(binding));
    }

    pub fn def_named(&self, name: &str) -> Option<FunctionId> {
        self.names.get(name)?.def()
    }

    /// Whether `text` stops in the middle of an entry.
    pub fn is_unfinished(&self, text: &str) -> bool {
        parser::parse_entry(&mut Program::empty(self.program.syntax), text, 0).1.ends_early
    }
}
