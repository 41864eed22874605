//! Loads, stores and allocation, by the layout of `runtime::layout`.

use super::calls::Routine;
use super::{Selector, width_of};
use crate::anf::{Atom, Barrier, BinaryOp, Layout, Op, Place, Rep, Shape, ShapeId};
use crate::backend::machine::{Address, Opcode, Operand, Virtual};
use crate::backend::statics::ColumnKey;
use crate::backend::x86::Class;
use crate::backend::x86::Mnemonic::{self, Mov};
use crate::backend::x86::Width::{self, Byte, Dword, Qword, Yword};
use crate::ir;
use crate::runtime::abi;
use crate::runtime::layout::{self, Header, Kind, OBJECT_TAG, PAIR_TAG, TAG_MASK};

const WORD: i32 = layout::WORD as i32;
/// Offsets from an object's value.
pub const FIELDS: i32 = -(OBJECT_TAG as i32);
pub const HEADER: i32 = FIELDS - WORD;
pub const KIND_BYTE: i32 = HEADER + Header::KIND_SHIFT as i32 / 8;
pub const LENGTH: i32 = HEADER + Header::LENGTH_SHIFT as i32 / 8;

const PARTIAL: Header = Header::new(Kind::Partial, 0, 2);
/// Objects are reserved together only up to this size.
const LARGEST_RESERVATION: i32 = 1024;

/// A field narrower than a word is in the upper half.
fn offset_in_word(rep: Rep) -> i32 {
    if width_of(rep) == Dword { WORD / 2 } else { 0 }
}

impl Selector<'_, '_> {
    fn bytes_allocated(&self, op: Op) -> i32 {
        WORD * match op {
            Op::New(shape) if self.is_pair(shape) => 2,
            Op::New(shape) => self.statics.header(shape).words() as i32,
            Op::Partial => PARTIAL.words() as i32,
            _ => 0,
        }
    }

    fn is_pair(&self, shape: ShapeId) -> bool {
        self.statics.program.tables.shapes[shape] == Shape::Tuple(2)
    }

    /// If the first of `insts` allocates, makes sure of room for it. One limit check also covers the
    /// allocations that follow it before anything that could collect.
    pub(super) fn reserve_for(&mut self, insts: &[ir::Inst]) {
        if self.reserved > 0 || self.bytes_allocated(insts[0].op) == 0 {
            return;
        }
        for inst in insts.iter().take_while(|inst| Routine::of(inst.op).is_none()) {
            let total = self.reserved + self.bytes_allocated(inst.op);
            if self.reserved > 0 && total > LARGEST_RESERVATION {
                break;
            }
            self.reserved = total;
        }
        self.emit(Opcode::Reserve(self.reserved), Qword, &[]);
    }

    /// Fills the next word of the reservation.
    fn fill(&mut self, word: Operand) {
        self.emit(Opcode::Initialise(-self.reserved), Qword, &[word]);
        self.reserved -= WORD;
    }

    /// Fills in an object, a pair if it has no header.
    fn allocate(&mut self, header: Option<Operand>, fields: &[Atom]) -> Virtual {
        header.into_iter().for_each(|header| self.fill(header));
        let value = header.map_or(PAIR_TAG, |_| OBJECT_TAG) as i32 - self.reserved;
        let padding = fields.is_empty().then_some(&Atom::Null);
        for &field in fields.iter().chain(padding) {
            let bits = 8 * offset_in_word(self.function.rep(field));
            let word = match self.operand(field) {
                Operand::Imm(number) => Operand::Imm(number << bits),
                Operand::Reg(half) if bits > 0 => {
                    Operand::Reg(self.binary(Mnemonic::Shl, Qword, half, Operand::Imm(bits.into())))
                }
                word => word,
            };
            self.fill(word);
        }
        self.compute(Class::General, Opcode::ObjectAddress(value), Qword, &[])
    }

    pub(super) fn new_object(&mut self, shape: ShapeId, fields: &[Atom]) -> Virtual {
        let header = (!self.is_pair(shape)).then(|| Operand::Imm(self.statics.header(shape).0 as i64));
        self.allocate(header, fields)
    }

    /// A partial application's shape number is how many arguments it still needs: one fewer than `closure` did.
    pub(super) fn partial(&mut self, closure: Atom, argument: Atom) -> Virtual {
        let arity = self.arity(closure);
        let shape = self.binary(Mnemonic::Shl, Qword, arity, Operand::Imm(Header::SHAPE_SHIFT.into()));
        let less_one_argument = self.immediate(PARTIAL.0 as i64 - (1 << Header::SHAPE_SHIFT));
        let header = self.binary(Mnemonic::Add, Qword, shape, less_one_argument);
        self.allocate(Some(Operand::Reg(header)), &[closure, argument])
    }

    pub(super) fn shape_number(&mut self, object: Virtual) -> Virtual {
        let low_half = self.unary(Mov, Dword, Address::at(object, HEADER));
        self.binary(Mnemonic::Shr, Dword, low_half, Operand::Imm(Header::SHAPE_SHIFT.into()))
    }

