//! The course's levels of Bird, as sets of features, and the check that a program keeps to one.

use std::fmt;
use std::str::FromStr;

use super::ast::{Binary, Expr, Syntax, Unary};
use super::parser;
use crate::anf::{Source, Span};
use crate::front::Diagnostic;
use crate::front::limits::Findings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Auklet,
    Bluebird,
    Cardinal,
    Dove,
    Eagle,
    Falcon,
    Finch,
    Gull,
    Hoopoe,
    Lorikeet,
    Hatch,
}

/// What a level may add to integers, their arithmetic and `let`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Feature {
    /// `true`, `false`, `if`, comparisons, `&&`, `||`, `isint` and `isbool`
    Booleans,
    /// `print`
    Print,
    /// Run-time errors
    #[cfg_attr(feature = "cli", value(alias = "faults", alias = "checks"))]
    Errors,
    /// `def`
    Functions,
    /// The syntax `def f(x, y)` and `f(1, 2)`
    Parenthesised,
    /// Tuples, indexing and `istuple`
    Tuples,
    /// Curried functions as values
    Closures,
    /// `fun`
    #[cfg_attr(feature = "cli", value(alias = "lambdas"))]
    Fun,
    /// `:=`
    Mutation,
    /// Garbage collection
    Gc,
    /// Calls in tail position take no stack
    TailCalls,
    /// `sleep`, `parallel`, `send` and `receive`
    #[cfg_attr(feature = "cli", value(alias = "parallel"))]
    Processes,
    /// `/` and `%`
    Division,
    /// Unary `-`
    Negation,
    /// Records
    Records,
    /// `input()`
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(u32);

/// One or more levels, written `falcon,gull`. Together they have what any of them has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Levels(Vec<Level>);

impl Level {
    const ALL: [Level; 11] = {
        use Level::*;
        [Auklet, Bluebird, Cardinal, Dove, Eagle, Falcon, Finch, Gull, Hoopoe, Lorikeet, Hatch]
    };

    pub fn first_with(wanted: Features) -> Option<Level> {
        Level::ALL.into_iter().find(|level| level.features().includes(wanted))
    }

    pub fn features(self) -> Features {
        use Feature::*;
        match self {
            Level::Auklet => Features::NONE,
            Level::Bluebird => Level::Auklet.features().with(&[Booleans]),
            Level::Cardinal => Level::Bluebird.features().with(&[Print, Errors]),
            Level::Dove => Level::Cardinal.features().with(&[Functions, Parenthesised]),
            Level::Eagle => Level::Dove.features().with(&[Tuples]),
            Level::Falcon => Level::Eagle.features().without(&[Parenthesised]).with(&[Closures]),
            Level::Finch => Level::Falcon.features().with(&[Fun]),
            Level::Gull => Level::Falcon.features().with(&[Mutation, Gc]),
            Level::Hoopoe => Level::Falcon.features().with(&[TailCalls]),
            Level::Lorikeet => Level::Falcon.features().with(&[Processes]),
            Level::Hatch => Level::Finch.features().with(&[
                Parenthesised,
                Mutation,
                Gc,
                TailCalls,
                Processes,
                Division,
                Negation,
                Records,
                Input,
            ]),
        }
    }
}

impl Features {
    pub const NONE: Features = Features(0);

    pub fn with(self, more: &[Feature]) -> Features {
        Features(more.iter().fold(self.0, |bits, &feature| bits | 1 << feature as u32))
    }

    pub fn without(self, dropped: &[Feature]) -> Features {
        Features(self.0 & !Features(0).with(dropped).0)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.has_all(&[feature])
    }

    pub fn has_all(self, wanted: &[Feature]) -> bool {
        self.with(wanted) == self
    }

    pub fn includes(self, other: Features) -> bool {
        other.0 & !self.0 == 0
    }
}

impl Levels {
    pub fn features(&self) -> Features {
        Features(self.0.iter().fold(0, |bits, level| bits | level.features().0))
    }

    /// The labs that none of the others builds on. Of `falcon,gull,hoopoe`, those are the last two.
    pub fn latest(&self) -> Vec<Level> {
        let on_falcon = [Level::Finch, Level::Gull, Level::Hoopoe, Level::Lorikeet];
        match self.0.iter().max() {
            Some(&last) if last <= Level::Falcon => vec![last],
            last => on_falcon
                .into_iter()
                .filter(|lab| last == Some(&Level::Hatch) || self.0.contains(lab))
                .collect(),
        }
    }
}

impl From<Level> for Levels {
    fn from(level: Level) -> Levels {
        Levels(vec![level])
    }
}

impl FromStr for Levels {
    type Err = String;

