//! Finds the constant expressions of a well-typed program: those built from literals and operators alone,
//! with no division by zero. Java gives them a meaning beyond speed: they decide which statements can
//! finish, and constant strings with equal text are one object.

use la_arena::ArenaMap;

use super::ast::{Binary, ExprId, ExprKind, IntLiteral, Tree, Unary};
use crate::anf::{Atom, evaluate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// An `I32` or a `Bool`.
    Scalar(Atom),
    /// A string. Keeping the text of each part of a long sum would take quadratic room: see [`text_of`].
    Text,
}

#[derive(Default)]
pub struct Constants(ArenaMap<ExprId, Constant>);

impl Constants {
    pub fn of(tree: &Tree) -> Constants {
        let mut constants = Constants(ArenaMap::new());
        for (id, expr) in tree.exprs.iter() {
            if let Some(constant) = constants.fold(tree, &expr.kind) {
                constants.0.insert(id, constant);
            }
        }
        constants
    }

    pub fn get(&self, expr: ExprId) -> Option<Constant> {
        self.0.get(expr).copied()
    }

    pub fn truth(&self, expr: ExprId) -> Option<bool> {
        match self.get(expr)? {
            Constant::Scalar(Atom::Bool(truth)) => Some(truth),
            _ => None,
        }
    }

    fn fold(&self, tree: &Tree, expr: &ExprKind) -> Option<Constant> {
        use Constant::{Scalar, Text};
        Some(match *expr {
            ExprKind::Int(IntLiteral::Valid(number)) => Scalar(Atom::I32(number)),
            ExprKind::Boolean(truth) => Scalar(Atom::Bool(truth)),
            ExprKind::Text(_) => Text,
            ExprKind::Parenthesised(inner) | ExprKind::Unary(Unary::Plus, inner) => self.get(inner)?,
            ExprKind::Unary(_, operand) => match self.get(operand)? {
                Scalar(Atom::I32(number)) => Scalar(Atom::I32(number.wrapping_neg())),
                _ => Scalar(Atom::Bool(!self.truth(operand)?)),
            },
            ExprKind::Binary(operator, left, right) => match (self.get(left)?, self.get(right)?) {
                (Scalar(left), Scalar(right)) => Scalar(evaluate(operator.op(), &[left, right])?),
                _ if operator == Binary::Add => Text,
                _ => {
                    let are_equal = text_of(tree, left) == text_of(tree, right);
                    Scalar(Atom::Bool(are_equal == (operator == Binary::Equal)))
                }
            },
            _ => return None,
        })
    }
}

/// The text of a constant string: its literals, from left to right.
pub fn text_of(tree: &Tree, constant: ExprId) -> String {
    let mut text = String::new();
    let mut pending = vec![constant];
    while let Some(expr) = pending.pop() {
        match &tree.exprs[expr].kind {
            ExprKind::Text(literal) => text.push_str(literal),
            other => pending.extend(other.operands().into_iter().rev()),
        }
    }
    text
}
