//! Prints values, however deep. It is a depth-first traversal with an explicit stack, the path from the root. A value
//! that is met again while it is still on the path closes a cycle, and shows as `...`.

use super::address::Region;
use super::memory::{List, Mapping, OutOfMemory};
use super::output::Sink;
use super::stop::Stop;
use super::value::Value;
use crate::runtime::abi::Program;
use crate::runtime::layout::Kind;

pub struct Printer {
    program: &'static Program,
    path: Path,
}

impl Printer {
    pub fn new(program: &'static Program, heap: Region) -> Printer {
        Printer { program, path: Path { steps: List::new(), heap, members: &mut [] } }
    }

    pub fn print(&mut self, value: Value, out: &mut impl Sink) -> Result<(), Stop> {
        if !value.is_pointer() {
            return print_immediate(value, out);
        }
        let result = self.print_nested(value, out);
        self.path.clear();
        result
    }

    fn print_nested(&mut self, value: Value, out: &mut impl Sink) -> Result<(), Stop> {
        self.open(value, out)?;
        while let Some(step) = self.path.steps.last_mut() {
            let Step { object, parts_printed: index } = *step;
            step.parts_printed += 1;
            let is_record = object.header().kind() == Some(Kind::Record);
            let Some(part) = self.part(object, index) else {
                out.put(if is_record { b"}" } else { b")" })?;
                self.path.pop();
                continue;
            };
            if index > 0 {
                out.put(b", ")?;
            }
            if is_record {
                let first_name = self.program.shape(object.header()).index as usize;
                write!(out, "{}: ", self.program.field_name(first_name + index))?;
            }
            match part {
                Part::Value(value) => self.open(value, out)?,
                Part::MissingArgument => out.put(b"?")?,
            }
        }
        Ok(())
    }

    /// Prints what comes before the parts of `value` and, if it has any, steps into it.
    fn open(&mut self, value: Value, out: &mut impl Sink) -> Result<(), Stop> {
        if !value.is_pointer() {
            return print_immediate(value, out);
        }
        if self.path.contains(value) {
            return out.put(b"...");
        }
        match value.header().kind() {
            Some(Kind::Tuple) => out.put(b"(")?,
            Some(Kind::Record) => out.put(b"{")?,
            Some(Kind::Closure | Kind::Partial) => {
                let (closure, added) = underlying_closure(value);
                let shape = self.program.shape(closure.header());
                let supplied = shape.supplied as usize + added;
                write!(out, "<closure@{:016x}>[{supplied}/{}](", shape.index, shape.parameters)?;
            }
            Some(Kind::Bytes) => return out.put(value.text()),
            Some(Kind::Values | Kind::Ints) | None => return out.put(b"<array>"),
        }
        Ok(self.path.push(value)?)
    }

    /// An element, a field or an argument; None after the last.
    fn part(&self, object: Value, index: usize) -> Option<Part> {
        if !matches!(object.header().kind(), Some(Kind::Closure | Kind::Partial)) {
            return (index < object.header().length()).then(|| Part::Value(object.field(index)));
        }
        let (closure, added) = underlying_closure(object);
        let shape = self.program.shape(closure.header());
        let own = shape.supplied as usize;
        if index < own {
            Some(Part::Value(closure.field(closure.header().length() - own + index)))
        } else if index < own + added {
            // The outermost partial application holds the last argument.
            partials(object).nth(own + added - 1 - index).map(|partial| Part::Value(partial.field(1)))
        } else {
            (index < shape.parameters as usize).then_some(Part::MissingArgument)
        }
    }
}

enum Part {
    Value(Value),
    MissingArgument,
}

pub fn print_immediate(value: Value, out: &mut impl Sink) -> Result<(), Stop> {
    match value {
        _ if value.is_integer() => out.put_integer(value.as_integer()),
        Value::TRUE => out.put(b"true"),
        Value::FALSE => out.put(b"false"),
        _ => out.put(b"<channel>"),
    }
}

/// The chain of partial applications that `function` is, outermost first.
fn partials(function: Value) -> impl Iterator<Item = Value> {
    let if_partial = |value: Value| (value.header().kind() == Some(Kind::Partial)).then_some(value);
    core::iter::successors(if_partial(function), move |partial| if_partial(partial.field(0)))
}

/// The closure at the end of that chain, and how many arguments the chain adds to it.
fn underlying_closure(function: Value) -> (Value, usize) {
    partials(function).fold((function, 0), |(_, added), partial| (partial.field(0), added + 1))
}

/// The objects that are being printed, outermost first.
struct Path {
    steps: List<Step>,
    heap: Region,
    /// A bit for each word of the heap, set for the objects in `steps`; mapped when it is first needed.
    /// Objects in the image need none: they are constants, and so in no cycle.
    members: &'static mut [u8],
}

#[derive(Clone, Copy)]
struct Step {
    object: Value,
    parts_printed: usize,
}

impl Path {
    fn contains(&mut self, object: Value) -> bool {
        self.member(object).is_some_and(|(byte, bit)| *byte & bit != 0)
    }

    fn push(&mut self, object: Value) -> Result<(), OutOfMemory> {
        if self.members.is_empty() {
            self.members = Mapping::new(self.heap.words().div_ceil(8))?.leak();
        }
        self.steps.push(Step { object, parts_printed: 0 })?;
        self.toggle(object);
        Ok(())
    }

    fn pop(&mut self) -> Option<Step> {
        self.steps.pop().inspect(|step| self.toggle(step.object))
    }

    fn clear(&mut self) {
        while self.pop().is_some() {}
        self.steps.clear();
    }

    fn toggle(&mut self, object: Value) {
        if let Some((byte, bit)) = self.member(object) {
            *byte ^= bit;
        }
    }

    fn member(&mut self, object: Value) -> Option<(&mut u8, u8)> {
        let index = object
            .points_into(self.heap)
            .then(|| Region { end: object.first_field(), ..self.heap }.words())?;
        Some((self.members.get_mut(index / 8)?, 1 << (index % 8)))
    }
}
