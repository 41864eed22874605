//! Annotated programs: a test is one file, whose comments say what it is given and what it must do.
//!
//! An annotation is a comment on a line with no code: `(* key: text *)` in Bird, `// key: text` in MiniJava,
//! `# key: text` in Kaleidoscope. Any other comment, and all that is inside one, is only a comment.

use std::fmt;

use super::run::Given;
use crate::anf::{Source, Span};
use crate::driver::Language;
use crate::front::bird::level::Levels;
use crate::front::{bird, minijava};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentSyntax {
    Bird,
    MiniJava,
    Kaleidoscope,
}

#[derive(Clone, Debug, Default, PartialEq)]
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
    pub points: Option<f64>,
    pub is_hidden: bool,
    pub level: Option<Levels>,
    /// Whether any annotation says what the program must do.
    pub has_expectations: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct BadAnnotation {
    pub line: usize,
    pub comment: String,
}

impl Case {
    pub fn read(text: &str, syntax: CommentSyntax) -> Result<Case, BadAnnotation> {
        let mut case = Case::default();
        let (source, blocks) = (Source::new("", text), syntax.blocks(text));
        for (range, line) in (1..).map_while(|line| source.line_range(line)).zip(1..) {
            let earlier = &blocks[..blocks.partition_point(|block| block.range().start < range.start)];
            if earlier.last().is_some_and(|block| block.range().contains(&range.start)) {
                continue;
            }
            for comment in syntax.comments(text[range].trim()) {
                case.annotate(comment).ok_or_else(|| BadAnnotation { line, comment: comment.into() })?;
            }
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
            "points:" => self.points = Some(text.trim().parse().ok().filter(|it| (0.0..1e9).contains(it))?),
            "hidden" => self.is_hidden = true,
            "level:" => self.level = Some(text.parse().ok()?),
            _ => return Some(()),
        }
        self.has_expectations |= matches!(key, "out:" | "exit:" | "error:" | "violations:" | "syntax-error:");
        Some(())
    }

    pub fn expect(&mut self, stdout: &str, exit: u8) {
        (self.out, self.exit) = (stdout.lines().map(String::from).collect(), exit);
    }

    pub fn expects_rejection(&self) -> bool {
        !self.errors.is_empty() || !self.violations.is_empty() || self.syntax_error.is_some()
    }

    /// What a checker of MiniJava+ must print in the course's format.
    pub fn course_report(&self) -> String {
        let syntax = self.syntax_error.iter().map(|line| format!("Syntax errors in {line}\n"));
        let types = self.violations.iter().map(|line| format!("Type Violation in Line {line}\n"));
        syntax.chain(types).collect()
    }

    /// Comments that give the output, the exit status and the errors. `None` if no comments can, as for a
    /// line of output that ends in a space.
    pub fn expectations(&self, syntax: CommentSyntax) -> Option<String> {
        let out = self.out.iter().map(|line| format!("out: {line}"));
        let errors = self.errors.iter().map(|text| format!("error: {text}"));
        let needs_status = self.exit != 0 || self.out.is_empty() && self.errors.is_empty();
        let exit = needs_status.then(|| format!("exit: {}", self.exit));
        let comments: String =
            out.chain(errors).chain(exit).map(|text| syntax.write(&text)).collect::<Option<_>>()?;
        let read_back = Case::read(&comments, syntax).ok()?;
        (read_back.out == self.out && read_back.errors == self.errors).then_some(comments)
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
    /// A line with `text` as a comment. `None` if the text would break out of it.
    pub fn write(self, text: &str) -> Option<String> {
        let (open, close, hazards): (_, _, &[&str]) = match self {
            CommentSyntax::Bird => ("(*", " *)", &["(*", "*)"]),
            CommentSyntax::MiniJava => ("//", "", &["\\u"]),
            CommentSyntax::Kaleidoscope => ("#", "", &[]),
        };
        let is_safe = !text.contains(['\n', '\r']) && !hazards.iter().any(|hazard| text.contains(hazard));
        is_safe.then(|| format!("{open} {text}{close}\n"))
    }

    /// The comments that might span lines. One that is never closed is not among them, so a test of that mistake
    /// can say so below it.
    fn blocks(self, text: &str) -> Vec<Span> {
        match self {
            CommentSyntax::Bird => bird::comments(text).0,
            CommentSyntax::MiniJava => minijava::comments(text),
            CommentSyntax::Kaleidoscope => Vec::new(),
        }
    }

    /// What the comments of `line` say, if it has nothing else.
    fn comments(self, line: &str) -> Vec<&str> {
        let insides = match self {
            CommentSyntax::Bird => {
                let (comments, has_code) = bird::comments(line);
                let inside =
                    |span: &Span| &line[span.range().start + "(*".len()..span.range().end - "*)".len()];
                comments.iter().filter(|_| !has_code).map(inside).collect()
            }
            CommentSyntax::MiniJava => Vec::from_iter(line.strip_prefix("//")),
            CommentSyntax::Kaleidoscope => Vec::from_iter(line.strip_prefix('#')),
        };
        insides.into_iter().map(str::trim).collect()
    }
}

impl fmt::Display for BadAnnotation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: cannot read the annotation `{}`", self.line, self.comment)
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
    fn comments_are_found_as_the_language_finds_them() {
        assert_eq!(bird("(* out: 1 *) (* out: (* 2 *) *)\r(* out: 3 *)").out, ["1", "(* 2 *)", "3"]);
        assert_eq!(bird("(* once:\n(* out: 1 *)\n*)\n(* (* out: 2 *) *)\n(* out: 3 *)").out, ["3"]);
        assert_eq!(bird("(* out: 1 *) 5 (* five *)"), Case::default());
        assert_eq!(bird("1 (* never closed\n(* error: Expected *)").errors, ["Expected"]);
        let java = "f(\"/*\");\n// out: 1\n/*\n// out: 2\n*/";
        assert_eq!(Case::read(java, CommentSyntax::MiniJava).unwrap().out, ["1"]);
    }

    #[test]
    fn a_malformed_annotation_is_located() {
        assert_eq!(Case::read("1\n(* exit: 300 *)", CommentSyntax::Bird).unwrap_err().line, 2);
    }

    #[test]
    fn expectations_are_written_only_if_they_read_back() {
        let printing = |line: &str| Case { out: vec![line.into()], exit: 2, ..Case::default() };
        assert_eq!(
            printing(" 1").expectations(CommentSyntax::Bird).unwrap(),
            "(* out:  1 *)\n(* exit: 2 *)\n"
        );
        assert_eq!(printing("*)").expectations(CommentSyntax::Bird), None);
        assert_eq!(printing("1 ").expectations(CommentSyntax::Kaleidoscope), None);
    }
}
