//! Writes values as Bird prints them, however deep or circular they are.

use std::io::{self, Write};

use la_arena::RawIdx;
use rustc_hash::FxHashSet;

use super::heap::{Closure, Heap, Kind, ObjectId, Value};

/// What printing must ask a machine.
pub trait Memory {
    fn heap(&self) -> &Heap;
    fn field_name(&self, shape: RawIdx, position: usize) -> &str;

    /// The number that it prints with.
    fn closure_number(&self, closure: Closure) -> u32 {
        closure.function.into()
    }
}

/// What is left to write.
enum Piece<'a> {
    Value(Value),
    Text(&'a str),
    /// This object has been printed, so meeting it again is sharing and not a cycle.
    Leave(ObjectId),
}

pub fn print(value: Value, memory: &impl Memory, out: &mut dyn Write) -> io::Result<()> {
    let mut pending = vec![Piece::Value(value)];
    let mut entered = FxHashSet::default();
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(text) => out.write_all(text.as_bytes())?,
            Piece::Leave(object) => _ = entered.remove(&object),
            Piece::Value(Value::Integer(number)) => write!(out, "{number}")?,
            Piece::Value(Value::False) => write!(out, "false")?,
            Piece::Value(Value::True) => write!(out, "true")?,
            Piece::Value(Value::Null) => write!(out, "null")?,
            Piece::Value(Value::Channel(_)) => write!(out, "<channel>")?,
            Piece::Value(Value::Object(object)) if !entered.insert(object) => write!(out, "...")?,
            Piece::Value(value @ Value::Object(object)) => {
                let Some((kind, fields)) = memory.heap().object(value) else { continue };
                match kind {
                    Kind::Closure(closure @ Closure { arity, supplied, .. }) => {
                        write!(out, "<closure@{:016x}>[{supplied}/{arity}]", memory.closure_number(closure))?;
                    }
                    Kind::Bytes(_) => out.write_all(memory.heap().text(value))?,
                    _ => {}
                }
                pending.push(Piece::Leave(object));
                pending.extend(contents(kind, fields, memory).into_iter().rev());
            }
        }
    }
    Ok(())
}

/// An object's brackets and all that is between them.
fn contents<'a>(kind: Kind, fields: &[Value], memory: &'a impl Memory) -> Vec<Piece<'a>> {
    let (open, close, shown, count) = match kind {
        Kind::Bytes(_) => return Vec::new(),
        Kind::Array | Kind::Ints(_) => return vec![Piece::Text("<array>")],
        Kind::Tuple => ("(", ")", fields, fields.len()),
        Kind::Record { .. } => ("{", "}", fields, fields.len()),
        Kind::Closure(Closure { arity, supplied, .. }) => {
            ("(", ")", &fields[fields.len() - supplied as usize..], arity as usize)
        }
    };
    let mut pieces = Vec::new();
    for position in 0..count {
        pieces.push(Piece::Text(if position == 0 { open } else { ", " }));
        if let Kind::Record { shape } = kind {
            pieces.extend([memory.field_name(shape, position), ": "].map(Piece::Text));
        }
        pieces.push(shown.get(position).map_or(Piece::Text("?"), |&value| Piece::Value(value)));
    }
    pieces.push(Piece::Text(close));
    pieces
}
