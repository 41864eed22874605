//! `hatch parallelism`: the work and span of each function, from the program's text or from a run.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::interpret::with_host;
use super::options::SourceFlags;
use super::{Failure, Outcome, print};
use crate::anf::FuncId;
use crate::anf::dependence::{Measure, measure};
use crate::driver::{dependences, streams};
use crate::interp::anf::schedule;

/// Show how much of a program could run at once: its operations, its longest path, and their ratio
#[derive(Args)]
pub struct Parallelism {
    /// The program
    file: PathBuf,
    /// Measure a run in the interpreter instead of the text; the program prints to standard error
    #[arg(long)]
    run: bool,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// The program's own arguments; put `--` before any that starts with a dash
    #[arg(requires = "run")]
    args: Vec<OsString>,
    #[command(flatten)]
    source: SourceFlags,
}

struct Row<'a> {
    name: &'a str,
    /// Only a run has any.
    calls: Option<u64>,
    measure: Measure,
}

impl Parallelism {
    pub fn execute(self) -> Outcome {
        let (source, language) = self.source.read(&self.file)?;
        let rejected = Failure::of(&source, self.source.error_format);
        let checked = language.check(&source).map_err(&rejected)?;
        let (program, warnings) = if self.run {
            checked.lower_to_run(&[]).map_err(&rejected)?
        } else {
            (checked.lower(), Vec::new())
        };
        self.source.warn(&source, &warnings);
        let dags = dependences(&program)?;
        let functions = program.functions.iter().filter(|(_, function)| function.span.is_some());
        let row =
            |id: FuncId, calls, measure| Row { name: &program.tables.functions[id].symbol, calls, measure };

        let (status, rows, whole): (u8, Vec<Row>, Measure) = if self.run {
            let (status, tally) = with_host(&self.args, &mut streams::stderr(), |host| {
                schedule::run(&program, &dags, None, &source, host)
            })?;
            let called = functions.filter_map(|(id, _)| Some((id, tally.functions.get(id)?)));
            (status, called.map(|(id, own)| row(id, Some(own.calls), own.measure)).collect(), tally.whole)
        } else {
            let rows: Vec<Row> =
                functions.map(|(id, function)| row(id, None, measure(id, function, &dags))).collect();
            let total = |part: fn(Measure) -> u64| rows.iter().map(|row| part(row.measure)).sum();
            let whole = Measure { work: total(|measure| measure.work), span: total(|measure| measure.span) };
            (0, rows, whole)
        };
        let whole = Row { name: "whole program", calls: None, measure: whole };
        print(if self.json { as_json(&rows, &whole) } else { as_table(&rows, &whole, self.run) }.as_bytes())?;
        Ok(status)
    }
}

fn as_json(rows: &[Row], whole: &Row) -> String {
    let object = |&Row { name, calls, measure }: &Row| {
        let mut object = json!({"name": name, "work": measure.work, "span": measure.span, "parallelism": measure.parallelism()});
        if let Some(calls) = calls {
            object["calls"] = calls.into();
        }
        object
    };
    format!(
        "{:#}\n",
        json!({"functions": rows.iter().map(object).collect::<Vec<_>>(), "program": object(whole)})
    )
}

fn as_table(rows: &[Row], whole: &Row, is_run: bool) -> String {
    let width = rows.iter().chain([whole]).map(|row| row.name.len()).max().unwrap_or(0);
    let calls_width = if is_run { 12 } else { 0 };
    let line = |[name, calls, work, span, ratio]: [&str; 5]| {
        format!("{name:<width$}{calls:>calls_width$}{work:>14}{span:>14}{ratio:>13}\n")
    };
    let heading = match is_run {
        true => ["function", "calls", "work", "span", "parallelism"],
        false => ["function", "", "operations", "longest path", "parallelism"],
    };
    let figures = |&Row { name, calls, measure }: &Row| {
        let calls = calls.map_or(String::new(), |calls| calls.to_string());
        line([
            name,
            &calls,
            &measure.work.to_string(),
            &measure.span.to_string(),
            &format!("{:.2}", measure.parallelism()),
        ])
    };
    line(heading) + &rows.iter().chain([whole]).map(figures).collect::<String>()
}
