//! The listing of a program in ANF.

use std::fmt::{self, Display, Formatter};

use la_arena::ArenaMap;
use smol_str::SmolStr;

use super::spelling::{self, Speller};
use super::{Action, BlockId, End, FuncId, Function, LocalId, Op, Program, Span, Step, Tables};
use crate::with_room_to_recurse;

/// Deeper blocks are indented no further, or a long `else if` chain would fill the listing with spaces.
const DEEPEST_INDENT: usize = 24;

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let functions = self.functions.iter().map(|(id, _)| self.lines(id).into_iter().map(|line| line.text));
        spelling::write_program(out, &self.tables, self.tables.shapes.iter().map(|(id, _)| id), functions)
    }
}

/// The words for one function's steps, less their nested blocks.
pub(super) struct Phrases<'a> {
    speller: Speller<'a>,
    locals: ArenaMap<LocalId, SmolStr>,
}

impl<'a> Phrases<'a> {
    pub fn new(tables: &'a Tables, function: &'a Function) -> Phrases<'a> {
        let mut speller = Speller::new(tables, &function.vars);
        // The parameters have the first claim to their names.
        speller.bindings(&function.params);
        let locals =
            function.locals.iter().map(|(id, local)| (id, speller.fresh_name(&local.0.name))).collect();
        Phrases { speller, locals }
    }

    pub fn step(&mut self, step: &Step) -> String {
        let binding =
            step.result.map_or(String::new(), |var| format!("let {} = ", self.speller.bindings(&[var])));
        binding
            + &match &step.action {
                Action::Op(op, args) => self.speller.op(*op, args),
                Action::Get(local) => format!("get {}", self.locals[*local]),
                Action::Set(local, value) => {
                    format!("set {}, {}", self.locals[*local], self.speller.atom(*value))
                }
                Action::If { condition, .. } => format!("if {}", self.speller.atom(*condition)),
                Action::Loop(_) => "loop".into(),
            }
    }

    /// Some ends go without saying.
    pub fn end(&mut self, end: &End) -> Option<String> {
        Some(match end {
            End::Yield(None) | End::Unreachable => return None,
            End::Yield(_) => self.speller.phrase("yield", end.operands()),
            End::Break => "break".into(),
            End::Return(_) => self.speller.phrase("return", end.operands()),
            End::TailCall { callee, args, .. } => {
                format!("tail {}", self.speller.op(Op::Call(*callee), args))
            }
            End::Exit => "exit".into(),
        })
    }
}

/// A line of a function's listing.
pub struct Line {
    pub text: String,
    pub span: Option<Span>,
    /// The block and the position in it of the step that starts here. The end comes after the last step.
    pub node: Option<(BlockId, usize)>,
}

impl Program {
    pub fn lines(&self, id: FuncId) -> Vec<Line> {
        let function = &self.functions[id];
        let mut printer =
            Printer { lines: Vec::new(), function, phrases: Phrases::new(&self.tables, function) };
        printer.function(&self.tables.functions[id].symbol);
        printer.lines
    }
}

struct Printer<'a> {
    lines: Vec<Line>,
    function: &'a Function,
    phrases: Phrases<'a>,
}

impl Printer<'_> {
    fn function(&mut self, symbol: &str) {
        let heading =
            self.phrases.speller.heading(symbol, &self.function.params, self.function.result.as_slice());
        self.line(0, &heading).span = self.function.span;
        for (id, local) in self.function.locals.iter() {
            let rep = spelling::word(spelling::REPS, local.0.rep);
            self.line(1, &format!("local {}: {rep}", self.phrases.locals[id]));
        }
        self.block(self.function.body, 1);
        self.line(0, "}");
    }

    fn line(&mut self, depth: usize, text: &str) -> &mut Line {
        let text = format!("{:1$}{text}", "", 2 * depth.min(DEEPEST_INDENT));
        self.lines.push_mut(Line { text, span: None, node: None })
    }

    fn block(&mut self, id: BlockId, depth: usize) {
        let function = self.function;
        let block = &function.blocks[id];
        for (position, &step) in block.steps.iter().enumerate() {
            let (first, step) = (self.lines.len(), &function.steps[step]);
            with_room_to_recurse(|| self.step(step, depth));
            (self.lines[first].span, self.lines[first].node) = (Some(step.span), Some((id, position)));
        }
        if let Some(text) = self.phrases.end(&block.end) {
            let line = self.line(depth, &text);
            line.node = Some((id, block.steps.len()));
            if let End::TailCall { span, .. } = block.end {
                line.span = Some(span);
            }
        }
    }

    fn step(&mut self, step: &Step, depth: usize) {
        let mut text = self.phrases.step(step);
        for inner in step.action.blocks() {
            self.line(depth, &(text + " {"));
            self.block(inner, depth + 1);
            text = "} else".into();
        }
        self.line(depth, if step.action.blocks().next().is_some() { "}" } else { &text });
    }
}
