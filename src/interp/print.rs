//! Writes values as Bird prints them, however deep or circular they are. It is a depth-first traversal with an
//! explicit stack.

use std::io::{self, Write};

use la_arena::RawIdx;
use rustc_hash::FxHashMap;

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

/// The objects that are being printed. Meeting one of these again is a cycle, and not mere sharing.
#[derive(Default)]
struct Path {
    /// Outermost first, each with the position of its next part.
    objects: Vec<(ObjectId, usize)>,
    /// The same objects as a sparse bit set, since a list may fill the heap.
    members: FxHashMap<usize, u64>,
}

impl Path {
    /// False if `object` is on the path already.
    fn enter(&mut self, object @ ObjectId(index): ObjectId) -> bool {
        let bits = self.members.entry(index / 64).or_default();
        let bit = 1 << (index % 64);
        let is_new = *bits & bit == 0;
        if is_new {
            *bits |= bit;
            self.objects.push((object, 0));
        }
        is_new
    }

    fn forget(&mut self, ObjectId(index): ObjectId) {
        *self.members.entry(index / 64).or_default() &= !(1 << (index % 64));
    }
}

pub fn print(value: Value, memory: &impl Memory, out: &mut dyn Write) -> io::Result<()> {
    let mut path = Path::default();
    start(value, &mut path, memory, out)?;
    while let Some((object, position)) = path.objects.pop() {
        let (kind, fields) = memory.heap().object(Value::Object(object)).expect("it is an object");
        // A closure has a place for each parameter, and shows the arguments that it has been given.
        let (open, close, shown, count) = match kind {
            Kind::Record { .. } => ("{", "}", fields, fields.len()),
            Kind::Closure(Closure { arity, supplied, .. }) => {
                ("(", ")", &fields[fields.len() - supplied as usize..], arity as usize)
            }
            _ => ("(", ")", fields, fields.len()),
        };
        if position == count {
            out.write_all(close.as_bytes())?;
            path.forget(object);
            continue;
        }
        path.objects.push((object, position + 1));
        out.write_all(if position == 0 { open } else { ", " }.as_bytes())?;
        if let Kind::Record { shape } = kind {
            write!(out, "{}: ", memory.field_name(shape, position))?;
        }
        match shown.get(position) {
            Some(&part) => start(part, &mut path, memory, out)?,
            None => write!(out, "?")?,
        }
    }
    Ok(())
}

/// Writes `value` up to its opening bracket. If it has one, it joins the path.
fn start(value: Value, path: &mut Path, memory: &impl Memory, out: &mut dyn Write) -> io::Result<()> {
    let object = match value {
        Value::Integer(number) => return write!(out, "{number}"),
        Value::False => return write!(out, "false"),
        Value::True => return write!(out, "true"),
        Value::Null => return write!(out, "null"),
        Value::Channel(_) => return write!(out, "<channel>"),
        Value::Object(object) => object,
    };
    let (kind, _) = memory.heap().object(value).expect("it is an object");
    match kind {
        Kind::Bytes(_) => out.write_all(memory.heap().text(value)),
        Kind::Array | Kind::Ints(_) => write!(out, "<array>"),
        _ if !path.enter(object) => write!(out, "..."),
        Kind::Closure(closure @ Closure { arity, supplied, .. }) => {
            write!(out, "<closure@{:016x}>[{supplied}/{arity}]", memory.closure_number(closure))
        }
        Kind::Tuple | Kind::Record { .. } => Ok(()),
    }
}
