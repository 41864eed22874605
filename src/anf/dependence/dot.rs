//! Draws the dependence graphs for Graphviz. A function is a cluster, and so is each block nested in it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use la_arena::ArenaMap;
use petgraph::visit::EdgeRef;

use super::measure::{CriticalPath, critical_paths, longest_block};
use super::{Dags, Dependence};
use crate::anf::graphviz::{STYLE, escaped};
use crate::anf::print::Phrases;
use crate::anf::{Action, BlockId, FuncId, Function, Program};
use crate::with_room_to_recurse;

const CRITICAL: &str = "#c62828";
/// A longer label is cut.
const LONGEST_LABEL: usize = 48;

/// Displays as DOT.
pub struct Drawing<'a> {
    pub program: &'a Program,
    pub dags: &'a Dags,
}

impl Display for Drawing<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "digraph dependences {{\n{STYLE}\ngraph [compound=true, ranksep=0.3]")?;
        writeln!(out, r#"node [shape=box, style="rounded,filled", fillcolor=white, height=0.3]"#)?;
        for (id, function) in self.program.functions.iter().filter(|(_, function)| function.span.is_some()) {
            let (paths, phrases) =
                (critical_paths(id, function, self.dags), Phrases::new(&self.program.tables, function));
            let measure = paths[function.body].measure;
            let symbol = &self.program.tables.functions[id].symbol;
            let title = format!("{symbol}: work {}, span {}", measure.work, measure.span);
            Writer { out, id, function, dags: self.dags, paths: &paths, phrases }.block(
                function.body,
                &title,
                true,
            )?;
        }
        writeln!(out, "}}")
    }
}

struct Writer<'a, 'f> {
    out: &'a mut Formatter<'f>,
    id: FuncId,
    function: &'a Function,
    dags: &'a Dags,
    paths: &'a ArenaMap<BlockId, CriticalPath>,
    phrases: Phrases<'a>,
}

impl Writer<'_, '_> {
    fn name(&self, block: BlockId) -> String {
        format!("f{}_b{}", self.id.into_raw(), block.into_raw())
    }

    fn block(&mut self, block: BlockId, title: &str, is_critical: bool) -> fmt::Result {
        let (name, function) = (self.name(block), self.function);
        let steps = &function.blocks[block].steps;
        // For each node on the critical path, the next one.
        let path = if is_critical { &self.paths[block].nodes[..] } else { &[] };
        let next: BTreeMap<usize, usize> =
            path.iter().copied().zip(path.first().into_iter().chain(path).copied()).collect();
        writeln!(self.out, "subgraph cluster_{name} {{\nlabel={}", quoted(title))?;
        for node in 0..=steps.len() {
            let step = steps.get(node).map(|&step| &function.steps[step]);
            let text = match step {
                Some(step) => self.phrases.step(step),
                None => self.phrases.end(&function.blocks[block].end).unwrap_or("end".into()),
            };
            let marking = format!(r##", color="{CRITICAL}", fillcolor="#ffebee", penwidth=2"##);
            let marking = if next.contains_key(&node) { &marking } else { "" };
            writeln!(self.out, "{name}_{node} [label={}{marking}]", quoted(&text))?;
            let Some(action) = step.map(|step| &step.action) else { continue };
            let titles = if let Action::Loop(_) = action { ["body"; 2] } else { ["then", "else"] };
            for (inner, title) in action.blocks().zip(titles) {
                let is_critical =
                    next.contains_key(&node) && longest_block(action, self.paths) == Some(inner);
                with_room_to_recurse(|| self.block(inner, title, is_critical))?;
                let inner = self.name(inner);
                writeln!(
                    self.out,
                    r##"{name}_{node} -> {inner}_0 [lhead=cluster_{inner}, color="#b0bec5", arrowhead=odot]"##
                )?;
            }
        }
        self.edges(block, &next)?;
        writeln!(self.out, "}}")
    }

    /// Several dependences between two steps share one arrow.
    fn edges(&mut self, block: BlockId, next_on_path: &BTreeMap<usize, usize>) -> fmt::Result {
        let mut arrows: BTreeMap<(usize, usize), Vec<Dependence>> = BTreeMap::new();
        for edge in self.dags.of(self.id, block).edge_references() {
            arrows.entry((edge.source().index(), edge.target().index())).or_default().push(*edge.weight());
        }
        let name = self.name(block);
        for ((from, to), kinds) in arrows {
            let label = kinds.iter().map(|kind| kind.label()).collect::<Vec<_>>().join(", ");
            let (colour, style) = appearance(kinds[0]);
            let (line, width) =
                if next_on_path.get(&from) == Some(&to) { (CRITICAL, 2) } else { (colour, 1) };
            let looks = format!(r#"color="{line}", fontcolor="{colour}", style={style}, penwidth={width}"#);
            writeln!(self.out, r#"{name}_{from} -> {name}_{to} [label=" {label}", {looks}]"#)?;
        }
        Ok(())
    }
}

/// The colour and the style of line.
fn appearance(kind: Dependence) -> (&'static str, &'static str) {
    match kind {
        Dependence::ReadAfterWrite => ("#37474f", "solid"),
        Dependence::WriteAfterWrite => ("#6a1b9a", "solid"),
        Dependence::WriteAfterRead => ("#ef6c00", "solid"),
        Dependence::EffectOrder => ("#1565c0", "dashed"),
        Dependence::Sink => ("#78909c", "dotted"),
    }
}

fn quoted(text: &str) -> String {
    let ellipsis = if text.chars().count() > LONGEST_LABEL { "..." } else { "" };
    let text: String = text.chars().take(LONGEST_LABEL).collect();
    format!("\"{}{ellipsis}\"", escaped(&text))
}
