//! Translates ANF to the machine's instructions. Names become slots, and each block becomes a run of instructions:
//! one for each of its steps, and one for its end, which knows where control goes from there.
//!
//! Code that is to run in program order is made shorter. It does without the steps that `shortcuts` finds needless,
//! and checks move into the superinstruction that follows them:
//!
//! ```text
//! check_integer n
//! let t1: bool = lt n, 2       becomes       IfLessIntegers([n, 2], [then, otherwise])
//! if t1 { ... } else { ... }
//! ```

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::code::{Address, Code, Instruction, Routine, Slot, immediate};
use super::shortcuts::{Question, Relation, Shortcut, shortcuts};
use super::slots::{self, Frame};
use crate::anf::{
    Action, Atom, BinaryOp, BlockId, Comparison, End, FuncId, Function, GlobalId, LocalId, Op, Place,
    Program, Rep, Shape, Span, Step, Test, Var,
};
use crate::interp::heap::Value;
use crate::interp::libm;

/// The order in which the steps of a block are to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Program,
    /// Step number `n` of a block is the instruction `n` after its start, and no two variables share a slot.
    Any,
}

pub fn translate(program: &Program, order: Order) -> Code {
    let globals = program.tables.globals.values().map(|global| Atom::zero(global.rep));
    let mut code = Code { bottom: [Atom::Null].into_iter().chain(globals).collect(), ..Code::default() };
    for (id, shape) in program.tables.shapes.iter() {
        if let Shape::Record { methods, .. } = shape {
            code.methods.extend(methods.iter().map(|(&selector, &method)| ((id, selector), method)));
        }
    }
    for (id, function) in program.tables.externs.iter() {
        code.externs.insert(id, libm::named(&function.name));
    }
    let mut constants = FxHashMap::default();
    for (id, function) in program.functions.iter() {
        Translator::new(&mut code, &mut constants, id, function, order).function();
    }
    if order == Order::Program {
        thread_jumps(&mut code.instructions);
    }
    code
}

/// Jump threading: a jump to another jump goes where that one goes. The other comes earlier, and so is done already.
fn thread_jumps(instructions: &mut [Instruction]) {
    for address in 0..instructions.len() {
        if let Instruction::Jump(target) = instructions[address] {
            instructions[address] = match instructions[target] {
                Instruction::Jump(further) => Instruction::Jump(further),
                Instruction::Repeat(start) => Instruction::Repeat(start),
                _ => continue,
            };
        }
    }
}

/// Where control goes when a block ends.
#[derive(Clone, Copy)]
struct Exits {
    /// The `if` that it belongs to: its result, and the step after it. `None` for the body of a loop.
    join: Option<(Slot, Address)>,
    after_loop: Address,
}

struct Translator<'a> {
    code: &'a mut Code,
    constants: &'a mut FxHashMap<Atom, Slot>,
    id: FuncId,
    function: &'a Function,
    order: Order,
    shortcuts: ArenaMap<Var, Shortcut>,
    frame: Frame,
    /// The blocks that have been given an address, in that order.
    queue: Vec<(BlockId, Exits)>,
    next_free: Address,
    /// Where the block that is being translated starts.
    block_start: Address,
    /// Each superinstruction that has taken over some checks, with those checks.
    slow_paths: Vec<(Address, Vec<(Instruction, Span)>)>,
}

