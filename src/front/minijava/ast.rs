//! The syntax tree, as the parser leaves it. Nodes live in arenas, and the parts of a node come
//! before it there. What names mean and what types things have is kept in tables beside the tree.

use std::ops::Range;

use la_arena::{Arena, Idx};

use crate::anf::{BinaryOp, Comparison, Op, Span};
pub use crate::front::Name;

pub type ClassId = Idx<Class>;
pub type MethodId = Idx<Method>;
/// The declaration of a field, a parameter or a local.
pub type VariableId = Idx<Name>;
pub type StmtId = Idx<Stmt>;
pub type ExprId = Idx<Expr>;

#[derive(Debug, Default)]
pub struct Tree {
    pub classes: Arena<Class>,
    pub methods: Arena<Method>,
    pub variables: Arena<Name>,
    pub stmts: Arena<Stmt>,
    pub exprs: Arena<Expr>,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub extends: Option<Name>,
    /// Only the main class has these.
    pub statics: Vec<Declaration>,
    pub fields: Vec<Typed>,
    pub methods: Vec<MethodId>,
}

#[derive(Debug)]
pub struct Method {
    pub name: Name,
    pub is_static: bool,
    /// `None` for `main`.
    pub result: Option<TypeName>,
    pub params: Vec<Typed>,
    pub body: Vec<StmtId>,
    pub closing_brace: Span,
}

/// A parameter or an instance field.
#[derive(Debug)]
pub struct Typed {
    pub ty: TypeName,
    pub variable: VariableId,
}

/// Locals or static fields: `int a = 1, b;`.
#[derive(Debug)]
pub struct Declaration {
    pub ty: TypeName,
    pub variables: Vec<(VariableId, Option<Assigned>)>,
}

/// `= value`.
#[derive(Clone, Copy, Debug)]
pub struct Assigned {
    pub equals: Span,
    pub value: ExprId,
}

#[derive(Debug)]
pub struct TypeName {
    /// `int`, `boolean`, `String` or a class.
    pub base: Name,
    pub dimensions: u32,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// The keyword that it starts with, or else the whole of it.
    pub at: Span,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Block(Vec<StmtId>),
    Declare(Declaration),
    /// A call, whose result is dropped.
    Evaluate(ExprId),
    /// To a variable or an index.
    Assign(ExprId, Assigned),
    Return(ExprId),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: StmtId,
    },
    While {
        condition: ExprId,
        body: StmtId,
    },
    Print {
        value: ExprId,
        ends_line: bool,
    },
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// The token at which a fault is reported: the operator, the `[`, the method's name.
    pub at: Span,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Int(IntLiteral),
    Boolean(bool),
    Text(String),
    Variable(Name),
    This,
    Parenthesised(ExprId),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    Index {
        array: ExprId,
        index: ExprId,
    },
    Length(ExprId),
    Call {
        receiver: Option<ExprId>,
        method: Name,
        args: Vec<ExprId>,
    },
    ParseInt(ExprId),
    New(Name),
    /// The type has a dimension for each size.
    NewArray(TypeName, Vec<ExprId>),
}

/// A bad literal is a type violation, not a syntax error, so the tree has room for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntLiteral {
    Valid(i32),
    /// 2147483648, which is valid only after a minus sign.
    MagnitudeOfMin,
    TooLarge,
    NotOctal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Plus,
    Minus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Tree {
    pub fn main_class(&self) -> ClassId {
        ClassId::from_raw(0.into())
    }

    pub fn add_stmt(&mut self, kind: StmtKind, whole: Range<usize>) -> StmtId {
        let length = match kind {
            StmtKind::If { .. } => "if".len(),
            StmtKind::While { .. } => "while".len(),
            StmtKind::Return(_) => "return".len(),
            StmtKind::Print { .. } => "System".len(),
            _ => whole.len(),
        };
        self.stmts.alloc(Stmt { kind, at: (whole.start..whole.start + length).into(), span: whole.into() })
    }

    pub fn add_use(&mut self, variable: Name) -> ExprId {
        let span = variable.span;
        self.add_expr(ExprKind::Variable(variable), span, span)
    }

    pub fn add_expr(&mut self, kind: ExprKind, at: Span, span: impl Into<Span>) -> ExprId {
        self.exprs.alloc(Expr { kind, at, span: span.into() })
    }

    /// Folds the sign into `-2147483648`, whose digits alone are no `int`.
    pub fn add_unary(&mut self, operator: Unary, at: Span, operand: ExprId) -> ExprId {
        let span = at.to(self.exprs[operand].span);
        match (operator, &mut self.exprs[operand]) {
            (Unary::Minus, literal @ Expr { kind: ExprKind::Int(IntLiteral::MagnitudeOfMin), .. }) => {
                *literal = Expr { kind: ExprKind::Int(IntLiteral::Valid(i32::MIN)), at, span };
                operand
            }
            _ => self.add_expr(ExprKind::Unary(operator, operand), at, span),
        }
    }
}

