//! How listings of ANF and of the IR write operations, atoms and declarations.
//!
//! An operation is a word, then any details in brackets, then its operands: `field[next, 2] job`.

use std::fmt::{self, Write};

use la_arena::{Arena, ArenaMap};
use smol_str::{SmolStr, format_smolstr};

use super::{
    Atom, Barrier, BinaryOp, Callee, ClosureShape, Comparison, Layout, Op, Place, Rep, Shape, ShapeId,
    Tables, Test, UnaryOp, UniqueNames, Var, Variable, VectorOp,
};

/// The operations that have no details.
pub const PLAIN_OPS: &[(Op, &str)] = &[
    (Op::Binary(BinaryOp::Add), "add"),
    (Op::Binary(BinaryOp::Sub), "sub"),
    (Op::Binary(BinaryOp::Mul), "mul"),
    (Op::Binary(BinaryOp::Div), "div"),
    (Op::Binary(BinaryOp::Rem), "rem"),
    (Op::Binary(BinaryOp::And), "and"),
    (Op::Binary(BinaryOp::Or), "or"),
    (Op::Binary(BinaryOp::ExactDiv), "exact_div"),
    (Op::Binary(BinaryOp::Min), "min"),
    (Op::Binary(BinaryOp::Max), "max"),
    (Op::Unary(UnaryOp::Sqrt), "sqrt"),
    (Op::Unary(UnaryOp::Abs), "abs"),
    (Op::Unary(UnaryOp::Floor), "floor"),
    (Op::Unary(UnaryOp::Ceil), "ceil"),
    (Op::Unary(UnaryOp::Trunc), "trunc"),
    (Op::Unary(UnaryOp::Rint), "rint"),
    (Op::Compare(Comparison::Eq), "eq"),
    (Op::Compare(Comparison::Ne), "ne"),
    (Op::Compare(Comparison::Lt), "lt"),
    (Op::Compare(Comparison::Le), "le"),
    (Op::Compare(Comparison::Gt), "gt"),
    (Op::Compare(Comparison::Ge), "ge"),
    (Op::Not, "not"),
    (Op::Select, "select"),
    (Op::FromBool(Rep::Value), "to_boolean"),
    (Op::FromBool(Rep::I64), "to_i64"),
    (Op::FromBool(Rep::I32), "to_i32"),
    (Op::FromBool(Rep::F64), "to_f64"),
    (Op::Length, "length"),
    (Op::Arity, "arity"),
    (Op::Partial, "partial"),
    (Op::StackFrames, "stack_frames"),
    (Op::Call(Callee::Apply), "apply"),
    (Op::Call(Callee::Closure), "call_closure"),
    (Op::Print, "print"),
    (Op::Display, "display"),
    (Op::PutByte, "put_byte"),
    (Op::Input, "input"),
    (Op::Arguments, "arguments"),
    (Op::Concat, "concat"),
    (Op::ParseInt, "parse_int"),
    (Op::Sleep, "sleep"),
    (Op::Fork, "fork"),
    (Op::Pipe, "pipe"),
    (Op::Connect, "connect"),
    (Op::Read, "read"),
    (Op::Write, "write"),
    (Op::ForkDepth, "fork_depth"),
    (Op::ClaimCore, "claim_core"),
    (Op::AwaitWorker, "await_worker"),
    (Op::HasVectors, "has_vectors"),
    (Op::Vector(VectorOp::Splat), "splat"),
    (Op::Vector(VectorOp::Lanes), "lanes"),
    (Op::Vector(VectorOp::Select), "vector_select"),
    (Op::Vector(VectorOp::Leave), "leave_vectors"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Add)), "vector_add"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Sub)), "vector_sub"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Mul)), "vector_mul"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Div)), "vector_div"),
    (Op::Vector(VectorOp::Binary(BinaryOp::And)), "vector_and"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Or)), "vector_or"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Min)), "vector_min"),
    (Op::Vector(VectorOp::Binary(BinaryOp::Max)), "vector_max"),
    (Op::Vector(VectorOp::Compare(Comparison::Eq)), "vector_eq"),
    (Op::Vector(VectorOp::Compare(Comparison::Ne)), "vector_ne"),
    (Op::Vector(VectorOp::Compare(Comparison::Lt)), "vector_lt"),
    (Op::Vector(VectorOp::Compare(Comparison::Le)), "vector_le"),
    (Op::Vector(VectorOp::Compare(Comparison::Gt)), "vector_gt"),
    (Op::Vector(VectorOp::Compare(Comparison::Ge)), "vector_ge"),
    (Op::Vector(VectorOp::Reduce(BinaryOp::Add)), "reduce_add"),
    (Op::Vector(VectorOp::Reduce(BinaryOp::Min)), "reduce_min"),
    (Op::Vector(VectorOp::Reduce(BinaryOp::Max)), "reduce_max"),
];

