//! A stretch of code under construction, which keeps track of its frame's size for the frame table.

use crate::backend::assembly::{Context, Item};
use crate::backend::label::Label;
use crate::backend::stack_map::StackMap;
use crate::backend::x86::{Cc, Instruction, Mnemonic, Operand, RSP, Width};
use crate::ir::Site;

/// A row of the frame table. It describes the code from the row before up to here.
#[derive(Clone)]
pub struct FrameRow {
    pub frame_bytes: u32,
    pub site: Site,
    /// Present if this is a safepoint.
    pub stack_map: Option<StackMap>,
}

#[derive(Clone)]
pub enum Line {
    Item(Item),
    Row(FrameRow),
}

impl Line {
    pub fn stack_map(&self) -> Option<&StackMap> {
        match self {
            Line::Row(row) => row.stack_map.as_ref(),
            Line::Item(_) => None,
        }
    }
}

#[derive(Default)]
pub struct Code {
    pub lines: Vec<Line>,
    /// The frame's size, and the place in the source, at the end of the lines so far.
    pub frame_bytes: u32,
    pub site: Site,
}

impl Code {
    pub fn op(&mut self, mnemonic: Mnemonic, width: Width, operands: impl IntoIterator<Item = Operand>) {
        let context = Context { site: self.site, frame_bytes: self.frame_bytes };
        let instruction = Instruction { mnemonic, width, operands: operands.into_iter().collect() };
        self.lines.push(Line::Item(Item::Instruction(instruction, context)));
    }

    pub fn op64<const N: usize>(&mut self, mnemonic: Mnemonic, operands: [Operand; N]) {
        self.op(mnemonic, Width::Qword, operands);
    }

    pub fn label(&mut self, label: Label) {
        self.lines.push(Line::Item(Item::Label(label)));
    }

    pub fn jump(&mut self, target: Label) {
        self.op64(Mnemonic::Jmp, [Operand::Label(target, 0)]);
    }

    pub fn jump_if(&mut self, cc: Cc, target: Label) {
        self.op64(Mnemonic::J(cc), [Operand::Label(target, 0)]);
    }

    pub fn call(&mut self, target: Operand, stack_map: StackMap) {
        self.op64(Mnemonic::Call, [target]);
        self.lines.push(Line::Row(FrameRow {
            frame_bytes: self.frame_bytes,
            site: self.site,
            stack_map: Some(stack_map),
        }));
    }

    pub fn end_row(&mut self) {
        self.lines.push(Line::Row(FrameRow {
            frame_bytes: self.frame_bytes,
            site: self.site,
            stack_map: None,
        }));
    }

    /// Moves the stack pointer so that the frame has this size.
    pub fn resize_frame(&mut self, bytes: u32) {
        if bytes != self.frame_bytes {
            let mnemonic = if bytes > self.frame_bytes { Mnemonic::Sub } else { Mnemonic::Add };
            self.op64(mnemonic, [RSP.into(), Operand::Imm(bytes.abs_diff(self.frame_bytes).into())]);
            self.end_row();
            self.frame_bytes = bytes;
        }
    }

    /// Adds code that is reached by a jump, perhaps with another frame.
    pub fn append(&mut self, other: Code) {
        self.end_row();
        self.lines.extend(other.lines);
        (self.frame_bytes, self.site) = (other.frame_bytes, other.site.or(self.site));
    }

    /// Whether the last instruction added into `sum`, so that the flags tell whether that is zero.
    pub fn has_just_added_to(&self, sum: Operand, width: Width) -> bool {
        let Some(Line::Item(Item::Instruction(last, _))) = self.lines.last() else { return false };
        last.mnemonic == Mnemonic::Add && last.width == width && last.operands[0] == sum
    }

    /// Whether it has no instruction.
    pub fn is_empty(&self) -> bool {
        !self.lines.iter().any(|line| matches!(line, Line::Item(Item::Instruction(..))))
    }
}
