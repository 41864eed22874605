//! Everything that can be wrong with a Kaleidoscope program, as facts, and the words for each.

use smol_str::SmolStr;

use super::ast::{Fixity, Prototype};
use super::lexer::Token;
use super::operators::{PRECEDENCES, symbol_of};
use super::{LOOP_NESTING_LIMIT, MOST_ITEMS, NESTING_LIMIT};
use crate::anf::Span;
use crate::front::wording::{abridged, did_you_mean, duplicate, long_name, stray_character};
use crate::front::{Diagnostic, Name};

#[derive(Debug)]
pub enum Mistake {
    Stray(Name),
    LongName {
        at: Span,
    },
    MalformedNumber {
        at: Span,
    },
    /// `opener` began what `wanted` would continue.
    Expected {
        wanted: Token,
        found: Token,
        spelling: Name,
        opener: Option<Name>,
    },
    CommaInPrototype {
        at: Span,
    },
    BadPrecedence {
        at: Span,
    },
    BuiltInOperator {
        symbol: char,
        at: Span,
    },
    OperandCount(Prototype),
    TooManyItems {
        at: Span,
    },
    LoopsTooDeep {
        at: Span,
    },
    TooDeep {
        at: Span,
    },

    UnknownVariable {
        name: Name,
        similar: Option<SmolStr>,
        /// Where an earlier prototype of the same function has a parameter of this name.
        in_prototype: Option<Span>,
        is_function: bool,
    },
    /// Or operator.
    UnknownFunction {
        name: Name,
        similar: Option<SmolStr>,
    },
    /// A function or a parameter.
    Redefined {
        name: Name,
        first: Span,
    },
    PrototypesDisagree {
        first: Prototype,
        again: Prototype,
    },
    ArgumentCount {
        name: Name,
        given: usize,
        prototype: Span,
        taken: usize,
    },
    NotAVariable {
        at: Span,
        is_chain: bool,
    },

    UndefinedExtern {
        name: Name,
        similar: Option<SmolStr>,
    },
    ExternArity {
        prototype: Prototype,
        arity: usize,
    },
}

impl From<Mistake> for Diagnostic {
    fn from(mistake: Mistake) -> Diagnostic {
        match mistake {
            Mistake::Stray(Name { text, span }) => {
                stray_character(text.chars().next().unwrap_or_default(), span, "Kaleidoscope", None)
            }
            Mistake::LongName { at } => long_name(at),
            Mistake::MalformedNumber { at } => {
                Diagnostic::new("malformed number", at, "a number has digits, and at most one `.`")
            }
            Mistake::Expected { wanted, found, spelling, opener } => {
                expected(wanted, found, spelling, opener)
            }
            Mistake::CommaInPrototype { at } => {
                Diagnostic::new("expected `)`, but found `,`", at, "remove this")
                    .hint(Some("arguments have commas between them, but parameters have none: `def f(a b)`"))
            }
            Mistake::BadPrecedence { at } => {
                let headline =
                    format!("a precedence runs from {} to {}", PRECEDENCES.start(), PRECEDENCES.end());
                Diagnostic::new(headline, at, "this is out of range")
            }
            Mistake::BuiltInOperator { symbol, at } => Diagnostic::new(
                format!("`{symbol}` is already defined"),
                at,
                "as a binary operator, it is built in",
            ),
            Mistake::OperandCount(Prototype { name, fixity, params, span }) => {
                let operands = if matches!(fixity, Fixity::Unary(_)) { 1 } else { 2 };
                let headline = format!("`{}` must have {}", name.text, counted(operands, "parameter"));
                Diagnostic::new(headline, span, format!("this has {}", params.len()))
            }
            Mistake::TooDeep { at } => too_deep("expressions", NESTING_LIMIT, at),
            Mistake::TooManyItems { at } => Diagnostic::new(
                format!("the program has more than {MOST_ITEMS} items"),
                at,
                "the limit is reached here",
            ),
            Mistake::LoopsTooDeep { at } => too_deep("loops", LOOP_NESTING_LIMIT, at),
            Mistake::UnknownVariable { name: Name { text, span }, similar, in_prototype, is_function } => {
                let unknown =
                    Diagnostic::new(format!("unknown variable `{text}`"), span, "nothing binds it here");
                match in_prototype {
                    Some(param) => unknown
                        .also(param, "this earlier prototype has the name")
                        .hint(Some("a `def` sees only its own parameters; a prototype fixes only how many")),
                    None if is_function => {
                        unknown.hint(Some(format!("to call the function, write `{text}(...)`")))
                    }
                    None => unknown.hint(did_you_mean(similar)),
                }
            }
            Mistake::UnknownFunction { name, similar } => unknown_function(name, similar),
            Mistake::Redefined { name, first } => {
                let shown = symbol_of(&name.text).map_or(name.text.to_string(), String::from);
                duplicate(format!("`{shown}` is already defined"), name.span, first)
            }
            Mistake::PrototypesDisagree { first, again } => {
                let [declared, now] = [&first, &again].map(|it| counted(it.params.len(), "parameter"));
                let headline = format!("`{}` was declared with {declared}", first.name.text);
                Diagnostic::new(headline, again.span, format!("but this has {now}"))
                    .also(first.span, format!("declared here with {declared}"))
            }
            Mistake::ArgumentCount { name, given, prototype, taken } => {
                let headline = format!("`{}` takes {}", name.text, counted(taken, "argument"));
                Diagnostic::new(headline, name.span, format!("it is given {given}"))
                    .also(prototype, "declared here")
            }
            Mistake::NotAVariable { at, is_chain } => {
                Diagnostic::new("cannot assign to anything but a variable", at, "this is on the left of `=`")
                    .hint(is_chain.then_some("`=` groups to the left; write `a = (b = 1)`"))
            }
            Mistake::UndefinedExtern { name, similar } => {
                let remedy = || "give it a `def`, or compile the program with `--link OBJECT`".into();
                let headline = format!("undefined function `{}`", name.text);
                Diagnostic::new(
                    headline,
                    name.span,
                    "this is called, but no `def`, libm or linked object defines it",
                )
                .hint(Some(did_you_mean(similar).unwrap_or_else(remedy)))
            }
            Mistake::ExternArity { prototype: Prototype { name, params, span, .. }, arity } => {
                let headline = format!("`{}` takes {}", name.text, counted(arity, "argument"));
                Diagnostic::new(headline, span, format!("but it is declared with {}", params.len()))
            }
        }
    }
}

