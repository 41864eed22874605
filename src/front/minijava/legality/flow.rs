//! Definite assignment, as chapter 16 of the Java Language Specification has it: on every path a local is assigned
//! before it is read, and a method returns. It is one walk over the tree, which does not enter dead code.

use rustc_hash::FxHashSet;

use super::fault::Fault;
use crate::anf::Span;
use crate::front::limits::Findings;
use crate::front::minijava::Program;
use crate::front::minijava::ast::{
    Binary, Declaration, ExprId, ExprKind, Method, Name, StmtId, StmtKind, Unary, VariableId,
};
use crate::with_room_to_recurse;

/// Adds to `faults`, and gives the expressions that it met, which include all live ones but the constants.
pub fn follow(program: &Program, faults: &mut Findings) -> Vec<ExprId> {
    let tree = &program.tree;
    let mut flow = Flow {
        program,
        faults,
        live: Vec::new(),
        unassigned: FxHashSet::default(),
        trail: Vec::new(),
        unreachable_since: None,
    };
    let statics = tree.classes[tree.main_class()].statics.iter().flat_map(|statics| &statics.variables);
    statics.filter_map(|&(_, initialiser)| initialiser).for_each(|assigned| flow.expr(assigned.value));
    tree.methods.values().for_each(|method| flow.method(method));
    flow.live
}

/// Follows the code, keeping what is known at the point that it has reached.
struct Flow<'a> {
    program: &'a Program,
    faults: &'a mut Findings,
    live: Vec<ExprId>,
    /// The locals that some path to here has not assigned.
    unassigned: FxHashSet<VariableId>,
    /// Those that have left that set, in order, so that a branch can be undone in the time that it took.
    trail: Vec<VariableId>,
    /// If no path leads here, the place in the source where the last one was ruled out, as by `if (false)`.
    /// Java counts every local that was declared before that as assigned.
    unreachable_since: Option<u32>,
}

/// Which values a condition can have, for all that its constants show.
#[derive(Clone, Copy)]
struct Outcomes {
    may_hold: bool,
    may_fail: bool,
}

/// What the end of a branch is like.
struct BranchEnd {
    can_complete: bool,
    /// If no path leads there, every local counts as assigned.
    is_reached: bool,
}