/// The tests that have no details, as they follow `is_` or `check_`.
pub const PLAIN_TESTS: &[(Test, &str)] = &[
    (Test::Integer, "integer"),
    (Test::Boolean, "boolean"),
    (Test::Tuple, "tuple"),
    (Test::Closure, "closure"),
    (Test::Channel, "channel"),
    (Test::Sendable, "sendable"),
    (Test::HasElement(Layout::Any), "element"),
    (Test::HasItem, "item"),
    (Test::NonZero, "nonzero"),
    (Test::NonNull, "nonnull"),
    (Test::NonNegative, "nonnegative"),
    (Test::HasRoom, "room"),
    (Test::Pointer, "pointer"),
];

pub const REPS: &[(Rep, &str)] = &[
    (Rep::Value, "value"),
    (Rep::I64, "i64"),
    (Rep::I32, "i32"),
    (Rep::F64, "f64"),
    (Rep::Bool, "bool"),
    (Rep::I32x8, "i32x8"),
];

pub const LAYOUTS: &[(Layout, &str)] = &[(Layout::Pair, "pair"), (Layout::Object, "object")];

/// The constants that are words. No variable is given one of these names.
pub const CONSTANTS: &[(Atom, &str)] = &[
    (Atom::Boolean(true), "true"),
    (Atom::Boolean(false), "false"),
    (Atom::Bool(true), "yes"),
    (Atom::Bool(false), "no"),
    (Atom::Null, "null"),
];

/// The word for `item` in one of the tables above.
pub fn word<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    table.iter().find(|(other, _)| *other == item).map_or("", |(_, word)| word)
}

pub fn shape_name(tables: &Tables, shape: ShapeId) -> String {
    match &tables.shapes[shape] {
        Shape::Tuple(length) => format!("tuple{length}"),
        Shape::Record { .. } => format!("record{}", shape.into_raw()),
        Shape::Closure(closure) => format!("&{}", tables.functions[closure.code].symbol),
    }
}

fn test_name(tables: &Tables, test: Test) -> String {
    match test {
        Test::HasField(field) => format!("field[{}]", tables.fields[field].name),
        Test::HasElement(layout) if layout != Layout::Any => format!("element[{}]", word(LAYOUTS, layout)),
        Test::Shape(shape) => format!("shape[{}]", shape_name(tables, shape)),
        _ => word(PLAIN_TESTS, test).into(),
    }
}

fn place_name(tables: &Tables, place: Place) -> String {
    match place {
        Place::Element(Layout::Any) => "element".into(),
        Place::Element(layout) => format!("element[{}]", word(LAYOUTS, layout)),
        Place::Field(field, None) => format!("field[{}]", tables.fields[field].name),
        Place::Field(field, Some(position)) => format!("field[{}, {position}]", tables.fields[field].name),
        Place::Capture(position) => format!("capture[{position}]"),
        Place::Item(rep) => format!("item[{}]", word(REPS, rep)),
        Place::Global(global) => format!("global[{}]", tables.globals[global].name),
    }
}

pub fn op_name(tables: &Tables, op: Op) -> String {
    match op {
        Op::Is(test) => format!("is_{}", test_name(tables, test)),
        Op::Check(test) => format!("check_{}", test_name(tables, test)),
        Op::New(shape) => format!("new[{}]", shape_name(tables, shape)),
        Op::NewArray(rep) => format!("new_array[{}]", word(REPS, rep)),
        Op::Load(place) => place_name(tables, place),
        Op::Store(place, Barrier::Needed) => format!("set_{}", place_name(tables, place)),
        Op::Store(place, Barrier::Skipped) => format!("set_quietly_{}", place_name(tables, place)),
        Op::Call(Callee::Function(function)) => format!("call[{}]", tables.functions[function].symbol),
        Op::Call(Callee::Method(selector)) => format!("call_method[{}]", tables.selectors[selector].name),
        Op::Libm(function) => format!("libm[{}]", tables.externs[function].name),
        Op::Call(Callee::Extern(function)) => match tables.externs[function].name.as_str() {
            name if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) => format!("call_extern[{name}]"),
            // One of Kaleidoscope's operators, such as `binary=`, which would not read back as one word.
            name => format!("call_extern[{}]", serde_json::Value::from(name)),
        },
        _ => word(PLAIN_OPS, op).into(),
    }
}

