//! The type of each operation: the representations of its operands and of its results.

use crate::anf::spelling::{REPS, comma_separated, word};
use crate::anf::{Atom, BinaryOp, Callee, Op, Place, Rep, Tables, Test, Var, VectorOp, libm};
use crate::ir::{Function, Program};

use Rep::{Bool, F64, I32, I32x8, I64, Value};

/// A message lists no more representations than this.
const LONGEST_LIST: usize = 12;

pub struct Signature {
    pub operands: Vec<Rep>,
    pub results: Vec<Rep>,
}

/// Where `op` takes any representation, or any number of operands, those that it is `given` decide. The error goes
/// after the operation's name.
pub fn signature(program: &Program, op: Op, args: &[Atom], given: &[Rep]) -> Result<Signature, String> {
    let tables = &program.tables;
    // That of the two operands which must agree.
    let common = given.get(usize::from(op == Op::Select)).copied().unwrap_or(Value);
    let last = given.last().copied().unwrap_or(Value);
    let (operands, results) = match op {
        Op::Vector(op) => vector_signature(op, args)?,
        Op::HasVectors => (vec![], vec![Bool]),
        Op::Load(Place::Item(I32x8)) => (vec![Value, I32], vec![I32x8]),
        Op::Store(Place::Item(I32x8), _) => (vec![Value, I32, I32x8], vec![]),
        _ if given.contains(&I32x8) => return Err(cannot_take(I32x8)),
        Op::Binary(BinaryOp::ExactDiv)
            if args.get(1).and_then(|divisor| divisor.as_power_of_two()).is_none() =>
        {
            return Err("needs a constant power of two as its divisor".into());
        }
        Op::Binary(op) if !is_defined_for(op, common) => return Err(cannot_take(common)),
        Op::Binary(_) => (vec![common, common], vec![common]),
        Op::Compare(_) => (vec![common, common], vec![Bool]),
        Op::Unary(_) => (vec![F64], vec![F64]),
        Op::Libm(function) => {
            let arity = libm::arity(&tables.externs[function].name).ok_or("names no function of libm")?;
            (vec![F64; arity], vec![F64])
        }
        Op::Not => (vec![Bool], vec![Bool]),
        Op::Select if common == F64 => return Err(cannot_take(common)),
        Op::Select => (vec![Bool, common, common], vec![common]),
        Op::FromBool(rep) => (vec![Bool], vec![rep]),
        // The back end needs several steps for these, and a `bool` has only one.
        Op::Is(Test::Closure | Test::HasField(_)) => {
            return Err("does not exist; this test can only be checked".into());
        }
        Op::Check(Test::Shape(_)) => return Err("does not exist; branch on `is_shape` instead".into()),
        Op::Is(test) => (test_operands(test, common)?, vec![Bool]),
        Op::Check(test) => (test_operands(test, common)?, vec![]),
        Op::New(shape) => match tables.shapes[shape].field_count() {
            count if count == given.len() => (tables.field_reps(shape), vec![Value]),
            count => return Err(format!("takes {count} fields, but is given {}", given.len())),
        },
        Op::NewArray(rep) => {
            storable(rep)?;
            (vec![I32], vec![Value])
        }
        Op::Length | Op::ParseInt => (vec![Value], vec![I32]),
        Op::Load(place) => (place_operands(place), vec![contents(place, tables)?]),
        Op::Store(Place::Capture(_), _) => return Err("does not exist; a capture never changes".into()),
        Op::Store(place, _) => ([place_operands(place), vec![contents(place, tables)?]].concat(), vec![]),
        Op::StackFrames => (vec![], vec![I64]),
        Op::Arity => (vec![Value], vec![I64]),
        Op::Partial | Op::Connect => (vec![Value, Value], vec![Value]),
        Op::Call(Callee::Function(callee)) => {
            let callee = program.functions.get(callee).ok_or("calls a function that has been removed")?;
            (reps_of(callee, callee.params()), callee.results.clone())
        }
        Op::Concat | Op::Call(Callee::Apply | Callee::Closure) => {
            (vec![Value; given.len().max(2)], vec![Value])
        }
        Op::Call(Callee::Method(selector)) => {
            ([&[Value], given.get(1..).unwrap_or(&[])].concat(), vec![tables.selectors[selector].result])
        }
        Op::Call(Callee::Extern(_)) => (vec![F64; given.len()], vec![F64]),
        Op::Print if last != Value => {
            return Err(format!("{}; `display` writes those", cannot_take(last)));
        }
        Op::Print | Op::Sleep => (vec![Value], vec![]),
        Op::Display => (vec![last], vec![]),
        Op::PutByte => (vec![F64], vec![]),
        Op::Input | Op::Arguments | Op::Pipe => (vec![], vec![Value]),
        Op::Fork => (vec![], vec![Bool]),
        Op::Read => (vec![Value], vec![Value]),
        Op::Write => (vec![Value, last], vec![]),
        Op::ForkDepth => (vec![I32], vec![I32]),
        Op::ClaimCore => (vec![I32, I32], vec![Bool]),
        Op::AwaitWorker => (vec![Value], vec![Bool]),
    };
    Ok(Signature { operands, results })
}

