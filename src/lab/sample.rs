//! A generated program, as a tree of text templates. The generator builds one and the reducer prunes it.
//!
//! In a template, `#N` stands for part N, and `$N` for the same in parentheses unless it is an atom. What
//! makes a recursion end is fixed text and never a part, so it survives pruning.

use std::fmt;

use super::case::Case;
use super::run::{Ending, Given, Outcome, interpret};
use crate::anf::Source;
use crate::driver::Language;

/// A sample that makes more calls than this is too slow to be worth running.
const MOST_CALLS: u64 = 30_000;
/// An aimed one may have to fill a stack or a heap.
const MOST_AIMED_CALLS: u64 = 10_000_000;

#[derive(Clone)]
pub struct Sample {
    pub language: Language,
    /// The `def`s and then the main expression, or the classes.
    pub(super) items: Vec<Fragment>,
    /// The words of standard input, or the arguments.
    pub(super) input: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Fragment {
    pub template: String,
    pub parts: Vec<Fragment>,
    /// The simplest expression of this one's type. A `def` has none, and is simplest when left out.
    pub simplest: String,
    /// Whether only a part of its own type, which is one with the same `simplest`, may take its place.
    pub keeps_type: bool,
    /// A template for the `def`s that it needs. They go to the top of the program.
    pub definitions: String,
    /// Whether it shows its one part and goes on. As the last item, it is just that part.
    pub is_statement: bool,
}

impl Sample {
    pub fn source(&self) -> Source {
        let definitions = self.fragments().into_iter().map(|fragment| fragment.fill(&fragment.definitions));
        let items = self.items.iter().enumerate().map(|(position, item)| {
            let is_result = item.is_statement && position + 1 == self.items.len();
            let is_operand = position > 0 && item.template.starts_with('$');
            let result = if is_operand { "$0" } else { "#0" };
            item.fill(if is_result { result } else { &item.template }) + "\n"
        });
        let text: String = definitions.chain(items).collect();
        match self.language {
            Language::Bird if self.is_aimed() => Source::new("sample.bird", renumbered(&text)),
            Language::Bird => Source::new("sample.bird", text),
            Language::MiniJava => Source::new("sample.java", indented(&text)),
            Language::Kaleidoscope => Source::new("sample.ks", text),
        }
    }

    pub fn given(&self) -> Given {
        match self.language {
            Language::Bird => Given { stdin: self.input.join(" "), ..Given::default() },
            _ => Given { args: self.input.clone(), ..Given::default() },
        }
    }

    /// What its language's reference interpreter does with it. `None` if it is rejected or does not end soon.
    pub fn expected(&self) -> Option<Outcome> {
        let source = self.source();
        let calls = if self.is_aimed() { MOST_AIMED_CALLS } else { MOST_CALLS };
        let outcome = interpret(&self.language.check(&source).ok()?, &source, &self.given(), calls).ok()?;
        (matches!(outcome.ending, Ending::Exited(_)) && !outcome.is_exhausted()).then_some(outcome)
    }

    /// Whether it is from the generator for courses.
    pub(super) fn is_aimed(&self) -> bool {
        self.items.iter().any(|item| item.is_statement)
    }

    /// Each comes after its parts.
    fn fragments(&self) -> Vec<&Fragment> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(&self.items));
        while let Some(fragment) = pending.pop() {
            found.push(fragment);
            pending.extend(&fragment.parts);
        }
        found.reverse();
        found
    }
}

/// The program, annotated with its input.
impl fmt::Debug for Sample {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let settings = Case { given: self.given(), ..Case::default() }.settings(self.language.into());
        write!(out, "\n{}{settings}", self.source().text())
    }
}

impl Fragment {
    pub fn new(template: impl Into<String>, parts: impl Into<Vec<Fragment>>) -> Fragment {
        Fragment { template: template.into(), parts: parts.into(), ..Fragment::default() }
    }

    pub fn text(&self) -> String {
        self.fill(&self.template)
    }

    fn fill(&self, template: &str) -> String {
        let (mut text, mut rest) = (String::new(), template);
        while let Some(hole) = rest.find(['#', '$']) {
            let (before, sigil, after) = (&rest[..hole], &rest[hole..=hole], &rest[hole + 1..]);
            rest = after.trim_start_matches(|character: char| character.is_ascii_digit());
            let number: usize = after[..after.len() - rest.len()].parse().expect("a hole has a number");
            let part = self.parts[number].text();
            let (open, close) = if sigil == "#" || is_atom(&part) { ("", "") } else { ("(", ")") };
            text.extend([before, open, &part, close]);
        }
        text + rest
    }
}

/// Spells the names that are a letter and digits afresh, since not every lexer knows digits: `x`, `xva`, `xvb`, ...
/// With the `v`, none is a keyword or a register.
fn renumbered(text: &str) -> String {
    let mut seen: Vec<&str> = Vec::new();
    let mut renumbered = String::new();
    for piece in text.split_inclusive(|character: char| !character.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|character: char| !character.is_ascii_alphanumeric());
        let letter = word.trim_end_matches(|character: char| character.is_ascii_digit());
        if letter.len() != 1 || letter == word {
            renumbered += piece;
            continue;
        }
        if !seen.contains(&word) {
            seen.push(word);
        }
        let number =
            seen.iter().take_while(|&&name| name != word).filter(|name| name.starts_with(letter)).count();
        renumbered.extend([letter, &suffix(number), &piece[word.len()..]]);
    }
    renumbered
}

fn suffix(number: usize) -> String {
    let Some(number) = number.checked_sub(1) else { return String::new() };
    format!("{}{}", "v".repeat(1 + number / 26), char::from(b'a' + (number % 26) as u8))
}

/// Indents each line by the braces that are open, and drops the blank ones.
fn indented(text: &str) -> String {
    let mut depth = 0;
    let indent = |line: &str| {
        let margin = "    ".repeat(depth - usize::from(line.starts_with('}')));
        depth = depth + line.matches('{').count() - line.matches('}').count();
        format!("{margin}{line}\n")
    };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(indent).collect()
}

/// Whether `text` is one word, or one bracketed group.
fn is_atom(text: &str) -> bool {
    let mut depth = 0;
    let leaves_brackets = |character| {
        depth += i32::from(matches!(character, '(' | '{')) - i32::from(matches!(character, ')' | '}'));
        depth == 0
    };
    text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
        || text.starts_with(['(', '{']) && text.find(leaves_brackets) == Some(text.len() - 1)
}
