//! What `hatch test` shows on the terminal: the failures, with the simplest first, and then the totals.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::lab::sheet::{Mark, Sheet, Total};

/// A topic's failures likely have one cause, so only its simplest is shown in full.
pub fn failures(sheets: &[Sheet]) -> String {
    let mut text = String::new();
    for sheet in sheets {
        let owner = if sheets.len() > 1 { format!("{}: ", sheet.title()) } else { String::new() };
        text.extend(sheet.unbuilt.iter().map(|failure| format!("{owner}every test: {failure}\n\n")));
        let mut topics = FxHashSet::default();
        let (simplest, others): (Vec<_>, Vec<_>) = sheet
            .failures()
            .into_iter()
            .partition(|mark| mark.test.topic().is_none_or(|topic| topics.insert(topic)));
        for mark in simplest {
            text += &format!("{owner}{}: {}\n\n", mark.test.name(), mark.explanation().unwrap_or_default());
        }
        if !others.is_empty() {
            text += &format!("{owner}more in those topics, which --filter NAME shows in full:\n");
            let line = |mark: &Mark| Some(format!("    {}: {}\n", mark.test.name(), mark.flaw()?));
            text.extend(others.into_iter().filter_map(line).chain(["\n".into()]));
        }
    }
    text
}

/// For one compiler, a line for each topic and then the sum. For a class, only each one's sum.
pub fn totals(sheets: &[Sheet]) -> String {
    let topics = if let [only] = sheets { only.topics() } else { Vec::new() };
    let width = topics.iter().map(|(topic, _)| topic.chars().count()).max().unwrap_or(0);
    let line = |(topic, total): &(String, Total)| {
        let Total { passed, tests, score, max_score } = total;
        let flag = if passed < tests { "  <--" } else { "" };
        format!("{topic:<width$}  {passed:>2} of {tests:>2}  {score:>5.2} of {max_score:>5.2} points{flag}\n")
    };
    topics.iter().map(line).chain(sheets.iter().map(summary)).collect()
}

/// Such as `alice: 7 of 9 passed (wrong answer: 2), 14 of 20 points`.
fn summary(sheet: &Sheet) -> String {
    let Total { passed, tests, score, max_score } = sheet.total();
    let mut counts = BTreeMap::new();
    sheet.marks.iter().filter_map(Mark::flaw).for_each(|flaw| *counts.entry(flaw).or_insert(0) += 1);
    let mut line = format!("{}: {passed} of {tests} passed", sheet.title());
    if !counts.is_empty() {
        let counts = Vec::from_iter(counts.iter().map(|(flaw, count)| format!("{flaw}: {count}")));
        line += &format!(" ({})", counts.join(", "));
    }
    if sheet.marks.iter().any(|mark| mark.test.case.points.is_some()) {
        line += &format!(", {score} of {max_score} points");
    }
    if sheet.is_inconclusive() {
        line += "; the heap ran out, and no program ran rightly";
    }
    line + "\n"
}
