//! The part of the x86-64 instruction set that Hatch uses: registers, operands and instructions.

pub mod encode;

use smallvec::SmallVec;

use super::label::Label;

/// A general register by its hardware number, or an SSE register by 16 more than its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(pub u8);

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);
pub const R11: Register = Register(11);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);

impl Register {
    pub const COUNT: usize = 32;

    pub const fn xmm(number: u8) -> Register {
        Register(16 + number)
    }

    pub fn is_sse(self) -> bool {
        self.0 >= 16
    }

    pub fn name(self, width: Width) -> String {
        const STEMS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
        let Register(number) = self;
        match (STEMS.get(usize::from(number)), width) {
            (Some(stem), Width::Qword) => format!("r{stem}"),
            (Some(stem), Width::Dword) => format!("e{stem}"),
            (Some(stem), Width::Byte) => format!("{}l", stem.trim_end_matches('x')),
            (_, Width::Yword) => format!("ymm{}", number - 16),
            (None, _) if number >= 16 => format!("xmm{}", number - 16),
            (None, _) => format!("r{number}{}", ["b", "d", ""][width as usize]),
        }
    }
}

/// A register class. Doubles and vectors are kept in SSE registers, and all else in general ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Sse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte,
    Dword,
    Qword,
    /// A vector of 32 bytes. AVX has made each SSE register that wide, and calls all of `xmm0` `ymm0`.
    Yword,
}

impl Width {
    pub const fn bytes(self) -> usize {
        [1, 4, 8, 32][self as usize]
    }
}

/// A condition code, by its hardware number. `Below` and `Above` are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cc {
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

impl Cc {
    pub fn negated(self) -> Cc {
        match self {
            Cc::Below => Cc::AboveOrEqual,
            Cc::AboveOrEqual => Cc::Below,
            Cc::Equal => Cc::NotEqual,
            Cc::NotEqual => Cc::Equal,
            Cc::BelowOrEqual => Cc::Above,
            Cc::Above => Cc::BelowOrEqual,
            Cc::Less => Cc::GreaterOrEqual,
            Cc::GreaterOrEqual => Cc::Less,
            Cc::LessOrEqual => Cc::Greater,
            Cc::Greater => Cc::LessOrEqual,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mnemonic {
    Mov,
    /// From a byte.
    Movzx,
    Movsxd,
    Lea,
    Add,
    Sub,
    And,
    Or,
    Cmp,
    Test,
    Bt,
    Imul,
    Idiv,
    Cqo,
    Shl,
    Shr,
    Sar,
    Set(Cc),
    Cmov(Cc),
    J(Cc),
    Jmp,
    Call,
    Ret,
    Syscall,
    Ud2,
    Movsd,
    Movaps,
    Movq,
    Xorps,
    Addsd,
    Subsd,
    Mulsd,
    Divsd,
    Ucomisd,
    Cvtsi2sd,
    Andpd,
    Sqrtsd,
    Roundsd,
    // The rest need AVX2.
    Vmovd,
    Vmovdqu,
    Vpbroadcastd,
    Vpaddd,
    Vpsubd,
    Vpmulld,
    Vpmuldq,
    Vpand,
    Vpor,
    Vpxor,
    Vpminsd,
    Vpmaxsd,
    Vpcmpeqd,
    Vpcmpgtd,
    Vpslld,
    Vpsrld,
    Vpsrad,
    Vpshufd,
    Vpermq,
    Vpblendd,
    Vpblendvb,
    Vzeroupper,
}

/// `base + index * scale + label + offset`, over real registers or virtual ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address<R = Register> {
    pub base: Option<R>,
    pub index: Option<(R, u8)>,
    pub label: Option<Label>,
    pub offset: i32,
}

impl<R> Address<R> {
    pub fn at(base: R, offset: i32) -> Address<R> {
        Address { base: Some(base), index: None, label: None, offset }
    }

    pub fn of(label: Label, offset: i32) -> Address<R> {
        Address { base: None, index: None, label: Some(label), offset }
    }

    pub fn indexed(self, index: R, scale: u8) -> Address<R> {
        Address { index: Some((index, scale)), ..self }
    }

    pub fn map<S>(self, mut change: impl FnMut(R) -> S) -> Address<S> {
        let base = self.base.map(&mut change);
        let index = self.index.map(|(index, scale)| (change(index), scale));
        Address { base, index, label: self.label, offset: self.offset }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand<R = Register> {
    Reg(R),
    Imm(i64),
    /// A label's address plus a number. Programs are linked low, so it fits in 32 bits.
    Label(Label, i32),
    Memory(Address<R>),
}

impl<R: Copy> Operand<R> {
    pub fn reg(&self) -> Option<R> {
        match *self {
            Operand::Reg(register) => Some(register),
            _ => None,
        }
    }

    /// The registers that it names, in an address too.
    pub fn registers(&self) -> impl Iterator<Item = R> + use<R> {
        match *self {
            Operand::Memory(address) => [address.base, address.index.map(|(index, _)| index)],
            _ => [self.reg(), None],
        }
        .into_iter()
        .flatten()
    }

    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut R> {
        match self {
            Operand::Reg(register) => [Some(register), None],
            Operand::Memory(address) => {
                [address.base.as_mut(), address.index.as_mut().map(|(index, _)| index)]
            }
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Reg(register)
    }
}

impl<R> From<Address<R>> for Operand<R> {
    fn from(address: Address<R>) -> Operand<R> {
        Operand::Memory(address)
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    pub width: Width,
    pub operands: SmallVec<[Operand; 2]>,
}

impl Instruction {
    pub fn operand_width(&self, position: usize) -> Width {
        match (self.mnemonic, position) {
            (Mnemonic::Movzx, 1) => Width::Byte,
            (Mnemonic::Movsxd | Mnemonic::Vpbroadcastd, 1) => Width::Dword,
            _ => self.width,
        }
    }

    /// Where it goes, if it is a direct jump or call.
    pub fn target(&self) -> Option<Label> {
        match (self.mnemonic, self.operands.first()) {
            (Mnemonic::J(_) | Mnemonic::Jmp | Mnemonic::Call, Some(&Operand::Label(label, _))) => Some(label),
            _ => None,
        }
    }
}
