//! Prints the syntax tree as an outline: a node on each line, with its parts indented below it.

use std::fmt::{self, Display, Formatter};

use super::Program;
use super::ast::{
    Assigned, ClassId, Declaration, ExprId, ExprKind, IntLiteral, MethodId, StmtId, StmtKind, Tree, TypeName,
    Typed, VariableId,
};
use crate::front::outline::{Outline, write_outline_line};

enum Node<'a> {
    Class(ClassId),
    Field(&'a Typed),
    Method(MethodId),
    /// `static` or `local`, and one variable of a declaration.
    Variable(&'static str, &'a TypeName, VariableId, Option<Assigned>),
    Stmt(StmtId),
    Expr(ExprId),
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.tree.classes.iter().try_for_each(|(id, _)| self.tree.outline(Node::Class(id), 0, out))
    }
}

impl Outline for Program {
    fn function_outlines(&self) -> Vec<(String, String)> {
        let tree = &self.tree;
        let methods =
            tree.classes.values().flat_map(|class| class.methods.iter().map(move |&id| (class, id)));
        let outline = |id| fmt::from_fn(|out| tree.outline(Node::Method(id), 1, out)).to_string();
        methods
            .map(|(class, id)| (format!("{}.{}", class.name.text, tree.methods[id].name.text), outline(id)))
            .collect()
    }
}

impl Display for TypeName {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}", self.base.text, "[]".repeat(self.dimensions as usize))
    }
}

impl Tree {
    fn outline(&self, root: Node, depth: usize, out: &mut Formatter) -> fmt::Result {
        let mut pending = vec![(root, depth)];
        while let Some((node, depth)) = pending.pop() {
            let (heading, parts) = self.describe(node);
            write_outline_line(out, depth, &heading)?;
            pending.extend(parts.into_iter().rev().map(|part| (part, depth + 1)));
        }
        Ok(())
    }

    fn describe<'a>(&'a self, node: Node<'a>) -> (String, Vec<Node<'a>>) {
        let typed = |Typed { ty, variable }: &Typed| format!("{ty} {}", self.variables[*variable].text);
        match node {
            Node::Class(id) => {
                let class = &self.classes[id];
                let extends =
                    class.extends.as_ref().map_or(String::new(), |name| format!(" extends {}", name.text));
                let parts = (class.statics.iter().flat_map(|statics| variables("static", statics)))
                    .chain(class.fields.iter().map(Node::Field))
                    .chain(class.methods.iter().copied().map(Node::Method));
                (format!("class {}{extends}", class.name.text), parts.collect())
            }
            Node::Field(field) => (format!("field {}", typed(field)), Vec::new()),
            Node::Method(id) => {
                let method = &self.methods[id];
                let kind = if method.is_static { "static method" } else { "method" };
                let result = method.result.as_ref().map_or("void".into(), TypeName::to_string);
                let params: Vec<String> = method.params.iter().map(typed).collect();
                (
                    format!("{kind} {result} {}({})", method.name.text, params.join(", ")),
                    self.stmt_nodes(&method.body),
                )
            }
            Node::Variable(kind, ty, variable, initialiser) => {
                let parts = initialiser.iter().map(|assigned| Node::Expr(assigned.value));
                (format!("{kind} {ty} {}", self.variables[variable].text), parts.collect())
            }
            Node::Stmt(id) => {
                let stmt = &self.stmts[id].kind;
                let (heading, exprs) = match *stmt {
                    StmtKind::Block(_) | StmtKind::Declare(_) => ("block", vec![]),
                    StmtKind::Evaluate(call) => ("evaluate", vec![call]),
                    StmtKind::Assign(target, assigned) => ("assign", vec![target, assigned.value]),
                    StmtKind::Return(value) => ("return", vec![value]),
                    StmtKind::If { condition, .. } => ("if", vec![condition]),
                    StmtKind::While { condition, .. } => ("while", vec![condition]),
                    StmtKind::Print { value, ends_line } => {
                        (if ends_line { "println" } else { "print" }, vec![value])
                    }
                };
                (
                    heading.into(),
                    exprs.into_iter().map(Node::Expr).chain(self.stmt_nodes(&stmt.nested())).collect(),
                )
            }
            Node::Expr(id) => {
                let expr = &self.exprs[id].kind;
                (heading(expr), expr.operands().into_iter().map(Node::Expr).collect())
            }
        }
    }

    /// A declaration gives a line for each of its variables.
    fn stmt_nodes(&self, stmts: &[StmtId]) -> Vec<Node<'_>> {
        let nodes = |&id: &StmtId| match &self.stmts[id].kind {
            StmtKind::Declare(declaration) => variables("local", declaration).collect(),
            _ => vec![Node::Stmt(id)],
        };
        stmts.iter().flat_map(nodes).collect()
    }
}

fn variables<'a>(kind: &'static str, declaration: &'a Declaration) -> impl Iterator<Item = Node<'a>> {
    declaration
        .variables
        .iter()
        .map(move |&(id, initialiser)| Node::Variable(kind, &declaration.ty, id, initialiser))
}

fn heading(expr: &ExprKind) -> String {
    match expr {
        ExprKind::Int(IntLiteral::Valid(number)) => number.to_string(),
        ExprKind::Int(_) => "?".into(),
        ExprKind::Boolean(truth) => truth.to_string(),
        ExprKind::Text(text) => format!("{text:?}"),
        ExprKind::Variable(name) => name.text.to_string(),
        ExprKind::This => "this".into(),
        ExprKind::Parenthesised(_) => "( )".into(),
        ExprKind::Unary(operator, _) => operator.spelling().into(),
        ExprKind::Binary(operator, ..) => operator.spelling().into(),
        ExprKind::Index { .. } => "[ ]".into(),
        ExprKind::Length(_) => ".length".into(),
        ExprKind::Call { receiver: None, method, .. } => format!("call {}", method.text),
        ExprKind::Call { method, .. } => format!("call .{}", method.text),
        ExprKind::ParseInt(_) => "Integer.parseInt".into(),
        ExprKind::New(class) => format!("new {}", class.text),
        ExprKind::NewArray(ty, _) => format!("new {ty}"),
    }
}
