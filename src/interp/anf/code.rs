//! Prepares ANF for the machine. Names become slots, and each block becomes a run of instructions: one for
//! each of its steps, and one for its end, which knows where control goes from there. Code that is to run in
//! program order does without the instructions that `shortcuts` finds needless.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::shortcuts::{Shortcut, shortcuts};
use crate::anf::{
    Action, Atom, BinaryOp, BlockId, Callee, End, ExternId, FuncId, Function, GlobalId, LocalId, Op, Place,
    Program, Rep, SelectorId, Shape, ShapeId, Span, Step, Test, Var,
};
use crate::interp::heap::Value;
use crate::interp::libm;

/// An index into [`Code::instructions`].
pub type Address = usize;

/// A place on the machine's stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// A variable or a local, counted from the start of the running function's frame.
    Frame(u32),
    /// A global or a constant, counted from the bottom.
    Bottom(u32),
}

impl Slot {
    /// Takes the results that nothing is bound to, and stands for the operands that are not there.
    pub const UNUSED: Slot = Slot::Bottom(0);
}

/// A tag of its own is quicker to dispatch on than one that is packed among the fields.
#[repr(u8)]
pub enum Instruction {
    /// Gets or sets a local or a global.
    Copy {
        to: Slot,
        from: Slot,
    },
    /// `rep` is that of the first operand.
    Operate {
        to: Slot,
        op: Op,
        rep: Rep,
        args: [Slot; 3],
    },
    // The commonest operations, for which the machine need not look at `op` and `rep`.
    AddIntegers(Slot, [Slot; 3]),
    SubtractIntegers(Slot, [Slot; 3]),
    MultiplyIntegers(Slot, [Slot; 3]),
    AddDoubles(Slot, [Slot; 3]),
    SubtractDoubles(Slot, [Slot; 3]),
    MultiplyDoubles(Slot, [Slot; 3]),
    CheckNonNull([Slot; 3]),
    CheckItem([Slot; 3]),
    /// A `CheckNonNull` with the operands of the `CheckItem` after it, which it skips if both would pass.
    CheckArray([Slot; 3]),
    LoadItem(Slot, [Slot; 3]),
    StoreItem([Slot; 3]),
    New {
        to: Slot,
        shape: ShapeId,
        fields: Box<[Slot]>,
    },
    Call {
        to: Slot,
        callee: Callee,
        args: Box<[Slot]>,
    },
    If {
        condition: Slot,
        then: Address,
        otherwise: Address,
    },
    /// An `if` on whether the first is less than the second.
    IfLessIntegers([Slot; 2], [Address; 2]),
    IfLessDoubles([Slot; 2], [Address; 2]),

    Yield {
        to: Slot,
        from: Slot,
        next: Address,
    },
    Jump(Address),
    /// Starts a round of a loop.
    Repeat(Address),
    Return(Slot),
    TailCall {
        callee: Callee,
        args: Box<[Slot]>,
    },
    Exit,
    Unreachable,
}

pub struct Routine {
    pub entry: Address,
    pub frame_size: usize,
    /// What follows the parameters in a new frame.
    pub blank_frame: Vec<Value>,
}

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// For each instruction, its function and its place in the source.
    pub sites: Vec<(FuncId, Span)>,
    /// The block that starts at each address where one does.
    pub blocks: FxHashMap<Address, (FuncId, BlockId)>,
    pub routines: ArenaMap<FuncId, Routine>,
    /// What the bottom of the stack starts with: the unused slot, the globals, then the constants.
    pub bottom: Vec<Atom>,
    pub methods: FxHashMap<(ShapeId, SelectorId), FuncId>,
    pub externs: ArenaMap<ExternId, libm::Function>,
    constants: FxHashMap<Atom, Slot>,
}

/// The order in which the steps of a block are to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Program,
    /// Step number `n` of a block is the instruction `n` after its start.
    Any,
}

impl Code {
    pub fn new(program: &Program, order: Order) -> Code {
        let globals = program.tables.globals.values().map(|global| Atom::zero(global.rep));
        let mut code = Code { bottom: [Atom::Null].into_iter().chain(globals).collect(), ..Code::default() };
        for (id, shape) in program.tables.shapes.iter() {
            if let Shape::Record { methods, .. } = shape {
                code.methods.extend(methods.iter().map(|(&selector, &method)| ((id, selector), method)));
            }
        }
        for (id, function) in program.tables.externs.iter() {
            code.externs.insert(id, libm::FUNCTIONS[function.name.as_str()]);
        }
        for (id, function) in program.functions.iter() {
            Resolver::new(&mut code, function, order).function(id);
        }
        if order == Order::Program {
            code.shorten_jumps();
            code.pair_checks();
        }
        code
    }

