//! A `.ir` file as the start of the pipeline: reads it, and gives its mistakes as a front end would.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::{Error, externs};
use crate::anf::{Callee, Op, Source};
use crate::front::kaleidoscope::Library;
use crate::front::{Diagnostic, Speller};
use crate::ir::analysis::CallGraph;
use crate::ir::{self, Inst, ParseError};

/// The program has been verified.
pub fn read_ir(source: &Source) -> Result<ir::Program, Error> {
    let speller = Speller::default();
    ir::parse_program(source.text(), &|word, candidates| speller.similar(word, candidates))
        .map_err(|errors| Error::Rejected(errors.0.into_iter().map(diagnostic).collect()))
}

fn diagnostic(error: ParseError) -> Diagnostic {
    let diagnostic = Diagnostic::new(error.headline, error.span, error.label).hint(error.hint);
    match error.related {
        Some((span, label)) => diagnostic.also(span, label),
        None => diagnostic,
    }
}

/// Rejects a program that can reach a call of a C function which neither libm nor `objects` define. Where no such call
/// can be reached, it is only a warning, and the functions that cannot be reached are left out.
pub fn check_externs(program: &mut ir::Program, objects: &[PathBuf]) -> Result<Vec<Diagnostic>, Error> {
    if program.tables.externs.is_empty() {
        return Ok(Vec::new());
    }
    let library = externs::library(objects)?;
    let anywhere = bad_calls(program, &library);
    if anywhere.is_empty() {
        return Ok(anywhere);
    }
    let graph = CallGraph::new(program);
    for dead in program.function_ids().into_iter().filter(|&id| !graph.reaches(id)) {
        program.functions.remove(dead);
    }
    let reachable = bad_calls(program, &library);
    if !reachable.is_empty() {
        return Err(Error::Rejected(reachable));
    }
    Ok(anywhere.into_iter().map(|mistake| Diagnostic { is_warning: true, ..mistake }).collect())
}

/// Each C function is reported once.
fn bad_calls(program: &ir::Program, library: &Library) -> Vec<Diagnostic> {
    let (speller, mut reported) = (Speller::default(), FxHashSet::default());
    let bad_call = |inst: &Inst| {
        let Op::Call(Callee::Extern(function)) = inst.op else { return None };
        let (name, span) = (program.tables.externs[function].name.as_str(), program.origins[inst.site?].span);
        let arity = library.libm.get(name).copied();
        if library.linked.contains(name) || arity == Some(inst.args.len()) || !reported.insert(function) {
            return None;
        }
        if let Some(arity) = arity {
            let headline = format!(
                "the C function `{name}` takes {arity} argument(s), but is given {}",
                inst.args.len()
            );
            return Some(Diagnostic::new(headline, span, "in this call"));
        }
        let known = library.libm.keys().copied().chain(library.linked.iter().map(String::as_str));
        let hint = match speller.similar(name, known) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => "give the object that defines it with `--link`".into(),
        };
        Some(
            Diagnostic::new(format!("there is no C function `{name}`"), span, "called here").hint(Some(hint)),
        )
    };
    program.functions.values().flat_map(ir::Function::insts).filter_map(bad_call).collect()
}
