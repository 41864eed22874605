//! `hatch test`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;

use super::options::BuildFlags;
use super::trial::{TrialFlags, announce, exit_status, progress_bar};
use super::{Failure, Outcome, print};
use crate::driver::report;
use crate::front::bird::level::Levels;
use crate::lab::compiler::Compiler;
use crate::lab::report::Report;
use crate::lab::suite::{self, Mark, Sheet};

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
    /// Write what the interpreter does into each program that has no expectations
    #[arg(long)]
    bless: bool,
    /// Write the marks as `junit`, `csv` or `gradescope`; `{dir}` in PATH makes a file for each --dir
    #[arg(long, value_name = "FORMAT=PATH")]
    report: Vec<Report>,
    /// Test the interpreter, and compile nothing
    #[arg(long, conflicts_with = "against")]
    interpret: bool,
    #[command(flatten)]
    trial: TrialFlags,
    #[command(flatten)]
    build: BuildFlags,
}

impl Test {
    pub fn execute(self) -> Outcome {
        self.trial.start()?;
        let (tests, has_bad_blessing) = self.prepare()?;
        let (sources, objects) =
            (Vec::from_iter(tests.iter().map(|test| test.path.clone())), &self.build.link);
        for report in &self.report {
            let wrong_call = |error| Failure::WrongCall(format!("{error}; give another --report"));
            report.check(&sources, objects).map_err(wrong_call)?;
        }
        let mut compilers = self.trial.foreign_compilers();
        if compilers.is_empty() {
            compilers.push(if self.interpret {
                Compiler::Interpreter
            } else {
                Compiler::Hatch(self.build.options())
            });
        }

        let bar = progress_bar(Some((tests.len() * compilers.len()) as u64));
        let sheets = suite::run(&tests, &compilers, &self.trial.limits(), |compiler, mark| {
            if let Err(failure) = &mark.verdict {
                let owner = if compilers.len() > 1 { format!("{compiler}: ") } else { String::new() };
                announce(&bar, &format!("{owner}{}: {failure}", mark.test.name()));
            }
            bar.inc(1);
        });
        bar.finish_and_clear();

        let unwritten = self.report.iter().flat_map(|report| report.write(&sheets, &sources, objects));
        let status = unwritten.fold(0, |_, error| Failure::from(error).report());
        print(sheets.iter().map(summary).collect::<String>().as_bytes())?;
        let has_failure = sheets.iter().flat_map(|sheet| &sheet.marks).any(Mark::is_failure);
        Ok(exit_status(has_failure || has_bad_blessing || status != 0))
    }

    /// The chosen tests, each with its expectations, and whether one could not be blessed.
    fn prepare(&self) -> Result<(Vec<suite::Test>, bool), Failure> {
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

        let limits = self.trial.limits();
        let answer = |test: &mut suite::Test| test.complete(&limits, self.bless).filter(|_| self.bless);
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
        Ok((tests, has_bad_blessing))
    }
}

/// Such as `alice: 7 of 9 passed (wrong answer: 2), 14 of 20 points`.
fn summary(sheet: &Sheet) -> String {
    let Sheet { compiler, marks } = sheet;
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
    line + "\n"
}