    /// The entry for `object`'s shape in a column of 32-bit numbers.
    pub(super) fn look_up(&mut self, key: ColumnKey, object: Virtual) -> Virtual {
        let (column, shape) = (self.statics.column(key), self.shape_number(object));
        self.unary(Mov, Dword, Address::of(column.label, -4 * column.first as i32).indexed(shape, 4))
    }

    pub(super) fn arity(&mut self, closure: Atom) -> Virtual {
        let closure = self.register(closure);
        self.look_up(ColumnKey::Arity, closure)
    }

    pub(super) fn length(&mut self, array: Atom) -> Virtual {
        let array = self.register(array);
        self.unary(Mov, Dword, Address::at(array, LENGTH))
    }

    /// A `family` is the number that `--auto-parallel` gave to a group of functions that call each other.
    pub(super) fn fork_depth(&mut self, family: Atom) -> Virtual {
        let entry = family.as_integer().unwrap_or(0) as usize % abi::FORK_FAMILIES;
        let depths = self.statics.imported(abi::FORK_DEPTHS);
        self.unary(Mov, Dword, Address::of(depths, 4 * entry as i32))
    }

    /// An upper bound on the depth of calls: the stack's limit in words, since no frame is smaller than one.
    pub(super) fn stack_frames(&mut self) -> Virtual {
        let limit = self.statics.imported(abi::STACK_LIMIT);
        let bytes = self.unary(Mov, Qword, Address::of(limit, 0));
        self.binary(Mnemonic::Shr, Qword, bytes, Operand::Imm(WORD.ilog2().into()))
    }

    /// Where `place` is, and how wide.
    fn locate(&mut self, place: Place, args: &[Atom]) -> (Address, Width) {
        let tables = &self.statics.program.tables;
        if let Place::Global(global) = place {
            let rep = tables.globals[global].rep;
            let offset = WORD * ir::index(global) as i32 + offset_in_word(rep);
            return (Address::of(self.statics.globals(), offset), width_of(rep));
        }
        let object = self.register(args[0]);
        let first = Address::at(object, FIELDS);
        match place {
            Place::Element(layout) => {
                let first = match layout {
                    Layout::Object => first,
                    Layout::Pair => Address::at(object, -(PAIR_TAG as i32)),
                    Layout::Any => Address::at(
                        self.binary(Mnemonic::And, Qword, object, Operand::Imm(!TAG_MASK as i64)),
                        0,
                    ),
                };
                (self.subscript(first, args[1], WORD), Qword)
            }
            Place::Field(field, position) => {
                let rep = tables.fields[field].rep;
                let first = FIELDS + offset_in_word(rep);
                let address = match position {
                    Some(position) => Address::at(object, first + WORD * position as i32),
                    None => Address::at(object, first - WORD)
                        .indexed(self.look_up(ColumnKey::Field(field), object), WORD as u8),
                };
                (address, width_of(rep))
            }
            Place::Capture(position) => (Address::at(object, FIELDS + WORD * position as i32), Qword),
            Place::Item(Rep::Bool) => (self.subscript(first, args[1], 1), Byte),
            Place::Item(rep @ (Rep::I32 | Rep::I32x8)) => (self.subscript(first, args[1], 4), width_of(rep)),
            Place::Item(_) | Place::Global(_) => (self.subscript(first, args[1], WORD), Qword),
        }
    }

    fn subscript(&mut self, first: Address, index: Atom, size: i32) -> Address {
        match index.as_integer() {
            Some(index @ 0..0x0100_0000) => Address { offset: first.offset + size * index as i32, ..first },
            _ if self.function.rep(index) == Rep::Value => {
                first.indexed(self.register(index), size as u8 / 2)
            }
            _ => match self.foldable(index).map(|sum| (sum.op, &sum.args[..])) {
                // The index is in range, so to add back what was taken from it cannot wrap.
                Some((Op::Binary(BinaryOp::Add), &[base, Atom::I32(back @ -0xFFFF..0)])) => {
                    Address { offset: first.offset + size * back, ..first }
                        .indexed(self.register(base), size as u8)
                }
                _ => first.indexed(self.register(index), size as u8),
            },
        }
    }

    pub(super) fn load(&mut self, place: Place, args: &[Atom]) -> Virtual {
        match self.locate(place, args) {
            (address, Byte) => self.unary(Mnemonic::Movzx, Dword, address),
            (address, Yword) => self.avx(Mnemonic::Vmovdqu, &[address.into()]),
            (address, width) => self.unary(Mov, width, address),
        }
    }

    pub(super) fn store(&mut self, place: Place, barrier: Barrier, args: &[Atom]) {
        let stored = args[place.operand_count()];
        let (address, width) = self.locate(place, args);
        let value = if width == Yword { Operand::Reg(self.register(stored)) } else { self.source(stored) };
        self.emit(Opcode::Store, width, &[address.into(), value]);
        let may_be_young = value.reg().is_some_and(|value| self.virtuals[value].is_traced);
        if let (Barrier::Needed, true, Some(object)) = (barrier, may_be_young, address.base) {
            self.emit(Opcode::Barrier, Qword, &[Operand::Reg(object), value, address.into()]);
        }
    }
}
