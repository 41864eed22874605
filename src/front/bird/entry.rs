//! A program that grows by entries, as it does in the REPL. An entry is any number of `def`s, and then
//! perhaps an expression or a `let` with no `in`.
//!
//! Nodes are only ever added, so a value that an earlier entry made still finds its code. A name that is
//! defined again has its new meaning only in what comes after.

use super::ast::{BindingId, ExprId, FunctionId, Meaning, Program, Syntax};
use super::mistake::Mistake;
use super::resolve::{self, Names};
use super::{parser, reliable_diagnostics};
use crate::anf::Source;
use crate::front::Diagnostic;

/// Each is read again with every new entry.
const MOST_WAITING: usize = 16;

#[derive(Clone)]
pub struct Entries {
    program: Program,
    names: Names,
    /// Where the last few entries start, if they are `def`s that lack only names. This is how functions that
    /// call each other are entered one by one.
    waiting: Vec<usize>,
}

pub struct Added {
    pub last_def: Option<FunctionId>,
    pub action: Option<Action>,
}

struct Rejection {
    diagnostics: Vec<Diagnostic>,
    may_wait: bool,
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
        Entries { program: Program::empty(Syntax::Curried), names: Names::default(), waiting: Vec::new() }
    }
}

impl Entries {
    /// With the nodes of rejected entries too, which nothing refers to.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Reads the entry from byte `start` of `source` on. Unless it has mistakes, its `def`s are now known, and
    /// so are those just before it that lacked only them.
    pub fn add(&mut self, source: &Source, start: usize) -> Result<Added, Vec<Diagnostic>> {
        let mut waiting = std::mem::take(&mut self.waiting);
        if let Some(added) = waiting.iter().find_map(|&earlier| self.read(source, earlier).ok()) {
            return Ok(added);
        }
        match self.read(source, start) {
            Ok(blank @ Added { last_def: None, action: None }) => {
                self.waiting = waiting;
                Ok(blank)
            }
            Err(Rejection { mut diagnostics, may_wait: true }) => {
                waiting.push(start);
                self.waiting = waiting.split_off(waiting.len().saturating_sub(MOST_WAITING));
                for diagnostic in &mut diagnostics {
                    diagnostic
                        .hint
                        .get_or_insert("if a `def` of it comes next, this one is accepted too".into());
                }
                Err(diagnostics)
            }
            other => other.map_err(|rejection| rejection.diagnostics),
        }
    }

    fn read(&mut self, source: &Source, start: usize) -> Result<Added, Rejection> {
        let (syntax, first_function) = (self.program.syntax, self.program.functions.len());
        let (action, flaws) = parser::parse_entry(&mut self.program, source.text(), start);
        let mistakes = resolve::resolve(&mut self.program, first_function, &self.names);
        let lacks_name =
            |it: &Mistake| matches!(it, Mistake::UnboundVariable { .. } | Mistake::UndefinedFunction { .. });
        let may_wait = action.is_none() && flaws.mistakes.is_empty() && mistakes.iter().all(lacks_name);
        if let Err(diagnostics) = reliable_diagnostics(flaws, mistakes) {
            self.program.syntax = syntax;
            return Err(Rejection { diagnostics, may_wait });
        }
        if let Some(Action::Keep(binding, value)) = action {
            self.program.kept.insert(binding, value);
        }
        let mut last_def = None;
        for (def, name) in self.program.defs_from(first_function) {
            self.names.insert(name.text.clone(), Meaning::Def(def));
            last_def = Some(def);
        }
        Ok(Added { last_def, action })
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
