//! Every type violation, as facts, and the words for each. A diagnostic's primary label starts at the
//! token whose line the course's format reports.

use smol_str::SmolStr;

use super::ast::{Binary, Name, Unary};
use crate::anf::Span;
use crate::front::wording::{did_you_mean, duplicate};
use crate::front::{Category, Diagnostic};

#[derive(Debug)]
pub enum Mistake {
    Unknown { kind: Kind, name: Name, similar: Option<SmolStr> },
    Duplicate { kind: Kind, name: Name, first: Span },
    HidesLocal { name: Name, outer: Span },
    Cycle { class: Name, extends: Name },
    BadOverride { name: Name, inherited: Span, flaw: BadOverride },
    ThisInMainClass { at: Span },
    IntegerOutOfRange { at: Span },
    NotOctal { at: Span },
    BadOperands { at: Span, requirement: Requirement, operands: Vec<Operand> },
    BadAssignment { at: Span, value: Operand, target: Span, wanted: String },
    BadReturn { at: Span, value: Operand, method: Span, wanted: String },
    BadArgument { name: Name, value: Operand, param: Span, wanted: String },
    WrongArgumentCount { name: Name, given: usize, method: Span, taken: usize },
    NotAnObject { name: Name, receiver: Operand },
    StaticThroughObject { name: Name, method: Span },
}

/// What a name should stand for.
#[derive(Debug)]
pub enum Kind {
    Class,
    Variable,
    Method,
    MethodOf(Name),
}

#[derive(Debug)]
pub enum BadOverride {
    Static,
    Parameters,
    Result { new: String, old: String },
}

/// What asks something of its operands.
#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    Unary(Unary),
    Binary(Binary),
    Index,
    Length,
    Sizes,
    ParseInt,
    Condition,
    Printable,
}

/// An expression, and the spelling of its type.
#[derive(Debug)]
pub struct Operand {
    pub span: Span,
    pub ty: String,
}

impl From<Mistake> for Diagnostic {
    fn from(mistake: Mistake) -> Diagnostic {
        Diagnostic { category: Category::Type, ..describe(mistake) }
    }
}

fn describe(mistake: Mistake) -> Diagnostic {
    match mistake {
        Mistake::Unknown { kind, name: Name { text, span }, similar } => match kind {
            Kind::MethodOf(class) => {
                Diagnostic::new(format!("class {} has no method {text}", class.text), span, "called here")
                    .also(class.span, "neither declares nor inherits it")
            }
            _ => Diagnostic::new(
                format!("unknown {} {text}", kind.noun()),
                span,
                "nothing in scope declares it",
            ),
        }
        .hint(did_you_mean(similar)),
        Mistake::Duplicate { kind, name, first } => {
            let hint = matches!(kind, Kind::Method).then_some("there is no overloading; rename one of them");
            duplicate(format!("duplicate {} {}", kind.noun(), name.text), name.span, first).hint(hint)
        }
        Mistake::HidesLocal { name, outer } => {
            duplicate(format!("variable {} is declared in an enclosing scope", name.text), name.span, outer)
                .hint(Some("a local may hide a field, but not another local or a parameter"))
        }
        Mistake::Cycle { class, extends } => {
            let headline = format!("class {} inherits from itself", class.text);
            Diagnostic::new(headline, extends.span, format!("this leads back to {}", class.text))
        }
        Mistake::BadOverride { name, inherited, flaw } => bad_override(name, inherited, flaw),
        Mistake::ThisInMainClass { at } => {
            Diagnostic::new("there is no `this` in the main class", at, "all of its members are static")
        }
        Mistake::IntegerOutOfRange { at } => {
            Diagnostic::new("integer literal out of range", at, "this does not fit in an `int`")
                .hint(Some(format!("integers run from {} to {}", i32::MIN, i32::MAX)))
        }
        Mistake::NotOctal { at } => {
            Diagnostic::new("invalid octal literal", at, "8 and 9 are not octal digits")
                .hint(Some("a leading zero makes a number octal; leave it out"))
        }
        Mistake::BadOperands { at, requirement, operands } => bad_operands(at, requirement, &operands),
        Mistake::BadAssignment { at, value, target, wanted } => {
            let headline = format!("cannot assign `{}` to `{wanted}`", value.ty);
            let is_array = |ty: &str| ty.ends_with(']');
            let hint = (is_array(&value.ty) && is_array(&wanted)).then_some("array types must be identical");
            Diagnostic::new(headline, at, "")
                .also(target, format!("this holds `{wanted}`"))
                .operand(&value)
                .hint(hint)
        }
        Mistake::BadReturn { at, value, method, wanted } => {
            Diagnostic::new(format!("cannot return `{}` as `{wanted}`", value.ty), at, "")
                .also(method, format!("this method returns `{wanted}`"))
                .operand(&value)
        }
        Mistake::BadArgument { name, value, param, wanted } => {
            let headline = format!("cannot pass `{}` to {} as `{wanted}`", value.ty, name.text);
            Diagnostic::new(headline, name.span, "")
                .also(param, format!("this takes `{wanted}`"))
                .operand(&value)
        }
        Mistake::WrongArgumentCount { name, given, method, taken } => {
            let headline = format!("method {} is called with the wrong number of arguments", name.text);
            Diagnostic::new(headline, name.span, format!("it is given {given}"))
                .also(method, format!("it takes {taken}"))
        }
        Mistake::NotAnObject { name, receiver } => {
            let headline = format!("type `{}` has no method {}", receiver.ty, name.text);
            let is_length = name.text == "length" && receiver.ty.ends_with(']');
            Diagnostic::new(headline, name.span, "only the program's own classes have methods")
                .operand(&receiver)
                .hint(is_length.then_some("an array's `length` takes no parentheses"))
        }
        Mistake::StaticThroughObject { name, method } => {
            Diagnostic::new(format!("method {} is static", name.text), name.span, "it is called on an object")
                .also(method, "declared here")
                .hint(Some("call it by its name alone, from the main class or a subclass"))
        }
    }
}

