//! Turns one instruction into bytes: picks its shortest form, and has iced-x86 encode that.

use iced_x86::{Code, Encoder, MemoryOperand, OpKind};

use super::{Instruction, Label, Mnemonic, Operand, Register, Width};

/// Four bytes of an instruction that are to hold a label's address.
pub struct Patch {
    /// From the instruction's start.
    pub offset: usize,
    pub label: Label,
    pub addend: i64,
    /// Whether the address of the four bytes is subtracted.
    pub is_relative: bool,
}

/// Appends `instruction`, which is not a direct jump or call, to the encoder's buffer. Gives its length.
pub fn encode(encoder: &mut Encoder, instruction: &Instruction, mut patch: impl FnMut(Patch)) -> usize {
    let (code, immediate_kind) = form(instruction);
    // Writing 32 bits clears the rest of the register.
    let narrowed = code == Code::Mov_r32_imm32;
    let mut iced = iced_x86::Instruction::new();
    iced.set_code(code);
    for (position, operand) in instruction.operands.iter().enumerate() {
        let width = if narrowed { Width::Dword } else { instruction.operand_width(position) };
        let position = position as u32;
        match *operand {
            Operand::Reg(register) => iced.set_op_register(position, iced_register(register, width)),
            Operand::Imm(_) | Operand::Label(..) => {
                iced.set_op_kind(position, immediate_kind);
                iced.set_immediate_i64(
                    position,
                    if let Operand::Imm(number) = *operand { number } else { 0 },
                );
            }
            Operand::Memory(address) => {
                let wide = |register| iced_register(register, Width::Qword);
                let fallback =
                    if address.index.is_none() { iced_x86::Register::RIP } else { Default::default() };
                let memory = MemoryOperand::with_base_index_scale(
                    address.base.map_or(fallback, wide),
                    address.index.map_or(Default::default(), |(index, _)| wide(index)),
                    address.index.map_or(1, |(_, scale)| scale.into()),
                );
                let is_long = address.label.is_some() || address.base.is_none();
                iced.set_op_kind(position, OpKind::Memory);
                iced.set_memory_base(memory.base);
                iced.set_memory_index(memory.index);
                iced.set_memory_index_scale(memory.scale);
                iced.set_memory_displ_size(if is_long { 8 } else { (address.offset != 0).into() });
                iced.set_memory_displacement64(if address.label.is_some() {
                    0
                } else {
                    address.offset as u64
                });
            }
        }
    }
    let length =
        encoder.encode(&iced, 0).unwrap_or_else(|error| panic!("cannot encode {instruction:?}: {error}"));
    for operand in &instruction.operands {
        match *operand {
            Operand::Label(label, addend) => {
                let offset = encoder.get_constant_offsets().immediate_offset();
                patch(Patch { offset, label, addend: addend.into(), is_relative: false });
            }
            Operand::Memory(address) => {
                let Some(label) = address.label else { continue };
                let offset = encoder.get_constant_offsets().displacement_offset();
                let is_relative = operand.registers().next().is_none();
                // The processor counts from the instruction's end, which an immediate may come before.
                let to_end = if is_relative { (length - offset) as i64 } else { 0 };
                patch(Patch { offset, label, addend: i64::from(address.offset) - to_end, is_relative });
            }
            Operand::Reg(_) | Operand::Imm(_) => {}
        }
    }
    length
}

fn iced_register(Register(number): Register, width: Width) -> iced_x86::Register {
    let number = u32::from(number);
    match width {
        _ if number >= 16 => iced_x86::Register::XMM0 + (number - 16),
        // The four high bytes, `ah` to `bh`, come between `bl` and `spl`.
        Width::Byte => iced_x86::Register::AL + if number < 4 { number } else { number + 4 },
        Width::Dword => iced_x86::Register::EAX + number,
        Width::Qword => iced_x86::Register::RAX + number,
    }
}

/// The code `steps` after `first`. iced lists codes in opcode order.
fn nth(first: Code, steps: usize) -> Code {
    Code::try_from(first as usize + steps).unwrap_or(Code::INVALID)
}

