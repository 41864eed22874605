//! The order of evaluation: left to right, with each part checked before the next is started. One walk over the
//! tree writes that down as instructions. It reasons about nothing, so that it stays plainly right.

use smol_str::SmolStr;

use super::code::{Address, Code, FieldName, Instruction, Operand, Position, Register, Routine};
use crate::front::bird::Action;
use crate::front::bird::ast::{Binary, Expr, ExprId, FunctionId, Meaning, Program, Slot, Unary};
use crate::interp::heap::Value;
use crate::with_room_to_recurse;

impl Code {
    /// Adds a main expression, and the functions that it can reach.
    pub fn add(&mut self, program: &Program, action: Action) -> Routine {
        let mut wanted = Vec::new();
        let main = Translator::new(self, program, None, &mut wanted).main(action);
        while let Some(function) = wanted.pop() {
            if !self.routines.contains_idx(function) {
                let routine = Translator::new(self, program, Some(function), &mut wanted).function(function);
                self.routines.insert(function, routine);
            }
        }
        main
    }

    fn field_name(&mut self, name: &SmolStr) -> FieldName {
        let next = self.field_names.len() as FieldName;
        *self.field_names.entry(name.clone()).or_insert(next)
    }
}

struct Translator<'a> {
    code: &'a mut Code,
    program: &'a Program,
    function: Option<FunctionId>,
    wanted: &'a mut Vec<FunctionId>,
    /// The register of each [`Slot::Local`].
    locals: Vec<Register>,
    /// Where a `fun` has its closure.
    closure: Register,
    registers: u32,
}

/// The first register that is free, if `top` was and `operand` may have taken it.
fn above(operand: Operand, top: Register) -> Register {
    top + Register::from(operand == Operand::Register(top))
}

