//! What a debugger needs to know of the source, so that assembly can be described without the IR at hand.

use la_arena::{ArenaMap, Idx};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::anf::{FuncId, Position, Source};
use crate::backend::label::Label;
use crate::ir::{Origin, Program};

#[derive(Default)]
pub struct SourceMap {
    /// The source's name, as it was given.
    pub file: String,
    pub origins: ArenaMap<Idx<Origin>, (Origin, Position)>,
    /// As a stack trace shows them.
    pub names: ArenaMap<FuncId, SmolStr>,
    pub functions: FxHashMap<Label, FuncId>,
}

impl SourceMap {
    pub fn new(program: &Program, source: &Source, functions: FxHashMap<Label, FuncId>) -> SourceMap {
        let located = |(id, origin): (_, &Origin)| (id, (*origin, source.position(origin.span.start)));
        SourceMap {
            file: source.name().into(),
            origins: program.origins.iter().map(located).collect(),
            names: program.tables.functions.iter().map(|(id, name)| (id, name.source.clone())).collect(),
            functions,
        }
    }
}
