//! Checks the bodies of classes: static fields, methods and their statements.

use super::Checker;
use super::scopes::Clash;
use crate::anf::Span;
use crate::front::minijava::ast::{
    Assigned, ClassId, Declaration, ExprId, MethodId, StmtId, StmtKind, VariableId,
};
use crate::front::minijava::mistake::{Mistake, Requirement};
use crate::front::minijava::symbols::Type;
use crate::with_room_to_recurse;

impl Checker<'_> {
    pub(super) fn class_body(&mut self, id: ClassId) {
        let class = &self.tree.classes[id];
        self.class = id;
        self.scopes.open();
        class.statics.iter().for_each(|declaration| self.statics(declaration));
        class.methods.iter().for_each(|&method| self.method(method));
        self.scopes.close();
    }

    /// Unlike a local, a static field is not visible in its own initialiser.
    fn statics(&mut self, declaration: &Declaration) {
        let ty = self.type_named(&declaration.ty);
        for &(variable, initialiser) in &declaration.variables {
            if self.scopes.clash(&self.tree.variables[variable].text).is_some() {
                let ty = self.declare(variable, ty);
                self.initialise(variable, ty, initialiser);
            } else {
                self.initialise(variable, ty, initialiser);
                self.declare(variable, ty);
            }
        }
    }

    fn method(&mut self, id: MethodId) {
        let method = &self.tree.methods[id];
        self.scopes.open();
        for (position, param) in method.params.iter().enumerate() {
            self.declare(param.variable, self.symbols.signatures[id].params[position]);
        }
        method.body.iter().for_each(|&stmt| self.stmt(stmt, id));
        self.scopes.close();
    }

    /// Gives the type that the name has from here on.
    fn declare(&mut self, variable: VariableId, ty: Option<Type>) -> Option<Type> {
        let name = &self.tree.variables[variable];
        match self.scopes.clash(&name.text) {
            Some(Clash::SameScope(first)) => return self.redeclare(first, variable, ty),
            Some(Clash::EnclosingLocal(outer)) => {
                self.mistakes
                    .push(Mistake::HidesLocal { name: name.clone(), outer: self.tree.variables[outer].span });
            }
            None => {}
        }
        self.scopes.declare(&name.text, variable);
        self.symbols.variable_types.insert(variable, ty);
        ty
    }

    fn scope(&mut self, stmts: &[StmtId], method: MethodId) {
        self.scopes.open();
        with_room_to_recurse(|| stmts.iter().for_each(|&stmt| self.stmt(stmt, method)));
        self.scopes.close();
    }

    fn stmt(&mut self, id: StmtId, method: MethodId) {
        let stmt = &self.tree.stmts[id];
        match stmt.kind {
            StmtKind::Block(ref stmts) => self.scope(stmts, method),
            StmtKind::Declare(ref declaration) => {
                let ty = self.type_named(&declaration.ty);
                for &(variable, initialiser) in &declaration.variables {
                    let ty = self.declare(variable, ty);
                    self.initialise(variable, ty, initialiser);
                }
            }
            StmtKind::Evaluate(call) => _ = self.expr(call),
            StmtKind::Assign(target, assigned) => {
                let ty = self.expr(target);
                self.meanings.assigned.extend(self.meanings.variables.get(target));
                self.assign(self.tree.exprs[target].span, ty, assigned);
            }
            StmtKind::Return(value) => {
                let (name, wanted) =
                    (self.tree.methods[method].name.span, self.symbols.signatures[method].result);
                if let Some(wanted) = self.mismatch(value, wanted) {
                    let value = self.operand(value);
                    self.mistakes.push(Mistake::BadReturn { at: stmt.at, value, method: name, wanted });
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                self.require(stmt.at, Requirement::Condition, condition, |ty| ty == Type::BOOLEAN);
                self.scope(&[then], method);
                self.scope(&[otherwise], method);
            }
            StmtKind::While { condition, body } => {
                self.require(stmt.at, Requirement::Condition, condition, |ty| ty == Type::BOOLEAN);
                self.scope(&[body], method);
            }
            StmtKind::Print { value, .. } => {
                self.require(stmt.at, Requirement::Printable, value, Type::is_primitive)
            }
        }
    }

    fn initialise(&mut self, variable: VariableId, ty: Option<Type>, initialiser: Option<Assigned>) {
        if let Some(assigned) = initialiser {
            self.assign(self.tree.variables[variable].span, ty, assigned);
        }
    }

    fn assign(&mut self, target: Span, ty: Option<Type>, Assigned { equals, value }: Assigned) {
        if let Some(wanted) = self.mismatch(value, ty) {
            self.mistakes.push(Mistake::BadAssignment {
                at: equals,
                value: self.operand(value),
                target,
                wanted,
            });
        }
    }

    /// Checks `value`. If it does not fit `wanted`, gives the spelling of that.
    fn mismatch(&mut self, value: ExprId, wanted: Option<Type>) -> Option<String> {
        let (given, wanted) = self.expr(value).zip(wanted)?;
        (!self.symbols.is_subtype(given, wanted)).then(|| wanted.spelling(self.tree))
    }

    fn require(&mut self, at: Span, requirement: Requirement, expr: ExprId, is_good: fn(Type) -> bool) {
        if self.expr(expr).is_some_and(|ty| !is_good(ty)) {
            self.mistakes.push(Mistake::BadOperands { at, requirement, operands: vec![self.operand(expr)] });
        }
    }
}
