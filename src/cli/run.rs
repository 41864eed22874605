//! `hatch run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use clap::Args;

use super::compile::with_temporary_executable;
use super::options::{BuildFlags, SourceFlags};
use super::{Failure, Outcome};
use crate::driver::{Comments, Error, Pipeline};

/// Compile a program to a temporary place and run it
#[derive(Args)]
pub struct Run {
    /// The program
    file: PathBuf,
    /// The program's own arguments; put `--` before any that starts with a dash
    args: Vec<OsString>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    build: BuildFlags,
}

impl Run {
    pub fn execute(self) -> Outcome {
        let (source, language) = self.source.read(&self.file)?;
        let pipeline = Pipeline { source: &source, language, options: &self.build.options() };
        let rejected = Failure::of(&source, self.source.error_format);
        let assembly = pipeline.linkable(Comments::Omitted).map_err(rejected)?;
        // A program needs no file once it is running.
        let mut child = with_temporary_executable(|executable| {
            pipeline.link(&assembly, executable)?;
            Command::new(executable).args(&self.args).spawn().map_err(Error::file("run", executable))
        })?;
        Ok(status_of(child.wait().map_err(Error::file("run", &self.file))?))
    }
}

/// As a shell reports it.
fn status_of(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().unwrap_or(1) as u8
}
