//! Prints the syntax tree as an outline: a node on each line, with its parts indented below it.

use std::fmt::{self, Display, Formatter};

use super::ast::{Expr, ExprId, Function, Program};
use crate::front::outline::{Outline, write_outline_line};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let outlines = Vec::from_iter(self.function_outlines().into_iter().map(|(_, outline)| outline));
        out.write_str(&outlines.join("\n"))
    }
}

impl Outline for Program {
    fn function_outlines(&self) -> Vec<(String, String)> {
        let body = |root| fmt::from_fn(move |out| self.outline(root, out));
        let defs = self.defs().map(|(def, name)| {
            let function = &self.functions[def];
            (
                name.text.to_string(),
                format!("def {}{}\n{}", name.text, self.params(function), body(function.body)),
            )
        });
        defs.chain([("main".into(), format!("main\n{}", body(self.main)))]).collect()
    }
}

impl Program {
    fn outline(&self, root: ExprId, out: &mut Formatter) -> fmt::Result {
        let mut pending = vec![(root, 1)];
        while let Some((expr, depth)) = pending.pop() {
            write_outline_line(out, depth, &self.heading(expr))?;
            match self.exprs[expr] {
                // A body stays level with its `let`, so that a run of them reads as a sequence.
                Expr::Let { value, body, .. } => {
                    pending.extend([(body, depth), (value, depth + 1)]);
                }
                _ => pending.extend(self.children(expr).into_iter().rev().map(|child| (child, depth + 1))),
            }
        }
        Ok(())
    }

    fn heading(&self, expr: ExprId) -> String {
        let access = |store: &Option<ExprId>| if store.is_some() { "set" } else { "get" };
        match &self.exprs[expr] {
            Expr::Integer(number) => number.to_string(),
            Expr::Boolean(truth) => truth.to_string(),
            Expr::Name(name) => name.to_string(),
            Expr::Input => "input()".into(),
            Expr::Unary(operator, _) => operator.spelling().into(),
            Expr::Binary(operator, ..) => operator.spelling().into(),
            Expr::Send { .. } => "send".into(),
            Expr::Let { binding, .. } => format!("let {}", self.bindings[*binding].text),
            Expr::If { .. } => "if".into(),
            Expr::Fun(function) => format!("fun{}", self.params(&self.functions[*function])),
            Expr::Apply { .. } => "apply".into(),
            Expr::Call { .. } => "call".into(),
            Expr::Tuple(_) => "tuple".into(),
            Expr::Record(fields) => {
                fields.iter().fold("record".into(), |heading: String, (name, _)| heading + " " + &name.text)
            }
            Expr::Element { store, .. } => format!("{} element", access(store)),
            Expr::Field { field, store, .. } => format!("{} field {}", access(store), field.text),
            Expr::Missing => "?".into(),
        }
    }

    fn params(&self, function: &Function) -> String {
        function.params.iter().flat_map(|&param| [" ", &self.bindings[param].text]).collect()
    }
}
