//! Instruction selection: the IR to machine code over virtual registers.
//!
//! The method is macro expansion, with a little tree matching: each IR instruction is translated where it stands, and
//! may look back at what defines its operands to fold that in. What folding leaves unused is removed at the end.
//! A 32-bit integer or a `Bool`
//! always has zeros in the upper half of its register.

mod arithmetic;
mod calls;
mod conditions;
mod memory;
mod vectors;

use la_arena::{Arena, ArenaMap};

pub use memory::{FIELDS, HEADER, KIND_BYTE};

use super::convention;
use super::layout::lay_out;
use super::machine::{self, Address, Inst, Opcode, Operand, Virtual, VirtualData};
use super::statics::{STATIC_OBJECT_OFFSET, Statics};
use super::x86::{Class, Mnemonic, Width};
use crate::anf::{Atom, FuncId, LANES, Op, Rep, Var, VectorOp};
use crate::ir::{self, Block, Site, Terminator};
use crate::runtime::abi::Service;
use crate::runtime::layout;
use calls::Routine;

/// How many comparisons are remembered, to be made again where they are used.
const RECENT_COMPARISONS: usize = 16;

/// Assumes that `apply` has been expanded.
pub fn select(id: FuncId, statics: &mut Statics) -> machine::Function {
    let function = &statics.program.functions[id];
    let order = lay_out(function);
    let mut selector = Selector {
        function,
        definitions: function.definitions(),
        use_counts: function.use_counts(),
        statics,
        positions: order.positions,
        virtuals: Arena::new(),
        virtual_of: ArenaMap::new(),
        insts: Vec::new(),
        site: None,
        reserved: 0,
        recent: Vec::new(),
    };
    let mut blocks = order.empty_blocks;
    let mut recent_on_entry = ArenaMap::new();
    for (&source, block) in order.blocks.iter().zip(&mut blocks) {
        selector.recent = recent_on_entry.remove(source).unwrap_or_default();
        let source = &function.blocks[source];
        block.params = source.params.iter().map(|&param| selector.define(param)).collect();
        for (position, inst) in source.insts.iter().enumerate() {
            selector.site = inst.site;
            selector.reserve_for(&source.insts[position..]);
            selector.inst(inst);
            selector.note(inst);
        }
        selector.site = source.terminator_site;
        selector.terminator(&source.terminator);
        if let Terminator::Branch(_, arms) = source.terminator {
            recent_on_entry.extend(arms.map(|arm| (arm, selector.recent.clone())));
        }
        // Most blocks are short, and get no more room than they need.
        block.insts = selector.insts.split_off(0);
    }
    let mut function =
        machine::Function { label: selector.statics.function(id), virtuals: selector.virtuals, blocks };
    function.remove_dead_code();
    function
}

struct Selector<'a, 'p> {
    function: &'p ir::Function,
    definitions: ArenaMap<Var, &'p ir::Inst>,
    use_counts: ArenaMap<Var, u32>,
    statics: &'a mut Statics<'p>,
    positions: ArenaMap<Block, usize>,
    virtuals: Arena<VirtualData>,
    /// The virtual register that holds each IR variable.
    virtual_of: ArenaMap<Var, Virtual>,
    insts: Vec<Inst>,
    site: Site,
    /// Bytes of the current reservation that no object has taken yet.
    reserved: i32,
    /// The latest comparisons since the last join, call or allocation. Only these are made again where they
    /// are used: to repeat an older one would keep its operands alive across a collection.
    recent: Vec<&'p ir::Inst>,
}

fn class_of(rep: Rep) -> Class {
    if matches!(rep, Rep::F64 | Rep::I32x8) { Class::Sse } else { Class::General }
}

fn width_of(rep: Rep) -> Width {
    match rep {
        Rep::I32 | Rep::Bool => Width::Dword,
        Rep::Value | Rep::I64 | Rep::F64 => Width::Qword,
        Rep::I32x8 => Width::Yword,
    }
}

