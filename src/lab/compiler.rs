//! The compilers that the lab can test.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub use super::attempt::{Attempt, Job};
use super::execute::execute_in;
use super::foreign::Foreign;
use super::run::{Limits, interpret_within};
use super::shortage;
use crate::anf::Source;
use crate::driver::{self, Comments, Error, Language, Options, Pipeline};
use crate::front::{self, ErrorFormat};

#[derive(Clone)]
pub enum Compiler {
    /// The ANF machine.
    Interpreter,
    Hatch(Options),
    Foreign(Foreign),
}

impl Compiler {
    pub fn attempt(&self, job: Job) -> Attempt {
        attempt(job, || match self {
            Compiler::Interpreter => interpreted(job),
            Compiler::Hatch(options) => compiled(job, options),
            Compiler::Foreign(foreign) => foreign.attempt(job),
        })
    }

    /// The assembly that it makes of a program, if it gets that far.
    pub fn assembly(&self, source: &Source, language: Language) -> Option<String> {
        match self {
            Compiler::Interpreter => None,
            Compiler::Hatch(options) => {
                let assembly =
                    || Pipeline { source, input: language.into(), options }.assembly(Comments::Quoted);
                Some(catch_unwind(AssertUnwindSafe(assembly)).ok()?.ok()?.to_string())
            }
            Compiler::Foreign(foreign) => foreign.assembly(source, language),
        }
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self, Compiler::Foreign(_))
    }

    /// The flags of `hatch test` that choose it.
    pub fn flags(&self) -> Vec<String> {
        match self {
            Compiler::Interpreter => vec!["--interpret".into()],
            Compiler::Hatch(options) => vec![format!("-{:?}", options.level)],
            Compiler::Foreign(foreign) => foreign.flags(),
        }
    }
}

/// The test oracle: what the reference interpreter does with a program, within its own limit on time.
pub fn ask_reference(job: Job) -> Attempt {
    let Job { source, language, given, limits } = job;
    attempt(job, || {
        let program = language.check(source)?;
        program.check_externs(&[])?;
        let limits = Limits { time: limits.reference_time, ..*limits };
        Ok(interpret_within(&program, source, given, &limits).map_or_else(Attempt::NotStarted, Attempt::Ran))
    })
}

/// Turns an error or a panic of `work` into an attempt too.
fn attempt(job: Job, work: impl FnOnce() -> Result<Attempt, Error>) -> Attempt {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(attempt)) => attempt,
        Ok(Err(Error::Rejected(mistakes))) => {
            Attempt::Rejected(front::render(&mistakes, job.source, ErrorFormat::Short, false))
        }
        Ok(Err(error @ Error::ToolFailed { .. })) => Attempt::NotLinked(error.to_string()),
        Ok(Err(error @ Error::Bug { .. })) => Attempt::Crashed(error.to_string()),
        Ok(Err(error)) => {
            shortage::note_if_refused(&error.to_string());
            Attempt::NotStarted(error.to_string())
        }
        Err(_) => Attempt::Crashed("Hatch panicked".into()),
    }
}

fn interpreted(Job { source, language, given, limits }: Job) -> Result<Attempt, Error> {
    let (program, _) = language.check(source)?.lower_to_run(&[])?;
    Ok(interpret_within(&program, source, given, limits).map_or_else(Attempt::NotStarted, Attempt::Ran))
}

fn compiled(Job { source, language, given, limits }: Job, options: &Options) -> Result<Attempt, Error> {
    let executable = driver::build(source, language, options)?;
    let outcome = execute_in(Path::new("."), &executable.path(), given, limits);
    outcome.map(Attempt::Ran).map_err(Error::file("run", &executable.path()))
}

impl fmt::Display for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Compiler::Foreign(foreign) => foreign.folder.display().fmt(out),
            _ => write!(out, "hatch {}", self.flags().join(" ")),
        }
    }
}