/// The form of the instruction, and the kind of its immediate if it has one.
fn form(instruction: &Instruction) -> (Code, OpKind) {
    use Code::*;
    use Operand::{Imm, Memory, Reg};
    let operands = &instruction.operands[..];
    let is_wide = instruction.width == Width::Qword;
    // A form for 64 bits directly follows the one for 32.
    let sized = |dword: Code| nth(dword, is_wide.into());
    let has_immediate = matches!(operands.last(), Some(Imm(_) | Operand::Label(..)));
    let is_short = matches!(operands.last(), Some(&Imm(number)) if i8::try_from(number).is_ok());
    let long_kind = if is_wide { OpKind::Immediate32to64 } else { OpKind::Immediate32 };
    let short_kind = if is_wide { OpKind::Immediate8to64 } else { OpKind::Immediate8to32 };
    let writes_memory = matches!(operands.first(), Some(Memory(_)));
    let arithmetic = |[load, store, short, long]: [Code; 4]| match () {
        _ if is_short => (sized(short), short_kind),
        _ if has_immediate => (sized(long), long_kind),
        _ => (sized(if writes_memory { store } else { load }), long_kind),
    };
    let code = match (instruction.mnemonic, instruction.width, operands) {
        (Mnemonic::Add, ..) => {
            return arithmetic([Add_r32_rm32, Add_rm32_r32, Add_rm32_imm8, Add_rm32_imm32]);
        }
        (Mnemonic::Sub, ..) => {
            return arithmetic([Sub_r32_rm32, Sub_rm32_r32, Sub_rm32_imm8, Sub_rm32_imm32]);
        }
        (Mnemonic::And, ..) => {
            return arithmetic([And_r32_rm32, And_rm32_r32, And_rm32_imm8, And_rm32_imm32]);
        }
        (Mnemonic::Or, ..) => return arithmetic([Or_r32_rm32, Or_rm32_r32, Or_rm32_imm8, Or_rm32_imm32]),
        (Mnemonic::Cmp, ..) => {
            return arithmetic([Cmp_r32_rm32, Cmp_rm32_r32, Cmp_rm32_imm8, Cmp_rm32_imm32]);
        }
        (Mnemonic::Imul, _, [_]) => sized(Imul_rm32),
        (Mnemonic::Imul, ..) => {
            return arithmetic([Imul_r32_rm32, INVALID, Imul_r32_rm32_imm8, Imul_r32_rm32_imm32]);
        }
        (Mnemonic::Shl, ..) => return (sized(Shl_rm32_imm8), OpKind::Immediate8),
        (Mnemonic::Shr, ..) => return (sized(Shr_rm32_imm8), OpKind::Immediate8),
        (Mnemonic::Sar, ..) => return (sized(Sar_rm32_imm8), OpKind::Immediate8),
        (Mnemonic::Test, Width::Byte, _) => return (Test_rm8_imm8, OpKind::Immediate8),
        (Mnemonic::Test, ..) => sized(if has_immediate { Test_rm32_imm32 } else { Test_rm32_r32 }),
        (Mnemonic::Mov, Width::Byte, _) if has_immediate => return (Mov_rm8_imm8, OpKind::Immediate8),
        (Mnemonic::Mov, Width::Byte, _) => Mov_rm8_r8,
        (Mnemonic::Mov, Width::Qword, &[Reg(_), Imm(number)]) if u32::try_from(number).is_err() => {
            if i32::try_from(number).is_err() {
                return (Mov_r64_imm64, OpKind::Immediate64);
            }
            Mov_rm64_imm32
        }
        (Mnemonic::Mov, _, [Reg(_), _]) if has_immediate => return (Mov_r32_imm32, OpKind::Immediate32),
        (Mnemonic::Mov, ..) if has_immediate => sized(Mov_rm32_imm32),
        (Mnemonic::Mov, ..) => sized(if writes_memory { Mov_rm32_r32 } else { Mov_r32_rm32 }),
        (Mnemonic::Movzx, ..) => Movzx_r32_rm8,
        (Mnemonic::Movsxd, ..) => Movsxd_r64_rm32,
        (Mnemonic::Lea, ..) => sized(Lea_r32_m),
        (Mnemonic::Idiv, ..) => sized(Idiv_rm32),
        (Mnemonic::Cqo, ..) => Cqo,
        (Mnemonic::Set(cc), ..) => nth(Seto_rm8, cc as usize),
        (Mnemonic::Cmov(cc), ..) => sized(nth(Cmovo_r32_rm32, 3 * cc as usize)),
        (Mnemonic::J(_), ..) => INVALID,
        (Mnemonic::Jmp, ..) => Jmp_rm64,
        (Mnemonic::Call, ..) => Call_rm64,
        (Mnemonic::Ret, ..) => Retnq,
        (Mnemonic::Syscall, ..) => Syscall,
        (Mnemonic::Ud2, ..) => Ud2,
        (Mnemonic::Movsd, ..) if writes_memory => Movsd_xmmm64_xmm,
        (Mnemonic::Movsd, ..) => Movsd_xmm_xmmm64,
        (Mnemonic::Movaps, ..) => Movaps_xmm_xmmm128,
        (Mnemonic::Movq, _, [Reg(target), _]) if target.is_sse() => Movq_xmm_rm64,
        (Mnemonic::Movq, ..) => Movq_rm64_xmm,
        (Mnemonic::Xorps, ..) => Xorps_xmm_xmmm128,
        (Mnemonic::Addsd, ..) => Addsd_xmm_xmmm64,
        (Mnemonic::Subsd, ..) => Subsd_xmm_xmmm64,
        (Mnemonic::Mulsd, ..) => Mulsd_xmm_xmmm64,
        (Mnemonic::Divsd, ..) => Divsd_xmm_xmmm64,
        (Mnemonic::Ucomisd, ..) => Ucomisd_xmm_xmmm64,
        (Mnemonic::Cvtsi2sd, ..) => Cvtsi2sd_xmm_rm32,
    };
    (code, long_kind)
}
