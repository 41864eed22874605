//! Prints the syntax tree as an outline.

use std::fmt::{self, Display, Formatter};

use super::ast::{Body, Expr, Fixity, Item, Program, Prototype, Tree};
use crate::front::outline::{Outline, write_outline_line};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.items.values().try_for_each(|item| item.fmt(out))
    }
}

impl Outline for Program {
    fn function_outlines(&self) -> Vec<(String, String)> {
        let name = |item: &Item| match item {
            Item::Extern(_) => None,
            Item::Def(prototype, _) => Some(prototype.name.text.to_string()),
            Item::Expression(_) => Some("main".into()),
        };
        self.items.values().filter_map(|item| Some((name(item)?, item.to_string()))).collect()
    }
}

impl Display for Item {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Item::Extern(prototype) => writeln!(out, "extern {prototype}"),
            Item::Def(prototype, body) => write!(out, "def {prototype}\n{body}"),
            Item::Expression(body) => write!(out, "expression\n{body}"),
        }
    }
}

impl Display for Prototype {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.name.text)?;
        if let Fixity::Binary(_, precedence) = self.fixity {
            write!(out, " {precedence} ")?;
        }
        write!(out, "({})", Vec::from_iter(self.params.iter().map(|param| param.text.as_str())).join(" "))
    }
}

impl Display for Body {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut pending = vec![(self.root, 1)];
        while let Some((id, depth)) = pending.pop() {
            let expr = &self.tree.exprs[id];
            write_outline_line(out, depth, &heading(expr, &self.tree))?;
            pending.extend(expr.children().into_iter().rev().map(|child| (child, depth + 1)));
        }
        Ok(())
    }
}

fn heading(expr: &Expr, tree: &Tree) -> String {
    match expr {
        Expr::Number(number) => number.to_string(),
        Expr::Variable(name) => name.to_string(),
        Expr::Binary(operator, ..) => operator.symbol().into(),
        Expr::Assign { .. } => "=".into(),
        Expr::Call { callee, .. } => format!("call {}", callee.text),
        Expr::Missing => "?".into(),
        Expr::If { .. } => "if".into(),
        Expr::For(the_loop) => format!("for {}", tree.variables[the_loop.variable].text),
        Expr::Var { bindings, .. } => {
            let names = bindings.iter().map(|&(variable, value)| {
                format!("{}{}", tree.variables[variable].text, if value.is_some() { " =" } else { "" })
            });
            format!("var {}", Vec::from_iter(names).join(", "))
        }
    }
}
