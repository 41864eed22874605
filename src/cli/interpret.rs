//! `hatch interpret`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use clap::Args;

use super::options::SourceFlags;
use super::{Failure, Outcome};
use crate::interp::{Host, Limits, SystemClock};

/// Run a program in an interpreter, with no assembler or linker
#[derive(Args)]
pub struct Interpret {
    /// The program
    file: PathBuf,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Interpret {
    pub fn execute(self) -> Outcome {
        let (source, language) = self.source.read(&self.file)?;
        let program =
            language.check(&source).and_then(|program| program.check_externs(&[]).map(|()| program));
        let program = program.map_err(Failure::of(&source, self.source.error_format))?;
        let mut host = Host {
            args: &self.args,
            input: &mut io::stdin().lock(),
            output: &mut io::stdout().lock(),
            errors: &mut io::stderr(),
            clock: &mut SystemClock::default(),
            limits: Limits::from_variables(|name| std::env::var(name).ok()).map_err(Failure::WrongCall)?,
        };
        Ok(program.interpret(&source, &mut host))
    }
}
