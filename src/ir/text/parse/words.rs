//! Splits a line into words, and reads single words: names, numbers and keywords.
//!
//! A word is a slice of the whole text, so its span is known from where it lies. That lets the rest of the parser match
//! a line against a pattern of plain strings.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use logos::Logos;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::error::{ParseError, Parsed};
use crate::anf::spelling::REPS;
use crate::anf::{Rep, Span};

/// Room for a class's longest name, a method's, and the suffixes that passes add.
pub const LONGEST_NAME: usize = 4_000;
/// The most that a count or a position of fields can be. Offsets in bytes then fit in 32 bits.
const LARGEST_COUNT: u32 = 1 << 24;
/// A message quotes no more of a word than this.
const LONGEST_QUOTE: usize = 100;

#[derive(Logos)]
#[logos(skip r"[\s,]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r#"[()\[\]{}:=]|[^\s,;()\[\]{}:="]+|"([^"\\]|\\.)*""#)]
    Word,
}

/// Commas only separate, like spaces. A string that is not closed is a word too, which nothing will accept.
pub fn words(line: &str) -> Vec<&str> {
    Token::lexer(line).spanned().map(|(_, span)| &line[span]).collect()
}

/// Picks, from the candidates, the one that a word is most likely a slip for.
pub type Suggest<'a> = &'a dyn Fn(&str, &mut dyn Iterator<Item = &str>) -> Option<SmolStr>;

#[derive(Clone, Copy)]
pub struct Text<'t> {
    pub text: &'t str,
    pub suggest: Suggest<'t>,
}

impl Text<'_> {
    /// `word` must be a slice of the text.
    pub fn span(self, word: &str) -> Span {
        let start = word.as_ptr().addr() - self.text.as_ptr().addr();
        (start..start + word.len()).into()
    }

    /// There must be at least one.
    pub fn span_of(self, words: &[&str]) -> Span {
        self.span(words[0]).to(self.span(words[words.len() - 1]))
    }

    /// For words that start like some form, but do not match it.
    pub fn malformed(self, words: &[&str], what: &str, example: &str) -> ParseError {
        ParseError::new(format!("cannot read this {what}"), self.span_of(words), "here")
            .hint(format!("it should look like `{example}`"))
    }

    pub fn unknown<'c>(
        self,
        what: &str,
        word: &str,
        mut candidates: impl Iterator<Item = &'c str>,
    ) -> ParseError {
        let error = ParseError::new(format!("unknown {what} {}", quoted(word)), self.span(word), "not found");
        ParseError {
            hint: (self.suggest)(word, &mut candidates).map(|name| format!("did you mean `{name}`?")),
            ..error
        }
    }

    pub fn twice(self, what: &str, again: &str, first: &str) -> ParseError {
        ParseError::new(
            format!("the {what} {} is defined twice", quoted(again)),
            self.span(again),
            "and again here",
        )
        .also(self.span(first), "first here")
    }

    pub fn check_name(self, word: &str) -> Parsed<()> {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        if !is_plain || !word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            let error = ParseError::new(
                format!("expected a name, but found {}", quoted(word)),
                self.span(word),
                "here",
            );
            return Err(error.hint("a name is a letter or `_`, and then letters, digits, `_` and `.`"));
        }
        if word.len() > LONGEST_NAME {
            let headline = format!("a name may have at most {LONGEST_NAME} characters");
            return Err(ParseError::new(headline, self.span(word), "this one has more"));
        }
        Ok(())
    }

    /// What `word` stands for in one of the tables of [`spelling`](crate::anf::spelling).
    pub fn keyword<T: Copy>(self, table: &[(T, &str)], what: &str, word: &str) -> Parsed<T> {
        let found = table.iter().find(|(_, spelling)| *spelling == word).map(|&(item, _)| item);
        found.ok_or_else(|| {
            let spellings = Vec::from_iter(table.iter().map(|&(_, spelling)| spelling));
            self.unknown(what, word, std::iter::empty())
                .hint(format!("it must be one of: {}", spellings.join(", ")))
        })
    }

    pub fn rep(self, word: &str) -> Parsed<Rep> {
        self.keyword(REPS, "representation", word)
    }

    pub fn integer<T: FromStr + PartialOrd + Display>(
        self,
        word: &str,
        range: RangeInclusive<T>,
    ) -> Parsed<T> {
        word.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            let headline = format!("expected an integer from {least} to {most}, but found {}", quoted(word));
            ParseError::new(headline, self.span(word), "here")
        })
    }

    pub fn count(self, word: &str, least: u32) -> Parsed<u32> {
        self.integer(word, least..=LARGEST_COUNT)
    }
}

pub fn quoted(word: &str) -> String {
    let shown = word
        .chars()
        .take(LONGEST_QUOTE)
        .map(|it| if it.is_ascii_graphic() { it.into() } else { it.escape_debug().to_string() });
    let ellipsis = if word.chars().nth(LONGEST_QUOTE).is_some() { "..." } else { "" };
    format!("`{}{ellipsis}`", String::from_iter(shown))
}

/// The names of one kind that have been defined. Each key is the word that defines it.
pub struct Names<'t, T> {
    text: Text<'t>,
    what: &'static str,
    defined: FxHashMap<&'t str, T>,
}

impl<'t, T: Copy> Names<'t, T> {
    pub fn new(text: Text<'t>, what: &'static str) -> Names<'t, T> {
        Names { text, what, defined: FxHashMap::default() }
    }

    /// Defining a name again by the very same word is no mistake.
    pub fn define(&mut self, word: &'t str, meaning: T) -> Parsed<()> {
        match self.defined.get_key_value(word) {
            Some((&first, _)) if std::ptr::eq(first, word) => Ok(()),
            Some((first, _)) => Err(self.text.twice(self.what, word, first)),
            None => {
                self.defined.insert(word, meaning);
                Ok(())
            }
        }
    }

    pub fn find(&self, name: &str) -> Option<T> {
        self.defined.get(name).copied()
    }

    pub fn get(&self, word: &str) -> Parsed<T> {
        self.find(word).ok_or_else(|| self.text.unknown(self.what, word, self.defined.keys().copied()))
    }
}
