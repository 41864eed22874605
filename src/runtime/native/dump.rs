//! Lists the live objects for `HATCH_GC=dump`: a line for each, then a line for each of its words, with its
//! address, its bits and what they mean.

use super::address::{Address, Region};
use super::output::Sink;
use super::print::print_immediate;
use super::stop::Stop;
use super::value::Value;
use crate::runtime::abi::Program;
use crate::runtime::layout::Kind;

/// `live` is a region of whole objects.
pub fn write(live: Region, program: &Program, out: &mut impl Sink) -> Result<(), Stop> {
    writeln!(out, "heap: {} live objects in {} bytes", live.objects().count(), live.bytes())?;
    live.objects().try_for_each(|object| write_object(object, program, out))
}

fn write_object(object: Value, program: &Program, out: &mut impl Sink) -> Result<(), Stop> {
    let header = object.header();
    writeln!(out, "{} at {:#x}", noun(object), object.region().start.0)?;
    if !object.is_pair() {
        write_word(object.region().start, out)?;
        writeln!(out, "header: shape {}, length {}", header.shape(), header.length())?;
    }
    for (index, slot) in (Region { start: object.first_field(), ..object.region() }).slots().enumerate() {
        write_word(slot, out)?;
        match header.kind() {
            _ if index >= header.length() => writeln!(out, "padding")?,
            _ if header.is_raw() => writeln!(out, "raw")?,
            Some(Kind::Record) => {
                write!(out, "{}: ", program.field_name(program.shape(header).index as usize + index))?;
                write_field(slot.load(), out)?;
            }
            _ => {
                write!(out, "[{index}]: ")?;
                write_field(slot.load(), out)?;
            }
        }
    }
    Ok(())
}

fn write_word(slot: Address, out: &mut impl Sink) -> Result<(), Stop> {
    write!(out, "  {:#x}  {:016x}  ", slot.0, slot.load().0)
}

fn write_field(value: Value, out: &mut impl Sink) -> Result<(), Stop> {
    if value.is_pointer() {
        return writeln!(out, "the {} at {:#x}", noun(value), value.region().start.0);
    }
    print_immediate(value, out)?;
    writeln!(out)
}

fn noun(object: Value) -> &'static str {
    match object.header().kind() {
        _ if object.is_pair() => "pair",
        Some(Kind::Record) => "record",
        Some(Kind::Tuple) => "tuple",
        Some(Kind::Closure) => "closure",
        Some(Kind::Partial) => "partial application",
        Some(Kind::Values) => "array",
        Some(Kind::Bytes) => "byte array",
        Some(Kind::Ints) => "int array",
        None => "broken object",
    }
}
