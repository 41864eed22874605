//! `hatch FILE`: builds an executable, or prints one stage. No file changes until its replacement is complete.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::options::{BuildFlags, SourceFlags};
use super::{Failure, Outcome, print};
use crate::driver::{
    Assembly, Comments, Error, Only, Pipeline, Runtime, Stage, copy_file, make_folder, signals, spare_inputs,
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
        let (source, input) = self.source.read_input(file)?;
        let pipeline = Pipeline { source: &source, input, options: &self.build.options() };
        let listing = |stage| pipeline.listing(stage, Only(self.function.as_deref()));
        let linkable = |comments| pipeline.linkable(comments, |warnings| self.source.warn(&source, warnings));
        let output = self.output.as_deref().map(|path| self.expendable(path.into())).transpose()?;
        match (stage, output) {
            (Some(stage), Some(output)) => {
                listing(stage).and_then(|listing| signals::deferring(|| write_file(&output, listing)))
            }
            (Some(stage), None) => listing(stage).and_then(|listing| print(listing.as_bytes())),
            (None, Some(output)) => {
                linkable(Comments::Omitted).and_then(|assembly| build(&pipeline, &assembly, &output))
            }
            (None, None) => {
                let name = Path::new(OUTPUT_FOLDER).join(file.file_name().unwrap_or_default());
                let named = |extension| self.expendable(name.with_extension(extension));
                let (listing, executable) = (named("s")?, named("run")?);
                linkable(Comments::Quoted).and_then(|assembly| {
                    build_as_the_course_does(&pipeline, &assembly, &listing, &executable)
                })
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
        signals::deferring(|| write_file(&output, runtime.object()?))?;
        Ok(0)
    }

    /// `output`, unless writing there would destroy an input or some other program.
    fn expendable(&self, output: PathBuf) -> Result<PathBuf, Failure> {
        let spared = spare_inputs(&output, self.file.as_slice(), &self.build.link);
        spared.map(|()| output).map_err(|error| Failure::WrongCall(format!("{error}; give another -o")))
    }
}

fn build(pipeline: &Pipeline, assembly: &Assembly, executable: &Path) -> Result<(), Error> {
    signals::deferring(|| copy_file(&pipeline.link(assembly)?.path(), executable))
}

fn build_as_the_course_does(
    pipeline: &Pipeline,
    assembly: &Assembly,
    listing: &Path,
    executable: &Path,
) -> Result<(), Error> {
    let text = assembly.to_string();
    signals::deferring(|| {
        let linked = pipeline.link(assembly)?;
        let folder = Path::new(OUTPUT_FOLDER);
        make_folder(folder)?;
        // So that both files come from one build. Not every file system has a lock to give.
        let _lock = File::open(folder).inspect(|folder| _ = folder.lock());
        copy_file(&linked.path(), executable)?;
        write_file(listing, text)
    })
}