    fn from_str(text: &str) -> Result<Levels, String> {
        let level = |name: &str| {
            let known =
                Level::ALL.into_iter().find(|level| level.to_string().eq_ignore_ascii_case(name.trim()));
            known.ok_or_else(|| format!("the levels are {:#}", Levels(Level::ALL.into())))
        };
        text.split(',').map(level).collect::<Result<_, _>>().map(Levels)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The alternate form has a space after each comma.
impl fmt::Display for Levels {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let separator = if out.alternate() { ", " } else { "," };
        out.write_str(&Vec::from_iter(self.0.iter().map(Level::to_string)).join(separator))
    }
}

/// The syntax in `source` that `levels` lack, in source order. Other mistakes are left to [`super::check`].
pub fn beyond(levels: &Levels, source: &Source) -> Vec<Diagnostic> {
    let features = levels.features();
    let lacking = uses(source).into_iter().filter(|((feature, _), _)| !features.has(*feature));
    let findings: Findings =
        lacking.map(|((feature, syntax), at)| lack(levels, feature, &syntax, at)).collect();
    findings.in_source_order()
}

/// The features whose syntax `source` has.
pub fn needs(source: &Source) -> Features {
    let needs =
        Features::NONE.with(&Vec::from_iter(uses(source).into_iter().map(|((feature, _), _)| feature)));
    let has_functions = needs.has(Feature::Closures) || needs.has(Feature::Parenthesised);
    if has_functions { needs.with(&[Feature::Functions]) } else { needs }
}

/// Each use of a feature: what to call its syntax, and where it is.
fn uses(source: &Source) -> Vec<((Feature, String), Span)> {
    let (program, _) = parser::parse(source.text());
    let def = match program.syntax {
        Syntax::Curried => (Feature::Closures, "curried `def`".to_owned()),
        Syntax::Parenthesised => (Feature::Parenthesised, "`def` with parentheses".to_owned()),
    };
    let defs = program.defs().map(|(_, name)| (def.clone(), name.span));
    let exprs = program.exprs.iter().filter_map(|(id, expr)| Some((need(expr)?, program.spans[id])));
    defs.chain(exprs).collect()
}

/// The feature that `expr` itself needs, and what to call its syntax.
fn need(expr: &Expr) -> Option<(Feature, String)> {
    let quoted = |feature, spelling: &str| Some((feature, format!("`{spelling}`")));
    let named = |feature, name: &str| Some((feature, name.to_owned()));
    match *expr {
        Expr::Integer(..0) | Expr::Unary(Unary::Negate, _) => named(Feature::Negation, "unary `-`"),
        Expr::Integer(_) | Expr::Name(_) | Expr::Let { .. } | Expr::Missing => None,
        Expr::Boolean(_) => named(Feature::Booleans, "booleans"),
        Expr::If { .. } => quoted(Feature::Booleans, "if"),
        Expr::Unary(operator, _) => match operator {
            Unary::Negate | Unary::After | Unary::Before => None,
            Unary::IsInt | Unary::IsBool => quoted(Feature::Booleans, operator.spelling()),
            Unary::Print => quoted(Feature::Print, operator.spelling()),
            Unary::IsTuple => quoted(Feature::Tuples, operator.spelling()),
            Unary::Sleep | Unary::Parallel | Unary::Receive => {
                quoted(Feature::Processes, operator.spelling())
            }
        },
        Expr::Binary(operator, ..) => match operator {
            Binary::Add | Binary::Subtract | Binary::Multiply => None,
            Binary::Divide | Binary::Remainder => quoted(Feature::Division, operator.spelling()),
            _ => quoted(Feature::Booleans, operator.spelling()),
        },
        Expr::Call { .. } => named(Feature::Parenthesised, "calls with parentheses"),
        Expr::Apply { .. } => named(Feature::Closures, "curried application"),
        Expr::Fun(_) => quoted(Feature::Fun, "fun"),
        Expr::Tuple(_) => named(Feature::Tuples, "tuples"),
        Expr::Element { store: None, .. } => named(Feature::Tuples, "indexing"),
        Expr::Element { store: Some(_), .. } => quoted(Feature::Mutation, ":="),
        Expr::Send { .. } => quoted(Feature::Processes, "send"),
        Expr::Record(_) | Expr::Field { .. } => named(Feature::Records, "records"),
        Expr::Input => quoted(Feature::Input, "input()"),
    }
}

fn lack(levels: &Levels, feature: Feature, syntax: &str, at: Span) -> Diagnostic {
    let first = Level::first_with(Features::NONE.with(&[feature]));
    let hint = match feature {
        Feature::Negation => Some("write `0 - e`"),
        Feature::Parenthesised => Some("from falcon on, write `def f x y = ... end` and `f 1 2`"),
        Feature::Closures => Some("in dove and eagle, write `def f(x, y) ... end` and `f(1, 2)`"),
        _ => None,
    };
    let label = format!("this comes with {}", first.unwrap_or(Level::Hatch));
    Diagnostic::new(format!("level {levels} has no {syntax}"), at, label).hint(hint)
}
