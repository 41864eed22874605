//! The flags that several commands share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Failure, has_colour};
use crate::anf::Source;
use crate::driver::{self, Assembler, Forking, Language, OptLevel, Options};
use crate::front::{Diagnostic, ErrorFormat, render};

#[derive(Args)]
pub struct SourceFlags {
    /// The language, if the file's extension does not tell it
    #[arg(long)]
    language: Option<Language>,
    /// How mistakes in the program are shown
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub error_format: ErrorFormat,
}

impl SourceFlags {
    pub fn read(&self, path: &Path) -> Result<(Source, Language), Failure> {
        let source = driver::read_source(path)?;
        let language = self.language.or_else(|| Language::of(path)).ok_or_else(|| {
            let known: Vec<String> =
                Language::EXTENSIONS.iter().map(|(name, _)| format!(".{name}")).collect();
            let (path, known) = (path.display(), known.join(", "));
            Failure::WrongCall(format!("{path} has none of the extensions {known}; give its --language"))
        })?;
        Ok((source, language))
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
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = passes(OptLevel::O0, &["build", "all"]))]
    dump_after: Vec<String>,
    /// Leave out every run of this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = passes(OptLevel::O1, &[]))]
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

fn passes(lowest: OptLevel, others: &[&'static str]) -> PossibleValuesParser {
    let names: BTreeSet<&str> = driver::pass_names(lowest).collect();
    PossibleValuesParser::new(names.iter().chain(others).copied())
}

impl BuildFlags {
    pub fn options(&self) -> Options {
        let BuildFlags { level, assembler, auto_parallel, link, dump_after, skip_pass, verify, timings } =
            self.clone();
        let forking = if auto_parallel { Forking::WhereItPays } else { Forking::Never };
        Options {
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
