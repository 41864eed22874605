//! The pipeline, from a source file to a listing or an executable.

mod error;
mod explorer;
mod externs;
#[cfg(feature = "cli")]
mod files;
mod graphs;
mod ir_file;
mod language;
#[cfg(feature = "cli")]
mod link;
mod narrow;
mod parallelism;
mod session;
#[cfg(feature = "cli")]
pub mod signals;
pub mod streams;
mod warnings;

use std::path::PathBuf;
use std::time::Instant;

pub use error::Error;
#[cfg(feature = "cli")]
pub use files::{
    LARGEST_SOURCE, can_be_rewritten, copy_file, make_folder, read_source, replace_file, spare_inputs,
    unless_reader_left, write_file, write_with_folders,
};
pub use ir_file::read_ir;
pub use language::{Checked, Input, Language};
#[cfg(feature = "cli")]
pub use link::{Executable, Runtime, link};
pub use narrow::Only;
pub use parallelism::dependences;
pub use session::Session;
pub use warnings::warnings;

pub use crate::backend::{Assembly, Comments};
pub use crate::ir::Forking;
pub use crate::ir::passes::{OptLevel, Pass};

use crate::anf::Source;
use crate::anf::dependence::Drawing;
use crate::backend;
use crate::front::Diagnostic;
use crate::ir::{self, passes};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
    /// The passes to run, in order, instead of those of `level`. Those that the back end needs run after them.
    pub schedule: Option<Vec<Pass>>,
    pub assembler: Assembler,
    pub forking: Forking,
    /// Objects and libraries that define C functions.
    pub objects: Vec<PathBuf>,
    /// Whether to check the IR after every pass, and the machine code after register allocation.
    pub verify: bool,
    /// The passes after each run of which the IR goes to standard error; `all` stands for every one.
    pub dump_after: Vec<String>,
    pub skipped_passes: Vec<String>,
    /// Whether the time of each stage goes to standard error.
    pub timings: bool,
}

impl Options {
    /// The passes that will run, in order.
    pub fn passes(&self) -> Vec<Pass> {
        let mut passes = match &self.schedule {
            Some(chosen) => passes::completed(chosen, self.forking),
            None => passes::schedule(self.level).collect(),
        };
        passes.retain(|pass| !self.skipped_passes.iter().any(|name| name == pass.name));
        passes
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Assembler {
    #[default]
    Builtin,
    Nasm,
}

/// A stage whose result can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Stage {
    /// The syntax tree
    Ast,
    /// A-normal form
    Anf,
    /// The SSA form, after the passes
    Ir,
    /// NASM assembly
    Asm,
    /// The dependence graphs, for Graphviz
    Dag,
    /// The control-flow graphs of the IR, for Graphviz
    Cfg,
    /// The interference graphs in their registers' colours, for Graphviz
    Interference,
    /// The stage explorer: one page with every stage, pass and graph
    Html,
}

/// One source on its way through the compiler. Each stage runs those before it.
pub struct Pipeline<'a> {
    pub source: &'a Source,
    pub input: Input,
    pub options: &'a Options,
}

