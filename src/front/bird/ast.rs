//! Bird's syntax tree. Nodes live in arenas, and what is known about them in tables keyed by their ids.

use la_arena::{Arena, ArenaMap, Idx};
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use crate::anf::Span;
pub use crate::front::Name;

pub type ExprId = Idx<Expr>;
pub type FunctionId = Idx<Function>;
/// A variable: one parameter, or the name of one `let`.
pub type BindingId = Idx<Name>;

#[derive(Clone, Debug)]
pub struct Program {
    pub syntax: Syntax,
    /// Every `def` and `fun` in source order, which is how closures are numbered.
    pub functions: Arena<Function>,
    pub main: ExprId,
    pub exprs: Arena<Expr>,
    pub bindings: Arena<Name>,
    /// Parentheses around an expression are not part of its span.
    pub spans: ArenaMap<ExprId, Span>,
    /// What each [`Expr::Name`] refers to.
    pub meanings: ArenaMap<ExprId, Meaning>,
    /// For each `fun`, the variables of enclosing functions that it uses, in order of first use.
    pub captures: ArenaMap<FunctionId, Vec<Capture>>,
    /// In the REPL, what each `let` with no `in` was given.
    pub kept: ArenaMap<BindingId, ExprId>,
}

/// How functions are defined and called. The first `def` decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `def f x y = ... end` and `f 1 2`.
    Curried,
    /// `def f(x, y) ... end` and `f(1, 2)`, where functions are not values.
    Parenthesised,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// A `def` has one; a `fun` does not.
    pub name: Option<Name>,
    pub params: Vec<BindingId>,
    pub body: ExprId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Integer(i64),
    Boolean(bool),
    Name(SmolStr),
    Input,
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    Send {
        channel: ExprId,
        value: ExprId,
    },
    Let {
        binding: BindingId,
        value: ExprId,
        body: ExprId,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Fun(FunctionId),
    /// `callee a b`, or `(callee a) b`. There is at least one argument.
    Apply {
        callee: ExprId,
        args: Vec<ExprId>,
    },
    /// `callee(a, b)` in the parenthesised syntax, where the callee is the name of a `def`.
    Call {
        callee: ExprId,
        args: Vec<ExprId>,
    },
    Tuple(Vec<ExprId>),
    Record(Vec<(Name, ExprId)>),
    /// `tuple[index]`, or with a value to store, `tuple[index] := value`.
    Element {
        tuple: ExprId,
        index: ExprId,
        store: Option<ExprId>,
    },
    /// `record.field`, or with a value to store, `record.field := value`.
    Field {
        record: ExprId,
        field: Name,
        store: Option<ExprId>,
    },
    /// Stands in for what the parser could not read. A checked program's tree has none.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    After,
    Before,
    Print,
    IsInt,
    IsBool,
    IsTuple,
    Sleep,
    Parallel,
    Receive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Less,
    Greater,
    Equal,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Variable(BindingId, Slot),
    Def(FunctionId),
    /// One of [`Program::kept`].
    Kept(BindingId),
}

/// Where a function finds a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Among its own: its parameters, then the `let`s whose bodies enclose the use, outermost first.
    Local(u32),
    /// Among its [`Program::captures`].
    Captured(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub binding: BindingId,
    /// Where the function that encloses the `fun` finds it.
    pub from: Slot,
}

/// What follows the `def`s in an entry of the REPL.
#[derive(Clone, Copy)]
pub enum Action {
    Evaluate(ExprId),
    /// Evaluate the expression, and keep its value for the binding.
    Keep(BindingId, ExprId),
}

impl Action {
    pub fn expr(self) -> ExprId {
        let (Action::Evaluate(expr) | Action::Keep(_, expr)) = self;
        expr
    }
}

impl Program {
    /// It has only the one [`Expr::Missing`], which stands as its main expression.
    pub fn empty(syntax: Syntax) -> Program {
        Program::with_room(syntax, 1)
    }

