//! `hatch run`.

#[cfg(target_os = "linux")]
pub mod processes;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::options::{BuildFlags, SourceFlags};
use super::{Failure, Outcome};
use crate::backend::Assembly;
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
        let (source, input) = self.source.read_input(&self.file)?;
        let pipeline = Pipeline { source: &source, input, options: &self.build.options() };
        let rejected = Failure::of(&source, self.source.error_format);
        let assembly = pipeline
            .linkable(Comments::Omitted, |warnings| self.source.warn(&source, warnings))
            .map_err(rejected)?;
        Ok(self.run(&pipeline, &assembly)?)
    }

    /// Gives the main process's status, as a shell reports it.
    #[cfg(target_os = "linux")]
    fn run(&self, pipeline: &Pipeline, assembly: &Assembly) -> Result<u8, Error> {
        use std::os::unix::process::ExitStatusExt;

        use signal_hook::consts::{SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

        use crate::driver::{Input, report, signals};
        use crate::runtime::abi::Syscall;
        use crate::runtime::fault::INTERNAL_ERROR;

        let [before_fork, _] = Syscall::Fork.symbols();
        let may_fork = assembly.labels.find(before_fork).is_some() || !pipeline.options.objects.is_empty();
        let mut main = signals::deferring(|| {
            let executable = pipeline.link(assembly)?;
            let started = processes::Processes::start(&executable.path(), &self.args, may_fork);
            let processes = started.map_err(Error::file("run", &executable.path()))?;
            // A program needs no file once it is running.
            drop(executable);
            Ok::<_, Error>(processes.outlast())
        })?;
        let status = main.wait().map_err(Error::file("run", &self.file))?;
        let is_crash = status.code() == Some(INTERNAL_ERROR.into())
            || matches!(status.signal(), Some(SIGSEGV | SIGFPE | SIGILL | SIGTRAP));
        if is_crash && pipeline.input == Input::Ir {
            report(
                "note: the program crashed, and an IR file can be the cause of that. An operation trusts its \
                 operands, so one may have been given what it cannot take, and needs a `check_...` before it\n",
            );
        }
        Ok(status.signal().map_or(status.code().unwrap_or(1), |signal| 128 + signal) as u8)
    }

    #[cfg(not(target_os = "linux"))]
    fn run(&self, _: &Pipeline, _: &Assembly) -> Result<u8, Error> {
        Err(Error::NoBackEnd)
    }
}
