//! The rule for each kind of expression, in the order of `docs/bird.md`. Evaluation goes from left to right, and
//! each operand is checked before the next is started. A failed check points at the operand.

use super::{Continuation, Control, Machine, Operand, Outcome, closure_kind};
use crate::front::bird::ast::{Binary, Expr, ExprId, Meaning, Slot, Unary};
use crate::interp::heap::{Kind, Value};
use crate::interp::process::Request;
use crate::runtime::layout::wrap;

impl Machine<'_> {
    /// Takes `expr` one step further. Its first `done` parts have been evaluated, and their values are the newest
    /// operands.
    #[inline(always)]
    pub(super) fn advance(&mut self, expr: ExprId, done: u32) -> Outcome<Control> {
        let program = self.program;
        let come_back = Continuation::Part { expr, done: done + 1 };
        let value = match (&program.exprs[expr], done) {
            (&Expr::Integer(number), _) => Value::Integer(number),
            (&Expr::Boolean(truth), _) => Value::boolean(truth),
            (Expr::Name(_), _) => match program.meanings[expr] {
                Meaning::Variable(_, slot) => self.variable(slot),
                Meaning::Def(def) => self.state.defs[def],
                Meaning::Kept(binding) => self.state.kept[binding],
            },

            // a + b, a < b, a && b and the rest
            (&Expr::Binary(_, left, _), 0) => return self.evaluate(left, come_back),
            (&Expr::Binary(operator, left, right), 1) => {
                self.check_left(operator, self.newest(left))?;
                return self.evaluate(right, come_back);
            }
            (&Expr::Binary(operator, left, right), _) => {
                let [a, b] = self.take();
                self.binary(operator, Operand::new(a, left), Operand::new(b, right))?
            }

            // -a, isint(a), print(a) and the rest
            (&Expr::Unary(_, operand), 0) => return self.evaluate(operand, come_back),
            (&Expr::Unary(operator, operand), 1) if operator != Unary::Parallel => {
                let [a] = self.take();
                return self.unary(operator, Operand::new(a, operand), expr);
            }

            // let x = a in b
            (&Expr::Let { value, .. }, 0) => return self.evaluate(value, come_back),
            (&Expr::Let { body, .. }, _) => {
                let [a] = self.take();
                self.state.variables.push(a);
                return self.evaluate(body, Continuation::EndLet);
            }

            // if c then a else b
            (&Expr::If { condition, .. }, 0) => return self.evaluate(condition, come_back),
            (&Expr::If { condition, then, otherwise }, _) => {
                let [c] = self.take();
                return Ok(Control::Evaluate(if self.boolean(Operand::new(c, condition))? {
                    then
                } else {
                    otherwise
                }));
            }

            // (a, b) and {x: a, y: b}
            (Expr::Tuple(elements), _) => match elements.get(done as usize) {
                Some(&element) => return self.evaluate(element, come_back),
                None => self.build(Kind::Tuple, elements.len()),
            },
            (Expr::Record(fields), _) => match fields.get(done as usize) {
                Some(&(_, field)) => return self.evaluate(field, come_back),
                None => self.build(Kind::Record { shape: expr.into_raw() }, fields.len()),
            },

            // t[i] and t[i] := v
            (&Expr::Element { tuple, .. }, 0) => return self.evaluate(tuple, come_back),
            (&Expr::Element { tuple, index, .. }, 1) => {
                self.elements(self.newest(tuple))?;
                return self.evaluate(index, come_back);
            }
            (&Expr::Element { tuple, index, store }, 2) => {
                let [t, i] = self.take();
                let position = self.element_position(Operand::new(t, tuple), Operand::new(i, index))?;
                return self.load_or_store(t, position, store, come_back);
            }

            // r.name and r.name := v
            (&Expr::Field { record, .. }, 0) => return self.evaluate(record, come_back),
            (Expr::Field { field, store, .. }, 1) => {
                let [r] = self.take();
                let position = self.field_position(r, field)?;
                return self.load_or_store(r, position, *store, come_back);
            }

            // The last step of either `:=`.
            (Expr::Element { .. } | Expr::Field { .. }, _) => {
                let [object, Value::Integer(position), v] = self.take() else {
                    unreachable!("`load_or_store` has noted the position")
                };
                self.state.heap.store(object, position as usize, v);
                v
            }

            // fun x y -> a
            (&Expr::Fun(fun), _) => {
                let captured = Vec::from_iter(program.captures[fun].iter().map(|it| self.variable(it.from)));
                self.state.heap.allocate(closure_kind(program, fun), captured)
            }

            // f a b and f(a, b)
            (&Expr::Apply { callee, .. } | &Expr::Call { callee, .. }, _) => {
                return self.evaluate(callee, Continuation::Callee { call: expr, next: 0 });
            }

            (Expr::Input, _) => return self.ask(Request::Input, expr),

            // parallel(f)
            (&Expr::Unary(_, work), 1) => {
                self.closure(self.newest(work))?;
                self.state.continuations.push(come_back);
                return self.ask(Request::Fork, expr);
            }
            (Expr::Unary(..), _) => {
                let [f, is_child, channel] = self.take();
                if is_child == Value::True {
                    // The child applies `f` to its end of the channel, and ends.
                    self.state.operands.push(f);
                    self.state.continuations.push(Continuation::Exit(expr));
                    self.state.continuations.push(Continuation::Argument { call: expr, next: 0, held: 1 });
                }
                channel
            }

            // send(c, v)
            (&Expr::Send { channel, .. }, 0) => return self.evaluate(channel, come_back),
            (&Expr::Send { channel, value }, 1) => {
                self.channel(self.newest(channel))?;
                return self.evaluate(value, come_back);
            }
            (&Expr::Send { channel, value }, _) => {
                let [c, v] = self.take();
                return self.ask(
                    Request::Send(
                        self.channel(Operand::new(c, channel))?,
                        self.sendable(Operand::new(v, value))?,
                    ),
                    expr,
                );
            }

            (Expr::Missing, _) => unreachable!("a checked program has nothing missing"),
        };
        Ok(Control::Return(value))
    }

    /// The newest operand, which `part` gave.
    fn newest(&self, part: ExprId) -> Operand {
        Operand::new(*self.state.operands.last().expect("a part has been evaluated"), part)
    }

    /// Removes the newest `N` operands, and gives them oldest first.
    fn take<const N: usize>(&mut self) -> [Value; N] {
        let operands = &mut self.state.operands;
        let newest = *operands.last_chunk().expect("so many parts have been evaluated");
        operands.truncate(operands.len() - N);
        newest
    }

    /// Makes an object of the newest `count` operands.
    fn build(&mut self, kind: Kind, count: usize) -> Value {
        let first = self.state.operands.len() - count;
        self.state.heap.allocate(kind, self.state.operands.drain(first..))
    }

    fn variable(&self, slot: Slot) -> Value {
        let frame = &self.state.variables[self.state.frame..];
        match slot {
            Slot::Local(index) => frame[1 + index as usize],
            Slot::Captured(index) => self.state.heap.fields(frame[0])[index as usize],
        }
    }

    /// Reads a place that has been checked. If there is a value to `store` there, evaluates that instead.
    fn load_or_store(
        &mut self,
        object: Value,
        position: usize,
        store: Option<ExprId>,
        come_back: Continuation,
    ) -> Outcome<Control> {
        let Some(value) = store else {
            return Ok(Control::Return(self.state.heap.fields(object)[position]));
        };
        self.state.operands.extend([object, Value::Integer(position as i64)]);
        self.evaluate(value, come_back)
    }

    fn check_left(&self, operator: Binary, a: Operand) -> Outcome<()> {
        match operator {
            Binary::Equal => Ok(()),
            Binary::And | Binary::Or => self.boolean(a).map(drop),
            _ => self.integer(a).map(drop),
        }
    }

    /// Integers wrap at 63 bits.
    fn binary(&self, operator: Binary, a: Operand, b: Operand) -> Outcome<Value> {
        Ok(match operator {
            Binary::Add => Value::Integer(wrap(self.integer(a)? + self.integer(b)?)),
            Binary::Subtract => Value::Integer(wrap(self.integer(a)? - self.integer(b)?)),
            Binary::Multiply => Value::Integer(wrap(self.integer(a)?.wrapping_mul(self.integer(b)?))),
            Binary::Divide => Value::Integer(wrap(self.integer(a)? / self.divisor(b)?)),
            Binary::Remainder => Value::Integer(self.integer(a)? % self.divisor(b)?),
            Binary::Less => Value::boolean(self.integer(a)? < self.integer(b)?),
            Binary::Greater => Value::boolean(self.integer(a)? > self.integer(b)?),
            Binary::Equal => Value::boolean(a.value == b.value),
            Binary::And => Value::boolean(self.boolean(a)? & self.boolean(b)?),
            Binary::Or => Value::boolean(self.boolean(a)? | self.boolean(b)?),
        })
    }

    fn unary(&self, operator: Unary, a: Operand, expr: ExprId) -> Outcome<Control> {
        Ok(Control::Return(match operator {
            Unary::Negate => Value::Integer(wrap(-self.integer(a)?)),
            Unary::After => Value::Integer(wrap(self.integer(a)? + 1)),
            Unary::Before => Value::Integer(wrap(self.integer(a)? - 1)),
            Unary::IsInt => Value::boolean(matches!(a.value, Value::Integer(_))),
            Unary::IsBool => Value::boolean(matches!(a.value, Value::False | Value::True)),
            Unary::IsTuple => {
                Value::boolean(matches!(self.state.heap.object(a.value), Some((Kind::Tuple, _))))
            }
            Unary::Print => return self.ask(Request::Print(a.value), expr),
            Unary::Receive => return self.ask(Request::Receive(self.channel(a)?), expr),
            Unary::Sleep => return self.ask(Request::Sleep(self.integer(a)?), expr),
            Unary::Parallel => unreachable!("it has a rule of its own"),
        }))
    }
}