    /// Empty likewise, but with room for so many expressions.
    pub fn with_room(syntax: Syntax, expressions: usize) -> Program {
        let mut exprs = Arena::with_capacity(expressions);
        let main = exprs.alloc(Expr::Missing);
        let spans = ArenaMap::from_iter([(main, Span::default())]);
        let (functions, bindings, meanings, captures, kept) = Default::default();
        Program { syntax, functions, main, exprs, bindings, spans, meanings, captures, kept }
    }

    /// The `def`s with their names, in source order.
    pub fn defs(&self) -> impl Iterator<Item = (FunctionId, &Name)> {
        self.defs_from(0)
    }

    /// Likewise, from the function with this number on.
    pub fn defs_from(&self, first: usize) -> impl Iterator<Item = (FunctionId, &Name)> {
        let ids =
            (first as u32..self.functions.len() as u32).map(|number| FunctionId::from_raw(number.into()));
        ids.filter_map(|id| Some((id, self.functions[id].name.as_ref()?)))
    }

    /// The `def` that `expr` names, if it is the name of one.
    pub fn def_named_by(&self, expr: ExprId) -> Option<FunctionId> {
        self.meanings.get(expr)?.def()
    }

    /// The expressions directly inside `expr`, in source order.
    pub fn children(&self, expr: ExprId) -> SmallVec<[ExprId; 4]> {
        match &self.exprs[expr] {
            Expr::Integer(_) | Expr::Boolean(_) | Expr::Name(_) | Expr::Input | Expr::Missing => smallvec![],
            Expr::Unary(_, operand) => smallvec![*operand],
            Expr::Binary(_, left, right) => smallvec![*left, *right],
            Expr::Send { channel, value } => smallvec![*channel, *value],
            Expr::Let { value, body, .. } => smallvec![*value, *body],
            Expr::If { condition, then, otherwise } => smallvec![*condition, *then, *otherwise],
            Expr::Fun(function) => smallvec![self.functions[*function].body],
            Expr::Apply { callee, args } | Expr::Call { callee, args } => {
                [callee].into_iter().chain(args).copied().collect()
            }
            Expr::Tuple(elements) => elements.iter().copied().collect(),
            Expr::Record(fields) => fields.iter().map(|&(_, value)| value).collect(),
            Expr::Element { tuple, index, store } => [*tuple, *index].into_iter().chain(*store).collect(),
            Expr::Field { record, store, .. } => [*record].into_iter().chain(*store).collect(),
        }
    }
}

impl Meaning {
    pub fn def(self) -> Option<FunctionId> {
        if let Meaning::Def(def) = self { Some(def) } else { None }
    }
}

impl Function {
    /// What a stack trace calls it.
    pub fn title(&self) -> &str {
        self.name.as_ref().map_or("fun", |name| &name.text)
    }
}

impl Unary {
    pub fn spelling(self) -> &'static str {
        match self {
            Unary::Negate => "-",
            Unary::After => "after",
            Unary::Before => "before",
            Unary::Print => "print",
            Unary::IsInt => "isint",
            Unary::IsBool => "isbool",
            Unary::IsTuple => "istuple",
            Unary::Sleep => "sleep",
            Unary::Parallel => "parallel",
            Unary::Receive => "receive",
        }
    }
}

impl Binary {
    pub fn spelling(self) -> &'static str {
        match self {
            Binary::Or => "||",
            Binary::And => "&&",
            Binary::Less => "<",
            Binary::Greater => ">",
            Binary::Equal => "=",
            Binary::Add => "+",
            Binary::Subtract => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
            Binary::Remainder => "%",
        }
    }

    /// The higher it is, the tighter the operator binds.
    pub fn precedence(self) -> u8 {
        match self {
            Binary::Or => 1,
            Binary::And => 2,
            Binary::Less | Binary::Greater | Binary::Equal => 3,
            Binary::Add | Binary::Subtract => 4,
            Binary::Multiply | Binary::Divide | Binary::Remainder => 5,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Binary::Less | Binary::Greater | Binary::Equal)
    }
}
