//! The marks as one page, which needs no other file and runs no script: how they are spread, the class against the
//! topics, the tests that most fail, and every failure. `maud` escapes all the text that goes into it.

use std::cmp::Reverse;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::note;
use crate::lab::sheet::{Mark, Sheet, Total};
use crate::lab::verdict::Flaw;

/// How many of the tests that most fail are listed.
const HARDEST: usize = 15;

pub fn page(sheets: &[Sheet]) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Marks" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Marks" }
                @if sheets.len() > 1 { (spread(sheets)) }
                (by_topic(sheets))
                @if sheets.len() > 1 { (hardest(sheets)) }
                h2 { "Failures" }
                @for (number, sheet) in sheets.iter().enumerate() { (failures(number, sheet)) }
            }
        }
    }
}

/// A histogram, with a bar for each ten percent and one for full marks.
fn spread(sheets: &[Sheet]) -> Markup {
    let mut percents = Vec::from_iter(sheets.iter().map(|sheet| sheet.total().percent()));
    percents.sort_by(f64::total_cmp);
    let count = percents.len();
    let (mean, median) = (
        percents.iter().sum::<f64>() / count as f64,
        (percents[(count - 1) / 2] + percents[count / 2]) / 2.0,
    );
    let mut bars = [0; 11];
    percents.iter().for_each(|percent| bars[(percent / 10.0) as usize] += 1);
    let highest = bars.into_iter().max().unwrap_or(1);
    html! {
        p {
            (count) " compilers, " (sheets[0].marks.len()) " tests. "
            (format!("The mean is {mean:.1}% and the median {median:.1}%, from {:.1}% to {:.1}%.", percents[0], percents[count - 1]))
        }
        div.spread {
            @for (tenth, &students) in bars.iter().enumerate() {
                div {
                    @if students > 0 { (students) }
                    div.bar style={ "height:" (students * 100 / highest) "px" } {}
                    small { (tenth * 10) @if tenth < 10 { "–" (tenth * 10 + 9) } "%" }
                }
            }
        }
    }
}

fn by_topic(sheets: &[Sheet]) -> Markup {
    let rows = Vec::from_iter(sheets.iter().map(Sheet::topics));
    let failing =
        |column: usize| rows.iter().filter(|row| row[column].1.passed < row[column].1.tests).count();
    html! {
        h2 { "By topic" }
        p { "A cell counts the tests that failed. The redder it is, the more of the topic's points were lost." }
        table.topics {
            thead { tr {
                th {} th { "points" }
                @for (topic, total) in &rows[0] { th.topic title={ (total.max_score) " points" } { span { (topic) } } }
            } }
            @for (number, (sheet, row)) in sheets.iter().zip(&rows).enumerate() {
                tr {
                    th { a href={ "#compiler-" (number) } { (sheet.title()) } }
                    td.points { (format!("{:.2}", sheet.total().score)) }
                    @for (topic, total) in row { (cell(total.tests - total.passed, total.percent(), &format!("{topic}: {}", passed(*total)))) }
                    td.note { (note(sheet)) }
                }
            }
            @if sheets.len() > 1 {
                tfoot { tr {
                    th colspan="2" { "compilers that fail" }
                    @for (column, (topic, _)) in rows[0].iter().enumerate() {
                        (cell(failing(column), 100.0 - 100.0 * failing(column) as f64 / rows.len() as f64, topic))
                    }
                } }
            }
        }
    }
}

/// Blank if `count` is 0, and otherwise the redder the lower the `percent`.
fn cell(count: usize, percent: f64, tip: &str) -> Markup {
    html! {
        @if count == 0 { td.full title=(tip) {} }
        @else { td.lost title=(tip) style={ "--earned:" (percent.floor()) } { (count) } }
    }
}

fn passed(total: Total) -> String {
    format!("{} of {} passed", total.passed, total.tests)
}

/// A test that was not run says nothing of what the class finds hard.
fn hardest(sheets: &[Sheet]) -> Markup {
    let failing = |position: usize| {
        sheets
            .iter()
            .filter(|sheet| sheet.marks[position].flaw().is_some_and(|flaw| flaw != Flaw::NotRun))
            .count()
    };
    let mut tests = Vec::from_iter(
        sheets[0].marks.iter().enumerate().map(|(position, mark)| (failing(position), mark.test)),
    );
    tests.retain(|&(failing, _)| failing > 0);
    tests.sort_by_key(|&(failing, _)| Reverse(failing));
    html! {
        h2 { "The tests that most fail" }
        @if tests.is_empty() { p { "None." } } @else {
            table.hardest {
                thead { tr { th { "fail" } th { "test" } th { "program" } } }
                @for (failing, test) in tests.into_iter().take(HARDEST) {
                    tr { td { (failing) } td { (test.name()) } td { pre { (test.listing()) } } }
                }
            }
        }
    }
}

fn failures(number: usize, sheet: &Sheet) -> Markup {
    let total = sheet.total();
    html! {
        section id={ "compiler-" (number) } {
            h3 { (sheet.title()) " " small { (passed(total)) ", " (total.score) " of " (total.max_score) " points" } }
            @if let Some(failure) = &sheet.unbuilt { pre { (failure.detail) } }
            @for (position, mark) in sheet.failures().into_iter().enumerate() { (failure(mark, position == 0)) }
        }
    }
}

fn failure(Mark { test, verdict, .. }: &Mark, is_open: bool) -> Markup {
    let kind = |line: &str| match line.as_bytes() {
        [b'-', ..] => Some("expected"),
        [b'+', ..] => Some("found"),
        _ => None,
    };
    html! {
        @if let Err(failure) = verdict {
            details open[is_open] {
                summary { (test.name()) ": " b { (failure.flaw) } }
                div.sides {
                    pre { (test.listing()) }
                    pre { @for line in failure.detail.lines() { span class=[kind(line)] { (line) "\n" } } }
                }
            }
        }
    }
}
