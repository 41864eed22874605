//! Lowers expressions, left to right, with each operand checked as soon as it has been evaluated.
//! A check carries the span of the operand that it checks.

use super::Lowering;
use crate::anf::{
    Action, Atom, Barrier, BinaryOp, BlockId, Callee, Comparison, End, Layout, Op, Place, Rep, Shape, Span,
    Test,
};
use crate::front::bird::ast::{Binary, Expr, ExprId, Meaning, Unary};
use crate::with_room_to_recurse;

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// The function returns it, so a call is a tail call.
    Tail,
    /// Later steps use it.
    Operand,
}

/// What an expression leaves behind.
pub(super) enum Outcome {
    Value(Atom),
    /// Only in [`Context::Tail`]: the function has returned, or will as the current block ends.
    End(End),
}

impl Lowering<'_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Atom {
        match self.expr(expr, Context::Operand) {
            Outcome::Value(value) => value,
            Outcome::End(_) => unreachable!("only an expression in tail position ends its block"),
        }
    }

    pub(super) fn values(&mut self, exprs: &[ExprId]) -> Vec<Atom> {
        exprs.iter().map(|&expr| self.value(expr)).collect()
    }

    pub(super) fn tail(&mut self, expr: ExprId) -> End {
        self.expr(expr, Context::Tail).end(Context::Tail)
    }

    fn checked(&mut self, test: Test, expr: ExprId) -> Atom {
        let value = self.value(expr);
        self.check(test, value, self.program.spans[expr]);
        value
    }

    fn expr(&mut self, expr: ExprId, context: Context) -> Outcome {
        let span = self.program.spans[expr];
        with_room_to_recurse(|| match &self.program.exprs[expr] {
            Expr::Let { binding, value, body } => {
                let value = self.value(*value);
                self.bind(*binding, value);
                self.expr(*body, context)
            }
            Expr::If { condition, then, otherwise } => {
                let condition = self.condition(*condition);
                let then = self.block(context, |this| this.expr(*then, context));
                let otherwise = self.block(context, |this| this.expr(*otherwise, context));
                self.branch(Action::If { condition, then, otherwise }, context, span)
            }
            Expr::Apply { callee, args } | Expr::Call { callee, args } => {
                self.application(*callee, args, context, span)
            }
            _ => Outcome::Value(match self.test(expr) {
                Some(truth) => self.make(Test::Boolean, Op::FromBool(Rep::Value), [truth], span),
                None => self.operation(expr, span),
            }),
        })
    }

    /// One arm of an `if`.
    pub(super) fn block(&mut self, context: Context, contents: impl FnOnce(&mut Self) -> Outcome) -> BlockId {
        self.code.open_block();
        let end = contents(self).end(context);
        self.code.close_block(end)
    }

    /// Adds an `if` whose arms were made for `context`.
    pub(super) fn branch(&mut self, branch: Action, context: Context, span: Span) -> Outcome {
        if context == Context::Operand {
            return Outcome::Value(self.code.bind(Rep::Value, branch, span));
        }
        self.code.perform(branch, span);
        Outcome::End(End::Unreachable)
    }

    /// Evaluates `expr`, which must give a boolean, to a `Bool`.
    fn condition(&mut self, expr: ExprId) -> Atom {
        with_room_to_recurse(|| self.test(expr)).unwrap_or_else(|| match self.checked(Test::Boolean, expr) {
            Atom::Boolean(truth) => Atom::Bool(truth),
            value => {
                let operands = [value, Atom::Boolean(true)];
                self.code.compute(Rep::Bool, Op::Compare(Comparison::Eq), operands, self.program.spans[expr])
            }
        })
    }

    /// If `expr` is a comparison, a predicate or a boolean operator, evaluates it to a `Bool`.
    fn test(&mut self, expr: ExprId) -> Option<Atom> {
        let (op, operands) = match self.program.exprs[expr] {
            Expr::Unary(Unary::IsInt, operand) => (Op::Is(Test::Integer), vec![self.value(operand)]),
            Expr::Unary(Unary::IsBool, operand) => (Op::Is(Test::Boolean), vec![self.value(operand)]),
            Expr::Unary(Unary::IsTuple, operand) => (Op::Is(Test::Tuple), vec![self.value(operand)]),
            Expr::Binary(operator, left, right) => match binary_op(operator) {
                op @ Op::Binary(BinaryOp::And | BinaryOp::Or) => {
                    (op, vec![self.condition(left), self.condition(right)])
                }
                op @ Op::Compare(Comparison::Eq) => (op, self.values(&[left, right])),
                op @ Op::Compare(_) => (op, self.integers(left, right).into()),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.code.compute(Rep::Bool, op, operands, self.program.spans[expr]))
    }

    fn integers(&mut self, left: ExprId, right: ExprId) -> [Atom; 2] {
        [left, right].map(|operand| self.checked(Test::Integer, operand))
    }

    /// Evaluates an expression that is neither a test nor has a part in tail position.
    fn operation(&mut self, expr: ExprId, span: Span) -> Atom {
        let program = self.program;
        match &program.exprs[expr] {
            Expr::Integer(number) => Atom::Int(*number),
            Expr::Boolean(truth) => Atom::Boolean(*truth),
            Expr::Name(_) => match program.meanings[expr] {
                Meaning::Variable(binding, _) => self.atoms[binding],
                Meaning::Def(def) => self.def_closure(def),
                Meaning::Kept(binding) => {
                    self.code.compute(Rep::Value, Op::Load(Place::Global(self.globals[binding])), [], span)
                }
            },
            Expr::Fun(fun) => self.fun_closure(*fun, span),
            Expr::Input => self.make(Test::Sendable, Op::Input, [], span),
            Expr::Unary(operator, operand) => self.unary(*operator, *operand, span),
            Expr::Binary(operator, left, right) => {
                let operands = self.integers(*left, *right);
                if matches!(operator, Binary::Divide | Binary::Remainder) {
                    self.check(Test::NonZero, operands[1], program.spans[*right]);
                }
                self.make(Test::Integer, binary_op(*operator), operands, span)
            }
            Expr::Send { channel, value } => {
                let operands = [self.checked(Test::Channel, *channel), self.checked(Test::Sendable, *value)];
                self.code.effect(Op::Write, operands, span);
                operands[1]
            }
            Expr::Tuple(elements) => {
                let elements = self.values(elements);
                let shape = self.tables.shape(Shape::Tuple(elements.len() as u32));
                self.make(Test::Tuple, Op::New(shape), elements, span)
            }
            Expr::Record(fields) => {
                let (fields, values): (Vec<_>, Vec<_>) =
                    fields.iter().map(|(name, value)| (self.field(&name.text), self.value(*value))).unzip();
                let shape = self.tables.shape(Shape::Record {
                    fields: fields.into_iter().collect(),
                    methods: Default::default(),
                });
                self.code.compute(Rep::Value, Op::New(shape), values, span)
            }
            Expr::Element { tuple, index, store } => {
                let operands = vec![self.checked(Test::Tuple, *tuple), self.checked(Test::Integer, *index)];
                self.code.effect(
                    Op::Check(Test::HasElement(Layout::Any)),
                    operands.clone(),
                    program.spans[*index],
                );
                self.access(Place::Element(Layout::Any), operands, *store, span)
            }
            Expr::Field { record, field: name, store } => {
                let (record, field) = (self.value(*record), self.field(&name.text));
                self.check(Test::HasField(field), record, name.span);
                self.access(Place::Field(field, None), vec![record], *store, span)
            }
            Expr::Let { .. } | Expr::If { .. } | Expr::Apply { .. } | Expr::Call { .. } | Expr::Missing => {
                unreachable!("not an operation of a checked program")
            }
        }
    }

    /// Loads from a place that has been checked, or evaluates `store` and puts it there.
    fn access(&mut self, place: Place, mut operands: Vec<Atom>, store: Option<ExprId>, span: Span) -> Atom {
        let Some(store) = store else {
            return self.code.compute(Rep::Value, Op::Load(place), operands, span);
        };
        let value = self.value(store);
        operands.push(value);
        self.code.effect(Op::Store(place, Barrier::Needed), operands, span);
        value
    }

    fn unary(&mut self, operator: Unary, operand: ExprId, span: Span) -> Atom {
        match operator {
            Unary::Negate | Unary::After | Unary::Before => {
                let number = self.checked(Test::Integer, operand);
                let (op, operands) = match operator {
                    Unary::Negate => (BinaryOp::Sub, [Atom::Int(0), number]),
                    Unary::After => (BinaryOp::Add, [number, Atom::Int(1)]),
                    _ => (BinaryOp::Sub, [number, Atom::Int(1)]),
                };
                self.make(Test::Integer, Op::Binary(op), operands, span)
            }
            Unary::Print => {
                let value = self.value(operand);
                self.code.effect(Op::Print, [value], span);
                value
            }
            Unary::Sleep => {
                let seconds = self.checked(Test::Integer, operand);
                self.code.effect(Op::Sleep, [seconds], span);
                Atom::Int(0)
            }
            Unary::Receive => {
                let channel = self.checked(Test::Channel, operand);
                self.make(Test::Sendable, Op::Read, [channel], span)
            }
            Unary::Parallel => {
                let closure = self.checked(Test::Closure, operand);
                self.parallel(closure, span)
            }
            Unary::IsInt | Unary::IsBool | Unary::IsTuple => unreachable!("a predicate is a test"),
        }
    }

    fn parallel(&mut self, closure: Atom, span: Span) -> Atom {
        let [to_child, to_parent] = ["to_child", "to_parent"].map(|name| {
            let pipe = self.code.compute(Rep::Value, Op::Pipe, [], span);
            self.code.name(pipe, name);
            pipe
        });
        let is_child = self.code.compute(Rep::Bool, Op::Fork, [], span);
        self.code.name(is_child, "is_child");

        self.code.open_block();
        let channel = self.code.compute(Rep::Value, Op::Connect, [to_child, to_parent], span);
        self.code.compute(Rep::Value, Op::Call(Callee::Apply), [closure, channel], span);
        let then = self.code.close_block(End::Exit);

        self.code.open_block();
        let channel = self.code.compute(Rep::Value, Op::Connect, [to_parent, to_child], span);
        let otherwise = self.code.close_block(End::Yield(Some(channel)));

        let channel = self.code.bind(Rep::Value, Action::If { condition: is_child, then, otherwise }, span);
        self.evident.insert(channel, Test::Channel);
        channel
    }
}

impl Outcome {
    fn end(self, context: Context) -> End {
        match (self, context) {
            (Outcome::End(end), _) => end,
            (Outcome::Value(value), Context::Tail) => End::Return(Some(value)),
            (Outcome::Value(value), Context::Operand) => End::Yield(Some(value)),
        }
    }
}

fn binary_op(operator: Binary) -> Op {
    match operator {
        Binary::Or => Op::Binary(BinaryOp::Or),
        Binary::And => Op::Binary(BinaryOp::And),
        Binary::Less => Op::Compare(Comparison::Lt),
        Binary::Greater => Op::Compare(Comparison::Gt),
        Binary::Equal => Op::Compare(Comparison::Eq),
        Binary::Add => Op::Binary(BinaryOp::Add),
        Binary::Subtract => Op::Binary(BinaryOp::Sub),
        Binary::Multiply => Op::Binary(BinaryOp::Mul),
        Binary::Divide => Op::Binary(BinaryOp::Div),
        Binary::Remainder => Op::Binary(BinaryOp::Rem),
    }
}
