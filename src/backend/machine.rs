//! Machine code over virtual registers: what instruction selection makes and register allocation changes.
//!
//! It is in SSA form, except that a stack slot may be written in several places. As in the IR, a basic block's
//! parameters are its phis, to which a jump passes arguments, and no edge is critical. An instruction stands for one
//! or a few of the processor's; none depends on the flags of another.

use la_arena::{Arena, Idx};
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::SmallVec;

use super::convention::Passed;
use super::label::Label;
use super::x86::{self, Cc, Class, Mnemonic, Width};
use crate::anf::Var;
use crate::ir::{self, Site};
use crate::runtime::abi::Syscall;
use crate::runtime::fault::Fault;

/// A virtual register, or after spilling a stack slot.
pub type Virtual = Idx<VirtualData>;
pub type Operand = x86::Operand<Virtual>;
pub type Address = x86::Address<Virtual>;

#[derive(Clone, Copy, Debug)]
pub struct VirtualData {
    pub class: Class,
    /// Whether it may point to an object. The results of arithmetic never count, even where they were
    /// computed ahead of the test that would have shown their operands to be no numbers.
    pub is_traced: bool,
    /// Whether it fills all 32 bytes of an SSE register, or as many of the frame.
    pub is_vector: bool,
    /// A stack slot, not a register. Only copies, jumps, calls and returns can use one.
    pub is_slot: bool,
    /// For explanations: the variable of the IR that it was made for, and the virtual register that the
    /// spiller made it a slot or a new name for.
    pub holds: Option<Var>,
    pub split_from: Option<Virtual>,
}

impl VirtualData {
    pub fn register(class: Class) -> VirtualData {
        VirtualData {
            class,
            is_traced: false,
            is_vector: false,
            is_slot: false,
            holds: None,
            split_from: None,
        }
    }

    /// How much a copy of it moves.
    pub fn width(&self) -> Width {
        if self.is_vector { Width::Yword } else { Width::Qword }
    }
}

#[derive(Clone)]
pub struct Function {
    pub label: Label,
    pub virtuals: Arena<VirtualData>,
    /// In the order of emission: every block after its dominators, and every loop in one piece.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub params: Vec<Virtual>,
    /// The last one is the terminator.
    pub insts: Vec<Inst>,
    /// An estimate of how often it runs for each call of the function.
    pub frequency: f32,
    /// The header of the innermost loop that it is in, other than the one that it heads.
    pub enclosing_loop: Option<usize>,
    /// If it heads a loop, the number of the first block after that loop.
    pub loop_end: Option<usize>,
}

#[derive(Clone)]
pub struct Inst {
    pub opcode: Opcode,
    pub width: Width,
    pub results: SmallVec<[Virtual; 2]>,
    pub operands: SmallVec<[Operand; 2]>,
    pub site: Site,
}

#[derive(Clone)]
pub enum Opcode {
    /// `result = a`, between registers, slots and constants.
    Copy,
    /// `result = a` by a load, an extension or a conversion.
    Unary(Mnemonic),
    /// `result = a op b`.
    Binary(Mnemonic),
    /// `result = op a, b, ...` by an instruction that names its result apart from its operands, as those of AVX do.
    ThreeAddress(Mnemonic),
    /// Clears the upper halves of the SSE registers, unless one of them holds a vector.
    LeaveVectors,
    /// `result = a op b` by an instruction that works in `rdx:rax`.
    Wide(WideOp),
    /// `place, value`.
    Store,
    /// `a, b`: 1 if the condition holds of them, else 0.
    Set(Condition),
    /// `a, b, yes, no`.
    Select(Condition),
    /// `a, b, offender, detail`: reports the fault unless the condition holds.
    Guard(Condition, Fault),
    /// Bump allocation: takes so many bytes of the nursery, for one object or several. It is a safepoint.
    Reserve(i32),
    /// `value`: stores it this far from the end of the reservation.
    Initialise(i32),
    /// The address this far from the end of the reservation.
    ObjectAddress(i32),
    /// `object, value, place`: the write barrier. Tells the collector if an old object now points to a young one.
    Barrier,
    /// The operands go where the list says. Every register is lost. It is a safepoint.
    Call(Target, Vec<Passed>),

    Jump(usize),
    /// `a, b`: to the first block if the condition holds.
    Branch(Condition, [usize; 2]),
    /// `index`: to the block that the table has there, or beyond the table to the last of `targets`.
    Switch {
        table: Vec<usize>,
        targets: Vec<usize>,
    },
    Return(Vec<Passed>),
    TailCall(Target, Vec<Passed>),
    Trap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WideOp {
    Quotient,
    Remainder,
    HighProduct,
}

#[derive(Clone, Copy)]
pub enum Target {
    Direct(Label),
    /// Through the table at this label and offset, by the index in `CALL_TARGET`.
    Table(Label, i32),
    Kernel(Syscall),
    /// A function of libm, which runs on the process's original stack.
    Libm(Label),
}

/// A way to compare two operands, and the outcome that counts as true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition {
    pub test: FlagTest,
    pub width: Width,
    pub cc: Cc,
}

