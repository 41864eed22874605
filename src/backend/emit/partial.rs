//! The code of every partial application, whatever its arity: it moves the arguments up by one, puts the one
//! that it holds in front, and enters the closure that it holds.

use super::Code;
use super::code::Line;
use crate::backend::assembly::Item;
use crate::backend::convention::{ARGUMENTS, CALL_TARGET, SCRATCH, SSE_SCRATCH};
use crate::backend::select::{FIELDS, HEADER};
use crate::backend::statics::{ColumnKey, PARTIAL_ENTRY, Statics};
use crate::backend::x86::{Address, Cc, Mnemonic, Operand, Width};
use crate::runtime::layout::{Header, WORD};

pub fn partial_entry(statics: &mut Statics) -> Code {
    let word = WORD as i32;
    let entry = statics.private(PARTIAL_ENTRY);
    let mut code = Code::default();
    code.lines.push(Line::Item(Item::Align(16)));
    code.label(entry);

    // A partial application's shape number is how many arguments it still needs, so all are below `first_shape`.
    let most_operands = statics.first_shape as usize + 1;
    if most_operands > ARGUMENTS.len() {
        let area = statics.area(most_operands);
        let [shift, shifted] =
            ["shift", "shifted"].map(|name| statics.assembly.labels.within(entry, name.into()));
        // On entry `CALL_TARGET` is the shape, which is the number of arguments that came with the closure.
        let in_registers = Operand::Imm(ARGUMENTS.len() as i64 - 1);
        code.copy(SCRATCH.into(), CALL_TARGET.into());
        code.op64(Mnemonic::Sub, [SCRATCH.into(), in_registers]);
        code.jump_if(Cc::LessOrEqual, shifted);
        code.label(shift);
        code.copy(SSE_SCRATCH.into(), Address::of(area, -word).indexed(SCRATCH, WORD as u8).into());
        code.copy(Address::of(area, 0).indexed(SCRATCH, WORD as u8).into(), SSE_SCRATCH.into());
        code.op64(Mnemonic::Sub, [SCRATCH.into(), Operand::Imm(1)]);
        code.jump_if(Cc::NotEqual, shift);
        code.label(shifted);
        code.copy(Address::of(area, 0).into(), ARGUMENTS[ARGUMENTS.len() - 1].into());
    }
    for pair in ARGUMENTS[1..most_operands.min(ARGUMENTS.len())].windows(2).rev() {
        code.copy(pair[1].into(), pair[0].into());
    }
    let closure = ARGUMENTS[0];
    code.copy(ARGUMENTS[1].into(), Address::at(closure, FIELDS + word).into());
    code.copy(closure.into(), Address::at(closure, FIELDS).into());
    code.op(Mnemonic::Mov, Width::Dword, [CALL_TARGET.into(), Address::at(closure, HEADER).into()]);
    code.op(Mnemonic::Shr, Width::Dword, [CALL_TARGET.into(), Operand::Imm(Header::SHAPE_SHIFT.into())]);
    let column = statics.column(ColumnKey::Code);
    let table = Address::of(column.label, -word * column.first as i32);
    code.op64(Mnemonic::Jmp, [table.indexed(CALL_TARGET, WORD as u8).into()]);
    code.end_row();
    code
}
