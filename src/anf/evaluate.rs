//! Constant evaluation: what the pure operations compute from constants. Constant folding rests on this.

use super::{Atom, BinaryOp, Op, Rep, Test};

/// The result of `op`, if it is arithmetic or logic and its operands are constants that it is defined for.
pub fn evaluate(op: Op, args: &[Atom]) -> Option<Atom> {
    if args.iter().any(|arg| !arg.is_constant()) {
        return None;
    }
    Some(match (op, args) {
        (Op::Binary(op), &[Atom::F64(a), Atom::F64(b)]) => {
            Atom::double(double_arithmetic(op, f64::from_bits(a), f64::from_bits(b))?)
        }
        (Op::Binary(op), &[a, b]) => {
            let number = integer_arithmetic(op, a.as_integer()?, b.as_integer()?)?;
            Atom::integer(a.rep(&Default::default()), number)
        }
        (Op::Compare(comparison), &[a, b]) => Atom::Bool(comparison.holds(match (a, b) {
            (Atom::F64(a), Atom::F64(b)) => f64::from_bits(a).partial_cmp(&f64::from_bits(b)),
            _ => Some(a.cmp(&b)),
        })),
        (Op::Not, &[Atom::Bool(truth)]) => Atom::Bool(!truth),
        (Op::FromBool(Rep::Value), &[Atom::Bool(truth)]) => Atom::Boolean(truth),
        (Op::FromBool(rep), &[Atom::Bool(truth)]) => Atom::integer(rep, truth.into()),
        (Op::Is(Test::NonZero), &[a]) => Atom::Bool(a.as_integer()? != 0),
        (Op::Is(Test::NonNegative), &[a]) => Atom::Bool(a.as_integer()? >= 0),
        _ => return None,
    })
}

fn integer_arithmetic(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    match op {
        BinaryOp::Add => Some(a.wrapping_add(b)),
        BinaryOp::Sub => Some(a.wrapping_sub(b)),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::Div | BinaryOp::ExactDiv => a.checked_div(b),
        BinaryOp::Rem => a.checked_rem(b),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Min => Some(a.min(b)),
        BinaryOp::Max => Some(a.max(b)),
    }
}

#[inline]
pub fn double_arithmetic(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a * b),
        BinaryOp::Div => Some(a / b),
        _ => None,
    }
}
