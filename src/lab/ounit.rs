//! Reads the list of tests that the Bird course's students keep in `src/tests/tests.ml`, for OUnit:
//!
//! ```text
//!     test_success "test_code/sum.bird" "3\n4";
//!     test_runtime_failure "test_code/sum_bool.bird" 1;
//!     test_compile_failure "test_code/ghost.bird" "Unbound variable ghost.";
//! ```
//!
//! It knows OCaml's tokens, and runs no OCaml. An entry whose arguments are not literals is a bad test.

use std::path::{Path, PathBuf};

use logos::{Lexer, Logos, Skip};

use super::case::{Case, Strictness};
use crate::driver::{Error, read_source};

/// How the course's compile-time errors start. Any other message is the student's own, and is not compared.
const COURSE_MESSAGES: [&str; 3] = ["Unbound variable ", "Duplicate definition of ", "Function "];

/// Parentheses only group, so they are skipped.
#[derive(Logos, Clone, Debug)]
#[logos(skip r"[\s()]")]
enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_']*", |lexer| lexer.slice().to_owned())]
    Word(String),
    #[regex("[0-9][0-9A-Za-z_]*", |lexer| lexer.slice().parse().ok())]
    Status(u8),
    #[regex(r#""([^"\\]|\\(?s:.))*""#, |lexer| unescaped(lexer.slice()))]
    #[regex(r"\{[a-z_]*\|", quoted_string)]
    Text(String),
    #[token("^")]
    Concatenate,
    #[regex("[-+*/]")]
    Arithmetic,
    #[token("(*", skip_comment)]
    #[regex(r"'([^'\\]|\\.)'")]
    Other,
}

pub struct Entry {
    /// Its file and line.
    pub place: String,
    /// The program, and what it must do. `None` if the entry cannot be read.
    pub test: Option<(PathBuf, Case)>,
}

/// The entries of the file at `list`, in its order.
pub fn read(list: &Path) -> Result<Vec<Entry>, Error> {
    let source = read_source(list)?;
    let (tokens, spans): (Vec<_>, Vec<_>) = Token::lexer(source.text())
        .spanned()
        .map(|(token, span)| (token.unwrap_or(Token::Other), span))
        .unzip();
    let mut entries = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        let Token::Word(function) = token else { continue };
        let is_defined_here = matches!(tokens[..position].last(), Some(Token::Word(word)) if word == "let");
        let is_known =
            matches!(&function[..], "test_success" | "test_runtime_failure" | "test_compile_failure");
        let arguments = text(&tokens[position + 1..]);
        let has_program = arguments.as_ref().is_some_and(|(path, _)| path.ends_with(".bird"));
        if is_defined_here || !(is_known || function.starts_with("test_") && has_program) {
            continue;
        }
        let place = format!("{}:{}", list.display(), source.position(spans[position].start as u32).line);
        let test =
            arguments.and_then(|(path, rest)| Some((located(&path, list), expectations(function, rest)?)));
        entries.push(Entry { place, test });
    }
    Ok(entries)
}

fn expectations(function: &str, tokens: &[Token]) -> Option<Case> {
    let case = Case { has_expectations: true, strictness: Strictness::TrimmedOutput, ..Case::default() };
    match (function, tokens) {
        ("test_success", _) => Some(Case { out: text(tokens)?.0, ..case }),
        (_, [Token::Status(_), Token::Arithmetic, ..]) => None,
        ("test_runtime_failure", &[Token::Status(exit), ..]) => {
            Some(Case { exit, strictness: Strictness::StatusOnly, ..case })
        }
        ("test_compile_failure", _) => {
            let (messages, _) = text(tokens)?;
            let is_the_courses = |line: &&str| COURSE_MESSAGES.iter().any(|start| line.starts_with(start));
            // The empty text is in any diagnostics, so it asks only for a rejection.
            let errors = messages.lines().map(str::trim).filter(is_the_courses).chain([""]);
            Some(Case { errors: errors.map(String::from).collect(), is_unordered: true, ..case })
        }
        _ => None,
    }
}

/// The string, or the strings joined by `^`, that `tokens` start with; and the tokens after.
fn text(mut tokens: &[Token]) -> Option<(String, &[Token])> {
    let mut whole = String::new();
    while let [Token::Text(piece), Token::Concatenate, rest @ ..] = tokens {
        whole += piece;
        tokens = rest;
    }
    let [Token::Text(last), rest @ ..] = tokens else { return None };
    Some((whole + last, rest))
}

/// Paths start from the repository's root, which is the nearest folder above the list in which this one leads anywhere.
fn located(path: &str, list: &Path) -> PathBuf {
    let list = list.canonicalize().unwrap_or_default();
    let found = list.ancestors().map(|folder| folder.join(path)).find(|path| path.exists());
    let (found, here) = (found.unwrap_or(path.into()), std::env::current_dir().unwrap_or_default());
    found.strip_prefix(here).unwrap_or(&found).into()
}

/// The value of a string literal, by the escapes of OCaml's manual.
fn unescaped(literal: &str) -> String {
    let escape =
        super::crash::regex(r"\\(\r?\n[ \t]*|[0-9]{3}|x[0-9a-fA-F]{2}|o[0-7]{3}|u\{[0-9a-fA-F]+\}|.)");
    let meaning = |found: &regex_lite::Captures| {
        let code = |digits, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        let character = match found[1].split_at_checked(1).unwrap_or_default() {
            ("\r" | "\n", _) => return String::new(),
            ("n", _) => Some('\n'),
            ("r", _) => Some('\r'),
            ("t", _) => Some('\t'),
            ("b", _) => Some('\x08'),
            ("\\" | "\"" | "'" | " ", _) => found[1].chars().next(),
            ("x", digits) => code(digits, 16),
            ("o", digits) => code(digits, 8),
            ("u", digits) => code(digits.trim_matches(['{', '}']), 16),
            _ => code(&found[1], 10).filter(|_| found[1].len() == 3),
        };
        character.map_or(found[0].into(), String::from)
    };
    escape.replace_all(&literal[1..literal.len() - 1], meaning).into()
}

/// After `{id|`, all up to `|id}`.
fn quoted_string(lexer: &mut Lexer<Token>) -> Option<String> {
    let close = format!("|{}}}", lexer.slice().trim_matches(['{', '|']));
    let (text, _) = lexer.remainder().split_once(&close)?;
    lexer.bump(text.len() + close.len());
    Some(text.into())
}

/// Comments nest, and a string inside one hides the marks that it holds.
fn skip_comment(lexer: &mut Lexer<Token>) -> Skip {
    let marks = super::crash::regex(r#"(?s)\(\*|\*\)|'\\?"'|"(?:[^"\\]|\\.)*""#);
    let mut depth = 1;
    let end = marks.find_iter(lexer.remainder()).find(|mark| {
        depth += i32::from(mark.as_str() == "(*") - i32::from(mark.as_str() == "*)");
        depth == 0
    });
    lexer.bump(end.map_or(lexer.remainder().len(), |mark| mark.end()));
    Skip
}
