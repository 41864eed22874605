//! Kaleidoscope's syntax tree. Each item owns its nodes, so the REPL can drop one that is rejected.

use la_arena::{Arena, ArenaMap, Idx};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

pub use super::operators::Fixity;
use super::operators::Operators;
use crate::anf::Span;
use crate::front::Name;
use crate::front::speller::Speller;

pub type ItemId = Idx<Item>;
pub type ExprId = Idx<Expr>;
/// A parameter, or a name that `var` or `for` binds.
pub type VariableId = Idx<Name>;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// In source order.
    pub items: Arena<Item>,
    /// The item that speaks for each function: its `def`, or else its first `extern`.
    pub(super) functions: FxHashMap<SmolStr, ItemId>,
    pub(super) operators: Operators,
    pub(super) speller: Speller,
}

#[derive(Clone, Debug)]
pub enum Item {
    Extern(Prototype),
    Def(Prototype, Body),
    Expression(Body),
}

#[derive(Clone, Debug)]
pub struct Prototype {
    /// For an operator, the keyword and the symbol: `binary|`.
    pub name: Name,
    pub fixity: Fixity,
    pub params: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Body {
    pub root: ExprId,
    pub tree: Tree,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub exprs: Arena<Expr>,
    pub spans: ArenaMap<ExprId, Span>,
    /// The parameters come first.
    pub variables: Arena<Name>,
    /// What each [`Expr::Variable`] refers to.
    pub meanings: ArenaMap<ExprId, VariableId>,
    /// The variables that `=` stores to or `for` steps.
    pub assigned: FxHashSet<VariableId>,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Number(f64),
    Variable(SmolStr),
    Binary(Binary, ExprId, ExprId),
    /// In a checked program the target is a variable.
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// Of a function, or of an operator that the program defines.
    Call {
        callee: Name,
        args: Vec<ExprId>,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    For(Loop),
    Var {
        bindings: Vec<(VariableId, Option<ExprId>)>,
        body: ExprId,
    },
    /// Stands in for what the parser could not read. A checked program has none.
    Missing,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub variable: VariableId,
    pub start: ExprId,
    pub condition: ExprId,
    pub step: Option<ExprId>,
    pub body: ExprId,
}

/// The operators that no program can define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Less,
    Add,
    Subtract,
    Multiply,
}

impl Program {
    /// The function's `def`, or else its first `extern`.
    pub fn function(&self, name: &str) -> Option<&Item> {
        self.functions.get(name).map(|&item| &self.items[item])
    }

    pub fn prototype(&self, name: &str) -> Option<&Prototype> {
        self.function(name)?.prototype()
    }
}

impl Item {
    pub fn prototype(&self) -> Option<&Prototype> {
        match self {
            Item::Extern(prototype) | Item::Def(prototype, _) => Some(prototype),
            Item::Expression(_) => None,
        }
    }
}

impl Expr {
    /// The expressions directly inside this one, in source order.
    pub fn children(&self) -> SmallVec<[ExprId; 4]> {
        match *self {
            Expr::Number(_) | Expr::Variable(_) | Expr::Missing => smallvec![],
            Expr::Binary(_, left, right) | Expr::Assign { target: left, value: right } => {
                smallvec![left, right]
            }
            Expr::Call { ref args, .. } => args[..].into(),
            Expr::If { condition, then, otherwise } => smallvec![condition, then, otherwise],
            Expr::For(Loop { start, condition, step, body, .. }) => {
                [start, condition].into_iter().chain(step).chain([body]).collect()
            }
            Expr::Var { ref bindings, body } => {
                bindings.iter().filter_map(|&(_, value)| value).chain([body]).collect()
            }
        }
    }
}

impl Binary {
    pub fn spelled(symbol: char) -> Option<Binary> {
        [Binary::Less, Binary::Add, Binary::Subtract, Binary::Multiply]
            .into_iter()
            .find(|it| it.symbol() == symbol)
    }

    pub fn symbol(self) -> char {
        match self {
            Binary::Less => '<',
            Binary::Add => '+',
            Binary::Subtract => '-',
            Binary::Multiply => '*',
        }
    }
}
