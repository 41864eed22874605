//! The variables in scope inside a class: static fields outermost, then parameters and locals.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::front::minijava::ast::VariableId;

#[derive(Default)]
pub struct Scopes {
    /// The declarations of each name that are in scope, the innermost last.
    visible: FxHashMap<SmolStr, Vec<Entry>>,
    /// The names that each open scope has declared.
    open: Vec<Vec<SmolStr>>,
}

#[derive(Clone, Copy)]
struct Entry {
    variable: VariableId,
    depth: usize,
}

/// An earlier declaration that a new one may not repeat.
pub enum Clash {
    SameScope(VariableId),
    EnclosingLocal(VariableId),
}

impl Scopes {
    const DEPTH_OF_STATICS: usize = 1;

    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.open.pop().unwrap_or_default() {
            self.visible.get_mut(&name).and_then(Vec::pop);
        }
    }

    pub fn declare(&mut self, name: &SmolStr, variable: VariableId) {
        self.visible.entry(name.clone()).or_default().push(Entry { variable, depth: self.open.len() });
        self.open.last_mut().expect("a scope is open").push(name.clone());
    }

    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.innermost(name).map(|entry| entry.variable)
    }

    pub fn clash(&self, name: &str) -> Option<Clash> {
        match self.innermost(name)? {
            Entry { variable, depth } if depth == self.open.len() => Some(Clash::SameScope(variable)),
            Entry { depth: Self::DEPTH_OF_STATICS, .. } => None,
            Entry { variable, .. } => Some(Clash::EnclosingLocal(variable)),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.open.iter().flatten().map(SmolStr::as_str)
    }

    fn innermost(&self, name: &str) -> Option<Entry> {
        self.visible.get(name)?.last().copied()
    }
}