impl<'a> Translator<'a> {
    fn new(
        code: &'a mut Code,
        program: &'a Program,
        function: Option<FunctionId>,
        wanted: &'a mut Vec<FunctionId>,
    ) -> Translator<'a> {
        let arity = function.map_or(0, |function| program.functions[function].params.len() as u32);
        Translator {
            code,
            program,
            function,
            wanted,
            locals: (0..arity).collect(),
            closure: arity,
            registers: arity + 1,
        }
    }

    fn main(mut self, action: Action) -> Routine {
        let (entry, expr) = (self.here(), action.expr());
        let value = self.operand(expr, 0);
        match action {
            Action::Evaluate(_) => self.emit(expr, Instruction::Unary(0, Unary::Print, value)),
            Action::Keep(binding, _) => self.emit(expr, Instruction::Keep(binding, value)),
        }
        self.emit(expr, Instruction::Exit);
        self.finish(entry, 0)
    }

    fn function(mut self, id: FunctionId) -> Routine {
        let (entry, function) = (self.here(), &self.program.functions[id]);
        let given = self.closure + u32::from(function.name.is_none());
        self.expr(function.body, given, Position::Tail);
        self.finish(entry, given)
    }

    fn finish(self, entry: Address, given: u32) -> Routine {
        self.code.most_registers = self.code.most_registers.max(self.registers);
        Routine { entry, given, registers: self.registers }
    }

    fn here(&self) -> Address {
        self.code.instructions.len()
    }

    fn emit(&mut self, expr: ExprId, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.sites.push((self.function, expr));
    }

    /// Leaves room for a jump, until it is known where that goes.
    fn reserve(&mut self, expr: ExprId) -> Address {
        self.emit(expr, Instruction::Exit);
        self.here() - 1
    }

    /// An operand that needs no instruction, and so cannot fail or do anything.
    fn at_hand(&self, expr: ExprId) -> Option<Operand> {
        match (&self.program.exprs[expr], self.program.meanings.get(expr)) {
            (&Expr::Integer(number), _) => number.try_into().ok().map(Operand::Integer),
            (_, Some(&Meaning::Variable(_, Slot::Local(index)))) => {
                Some(Operand::Register(self.locals[index as usize]))
            }
            _ => None,
        }
    }

    fn operand(&mut self, expr: ExprId, top: Register) -> Operand {
        self.at_hand(expr).unwrap_or_else(|| {
            self.expr(expr, top, Position::Inner);
            Operand::Register(top)
        })
    }

    /// The two operands of `expr`. The instruction that takes them checks both, but if the second has to be
    /// evaluated, the first gets its `check` before that.
    fn operands(
        &mut self,
        expr: ExprId,
        [first, second]: [ExprId; 2],
        top: Register,
        check: impl FnOnce(Operand) -> Option<Instruction>,
    ) -> [Operand; 2] {
        let first = self.operand(first, top);
        if self.at_hand(second).is_none()
            && let Some(check) = check(first)
        {
            self.emit(expr, check);
        }
        [first, self.operand(second, above(first, top))]
    }

    fn binary_operands(
        &mut self,
        expr: ExprId,
        operator: Binary,
        parts: [ExprId; 2],
        top: Register,
    ) -> [Operand; 2] {
        self.operands(expr, parts, top, |left| {
            (operator != Binary::Equal).then_some(Instruction::CheckLeft(operator, left))
        })
    }

    /// Evaluates each into a register of its own, from `top` on. Gives how many there were.
    fn each(&mut self, exprs: impl IntoIterator<Item = ExprId>, top: Register) -> u32 {
        exprs
            .into_iter()
            .zip(top..)
            .map(|(expr, register)| self.expr(expr, register, Position::Inner))
            .count() as u32
    }

    /// Leaves the value in `top`, the first free register, or in tail position returns it.
    fn expr(&mut self, expr: ExprId, top: Register, position: Position) {
        // A `parallel` needs three.
        self.registers = self.registers.max(top + 3);
        with_room_to_recurse(|| match self.program.exprs[expr] {
            Expr::Let { value, body, .. } => {
                self.expr(value, top, Position::Inner);
                self.locals.push(top);
                self.expr(body, top + 1, position);
                self.locals.pop();
                if position == Position::Inner {
                    self.emit(expr, Instruction::Copy(top, Operand::Register(top + 1)));
                }
            }
            Expr::If { condition, then, otherwise } => {
                self.choice(expr, condition, [then, otherwise], top, position)
            }
            Expr::Apply { callee, ref args } | Expr::Call { callee, ref args } => {
                self.application(expr, callee, args, top, position)
            }
            _ if position == Position::Tail => {
                let value = self.operand(expr, top);
                self.emit(expr, Instruction::Return(value));
            }
            _ => {
                let last = self.operation(expr, top);
                self.emit(expr, last);
            }
        });
    }

    fn choice(
        &mut self,
        expr: ExprId,
        condition: ExprId,
        [then, otherwise]: [ExprId; 2],
        top: Register,
        position: Position,
    ) {
        let comparison = match self.program.exprs[condition] {
            Expr::Binary(operator, left, right) if operator.is_comparison() => {
                Some((operator, [left, right]))
            }
            _ => None,
        };
        let operands = match comparison {
            Some((operator, parts)) => self.binary_operands(condition, operator, parts, top),
            None => [self.operand(condition, top); 2],
        };
        let test = self.reserve(if comparison.is_some() { condition } else { expr });
        self.expr(then, top, position);
        let jump = (position == Position::Inner).then(|| self.reserve(expr));
        self.code.instructions[test] = match comparison {
            None => Instruction::Unless(operands[0], self.here()),
            Some((Binary::Less, _)) => Instruction::UnlessLess(operands, self.here()),
            Some((Binary::Greater, _)) => Instruction::UnlessGreater(operands, self.here()),
            Some(_) => Instruction::UnlessEqual(operands, self.here()),
        };
        self.expr(otherwise, top, position);
        if let Some(jump) = jump {
            self.code.instructions[jump] = Instruction::Jump(self.here());
        }
    }

    /// A function runs when its last argument arrives, before any further one is evaluated.
    fn application(
        &mut self,
        expr: ExprId,
        callee: ExprId,
        args: &[ExprId],
        top: Register,
        position: Position,
    ) {
        let takes_all = |&def: &FunctionId| self.program.functions[def].params.len() == args.len();
        if let Some(def) = self.program.def_named_by(callee).filter(takes_all) {
            self.wanted.push(def);
            self.each(args.iter().copied(), top);
            return self.emit(expr, Instruction::Call(top, def, position));
        }
        let callee = self.operand(callee, top);
        self.emit(expr, Instruction::Callee(top, callee));
        let last = top + 1 + args.len() as u32;
        for (&arg, register) in args.iter().zip(top + 2..) {
            self.expr(arg, register, Position::Inner);
            if register < last {
                self.emit(expr, Instruction::Argument(top, register));
                self.emit(expr, Instruction::CheckCallee(register));
            }
        }
        self.emit(expr, Instruction::LastArgument(top, last, position));
        if position == Position::Tail {
            // Too few arguments make a closure, and no call.
            self.emit(expr, Instruction::Return(Operand::Register(top)));
        }
    }

    /// Evaluates the parts of `expr`, and gives the instruction that finishes it.
    fn operation(&mut self, expr: ExprId, top: Register) -> Instruction {
        let program = self.program;
        match program.exprs[expr] {
            Expr::Integer(number) => Instruction::Constant(top, Value::Integer(number)),
            Expr::Boolean(truth) => Instruction::Constant(top, Value::boolean(truth)),
            Expr::Name(_) => match program.meanings[expr] {
                Meaning::Variable(_, slot) => self.variable(slot, top),
                Meaning::Kept(binding) => Instruction::Kept(top, binding),
                Meaning::Def(def) => {
                    self.wanted.push(def);
                    Instruction::Def(top, def)
                }
            },
            Expr::Input => Instruction::Input(top),
            Expr::Unary(Unary::Parallel, work) => {
                let work = self.operand(work, top);
                self.emit(expr, Instruction::Callee(top, work));
                self.emit(expr, Instruction::Fork(top, self.here() + 3));
                self.emit(expr, Instruction::LastArgument(top, top + 2, Position::Inner));
                Instruction::Exit
            }
            Expr::Unary(operator, operand) => Instruction::Unary(top, operator, self.operand(operand, top)),
            Expr::Binary(operator, left, right) => {
                let operands = self.binary_operands(expr, operator, [left, right], top);
                match operator {
                    Binary::Add => Instruction::Add(top, operands),
                    Binary::Subtract => Instruction::Subtract(top, operands),
                    Binary::Multiply => Instruction::Multiply(top, operands),
                    _ => Instruction::Binary(top, operator, operands),
                }
            }
            Expr::Send { channel, value } => {
                let check = |channel| Some(Instruction::CheckChannel(channel));
                Instruction::Send(top, self.operands(expr, [channel, value], top, check))
            }
            Expr::Fun(fun) => {
                self.wanted.push(fun);
                let count = program.captures[fun].len() as u32;
                self.registers = self.registers.max(top + count);
                for (capture, register) in program.captures[fun].iter().zip(top..) {
                    self.emit(expr, self.variable(capture.from, register));
                }
                Instruction::Fun(top, fun, count)
            }
            Expr::Tuple(ref elements) => Instruction::Tuple(top, self.each(elements.iter().copied(), top)),
            Expr::Record(ref fields) => {
                for (position, (name, _)) in fields.iter().enumerate() {
                    let name = self.code.field_name(&name.text);
                    self.code.field_positions.insert((expr, name), position);
                }
                Instruction::Record(top, self.each(fields.iter().map(|&(_, value)| value), top))
            }
            Expr::Element { tuple, index, store } => {
                let operands =
                    self.operands(expr, [tuple, index], top, |tuple| Some(Instruction::CheckTuple(tuple)));
                let Some(value) = store else { return Instruction::Element(top, operands) };
                self.store(expr, operands[0], |found| Instruction::FindElement(found, operands), value, top)
            }
            Expr::Field { record, ref field, store } => {
                let (record, name) = (self.operand(record, top), self.code.field_name(&field.text));
                let Some(value) = store else { return Instruction::Field(top, record, name) };
                self.store(expr, record, |found| Instruction::FindField(found, record, name), value, top)
            }
            Expr::Let { .. } | Expr::If { .. } | Expr::Apply { .. } | Expr::Call { .. } | Expr::Missing => {
                unreachable!("`expr` takes these, and a checked program has nothing missing")
            }
        }
    }

    /// The place is found, and so checked, before the value is evaluated.
    fn store(
        &mut self,
        expr: ExprId,
        object: Operand,
        find: impl FnOnce(Register) -> Instruction,
        value: ExprId,
        top: Register,
    ) -> Instruction {
        let found = above(object, top);
        self.emit(expr, find(found));
        self.expr(value, found + 1, Position::Inner);
        Instruction::Store(top, object, found)
    }

    fn variable(&self, slot: Slot, to: Register) -> Instruction {
        match slot {
            Slot::Local(index) => Instruction::Copy(to, Operand::Register(self.locals[index as usize])),
            Slot::Captured(index) => Instruction::Captured(to, self.closure, index),
        }
    }
}
