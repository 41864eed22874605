//! The listing of a program in ANF.

use std::fmt::{self, Display, Formatter};

use la_arena::ArenaMap;
use smol_str::SmolStr;

use super::spelling::{self, Speller};
use super::{Action, BlockId, End, Function, LocalId, Op, Program, Step};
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
            let speller = Speller::new(&self.tables, &function.vars);
            let mut printer = Printer { out, function, speller, locals: ArenaMap::new() };
            printer.function(&self.tables.functions[id].symbol)?;
        }
        Ok(())
    }
}

struct Printer<'a, 'f> {
    out: &'a mut Formatter<'f>,
    function: &'a Function,
    speller: Speller<'a>,
    locals: ArenaMap<LocalId, SmolStr>,
}

impl Printer<'_, '_> {
    fn function(&mut self, symbol: &str) -> fmt::Result {
        let heading = self.speller.heading(symbol, &self.function.params, self.function.result.as_slice());
        self.line(0, &heading)?;
        for (id, local) in self.function.locals.iter() {
            let name = self.speller.fresh_name(&local.0.name);
            self.line(1, &format!("local {name}: {}", spelling::word(spelling::REPS, local.0.rep)))?;
            self.locals.insert(id, name);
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
        let end = match &function.blocks[block].end {
            End::Yield(None) | End::Unreachable => return Ok(()),
            End::Yield(value) => self.speller.phrase("yield", value.as_slice()),
            End::Break => "break".into(),
            End::Return(value) => self.speller.phrase("return", value.as_slice()),
            End::TailCall { callee, args, .. } => {
                format!("tail {}", self.speller.op(Op::Call(*callee), args))
            }
            End::Exit => "exit".into(),
        };
        self.line(depth, &end)
    }

    fn step(&mut self, step: &Step, depth: usize) -> fmt::Result {
        let binding =
            step.result.map_or(String::new(), |var| format!("let {} = ", self.speller.bindings(&[var])));
        let text = match &step.action {
            Action::Op(op, args) => self.speller.op(*op, args),
            Action::Get(local) => format!("get {}", self.locals[*local]),
            Action::Set(local, value) => {
                format!("set {}, {}", self.locals[*local], self.speller.atom(*value))
            }
            Action::If { condition, .. } => format!("if {} {{", self.speller.atom(*condition)),
            Action::Loop(_) => "loop {".into(),
        };
        self.line(depth, &(binding + &text))?;
        match step.action {
            Action::If { then, otherwise, .. } => {
                self.block(then, depth + 1)?;
                self.line(depth, "} else {")?;
                self.block(otherwise, depth + 1)?;
            }
            Action::Loop(body) => self.block(body, depth + 1)?,
            _ => return Ok(()),
        }
        self.line(depth, "}")
    }
}
