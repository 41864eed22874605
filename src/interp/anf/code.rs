//! Prepares ANF for the machine. Names become slots, and each block becomes a run of instructions: one for
//! each of its steps, and one for its end, which knows where control goes from there.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use crate::anf::{
    Action, Atom, BlockId, Callee, End, ExternId, FuncId, Function, GlobalId, LocalId, Op, Place, Program,
    Rep, SelectorId, Shape, ShapeId, Span, Step, Var,
};
use crate::interp::heap::Value;
use crate::interp::libm;

/// An index into [`Code::instructions`].
pub type Address = usize;

/// A place on the machine's stack.
#[derive(Clone, Copy)]
pub enum Slot {
    /// A variable or a local, counted from the start of the running function's frame.
    Frame(u32),
    /// A global or a constant, counted from the bottom.
    Bottom(u32),
}

impl Slot {
    /// Takes the results that nothing is bound to, and stands for the operands that are not there.
    const UNUSED: Slot = Slot::Bottom(0);
}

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

impl Code {
    pub fn new(program: &Program) -> Code {
        let globals = program.tables.globals.values().map(|global| Atom::zero(global.rep));
        let mut code = Code { bottom: [Atom::Null].into_iter().chain(globals).collect(), ..Code::default() };
        for (id, shape) in program.tables.shapes.iter() {
            if let Shape::Record { methods, .. } = shape {
                code.methods.extend(methods.iter().map(|&(selector, method)| ((id, selector), method)));
            }
        }
        for (id, function) in program.tables.externs.iter() {
            code.externs.insert(id, libm::FUNCTIONS[function.name.as_str()]);
        }
        for (id, function) in program.functions.iter() {
            Resolver::new(&mut code, function).function(id);
        }
        code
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
    vars: ArenaMap<Var, Slot>,
    locals: ArenaMap<LocalId, Slot>,
    blank_frame: Vec<Value>,
    /// The blocks that have been given an address, in that order.
    queue: Vec<(BlockId, Exits)>,
    next_free: Address,
}

impl<'a> Resolver<'a> {
    fn new(code: &'a mut Code, function: &'a Function) -> Resolver<'a> {
        let vars = function.params.iter().zip(0..).map(|(&param, slot)| (param, Slot::Frame(slot))).collect();
        let next_free = code.instructions.len();
        Resolver {
            code,
            function,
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
                let instruction = self.step(step, exits);
                self.code.instructions.push(instruction);
                self.code.sites.push((id, step.span));
            }
            let end = self.end(&block.end, start, exits);
            self.code.instructions.push(end);
            let span = if let End::TailCall { span, .. } = block.end { Some(span) } else { function.span };
            self.code.sites.push((id, span.unwrap_or_default()));
            done += 1;
        }
        self.code.routines.insert(id, Routine { entry, blank_frame: self.blank_frame });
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

    fn step(&mut self, step: &Step, exits: Exits) -> Instruction {
        let to = step.result.map_or(Slot::UNUSED, |var| self.new_slot(self.function.vars[var].rep));
        self.vars.extend(step.result.map(|var| (var, to)));
        let next = self.code.instructions.len() + 1;
        match step.action {
            Action::Op(op, ref args) => self.operation(to, op, args),
            Action::Get(local) => Instruction::Copy { to, from: self.locals[local] },
            Action::Set(local, value) => Instruction::Copy { to: self.locals[local], from: self.slot(value) },
            Action::If { condition, then, otherwise } => {
                let exits = Exits { join: Some((to, next)), ..exits };
                let (then, otherwise) = (self.schedule(then, exits), self.schedule(otherwise, exits));
                Instruction::If { condition: self.slot(condition), then, otherwise }
            }
            Action::Loop(body) => {
                Instruction::Jump(self.schedule(body, Exits { join: None, after_loop: next }))
            }
        }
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
                Instruction::Operate { to, op, rep, args }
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
