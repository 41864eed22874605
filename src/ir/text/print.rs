//! Prints the IR, in an order that depends only on the program.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use crate::anf::spelling::{self, Speller};
use crate::anf::{Op, ShapeId};
use crate::ir::analysis::shapes_used;
use crate::ir::{Block, Exit, Function, Program};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let shapes: BTreeSet<ShapeId> = self.functions.values().flat_map(shapes_used).collect();
        let mut declarations = String::new();
        spelling::write_declarations(&mut declarations, &self.tables, shapes)?;
        out.write_str(&declarations)?;
        for (position, (id, function)) in self.functions.iter().enumerate() {
            if position > 0 || !declarations.is_empty() {
                writeln!(out)?;
            }
            let speller = Speller::new(&self.tables, &function.vars);
            write_function(out, speller, &self.tables.functions[id].symbol, function)?;
        }
        Ok(())
    }
}

fn label(block: Block) -> String {
    format!("b{}", block.into_raw())
}

fn write_function(
    out: &mut Formatter,
    mut speller: Speller,
    symbol: &str,
    function: &Function,
) -> fmt::Result {
    writeln!(out, "{}", speller.heading(symbol, function.params(), &function.results))?;
    for (block, data) in function.blocks.iter() {
        if block != function.entry() {
            writeln!(out, "{}{}:", label(block), parenthesised(speller.bindings(&data.params)))?;
        }
        for inst in &data.insts {
            let equals = if inst.results.is_empty() { "" } else { " = " };
            writeln!(
                out,
                "  {}{equals}{}",
                speller.bindings(&inst.results),
                speller.op(inst.op, &inst.args)
            )?;
        }
        writeln!(out, "  {}", exit(&mut speller, &data.exit))?;
    }
    writeln!(out, "}}")
}

fn parenthesised(list: String) -> String {
    if list.is_empty() { list } else { format!("({list})") }
}

fn exit(speller: &mut Speller, exit: &Exit) -> String {
    match exit {
        Exit::Jump(target, args) => format!("jump {}{}", label(*target), parenthesised(speller.atoms(args))),
        Exit::Branch(condition, [then, otherwise]) => {
            format!("branch {}, {}, {}", speller.atom(*condition), label(*then), label(*otherwise))
        }
        Exit::Switch(value, cases, targets) => {
            let cases = cases.iter().map(i64::to_string).chain(["else".to_owned()]);
            let arms = cases.zip(targets).map(|(case, &target)| format!("{case}: {}", label(target)));
            format!("switch {}, {}", speller.atom(*value), spelling::comma_separated(arms))
        }
        Exit::Return(values) => speller.phrase("return", values),
        Exit::TailCall(callee, args) => format!("tail {}", speller.op(Op::Call(*callee), args)),
        Exit::Halt => "exit".into(),
        Exit::Unreachable => "unreachable".into(),
    }
}
