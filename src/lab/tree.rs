//! A program of the course's Bird, as a tree that is easy to rewrite and that prints itself in either syntax.
//! The text has no comments, and parentheses wherever a student's parser might be in doubt.

use std::fmt;

use smol_str::SmolStr;

use crate::front::bird::Program;
use crate::front::bird::ast::{Binary, BindingId, Expr, ExprId, FunctionId, Name, Syntax, Unary};

/// A longer main expression gets a line for each of its `let`s.
const WIDTH: usize = 80;

#[derive(Clone)]
pub struct Tree {
    pub syntax: Syntax,
    pub defs: Vec<Def>,
    pub main: Term,
    /// Whether it writes `a + b * c`, and not `a + (b * c)`.
    pub uses_precedence: bool,
}

#[derive(Clone)]
pub struct Def {
    pub name: SmolStr,
    pub params: Vec<SmolStr>,
    pub body: Term,
}

#[derive(Clone, PartialEq)]
pub struct Term {
    pub head: Head,
    /// In source order. A call's first part is the callee.
    pub parts: Vec<Term>,
}

#[derive(Clone, PartialEq)]
pub enum Head {
    Integer(i64),
    Boolean(bool),
    Name(SmolStr),
    Unary(Unary),
    Binary(Binary),
    Send,
    Let(SmolStr),
    If,
    Fun(SmolStr),
    Call,
    Tuple,
    Index,
    Store,
}

impl Tree {
    /// `None` if the program has syntax that only Hatch knows.
    pub fn of(program: &Program) -> Option<Tree> {
        let def = |(id, name): (FunctionId, &Name)| {
            let function = &program.functions[id];
            let params = function.params.iter().map(|&param| program.bindings[param].text.clone()).collect();
            Some(Def { name: name.text.clone(), params, body: Term::of(program, function.body)? })
        };
        // An operand in parentheses does not reach the edge of its operation's span.
        let has_bare_operand = |(id, expr): (ExprId, &Expr)| {
            let &Expr::Binary(_, left, right) = expr else { return false };
            let (spans, is_binary) = (&program.spans, |id| matches!(program.exprs[id], Expr::Binary(..)));
            is_binary(left) && spans[left].start == spans[id].start
                || is_binary(right) && spans[right].end == spans[id].end
        };
        Some(Tree {
            syntax: program.syntax,
            defs: program.defs().map(def).collect::<Option<_>>()?,
            main: Term::of(program, program.main)?,
            uses_precedence: program.exprs.iter().any(has_bare_operand),
        })
    }

    /// Those of the main expression and then of each `def`, in preorder.
    pub fn terms(&self) -> Vec<&Term> {
        let bodies = self.defs.iter().map(|def| &def.body);
        std::iter::once(&self.main).chain(bodies).flat_map(Term::subterms).collect()
    }

    /// Calls `change` on every term, after its parts.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Term)) {
        self.main.rewrite(change);
        self.defs.iter_mut().for_each(|def| def.body.rewrite(change));
    }

    /// The `def` that `term` names, unless a variable hides it.
    pub fn def(&self, term: &Term) -> Option<&Def> {
        self.defs.iter().find(|def| term.is_name(&def.name))
    }

    fn text(&self, term: &Term) -> String {
        let closed =
            |part: &Term| self.enclosed(part, !matches!(part.head, Head::Let(_) | Head::If | Head::Store));
        let list = |parts: &[Term]| Vec::from_iter(parts.iter().map(closed)).join(", ");
        let atom = |part: &Term| {
            self.enclosed(part, part.parts.is_empty() || matches!(part.head, Head::Tuple | Head::Fun(_)))
        };
        match (&term.head, &term.parts[..]) {
            (Head::Integer(number), _) => number.to_string(),
            (Head::Boolean(truth), _) => truth.to_string(),
            (Head::Name(name), _) => name.to_string(),
            (Head::Unary(operator), parts) => format!("{}({})", operator.spelling(), list(parts)),
            (&Head::Binary(operator), [left, right]) => {
                let (left, right) =
                    (self.operand(left, operator, true), self.operand(right, operator, false));
                format!("{left} {} {right}", operator.spelling())
            }
            (Head::Send, parts) => format!("send({})", list(parts)),
            (Head::Let(name), [value, body]) => {
                format!("let {name} = {} in {}", closed(value), self.text(body))
            }
            (Head::If, [test, then, otherwise]) => {
                format!("if {} then {} else {}", closed(test), closed(then), closed(otherwise))
            }
            (Head::Fun(param), [body]) => format!("(fun {param} -> {})", self.text(body)),
            (Head::Call, [callee, args @ ..]) if self.syntax == Syntax::Parenthesised => {
                format!("{}({})", atom(callee), list(args))
            }
            (Head::Call, parts) => Vec::from_iter(parts.iter().map(atom)).join(" "),
            (Head::Tuple, parts) => format!("({})", list(parts)),
            (Head::Index, [tuple, index]) => format!("{}[{}]", atom(tuple), closed(index)),
            (Head::Store, [tuple, index, value]) => {
                format!("{}[{}] := {}", atom(tuple), closed(index), atom(value))
            }
            _ => unreachable!("a term has the parts that its head needs"),
        }
    }

    fn operand(&self, term: &Term, outer: Binary, is_left: bool) -> String {
        let is_bare = match term.head {
            Head::Binary(inner) => {
                let groups = is_left && inner.precedence() == outer.precedence() && !outer.is_comparison();
                self.uses_precedence && (groups || inner.precedence() > outer.precedence())
            }
            Head::Call => self.syntax == Syntax::Parenthesised,
            Head::Let(_) | Head::If | Head::Store => false,
            _ => true,
        };
        self.enclosed(term, is_bare)
    }

    fn enclosed(&self, term: &Term, is_bare: bool) -> String {
        if is_bare { self.text(term) } else { format!("({})", self.text(term)) }
    }
}

