//! The comments of each language: finding them as its lexer does, and writing one.

use crate::anf::{Source, Span};
use crate::driver::Language;
use crate::front::{bird, minijava};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentSyntax {
    Bird,
    MiniJava,
    Kaleidoscope,
}

/// One line of a comment.
pub struct Remark<'a> {
    pub comment: Span,
    pub line: u32,
    /// Without the comment's marks, or more of them in front.
    pub text: &'a str,
    /// Whether it is a whole comment, with just the marks that [`CommentSyntax::write`] gives one.
    pub is_plain: bool,
    pub is_beside_code: bool,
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
    pub fn opener(self) -> &'static str {
        match self {
            CommentSyntax::Bird => "(*",
            CommentSyntax::MiniJava => "//",
            CommentSyntax::Kaleidoscope => "#",
        }
    }

    /// A line with `text` as a comment. `None` if the text would break out of it.
    pub fn write(self, text: &str) -> Option<String> {
        let (close, hazards): (_, &[&str]) = match self {
            CommentSyntax::Bird => (" *)", &["(*", "*)"]),
            CommentSyntax::MiniJava => ("", &["\\u"]),
            CommentSyntax::Kaleidoscope => ("", &[]),
        };
        let is_safe = !text.contains(['\n', '\r']) && !hazards.iter().any(|hazard| text.contains(hazard));
        is_safe.then(|| format!("{} {text}{close}\n", self.opener()))
    }

    /// Every line of every comment, in order.
    pub fn remarks(self, text: &str) -> Vec<Remark<'_>> {
        let source = Source::new("", text);
        let comments = self.comments(&source);
        let mut code = text.as_bytes().to_vec();
        comments.iter().for_each(|comment| code[comment.range()].fill(b' '));
        let is_code = |line: Span| !String::from_utf8_lossy(&code[line.range()]).trim().is_empty();
        let has_code = Vec::from_iter(lines(&source).map(is_code));

        let mut remarks = Vec::new();
        for span in comments {
            let comment = &text[span.range()];
            let (inside, ornament) = match self {
                CommentSyntax::Kaleidoscope => (&comment[1..], '#'),
                _ if comment.starts_with("//") => (&comment[2..], '/'),
                _ => (comment[2..comment.len() - 2].trim_start_matches(' '), '*'),
            };
            let is_plain = comment.starts_with(self.opener())
                && !inside.starts_with(ornament)
                && !inside.contains(['\n', '\r']);
            let pieces = inside.split("\r\n").flat_map(|piece| piece.split(['\n', '\r']));
            remarks.extend(pieces.zip(source.position(span.start).line..).map(|(piece, line)| {
                // Stars may stand in a margin, but `# #` puts one comment inside another.
                let piece = if ornament == '*' { piece.trim_start() } else { piece };
                let text = piece.trim_start_matches(ornament).trim();
                Remark { comment: span, line, text, is_plain, is_beside_code: has_code[line as usize - 1] }
            }));
        }
        remarks
    }

    /// The outermost ones. Below one that is never closed, each line is read by itself, so that a test of that
    /// mistake can say so.
    fn comments(self, source: &Source) -> Vec<Span> {
        let mut comments = self.closed_comments(source.text());
        let done = comments.last().map_or(0, |last| last.end);
        for line in lines(source).filter(|line| line.start >= done) {
            let placed = |span: Span| Span { start: line.start + span.start, end: line.start + span.end };
            comments.extend(self.closed_comments(&source.text()[line.range()]).into_iter().map(placed));
        }
        comments
    }

    /// Of Kaleidoscope's, only the first: the rest are found line by line.
    fn closed_comments(self, text: &str) -> Vec<Span> {
        match self {
            CommentSyntax::Bird => bird::comments(text),
            CommentSyntax::MiniJava => minijava::comments(text),
            CommentSyntax::Kaleidoscope => {
                let length = |start| text[start..].find(['\n', '\r']).unwrap_or(text.len() - start);
                Vec::from_iter(text.find('#').map(|start| Span::from(start..start + length(start))))
            }
        }
    }
}

fn lines(source: &Source) -> impl Iterator<Item = Span> {
    (1..).map_while(|line| source.line_range(line)).map(Span::from)
}
