//! Annotated programs: a test is one file, whose comments say what it is given and what it must do.
//!
//! An annotation is a comment on a line of its own: `(* key: text *)` in Bird, `// key: text` in MiniJava,
//! `# key: text` in Kaleidoscope. Any other comment is only a comment.

use std::fmt;

use super::run::{Ending, Given, Outcome};
use crate::driver::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentSyntax {
    Bird,
    MiniJava,
    Kaleidoscope,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Case {
    pub given: Given,
    /// The lines of standard output.
    pub out: Vec<String>,
    pub is_unordered: bool,
    pub exit: u8,
    /// If there are any, the program must be rejected with these texts, in order.
    pub errors: Vec<String>,
    /// MiniJava: the lines that the course's error format reports.
    pub violations: Vec<u32>,
    pub syntax_error: Option<u32>,
    pub points: Option<u32>,
    pub is_hidden: bool,
    pub level: Option<String>,
    /// Whether the file has any annotation at all.
    pub is_annotated: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct BadAnnotation {
    pub line: usize,
    pub comment: String,
}

/// How a program fell short of its annotations.
#[derive(Debug, PartialEq, Eq)]
pub enum Mismatch {
    Output { expected: Vec<String>, found: Vec<String> },
    Ending { expected: u8, found: Ending },
    Accepted,
    Rejected { diagnostics: String },
    MissingError { expected: String, diagnostics: String },
    CourseReport { expected: String, found: String },
}

impl Case {
    pub fn read(text: &str, syntax: CommentSyntax) -> Result<Case, BadAnnotation> {
        let mut case = Case::default();
        for (line, number) in text.lines().zip(1..) {
            let Some(comment) = syntax.comment(line.trim()) else { continue };
            case.annotate(comment).ok_or_else(|| BadAnnotation { line: number, comment: comment.into() })?;
        }
        Ok(case)
    }

    /// `None` if the comment is an annotation, but a malformed one.
    fn annotate(&mut self, comment: &str) -> Option<()> {
        let (key, text) = comment.split_at(comment.find(':').map_or(comment.len(), |colon| colon + 1));
        let text = text.strip_prefix(' ').unwrap_or(text);
        match key {
            "stdin:" => self.given.stdin.extend([text, "\n"]),
            "args:" => self.given.args.extend(text.split_whitespace().map(String::from)),
            "env:" => {
                self.given.env.push(text.split_once('=').map(|(name, value)| (name.into(), value.into()))?)
            }
            "out:" => self.out.push(text.into()),
            "unordered" => self.is_unordered = true,
            "exit:" => self.exit = text.trim().parse().ok()?,
            "error:" => self.errors.push(text.into()),
            "violations:" => {
                self.violations =
                    text.split_whitespace().map(|line| line.parse().ok()).collect::<Option<_>>()?;
            }
            "syntax-error:" => self.syntax_error = Some(text.trim().parse().ok()?),
            "points:" => self.points = Some(text.trim().parse().ok()?),
            "hidden" => self.is_hidden = true,
            "level:" => self.level = Some(text.trim().into()),
            _ => return Some(()),
        }
        self.is_annotated = true;
        Some(())
    }

    pub fn expects_rejection(&self) -> bool {
        !self.errors.is_empty() || !self.violations.is_empty() || self.syntax_error.is_some()
    }

    /// Judges a compiler that rejected the program with these `diagnostics`.
    pub fn judge_rejection(&self, diagnostics: &str) -> Result<(), Mismatch> {
        if !self.expects_rejection() {
            return Err(Mismatch::Rejected { diagnostics: diagnostics.into() });
        }
        let mut rest = diagnostics;
        for expected in &self.errors {
            let missing =
                || Mismatch::MissingError { expected: expected.clone(), diagnostics: diagnostics.into() };
            rest = rest.split_once(expected.as_str()).ok_or_else(missing)?.1;
        }
        Ok(())
    }

    /// Judges what a checker of MiniJava+ has printed in the course's format.
    pub fn judge_course_report(&self, found: &str) -> Result<(), Mismatch> {
        let syntax = self.syntax_error.iter().map(|line| format!("Syntax errors in {line}\n"));
        let types = self.violations.iter().map(|line| format!("Type Violation in Line {line}\n"));
        let expected: String = syntax.chain(types).collect();
        if expected == found { Ok(()) } else { Err(Mismatch::CourseReport { expected, found: found.into() }) }
    }

    /// Judges a run of the program.
    pub fn judge_run(&self, outcome: &Outcome) -> Result<(), Mismatch> {
        if self.expects_rejection() {
            return Err(Mismatch::Accepted);
        }
        if outcome.ending != Ending::Exited(self.exit) {
            return Err(Mismatch::Ending { expected: self.exit, found: outcome.ending });
        }
        let (mut expected, mut found) =
            (self.out.clone(), Vec::from_iter(outcome.stdout.lines().map(String::from)));
        if self.is_unordered {
            expected.sort();
            found.sort();
        }
        if expected == found { Ok(()) } else { Err(Mismatch::Output { expected, found }) }
    }
}

impl From<Language> for CommentSyntax {
    fn from(language: Language) -> CommentSyntax {
        match language {
            Language::Bird => CommentSyntax::Bird,
            Language::MiniJava => CommentSyntax::MiniJava,
            Language::Kaleidoscope => CommentSyntax::Kaleidoscope,
        }
    }
}

impl CommentSyntax {
    fn comment(self, line: &str) -> Option<&str> {
        let inside = match self {
            CommentSyntax::Bird => line.strip_prefix("(*")?.strip_suffix("*)")?,
            CommentSyntax::MiniJava => line.strip_prefix("//")?,
            CommentSyntax::Kaleidoscope => line.strip_prefix('#')?,
        };
        Some(inside.trim())
    }
}

impl fmt::Display for BadAnnotation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: cannot read the annotation `{}`", self.line, self.comment)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Mismatch::Output { expected, found } => {
                let same =
                    expected.iter().zip(found).take_while(|(expected, found)| expected == found).count();
                let show =
                    |lines: &[String]| lines.get(same).map_or("nothing".into(), |line| format!("`{line}`"));
                write!(
                    out,
                    "line {} of the output should be {}, but is {}",
                    same + 1,
                    show(expected),
                    show(found)
                )
            }
            Mismatch::Ending { expected, found } => {
                write!(out, "it should exit with {expected}, but {found}")
            }
            Mismatch::Accepted => write!(out, "it should be rejected, but was accepted"),
            Mismatch::Rejected { diagnostics } => write!(out, "it was rejected:\n{diagnostics}"),
            Mismatch::CourseReport { expected, found } => {
                write!(out, "the course's report should be\n{expected}but is\n{found}")
            }
            Mismatch::MissingError { expected, diagnostics } => {
                write!(out, "the diagnostics lack `{expected}`, or have it out of order:\n{diagnostics}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bird(text: &str) -> Case {
        Case::read(text, CommentSyntax::Bird).unwrap()
    }

    #[test]
    fn each_language_has_its_own_comments() {
        let case = bird("(* out:  a: b *)\r\n(* exit: 3 *)\n(* note: none *)\n// exit: 4");
        assert_eq!((&case.out[..], case.exit), (&[" a: b".to_owned()][..], 3));
        assert_eq!(Case::read("// out:  a: b\n// exit: 3", CommentSyntax::MiniJava).as_ref(), Ok(&case));
        assert_eq!(Case::read("# out:  a: b\n  # exit: 3", CommentSyntax::Kaleidoscope), Ok(case));
    }

    #[test]
    fn a_malformed_annotation_is_located() {
        assert_eq!(Case::read("1\n(* exit: 300 *)", CommentSyntax::Bird).unwrap_err().line, 2);
    }

    #[test]
    fn order_matters_unless_it_is_waived() {
        let outcome = Outcome { stdout: "2\n1\n".into(), stderr: String::new(), ending: Ending::Exited(0) };
        assert!(bird("(* out: 1 *)\n(* out: 2 *)").judge_run(&outcome).is_err());
        assert!(bird("(* out: 1 *)\n(* out: 2 *)\n(* unordered *)").judge_run(&outcome).is_ok());
        assert!(bird("(* error: a *)\n(* error: b *)").judge_rejection("b a").is_err());
    }
}
