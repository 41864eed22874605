//! Labels: the names of places in a program's code and data.

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub type Label = Idx<LabelData>;

#[derive(Clone, Debug)]
pub struct LabelData {
    pub name: SmolStr,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Defined by the runtime or a library.
    Imported,
    Exported,
    File,
    /// Inside the function with this label.
    Within(Label),
}

#[derive(Default)]
pub struct Labels {
    pub all: Arena<LabelData>,
    by_name: FxHashMap<SmolStr, Label>,
}

impl Labels {
    /// The one label with this name.
    pub fn named(&mut self, name: &str, scope: Scope) -> Label {
        let all = &mut self.all;
        *self.by_name.entry(name.into()).or_insert_with(|| all.alloc(LabelData { name: name.into(), scope }))
    }

    pub fn find(&self, name: &str) -> Option<Label> {
        self.by_name.get(name).copied()
    }

    pub fn imported(&mut self, name: &str) -> Label {
        self.named(name, Scope::Imported)
    }

    pub fn within(&mut self, function: Label, name: SmolStr) -> Label {
        self.all.alloc(LabelData { name, scope: Scope::Within(function) })
    }
}
