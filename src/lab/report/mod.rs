//! The marks of a test run, as files: JUnit XML, CSV, a gradebook, Gradescope's `results.json`, or a `page` for a browser.

mod page;

use std::io;
use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::compiler::Compiler;
use super::sheet::{Mark, Sheet};
use super::verdict::Flaw;
use crate::driver::{Error, can_be_rewritten, spare_inputs, write_with_folders};

/// In a report's path, this asks for a file for each compiler.
const FOLDER: &str = "{dir}";

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Junit,
    Csv,
    Gradebook,
    Gradescope,
    Html,
}

/// Written `FORMAT=PATH`.
#[derive(Clone, Debug)]
pub struct Report {
    format: Format,
    path: String,
}

impl FromStr for Report {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Report, Self::Err> {
        text.split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .and_then(|(format, path)| {
                Some(Report { format: Format::from_str(format, true).ok()?, path: path.into() })
            })
            .ok_or("expected html=PATH, gradebook=PATH, csv=PATH, junit=PATH or gradescope=PATH")
    }
}

impl Report {
    /// Refuses a path that is a test's or an object's, where that shows before `{dir}` is filled in.
    pub fn check(&self, tests: &[PathBuf], objects: &[PathBuf]) -> Result<(), Error> {
        spare_inputs(self.path.as_ref(), tests, objects)
    }

    /// Writes each of its files that it can, and says what kept it from the others.
    pub fn write(&self, sheets: &[Sheet], tests: &[PathBuf], objects: &[PathBuf]) -> Vec<Error> {
        let files = sheets.chunks(self.sheets_per_file(sheets));
        files.filter_map(|sheets| self.write_file(sheets, tests, objects).err()).collect()
    }

    /// Writes the marks so far, in case Hatch is killed, to the files that have the `changed` sheets. A pipe gets only
    /// the last version, and only the last can fail the run.
    pub fn update(&self, sheets: &[Sheet], changed: &[usize], tests: &[PathBuf], objects: &[PathBuf]) {
        let sheets_per_file = self.sheets_per_file(sheets);
        for (file, sheets) in sheets.chunks(sheets_per_file).enumerate() {
            // To make a student's missing folder would change what its tests say.
            let is_absent = self.path.contains(FOLDER)
                && matches!(sheets[0].compiler, Compiler::Foreign(foreign) if !foreign.folder.is_dir());
            let has_changed = changed.iter().any(|sheet| sheet / sheets_per_file == file);
            if has_changed && !is_absent && can_be_rewritten(&self.path_for(sheets)) {
                _ = self.write_file(sheets, tests, objects);
            }
        }
    }

    fn sheets_per_file(&self, sheets: &[Sheet]) -> usize {
        if self.path.contains(FOLDER) { 1 } else { sheets.len().max(1) }
    }

    fn path_for(&self, sheets: &[Sheet]) -> PathBuf {
        self.path.replace(FOLDER, &sheets[0].compiler.to_string()).into()
    }

    fn write_file(&self, sheets: &[Sheet], tests: &[PathBuf], objects: &[PathBuf]) -> Result<(), Error> {
        let path = self.path_for(sheets);
        spare_inputs(&path, tests, objects)?;
        let contents = match self.format {
            Format::Junit => junit(sheets),
            Format::Csv => csv(sheets),
            Format::Gradebook => gradebook(sheets),
            Format::Gradescope => gradescope(sheets),
            Format::Html => Ok(page::page(sheets).into_string().into_bytes()),
        };
        write_with_folders(&path, contents.map_err(Error::file("write", &path))?)
    }
}

