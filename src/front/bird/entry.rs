//! A program that grows by entries, as it does in the REPL. An entry is any number of `def`s, and then
//! perhaps an expression or a `let` with no `in`.
//!
//! Nodes are only ever added, so a value that an earlier entry made still finds its code. A name that is
//! defined again has its new meaning only in what comes after.

use super::ast::{Action, BindingId, FunctionId, Program, Syntax};
use super::parser;
use super::resolve::{self, Names, Rejection};
use crate::anf::Source;
use crate::front::Diagnostic;
use crate::front::speller::Speller;

/// Each is read again with every new entry.
const MOST_WAITING: usize = 16;

#[derive(Clone)]
pub struct Entries {
    program: Program,
    names: Names,
    speller: Speller,
    /// Where the last few entries start, if they are `def`s that lack only names. This is how functions that
    /// call each other are entered one by one.
    waiting: Vec<usize>,
}

pub struct Added {
    pub last_def: Option<FunctionId>,
    pub action: Option<Action>,
}

impl Default for Entries {
    fn default() -> Entries {
        Entries {
            program: Program::empty(Syntax::Curried),
            names: Names::default(),
            speller: Speller::default(),
            waiting: Vec::new(),
        }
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
        if let Some(added) = waiting.iter().find_map(|&earlier| self.read(source, earlier, false).ok()) {
            return Ok(added);
        }
        self.speller.next_entry();
        match self.read(source, start, true) {
            Ok(blank @ Added { last_def: None, action: None }) => {
                self.waiting = waiting;
                Ok(blank)
            }
            Err(Rejection { mut diagnostics, lacks_only_names: true }) => {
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

    /// Its mistakes get suggestions only if the entry `is_new`.
    fn read(&mut self, source: &Source, start: usize, is_new: bool) -> Result<Added, Rejection> {
        let (syntax, first_function) = (self.program.syntax, self.program.functions.len());
        let (action, errors) = parser::parse_entry(&mut self.program, source.text(), start);
        let speller = if is_new { &self.speller } else { &Speller::silent() };
        if let Err(mut rejection) =
            resolve::resolve(&mut self.program, first_function, errors, &self.names, speller)
        {
            self.program.syntax = syntax;
            // No later `def` can help an expression.
            rejection.lacks_only_names &= action.is_none();
            return Err(rejection);
        }
        if let Some(Action::Keep(binding, value)) = action {
            self.program.kept.insert(binding, value);
        }
        let mut last_def = None;
        for (def, name) in self.program.defs_from(first_function) {
            self.names.defs.insert(name.text.clone(), def);
            if self.program.syntax == Syntax::Curried {
                self.names.kept.remove(&name.text);
            }
            last_def = Some(def);
        }
        Ok(Added { last_def, action })
    }

    /// Lets later entries see `binding`, now that it has a value.
    pub fn keep(&mut self, binding: BindingId) {
        self.names.kept.insert(self.program.bindings[binding].text.clone(), binding);
    }

    pub fn def_named(&self, name: &str) -> Option<FunctionId> {
        let is_hidden = self.program.syntax == Syntax::Curried && self.names.kept.contains_key(name);
        self.names.defs.get(name).copied().filter(|_| !is_hidden)
    }

    /// Whether `text` stops in the middle of an entry.
    pub fn is_unfinished(&self, text: &str) -> bool {
        parser::parse_entry(&mut Program::empty(self.program.syntax), text, 0).1.ends_early
    }
}