impl Pipeline<'_> {
    pub fn checked(&self) -> Result<Checked, Error> {
        let Input::Source(language) = self.input else { return Err(Error::StartsAtIr) };
        self.timed("check", || language.check(self.source))
    }

    pub fn anf(&self) -> Result<crate::anf::Program, Error> {
        Ok(self.lower(&self.checked()?))
    }

    fn lower(&self, checked: &Checked) -> crate::anf::Program {
        self.timed("lower", || checked.lower())
    }

    /// The IR as it is built from ANF, or read from a file.
    pub fn unoptimised_ir(&self) -> Result<ir::Program, Error> {
        match self.input {
            Input::Source(_) => self.build(self.anf()?),
            Input::Ir => self.timed("read", || read_ir(self.source)),
        }
    }

    fn build(&self, anf: crate::anf::Program) -> Result<ir::Program, Error> {
        self.timed("build", || build_ir(&anf))
    }

    /// The IR after the passes.
    pub fn ir(&self) -> Result<ir::Program, Error> {
        self.optimise(self.unoptimised_ir()?)
    }

    fn optimise(&self, program: ir::Program) -> Result<ir::Program, Error> {
        self.optimise_watched(program, |_, _| {})
    }

    /// Shows `watch` the program as it starts, and after each pass.
    fn optimise_watched(
        &self,
        mut program: ir::Program,
        mut watch: impl FnMut(&'static str, &ir::Program),
    ) -> Result<ir::Program, Error> {
        program.forking = self.options.forking;
        if !program.tables.externs.is_empty() {
            program.linked = externs::library(&self.options.objects)?.linked;
        }
        self.inspect("build", &program)?;
        watch("build", &program);
        for pass in self.options.passes() {
            self.timed(pass.name, || (pass.run)(&mut program));
            self.inspect(pass.name, &program)?;
            watch(pass.name, &program);
        }
        Ok(program)
    }

    pub fn assembly(&self, comments: Comments) -> Result<Assembly, Error> {
        self.generate(&self.ir()?, comments)
    }

    /// The assembly, if every C function that the program can reach is there to be linked. `warn` is told of any
    /// other that is missing.
    pub fn linkable(&self, comments: Comments, warn: impl FnOnce(&[Diagnostic])) -> Result<Assembly, Error> {
        let objects = &self.options.objects;
        let program = if self.input == Input::Ir {
            let mut program = self.unoptimised_ir()?;
            warn(&ir_file::check_externs(&mut program, objects)?);
            program
        } else {
            let checked = self.checked()?;
            let (anf, warnings) = self.timed("lower", || checked.lower_to_run(objects))?;
            drop(checked);
            warn(&warnings);
            self.build(anf)?
        };
        self.generate(&self.optimise(program)?, comments)
    }

    fn generate(&self, program: &ir::Program, comments: Comments) -> Result<Assembly, Error> {
        let extras = backend::Extras { comments, verify: self.options.verify, explanations: None };
        Ok(self.timed("generate", || backend::generate(program, self.source, extras))?)
    }

    #[cfg(feature = "cli")]
    pub fn link(&self, assembly: &Assembly) -> Result<Executable, Error> {
        let Options { assembler, objects, .. } = self.options;
        self.timed("link", || link(assembly, *assembler, objects))
    }

    pub fn listing(&self, stage: Stage, only: Only) -> Result<String, Error> {
        if self.input == Input::Ir {
            return self.listing_of_ir(self.unoptimised_ir()?, stage, only);
        }
        let checked = self.checked()?;
        if stage == Stage::Ast && only.0.is_none() {
            return Ok(checked.to_string());
        }
        let anf = self.lower(&checked);
        let defined = narrow::defined_names(&anf);
        let listing = if stage == Stage::Ast {
            only.outline(&checked)
        } else {
            drop(checked);
            self.listing_of(anf, stage, only)
        };
        // Whatever the stage, a name that is none of the program's is answered with those that are.
        listing.map_err(|error| match error {
            Error::NoSuchFunction { name, is_gone: false, .. } if !defined.contains(&name) => {
                Error::NoSuchFunction { name, is_gone: false, present: defined }
            }
            other => other,
        })
    }

    /// The syntax tree is gone by now, so ANF stands in for it.
    fn listing_of(&self, anf: crate::anf::Program, stage: Stage, only: Only) -> Result<String, Error> {
        let narrowed =
            |mut anf: crate::anf::Program| only.retain(&anf.tables, &mut anf.functions).map(|()| anf);
        match stage {
            Stage::Ast | Stage::Anf => Ok(narrowed(anf)?.to_string()),
            Stage::Dag => Ok(Drawing { dags: &dependences(&anf)?, program: &narrowed(anf)? }.to_string()),
            Stage::Html => {
                let program = self.timed("build", || build_ir(&anf))?;
                explorer::page(self, Some(anf), program, only)
            }
            _ => self.listing_of_ir(self.build(anf)?, stage, only),
        }
    }

    fn listing_of_ir(&self, unoptimised: ir::Program, stage: Stage, only: Only) -> Result<String, Error> {
        let narrowed = |mut ir: ir::Program| only.retain(&ir.tables, &mut ir.functions).map(|()| ir);
        Ok(match stage {
            Stage::Ast | Stage::Anf | Stage::Dag => return Err(Error::StartsAtIr),
            Stage::Ir if only.0.is_none() => self.optimise(unoptimised)?.to_string(),
            Stage::Ir => narrowed(self.optimise(unoptimised)?)?.without_header().to_string(),
            Stage::Cfg => graphs::control_flow(&narrowed(self.optimise(unoptimised)?)?).to_string(),
            Stage::Interference => {
                let program = self.optimise(unoptimised)?;
                let (_, mut explanations) = backend::generate_explained(&program, self.source)?;
                let program = narrowed(program)?;
                explanations.retain(|explanation| program.functions.contains_idx(explanation.function));
                graphs::interference(&program, &explanations).to_string()
            }
            Stage::Asm if only.0.is_none() => {
                let assembly = self.generate(&self.optimise(unoptimised)?, Comments::Quoted)?;
                assembly.to_string()
            }
            Stage::Asm => {
                let program = self.optimise(unoptimised)?;
                let assembly = self.generate(&program, Comments::Quoted)?;
                let program = narrowed(program)?;
                let picked = assembly.functions().filter(|&(id, _)| program.functions.contains_idx(id));
                picked.flat_map(|(_, lines)| lines).map(|(text, _)| text + "\n").collect()
            }
            Stage::Html => explorer::page(self, None, unoptimised, only)?,
        })
    }

    fn timed<T>(&self, stage: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        if self.options.timings {
            report(format_args!("{stage:<16}{:10.3} ms\n", start.elapsed().as_secs_f64() * 1e3));
        }
        result
    }

    fn inspect(&self, after: &'static str, program: &ir::Program) -> Result<(), Error> {
        if self.options.dump_after.iter().any(|name| name == after || name == "all") {
            report(format_args!("; after {after}\n{program}\n"));
        }
        if self.options.verify {
            ir::verify(program).map_err(|flaw| Error::Bug { after, flaw })
        } else {
            Ok(())
        }
    }
}

fn build_ir(anf: &crate::anf::Program) -> Result<ir::Program, Error> {
    ir::build(anf)
        .map_err(|id| Error::TooManyMerges { function: anf.tables.functions[id].source.to_string() })
}

/// Compiles and links `source`.
#[cfg(feature = "cli")]
pub fn build(source: &Source, input: impl Into<Input>, options: &Options) -> Result<Executable, Error> {
    let pipeline = Pipeline { source, input: input.into(), options };
    pipeline.link(&pipeline.linkable(Comments::Omitted, |_| {})?)
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn report(text: impl std::fmt::Display) {
    _ = std::io::Write::write_all(&mut streams::stderr(), text.to_string().as_bytes());
}

/// The names of the passes of level `lowest` and above, as often as they run.
pub fn pass_names(lowest: OptLevel) -> impl Iterator<Item = &'static str> {
    passes::schedule(OptLevel::O2).filter(move |pass| pass.level >= lowest).map(|pass| pass.name)
}
