//! `hatch test`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::options::BuildFlags;
use super::trial::{TrialFlags, announce, command, duration, exit_status, progress_bar};
use super::{Failure, Outcome, print};
use crate::driver::{report, signals};
use crate::front::bird::level::Levels;
use crate::lab::compiler::Compiler;
use crate::lab::marking::{self, News};
use crate::lab::report::Report;
use crate::lab::run::Limits;
use crate::lab::sharing::Sharing;
use crate::lab::sheet::{Mark, Sheet};
use crate::lab::suite;

/// Run annotated programs, with Hatch or with another compiler
#[derive(Args)]
#[command(mut_group("BuildFlags", |flags| flags.conflicts_with_all(["against", "interpret"])))]
pub struct Test {
    /// Programs, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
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
    /// Write the marks as `junit`, `csv` or `gradescope`; `{dir}` in PATH makes a file for each --dir
    #[arg(long, value_name = "FORMAT=PATH")]
    report: Vec<Report>,
    /// End the whole run after this long, in seconds or as in `8m`, with the marks so far
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// First build the compiler in each --dir with this shell command, such as `make`
    #[arg(long, value_name = "CMD", value_parser = command, requires = "against")]
    setup: Option<String>,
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
        let mut undecided = Vec::new();
        let sheets = marking::run(&tests, &compilers, &limits, |sheets, news| {
            for &news in news {
                undecided.retain(|old: &News| (old.sheet, old.mark) != (news.sheet, news.mark));
                if news.is_final { show(&bar, sheets, news) } else { undecided.push(news) }
            }
            update_reports(sheets, &Vec::from_iter(news.iter().map(|news| news.sheet)));
        });
        undecided.into_iter().for_each(|news| show(&bar, &sheets, news));
        bar.finish_and_clear();

        let unwritten = self.report.iter().flat_map(|report| report.write(&sheets, &sources, objects));
        let status = unwritten.fold(0, |_, error| Failure::from(error).report());
        print(sheets.iter().map(summary).collect::<String>().as_bytes())?;
        if limits.is_over() && !signals::has_come() {
            report("the --time ran out\n");
        }
        Ok(exit_status(sheets.iter().any(Sheet::has_failed) || has_bad_blessing || status != 0))
    }

    fn compilers(&self) -> Vec<Compiler> {
        match self.trial.foreign_compilers(self.setup.as_deref()) {
            foreign if !foreign.is_empty() => foreign,
            _ if self.interpret => vec![Compiler::Interpreter],
            _ => vec![Compiler::Hatch(self.build.options())],
        }
    }

    fn choose(&self) -> Result<Vec<suite::Test>, Failure> {
        let mut tests = suite::find(&self.paths).map_err(|error| Failure::WrongCall(error.to_string()))?;
        let found = tests.len();
        tests.retain(|test| {
            (self.filter.is_empty() || self.filter.iter().any(|text| test.name().contains(text)))
                && self.levels.as_ref().is_none_or(|levels| test.is_within(levels))
        });
        match (found, tests.len()) {
            (0, _) => return Err(Failure::WrongCall("there is no .bird, .java or .ks file there".into())),
            (_, 0) => return Err(Failure::WrongCall(format!("none of the {found} programs is chosen"))),
            (_, chosen) if chosen < found => report(format_args!("chose {chosen} of {found} programs\n")),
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

fn show(bar: &ProgressBar, sheets: &[Sheet], news: News) {
    let Sheet { compiler, marks, unbuilt } = &sheets[news.sheet];
    let owner = if sheets.len() > 1 { format!("{compiler}: ") } else { String::new() };
    let (paragraph, done) = match news.mark.map(|position| &marks[position]) {
        Some(Mark { test, verdict, .. }) => {
            (verdict.as_ref().err().map(|failure| format!("{owner}{}: {failure}", test.name())), 1)
        }
        None => (unbuilt.as_ref().map(|failure| format!("{owner}every test: {failure}")), marks.len()),
    };
    paragraph.inspect(|paragraph| announce(bar, paragraph));
    bar.inc(done as u64);
}

/// Such as `alice: 7 of 9 passed (wrong answer: 2), 14 of 20 points`.
fn summary(sheet: &Sheet) -> String {
    let Sheet { compiler, marks, .. } = sheet;
    let mut counts = BTreeMap::new();
    marks.iter().filter_map(Mark::flaw).for_each(|flaw| *counts.entry(flaw).or_insert(0) += 1);
    let passed = marks.len() - counts.values().sum::<usize>();
    let mut line = format!("{compiler}: {passed} of {} passed", marks.len());
    if !counts.is_empty() {
        let counts = Vec::from_iter(counts.iter().map(|(flaw, count)| format!("{flaw}: {count}")));
        line += &format!(" ({})", counts.join(", "));
    }
    if marks.iter().any(|mark| mark.test.case.points.is_some()) {
        let rounded = |points: f64| (points * 1e3).round() / 1e3;
        line += &format!(", {} of {} points", rounded(sheet.score()), rounded(sheet.max_score()));
    }
    if sheet.is_inconclusive() {
        line += "; the heap ran out, and no program ran rightly";
    }
    line + "\n"
}