fn too_deep(what: &str, limit: u32, at: Span) -> Diagnostic {
    Diagnostic::new(format!("{what} nest more than {limit} deep"), at, "the limit is reached here")
        .hint(Some("move part of the expression into a `def`"))
}

fn expected(wanted: Token, found: Token, spelling: Name, opener: Option<Name>) -> Diagnostic {
    let label = format!("expected {}", wanted.description());
    let headline = match found {
        Token::EndOfFile => format!("{label}, but the program ends"),
        _ => format!("{label}, but found `{}`", abridged(&spelling.text)),
    };
    let hint = match (wanted, found) {
        (_, Token::Operator('_')) => Some("a name has only letters and digits"),
        (Token::Name, _) if spelling.text.starts_with(char::is_alphabetic) => {
            Some("a keyword cannot be a name")
        }
        (Token::Else, _) => Some("an `if` has a value either way, so it needs both branches"),
        (Token::Comma | Token::EQUALS, _) => {
            Some("a loop has the form `for i = start, condition, step in body`")
        }
        _ => None,
    };
    let diagnostic = Diagnostic::new(headline, spelling.span, label).hint(hint);
    match opener {
        Some(opener) => diagnostic.also(opener.span, format!("to go with this `{}`", opener.text)),
        None => diagnostic,
    }
}

fn unknown_function(Name { text, span }: Name, similar: Option<SmolStr>) -> Diagnostic {
    let Some(symbol) = symbol_of(&text) else {
        let declare =
            || format!("a function that is defined later, or in C, needs an `extern {text}(...)` first");
        return Diagnostic::new(
            format!("unknown function `{text}`"),
            span,
            "nothing before this declares it",
        )
        .hint(Some(did_you_mean(similar).unwrap_or_else(declare)));
    };
    let hint = match text.as_str() {
        "unary-" => "negation is not built in; write `0 - x`, or `def unary-(x) 0 - x;`",
        "binary>" => "define it with `def binary> 10 (a b) b < a;`",
        "binary_" => "a name has only letters and digits",
        _ => "the built-in operators are the binary `=`, `<`, `+`, `-` and `*`",
    };
    Diagnostic::new(
        format!("unknown operator `{symbol}`"),
        span,
        format!("no `def {text}` comes before this"),
    )
    .hint(Some(hint))
}

/// `1 argument`, `2 arguments`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
