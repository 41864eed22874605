//! `hatch test`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use rayon::prelude::*;

use super::marks;
use super::options::BuildFlags;
use super::trial::{TrialFlags, duration, exit_status, progress_bar};
use super::{Failure, Outcome, print};
use crate::driver::{report, signals};
use crate::front::bird::level::Levels;
use crate::lab::compiler::Compiler;
use crate::lab::marking;
use crate::lab::report::Report;
use crate::lab::run::Limits;
use crate::lab::sharing::Sharing;
use crate::lab::sheet::Sheet;
use crate::lab::{built_in, suite};

/// Run tests, with Hatch or with another compiler
#[derive(Args)]
#[command(mut_group("BuildFlags", |flags| flags.conflicts_with_all(["against", "interpret"])))]
pub struct Test {
    /// Programs, folders to search for them, or an OUnit list such as src/tests/tests.ml [default: the built-in suite]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run the built-in suite for --level, as well as any PATH
    #[arg(long)]
    built_in: bool,
    /// Chooses the constants of the built-in suite
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run only the programs whose path contains this
    #[arg(short, long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the programs that a compiler of these levels should pass, such as `falcon,gull`
    #[arg(long = "level", value_name = "LEVEL,...")]
    levels: Option<Levels>,
    /// Write what the reference interpreter does into each program that has no expectations
    #[arg(long)]
    bless: bool,
    /// How long the reference interpreter may take over such a program [default: 120, or --timeout if that is longer]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    reference_timeout: Option<Duration>,
    /// Write the marks as `html`, `gradebook`, `csv`, `junit` or `gradescope`; `{dir}` in PATH makes a file for each --dir
    #[arg(long, value_name = "FORMAT=PATH")]
    report: Vec<Report>,
    /// End the whole run after this long, in seconds or as in `8m`, with the marks so far
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// Test the interpreter of `hatch interpret`, and compile nothing
    #[arg(long, conflicts_with = "against")]
    interpret: bool,
    #[command(flatten)]
    trial: TrialFlags,
    #[command(flatten)]
    build: BuildFlags,
}

impl Test {
    pub fn execute(self) -> Outcome {
        let mut limits = self.trial.limits().ending_within(self.time);
        // A test that never ends must leave most of the run's time to the others.
        let most = self.time.map_or(Duration::MAX, |time| time / 4);
        limits.reference_time =
            self.reference_timeout.unwrap_or(limits.reference_time.max(limits.time).min(most));
        self.trial.start()?;
        let mut tests = self.choose()?;
        let (sources, objects) =
            (Vec::from_iter(tests.iter().map(|test| test.path.clone())), &self.build.link);
        for report in &self.report {
            let wrong_call = |error| Failure::WrongCall(format!("{error}; give another --report"));
            report.check(&sources, objects).map_err(wrong_call)?;
        }
        let compilers = self.compilers();
        let update_reports = |sheets: &[Sheet], changed: &[usize]| {
            self.report.iter().for_each(|report| report.update(sheets, changed, &sources, objects));
        };
        // From here on, Hatch may be killed and still leave reports.
        let blank = Vec::from_iter(compilers.iter().map(|compiler| Sheet::blank(compiler, &tests)));
        update_reports(&blank, &Vec::from_iter(0..blank.len()));
        let has_bad_blessing = self.complete(&mut tests, limits);

        let bar = progress_bar(Some((tests.len() * compilers.len()) as u64));
        let sheets = marking::run(&tests, &compilers, &limits, |sheets, news| {
            let done =
                news.iter().filter(|news| news.is_final).map(|news| news.mark.map_or(tests.len(), |_| 1));
            bar.inc(done.sum::<usize>() as u64);
            update_reports(sheets, &Vec::from_iter(news.iter().map(|news| news.sheet)));
        });
        bar.finish_and_clear();

        _ = print(marks::failures(&sheets).as_bytes());
        let unwritten = self.report.iter().flat_map(|report| report.write(&sheets, &sources, objects));
        let status = unwritten.fold(0, |_, error| Failure::from(error).report());
        print(marks::totals(&sheets).as_bytes())?;
        if limits.is_over() && !signals::has_come() {
            report("the --time ran out\n");
        }
        Ok(exit_status(sheets.iter().any(Sheet::has_failed) || has_bad_blessing || status != 0))
    }

    fn compilers(&self) -> Vec<Compiler> {
        match self.trial.foreign_compilers() {
            foreign if !foreign.is_empty() => foreign,
            _ if self.interpret => vec![Compiler::Interpreter],
            _ => vec![Compiler::Hatch(self.build.options())],
        }
    }

    fn choose(&self) -> Result<Vec<suite::Test>, Failure> {
        let mut tests = suite::find(&self.paths).map_err(|error| Failure::WrongCall(error.to_string()))?;
        if tests.is_empty() && !self.paths.is_empty() {
            return Err(Failure::WrongCall(
                "there is no .bird, .java or .ks file there, and no entry of an OUnit list".into(),
            ));
        }
        if self.built_in || self.paths.is_empty() {
            let why = "the built-in suite needs a --level, such as `--level falcon`; or give the PATH of your own tests";
            let levels = self.levels.as_ref().ok_or_else(|| Failure::WrongCall(why.into()))?;
            tests.splice(..0, built_in::suite(levels, self.seed));
        }
        let found = tests.len();
        tests.retain(|test| {
            self.filter.is_empty() || self.filter.iter().any(|text| test.name().contains(text))
        });
        let named = tests.len();
        tests.retain(|test| self.levels.as_ref().is_none_or(|levels| test.is_within(levels)));
        let why = match &self.levels {
            Some(levels) if tests.len() < named => format!("; some need more than level {levels} has"),
            _ => String::new(),
        };
        match tests.len() {
            0 => return Err(Failure::WrongCall(format!("none of the {found} programs is chosen{why}"))),
            chosen if chosen < found => report(format_args!("chose {chosen} of {found} programs{why}\n")),
            _ => {}
        }
        Ok(tests)
    }

    /// Gives each test its expectations, and says whether one could not be blessed.
    fn complete(&self, tests: &mut [suite::Test], limits: Limits) -> bool {
        let sharing = Sharing::new(limits, tests.len());
        let answer = |test: &mut suite::Test| test.complete(&sharing, self.bless).filter(|_| self.bless);
        let answers: Vec<_> = tests.par_iter_mut().map(answer).collect();
        let mut has_bad_blessing = false;
        for (test, answer) in tests.iter().zip(answers) {
            let Some(answer) = answer else { continue };
            let aside = if answer.expects_rejection() { ", which does not compile" } else { "" };
            match test.bless(&answer) {
                Ok(()) => report(format_args!("blessed {}{aside}\n", test.name())),
                Err(error) => has_bad_blessing |= Failure::from(error).report() != 0,
            }
        }
        has_bad_blessing
    }
}
