//! Lowers the expressions of one item, left to right. A variable that is never assigned is simply its
//! value; the others are locals.

use la_arena::ArenaMap;

use super::{Lowering, print_line};
use crate::anf::{Action, Atom, BinaryOp, BlockId, Comparison, End, FunctionBuilder, LocalId, Op, Rep, Span};
use crate::front::kaleidoscope::ast::{Binary, Expr, ExprId, Item, Loop, Tree, VariableId};
use crate::with_room_to_recurse;

const ZERO: Atom = Atom::F64(0_f64.to_bits());
const ONE: Atom = Atom::F64(1_f64.to_bits());

pub(super) struct BodyLowering<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    code: &'l mut FunctionBuilder,
    tree: &'a Tree,
    homes: ArenaMap<VariableId, Home>,
}

#[derive(Clone, Copy)]
enum Home {
    Fixed(Atom),
    Assignable(LocalId),
}

impl<'l, 'a> BodyLowering<'l, 'a> {
    pub fn new(lowering: &'l mut Lowering<'a>, code: &'l mut FunctionBuilder, tree: &'a Tree) -> Self {
        BodyLowering { lowering, code, tree, homes: ArenaMap::new() }
    }

    /// A `def`, whose first `arity` variables are its parameters.
    pub fn function(mut self, arity: usize, body: ExprId) -> End {
        for (variable, name) in self.tree.variables.iter().take(arity) {
            let argument = self.code.param(&name.text, Rep::F64);
            self.bind(variable, argument);
        }
        self.tail(body)
    }

    /// Returns the value of `expr` from the function.
    fn tail(&mut self, expr: ExprId) -> End {
        let span = self.tree.spans[expr];
        with_room_to_recurse(|| match self.tree.exprs[expr] {
            Expr::If { condition, then, otherwise } => {
                let branch = self.branch(condition, [then, otherwise], Self::tail);
                self.code.perform(branch, span);
                End::Unreachable
            }
            Expr::Var { ref bindings, body } => {
                self.initialise(bindings);
                self.tail(body)
            }
            Expr::Call { ref callee, ref args } if self.is_defined(&callee.text) => {
                End::TailCall { args: self.values(args), callee: self.lowering.callee(&callee.text), span }
            }
            _ => End::Return(Some(self.value(expr))),
        })
    }

    pub fn value(&mut self, expr: ExprId) -> Atom {
        let span = self.tree.spans[expr];
        with_room_to_recurse(|| match self.tree.exprs[expr] {
            Expr::Missing => unreachable!("a checked program has no gaps"),
            Expr::Number(number) => Atom::double(number),
            Expr::Variable(_) => self.read(self.tree.meanings[expr], span),
            Expr::Binary(operator, left, right) => {
                let op = match operator {
                    Binary::Add => BinaryOp::Add,
                    Binary::Subtract => BinaryOp::Sub,
                    Binary::Multiply => BinaryOp::Mul,
                    Binary::Less => {
                        let truth = self.condition(expr);
                        return self.code.compute(Rep::F64, Op::FromBool(Rep::F64), [truth], span);
                    }
                };
                let operands = self.values(&[left, right]);
                self.code.compute(Rep::F64, Op::Binary(op), operands, span)
            }
            Expr::Assign { target, value } => {
                let value = self.value(value);
                self.write(self.tree.meanings[target], value, span);
                value
            }
            Expr::Call { ref callee, ref args } => self.call(&callee.text, args, span),
            Expr::If { condition, then, otherwise } => {
                let branch =
                    self.branch(condition, [then, otherwise], |this, arm| End::Yield(Some(this.value(arm))));
                self.code.bind(Rep::F64, branch, span)
            }
            Expr::For(the_loop) => self.repeat(the_loop, span),
            Expr::Var { ref bindings, body } => {
                self.initialise(bindings);
                self.value(body)
            }
        })
    }

    fn values(&mut self, exprs: &[ExprId]) -> Vec<Atom> {
        exprs.iter().map(|&expr| self.value(expr)).collect()
    }

    /// Evaluates `expr` to a `Bool`. ANF's comparisons treat a NaN as the language wants: it is less than
    /// anything, and it does not differ from zero.
    fn condition(&mut self, expr: ExprId) -> Atom {
        let (comparison, operands) = match self.tree.exprs[expr] {
            Expr::Binary(Binary::Less, left, right) => (Comparison::Lt, self.values(&[left, right])),
            _ => (Comparison::Ne, vec![self.value(expr), ZERO]),
        };
        self.code.compute(Rep::Bool, Op::Compare(comparison), operands, self.tree.spans[expr])
    }

    fn branch(
        &mut self,
        condition: ExprId,
        arms: [ExprId; 2],
        lower: fn(&mut Self, ExprId) -> End,
    ) -> Action {
        let condition = self.condition(condition);
        let [then, otherwise] = arms.map(|arm| self.block(|this| lower(this, arm)));
        Action::If { condition, then, otherwise }
    }

    fn block(&mut self, contents: impl FnOnce(&mut Self) -> End) -> BlockId {
        self.code.open_block();
        let end = contents(self);
        self.code.close_block(end)
    }

    fn repeat(&mut self, Loop { variable, start, condition, step, body }: Loop, span: Span) -> Atom {
        self.initialise(&[(variable, Some(start))]);
        let round = self.block(|this| {
            this.value(body);
            let step = step.map_or(ONE, |step| this.value(step));
            let condition = this.condition(condition);
            let current = this.read(variable, span);
            let next = this.code.compute(Rep::F64, Op::Binary(BinaryOp::Add), [current, step], span);
            this.write(variable, next, span);
            let [then, otherwise] = [End::Yield(None), End::Break].map(|end| this.block(|_| end));
            this.code.perform(Action::If { condition, then, otherwise }, span);
            End::Yield(None)
        });
        self.code.perform(Action::Loop(round), span);
        ZERO
    }

    fn call(&mut self, name: &'a str, args: &[ExprId], span: Span) -> Atom {
        let args = self.values(args);
        match (name, &args[..], self.is_defined(name)) {
            ("printd", &[number], false) => print_line(self.code, number, span),
            ("putchard", &[byte], false) => self.code.effect(Op::PutByte, [byte], span),
            _ => return self.code.compute(Rep::F64, Op::Call(self.lowering.callee(name)), args, span),
        }
        ZERO
    }

    fn is_defined(&self, name: &str) -> bool {
        matches!(self.lowering.program.function(name), Some(Item::Def(..)))
    }

    fn initialise(&mut self, bindings: &[(VariableId, Option<ExprId>)]) {
        for &(variable, value) in bindings {
            let value = value.map_or(ZERO, |value| self.value(value));
            self.bind(variable, value);
        }
    }

    fn bind(&mut self, variable: VariableId, value: Atom) {
        let name = &self.tree.variables[variable];
        if self.tree.assigned.contains(&variable) {
            self.homes.insert(variable, Home::Assignable(self.code.local(&name.text, Rep::F64)));
            self.write(variable, value, name.span);
        } else {
            self.code.name(value, &name.text);
            self.homes.insert(variable, Home::Fixed(value));
        }
    }

    fn read(&mut self, variable: VariableId, span: Span) -> Atom {
        match self.homes[variable] {
            Home::Fixed(value) => value,
            Home::Assignable(local) => self.code.get(local, span),
        }
    }

    fn write(&mut self, variable: VariableId, value: Atom, span: Span) {
        let Home::Assignable(local) = self.homes[variable] else { unreachable!("it is listed as assigned") };
        self.code.perform(Action::Set(local, value), span);
    }
}
