//! The pipeline, from a source file to a listing or an executable.

mod error;
mod explorer;
mod externs;
#[cfg(feature = "cli")]
mod files;
mod graphs;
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
pub use language::{Checked, Language};
#[cfg(feature = "cli")]
pub use link::{Executable, Runtime, link};
pub use narrow::Only;
pub use parallelism::dependences;
pub use session::Session;
pub use warnings::warnings;

pub use crate::backend::{Assembly, Comments};
pub use crate::ir::Forking;
pub use crate::ir::passes::OptLevel;

use crate::anf::Source;
use crate::anf::dependence::Drawing;
use crate::backend;
use crate::front::Diagnostic;
use crate::ir::{self, passes};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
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
    pub language: Language,
    pub options: &'a Options,
}

impl Pipeline<'_> {
    pub fn checked(&self) -> Result<Checked, Error> {
        self.timed("check", || self.language.check(self.source))
    }

    pub fn anf(&self) -> Result<crate::anf::Program, Error> {
        Ok(self.lower(&self.checked()?))
    }

    fn lower(&self, checked: &Checked) -> crate::anf::Program {
        self.timed("lower", || checked.lower())
    }

    pub fn ir(&self) -> Result<ir::Program, Error> {
        self.optimise(self.anf()?)
    }

    fn optimise(&self, anf: crate::anf::Program) -> Result<ir::Program, Error> {
        self.optimise_watched(anf, |_, _| {})
    }

    /// Shows `watch` the program as it is built, and after each pass.
    fn optimise_watched(
        &self,
        anf: crate::anf::Program,
        mut watch: impl FnMut(&'static str, &ir::Program),
    ) -> Result<ir::Program, Error> {
        let mut program = self.timed("build", || build_ir(&anf))?;
        drop(anf);
        program.forking = self.options.forking;
        self.inspect("build", &program)?;
        watch("build", &program);
        for pass in passes::schedule(self.options.level) {
            if !self.options.skipped_passes.iter().any(|name| name == pass.name) {
                self.timed(pass.name, || (pass.run)(&mut program));
                self.inspect(pass.name, &program)?;
                watch(pass.name, &program);
            }
        }
        Ok(program)
    }

    pub fn assembly(&self, comments: Comments) -> Result<Assembly, Error> {
        self.generate(&self.ir()?, comments)
    }

    /// The assembly, if every C function that the program can reach is there to be linked. `warn` is told of any
    /// other that is missing.
    pub fn linkable(&self, comments: Comments, warn: impl FnOnce(&[Diagnostic])) -> Result<Assembly, Error> {
        let checked = self.checked()?;
        let (anf, warnings) = self.timed("lower", || checked.lower_to_run(&self.options.objects))?;
        drop(checked);
        warn(&warnings);
        self.generate(&self.optimise(anf)?, comments)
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
        let narrowed_anf =
            |mut anf: crate::anf::Program| only.retain(&anf.tables, &mut anf.functions).map(|()| anf);
        let narrowed = |mut ir: ir::Program| only.retain(&ir.tables, &mut ir.functions).map(|()| ir);
        Ok(match stage {
            Stage::Ast | Stage::Anf => narrowed_anf(anf)?.to_string(),
            Stage::Dag => Drawing { dags: &dependences(&anf)?, program: &narrowed_anf(anf)? }.to_string(),
            Stage::Ir => narrowed(self.optimise(anf)?)?.to_string(),
            Stage::Cfg => graphs::control_flow(&narrowed(self.optimise(anf)?)?).to_string(),
            Stage::Interference => {
                let program = self.optimise(anf)?;
                let (_, mut explanations) = backend::generate_explained(&program, self.source)?;
                let program = narrowed(program)?;
                explanations.retain(|explanation| program.functions.contains_idx(explanation.function));
                graphs::interference(&program, &explanations).to_string()
            }
            Stage::Asm if only.0.is_none() => {
                let assembly = self.generate(&self.optimise(anf)?, Comments::Quoted)?;
                assembly.to_string()
            }
            Stage::Asm => {
                let program = self.optimise(anf)?;
                let assembly = self.generate(&program, Comments::Quoted)?;
                let program = narrowed(program)?;
                let picked = assembly.functions().filter(|&(id, _)| program.functions.contains_idx(id));
                picked.flat_map(|(_, lines)| lines).map(|(text, _)| text + "\n").collect()
            }
            Stage::Html => explorer::page(self, anf, only)?,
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
pub fn build(source: &Source, language: Language, options: &Options) -> Result<Executable, Error> {
    let pipeline = Pipeline { source, language, options };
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
