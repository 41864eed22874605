//! `hatch run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use clap::Args;

use super::options::{BuildFlags, SourceFlags};
use super::{Failure, Outcome};
use crate::driver::{self, Error};

/// Compile a program to a temporary place and run it
#[derive(Args)]
pub struct Run {
    /// The program
    file: PathBuf,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    build: BuildFlags,
}

impl Run {
    pub fn execute(self) -> Outcome {
        let (source, language) = self.source.read(&self.file)?;
        let folder = driver::temporary_folder()?;
        let executable = folder.path().join("program");
        driver::build(&source, language, &self.build.options(), &executable)
            .map_err(Failure::of(&source, self.source.error_format))?;
        let child = Command::new(&executable).args(self.args).spawn();
        // A running program needs no file, and this way an interrupt leaves none behind.
        drop(folder);
        Ok(status_of(child.and_then(|mut child| child.wait()).map_err(Error::file("run", &executable))?))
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