impl Flow<'_> {
    fn method(&mut self, method: &Method) {
        self.unreachable_since = None;
        if self.stmts(&method.body) && method.result.is_some() {
            self.faults.push(Fault::MissingReturn { method: method.name.clone(), at: method.closing_brace });
        }
    }

    /// Whether they can complete normally.
    fn stmts(&mut self, stmts: &[StmtId]) -> bool {
        with_room_to_recurse(|| stmts.iter().all(|&stmt| self.stmt(stmt)))
    }

    fn stmt(&mut self, id: StmtId) -> bool {
        let stmt = &self.program.tree.stmts[id];
        match stmt.kind {
            StmtKind::Block(ref stmts) => return self.stmts(stmts),
            StmtKind::Declare(ref declaration) => self.declare(declaration),
            StmtKind::Evaluate(value) | StmtKind::Print { value, .. } => self.expr(value),
            StmtKind::Assign(target, assigned) => {
                self.expr(assigned.value);
                match self.program.meanings.variables.get(target) {
                    Some(&variable) => self.assign(variable),
                    None => self.expr(target),
                }
            }
            StmtKind::Return(value) => {
                self.expr(value);
                return false;
            }
            StmtKind::If { condition, then, otherwise } => {
                let Outcomes { may_hold, may_fail } = self.condition(condition);
                return self.either([(then, may_hold), (otherwise, may_fail)], stmt.at);
            }
            StmtKind::While { condition, body } => {
                let Outcomes { may_hold, may_fail } = self.condition(condition);
                let constant = self.program.constants.truth(condition);
                if constant != Some(false) {
                    let mark = self.trail.len();
                    self.branch(body, may_hold);
                    self.undo(mark);
                }
                self.rule_out_unless(may_fail, stmt.at);
                return constant != Some(true);
            }
        }
        true
    }

    fn declare(&mut self, declaration: &Declaration) {
        for &(variable, initialiser) in &declaration.variables {
            self.unassigned.insert(variable);
            if let Some(assigned) = initialiser {
                self.expr(assigned.value);
                self.unassigned.remove(&variable);
            }
        }
    }

    fn assign(&mut self, variable: VariableId) {
        if self.unassigned.remove(&variable) {
            self.trail.push(variable);
        }
    }

    fn rule_out_unless(&mut self, is_possible: bool, at: Span) {
        if !is_possible {
            self.unreachable_since = Some(at.start);
        }
    }

    /// Follows a statement that may or may not run.
    fn branch(&mut self, id: StmtId, is_possible: bool) -> BranchEnd {
        let stmt = &self.program.tree.stmts[id];
        if let StmtKind::Declare(_) = stmt.kind {
            self.faults.push(Fault::BareDeclaration { at: stmt.at });
        }
        let before = self.unreachable_since;
        self.rule_out_unless(is_possible, stmt.at);
        let can_complete = self.stmts(&[id]);
        let is_reached = std::mem::replace(&mut self.unreachable_since, before) == before && can_complete;
        BranchEnd { can_complete, is_reached }
    }

    /// Takes back the assignments since `trail` had the length `mark`, and gives them.
    fn undo(&mut self, mark: usize) -> Vec<VariableId> {
        let undone = self.trail.split_off(mark);
        self.unassigned.extend(&undone);
        undone
    }

    /// Follows the branches of an `if`, after which a local is assigned if both have assigned it. Only the
    /// shorter one's work is always undone, so a long chain does not redo the same work at each level.
    fn either(&mut self, mut branches: [(StmtId, bool); 2], at: Span) -> bool {
        branches.sort_by_key(|&(branch, _)| self.program.tree.stmts[branch].span.range().len());
        let mark = self.trail.len();
        let shorter = self.branch(branches[0].0, branches[0].1);
        let mut kept = self.undo(mark);
        let longer = self.branch(branches[1].0, branches[1].1);
        if shorter.is_reached {
            kept.retain(|local| !longer.is_reached || !self.unassigned.contains(local));
            self.undo(mark);
            kept.into_iter().for_each(|local| self.assign(local));
        }
        self.rule_out_unless(shorter.is_reached || longer.is_reached, at);
        shorter.can_complete || longer.can_complete
    }

    fn expr(&mut self, id: ExprId) {
        self.condition(id);
    }

    /// Checks the reads in any expression. Only for a `boolean` one does the result say anything.
    fn condition(&mut self, id: ExprId) -> Outcomes {
        if let Some(truth) = self.program.constants.truth(id) {
            return Outcomes { may_hold: truth, may_fail: !truth };
        }
        self.live.push(id);
        let expr = &self.program.tree.exprs[id];
        with_room_to_recurse(|| {
            match expr.kind {
                ExprKind::Parenthesised(inner) => return self.condition(inner),
                ExprKind::Unary(Unary::Not, operand) => return self.condition(operand).negated(),
                ExprKind::Binary(Binary::And, left, right) => {
                    let left = self.condition(left);
                    return left.and(self.right_operand(right, left.may_hold));
                }
                ExprKind::Binary(Binary::Or, left, right) => {
                    let left = self.condition(left);
                    return left.negated().and(self.right_operand(right, left.may_fail).negated()).negated();
                }
                ExprKind::Variable(ref name) => self.read(name, self.program.meanings.variables[id]),
                _ => {}
            }
            expr.kind.operands().into_iter().for_each(|operand| self.expr(operand));
            Outcomes { may_hold: true, may_fail: true }
        })
    }

    fn right_operand(&mut self, id: ExprId, is_possible: bool) -> Outcomes {
        let before = self.unreachable_since;
        self.rule_out_unless(is_possible, self.program.tree.exprs[id].span);
        let outcomes = self.condition(id);
        self.unreachable_since = before;
        outcomes
    }

    fn read(&mut self, name: &Name, variable: VariableId) {
        let declared = self.program.tree.variables[variable].span;
        if self.unassigned.contains(&variable)
            && self.unreachable_since.is_none_or(|since| since <= declared.start)
        {
            self.faults.push(Fault::Unassigned { name: name.clone(), declared });
        }
    }
}

impl Outcomes {
    fn negated(self) -> Outcomes {
        Outcomes { may_hold: self.may_fail, may_fail: self.may_hold }
    }

    fn and(self, right: Outcomes) -> Outcomes {
        Outcomes {
            may_hold: self.may_hold && right.may_hold,
            may_fail: self.may_fail || self.may_hold && right.may_fail,
        }
    }
}
