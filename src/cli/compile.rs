//! `hatch FILE`: builds an executable, or prints one stage.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::options::{BuildFlags, SourceFlags};
use super::{Failure, Outcome, print};
use crate::driver::{
    self, Comments, Error, HOSTED_RUNTIME_OBJECT, Only, Pipeline, RUNTIME_OBJECT, Stage, write_file,
};

#[derive(Args)]
pub struct Compile {
    /// The program
    file: Option<PathBuf>,
    /// Write only the executable, or what --emit asks for, here
    #[arg(short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Print one stage instead of building
    #[arg(long, value_name = "STAGE")]
    emit: Option<Emit>,
    /// Narrow --emit to one function, with the optimiser's variants of it
    #[arg(long, value_name = "NAME", requires = "emit")]
    function: Option<String>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    build: BuildFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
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
    /// The object to link assembly with; needs -o and no program
    Runtime,
    /// The same for assembly that calls C, which `cc -no-pie` links
    HostedRuntime,
}

impl Compile {
    pub fn execute(self) -> Outcome {
        if let (Some(file), Some(output)) = (&self.file, &self.output)
            && same_file::is_same_file(file, output).is_ok_and(|same| same && output.is_file())
        {
            return Err(Failure::WrongCall(format!("-o would overwrite the source, {}", file.display())));
        }
        let stage = match self.emit {
            None => None,
            Some(Emit::Ast) => Some(Stage::Ast),
            Some(Emit::Anf) => Some(Stage::Anf),
            Some(Emit::Ir) => Some(Stage::Ir),
            Some(Emit::Asm) => Some(Stage::Asm),
            Some(Emit::Dag) => Some(Stage::Dag),
            Some(Emit::Cfg) => Some(Stage::Cfg),
            Some(Emit::Interference) => Some(Stage::Interference),
            Some(Emit::Html) => Some(Stage::Html),
            Some(Emit::Runtime | Emit::HostedRuntime) if self.function.is_some() => {
                return Err(Failure::WrongCall("--function cannot narrow the runtime".into()));
            }
            Some(Emit::Runtime) => return write_runtime(RUNTIME_OBJECT, self.output),
            Some(Emit::HostedRuntime) => return write_runtime(HOSTED_RUNTIME_OBJECT, self.output),
        };
        let file =
            self.file.ok_or_else(|| Failure::WrongCall("no program was given; see `hatch --help`".into()))?;
        let (source, language) = self.source.read(&file)?;
        let pipeline = Pipeline { source: &source, language, options: &self.build.options() };
        let only = Only(self.function.as_deref());
        match (stage, self.output) {
            (Some(stage), Some(output)) => {
                pipeline.listing(stage, only).and_then(|listing| write_file(&output, listing))
            }
            (Some(stage), None) => {
                pipeline.listing(stage, only).and_then(|listing| print(listing.as_bytes()))
            }
            (None, Some(output)) => driver::build(&source, language, pipeline.options, &output),
            (None, None) => build_as_the_course_does(&pipeline, &file),
        }
        .map_err(Failure::of(&source, self.source.error_format))?;
        Ok(0)
    }
}

fn write_runtime(object: &[u8], output: Option<PathBuf>) -> Outcome {
    let output = output.ok_or_else(|| Failure::WrongCall("--emit=runtime needs -o PATH".into()))?;
    if object.is_empty() {
        return Err(Error::NoBackEnd.into());
    }
    write_file(&output, object)?;
    Ok(0)
}

fn build_as_the_course_does(pipeline: &Pipeline, file: &Path) -> Result<(), Error> {
    let assembly = pipeline.assembly(Comments::Quoted)?;
    let folder = Path::new("output");
    fs::create_dir_all(folder).map_err(Error::file("make the folder", folder))?;
    let name = folder.join(file.file_name().unwrap_or_default());
    write_file(&name.with_extension("s"), assembly.to_string())?;
    pipeline.link(&assembly, &name.with_extension("run"))
}
