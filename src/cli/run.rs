//! `hatch run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use clap::Args;

use super::options::{BuildFlags, SourceFlags};
use super::{Failure, Outcome};
use crate::driver::{Comments, Error, Pipeline, signals};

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
        let mut child = signals::deferring(|| {
            let executable = pipeline.link(&assembly)?;
            let mut program = Command::new(executable.path());
            #[cfg(target_os = "linux")]
            end_with_hatch(&mut program);
            program.args(&self.args).spawn().map_err(Error::file("run", &executable.path()))
        })?;
        Ok(status_of(child.wait().map_err(Error::file("run", &self.file))?))
    }
}

/// However Hatch ends. The kernel watches the thread that starts the program, which here is the main one.
#[cfg(target_os = "linux")]
fn end_with_hatch(program: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;

    // SAFETY: between `fork` and `exec` this makes one system call, and neither allocates nor locks.
    unsafe { program.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// As a shell reports it.
fn status_of(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().unwrap_or(1) as u8
}
