//! The back end: the IR to x86-64, as one list of instructions that prints as NASM or encodes as ELF.
//!
//! Each function goes through instruction selection, register allocation and emission, in [`generate`].

mod allocate;
mod assembly;
mod check;
mod convention;
mod emit;
mod explain;
mod label;
mod layout;
mod machine;
mod metadata;
mod select;
mod stack_map;
mod statics;
mod x86;

pub use assembly::{Assembly, object_file};
pub use explain::{Explanation, Value};
pub use statics::Overflow;

use self::assembly::SourceMap;
use self::check::Checker;
use self::emit::Code;
use self::metadata::Metadata;
use self::statics::{PARTIAL_ENTRY, Statics};
use crate::anf::{FuncId, Source};
use crate::ir::{self, Program, VerifyError};

/// Whether the assembly quotes source lines in comments.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Comments {
    Quoted,
    #[default]
    Omitted,
}

/// What is wanted besides the code.
#[derive(Default)]
pub struct Extras<'a> {
    pub comments: Comments,
    /// Whether to check the register allocation and the stack maps.
    pub verify: bool,
    /// Gains an account of how each function got its registers.
    pub explanations: Option<&'a mut Vec<Explanation>>,
}

#[derive(Debug)]
pub enum Error {
    Overflow(Overflow),
    /// The checker has found a bug in the back end.
    Flaw(VerifyError),
}

/// Assumes that `program` has been through the passes, at any level.
pub fn generate(program: &Program, source: &Source, mut extras: Extras) -> Result<Assembly, Error> {
    let mut statics = Statics::new(program).map_err(Error::Overflow)?;
    let mut metadata = Metadata::new(source, &mut statics);
    for (id, _) in program.functions.iter() {
        let code = generate_function(id, source, &mut statics, &mut extras)?;
        metadata.add(statics.function(id), code, &mut statics);
    }
    if statics.needs_partial_entry() {
        let code = emit::partial_entry(&mut statics);
        metadata.add(statics.private(PARTIAL_ENTRY), code, &mut statics);
    }
    statics.check_columns().map_err(Error::Overflow)?;
    metadata.finish(&mut statics);
    let functions = program.functions.iter().map(|(id, _)| (statics.function(id), id)).collect();
    Ok(Assembly { source_map: SourceMap::new(program, source, functions), ..statics.assembly })
}

/// Also tells how each function got its registers.
pub fn generate_explained(program: &Program, source: &Source) -> Result<(Assembly, Vec<Explanation>), Error> {
    let mut explanations = Vec::new();
    let assembly =
        generate(program, source, Extras { explanations: Some(&mut explanations), ..Extras::default() })?;
    Ok((assembly, explanations))
}

fn generate_function(
    id: FuncId,
    source: &Source,
    statics: &mut Statics,
    extras: &mut Extras,
) -> Result<Code, Error> {
    let mut function = select::select(id, statics);
    statics.check_columns().map_err(Error::Overflow)?;

    let original = extras.verify.then(|| function.clone());
    let allocation = allocate::allocate(&mut function);
    if let Some(explanations) = &mut extras.explanations {
        explanations.push(explain::explain(id, &function, &allocation, statics));
    }

    let quoted = (extras.comments == Comments::Quoted).then_some(source);
    let mut expansions = Vec::new();
    let code = emit::emit(&function, &allocation, quoted, statics, extras.verify.then_some(&mut expansions));

    if let Some(original) = &original {
        let (allocated, allocation, area) = (&function, &allocation, statics.existing_area());
        Checker { original, allocated, allocation, expansions: &expansions, area }.check().map_err(
            |(block, problem)| {
                let function = statics.program.tables.functions[id].symbol.to_string();
                Error::Flaw(VerifyError {
                    function,
                    block: ir::id(block),
                    site: None,
                    variable: None,
                    problem,
                })
            },
        )?;
    }
    Ok(code)
}