/// An instruction, or a few, that set the flags from two operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlagTest {
    /// `cmp`, `test` or `ucomisd`.
    Plain(Mnemonic),
    /// Equal if `a`, under the mask `b`, has this tag.
    Tag(u8),
    /// Equal if `a` is a pair or a longer tuple.
    Tuple,
}

impl Condition {
    pub fn negated(self) -> Condition {
        Condition { cc: self.cc.negated(), ..self }
    }
}

impl Inst {
    pub fn copy(result: Virtual, source: Virtual) -> Inst {
        let (results, operands) = ([result][..].into(), [Operand::Reg(source)][..].into());
        Inst { opcode: Opcode::Copy, width: Width::Qword, results, operands, site: None }
    }

    pub fn uses(&self) -> impl Iterator<Item = Virtual> {
        self.operands.iter().flat_map(Operand::registers)
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Virtual> {
        self.operands.iter_mut().flat_map(Operand::registers_mut)
    }

    pub fn is_call(&self) -> bool {
        matches!(self.opcode, Opcode::Call(..))
    }

    /// Whether it only moves its operands to their places, so that they may as well come from slots.
    pub fn only_passes_operands(&self) -> bool {
        matches!(self.opcode, Opcode::Call(..) | Opcode::Jump(_) | Opcode::Return(_) | Opcode::TailCall(..))
    }
}

impl Block {
    pub fn terminator(&self) -> &Inst {
        &self.insts[self.insts.len() - 1]
    }

    pub fn terminator_mut(&mut self) -> &mut Inst {
        let last = self.insts.len() - 1;
        &mut self.insts[last]
    }

    pub fn successors(&self) -> &[usize] {
        match &self.terminator().opcode {
            Opcode::Jump(target) => std::slice::from_ref(target),
            Opcode::Branch(_, targets) => targets,
            Opcode::Switch { targets, .. } => targets,
            _ => &[],
        }
    }

    pub fn jump_target(&self) -> Option<usize> {
        match self.terminator().opcode {
            Opcode::Jump(target) => Some(target),
            _ => None,
        }
    }
}

/// The control-flow graph, with a node for each block under the same number.
pub struct Cfg(DiGraph<(), ()>);

impl Cfg {
    pub fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.0.neighbors_directed(NodeIndex::new(block), petgraph::Incoming).map(NodeIndex::index)
    }
}

impl Function {
    pub fn cfg(&self) -> Cfg {
        let edges = self.blocks.iter().enumerate().flat_map(|(number, block)| {
            block.successors().iter().map(move |&successor| (number as u32, successor as u32))
        });
        Cfg(DiGraph::from_edges(edges))
    }

    pub fn classes(&self, values: &[Virtual]) -> impl Iterator<Item = Class> {
        values.iter().map(|&value| self.virtuals[value].class)
    }

    /// The headers of the loops that `block` is in, from the innermost.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        let outward = |&block: &usize| self.blocks[block].enclosing_loop;
        std::iter::successors(Some(block), outward).filter(|&block| self.blocks[block].loop_end.is_some())
    }

    /// Removes the instructions and phis whose results go unused, by mark and sweep.
    pub fn remove_dead_code(&mut self) {
        let is_needed = self.needed();
        let is_needed = |virtual_: &Virtual| is_needed[ir::index(*virtual_)];
        let kept: Vec<Vec<bool>> =
            self.blocks.iter().map(|block| block.params.iter().map(is_needed).collect()).collect();
        for (number, block) in self.blocks.iter_mut().enumerate() {
            block.insts.retain(|inst| inst.is_call() || inst.results.iter().all(is_needed));
            if number > 0 {
                block.params.retain(is_needed);
            }
            if let Some(target) = block.jump_target() {
                let mut kept = kept[target].iter();
                block.terminator_mut().operands.retain(|_| kept.next() == Some(&true));
            }
        }
    }

    /// Marks the values that an instruction with an effect uses, and then all that those are computed from.
    fn needed(&self) -> Vec<bool> {
        let mut sources: Vec<SmallVec<[Virtual; 4]>> = vec![SmallVec::new(); self.virtuals.len()];
        let mut unvisited = Vec::new();
        for inst in self.blocks.iter().flat_map(|block| &block.insts) {
            match (&inst.opcode, &inst.results[..]) {
                (Opcode::Jump(target), _) => {
                    for (&param, arg) in self.blocks[*target].params.iter().zip(&inst.operands) {
                        sources[ir::index(param)].extend(arg.reg());
                    }
                }
                (_, &[result]) if !inst.is_call() => sources[ir::index(result)].extend(inst.uses()),
                _ => unvisited.extend(inst.uses()),
            }
        }
        let mut is_needed = vec![false; self.virtuals.len()];
        while let Some(next) = unvisited.pop() {
            if !is_needed[ir::index(next)] {
                is_needed[ir::index(next)] = true;
                unvisited.extend(&sources[ir::index(next)]);
            }
        }
        is_needed
    }
}
