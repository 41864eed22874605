//! A trial of a compiler, as `hatch test` and `hatch fuzz` both hold: the choice of compiler, the limits, the
//! threads and the progress bar.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use regex_lite::{Regex, RegexBuilder};

use super::{Failure, print};
use crate::driver::signals;
use crate::interp::physical_memory;
use crate::lab::compiler::Compiler;
use crate::lab::foreign::{Foreign, USUAL_EXECUTABLE};
use crate::lab::run::Limits;
use crate::runtime::text::{SIZE, parse_size};

/// The exit status, as a shell reports Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(Args)]
pub struct TrialFlags {
    /// Test this compiler instead of Hatch: a shell command, to which a program's path is added
    #[arg(long, value_name = "CMD", value_parser = command)]
    against: Option<String>,
    /// The folder in which CMD runs; `hatch test` takes it many times, to grade a class [default: .]
    #[arg(long, value_name = "DIR", requires = "against")]
    dir: Vec<PathBuf>,
    /// First build the compiler in each --dir with this shell command, such as `make`
    #[arg(long, value_name = "CMD", value_parser = command, requires = "against")]
    setup: Option<String>,
    /// Where in that folder CMD leaves the executable
    #[arg(long, value_name = "PATTERN", default_value = USUAL_EXECUTABLE, requires = "against")]
    executable: String,
    /// A regular expression that CMD prints when it rejects a program, whatever its exit status
    #[arg(long, value_name = "PATTERN", value_parser = pattern, requires = "against")]
    rejects: Option<Regex>,
    /// How long a program may run, in seconds or as in `500ms`
    #[arg(long, value_name = "TIME", default_value = "10", value_parser = duration)]
    timeout: Duration,
    /// How long CMD may take over one program
    #[arg(long, value_name = "TIME", default_value = "60", value_parser = duration)]
    build_timeout: Duration,
    /// How many bytes a program may write to each stream
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().output)]
    max_output: usize,
    /// How large a file CMD or a program may write
    #[arg(long, value_name = "SIZE", default_value = "32M", value_parser = size)]
    max_file: usize,
    /// How much memory the tests that run at once may use together [default: 8G, or 3/4 of what there is]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<usize>,
    /// How many processes a program may have at once
    #[arg(long, value_name = "N", default_value_t = Limits::default().processes)]
    max_processes: usize,
    /// How many programs to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    /// Take settings from this file [default: hatch.toml, here or further up in the repository]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take settings from no file
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl TrialFlags {
    /// One for each folder. There are none without `--against`.
    pub fn foreign_compilers(&self) -> Vec<Compiler> {
        let Some(command) = &self.against else { return Vec::new() };
        let folders = if self.dir.is_empty() { vec![".".into()] } else { self.dir.clone() };
        let foreign = |folder| Foreign {
            command: command.clone(),
            folder,
            executable: self.executable.clone(),
            build_time: self.build_timeout,
            rejects: self.rejects.clone(),
            setup: self.setup.clone(),
        };
        folders.into_iter().map(foreign).map(Compiler::Foreign).collect()
    }

    pub fn limits(&self) -> Limits {
        Limits {
            time: self.timeout,
            output: self.max_output,
            file: self.max_file,
            memory: self.max_memory.unwrap_or(Limits::default().memory.min(physical_memory() / 4 * 3)),
            processes: self.max_processes,
            ..Limits::default()
        }
    }

    /// Starts the threads, and catches Ctrl-C: a program under test has a process group of its own, which the
    /// terminal does not signal, so Hatch must live to end it.
    pub fn start(&self) -> Result<(), Failure> {
        signals::note_all();
        let threads = self.jobs.map_or(0, |jobs| jobs.get().into());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build_global();
        pool.map_err(|cause| Failure::WrongCall(format!("cannot start the threads: {cause}")))
    }
}

fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("expected a command, such as ./hatch") } else { Ok(text.trim().into()) }
}

fn pattern(text: &str) -> Result<Regex, String> {
    let pattern = RegexBuilder::new(text).multi_line(true).build().map_err(|error| error.to_string())?;
    if pattern.is_match("") { Err("it matches even if nothing is printed".into()) } else { Ok(pattern) }
}

fn size(text: &str) -> Result<usize, String> {
    parse_size(text.as_bytes()).ok_or(format!("expected {SIZE}"))
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a time, such as 10, 500ms or 2m")
}

/// It shows only on a terminal.
pub fn progress_bar(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{wide_bar} {pos}/{len} {elapsed}"),
        None => (ProgressBar::no_length(), "{spinner} {pos} programs {elapsed}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is well formed"))
}

/// Prints a paragraph above the bar. The run goes on if that fails, for the sake of the files that it writes.
pub fn announce(bar: &ProgressBar, paragraph: &str) {
    _ = bar.suspend(|| print(format!("{paragraph}\n\n").as_bytes()));
}

pub fn exit_status(has_failed: bool) -> u8 {
    if signals::has_come() { INTERRUPTED } else { has_failed.into() }
}
