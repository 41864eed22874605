//! `hatch interpret`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use clap::Args;

use super::options::SourceFlags;
use super::{Failure, Outcome};
use crate::driver::{dependences, streams};
use crate::interp::anf::{self, schedule};
use crate::interp::{Host, Limits, SystemClock};

/// Run a program in an interpreter, with no assembler or linker
#[derive(Args)]
pub struct Interpret {
    /// The program
    file: PathBuf,
    /// Use the reference interpreter, which is the plain and slow definition of Bird
    #[arg(long, conflicts_with = "schedule_seed")]
    reference: bool,
    /// Run each block's operations in a random order that its dependence graph allows
    #[arg(long, value_name = "N")]
    schedule_seed: Option<u64>,
    /// The program's own arguments; put `--` before any that starts with a dash
    args: Vec<OsString>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Interpret {
    pub fn execute(self) -> Outcome {
        let (source, language) = self.source.read(&self.file)?;
        let rejected = Failure::of(&source, self.source.error_format);
        let checked = language.check(&source).map_err(&rejected)?;
        let out = &mut streams::stdout();
        if self.reference {
            self.source.warn(&source, &checked.check_externs(&[]).map_err(&rejected)?);
            return with_host(&self.args, out, |host| checked.interpret_in_reference(&source, host));
        }
        let (program, warnings) = checked.lower_to_run(&[]).map_err(&rejected)?;
        self.source.warn(&source, &warnings);
        if self.schedule_seed.is_none() {
            return with_host(&self.args, out, |host| anf::run(&program, &source, host));
        }
        let dags = dependences(&program)?;
        with_host(&self.args, out, |host| schedule::run(&program, &dags, self.schedule_seed, &source, host).0)
    }
}

/// Hands `run` this process's input, errors, clock and limits.
pub fn with_host<T>(
    args: &[OsString],
    output: &mut dyn io::Write,
    run: impl FnOnce(&mut Host) -> T,
) -> Result<T, Failure> {
    Ok(run(&mut Host {
        args,
        input: &mut io::BufReader::new(streams::stdin()),
        output,
        errors: &mut streams::stderr(),
        clock: &mut SystemClock::default(),
        limits: Limits::from_variables(|name| std::env::var(name).ok()).map_err(Failure::WrongCall)?,
    }))
}