fn junit(sheets: &[Sheet]) -> io::Result<Vec<u8>> {
    let case = |sheet: &Sheet, mark: &Mark| {
        let mut status = match mark.flaw() {
            None => TestCaseStatus::success(),
            Some(Flaw::Inconclusive) => TestCaseStatus::skipped(),
            Some(Flaw::BadTest | Flaw::NotRun) => TestCaseStatus::non_success(NonSuccessKind::Error),
            Some(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        if let Err(failure) = &mark.verdict {
            // XML has no way to write these two characters.
            let detail = failure.detail.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
            status.set_message(failure.flaw.to_string()).set_description(detail);
        }
        let mut case = TestCase::new(mark.test.name(), status);
        case.set_classname(sheet.compiler.to_string()).set_time(mark.time);
        case
    };
    let mut report = quick_junit::Report::new("hatch test");
    for sheet in sheets {
        let mut suite = TestSuite::new(sheet.compiler.to_string());
        suite.add_test_cases(sheet.marks.iter().map(|mark| case(sheet, mark)));
        report.add_test_suite(suite);
    }
    report.to_string().map(String::into_bytes).map_err(io::Error::other)
}

fn csv(sheets: &[Sheet]) -> io::Result<Vec<u8>> {
    let mut table = spreadsheet();
    table.write_record([
        "compiler",
        "test",
        "result",
        "score",
        "max_score",
        "level",
        "hidden",
        "output",
        "topic",
    ])?;
    for Sheet { compiler, marks, .. } in sheets {
        for mark @ Mark { test, verdict, .. } in marks {
            table.write_record([
                as_text(compiler.to_string()),
                as_text(test.name()),
                mark.flaw().map_or("passed".into(), |flaw| flaw.to_string()),
                mark.score().to_string(),
                test.points().to_string(),
                test.case.level.as_ref().map(ToString::to_string).unwrap_or_default(),
                test.case.is_hidden.to_string(),
                as_text(verdict.as_ref().err().map(|failure| failure.detail.clone()).unwrap_or_default()),
                as_text(test.topic().unwrap_or_default()),
            ])?;
        }
    }
    table.into_inner().map_err(|error| error.into_error())
}

fn gradebook(sheets: &[Sheet]) -> io::Result<Vec<u8>> {
    let mut table = spreadsheet();
    let columns = ["student", "score", "max_score", "percent", "passed", "tests", "note"].map(String::from);
    table.write_record(
        columns.into_iter().chain(sheets[0].topics().into_iter().map(|(topic, _)| as_text(topic))),
    )?;
    for sheet in sheets {
        let total = sheet.total();
        let numbers =
            [total.score, total.max_score, total.percent(), total.passed as f64, total.tests as f64];
        let mut row = vec![as_text(sheet.title())];
        row.extend(numbers.map(|number| number.to_string()));
        row.push(note(sheet));
        row.extend(sheet.topics().iter().map(|(_, total)| total.score.to_string()));
        table.write_record(row)?;
    }
    table.into_inner().map_err(|error| error.into_error())
}

/// What an instructor should look at before handing out this mark.
fn note(sheet: &Sheet) -> String {
    if sheet.unbuilt.is_some() {
        return "the compiler was not built".into();
    }
    let count = |flaw| sheet.marks.iter().filter(|mark| mark.flaw() == Some(flaw)).count();
    let doubts =
        [Flaw::NotRun, Flaw::Inconclusive, Flaw::BadTest].into_iter().filter(|&flaw| count(flaw) > 0);
    Vec::from_iter(doubts.map(|flaw| format!("{flaw}: {}", count(flaw)))).join(", ")
}

/// Without the byte-order mark, Excel takes a file to be in the machine's own code page.
fn spreadsheet() -> csv::Writer<Vec<u8>> {
    csv::Writer::from_writer(Vec::from("\u{feff}"))
}

/// Keeps a spreadsheet from taking `cell` for a formula.
fn as_text(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

fn gradescope(sheets: &[Sheet]) -> io::Result<Vec<u8>> {
    let entry = |sheet: &Sheet, mark: &Mark| {
        let owner = if sheets.len() > 1 { format!("{}: ", sheet.compiler) } else { String::new() };
        json!({
            "name": owner + &mark.test.name(),
            "score": mark.score(),
            "max_score": mark.test.points(),
            "status": if mark.verdict.is_ok() { "passed" } else { "failed" },
            "output": mark.explanation().unwrap_or_default(),
            "output_format": "text",
            "visibility": if mark.test.case.is_hidden { "hidden" } else { "visible" },
        })
    };
    let tests = sheets.iter().flat_map(|sheet| sheet.marks.iter().map(move |mark| entry(sheet, mark)));
    let mut results = json!({ "tests": Vec::from_iter(tests) });
    // This is shown above the tests, and even if they are all hidden.
    if let [Sheet { unbuilt: Some(failure), .. }] = sheets {
        results["output"] = json!(failure.detail);
        results["output_format"] = json!("text");
    }
    Ok(serde_json::to_vec_pretty(&results)?)
}