/// Writes the declarations, then the lines of each function, with a blank line between any two.
pub fn write_program(
    out: &mut impl Write,
    tables: &Tables,
    shapes: impl IntoIterator<Item = ShapeId>,
    functions: impl Iterator<Item = impl Iterator<Item = String>>,
) -> fmt::Result {
    let mut declarations = String::new();
    write_declarations(&mut declarations, tables, shapes)?;
    out.write_str(&declarations)?;
    for (position, mut lines) in functions.enumerate() {
        if position > 0 || !declarations.is_empty() {
            writeln!(out)?;
        }
        lines.try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(())
}

/// Writes a line for each field, selector and global, and for each record or closure in `shapes`.
fn write_declarations(
    out: &mut impl Write,
    tables: &Tables,
    shapes: impl IntoIterator<Item = ShapeId>,
) -> fmt::Result {
    for field in tables.fields.values() {
        writeln!(out, "field {}: {}", field.name, word(REPS, field.rep))?;
    }
    for selector in tables.selectors.values() {
        writeln!(out, "selector {}: {}", selector.name, word(REPS, selector.result))?;
    }
    for global in tables.globals.values() {
        writeln!(out, "global {}: {}", global.name, word(REPS, global.rep))?;
    }
    for shape in shapes {
        let name = shape_name(tables, shape);
        match &tables.shapes[shape] {
            Shape::Tuple(_) => {}
            Shape::Record { fields, methods } => {
                let fields = fields.iter().map(|&field| tables.fields[field].name.to_string());
                let methods = methods.iter().map(|(&selector, &code)| {
                    format!("{} = {}", tables.selectors[selector].name, tables.functions[code].symbol)
                });
                writeln!(out, "record {name}({})", comma_separated(fields.chain(methods)))?;
            }
            Shape::Closure(ClosureShape { arity, captures, number, supplied, .. }) => writeln!(
                out,
                "closure {name}(arity {arity}, captures {captures}, number {number}, supplied {supplied})"
            )?,
        }
    }
    Ok(())
}

pub fn comma_separated(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// Writes one function's variables and operations. A variable gets its name when it is first written, so
/// names do not depend on how the arena happens to be numbered.
pub struct Speller<'a> {
    tables: &'a Tables,
    vars: &'a Arena<Variable>,
    names: ArenaMap<Var, SmolStr>,
    unique: UniqueNames,
    temporaries: u32,
}

impl<'a> Speller<'a> {
    pub fn new(tables: &'a Tables, vars: &'a Arena<Variable>) -> Speller<'a> {
        let mut unique = UniqueNames::default();
        for (_, word) in CONSTANTS {
            unique.claim(word);
        }
        Speller { tables, vars, names: ArenaMap::new(), unique, temporaries: 0 }
    }

    /// A name that nothing else in the function has: `wanted`, or a temporary's if that is empty.
    pub fn fresh_name(&mut self, wanted: &str) -> SmolStr {
        if !wanted.is_empty() {
            return self.unique.claim(wanted);
        }
        self.temporaries += 1;
        self.unique.claim(&format_smolstr!("t{}", self.temporaries))
    }

    pub fn atom(&mut self, atom: Atom) -> String {
        match atom {
            Atom::Var(var) => {
                if !self.names.contains_idx(var) {
                    let name = self.fresh_name(&self.vars[var].name);
                    self.names.insert(var, name);
                }
                self.names[var].to_string()
            }
            Atom::Int(number) => number.to_string(),
            Atom::I64(number) => format!("{number}i64"),
            Atom::I32(number) => format!("{number}i32"),
            Atom::I32x8(number) => format!("{number}i32x8"),
            Atom::F64(bits) if f64::from_bits(bits).is_finite() => format!("{:?}f64", f64::from_bits(bits)),
            Atom::F64(bits) => {
                // The sign is what tells these from names.
                let sign = if f64::from_bits(bits).is_sign_negative() { '-' } else { '+' };
                format!("{sign}{}f64", f64::from_bits(bits).abs())
            }
            Atom::Static(shape) => shape_name(self.tables, shape),
            Atom::Text(text) => serde_json::Value::from(self.tables.texts[text].0.as_str()).to_string(),
            Atom::Boolean(_) | Atom::Bool(_) | Atom::Null => word(CONSTANTS, atom).into(),
        }
    }

    pub fn atoms(&mut self, atoms: &[Atom]) -> String {
        comma_separated(atoms.iter().map(|&atom| self.atom(atom)))
    }

    /// Variables where they are bound: each with its representation, unless that is `Value`.
    pub fn bindings(&mut self, vars: &[Var]) -> String {
        comma_separated(vars.iter().map(|&var| match self.vars[var].rep {
            Rep::Value => self.atom(var.into()),
            rep => format!("{}: {}", self.atom(var.into()), word(REPS, rep)),
        }))
    }

    /// `word`, then the operands if there are any.
    pub fn phrase(&mut self, word: &str, args: &[Atom]) -> String {
        if args.is_empty() { word.into() } else { format!("{word} {}", self.atoms(args)) }
    }

    pub fn op(&mut self, op: Op, args: &[Atom]) -> String {
        self.phrase(&op_name(self.tables, op), args)
    }

    /// A function's first line, up to its opening brace.
    pub fn heading(&mut self, symbol: &str, params: &[Var], results: &[Rep]) -> String {
        let arrow = if results.is_empty() { "" } else { " -> " };
        let results = comma_separated(results.iter().map(|&rep| word(REPS, rep).to_owned()));
        format!("function {symbol}({}){arrow}{results} {{", self.bindings(params))
    }
}
