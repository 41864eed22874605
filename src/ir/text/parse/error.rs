//! The mistakes in IR text. The driver shows them as it does those of a source.

use std::fmt::{self, Display, Formatter};

use crate::anf::Span;

pub type Parsed<T> = Result<T, ParseError>;

#[derive(Debug)]
pub struct ParseError {
    /// It makes sense alone.
    pub headline: String,
    pub span: Span,
    /// What to write under the span.
    pub label: &'static str,
    /// The other end of a conflict.
    pub related: Option<(Span, &'static str)>,
    /// How to mend it.
    pub hint: Option<String>,
}

impl ParseError {
    pub(super) fn new(headline: impl Into<String>, span: Span, label: &'static str) -> ParseError {
        ParseError { headline: headline.into(), span, label, related: None, hint: None }
    }

    pub(super) fn also(self, span: Span, label: &'static str) -> ParseError {
        ParseError { related: Some((span, label)), ..self }
    }

    pub(super) fn hint(self, hint: impl Into<String>) -> ParseError {
        ParseError { hint: Some(hint.into()), ..self }
    }
}

/// At least one, in the order of the text.
#[derive(Debug)]
pub struct ParseErrors(pub Vec<ParseError>);

impl ParseErrors {
    pub(super) fn first(count: usize, mut errors: Vec<ParseError>) -> ParseErrors {
        errors.sort_by_key(|error| error.span.start);
        errors.truncate(count);
        ParseErrors(errors)
    }
}

impl From<ParseError> for ParseErrors {
    fn from(error: ParseError) -> ParseErrors {
        ParseErrors(vec![error])
    }
}

/// The headlines, one to a line.
impl Display for ParseErrors {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|error| writeln!(out, "{}", error.headline))
    }
}

impl std::error::Error for ParseErrors {}
