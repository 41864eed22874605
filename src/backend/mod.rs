//! The back end: the IR to x86-64, as one list of instructions that prints as NASM or encodes as ELF.

mod allocate;
mod convention;
mod describe;
mod emit;
mod explain;
mod machine;
mod order;
mod select;
mod statics;
mod x86;

pub use explain::{Explanation, Value};
pub use statics::Overflow;
pub use x86::{Assembly, object_file};

use self::describe::Description;
use self::statics::{PARTIAL_ENTRY, Statics};
use self::x86::SourceMap;
use crate::anf::{FuncId, Source};
use crate::ir::Program;

/// Whether the assembly quotes source lines in comments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    Quoted,
    Omitted,
}

/// Assumes that `program` has been through the passes, at any level.
pub fn generate(program: &Program, source: &Source, comments: Comments) -> Result<Assembly, Overflow> {
    generate_watched(program, source, comments, |_, _, _, _| {})
}

/// Also tells how each function got its registers.
pub fn generate_explained(
    program: &Program,
    source: &Source,
) -> Result<(Assembly, Vec<Explanation>), Overflow> {
    let mut explanations = Vec::new();
    let assembly =
        generate_watched(program, source, Comments::Omitted, |id, function, allocation, statics| {
            explanations.push(explain::explain(id, function, allocation, statics));
        })?;
    Ok((assembly, explanations))
}

fn generate_watched(
    program: &Program,
    source: &Source,
    comments: Comments,
    mut watch: impl FnMut(FuncId, &machine::Function, &allocate::Allocation, &Statics),
) -> Result<Assembly, Overflow> {
    let mut statics = Statics::new(program)?;
    let mut description = Description::new(source, &mut statics);
    for (id, _) in program.functions.iter() {
        let mut function = select::select(id, &mut statics);
        statics.check_columns()?;
        let allocation = allocate::allocate(&mut function);
        watch(id, &function, &allocation, &statics);
        let code = emit::emit(
            &function,
            &allocation,
            (comments == Comments::Quoted).then_some(source),
            &mut statics,
        );
        // A large function's memory serves for its part of the assembly.
        let label = function.label;
        drop((function, allocation));
        description.add(label, code, &mut statics);
    }
    if statics.needs_partial_entry() {
        let code = emit::partial_entry(&mut statics);
        description.add(statics.private(PARTIAL_ENTRY), code, &mut statics);
    }
    statics.check_columns()?;
    description.finish(&mut statics);
    let functions = program.functions.iter().map(|(id, _)| (statics.function(id), id)).collect();
    Ok(Assembly { source_map: SourceMap::new(program, source, functions), ..statics.assembly })
}
