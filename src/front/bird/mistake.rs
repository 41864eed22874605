//! Everything that can be wrong with a Bird program, as facts, and the words for each.

use smol_str::SmolStr;

use super::NESTING_LIMIT;
use super::ast::Name;
use super::lexer::Token;
use crate::anf::Span;
use crate::front::Diagnostic;
use crate::front::limits::MOST_MEMBERS;
use crate::front::wording::{abridged, did_you_mean, duplicate, long_name, stray_character};
use crate::runtime::layout::{MAX_INTEGER, MIN_INTEGER};

#[derive(Debug)]
pub enum Mistake {
    StrayCharacter {
        character: char,
        at: Span,
    },
    OpenComment {
        at: Span,
    },
    ForeignComparison(Name),
    /// `opener` began what `wanted` would continue. Any expression is wanted as [`Token::Integer`].
    Expected {
        wanted: Token,
        found: Token,
        spelling: Name,
        opener: Option<Name>,
    },
    ChainedComparison {
        first: Span,
        second: Span,
    },
    AppliedElement {
        element: Span,
        argument: Span,
    },
    NotAPlace {
        target: Span,
        assign: Span,
    },
    TooDeep {
        at: Span,
    },
    LongName {
        at: Span,
    },

    TooManyCaptures {
        at: Span,
    },
    IntegerOutOfRange {
        at: Span,
    },
    UnboundVariable {
        name: Name,
        similar: Option<SmolStr>,
    },
    /// In the parenthesised syntax.
    FunctionAsValue {
        name: Name,
        def: Span,
    },
    UndefinedFunction {
        name: Name,
        similar: Option<SmolStr>,
    },
    WrongArgumentCount {
        name: Name,
        given: usize,
        def: Span,
        taken: usize,
    },
    DuplicateFunction {
        name: Name,
        first: Span,
    },
    DuplicateParameter {
        function: SmolStr,
        name: Name,
        first: Span,
    },
    DuplicateField {
        name: Name,
        first: Span,
    },
}