impl Kind {
    fn noun(&self) -> &'static str {
        match self {
            Kind::Class => "class",
            Kind::Variable => "variable",
            Kind::Method | Kind::MethodOf(_) => "method",
        }
    }
}

impl Diagnostic {
    fn operand(self, operand: &Operand) -> Diagnostic {
        self.also(operand.span, format!("this is `{}`", operand.ty))
    }
}

fn bad_override(name: Name, inherited: Span, flaw: BadOverride) -> Diagnostic {
    let (here, there, hint): (String, String, _) = match flaw {
        BadOverride::Static => {
            ("this has the same name".into(), "this is static".into(), "rename one of them")
        }
        BadOverride::Parameters => (
            "this has other parameters".into(),
            "the inherited method".into(),
            "there is no overloading, so the parameter types must be identical",
        ),
        BadOverride::Result { new, old } => (
            format!("this returns `{new}`"),
            format!("the inherited method returns `{old}`"),
            "an override returns the same type, or a subclass of it",
        ),
    };
    let headline = format!("method {} cannot override the one that it inherits", name.text);
    Diagnostic::new(headline, name.span, here).also(inherited, there).hint(Some(hint))
}

fn bad_operands(at: Span, requirement: Requirement, operands: &[Operand]) -> Diagnostic {
    let subject = match requirement {
        Requirement::Unary(operator) => format!("operator `{}`", operator.spelling()),
        Requirement::Binary(operator) => format!("operator `{}`", operator.spelling()),
        Requirement::Index => "indexing".into(),
        Requirement::Length => "`.length`".into(),
        Requirement::Sizes => "a new array".into(),
        Requirement::ParseInt => "`Integer.parseInt`".into(),
        Requirement::Condition => "a condition".into(),
        Requirement::Printable => "printing".into(),
    };
    let needs = match requirement {
        Requirement::Unary(Unary::Not) | Requirement::Condition => "a `boolean`",
        Requirement::Unary(_) => "an `int`",
        Requirement::Binary(Binary::Add) => "two `int`s or two `String`s",
        Requirement::Binary(Binary::And | Binary::Or) => "two `boolean`s",
        Requirement::Binary(Binary::Equal | Binary::NotEqual) => {
            "two of one prime type, or of related classes"
        }
        Requirement::Binary(_) => "two `int`s",
        Requirement::Index => "an array and an `int`",
        Requirement::Length => "an array",
        Requirement::Sizes => "an `int` for each size",
        Requirement::ParseInt => "a `String`",
        Requirement::Printable => "an `int`, a `boolean` or a `String`",
    };
    let has = |ty: &str| operands.iter().any(|operand| operand.ty == ty);
    let hint = match requirement {
        Requirement::Binary(Binary::Add) if has("String") => {
            Some("nothing converts to a string; print the parts in turn")
        }
        Requirement::Condition if has("int") => Some("compare the number, as in `n != 0`"),
        _ => None,
    };
    let diagnostic = Diagnostic::new(format!("{subject} needs {needs}"), at, "").hint(hint);
    operands.iter().fold(diagnostic, Diagnostic::operand)
}
