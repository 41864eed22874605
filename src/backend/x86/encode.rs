//! Turns one instruction into bytes: picks its shortest form, and has iced-x86 encode that.

use iced_x86::{Code, Encoder, MemoryOperand, OpKind};

use super::{Cc, Instruction, Mnemonic, Operand, Register, Width};
use crate::backend::label::Label;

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
    use iced_x86::Register::*;
    let by_number = match width {
        Width::Yword => [
            YMM0, YMM1, YMM2, YMM3, YMM4, YMM5, YMM6, YMM7, YMM8, YMM9, YMM10, YMM11, YMM12, YMM13, YMM14,
            YMM15,
        ],
        _ if number >= 16 => [
            XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14,
            XMM15,
        ],
        Width::Byte => [AL, CL, DL, BL, SPL, BPL, SIL, DIL, R8L, R9L, R10L, R11L, R12L, R13L, R14L, R15L],
        Width::Dword => {
            [EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, R8D, R9D, R10D, R11D, R12D, R13D, R14D, R15D]
        }
        Width::Qword => [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15],
    };
    by_number[usize::from(number % 16)]
}

/// The forms of `set` for this condition, and of `cmov` of 32 and of 64 bits.
fn conditional_forms(cc: Cc) -> (Code, [Code; 2]) {
    use Code::*;
    match cc {
        Cc::Below => (Setb_rm8, [Cmovb_r32_rm32, Cmovb_r64_rm64]),
        Cc::AboveOrEqual => (Setae_rm8, [Cmovae_r32_rm32, Cmovae_r64_rm64]),
        Cc::Equal => (Sete_rm8, [Cmove_r32_rm32, Cmove_r64_rm64]),
        Cc::NotEqual => (Setne_rm8, [Cmovne_r32_rm32, Cmovne_r64_rm64]),
        Cc::BelowOrEqual => (Setbe_rm8, [Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
        Cc::Above => (Seta_rm8, [Cmova_r32_rm32, Cmova_r64_rm64]),
        Cc::Less => (Setl_rm8, [Cmovl_r32_rm32, Cmovl_r64_rm64]),
        Cc::GreaterOrEqual => (Setge_rm8, [Cmovge_r32_rm32, Cmovge_r64_rm64]),
        Cc::LessOrEqual => (Setle_rm8, [Cmovle_r32_rm32, Cmovle_r64_rm64]),
        Cc::Greater => (Setg_rm8, [Cmovg_r32_rm32, Cmovg_r64_rm64]),
    }
}

/// The form of the instruction, and the kind of its immediate if it has one.
fn form(instruction: &Instruction) -> (Code, OpKind) {
    use Code::*;
    use Operand::{Imm, Memory, Reg};
    let operands = &instruction.operands[..];
    let is_wide = instruction.width == Width::Qword;
    let sized = |[dword, qword]: [Code; 2]| if is_wide { qword } else { dword };
    let has_immediate = matches!(operands.last(), Some(Imm(_) | Operand::Label(..)));
    let is_short = matches!(operands.last(), Some(&Imm(number)) if i8::try_from(number).is_ok());
    let long_kind = if is_wide { OpKind::Immediate32to64 } else { OpKind::Immediate32 };
    let short_kind = if is_wide { OpKind::Immediate8to64 } else { OpKind::Immediate8to32 };
    let writes_memory = matches!(operands.first(), Some(Memory(_)));
    let arithmetic = |[load, store, short, long]: [[Code; 2]; 4]| match () {
        _ if is_short => (sized(short), short_kind),
        _ if has_immediate => (sized(long), long_kind),
        _ => (sized(if writes_memory { store } else { load }), long_kind),
    };
    let code = match (instruction.mnemonic, instruction.width, operands) {
        (Mnemonic::Add, ..) => {
            return arithmetic([
                [Add_r32_rm32, Add_r64_rm64],
                [Add_rm32_r32, Add_rm64_r64],
                [Add_rm32_imm8, Add_rm64_imm8],
                [Add_rm32_imm32, Add_rm64_imm32],
            ]);
        }
        (Mnemonic::Sub, ..) => {
            return arithmetic([
                [Sub_r32_rm32, Sub_r64_rm64],
                [Sub_rm32_r32, Sub_rm64_r64],
                [Sub_rm32_imm8, Sub_rm64_imm8],
                [Sub_rm32_imm32, Sub_rm64_imm32],
            ]);
        }
        (Mnemonic::And, ..) => {
            return arithmetic([
                [And_r32_rm32, And_r64_rm64],
                [And_rm32_r32, And_rm64_r64],
                [And_rm32_imm8, And_rm64_imm8],
                [And_rm32_imm32, And_rm64_imm32],
            ]);
        }
        (Mnemonic::Or, ..) => {
            return arithmetic([
                [Or_r32_rm32, Or_r64_rm64],
                [Or_rm32_r32, Or_rm64_r64],
                [Or_rm32_imm8, Or_rm64_imm8],
                [Or_rm32_imm32, Or_rm64_imm32],
            ]);
        }
        (Mnemonic::Cmp, ..) => {
            return arithmetic([
                [Cmp_r32_rm32, Cmp_r64_rm64],
                [Cmp_rm32_r32, Cmp_rm64_r64],
                [Cmp_rm32_imm8, Cmp_rm64_imm8],
                [Cmp_rm32_imm32, Cmp_rm64_imm32],
            ]);
        }
        (Mnemonic::Imul, _, [_]) => sized([Imul_rm32, Imul_rm64]),
        (Mnemonic::Imul, ..) => {
            return arithmetic([
                [Imul_r32_rm32, Imul_r64_rm64],
                [INVALID, INVALID],
                [Imul_r32_rm32_imm8, Imul_r64_rm64_imm8],
                [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32],
            ]);
        }
        (Mnemonic::Shl, ..) => return (sized([Shl_rm32_imm8, Shl_rm64_imm8]), OpKind::Immediate8),
        (Mnemonic::Shr, ..) => return (sized([Shr_rm32_imm8, Shr_rm64_imm8]), OpKind::Immediate8),
        (Mnemonic::Sar, ..) => return (sized([Sar_rm32_imm8, Sar_rm64_imm8]), OpKind::Immediate8),
        (Mnemonic::Test, Width::Byte, _) => return (Test_rm8_imm8, OpKind::Immediate8),
        (Mnemonic::Test, ..) if has_immediate => sized([Test_rm32_imm32, Test_rm64_imm32]),
        (Mnemonic::Test, ..) => sized([Test_rm32_r32, Test_rm64_r64]),
        (Mnemonic::Mov, Width::Byte, _) if has_immediate => return (Mov_rm8_imm8, OpKind::Immediate8),
        (Mnemonic::Mov, Width::Byte, _) => Mov_rm8_r8,
        (Mnemonic::Mov, Width::Qword, &[Reg(_), Imm(number)]) if u32::try_from(number).is_err() => {
            if i32::try_from(number).is_err() {
                return (Mov_r64_imm64, OpKind::Immediate64);
            }
            Mov_rm64_imm32
        }
        (Mnemonic::Mov, _, [Reg(_), _]) if has_immediate => return (Mov_r32_imm32, OpKind::Immediate32),
        (Mnemonic::Mov, ..) if has_immediate => sized([Mov_rm32_imm32, Mov_rm64_imm32]),
        (Mnemonic::Mov, ..) if writes_memory => sized([Mov_rm32_r32, Mov_rm64_r64]),
        (Mnemonic::Mov, ..) => sized([Mov_r32_rm32, Mov_r64_rm64]),
        (Mnemonic::Bt, ..) => Bt_rm64_r64,
        (Mnemonic::Movzx, ..) => Movzx_r32_rm8,
        (Mnemonic::Movsxd, ..) => Movsxd_r64_rm32,
        (Mnemonic::Lea, ..) => sized([Lea_r32_m, Lea_r64_m]),
        (Mnemonic::Idiv, ..) => sized([Idiv_rm32, Idiv_rm64]),
        (Mnemonic::Cqo, ..) => Cqo,
        (Mnemonic::Set(cc), ..) => conditional_forms(cc).0,
        (Mnemonic::Cmov(cc), ..) => sized(conditional_forms(cc).1),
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
        (Mnemonic::Andpd, ..) => Andpd_xmm_xmmm128,
        (Mnemonic::Sqrtsd, ..) => Sqrtsd_xmm_xmmm64,
        (Mnemonic::Roundsd, ..) => return (Roundsd_xmm_xmmm64_imm8, OpKind::Immediate8),
        (Mnemonic::Vmovd, _, [Reg(target), _]) if target.is_sse() => VEX_Vmovd_xmm_rm32,
        (Mnemonic::Vmovd, ..) => VEX_Vmovd_rm32_xmm,
        (Mnemonic::Vmovdqu, ..) if writes_memory => VEX_Vmovdqu_ymmm256_ymm,
        (Mnemonic::Vmovdqu, ..) => VEX_Vmovdqu_ymm_ymmm256,
        (Mnemonic::Vpbroadcastd, ..) => VEX_Vpbroadcastd_ymm_xmmm32,
        (Mnemonic::Vpaddd, ..) => VEX_Vpaddd_ymm_ymm_ymmm256,
        (Mnemonic::Vpsubd, ..) => VEX_Vpsubd_ymm_ymm_ymmm256,
        (Mnemonic::Vpmulld, ..) => VEX_Vpmulld_ymm_ymm_ymmm256,
        (Mnemonic::Vpmuldq, ..) => VEX_Vpmuldq_ymm_ymm_ymmm256,
        (Mnemonic::Vpand, ..) => VEX_Vpand_ymm_ymm_ymmm256,
        (Mnemonic::Vpor, ..) => VEX_Vpor_ymm_ymm_ymmm256,
        (Mnemonic::Vpxor, ..) => VEX_Vpxor_ymm_ymm_ymmm256,
        (Mnemonic::Vpminsd, ..) => VEX_Vpminsd_ymm_ymm_ymmm256,
        (Mnemonic::Vpmaxsd, ..) => VEX_Vpmaxsd_ymm_ymm_ymmm256,
        (Mnemonic::Vpcmpeqd, ..) => VEX_Vpcmpeqd_ymm_ymm_ymmm256,
        (Mnemonic::Vpcmpgtd, ..) => VEX_Vpcmpgtd_ymm_ymm_ymmm256,
        (Mnemonic::Vpslld, ..) => return (VEX_Vpslld_ymm_ymm_imm8, OpKind::Immediate8),
        (Mnemonic::Vpsrld, ..) => return (VEX_Vpsrld_ymm_ymm_imm8, OpKind::Immediate8),
        (Mnemonic::Vpsrad, ..) => return (VEX_Vpsrad_ymm_ymm_imm8, OpKind::Immediate8),
        (Mnemonic::Vpshufd, ..) => return (VEX_Vpshufd_ymm_ymmm256_imm8, OpKind::Immediate8),
        (Mnemonic::Vpermq, ..) => return (VEX_Vpermq_ymm_ymmm256_imm8, OpKind::Immediate8),
        (Mnemonic::Vpblendd, ..) => return (VEX_Vpblendd_ymm_ymm_ymmm256_imm8, OpKind::Immediate8),
        (Mnemonic::Vpblendvb, ..) => VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
        (Mnemonic::Vzeroupper, ..) => VEX_Vzeroupper,
    };
    (code, long_kind)
}

/// The bytes ahead of the distance, in a direct jump or call.
pub fn branch_opcode(mnemonic: Mnemonic, is_short: bool) -> smallvec::SmallVec<[u8; 2]> {
    match (mnemonic, is_short) {
        (Mnemonic::J(cc), true) => [0x70 + cc as u8][..].into(),
        (Mnemonic::J(cc), false) => [0x0F, 0x80 + cc as u8].into(),
        (Mnemonic::Jmp, true) => [0xEB][..].into(),
        (Mnemonic::Jmp, false) => [0xE9][..].into(),
        _ => [0xE8][..].into(),
    }
}

/// The instructions that do nothing in one to nine bytes, as the processors' manuals recommend them.
pub const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0x00],
    &[0x0F, 0x1F, 0x40, 0x00],
    &[0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];
