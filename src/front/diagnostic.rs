//! What every front end says about a program, and the formats in which it is shown.

use std::ops::Range;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::{self, termcolor::Buffer};
use serde_json::json;

use super::limits::MOST_DIAGNOSTICS;
use crate::anf::{Position, Source, Span};

/// Longer lines are not quoted: nobody could read them, and each mistake would repeat the whole line.
const LONGEST_QUOTED_LINE: usize = 400;
/// A label over more lines than this marks only where it starts.
const MOST_LABELLED_LINES: u32 = 100;
const MOST_RELATED: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// It makes sense alone. It starts in lower case and has no full stop, unless a course fixes its text.
    pub headline: String,
    /// Where the mistake is.
    pub primary: Label,
    /// The other end of a conflict, or the start of what was left unfinished.
    pub related: Vec<Label>,
    /// How to mend it.
    pub hint: Option<String>,
    pub category: Category,
    /// A program that has only warnings is accepted.
    pub is_warning: bool,
}

/// The mistakes of MiniJava+ that its course's format has a line for, and all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Syntax,
    Type,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub fn new(headline: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
        let primary = Label { span, text: label.into() };
        Diagnostic {
            headline: headline.into(),
            primary,
            related: Vec::new(),
            hint: None,
            category: Category::Other,
            is_warning: false,
        }
    }

    pub fn warning(headline: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
        Diagnostic { is_warning: true, ..Diagnostic::new(headline, span, label) }
    }

    fn severity(&self) -> &'static str {
        if self.is_warning { "warning" } else { "error" }
    }

    pub fn also(mut self, span: Span, label: impl Into<String>) -> Diagnostic {
        if self.related.len() < MOST_RELATED {
            self.related.push(Label { span, text: label.into() });
        }
        self
    }

    pub fn hint(self, hint: Option<impl Into<String>>) -> Diagnostic {
        Diagnostic { hint: hint.map(Into::into), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ErrorFormat {
    /// With the source quoted and underlined.
    #[default]
    Human,
    /// `FILE:LINE:COLUMN: error: HEADLINE`, one to a line.
    Short,
    /// One JSON object to a line.
    Json,
    /// For MiniJava+: `Syntax errors in LINE`, or `Type Violation in Line LINE` for each.
    Course,
}

/// The text to show for `diagnostics`. Only the human format has colour.
pub fn render(diagnostics: &[Diagnostic], source: &Source, format: ErrorFormat, colour: bool) -> String {
    // The course's parser stops at its first error.
    let diagnostics = match diagnostics {
        [first, ..] if format == ErrorFormat::Course && first.category == Category::Syntax => {
            &diagnostics[..1]
        }
        all => all,
    };
    let (shown, rest) = diagnostics.split_at(diagnostics.len().min(MOST_DIAGNOSTICS));
    let apology = rest.first().map(|next| {
        let headline = format!("there are more than {MOST_DIAGNOSTICS} messages; the rest are not shown");
        Diagnostic {
            is_warning: next.is_warning,
            ..Diagnostic::new(headline, next.primary.span, "the next is here")
        }
    });
    let render_one = |diagnostic| match format {
        ErrorFormat::Human => human(diagnostic, source, colour).unwrap_or_else(|| short(diagnostic, source)),
        ErrorFormat::Short => short(diagnostic, source),
        ErrorFormat::Json => json(diagnostic, source),
        ErrorFormat::Course => course(diagnostic, source),
    };
    shown.iter().chain(&apology).map(render_one).collect()
}

/// `None` if the source cannot be quoted.
fn human(diagnostic: &Diagnostic, source: &Source, colour: bool) -> Option<String> {
    let label = |style, &Label { span, ref text }| {
        let (first, last) = (source.position(span.start).line, source.position(span.end).line);
        quotable_line(source, first)?;
        let is_tall = last - first >= MOST_LABELLED_LINES;
        let span = if is_tall { Span { end: span.start, ..span } } else { span };
        Some(codespan::Label::new(style, (), span.range()).with_message(text))
    };
    let severity =
        if diagnostic.is_warning { codespan::Severity::Warning } else { codespan::Severity::Error };
    let report = codespan::Diagnostic::new(severity)
        .with_message(&diagnostic.headline)
        .with_label(label(codespan::LabelStyle::Primary, &diagnostic.primary)?)
        .with_labels_iter(
            diagnostic.related.iter().filter_map(|it| label(codespan::LabelStyle::Secondary, it)),
        )
        .with_notes_iter(diagnostic.hint.iter().map(|hint| format!("hint: {hint}")));
    let mut buffer = if colour { Buffer::ansi() } else { Buffer::no_color() };
    term::emit_to_write_style(&mut buffer, &term::Config::default(), &OneFile(source), &report).ok()?;
    String::from_utf8(buffer.into_inner()).ok()
}

fn quotable_line(source: &Source, line: u32) -> Option<Range<usize>> {
    source.line_range(line).filter(|range| range.len() <= LONGEST_QUOTED_LINE)
}

fn short(diagnostic: &Diagnostic, source: &Source) -> String {
    let Position { line, column } = source.position(diagnostic.primary.span.start);
    format!("{}:{line}:{column}: {}: {}\n", source.name(), diagnostic.severity(), diagnostic.headline)
}

fn course(diagnostic: &Diagnostic, source: &Source) -> String {
    let line = source.position(diagnostic.primary.span.start).line;
    match diagnostic.category {
        Category::Syntax => format!("Syntax errors in {line}\n"),
        Category::Type => format!("Type Violation in Line {line}\n"),
        Category::Other => short(diagnostic, source),
    }
}

fn json(diagnostic: &Diagnostic, source: &Source) -> String {
    let label = |label: &Label| {
        let (start, end) = (source.position(label.span.start), source.position(label.span.end));
        json!({
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
            "label": label.text,
        })
    };
    let mut object = label(&diagnostic.primary);
    object["file"] = json!(source.name());
    object["severity"] = json!(diagnostic.severity());
    object["message"] = json!(diagnostic.headline);
    object["related"] = diagnostic.related.iter().map(label).collect();
    object["hint"] = json!(diagnostic.hint);
    format!("{object}\n")
}

/// Shows codespan the lines as [`Source`] counts them.
struct OneFile<'a>(&'a Source);

impl<'a> Files<'a> for OneFile<'a> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(self.0.name())
    }

    fn source(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(self.0.text())
    }

    fn line_index(&'a self, (): (), offset: usize) -> Result<usize, Error> {
        Ok(self.0.position(offset as u32).line as usize - 1)
    }

    fn line_range(&'a self, (): (), index: usize) -> Result<Range<usize>, Error> {
        quotable_line(self.0, index as u32 + 1).ok_or(Error::FileMissing)
    }
}