impl Term {
    pub fn new(head: Head, parts: impl Into<Vec<Term>>) -> Term {
        Term { head, parts: parts.into() }
    }

    pub fn bind(name: &str, value: Term, body: Term) -> Term {
        Term::new(Head::Let(name.into()), [value, body])
    }

    pub fn name(name: &str) -> Term {
        Term::new(Head::Name(name.into()), [])
    }

    fn of(program: &Program, expr: ExprId) -> Option<Term> {
        let name = |binding: BindingId| program.bindings[binding].text.clone();
        let head = match program.exprs[expr] {
            Expr::Integer(number @ 0..) => Head::Integer(number),
            Expr::Boolean(truth) => Head::Boolean(truth),
            Expr::Name(ref name) => Head::Name(name.clone()),
            Expr::Unary(Unary::Negate, _) | Expr::Binary(Binary::Divide | Binary::Remainder, ..) => {
                return None;
            }
            Expr::Unary(operator, _) => Head::Unary(operator),
            Expr::Binary(operator, ..) => Head::Binary(operator),
            Expr::Send { .. } => Head::Send,
            Expr::Let { binding, .. } => Head::Let(name(binding)),
            Expr::If { .. } => Head::If,
            Expr::Fun(function) => match program.functions[function].params[..] {
                [param] => Head::Fun(name(param)),
                _ => return None,
            },
            Expr::Apply { .. } | Expr::Call { .. } => Head::Call,
            Expr::Tuple(_) => Head::Tuple,
            Expr::Element { store: None, .. } => Head::Index,
            Expr::Element { store: Some(_), .. } => Head::Store,
            Expr::Integer(_) | Expr::Input | Expr::Record(_) | Expr::Field { .. } | Expr::Missing => {
                return None;
            }
        };
        let parts = program.children(expr).into_iter().map(|child| Term::of(program, child));
        Some(Term { head, parts: parts.collect::<Option<_>>()? })
    }

    /// Itself and all below it, in preorder.
    pub fn subterms(&self) -> Vec<&Term> {
        std::iter::once(self).chain(self.parts.iter().flat_map(Term::subterms)).collect()
    }

    /// Calls `change` on every subterm, after its parts.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Term)) {
        self.parts.iter_mut().for_each(|part| part.rewrite(change));
        change(self);
    }

    /// Whether its head alone makes it one.
    pub fn is_boolean(&self) -> bool {
        match self.head {
            Head::Binary(operator) => {
                operator.is_comparison() || matches!(operator, Binary::And | Binary::Or)
            }
            Head::Unary(operator) => matches!(operator, Unary::IsInt | Unary::IsBool | Unary::IsTuple),
            _ => matches!(self.head, Head::Boolean(_)),
        }
    }

    pub fn is_name(&self, name: &str) -> bool {
        matches!(&self.head, Head::Name(own) if own == name)
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for Def { name, params, body } in &self.defs {
            match self.syntax {
                Syntax::Curried => {
                    writeln!(out, "def {name} {} = {} end", params.join(" "), self.text(body))?
                }
                Syntax::Parenthesised => {
                    writeln!(out, "def {name}({}) {} end", params.join(", "), self.text(body))?
                }
            }
        }
        let (mut rest, mut text) = (&self.main, self.text(&self.main));
        let is_long = text.len() > WIDTH;
        while is_long && let (Head::Let(_), [_, body]) = (&rest.head, &rest.parts[..]) {
            let tail = self.text(body);
            writeln!(out, "{}", text[..text.len() - tail.len()].trim_end())?;
            (rest, text) = (body, tail);
        }
        writeln!(out, "{text}")
    }
}
