//! The `hatch` command. Results go to standard output and diagnostics to standard error; a rejected program
//! exits 1, and a wrong call 2.

mod check;
mod compile;
mod config;
mod fuzz;
mod interpret;
mod manual;
mod marks;
mod options;
mod parallelism;
mod repl;
mod run;
mod submit;
mod suite;
mod test;
mod trial;

use std::io::{self, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::{Parser, Subcommand};

use crate::anf::Source;
use crate::driver::{self, report, streams};
use crate::front::{self, ErrorFormat};

/// An optimising compiler for the languages that compiler courses teach.
///
/// With a file and no command, writes output/NAME.s and the executable output/NAME.run.
#[derive(Parser)]
#[command(name = "hatch", version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Compile,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Interpret(interpret::Interpret),
    Check(check::Check),
    Parallelism(parallelism::Parallelism),
    Repl(repl::Repl),
    Test(test::Test),
    Suite(suite::Suite),
    Fuzz(fuzz::Fuzz),
    Submit(submit::Submit),
    Completions(manual::Completions),
    Man(manual::Manual),
}

pub fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    if run::processes::serve_as_keeper() {
        return ExitCode::SUCCESS;
    }
    let arguments = config::with_settings(std::env::args_os().collect());
    let outcome =
        arguments.and_then(|arguments| Cli::try_parse_from(arguments).map_or_else(explain, execute));
    ExitCode::from(outcome.unwrap_or_else(Failure::report))
}

/// Shows the help, the version, or what is wrong with the call.
fn explain(answer: clap::Error) -> Outcome {
    let text = |has_colour| {
        if has_colour { answer.render().ansi().to_string() } else { answer.render().to_string() }
    };
    if answer.use_stderr() {
        report(text(has_colour()));
    } else {
        print(text(AutoStream::choice(&io::stdout()) != ColorChoice::Never).as_bytes())?;
    }
    Ok(answer.exit_code() as u8)
}

fn execute(cli: Cli) -> Outcome {
    match cli.command {
        None => cli.compile.execute(),
        Some(Command::Run(command)) => command.execute(),
        Some(Command::Interpret(command)) => command.execute(),
        Some(Command::Check(command)) => command.execute(),
        Some(Command::Parallelism(command)) => command.execute(),
        Some(Command::Repl(command)) => command.execute(),
        Some(Command::Test(command)) => command.execute(),
        Some(Command::Suite(command)) => command.execute(),
        Some(Command::Fuzz(command)) => command.execute(),
        Some(Command::Submit(command)) => command.execute(),
        Some(Command::Completions(command)) => command.execute(),
        Some(Command::Man(command)) => command.execute(),
    }
}

/// The exit status, or why the command could not do its work.
type Outcome = Result<u8, Failure>;

enum Failure {
    WrongCall(String),
    /// Rendered already.
    Rejected(String),
    Driver(driver::Error),
}

impl From<driver::Error> for Failure {
    fn from(error: driver::Error) -> Failure {
        Failure::Driver(error)
    }
}

impl Failure {
    /// For `map_err`: renders a rejection against its source.
    fn of(source: &Source, format: ErrorFormat) -> impl Fn(driver::Error) -> Failure {
        move |error| match error {
            driver::Error::Rejected(mistakes) => {
                Failure::Rejected(front::render(&mistakes, source, format, has_colour()))
            }
            other => other.into(),
        }
    }

    /// Gives the exit status.
    fn report(self) -> u8 {
        let (text, status) = match self {
            Failure::WrongCall(problem) => (format!("error: {problem}\n"), 2),
            Failure::Rejected(diagnostics) => (diagnostics, 1),
            Failure::Driver(error @ driver::Error::StartsAtIr) => (format!("error: {error}\n"), 2),
            Failure::Driver(error) => (format!("error: {error}\n"), 1),
        };
        report(text);
        status
    }
}

/// Whether diagnostics do.
fn has_colour() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// Writes a result to standard output.
fn print(result: &[u8]) -> Result<(), driver::Error> {
    let mut out = streams::stdout();
    let written = out.write_all(result).and_then(|()| out.flush()).or_else(driver::unless_reader_left);
    written.map_err(driver::Error::file("write to", "standard output".as_ref()))
}
