//! The flags that several commands share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::{Failure, has_colour};
use crate::anf::Source;
use crate::driver::{self, Assembler, Forking, Input, Language, OptLevel, Options, Pass};
use crate::front::{Diagnostic, ErrorFormat, render};
use crate::ir;

#[derive(Args)]
pub struct SourceFlags {
    /// The language, if the file's extension does not tell it
    #[arg(long)]
    language: Option<Input>,
    /// How mistakes in the program are shown
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub error_format: ErrorFormat,
}

impl ValueEnum for Input {
    fn value_variants<'a>() -> &'a [Input] {
        &[
            Input::Source(Language::Bird),
            Input::Source(Language::MiniJava),
            Input::Source(Language::Kaleidoscope),
            Input::Ir,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Input::Source(language) => language.to_possible_value(),
            Input::Ir => Some(PossibleValue::new("ir")),
        }
    }
}

impl SourceFlags {
    /// For the commands that take the IR too.
    pub fn read_input(&self, path: &Path) -> Result<(Source, Input), Failure> {
        let source = driver::read_source(path)?;
        let input = self.language.or_else(|| Input::of(path)).ok_or_else(|| {
            let extensions = Language::EXTENSIONS.iter().map(|&(name, _)| name).chain([Input::IR_EXTENSION]);
            let known = Vec::from_iter(extensions.map(|name| format!(".{name}"))).join(", ");
            Failure::WrongCall(format!(
                "{} has none of the extensions {known}; give its --language",
                path.display()
            ))
        })?;
        Ok((source, input))
    }

    pub fn read(&self, path: &Path) -> Result<(Source, Language), Failure> {
        match self.read_input(path)? {
            (source, Input::Source(language)) => Ok((source, language)),
            (_, Input::Ir) => Err(Failure::WrongCall(format!(
                "this command needs a source program, and {} is IR; `hatch run` runs that",
                path.display()
            ))),
        }
    }

    /// Shows warnings about `source`. The course's format has none.
    pub fn warn(&self, source: &Source, warnings: &[Diagnostic]) {
        if self.error_format != ErrorFormat::Course {
            driver::report(render(warnings, source, self.error_format, has_colour()));
        }
    }
}

#[derive(Args, Clone)]
pub struct BuildFlags {
    /// How hard to optimise
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = levels(), overrides_with = "level")]
    level: OptLevel,
    /// Run these passes, in this order, instead of those of a level
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass(), conflicts_with = "level")]
    passes: Option<Vec<Pass>>,
    /// What turns the assembly into machine code
    #[arg(long, default_value = "builtin")]
    assembler: Assembler,
    /// Run independent, expensive calls in several processes
    #[arg(long)]
    auto_parallel: bool,
    /// An object or library with C functions for the program's externs
    #[arg(long, value_name = "OBJECT")]
    pub link: Vec<PathBuf>,
    /// Print the IR on standard error after each run of this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names(OptLevel::O0, &["build", "all"]))]
    dump_after: Vec<String>,
    /// Leave out every run of this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names(OptLevel::O1, &[]))]
    skip_pass: Vec<String>,
    /// Check the IR after every pass, and the machine code after register allocation
    #[arg(long)]
    verify: bool,
    /// Print the time of each stage on standard error
    #[arg(long)]
    timings: bool,
}

fn levels() -> impl TypedValueParser<Value = OptLevel> {
    PossibleValuesParser::new(["0", "1", "2"]).map(|level| match level.as_str() {
        "0" => OptLevel::O0,
        "1" => OptLevel::O1,
        _ => OptLevel::O2,
    })
}

fn pass_names(lowest: OptLevel, others: &[&'static str]) -> PossibleValuesParser {
    let names: BTreeSet<&str> = driver::pass_names(lowest).collect();
    PossibleValuesParser::new(names.iter().chain(others).copied())
}

fn pass() -> impl TypedValueParser<Value = Pass> {
    pass_names(OptLevel::O0, &[]).try_map(|name| ir::passes::named(&name).ok_or("there is no such pass"))
}

impl BuildFlags {
    pub fn options(&self) -> Options {
        let BuildFlags {
            level,
            passes,
            assembler,
            auto_parallel,
            link,
            dump_after,
            skip_pass,
            verify,
            timings,
        } = self.clone();
        let is_scheduled = passes.iter().flatten().any(|pass| pass.name == "auto-parallel");
        let forking = if auto_parallel || is_scheduled { Forking::WhereItPays } else { Forking::Never };
        Options {
            schedule: passes,
            level,
            assembler,
            forking,
            objects: link,
            verify,
            dump_after,
            skipped_passes: skip_pass,
            timings,
        }
    }
}
