//! Every way in which a well-typed program can fail to be Java, as facts, and the words for each.

use super::MOST_DIMENSIONS;
use crate::anf::Span;
use crate::front::limits::MOST_MEMBERS;
use crate::front::{Diagnostic, Name};

pub enum Fault {
    Unassigned { name: Name, declared: Span },
    MissingReturn { method: Name, at: Span },
    BareDeclaration { at: Span },
    ReservedName(Name),
    HiddenInteger { at: Span, declared: Span },
    TooManyMembers { at: Span },
    TooManyDimensions { at: Span },
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Diagnostic {
        match fault {
            Fault::Unassigned { name, declared } => Diagnostic::new(
                format!("variable {} may be unassigned", name.text),
                name.span,
                "it is read here",
            )
            .also(declared, "and some path from here does not assign it")
            .hint(Some("give it a value where it is declared")),
            Fault::MissingReturn { method, at } => {
                let headline = format!("method {} has a missing return", method.text);
                Diagnostic::new(headline, at, "control can get here")
                    .also(method.span, "this must return a value")
            }
            Fault::TooManyMembers { at } => Diagnostic::new(
                format!(
                    "the program's classes have more than {MOST_MEMBERS} members, counting inherited ones"
                ),
                at,
                "the limit is reached here",
            ),
            Fault::TooManyDimensions { at } => Diagnostic::new(
                format!("an array may have at most {MOST_DIMENSIONS} dimensions"),
                at,
                "this one has more",
            ),
            Fault::BareDeclaration { at } => {
                Diagnostic::new("a declaration here needs a block", at, "this is a whole branch or loop body")
                    .hint(Some("put it between `{` and `}`"))
            }
            Fault::ReservedName(name) => Diagnostic::new(
                format!("the name {} is reserved in Java", name.text),
                name.span,
                "choose another",
            ),
            Fault::HiddenInteger { at, declared } => {
                Diagnostic::new("`Integer.parseInt` needs Java's own `Integer`", at, "it is called here")
                    .also(declared, "this takes the name; choose another")
            }
        }
    }
}
