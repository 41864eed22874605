//! Lowers a checked program, or a part of one, to ANF. This file makes its functions, and `expr` fills in
//! their bodies.
//!
//! A call is of the function's `def`, wherever in the program that is. Without one, `printd` and `putchard`
//! are operations of ANF, and any other function is an extern, which the driver must find in C.

mod expr;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use self::expr::BodyLowering;
use super::ast::{Body, Item, Program, Prototype};
use super::operators::plain_name;
use crate::anf::{self, Atom, Callee, End, Extern, FuncId, FunctionBuilder, Op, Rep, Rules, Span, Tables};

/// Whether the functions that some code calls are lowered with it, or only named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callees {
    Included,
    Named,
}

/// Every `def`, and a `main` that prints the value of each top-level expression.
pub fn lower(program: &Program) -> anf::Program {
    lower_items(program, program.items.values())
}

/// The same, less the `def`s that no top-level expression can reach.
pub fn lower_reachable(program: &Program) -> anf::Program {
    lower_items(program, program.items.values().filter(|item| matches!(item, Item::Expression(_))))
}

fn lower_items<'a>(program: &'a Program, items: impl Iterator<Item = &'a Item>) -> anf::Program {
    let mut lowering = Lowering::new(program);
    let main = lowering.tables.declare_function("main", "main");
    let mut expressions = Vec::new();
    for item in items {
        match item {
            Item::Extern(_) => {}
            Item::Def(prototype, _) => _ = lowering.callee(&prototype.name.text),
            Item::Expression(body) => expressions.push(body),
        }
    }
    lowering.main(main, &expressions, None);
    lowering.finish(main, Callees::Included)
}

/// A `main` that prints the value of `body`, after `caption` if there is one, and the `def`s that it needs.
pub fn lower_expression(program: &Program, body: &Body, caption: Option<&str>) -> anf::Program {
    let mut lowering = Lowering::new(program);
    let main = lowering.tables.declare_function("main", "main");
    lowering.main(main, &[body], caption);
    lowering.finish(main, Callees::Included)
}

/// A program to look at but not to run, whose `main` is the `def` of `name`, if there is one.
pub fn lower_function(program: &Program, name: &str, callees: Callees) -> Option<anf::Program> {
    let Item::Def(prototype, _) = program.function(name)? else { return None };
    let mut lowering = Lowering::new(program);
    let Callee::Function(function) = lowering.callee(&prototype.name.text) else { return None };
    lowering.next_def();
    Some(lowering.finish(function, callees))
}

struct Lowering<'a> {
    program: &'a Program,
    tables: Tables,
    functions: ArenaMap<FuncId, anf::Function>,
    callees: FxHashMap<&'a str, Callee>,
    /// The `def`s that have been named, and not yet lowered.
    pending: Vec<(FuncId, &'a Prototype, &'a Body)>,
}

impl<'a> Lowering<'a> {
    fn new(program: &'a Program) -> Lowering<'a> {
        let (tables, functions, callees, pending) = Default::default();
        Lowering { program, tables, functions, callees, pending }
    }

    fn main(&mut self, main: FuncId, expressions: &[&'a Body], caption: Option<&str>) {
        let mut code = FunctionBuilder::default();
        for body in expressions {
            let span = body.tree.spans[body.root];
            let value = BodyLowering::new(self, &mut code, &body.tree).value(body.root);
            if let Some(caption) = caption {
                code.effect(Op::Display, [Atom::Text(self.tables.text(caption))], span);
            }
            print_line(&mut code, value, span);
        }
        let span = expressions.first().map_or(Span::default(), |body| body.tree.spans[body.root]);
        self.functions.insert(main, code.finish(End::Return(None), None, Some(span)));
    }

    /// Lowers one that is pending, and says whether there was one.
    fn next_def(&mut self) -> bool {
        let Some((id, prototype, Body { root, tree })) = self.pending.pop() else { return false };
        let mut code = FunctionBuilder::default();
        let end = BodyLowering::new(self, &mut code, tree).function(prototype.params.len(), *root);
        self.functions.insert(id, code.finish(end, Some(Rep::F64), Some(prototype.span)));
        true
    }

    fn finish(mut self, main: FuncId, callees: Callees) -> anf::Program {
        while callees == Callees::Included && self.next_def() {}
        let rules = Rules { recursion_may_loop: false, failure_status: Some(1) };
        anf::Program { tables: self.tables, functions: self.functions, main, rules }
    }

    fn callee(&mut self, name: &'a str) -> Callee {
        *self.callees.entry(name).or_insert_with(|| match self.program.function(name) {
            Some(Item::Def(prototype, body)) => {
                let id = self.tables.declare_function(name, &plain_name(name));
                self.pending.push((id, prototype, body));
                Callee::Function(id)
            }
            _ => Callee::Extern(self.tables.externs.alloc(Extern { name: name.into() })),
        })
    }
}

fn print_line(code: &mut FunctionBuilder, value: Atom, span: Span) {
    code.effect(Op::Display, [value], span);
    code.effect(Op::PutByte, [Atom::double(b'\n'.into())], span);
}
