//! Names, as every syntax tree holds them.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::anf::Span;

/// A word of the source, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}

/// The second appearance of each name that has one, with the place of the first.
pub fn repeats<'a>(names: impl Iterator<Item = &'a Name>) -> impl Iterator<Item = (Name, Span)> {
    let mut seen = FxHashMap::default();
    names.filter_map(move |name| {
        let (first, count) = seen.entry(&name.text).or_insert((name.span, 0));
        *count += 1;
        (*count == 2).then(|| (name.clone(), *first))
    })
}
