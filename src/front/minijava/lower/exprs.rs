//! Lowers expressions. An operation evaluates all of its operands, from left to right, before it checks any.

use super::{Lowering, rep_of};
use crate::anf::{
    Action, Atom, BinaryOp, Callee, Comparison, End, FunctionBuilder, Op, Place, Rep, Span, Test, evaluate,
};
use crate::front::minijava::Program;
use crate::front::minijava::ast::{Binary, ClassId, ExprId, ExprKind, Unary};
use crate::front::minijava::constant::{Constant, text_of};
use crate::front::minijava::symbols::Type;
use crate::with_room_to_recurse;

/// An object with more fields is made by a function, so that the code does not grow by fields times `new`s.
const MOST_LISTED_FIELDS: usize = 32;

impl Lowering<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> Atom {
        match self.program.constants.get(id) {
            Some(Constant::Scalar(atom)) => atom,
            Some(Constant::Text) => Atom::Text(self.tables.text(&text_of(&self.program.tree, id))),
            None => with_room_to_recurse(|| self.compute(id)),
        }
    }

    fn exprs(&mut self, exprs: &[ExprId]) -> Vec<Atom> {
        exprs.iter().map(|&expr| self.expr(expr)).collect()
    }

    fn compute(&mut self, id: ExprId) -> Atom {
        let (expr, ty) = (&self.program.tree.exprs[id], self.program.meanings.types[id]);
        let (rep, at) = (rep_of(ty), expr.at);
        let (op, args) = match expr.kind {
            ExprKind::Int(_) | ExprKind::Boolean(_) | ExprKind::Text(_) => {
                unreachable!("literals are constant")
            }
            ExprKind::Variable(_) => return self.read(self.program.meanings.variables[id], rep, at),
            ExprKind::This => return self.this,
            ExprKind::Parenthesised(inner) | ExprKind::Unary(Unary::Plus, inner) => return self.expr(inner),
            ExprKind::Unary(Unary::Not, operand) => (Op::Not, vec![self.expr(operand)]),
            ExprKind::Unary(Unary::Minus, operand) => {
                (Op::Binary(BinaryOp::Sub), vec![Atom::I32(0), self.expr(operand)])
            }
            ExprKind::Binary(operator @ (Binary::And | Binary::Or), left, right) => {
                return self.short_circuit(operator == Binary::Or, left, right, at);
            }
            ExprKind::Binary(operator, left, right) => {
                let args = self.exprs(&[left, right]);
                if operator == Binary::Divide {
                    self.check(Test::NonZero, args[1], at);
                }
                (if ty == Type::STRING { Op::Concat } else { operator.op() }, args)
            }
            ExprKind::Index { array, index } => {
                let args = self.exprs(&[array, index]);
                (Op::Load(self.item(id, args[0], args[1])), args)
            }
            ExprKind::Length(array) => {
                let array = self.expr(array);
                self.check(Test::NonNull, array, at);
                (Op::Length, vec![array])
            }
            ExprKind::Call { receiver, ref args, .. } => {
                let (callee, args) = self.call(id, receiver, args);
                if ty == Type::VOID {
                    self.code.effect(Op::Call(callee), args, at);
                    return Atom::Null;
                }
                (Op::Call(callee), args)
            }
            ExprKind::ParseInt(text) => (Op::ParseInt, vec![self.expr(text)]),
            ExprKind::New(_) => self.new_object(self.class_of(id)),
            ExprKind::NewArray(_, ref sizes) => {
                let sizes = self.exprs(sizes);
                sizes.iter().for_each(|&size| self.check(Test::NonNegative, size, at));
                return self.new_array(rep_of(Type::of(ty.base)), &sizes, at);
            }
        };
        self.code.compute(rep, op, args, at)
    }

    fn class_of(&self, object: ExprId) -> ClassId {
        self.program.meanings.types[object].class().expect("the program is well typed")
    }

    /// Adds a check, unless `value` is a constant that passes.
    fn check(&mut self, test: Test, value: Atom, at: Span) {
        if evaluate(Op::Is(test), &[value]) != Some(Atom::Bool(true)) {
            self.code.effect(Op::Check(test), [value], at);
        }
    }

    /// Adds the checks of the expression `array[index]`, and gives its place.
    pub(super) fn item(&mut self, expr: ExprId, array: Atom, index: Atom) -> Place {
        let at = self.program.tree.exprs[expr].at;
        self.check(Test::NonNull, array, at);
        self.code.effect(Op::Check(Test::HasItem), [array, index], at);
        Place::Item(rep_of(self.program.meanings.types[expr]))
    }

    /// `right` runs unless `left` is `decisive`.
    fn short_circuit(&mut self, decisive: bool, left: ExprId, right: ExprId, at: Span) -> Atom {
        let condition = self.expr(left);
        self.code.open_block();
        let value = self.expr(right);
        let undecided = self.code.close_block(End::Yield(Some(value)));
        self.code.open_block();
        let decided = self.code.close_block(End::Yield(Some(Atom::Bool(decisive))));
        let (then, otherwise) = if decisive { (decided, undecided) } else { (undecided, decided) };
        self.code.bind(Rep::Bool, Action::If { condition, then, otherwise }, at)
    }

    /// Evaluates and checks the operands of a call. It dispatches only if the receiver's class has a
    /// descendant that overrides the method.
    fn call(&mut self, id: ExprId, receiver: Option<ExprId>, args: &[ExprId]) -> (Callee, Vec<Atom>) {
        let Program { tree, symbols, meanings, .. } = self.program;
        let method = meanings.methods[id];
        let direct = Callee::Function(self.methods[method]);
        if tree.methods[method].is_static {
            return (direct, self.exprs(args));
        }
        let object = receiver.map_or(self.this, |receiver| self.expr(receiver));
        let args = [vec![object], self.exprs(args)].concat();
        let class = match receiver.map(|receiver| (receiver, &tree.exprs[receiver].kind)) {
            Some((_, ExprKind::New(_))) => return (direct, args),
            None | Some((_, ExprKind::This)) => self.class,
            Some((receiver, _)) => {
                self.check(Test::NonNull, object, tree.exprs[id].at);
                self.class_of(receiver)
            }
        };
        if symbols.methods.is_redeclared_in(&symbols.subtrees[class], &tree.methods[method].name.text) {
            (Callee::Method(self.selectors[symbols.signatures[method].origin]), args)
        } else {
            (direct, args)
        }
    }

    fn new_object(&mut self, class: ClassId) -> (Op, Vec<Atom>) {
        if let Some(&allocator) = self.allocators.get(class) {
            return (Op::Call(Callee::Function(allocator)), Vec::new());
        }
        let shape = self.shape(class);
        let zeros = Vec::from_iter(self.tables.field_reps(shape).into_iter().map(Atom::zero));
        if zeros.len() <= MOST_LISTED_FIELDS {
            return (Op::New(shape), zeros);
        }
        let (class_name, mut code) = (&self.program.tree.classes[class].name, FunctionBuilder::default());
        let object = code.compute(Rep::Value, Op::New(shape), zeros, class_name.span);
        let name = format!("{}.new", class_name.text);
        let allocator = self.tables.declare_function(&name, &name);
        self.functions.insert(allocator, code.finish(End::Return(Some(object)), Some(Rep::Value), None));
        self.allocators.insert(class, allocator);
        self.new_object(class)
    }

    /// An array with a dimension for each size, whose innermost items are `items`.
    fn new_array(&mut self, items: Rep, sizes: &[Atom], at: Span) -> Atom {
        let (length, row_sizes) = (sizes[0], &sizes[1..]);
        if row_sizes.is_empty() {
            return self.code.compute(Rep::Value, Op::NewArray(items), [length], at);
        }
        let rows = self.code.compute(Rep::Value, Op::NewArray(Rep::Value), [length], at);
        let counter = self.code.local("row", Rep::I32);
        self.code.perform(Action::Set(counter, Atom::I32(0)), at);
        self.code.open_block();
        let index = self.code.get(counter, at);
        let is_missing = self.code.compute(Rep::Bool, Op::Compare(Comparison::Lt), [index, length], at);

        self.code.open_block();
        let row = with_room_to_recurse(|| self.new_array(items, row_sizes, at));
        self.store(Place::Item(Rep::Value), [rows, index, row], at);
        let next = self.code.compute(Rep::I32, Op::Binary(BinaryOp::Add), [index, Atom::I32(1)], at);
        self.code.perform(Action::Set(counter, next), at);
        let body = self.code.close_block(End::Yield(None));

        self.close_loop(is_missing, body, at);
        rows
    }
}