impl<'a> Translator<'a> {
    fn new(
        code: &'a mut Code,
        constants: &'a mut FxHashMap<Atom, Slot>,
        id: FuncId,
        function: &'a Function,
        order: Order,
    ) -> Translator<'a> {
        let shortcuts = if order == Order::Program { shortcuts(function) } else { ArenaMap::new() };
        let frame = slots::allocate(function, |var| !shortcuts.contains_idx(var), order == Order::Program);
        let start = code.instructions.len();
        Translator {
            code,
            constants,
            id,
            function,
            order,
            shortcuts,
            frame,
            queue: Vec::new(),
            next_free: start,
            block_start: start,
            slow_paths: Vec::new(),
        }
    }

    fn function(mut self) {
        let function = self.function;
        let entry = self.enqueue(function.body, Exits { join: None, after_loop: 0 });
        let mut done = 0;
        while let Some(&(block, exits)) = self.queue.get(done) {
            self.block(block, exits);
            done += 1;
        }
        for (superinstruction, checks) in std::mem::take(&mut self.slow_paths) {
            self.code.slow_paths.insert(superinstruction, self.here());
            checks.into_iter().for_each(|(check, span)| self.emit(check, span));
        }

        let frame_size = self.frame.size as usize;
        let mut blank_frame =
            Vec::from_iter(function.locals.values().map(|it| immediate(Atom::zero(it.0.rep))));
        blank_frame.resize(frame_size - function.params.len(), Value::Null);
        self.code.routines.insert(self.id, Routine { entry, frame_size, blank_frame });
    }

    /// Gives `block` its addresses, and puts it in line to be translated.
    fn enqueue(&mut self, block: BlockId, exits: Exits) -> Address {
        self.queue.push((block, exits));
        let address = self.next_free;
        self.next_free += self.function.blocks[block].steps.len() + 1;
        address
    }

    fn block(&mut self, id: BlockId, exits: Exits) {
        let function = self.function;
        let block = &function.blocks[id];
        self.block_start = self.here();
        self.code.blocks.insert(self.block_start, (self.id, id));
        for step in block.steps.iter().map(|&step| &function.steps[step]) {
            if let Some(instruction) = self.step(step, exits) {
                self.emit(instruction, step.span);
            }
        }
        let span = match block.end {
            End::TailCall { span, .. } => span,
            _ => function.span.unwrap_or_default(),
        };
        let end = self.end(&block.end, exits);
        self.emit(end, span);
        // The block keeps all the addresses that it was given.
        while self.here() <= self.block_start + block.steps.len() {
            self.emit(Instruction::Unreachable, span);
        }
    }

    fn here(&self) -> Address {
        self.code.instructions.len()
    }

    fn emit(&mut self, instruction: Instruction, span: Span) {
        self.code.instructions.push(instruction);
        self.code.sites.push((self.id, span));
    }

    fn local(&self, local: LocalId) -> Slot {
        Slot::Frame(self.function.params.len() as u32 + local.into_raw().into_u32())
    }

    fn slot(&mut self, atom: Atom) -> Slot {
        match atom {
            Atom::Var(var) => match self.shortcuts.get(var) {
                Some(&Shortcut::InLocal(local)) => self.local(local),
                _ => Slot::Frame(self.frame.slots[var]),
            },
            constant => *self.constants.entry(constant).or_insert_with(|| {
                self.code.bottom.push(constant);
                Slot::Bottom(self.code.bottom.len() as u32 - 1)
            }),
        }
    }

    fn slots(&mut self, atoms: &[Atom]) -> Box<[Slot]> {
        atoms.iter().map(|&atom| self.slot(atom)).collect()
    }

    fn slot_if_any(&mut self, atom: Option<Atom>) -> Slot {
        atom.map_or(Slot::UNUSED, |atom| self.slot(atom))
    }

    /// The comparison that `var` stands for, if the `if` after it is to make that.
    fn question(&self, var: Option<Var>) -> Option<Question> {
        match self.shortcuts.get(var?) {
            Some(&Shortcut::InBranch(question)) => Some(question),
            _ => None,
        }
    }

    /// `None` if the step needs no instruction.
    fn step(&mut self, step: &Step, exits: Exits) -> Option<Instruction> {
        if self.question(step.result).is_some() {
            return None;
        }
        let to = self.slot_if_any(step.result.map(Atom::Var));
        let copy = |to, from| (to != from).then_some(Instruction::Copy { to, from });
        match step.action {
            Action::Op(op, ref args) => Some(self.operation(to, op, args)),
            Action::Get(local) => copy(to, self.local(local)),
            Action::Set(local, value) => copy(self.local(local), self.slot(value)),
            Action::If { condition, then, otherwise } => {
                Some(self.branch(to, condition, [then, otherwise], exits))
            }
            Action::Loop(body) => {
                let after_loop = self.here() + 1;
                Some(Instruction::Jump(self.enqueue(body, Exits { join: None, after_loop })))
            }
        }
    }

    fn branch(&mut self, to: Slot, condition: Atom, arms: [BlockId; 2], exits: Exits) -> Instruction {
        let Some(Question { relation, operands, is_negated }) = self.question(condition.var()) else {
            let [then, otherwise] = self.enqueue_arms(to, arms, exits);
            return Instruction::If { condition: self.slot(condition), then, otherwise };
        };
        let operands = operands.map(|operand| self.slot(operand));
        if relation == Relation::LessIntegers {
            self.take_integer_checks(operands);
        }
        let [then, otherwise] = self.enqueue_arms(to, arms, exits);
        let targets = if is_negated { [otherwise, then] } else { [then, otherwise] };
        match relation {
            Relation::LessIntegers => Instruction::IfLessIntegers(operands, targets),
            Relation::LessDoubles => Instruction::IfLessDoubles(operands, targets),
            Relation::Equal => Instruction::IfEqual(operands, targets),
        }
    }

    /// For an `if` that is to be the next instruction.
    fn enqueue_arms(&mut self, to: Slot, arms: [BlockId; 2], exits: Exits) -> [Address; 2] {
        let exits = Exits { join: Some((to, self.here() + 1)), ..exits };
        arms.map(|arm| self.enqueue(arm, exits))
    }

    fn operation(&mut self, to: Slot, op: Op, atoms: &[Atom]) -> Instruction {
        let global = |id: GlobalId| Slot::Bottom(1 + id.into_raw().into_u32());
        let rep = atoms.first().map_or(Rep::Value, |first| first.rep(&self.function.vars));
        let args: [Slot; 3] = std::array::from_fn(|position| self.slot_if_any(atoms.get(position).copied()));
        let pair = [args[0], args[1]];
        let instruction = match (op, rep) {
            (Op::Load(Place::Global(id)), _) => Instruction::Copy { to, from: global(id) },
            (Op::Store(Place::Global(id), _), _) => Instruction::Copy { to: global(id), from: args[0] },
            (Op::New(shape), _) => Instruction::New { to, shape, fields: self.slots(atoms) },
            (Op::Call(callee), _) => Instruction::Call { to, callee, args: self.slots(atoms) },
            (Op::Check(test), _) => Instruction::Check(test, pair),
            (Op::Binary(BinaryOp::Add), Rep::I32) => Instruction::AddIntegers(to, pair),
            (Op::Binary(BinaryOp::Sub), Rep::I32) => Instruction::SubtractIntegers(to, pair),
            (Op::Binary(BinaryOp::Mul), Rep::I32) => Instruction::MultiplyIntegers(to, pair),
            (Op::Binary(BinaryOp::Add), Rep::F64) => Instruction::AddDoubles(to, pair),
            (Op::Binary(BinaryOp::Sub), Rep::F64) => Instruction::SubtractDoubles(to, pair),
            (Op::Binary(BinaryOp::Mul), Rep::F64) => Instruction::MultiplyDoubles(to, pair),
            (Op::Compare(Comparison::Lt), Rep::F64) => Instruction::LessDoubles(to, pair),
            (Op::Binary(BinaryOp::Add), Rep::Value) => Instruction::AddValues(to, pair),
            (Op::Binary(BinaryOp::Sub), Rep::Value) => Instruction::SubtractValues(to, pair),
            (Op::Binary(BinaryOp::Mul), Rep::Value) => Instruction::MultiplyValues(to, pair),
            (Op::Load(Place::Element(_)), _) => Instruction::LoadElement(to, pair),
            (Op::Load(Place::Item(_)), _) => Instruction::LoadItem(to, pair),
            (Op::Store(Place::Item(_), _), _) => Instruction::StoreItem(args),
            _ => Instruction::Operate { to, op, rep, args },
        };
        match instruction {
            Instruction::AddValues(..)
            | Instruction::SubtractValues(..)
            | Instruction::MultiplyValues(..) => self.take_integer_checks(pair),
            Instruction::LoadElement(..) | Instruction::LoadItem(..) | Instruction::StoreItem(..) => {
                self.take_index_checks(pair)
            }
            _ => {}
        }
        instruction
    }

    fn take_integer_checks(&mut self, operands: [Slot; 2]) {
        self.take_checks(|test, [checked, _]| test == Test::Integer && operands.contains(&checked));
    }

    fn take_index_checks(&mut self, [object, index]: [Slot; 2]) {
        self.take_checks(|test, checked| match test {
            Test::Tuple | Test::NonNull => checked[0] == object,
            Test::Integer => checked[0] == index,
            Test::HasElement(_) | Test::HasItem => checked == [object, index],
            _ => false,
        });
    }

    /// Moves the checks that have just been emitted to a slow path, as far back as each `is_made` by the
    /// superinstruction that comes next.
    fn take_checks(&mut self, is_made: impl Fn(Test, [Slot; 2]) -> bool) {
        let is_taken =
            |it: &&Instruction| matches!(**it, Instruction::Check(test, args) if is_made(test, args));
        let count = self.code.instructions[self.block_start..].iter().rev().take_while(is_taken).count();
        if self.order == Order::Program && count > 0 {
            let first = self.here() - count;
            let spans = self.code.sites.drain(first..).map(|(_, span)| span);
            self.slow_paths.push((first, self.code.instructions.drain(first..).zip(spans).collect()));
        }
    }

    fn end(&mut self, end: &End, exits: Exits) -> Instruction {
        match (end, exits.join) {
            (End::Yield(_), None) => Instruction::Repeat(self.block_start),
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
