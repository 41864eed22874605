//! Prints the IR, in an order that depends only on the program.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use super::VERSION;
use crate::anf::spelling::{self, Speller};
use crate::anf::{FuncId, Op, ShapeId};
use crate::ir::analysis::shapes_used;
use crate::ir::{Block, Program, Site, Terminator};

/// The text of a `.ir` file.
impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "version {VERSION}\nentry {}", self.tables.functions[self.main].symbol)?;
        if let Some(status) = self.rules.failure_status {
            writeln!(out, "failure_status {status}")?;
        }
        if !self.rules.recursion_may_loop {
            writeln!(out, "keep_recursion")?;
        }
        if self.has_speculated {
            writeln!(out, "speculated")?;
        }
        write!(out, "\n{}", self.without_header())
    }
}

impl Program {
    /// Just the declarations and the functions, for a listing of a part of a program.
    pub fn without_header(&self) -> impl Display {
        fmt::from_fn(|out| {
            let shapes: BTreeSet<ShapeId> = self.functions.values().flat_map(shapes_used).collect();
            let lines = |(id, _)| Listing::new(self, id).lines.into_iter().map(|(text, _)| text);
            spelling::write_program(out, &self.tables, shapes, self.functions.iter().map(lines))
        })
    }
}

fn label(block: Block) -> String {
    format!("b{}", block.into_raw())
}

/// The text of one function.
pub struct Listing<'a> {
    pub lines: Vec<(String, Site)>,
    /// The lines of each block. Those of the first start with the heading.
    pub blocks: Vec<Range<usize>>,
    /// Knows the name that each variable was given.
    pub speller: Speller<'a>,
}

impl<'a> Listing<'a> {
    pub fn new(program: &'a Program, id: FuncId) -> Listing<'a> {
        let function = &program.functions[id];
        let mut speller = Speller::new(&program.tables, &function.vars);
        let (mut lines, mut blocks) = (Vec::new(), Vec::new());
        for (block, data) in function.blocks.iter() {
            let start = lines.len();
            let heading = if block == function.entry() {
                speller.heading(&program.tables.functions[id].symbol, function.params(), &function.results)
            } else {
                format!("{}{}:", label(block), parenthesised(speller.bindings(&data.params)))
            };
            lines.push((heading, None));
            for inst in &data.insts {
                let equals = if inst.results.is_empty() { "" } else { " = " };
                let results = speller.bindings(&inst.results);
                lines.push((format!("  {results}{equals}{}", speller.op(inst.op, &inst.args)), inst.site));
            }
            lines.push((format!("  {}", terminator(&mut speller, &data.terminator)), data.terminator_site));
            blocks.push(start..lines.len());
        }
        lines.push(("}".into(), None));
        Listing { lines, blocks, speller }
    }
}

fn parenthesised(list: String) -> String {
    if list.is_empty() { list } else { format!("({list})") }
}

fn terminator(speller: &mut Speller, terminator: &Terminator) -> String {
    match terminator {
        Terminator::Jump(target, args) => {
            format!("jump {}{}", label(*target), parenthesised(speller.atoms(args)))
        }
        Terminator::Branch(condition, [then, otherwise]) => {
            format!("branch {}, {}, {}", speller.atom(*condition), label(*then), label(*otherwise))
        }
        Terminator::Switch(value, cases, targets) => {
            let cases = cases.iter().map(i64::to_string).chain(["else".to_owned()]);
            let arms = cases.zip(targets).map(|(case, &target)| format!("{case}: {}", label(target)));
            format!("switch {}, {}", speller.atom(*value), spelling::comma_separated(arms))
        }
        Terminator::Return(values) => speller.phrase("return", values),
        Terminator::TailCall(callee, args) => format!("tail {}", speller.op(Op::Call(*callee), args)),
        Terminator::Halt => "exit".into(),
        Terminator::Unreachable => "unreachable".into(),
    }
}