    fn pair_checks(&mut self) {
        for address in 1..self.instructions.len() {
            if let [Instruction::CheckNonNull([array, ..]), Instruction::CheckItem(args)] =
                self.instructions[address - 1..=address]
                && array == args[0]
            {
                self.instructions[address - 1] = Instruction::CheckArray(args);
            }
        }
    }

    /// A jump to the end of a block does what that end does. The block comes earlier, and so is done already.
    fn shorten_jumps(&mut self) {
        for address in 0..self.instructions.len() {
            if let Instruction::Jump(target) = self.instructions[address] {
                self.instructions[address] = match self.instructions[target] {
                    Instruction::Jump(further) => Instruction::Jump(further),
                    Instruction::Repeat(start) => Instruction::Repeat(start),
                    _ => continue,
                };
            }
        }
    }
}

/// The value of a constant that is not an object. A double is held as an integer with the same bits.
pub fn immediate(atom: Atom) -> Value {
    match atom {
        Atom::Boolean(truth) | Atom::Bool(truth) => Value::boolean(truth),
        Atom::F64(bits) => Value::Integer(bits as i64),
        _ => atom.as_integer().map_or(Value::Null, Value::Integer),
    }
}

/// Where control goes when a block ends.
#[derive(Clone, Copy)]
struct Exits {
    /// The `if` that it belongs to: its result, and the step after it. `None` for the body of a loop.
    join: Option<(Slot, Address)>,
    after_loop: Address,
}

struct Resolver<'a> {
    code: &'a mut Code,
    function: &'a Function,
    shortcuts: ArenaMap<Var, Shortcut>,
    vars: ArenaMap<Var, Slot>,
    locals: ArenaMap<LocalId, Slot>,
    blank_frame: Vec<Value>,
    /// The blocks that have been given an address, in that order.
    queue: Vec<(BlockId, Exits)>,
    next_free: Address,
}