impl From<Mistake> for Diagnostic {
    fn from(mistake: Mistake) -> Diagnostic {
        let unbound = |name: &Name| {
            Diagnostic::new(
                format!("Unbound variable {}.", name.text),
                name.span,
                "nothing binds this name here",
            )
        };
        match mistake {
            Mistake::StrayCharacter { character, at } => stray(character, at),
            Mistake::OpenComment { at } => {
                let opener = Span { start: at.start, end: at.start + 2 };
                Diagnostic::new("expected `*)`, but the program ends", opener, "this comment is never closed")
                    .hint(Some("comments nest, so each `(*` needs a `*)` of its own"))
            }
            Mistake::ForeignComparison(Name { text, span }) => {
                let instead = match text.as_str() {
                    "==" => "a = b",
                    "<=" => "a < b || a = b",
                    ">=" => "a > b || a = b",
                    _ => "(a = b) = false",
                };
                Diagnostic::new(format!("Bird has no `{text}`"), span, "the comparisons are `<`, `>` and `=`")
                    .hint(Some(format!("write `{instead}`")))
            }
            Mistake::Expected { wanted, found, spelling, opener } => {
                expected(wanted, found, spelling, opener)
            }
            Mistake::ChainedComparison { first, second } => {
                Diagnostic::new("comparisons do not chain", second, "a second comparison")
                    .also(first, "the first")
                    .hint(Some("join two comparisons with `&&`, or put one in parentheses"))
            }
            Mistake::AppliedElement { element, argument } => Diagnostic::new(
                "expected `(` and `)` around an indexed expression",
                element,
                "this is indexed",
            )
            .also(argument, "so it cannot take this argument")
            .hint(Some("`f t[0]` means `(f t)[0]`; write `f (t[0]) x` or `(t[0]) x`")),
            Mistake::NotAPlace { target, assign } => Diagnostic::new(
                "expected `[` or `.` on the left of `:=`",
                assign,
                "this needs a place to store to",
            )
            .also(target, "this is not of the form `t[i]` or `r.name`")
            .hint(Some("only elements and fields change; `let` gives a name a new value")),
            Mistake::TooDeep { at } => {
                let headline = format!("expressions nest more than {NESTING_LIMIT} deep");
                Diagnostic::new(headline, at, "the limit is reached here")
                    .hint(Some("move part of the expression into a `def`"))
            }
            Mistake::LongName { at } => long_name(at),
            Mistake::TooManyCaptures { at } => {
                let headline =
                    format!("the program's `fun`s capture more than {MOST_MEMBERS} variables in all");
                Diagnostic::new(headline, at, "the limit is reached here")
                    .hint(Some("a `fun` captures what those inside it do; pass a tuple instead"))
            }
            Mistake::IntegerOutOfRange { at } => {
                Diagnostic::new("integer literal out of range", at, "this does not fit in 63 bits")
                    .hint(Some(format!("integers run from {MIN_INTEGER} to {MAX_INTEGER}")))
            }
            Mistake::UnboundVariable { name, similar } => unbound(&name).hint(did_you_mean(similar)),
            Mistake::FunctionAsValue { name, def } => unbound(&name)
                .also(def, "this is a function, not a variable")
                .hint(Some("where `def`s have parentheses, a function can only be called")),
            Mistake::UndefinedFunction { name, similar } => {
                let headline = format!("Function {} is not defined.", name.text);
                Diagnostic::new(headline, name.span, "no `def` has this name").hint(did_you_mean(similar))
            }
            Mistake::WrongArgumentCount { name, given, def, taken } => {
                let headline =
                    format!("Function {} is called with an incorrect number of arguments.", name.text);
                Diagnostic::new(headline, name.span, format!("it is given {given}"))
                    .also(def, format!("it takes {taken}"))
            }
            Mistake::DuplicateFunction { name, first } => {
                duplicate(format!("Duplicate definition of function {}.", name.text), name.span, first)
            }
            Mistake::DuplicateParameter { function, name, first } => {
                let headline = format!("Function {function} declares a duplicate parameter {}.", name.text);
                duplicate(headline, name.span, first)
            }
            Mistake::DuplicateField { name, first } => {
                duplicate(format!("duplicate field {}", name.text), name.span, first)
            }
        }
    }
}

fn expected(wanted: Token, found: Token, spelling: Name, opener: Option<Name>) -> Diagnostic {
    let description = wanted.description();
    let headline = match found {
        Token::EndOfFile => format!("expected {description}, but the program ends"),
        _ => format!("expected {description}, but found `{}`", abridged(&spelling.text)),
    };
    let is_word = spelling.text.starts_with(|first: char| first.is_ascii_alphabetic());
    let hint = match (wanted, found) {
        (Token::Name, _) if is_word => Some("a reserved word cannot be a name"),
        (Token::EndOfFile, Token::Def) => Some("every `def` comes before the main expression"),
        (Token::End, _) => Some("a `def` is closed by `end`"),
        (Token::In, _) => Some("a `let` has the form `let name = value in body`"),
        (Token::Else, _) => Some("an `if` has a value either way, so it needs both branches"),
        (Token::CloseParen | Token::EndOfFile, Token::Let | Token::If | Token::Fun) => {
            Some("as an argument, `let`, `if` or `fun` goes in parentheses")
        }
        _ => None,
    };
    let diagnostic = Diagnostic::new(headline, spelling.span, format!("expected {description}")).hint(hint);
    match opener {
        Some(opener) => diagnostic.also(opener.span, format!("to go with this `{}`", opener.text)),
        None => diagnostic,
    }
}

fn stray(character: char, at: Span) -> Diagnostic {
    let hint = match character {
        '‘' | '’' | '“' | '”' | '"' | '\'' => Some("Bird has no strings or characters"),
        ';' => Some("to do one thing and then another, write `let _ = first in second`"),
        '&' | '|' => Some("the boolean operators are `&&` and `||`"),
        '#' => Some("comments are written `(* like this *)`"),
        _ => None,
    };
    stray_character(character, at, "Bird", hint)
}