impl<'p> Selector<'_, 'p> {
    fn inst(&mut self, inst: &ir::Inst) {
        if let Some(routine) = Routine::of(inst.op) {
            return self.call(routine, inst);
        }
        let args = &inst.args[..];
        let result = match inst.op {
            Op::Binary(op) => self.arithmetic(op, args[0], args[1]),
            Op::Unary(op) => self.unary_double(op, args[0]),
            Op::Vector(VectorOp::Leave) => return self.emit(Opcode::LeaveVectors, Width::Yword, &[]),
            Op::Vector(op) => self.vector(op, args),
            Op::HasVectors => self.has_vectors(),
            Op::Compare(_) | Op::Not | Op::Is(_) => self.truth(inst),
            Op::Select => self.choose(args[0], args[1], args[2]),
            Op::FromBool(rep) => self.convert_truth(rep, args[0]),
            Op::Check(test) => return self.check(test, args),
            Op::New(shape) => self.new_object(shape, args),
            Op::Partial => self.partial(args[0], args[1]),
            Op::Length => self.length(args[0]),
            Op::Arity => self.arity(args[0]),
            Op::StackFrames => self.stack_frames(),
            Op::ForkDepth => self.fork_depth(args[0]),
            Op::Load(place) => self.load(place, args),
            Op::Store(place, barrier) => return self.store(place, barrier, args),
            other => unreachable!("{other:?} is neither a call nor inline code"),
        };
        let var = inst.results[0];
        let may_point = matches!(inst.op, Op::Select | Op::New(_) | Op::Partial | Op::Load(_));
        self.virtuals[result].is_traced |= may_point && self.function.vars[var].rep == Rep::Value;
        self.virtuals[result].holds.get_or_insert(var);
        self.virtual_of.insert(var, result);
    }

    fn note(&mut self, inst: &'p ir::Inst) {
        if matches!(inst.op, Op::Compare(_) | Op::Is(_)) {
            self.recent.insert(0, inst);
            self.recent.truncate(RECENT_COMPARISONS);
        } else if Routine::of(inst.op).is_some() || inst.effects().allocates {
            self.recent.clear();
        }
    }

    fn terminator(&mut self, terminator: &Terminator) {
        let targets: Vec<usize> =
            terminator.successors().iter().map(|&block| self.positions[block]).collect();
        match terminator {
            Terminator::Jump(_, args) => {
                let operands = self.operands(args);
                self.emit(Opcode::Jump(targets[0]), Width::Qword, &operands);
            }
            Terminator::Branch(truth, _) => {
                let (condition, operands) = self.condition(*truth);
                self.emit(Opcode::Branch(condition, [targets[0], targets[1]]), Width::Qword, &operands);
            }
            Terminator::Switch(value, cases, _) => self.switch(*value, cases, targets),
            Terminator::Return(values) => {
                let places = convention::results(self.function.results.iter().map(|&rep| class_of(rep)));
                let operands = self.operands(values);
                self.emit(Opcode::Return(places.collect()), Width::Qword, &operands);
            }
            Terminator::TailCall(callee, args) => {
                let call = self.prepare_call(*callee, args);
                self.emit(Opcode::TailCall(call.target, call.places), Width::Qword, &call.operands);
            }
            Terminator::Halt => {
                let call = self.prepare_service(Service::Exit, &[]);
                self.emit(Opcode::Call(call.target, call.places), Width::Qword, &[]);
                self.emit(Opcode::Trap, Width::Qword, &[]);
            }
            Terminator::Unreachable => self.emit(Opcode::Trap, Width::Qword, &[]),
        }
    }

    /// The table is indexed by the whole word, tag and all, so that what is no integer needs no test.
    fn switch(&mut self, value: Atom, cases: &[i64], targets: Vec<usize>) {
        let rep = self.function.rep(value);
        let step = if rep == Rep::Value { 2 } else { 1 };
        let lowest = cases.iter().copied().min().unwrap_or(0);
        let mut table = Vec::new();
        for (case, &target) in cases.iter().zip(&targets) {
            let entry = (case - lowest) as usize * step;
            table.resize(table.len().max(entry + 1), targets[cases.len()]);
            table[entry] = target;
        }
        let mut index = self.register(value);
        if lowest != 0 {
            let lowest = self.source(Atom::integer(rep, lowest));
            index = self.binary(Mnemonic::Sub, width_of(rep), index, lowest);
        }
        self.emit(Opcode::Switch { table, targets }, Width::Qword, &[Operand::Reg(index)]);
    }

    /// For a parameter or the result of a call, which no other instruction here has defined.
    fn define(&mut self, var: Var) -> Virtual {
        let rep = self.function.vars[var].rep;
        let data = VirtualData {
            is_traced: rep == Rep::Value,
            is_vector: rep == Rep::I32x8,
            holds: Some(var),
            ..VirtualData::register(class_of(rep))
        };
        *self.virtual_of.entry(var).or_insert_with(|| self.virtuals.alloc(data))
    }

    /// The instruction that defines `atom`, if nothing else uses it, so that folding it in saves work.
    fn foldable(&self, atom: Atom) -> Option<&'p ir::Inst> {
        self.definitions.get(atom.var().filter(|&var| self.use_counts[var] == 1)?).copied()
    }

    /// `atom` as something to copy from. A constant may be too wide for any other use.
    fn operand(&mut self, atom: Atom) -> Operand {
        match atom {
            Atom::Var(var) => Operand::Reg(self.virtual_of[var]),
            Atom::Int(number) => Operand::Imm(layout::integer(number) as i64),
            Atom::Boolean(truth) => Operand::Imm(layout::boolean(truth) as i64),
            Atom::Null => Operand::Imm(layout::NULL as i64),
            Atom::Static(shape) => Operand::Label(self.statics.closure(shape), STATIC_OBJECT_OFFSET),
            Atom::Text(text) => Operand::Label(self.statics.text(text), STATIC_OBJECT_OFFSET),
            Atom::I64(number) => Operand::Imm(number),
            Atom::I32(number) => Operand::Imm((number as u32).into()),
            Atom::Bool(truth) => Operand::Imm(truth.into()),
            Atom::F64(bits) => Address::of(self.statics.double(bits), 0).into(),
            Atom::I32x8(number) => Address::of(self.statics.vector([number; LANES as usize]), 0).into(),
        }
    }

    fn operands(&mut self, atoms: &[Atom]) -> Vec<Operand> {
        atoms.iter().map(|&atom| self.operand(atom)).collect()
    }

    /// `atom` as the second operand of an instruction of its own width.
    fn source(&mut self, atom: Atom) -> Operand {
        match (atom, self.operand(atom)) {
            (Atom::I32(number), _) => Operand::Imm(number.into()),
            (_, Operand::Imm(number)) => self.immediate(number),
            (_, operand) => operand,
        }
    }

    /// `number` as the second operand of a 64-bit instruction.
    fn immediate(&mut self, number: i64) -> Operand {
        match i32::try_from(number) {
            Ok(_) => Operand::Imm(number),
            Err(_) => Operand::Reg(self.copy(Class::General, Operand::Imm(number))),
        }
    }

    fn register(&mut self, atom: Atom) -> Virtual {
        let operand = self.operand(atom);
        operand.reg().unwrap_or_else(|| match self.function.rep(atom) {
            Rep::I32x8 => self.compute(Class::Sse, Opcode::Copy, Width::Yword, &[operand]),
            rep => self.copy(class_of(rep), operand),
        })
    }

    fn emit(&mut self, opcode: Opcode, width: Width, operands: &[Operand]) {
        self.insts.push(Inst {
            opcode,
            width,
            results: Default::default(),
            operands: operands.into(),
            site: self.site,
        });
    }

    /// Emits an instruction whose result is a new virtual register, not traced.
    fn compute(&mut self, class: Class, opcode: Opcode, width: Width, operands: &[Operand]) -> Virtual {
        let result = self
            .virtuals
            .alloc(VirtualData { is_vector: width == Width::Yword, ..VirtualData::register(class) });
        self.insts.push(Inst {
            opcode,
            width,
            results: [result][..].into(),
            operands: operands.into(),
            site: self.site,
        });
        result
    }

    fn copy(&mut self, class: Class, source: Operand) -> Virtual {
        self.compute(class, Opcode::Copy, Width::Qword, &[source])
    }

    fn unary(&mut self, mnemonic: Mnemonic, width: Width, source: impl Into<Operand>) -> Virtual {
        self.compute(Class::General, Opcode::Unary(mnemonic), width, &[source.into()])
    }

    fn binary(&mut self, mnemonic: Mnemonic, width: Width, a: Virtual, b: Operand) -> Virtual {
        self.compute(self.virtuals[a].class, Opcode::Binary(mnemonic), width, &[Operand::Reg(a), b])
    }
}
