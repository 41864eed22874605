//! Lowers statements, and the variables that they declare and assign. Dead code is left out.

use super::{Home, Lowering};
use crate::anf::{Action, Atom, Barrier, BlockId, End, Op, Place, Rep, Span};
use crate::front::minijava::ast::{Assigned, ExprId, ExprKind, StmtId, StmtKind, VariableId};
use crate::with_room_to_recurse;

impl Lowering<'_> {
    /// Gives how the block ends, if the statements cannot finish.
    pub(super) fn stmts(&mut self, stmts: &[StmtId]) -> Option<End> {
        with_room_to_recurse(|| stmts.iter().find_map(|&stmt| self.stmt(stmt)))
    }

    fn stmt(&mut self, id: StmtId) -> Option<End> {
        let stmt = &self.program.tree.stmts[id];
        match stmt.kind {
            StmtKind::Block(ref stmts) => return self.stmts(stmts),
            StmtKind::Declare(ref declaration) => {
                for &(variable, initialiser) in &declaration.variables {
                    self.make_home(variable);
                    if let Some(assigned) = initialiser {
                        self.assign(variable, assigned);
                    }
                }
            }
            StmtKind::Evaluate(call) => _ = self.expr(call),
            StmtKind::Assign(target, assigned) => match self.program.tree.exprs[target].kind {
                ExprKind::Index { array, index } => {
                    let (array, index, value) =
                        (self.expr(array), self.expr(index), self.expr(assigned.value));
                    let (place, at) = (self.item(target, array, index), self.program.tree.exprs[target].at);
                    self.store(place, [array, index, value], at);
                }
                _ => self.assign(self.program.meanings.variables[target], assigned),
            },
            StmtKind::Return(value) => return Some(End::Return(Some(self.expr(value)))),
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.expr(condition);
                let ((then, first_finishes), (otherwise, second_finishes)) =
                    (self.branch(then), self.branch(otherwise));
                self.code.perform(Action::If { condition, then, otherwise }, stmt.at);
                return (!first_finishes && !second_finishes).then_some(End::Unreachable);
            }
            StmtKind::While { condition, body } => return self.while_loop(condition, body, stmt.at),
            StmtKind::Print { value, ends_line } => {
                let value = self.expr(value);
                self.code.effect(Op::Display, [value], stmt.at);
                if ends_line {
                    self.code.effect(Op::Display, [Atom::Text(self.tables.text("\n"))], stmt.at);
                }
            }
        }
        None
    }

    /// The block, and whether it can finish.
    fn branch(&mut self, stmt: StmtId) -> (BlockId, bool) {
        self.code.open_block();
        let end = self.stmts(&[stmt]);
        let can_complete = end.is_none();
        (self.code.close_block(end.unwrap_or(End::Yield(None))), can_complete)
    }

    fn while_loop(&mut self, condition: ExprId, body: StmtId, at: Span) -> Option<End> {
        match self.program.constants.truth(condition) {
            Some(false) => None,
            Some(true) => {
                let (body, _) = self.branch(body);
                self.code.perform(Action::Loop(body), at);
                Some(End::Unreachable)
            }
            None => {
                self.code.open_block();
                let condition = self.expr(condition);
                let (body, _) = self.branch(body);
                self.close_loop(condition, body, at);
                None
            }
        }
    }

    /// Makes a loop of the open block, which has computed `condition`: run `body` if that holds, or leave.
    pub(super) fn close_loop(&mut self, condition: Atom, body: BlockId, at: Span) {
        self.code.open_block();
        let otherwise = self.code.close_block(End::Break);
        self.code.perform(Action::If { condition, then: body, otherwise }, at);
        let round = self.code.close_block(End::Yield(None));
        self.code.perform(Action::Loop(round), at);
    }

    /// For a parameter or a local.
    pub(super) fn make_home(&mut self, variable: VariableId) {
        let rep = self.variable_rep(variable);
        let home = if self.program.meanings.assigned.contains(&variable) {
            Home::Local(self.code.local(&self.program.tree.variables[variable].text, rep))
        } else {
            Home::Fixed(Atom::zero(rep))
        };
        self.homes.insert(variable, home);
    }

    pub(super) fn assign(&mut self, variable: VariableId, assigned: Assigned) {
        let value = self.expr(assigned.value);
        self.write(variable, value, assigned.equals);
    }

    pub(super) fn write(&mut self, variable: VariableId, value: Atom, at: Span) {
        match self.homes[variable] {
            Home::Fixed(_) => {
                self.code.name(value, &self.program.tree.variables[variable].text);
                self.homes[variable] = Home::Fixed(value);
            }
            Home::Local(local) => self.code.perform(Action::Set(local, value), at),
            Home::Field(field, position) => {
                self.store(Place::Field(field, Some(position)), [self.this, value], at)
            }
            Home::Global(global) => self.store(Place::Global(global), [value], at),
        }
    }

    pub(super) fn read(&mut self, variable: VariableId, rep: Rep, at: Span) -> Atom {
        let (place, args) = match self.homes[variable] {
            Home::Fixed(value) => return value,
            Home::Local(local) => return self.code.get(local, at),
            Home::Field(field, position) => (Place::Field(field, Some(position)), vec![self.this]),
            Home::Global(global) => (Place::Global(global), vec![]),
        };
        let value = self.code.compute(rep, Op::Load(place), args, at);
        self.code.name(value, &self.program.tree.variables[variable].text);
        value
    }

    pub(super) fn store(&mut self, place: Place, args: impl Into<Vec<Atom>>, at: Span) {
        self.code.effect(Op::Store(place, Barrier::Needed), args, at);
    }
}
