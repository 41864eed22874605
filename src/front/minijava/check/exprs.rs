//! Gives expressions their types. Every operand is checked, whatever is wrong with the others.

use super::Checker;
use crate::front::minijava::ast::{Binary, ExprId, ExprKind, IntLiteral, MethodId, Name, Unary};
use crate::front::minijava::mistake::{Kind, Mistake, Requirement};
use crate::front::minijava::symbols::{Base, Type};
use crate::with_room_to_recurse;

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> Option<Type> {
        let ty = with_room_to_recurse(|| self.infer(id))?;
        self.meanings.types.insert(id, ty);
        Some(ty)
    }

    fn infer(&mut self, id: ExprId) -> Option<Type> {
        let expr = &self.tree.exprs[id];
        let (result, requirement) = match expr.kind {
            ExprKind::Int(IntLiteral::Valid(_)) => return Some(Type::INT),
            ExprKind::Int(IntLiteral::NotOctal) => return self.report(Mistake::NotOctal { at: expr.at }),
            ExprKind::Int(_) => return self.report(Mistake::IntegerOutOfRange { at: expr.at }),
            ExprKind::Boolean(_) => return Some(Type::BOOLEAN),
            ExprKind::Text(_) => return Some(Type::STRING),
            ExprKind::Variable(ref name) => return self.variable(id, name),
            ExprKind::This if self.class == self.tree.main_class() => {
                return self.report(Mistake::ThisInMainClass { at: expr.at });
            }
            ExprKind::This => return Some(Type::of(Base::Class(self.class))),
            ExprKind::Parenthesised(inner) => return self.expr(inner),
            ExprKind::New(ref class) => return Some(Type::of(Base::Class(self.class_named(class)?))),
            ExprKind::Call { receiver, ref method, ref args } => {
                return self.call(id, receiver, method, args);
            }

            ExprKind::Unary(operator, operand) => {
                let wanted = if operator == Unary::Not { Type::BOOLEAN } else { Type::INT };
                ((self.expr(operand)? == wanted).then_some(wanted), Requirement::Unary(operator))
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = self.expr(left).zip(self.expr(right))?;
                (self.binary(operator, left, right), Requirement::Binary(operator))
            }
            ExprKind::Index { array, index } => {
                let (array, index) = self.expr(array).zip(self.expr(index))?;
                (array.element().filter(|_| index == Type::INT), Requirement::Index)
            }
            ExprKind::Length(array) => (self.expr(array)?.element().map(|_| Type::INT), Requirement::Length),
            ExprKind::ParseInt(text) => {
                ((self.expr(text)? == Type::STRING).then_some(Type::INT), Requirement::ParseInt)
            }
            ExprKind::NewArray(ref ty, ref sizes) => {
                let ty = self.type_named(ty);
                if self.all(sizes)?.iter().all(|&size| size == Type::INT) {
                    return ty;
                }
                (None, Requirement::Sizes)
            }
        };
        result.or_else(|| {
            let operands = expr.kind.operands().into_iter().map(|operand| self.operand(operand)).collect();
            self.report(Mistake::BadOperands { at: expr.at, requirement, operands })
        })
    }

    /// The types of `exprs`, if all are defined.
    fn all(&mut self, exprs: &[ExprId]) -> Option<Vec<Type>> {
        let types: Vec<Option<Type>> = exprs.iter().map(|&expr| self.expr(expr)).collect();
        types.into_iter().collect()
    }

    /// `None` if the operator does not take these operands.
    fn binary(&self, operator: Binary, left: Type, right: Type) -> Option<Type> {
        use Binary::*;
        let both = |ty| left == ty && right == ty;
        match operator {
            Add => (both(Type::INT) || both(Type::STRING)).then_some(left),
            Subtract | Multiply | Divide => both(Type::INT).then_some(Type::INT),
            Less | LessOrEqual | Greater | GreaterOrEqual => both(Type::INT).then_some(Type::BOOLEAN),
            And | Or => both(Type::BOOLEAN).then_some(Type::BOOLEAN),
            Equal | NotEqual => {
                let are_related =
                    self.symbols.is_subtype(left, right) || self.symbols.is_subtype(right, left);
                (are_related && left.dimensions == 0).then_some(Type::BOOLEAN)
            }
        }
    }

    fn variable(&mut self, id: ExprId, name: &Name) -> Option<Type> {
        let (fields, subtree) = (&self.symbols.fields, &self.symbols.subtrees[self.class]);
        let Some(variable) = self.scopes.find(&name.text).or_else(|| fields.find(subtree, &name.text)) else {
            let known = self.scopes.names().chain(fields.names(subtree)).chain(["true", "false"]);
            return self.report(self.unknown(Kind::Variable, name, known));
        };
        self.meanings.variables.insert(id, variable);
        self.symbols.variable_types[variable]
    }

    fn call(&mut self, id: ExprId, receiver: Option<ExprId>, name: &Name, args: &[ExprId]) -> Option<Type> {
        let (method, given) = self.method_named(receiver, name).zip(self.all(args))?;
        self.meanings.methods.insert(id, method);
        let (signature, declared) = (&self.symbols.signatures[method], &self.tree.methods[method]);
        if given.len() != signature.params.len() {
            let (name, given, taken) = (name.clone(), given.len(), signature.params.len());
            return self.report(Mistake::WrongArgumentCount {
                name,
                given,
                method: declared.name.span,
                taken,
            });
        }
        let mismatch = signature.params.iter().enumerate().find_map(|(position, wanted)| {
            wanted.filter(|&wanted| !self.symbols.is_subtype(given[position], wanted)).zip(Some(position))
        });
        let Some((wanted, position)) = mismatch else { return signature.result };
        self.report(Mistake::BadArgument {
            name: name.clone(),
            value: self.operand(args[position]),
            param: self.tree.variables[declared.params[position].variable].span,
            wanted: wanted.spelling(self.tree),
        })
    }

    fn method_named(&mut self, receiver: Option<ExprId>, name: &Name) -> Option<MethodId> {
        let class = match receiver {
            None => self.class,
            Some(receiver) => self.expr(receiver)?.class().or_else(|| {
                self.report(Mistake::NotAnObject { name: name.clone(), receiver: self.operand(receiver) })
            })?,
        };
        let (methods, subtree) = (&self.symbols.methods, &self.symbols.subtrees[class]);
        let Some(method) = methods.find(subtree, &name.text) else {
            let class = self.tree.classes[class].name.clone();
            return self.report(self.unknown(Kind::MethodOf(class), name, methods.names(subtree)));
        };
        let declared = &self.tree.methods[method];
        if receiver.is_some() && declared.is_static {
            return self
                .report(Mistake::StaticThroughObject { name: name.clone(), method: declared.name.span });
        }
        Some(method)
    }
}
