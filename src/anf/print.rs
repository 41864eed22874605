//! The listing of a program in ANF.

use std::fmt::{self, Display, Formatter};

use la_arena::ArenaMap;
use smol_str::SmolStr;

use super::spelling::{self, Speller};
use super::{Action, BlockId, End, Function, LocalId, Op, Program, Step, Tables};
use crate::with_room_to_recurse;

/// Deeper blocks are indented no further, or a long `else if` chain would fill the listing with spaces.
const DEEPEST_INDENT: usize = 24;

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut declarations = String::new();
        spelling::write_declarations(
            &mut declarations,
            &self.tables,
            self.tables.shapes.iter().map(|s| s.0),
        )?;
        out.write_str(&declarations)?;
        for (position, (id, function)) in self.functions.iter().enumerate() {
            if position > 0 || !declarations.is_empty() {
                writeln!(out)?;
            }
            Printer { out, function, phrases: Phrases::new(&self.tables, function) }
                .function(&self.tables.functions[id].symbol)?;
        }
        Ok(())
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

struct Printer<'a, 'f> {
    out: &'a mut Formatter<'f>,
    function: &'a Function,
    phrases: Phrases<'a>,
}

impl Printer<'_, '_> {
    fn function(&mut self, symbol: &str) -> fmt::Result {
        let heading =
            self.phrases.speller.heading(symbol, &self.function.params, self.function.result.as_slice());
        self.line(0, &heading)?;
        for (id, local) in self.function.locals.iter() {
            let rep = spelling::word(spelling::REPS, local.0.rep);
            self.line(1, &format!("local {}: {rep}", self.phrases.locals[id]))?;
        }
        self.block(self.function.body, 1)?;
        self.line(0, "}")
    }

    fn line(&mut self, depth: usize, text: &str) -> fmt::Result {
        writeln!(self.out, "{:1$}{text}", "", 2 * depth.min(DEEPEST_INDENT))
    }

    fn block(&mut self, block: BlockId, depth: usize) -> fmt::Result {
        let function = self.function;
        for &step in &function.blocks[block].steps {
            with_room_to_recurse(|| self.step(&function.steps[step], depth))?;
        }
        self.phrases.end(&function.blocks[block].end).map_or(Ok(()), |end| self.line(depth, &end))
    }

    fn step(&mut self, step: &Step, depth: usize) -> fmt::Result {
        let mut text = self.phrases.step(step);
        for inner in step.action.blocks() {
            self.line(depth, &(text + " {"))?;
            self.block(inner, depth + 1)?;
            text = "} else".into();
        }
        self.line(depth, if step.action.blocks().next().is_some() { "}" } else { &text })
    }
}
