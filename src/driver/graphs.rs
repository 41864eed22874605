//! Control-flow graphs and interference graphs for Graphviz, with a cluster for each function.

use std::fmt::{self, Display};

use smol_str::{SmolStr, ToSmolStr};

use crate::anf::graphviz::{STYLE, escaped};
use crate::backend::Explanation;
use crate::ir::{self, Listing, Terminator};

/// The most registers that a class has. Their colours are spread round the circle of hues.
const HUES: usize = 15;

pub fn control_flow(program: &ir::Program) -> impl Display {
    fmt::from_fn(move |out| {
        writeln!(out, "digraph control_flow {{\n{STYLE}\nnode [shape=box, style=rounded]")?;
        for (id, function) in program.functions.iter() {
            let (number, listing) = (id.into_raw(), Listing::new(program, id));
            open_cluster(out, program, id)?;
            for ((block, data), lines) in function.blocks.iter().zip(listing.blocks) {
                let node = format!("f{number}_b{}", block.into_raw());
                let label: String =
                    listing.lines[lines].iter().map(|(text, _)| escaped(text) + "\\l").collect();
                writeln!(out, "{node} [label=\"{label}\"]")?;
                for (position, &next) in data.terminator.successors().iter().enumerate() {
                    // Blocks are in reverse postorder, so only the edge that closes a loop goes back.
                    let style = if next <= block { "dashed" } else { "solid" };
                    let label = edge_label(&data.terminator, position);
                    writeln!(
                        out,
                        "{node} -> f{number}_b{} [label=\" {label}\", style={style}]",
                        next.into_raw()
                    )?;
                }
            }
            writeln!(out, "}}")?;
        }
        writeln!(out, "}}")
    })
}

/// When control goes to the successor at `position`.
pub fn edge_label(terminator: &Terminator, position: usize) -> SmolStr {
    match terminator {
        Terminator::Branch(..) => ["yes", "no"][position].into(),
        Terminator::Switch(_, cases, _) => cases.get(position).map_or("else".into(), ToSmolStr::to_smolstr),
        _ => SmolStr::default(),
    }
}

/// Slots are drawn without edges: any number of them may be live at once.
pub fn interference(program: &ir::Program, explanations: &[Explanation]) -> impl Display {
    fmt::from_fn(move |out| {
        writeln!(out, "graph interference {{\nlayout=fdp\n{STYLE}")?;
        for Explanation { function, values, interferences, .. } in explanations {
            let number = function.into_raw();
            open_cluster(out, program, *function)?;
            for (position, value) in values.iter().enumerate() {
                let looks = value.colour.map_or("shape=box, style=dashed".into(), |colour| {
                    let hue = (colour * 4 % HUES) as f32 / HUES as f32;
                    format!("style=filled, fillcolor=\"{hue:.3} 0.4 1\"")
                });
                let label = format!("{}\\n{}", escaped(&value.name), value.place);
                writeln!(out, "f{number}_v{position} [label=\"{label}\", {looks}]")?;
            }
            interferences.iter().try_for_each(|[a, b]| writeln!(out, "f{number}_v{a} -- f{number}_v{b}"))?;
            writeln!(out, "}}")?;
        }
        writeln!(out, "}}")
    })
}

fn open_cluster(out: &mut fmt::Formatter, program: &ir::Program, id: crate::anf::FuncId) -> fmt::Result {
    writeln!(out, "subgraph cluster_f{} {{\nlabel=\"{}\"", id.into_raw(), program.tables.functions[id].symbol)
}
