//! Checks the C functions that a program calls against those that there are.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::Program;
use super::lower::{lower, lower_reachable};
use super::mistake::Mistake;
use crate::anf;
use crate::front::Diagnostic;
use crate::front::limits::Findings;

/// These need no C, and take one argument.
const BUILT_IN: [&str; 2] = ["printd", "putchard"];

/// What C has to offer.
#[derive(Default)]
pub struct Library {
    /// libm's functions, with their arities.
    pub libm: FxHashMap<&'static str, usize>,
    /// The functions of the objects to be linked, which come before libm's. An object does not tell arities.
    pub linked: FxHashSet<String>,
}

/// Lowers `program` so that it calls only what `library` has. If that takes leaving out the `def`s that no
/// expression can reach, there is a warning for each extern that they lack.
pub fn lower_to_run(
    program: &Program,
    library: &Library,
) -> Result<(anf::Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let whole = lower(program);
    let Err(mistakes) = check_externs(program, &whole, library) else { return Ok((whole, Vec::new())) };
    let reachable = lower_reachable(program);
    check_externs(program, &reachable, library)?;
    let as_warning = |mut mistake: Diagnostic| {
        mistake.headline += ", but no expression can reach a call of it";
        Diagnostic { is_warning: true, ..mistake }
    };
    Ok((reachable, mistakes.into_iter().map(as_warning).collect()))
}

/// `lowered` is `program` or a part of it. Each of its externs that `library` lacks is a mistake, which is
/// reported at the declaration.
pub fn check_externs(
    program: &Program,
    lowered: &anf::Program,
    library: &Library,
) -> Result<(), Vec<Diagnostic>> {
    let called = lowered.tables.externs.values().filter_map(|function| program.prototype(&function.name));
    let mut mistakes = Findings::default();
    for prototype in called.filter(|prototype| !library.linked.contains(prototype.name.text.as_str())) {
        let name = prototype.name.text.as_str();
        let arity = library.libm.get(name).copied().or(BUILT_IN.contains(&name).then_some(1));
        mistakes.push(match arity {
            Some(arity) if arity == prototype.params.len() => continue,
            Some(arity) => Mistake::ExternArity { prototype: prototype.clone(), arity },
            None => {
                let known = library.libm.keys().copied().chain(library.linked.iter().map(String::as_str));
                let similar = program.speller.similar(name, known.chain(BUILT_IN));
                Mistake::UndefinedExtern { name: prototype.name.clone(), similar }
            }
        });
    }
    let mistakes = mistakes.in_source_order();
    if mistakes.is_empty() { Ok(()) } else { Err(mistakes) }
}
