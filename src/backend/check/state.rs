//! What the checker knows at one point of the code, and how each of the processor's instructions changes that.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Roots;
use crate::backend::allocate::LiveSet;
use crate::backend::assembly::Item;
use crate::backend::convention::Passed;
use crate::backend::emit::Line;
use crate::backend::label::Label;
use crate::backend::machine::{Function, Operand, Virtual, VirtualData};
use crate::backend::stack_map::StackMap;
use crate::backend::x86::{self, Address, Instruction, Mnemonic, RAX, RCX, RDX, RSP, Register, Width};
use crate::ir::index;
use crate::runtime::layout::WORD;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Register),
    /// A word of the frame.
    Slot(usize),
    /// A word of the global area for arguments.
    Area(usize),
}

/// The virtual registers, from before allocation, and the constants that a location equals. It has several after a
/// jump, where a phi becomes another name for its argument.
type Names = SmallVec<[Operand; 1]>;

/// A location that is absent holds nothing that is known.
#[derive(Clone)]
pub struct State<'a> {
    function: &'a Function,
    contents: FxHashMap<Location, Names>,
    /// The label of the global area.
    area: Option<Label>,
}

impl<'a> State<'a> {
    pub fn new(function: &'a Function, area: Option<Label>) -> State<'a> {
        State { function, contents: FxHashMap::default(), area }
    }

    fn is_vector(&self, name: &Operand) -> bool {
        name.reg().is_some_and(|value| self.function.virtuals[value].is_vector)
    }

    fn forget_vectors_in_registers(&mut self) {
        let mut contents = std::mem::take(&mut self.contents);
        contents.retain(|location, names| {
            !matches!(location, Location::Register(_)) || !names.iter().any(|name| self.is_vector(name))
        });
        self.contents = contents;
    }

    pub fn define(&mut self, location: Location, value: Virtual) {
        self.contents.insert(location, [Operand::Reg(value)].into());
    }

    pub fn require(&self, location: Location, wanted: Operand) -> Result<(), String> {
        let names = self.contents.get(&location).map_or(&[][..], |names| names);
        if names.contains(&wanted) {
            return Ok(());
        }
        let found = names.first().map_or("nothing that is known".into(), spell);
        Err(format!("{location} should hold {}, but holds {found}", spell(&wanted)))
    }

    /// As a call does.
    pub fn forget_all_but_slots(&mut self) {
        self.contents.retain(|location, _| matches!(location, Location::Slot(_)));
    }

    /// Follows `lines` in order. A jump among them only ever skips code that writes to a scratch register.
    pub fn run(&mut self, lines: &[Line]) -> Result<(), String> {
        for line in lines {
            let Line::Item(Item::Instruction(instruction, context)) = line else { continue };
            for &operand in &instruction.operands {
                if let Some(slot @ Location::Slot(word)) = self.location(operand)
                    && word * WORD + instruction.width.bytes() > context.frame_bytes as usize
                {
                    return Err(format!("{slot} is outside the frame"));
                }
            }
            self.execute(instruction);
        }
        Ok(())
    }

    fn execute(&mut self, Instruction { mnemonic, width, operands }: &Instruction) {
        use Mnemonic::*;
        match (mnemonic, &operands[..]) {
            (Mov | Movaps | Movq | Movsd | Vmovdqu, &[target, source]) if width.bytes() >= WORD => {
                let mut names = match self.location(source) {
                    Some(location) => self.contents.get(&location).cloned().unwrap_or_default(),
                    None => constant(source).into_iter().collect(),
                };
                if *width != Width::Yword {
                    names.retain(|name| !self.is_vector(name));
                }
                self.contents.extend(self.location(target).map(|location| (location, names)));
            }
            (Idiv, _) | (Imul, [_]) => self.clobber([RAX.into(), RDX.into()]),
            (Vzeroupper, _) => self.forget_vectors_in_registers(),
            (Cqo, _) => self.clobber([RDX.into()]),
            (Syscall, _) => self.clobber([RAX.into(), RCX.into()]),
            (Cmp | Test | Ucomisd | J(_) | Jmp | Call, _) | (_, []) => {}
            (_, &[target, ..]) => self.clobber([target]),
        }
    }

    fn clobber<const N: usize>(&mut self, operands: [x86::Operand; N]) {
        for operand in operands {
            self.location(operand).into_iter().for_each(|location| _ = self.contents.remove(&location));
        }
    }

    /// `None` for the heap, a constant, and the rest of memory.
    fn location(&self, operand: x86::Operand) -> Option<Location> {
        match operand {
            x86::Operand::Reg(register) => Some(Location::Register(register)),
            x86::Operand::Memory(Address { base, index: None, label, offset: offset @ 0.. }) => {
                match (base, label) {
                    (Some(RSP), None) => Some(Location::Slot(offset as usize / WORD)),
                    (None, Some(_)) if label == self.area => Some(Location::Area(offset as usize / WORD)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Does what the collector may do at a safepoint with this `map`.
    pub(super) fn collect(&mut self, map: &StackMap, roots: &Roots) -> Result<(), String> {
        let registers =
            (0..Register::COUNT as u8).filter(|number| map.registers >> number & 1 == 1).map(Register);
        let slots = map.slots.iter().map(|word| Location::Slot(index(word)));
        let listed = FxHashSet::from_iter(registers.map(Location::Register).chain(slots));

        // 1. It follows what each listed place holds, so that must be a value, and should be one that is needed.
        for location in &listed {
            let names = self.contents.get(location).into_iter().flatten();
            if !names.filter_map(Operand::reg).any(|value| roots.allows(value)) {
                return Err(format!("a stack map lists {location}, which holds no live, traced value"));
            }
        }
        // 2. It moves objects, and updates only the listed places. A later use of a pointer from any other then fails.
        for (_, names) in self.contents.iter_mut().filter(|(location, _)| !listed.contains(location)) {
            names.retain(|name| !name.reg().is_some_and(|value| roots.may_move(value)));
        }
        self.forget_vectors_in_registers();
        Ok(())
    }

    /// The state on entering a block: what is `live` into it stays, and each of its `phis` is wherever its argument is.
    pub fn along_edge(&self, live: &LiveSet<VirtualData>, phis: &[Virtual], args: &[Operand]) -> State<'a> {
        let mut phis_of: FxHashMap<Operand, Names> = FxHashMap::default();
        for (&phi, &arg) in phis.iter().zip(args) {
            phis_of.entry(arg).or_default().push(Operand::Reg(phi));
        }
        let mut next = State::new(self.function, self.area);
        for (&location, names) in &self.contents {
            let staying = names.iter().filter(|name| name.reg().is_some_and(|value| live.contains(value)));
            let passed = names.iter().filter_map(|name| phis_of.get(name)).flatten();
            let names: Names = staying.chain(passed).copied().collect();
            if !names.is_empty() {
                next.contents.insert(location, names);
            }
        }
        next
    }

    /// Keeps only what `other` knows too, and gives whether that is less than before.
    pub fn meet(&mut self, other: &State) -> bool {
        let mut has_changed = false;
        for (location, names) in &mut self.contents {
            let before = names.len();
            names.retain(|name| other.contents.get(location).is_some_and(|others| others.contains(name)));
            has_changed |= names.len() < before;
        }
        has_changed
    }
}

/// `operand` as machine code writes it, if it names no register. A double is loaded from a label.
fn constant(operand: x86::Operand) -> Option<Operand> {
    match operand {
        x86::Operand::Imm(number) => Some(Operand::Imm(number)),
        x86::Operand::Label(label, offset) => Some(Operand::Label(label, offset)),
        x86::Operand::Memory(Address { base: None, index: None, label: Some(label), offset }) => {
            Some(Address::of(label, offset).into())
        }
        _ => None,
    }
}

fn spell(name: &Operand) -> String {
    match name {
        Operand::Reg(value) => format!("%{}", value.into_raw()),
        Operand::Imm(number) => number.to_string(),
        Operand::Label(..) | Operand::Memory(_) => "a constant".into(),
    }
}

impl From<Passed> for Location {
    fn from(place: Passed) -> Location {
        match place {
            Passed::In(register) => Location::Register(register),
            Passed::InArea(word) => Location::Area(word),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Register(register) => out.write_str(&register.name(Width::Qword)),
            Location::Slot(word) => write!(out, "[rsp + {}]", word * WORD),
            Location::Area(word) => write!(out, "word {word} of the area for arguments"),
        }
    }
}