impl StmtKind {
    pub fn nested(&self) -> Vec<StmtId> {
        match self {
            StmtKind::Block(stmts) => stmts.clone(),
            StmtKind::If { then, otherwise, .. } => vec![*then, *otherwise],
            StmtKind::While { body, .. } => vec![*body],
            _ => Vec::new(),
        }
    }
}

impl ExprKind {
    /// In the order in which they are evaluated.
    pub fn operands(&self) -> Vec<ExprId> {
        use ExprKind::*;
        match self {
            Int(_) | Boolean(_) | Text(_) | Variable(_) | This | New(_) => Vec::new(),
            Parenthesised(operand) | Unary(_, operand) | Length(operand) | ParseInt(operand) => {
                vec![*operand]
            }
            Binary(_, first, second) | Index { array: first, index: second } => vec![*first, *second],
            Call { receiver, args, .. } => receiver.iter().chain(args).copied().collect(),
            NewArray(_, sizes) => sizes.clone(),
        }
    }
}

impl IntLiteral {
    /// A leading zero makes the digits octal, and those may fill all 32 bits, the sign's too.
    pub fn read(digits: &str) -> IntLiteral {
        let is_octal = digits.starts_with('0');
        let number =
            if is_octal { u32::from_str_radix(digits, 8).map(u32::cast_signed) } else { digits.parse() };
        match number {
            Ok(number) => IntLiteral::Valid(number),
            Err(_) if digits == "2147483648" => IntLiteral::MagnitudeOfMin,
            Err(_) if is_octal && digits.contains(['8', '9']) => IntLiteral::NotOctal,
            Err(_) => IntLiteral::TooLarge,
        }
    }
}

impl Unary {
    pub fn spelling(self) -> &'static str {
        match self {
            Unary::Not => "!",
            Unary::Plus => "+",
            Unary::Minus => "-",
        }
    }
}

impl Binary {
    pub fn spelling(self) -> &'static str {
        match self {
            Binary::Or => "||",
            Binary::And => "&&",
            Binary::Equal => "==",
            Binary::NotEqual => "!=",
            Binary::Less => "<",
            Binary::LessOrEqual => "<=",
            Binary::Greater => ">",
            Binary::GreaterOrEqual => ">=",
            Binary::Add => "+",
            Binary::Subtract => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
        }
    }

    /// What the operator does to two `int`s or two `boolean`s.
    pub fn op(self) -> Op {
        match self {
            Binary::Or => Op::Binary(BinaryOp::Or),
            Binary::And => Op::Binary(BinaryOp::And),
            Binary::Equal => Op::Compare(Comparison::Eq),
            Binary::NotEqual => Op::Compare(Comparison::Ne),
            Binary::Less => Op::Compare(Comparison::Lt),
            Binary::LessOrEqual => Op::Compare(Comparison::Le),
            Binary::Greater => Op::Compare(Comparison::Gt),
            Binary::GreaterOrEqual => Op::Compare(Comparison::Ge),
            Binary::Add => Op::Binary(BinaryOp::Add),
            Binary::Subtract => Op::Binary(BinaryOp::Sub),
            Binary::Multiply => Op::Binary(BinaryOp::Mul),
            Binary::Divide => Op::Binary(BinaryOp::Div),
        }
    }
}
