//! Warns of the variables that nothing uses.

use rustc_hash::FxHashSet;

use super::ast::{Meaning, Name, Program};
use crate::front::Diagnostic;

/// A name that starts with `_` says that it is unused on purpose.
pub fn unused_variables(program: &Program) -> impl Iterator<Item = Diagnostic> {
    let used: FxHashSet<_> = (program.meanings.values())
        .filter_map(|meaning| if let Meaning::Variable(binding, _) = meaning { Some(*binding) } else { None })
        .collect();
    let unused =
        program.bindings.iter().filter(move |(id, name)| !used.contains(id) && !name.text.starts_with('_'));
    unused.map(|(_, Name { text, span })| {
        Diagnostic::warning(format!("unused variable {text}"), *span, "never used")
            .hint(Some(format!("if that is meant, call it `_{text}`")))
    })
}
