//! Generates statements. Each can finish, so there is no dead code.

use super::types::Type;
use super::{Generator, println, statement};
use crate::lab::generate::{Dice, holes};
use crate::lab::sample::Fragment;

type Way<'a> = fn(&mut Generator<'a>, usize) -> Option<Fragment>;

impl<'a> Generator<'a> {
    /// What they declare stays in scope. `depth` is how many more levels may nest.
    pub(super) fn stmts(&mut self, count: usize, depth: usize) -> Vec<Fragment> {
        (0..count).map(|_| self.stmt(depth)).collect()
    }

    /// The lines of a block, without its braces.
    pub(super) fn block(&mut self, depth: usize) -> Fragment {
        let (outer, count) = (self.scope.len(), 1 + self.below(3));
        let lines = self.stmts(count, depth);
        self.scope.truncate(outer);
        sequence(lines)
    }

    fn stmt(&mut self, depth: usize) -> Fragment {
        let (nests, in_loop) = (depth.min(1), self.cursors.len().min(1));
        let ways: [(usize, Way<'a>); 14] = [
            (10, Self::declaration),
            (1, Self::many_declarations),
            (1, Self::assigned_in_branches),
            (8, Self::assignment),
            (4 + 10 * in_loop, Self::accumulation),
            (5 + 10 * in_loop, Self::store),
            (4, Self::print),
            (3, Self::call_statement),
            (2, Self::early_return),
            (6 * nests, Self::branches),
            (4 * nests, Self::guarded_access),
            (2 * nests, Self::three_ways),
            (8 * nests, Self::kernel),
            (20 * nests, Self::counted_loop),
        ];
        loop {
            if let Some(stmt) = self.weighted(ways)(self, depth.saturating_sub(1)) {
                return stmt;
            }
        }
    }

    pub(super) fn local(&mut self, ty: &Type, value: Fragment) -> Fragment {
        statement(format!("{ty} {} = #0;", self.declare("v", ty)), [value])
    }

    fn declaration(&mut self, _: usize) -> Option<Fragment> {
        let ty = self.any_type();
        let value = self.expr(&ty, 2);
        Some(self.local(&ty, value))
    }

    /// More than there are registers.
    fn many_declarations(&mut self, _: usize) -> Option<Fragment> {
        let values = self.exprs(&vec![Type::Int; 14], 1);
        Some(sequence(values.into_iter().map(|value| self.local(&Type::Int, value)).collect()))
    }

    fn assigned_in_branches(&mut self, _: usize) -> Option<Fragment> {
        let ty = self.any_type();
        let parts = self.exprs(&[Type::Boolean, ty.clone(), ty.clone()], 1);
        let name = self.declare("v", &ty);
        Some(statement(format!("{ty} {name};\nif (#0) {name} = #1; else {name} = #2;"), parts))
    }

    fn assignment(&mut self, _: usize) -> Option<Fragment> {
        let target = self.variable(|_, it| it.is_assignable)?;
        Some(statement(format!("{} = #0;", target.name), [self.expr(&target.ty, 2)]))
    }

    fn accumulation(&mut self, _: usize) -> Option<Fragment> {
        let target = self.variable(|_, it| it.is_assignable && it.ty == Type::Int)?;
        let template =
            self.pick(&["@ = @ + $0;", "@ = @ * 3 + $0;", "@ = $0 - @;"]).replace('@', &target.name);
        Some(statement(template, [self.expr(&Type::Int, 1)]))
    }

    fn store(&mut self, _: usize) -> Option<Fragment> {
        let ty = self.variable(|_, it| it.ty.element().is_some())?.ty.element()?.clone();
        let ty = ty.element().cloned().filter(|_| self.chance(70)).unwrap_or(ty);
        let under_cursor = self.under_cursor(&ty).filter(|_| self.chance(80));
        let target = under_cursor.map(|item| Fragment::new(item, [])).or_else(|| self.item(&ty, 1))?;
        Some(statement("#0 = #1;", [target, self.expr(&ty, 2)]))
    }

    fn print(&mut self, _: usize) -> Option<Fragment> {
        if self.chance(30) {
            let variable = self.variable(|_, _| true)?;
            return variable.ty.shown(&variable.name).map(println);
        }
        let ty = self.pick(&[Type::Int, Type::Int, Type::Boolean, Type::String]);
        let template = format!("System.out.{}(#0);", self.pick(&["print", "println", "println"]));
        Some(statement(template, [self.expr(&ty, 2)]))
    }

    fn call_statement(&mut self, _: usize) -> Option<Fragment> {
        let position = self.below(self.methods.len().max(1));
        let method = self.methods.get(position)?.clone();
        Some(statement("#0;", [self.call(&method, 1)]))
    }

    fn early_return(&mut self, _: usize) -> Option<Fragment> {
        let types = [Type::Boolean, self.result.clone()?];
        Some(statement("if (#0) return #1; else {}", self.exprs(&types, 1)))
    }

    /// As in the search of a tree.
    fn three_ways(&mut self, depth: usize) -> Option<Fragment> {
        let target = self.variable(|_, it| it.is_assignable)?;
        let types = [Type::Int, Type::Int, target.ty.clone(), target.ty];
        let second = self.pick(&["$0 > $1", "$1 < $0", "$0 >= $1", "$1 > $0"]);
        let template = format!("if ($0 < $1) @ = #2; else if ({second}) @ = #3; else {{\n#4\n}}");
        Some(statement(
            template.replace('@', &target.name),
            [self.exprs(&types, 0), vec![self.block(depth)]].concat(),
        ))
    }

    fn branches(&mut self, depth: usize) -> Option<Fragment> {
        let parts = [self.expr(&Type::Boolean, 2), self.block(depth), self.block(depth)];
        Some(statement("if (#0) {\n#1\n} else {\n#2\n}", parts))
    }
}

pub(super) fn sequence(stmts: Vec<Fragment>) -> Fragment {
    statement(holes('#', 0..stmts.len()).join("\n"), stmts)
}