fn vector_signature(op: VectorOp, args: &[Atom]) -> Result<(Vec<Rep>, Vec<Rep>), String> {
    Ok(match op {
        VectorOp::Binary(BinaryOp::Div) if !matches!(args, &[_, Atom::I32x8(divisor)] if divisor != 0) => {
            return Err("needs a constant other than 0 as its divisor".into());
        }
        VectorOp::Splat => (vec![I32], vec![I32x8]),
        VectorOp::Lanes => (vec![], vec![I32x8]),
        VectorOp::Binary(_) | VectorOp::Compare(_) => (vec![I32x8; 2], vec![I32x8]),
        VectorOp::Select => (vec![I32x8; 3], vec![I32x8]),
        VectorOp::Reduce(_) => (vec![I32x8], vec![I32]),
        VectorOp::Leave => (vec![], vec![]),
    })
}

fn is_defined_for(op: BinaryOp, rep: Rep) -> bool {
    match rep {
        _ if matches!(op, BinaryOp::Min | BinaryOp::Max) => rep == I32,
        I32x8 => false,
        Value | I32 => true,
        // Dividing the least of them by -1 would trap.
        I64 => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
        F64 => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div),
        Bool => matches!(op, BinaryOp::And | BinaryOp::Or),
    }
}

fn test_operands(test: Test, first: Rep) -> Result<Vec<Rep>, String> {
    Ok(match test {
        Test::HasElement(_) => vec![Value, Value],
        Test::HasItem => vec![Value, I32],
        Test::NonZero if matches!(first, F64 | Bool) => return Err(cannot_take(first)),
        Test::NonZero => vec![first],
        Test::NonNegative => vec![I32],
        Test::HasRoom => vec![I64],
        _ => vec![Value],
    })
}

fn place_operands(place: Place) -> Vec<Rep> {
    match place {
        Place::Element(_) => vec![Value, Value],
        Place::Field(..) | Place::Capture(_) => vec![Value],
        Place::Item(_) => vec![Value, I32],
        Place::Global(_) => vec![],
    }
}

fn contents(place: Place, tables: &Tables) -> Result<Rep, String> {
    match place {
        Place::Element(_) | Place::Capture(_) => Ok(Value),
        Place::Field(field, _) => storable(tables.fields[field].rep),
        Place::Item(rep) => storable(rep),
        Place::Global(global) => storable(tables.globals[global].rep),
    }
}

fn storable(rep: Rep) -> Result<Rep, String> {
    if rep.is_storable() { Ok(rep) } else { Err(format!("cannot keep an {} in memory", word(REPS, rep))) }
}

fn cannot_take(rep: Rep) -> String {
    format!("cannot take operands of representation {}", word(REPS, rep))
}

pub fn reps_of(function: &Function, vars: &[Var]) -> Vec<Rep> {
    vars.iter().map(|&var| function.vars[var].rep).collect()
}

/// The error reads like "takes (value), but is given (bool)".
pub fn same_reps(expects: &str, expected: &[Rep], has: &str, found: &[Rep]) -> Result<(), String> {
    if found == expected {
        Ok(())
    } else {
        Err(format!("{expects} {}, but {has} {}", listed(expected), listed(found)))
    }
}

fn listed(reps: &[Rep]) -> String {
    let words = comma_separated(reps.iter().take(LONGEST_LIST).map(|&rep| word(REPS, rep).to_owned()));
    match reps.len() {
        0 => "nothing".into(),
        1..=LONGEST_LIST => format!("({words})"),
        count => format!("({words}, ... {count} in all)"),
    }
}