impl<'a> Resolver<'a> {
    fn new(code: &'a mut Code, function: &'a Function, order: Order) -> Resolver<'a> {
        let vars = function.params.iter().zip(0..).map(|(&param, slot)| (param, Slot::Frame(slot))).collect();
        let next_free = code.instructions.len();
        Resolver {
            code,
            function,
            shortcuts: if order == Order::Program { shortcuts(function) } else { ArenaMap::new() },
            vars,
            locals: ArenaMap::new(),
            blank_frame: Vec::new(),
            queue: Vec::new(),
            next_free,
        }
    }

    fn function(mut self, id: FuncId) {
        let function = self.function;
        self.locals = function.locals.iter().map(|(id, local)| (id, self.new_slot(local.0.rep))).collect();
        let entry = self.schedule(function.body, Exits { join: None, after_loop: 0 });
        let mut done = 0;
        while let Some(&(block, exits)) = self.queue.get(done) {
            self.code.blocks.insert(self.code.instructions.len(), (id, block));
            let (block, start) = (&function.blocks[block], self.code.instructions.len());
            for step in block.steps.iter().map(|&step| &function.steps[step]) {
                if let Some(instruction) = self.step(step, exits) {
                    self.code.instructions.push(instruction);
                    self.code.sites.push((id, step.span));
                }
            }
            let end = self.end(&block.end, start, exits);
            self.code.instructions.push(end);
            let span = if let End::TailCall { span, .. } = block.end { Some(span) } else { function.span };
            // The block keeps all the addresses that it was given.
            self.code.instructions.resize_with(start + block.steps.len() + 1, || Instruction::Unreachable);
            self.code.sites.resize(self.code.instructions.len(), (id, span.unwrap_or_default()));
            done += 1;
        }
        let frame_size = function.params.len() + self.blank_frame.len();
        self.code.routines.insert(id, Routine { entry, frame_size, blank_frame: self.blank_frame });
    }

    fn schedule(&mut self, block: BlockId, exits: Exits) -> Address {
        self.queue.push((block, exits));
        let address = self.next_free;
        self.next_free += self.function.blocks[block].steps.len() + 1;
        address
    }

    fn new_slot(&mut self, rep: Rep) -> Slot {
        self.blank_frame.push(immediate(Atom::zero(rep)));
        Slot::Frame((self.function.params.len() + self.blank_frame.len() - 1) as u32)
    }

    fn slot(&mut self, atom: Atom) -> Slot {
        if let Atom::Var(var) = atom {
            return self.vars[var];
        }
        *self.code.constants.entry(atom).or_insert_with(|| {
            self.code.bottom.push(atom);
            Slot::Bottom(self.code.bottom.len() as u32 - 1)
        })
    }

    fn slots(&mut self, atoms: &[Atom]) -> Box<[Slot]> {
        atoms.iter().map(|&atom| self.slot(atom)).collect()
    }

    fn slot_if_any(&mut self, atom: Option<Atom>) -> Slot {
        atom.map_or(Slot::UNUSED, |atom| self.slot(atom))
    }

    fn shortcut(&self, var: Option<Var>) -> Option<Shortcut> {
        self.shortcuts.get(var?).copied()
    }

    fn step(&mut self, step: &Step, exits: Exits) -> Option<Instruction> {
        let shortcut = self.shortcut(step.result);
        let to = match (step.result, shortcut) {
            (_, Some(Shortcut::InBranch { .. })) => return None,
            (_, Some(Shortcut::InLocal(local))) => self.locals[local],
            (Some(var), None) => self.new_slot(self.function.vars[var].rep),
            (None, None) => Slot::UNUSED,
        };
        self.vars.extend(step.result.map(|var| (var, to)));
        let next = self.code.instructions.len() + 1;
        let copy = |to, from| (to != from).then_some(Instruction::Copy { to, from });
        Some(match step.action {
            Action::Op(op, ref args) => self.operation(to, op, args),
            Action::Get(local) => copy(to, self.locals[local])?,
            Action::Set(local, value) => copy(self.locals[local], self.slot(value))?,
            Action::If { condition, then, otherwise } => {
                let exits = Exits { join: Some((to, next)), ..exits };
                let (then, otherwise) = (self.schedule(then, exits), self.schedule(otherwise, exits));
                match self.shortcut(condition.var()) {
                    Some(Shortcut::InBranch { rep, less, than, holds }) => {
                        let args = [self.slot(less), self.slot(than)];
                        let arms = if holds { [then, otherwise] } else { [otherwise, then] };
                        match rep {
                            Rep::F64 => Instruction::IfLessDoubles(args, arms),
                            _ => Instruction::IfLessIntegers(args, arms),
                        }
                    }
                    _ => Instruction::If { condition: self.slot(condition), then, otherwise },
                }
            }
            Action::Loop(body) => {
                Instruction::Jump(self.schedule(body, Exits { join: None, after_loop: next }))
            }
        })
    }

    fn operation(&mut self, to: Slot, op: Op, args: &[Atom]) -> Instruction {
        let global = |id: GlobalId| Slot::Bottom(1 + id.into_raw().into_u32());
        match op {
            Op::Load(Place::Global(id)) => Instruction::Copy { to, from: global(id) },
            Op::Store(Place::Global(id), _) => Instruction::Copy { to: global(id), from: self.slot(args[0]) },
            Op::New(shape) => Instruction::New { to, shape, fields: self.slots(args) },
            Op::Call(callee) => Instruction::Call { to, callee, args: self.slots(args) },
            _ => {
                let rep = args.first().map_or(Rep::Value, |first| first.rep(&self.function.vars));
                let args = std::array::from_fn(|position| self.slot_if_any(args.get(position).copied()));
                match (op, rep) {
                    (Op::Binary(BinaryOp::Add), Rep::I32) => Instruction::AddIntegers(to, args),
                    (Op::Binary(BinaryOp::Sub), Rep::I32) => Instruction::SubtractIntegers(to, args),
                    (Op::Binary(BinaryOp::Mul), Rep::I32) => Instruction::MultiplyIntegers(to, args),
                    (Op::Binary(BinaryOp::Add), Rep::F64) => Instruction::AddDoubles(to, args),
                    (Op::Binary(BinaryOp::Sub), Rep::F64) => Instruction::SubtractDoubles(to, args),
                    (Op::Binary(BinaryOp::Mul), Rep::F64) => Instruction::MultiplyDoubles(to, args),
                    (Op::Check(Test::NonNull), _) => Instruction::CheckNonNull(args),
                    (Op::Check(Test::HasItem), _) => Instruction::CheckItem(args),
                    (Op::Load(Place::Item(_)), _) => Instruction::LoadItem(to, args),
                    (Op::Store(Place::Item(_), _), _) => Instruction::StoreItem(args),
                    _ => Instruction::Operate { to, op, rep, args },
                }
            }
        }
    }

    fn end(&mut self, end: &End, start: Address, exits: Exits) -> Instruction {
        match (end, exits.join) {
            (End::Yield(_), None) => Instruction::Repeat(start),
            (End::Yield(None), Some((_, next))) => Instruction::Jump(next),
            (&End::Yield(Some(value)), Some((to, next))) => {
                Instruction::Yield { to, from: self.slot(value), next }
            }
            (End::Break, _) => Instruction::Jump(exits.after_loop),
            (&End::Return(value), _) => Instruction::Return(self.slot_if_any(value)),
            (End::TailCall { callee, args, .. }, _) => {
                Instruction::TailCall { callee: *callee, args: self.slots(args) }
            }
            (End::Exit, _) => Instruction::Exit,
            (End::Unreachable, _) => Instruction::Unreachable,
        }
    }
}
