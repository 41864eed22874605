//! `hatch FILE`: builds an executable, or prints one stage. No file changes until its replacement is complete.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::options::{BuildFlags, SourceFlags};
use super::signals::deferring_signals;
use super::{Failure, Outcome, print};
use crate::driver::{
    Comments, Error, Language, Only, Pipeline, Runtime, Stage, copy_file, make_folder, temporary_folder,
    write_file,
};

const OUTPUT_FOLDER: &str = "output";

#[derive(Args)]
pub struct Compile {
    /// The program
    file: Option<PathBuf>,
    /// Write only the executable, or what --emit asks for, here
    #[arg(short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Print one stage instead of building
    #[arg(long, value_name = "STAGE", value_parser = emit())]
    emit: Option<Emit>,
    /// Narrow --emit to one function, with the optimiser's variants of it
    #[arg(long, value_name = "NAME", requires = "emit")]
    function: Option<String>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    build: BuildFlags,
}

#[derive(Clone, Copy)]
enum Emit {
    Stage(Stage),
    Runtime(Runtime),
}

fn emit() -> impl TypedValueParser<Value = Emit> {
    let stages = Stage::value_variants().iter().filter_map(Stage::to_possible_value);
    let runtimes = Runtime::value_variants().iter().filter_map(Runtime::to_possible_value);
    PossibleValuesParser::new(stages.chain(runtimes)).try_map(|name| {
        Stage::from_str(&name, false).map(Emit::Stage).or(Runtime::from_str(&name, false).map(Emit::Runtime))
    })
}

impl Compile {
    pub fn execute(self) -> Outcome {
        let stage = match self.emit {
            Some(Emit::Runtime(runtime)) => return self.write_runtime(runtime),
            Some(Emit::Stage(stage)) => Some(stage),
            None => None,
        };
        let no_program = || Failure::WrongCall("no program was given; see `hatch --help`".into());
        let file = self.file.as_deref().ok_or_else(no_program)?;
        let (source, language) = self.source.read(file)?;
        let pipeline = Pipeline { source: &source, language, options: &self.build.options() };
        let listing = |stage| pipeline.listing(stage, Only(self.function.as_deref()));
        let output = self.output.as_deref().map(|path| self.expendable(path.into())).transpose()?;
        match (stage, output) {
            (Some(stage), Some(output)) => {
                listing(stage).and_then(|listing| deferring_signals(|| write_file(&output, listing)))
            }
            (Some(stage), None) => listing(stage).and_then(|listing| print(listing.as_bytes())),
            (None, Some(output)) => build(&pipeline, &output),
            (None, None) => {
                let name = Path::new(OUTPUT_FOLDER).join(file.file_name().unwrap_or_default());
                let named = |extension| self.expendable(name.with_extension(extension));
                build_as_the_course_does(&pipeline, &named("s")?, &named("run")?)
            }
        }
        .map_err(Failure::of(&source, self.source.error_format))?;
        Ok(0)
    }

    fn write_runtime(&self, runtime: Runtime) -> Outcome {
        if self.function.is_some() {
            return Err(Failure::WrongCall("--function cannot narrow the runtime".into()));
        }
        let no_output = || Failure::WrongCall("--emit=runtime needs -o PATH".into());
        let output = self.expendable(self.output.clone().ok_or_else(no_output)?)?;
        deferring_signals(|| write_file(&output, runtime.object()?))?;
        Ok(0)
    }

    /// `output`, unless writing there would destroy an input or some other program.
    fn expendable(&self, output: PathBuf) -> Result<PathBuf, Failure> {
        // Comparing two files opens them, which for a FIFO is to wait.
        let is_output =
            |input: &PathBuf| input.is_file() && same_file::is_same_file(input, &output).unwrap_or(false);
        let is_source = |path: &Path| path.canonicalize().is_ok_and(|target| Language::of(&target).is_some());
        let victim = if !output.is_file() {
            return Ok(output);
        } else if self.file.iter().any(is_output) || is_source(&output) {
            "the source"
        } else if self.build.link.iter().any(is_output) {
            "the object"
        } else {
            return Ok(output);
        };
        Err(Failure::WrongCall(format!(
            "this would overwrite {victim} {}; give another -o",
            output.display()
        )))
    }
}

fn build(pipeline: &Pipeline, executable: &Path) -> Result<(), Error> {
    let assembly = pipeline.linkable(Comments::Omitted)?;
    with_temporary_executable(|linked| {
        pipeline.link(&assembly, linked).and_then(|()| copy_file(linked, executable))
    })
}

fn build_as_the_course_does(pipeline: &Pipeline, listing: &Path, executable: &Path) -> Result<(), Error> {
    let assembly = pipeline.linkable(Comments::Quoted)?;
    let text = assembly.to_string();
    with_temporary_executable(|linked| {
        pipeline.link(&assembly, linked)?;
        let folder = Path::new(OUTPUT_FOLDER);
        make_folder(folder)?;
        // So that both files come from one build. Not every file system has a lock to give.
        let _lock = File::open(folder).inspect(|folder| _ = folder.lock());
        copy_file(linked, executable)?;
        write_file(listing, text)
    })
}

/// Hands `work` a path to link to, which is gone afterwards even if a signal comes.
pub fn with_temporary_executable<T>(work: impl FnOnce(&Path) -> Result<T, Error>) -> Result<T, Error> {
    deferring_signals(|| work(&temporary_folder()?.path().join("program")))
}
