//! The stage explorer: one page that holds a program at every stage. This file gathers the facts as JSON,
//! and the scripts beside it draw them.
//!
//! The page stays small because a function is recorded only after a pass that changed it, and a listing is
//! a list of numbers in one table of distinct lines. Each line names a place, which is what ties it to the
//! source and to its counterparts in the other stages.

use std::collections::BTreeMap;
use std::hash::Hash;

use la_arena::ArenaMap;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::graphs::edge_label;
use super::{Error, Only, Pipeline, dependences};
use crate::anf::dependence::{Dags, Dependence};
use crate::anf::{self, FuncId, Source, Span};
use crate::backend::{self, Explanation};
use crate::ir::{self, Listing, Site};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 5] = [
    include_str!("listing.js"),
    include_str!("diff.js"),
    include_str!("graphs.js"),
    include_str!("registers.js"),
    include_str!("page.js"),
];

pub fn page(pipeline: &Pipeline, anf: &anf::Program, only: Only) -> Result<String, Error> {
    let mut recorder = Recorder { only, ..Recorder::default() };
    recorder.add_anf(anf);
    let program = pipeline.optimise_watched(anf, |pass, program| recorder.add_pass(pass, program))?;
    only.retain(&program.tables, &mut recorder.functions)?;
    recorder.add_code(Pipeline::fitting(&program)?, pipeline.source);
    // Without a `<`, nothing in the data can end its element.
    let data = recorder.finish(&program, pipeline.source).to_string().replace('<', "\\u003c");
    // The data goes in last, so that no text of the program is taken for a placeholder.
    Ok(PAGE
        .replace("/* style */", STYLE)
        .replace("/* scripts */", &SCRIPTS.join("\n"))
        .replace("/* data */", &data))
}

/// Numbers the distinct items in the order of their arrival.
struct Table<T>(FxHashMap<T, usize>);

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table(FxHashMap::default())
    }
}

impl<T: Hash + Eq> Table<T> {
    fn number(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }

    fn into_items(self) -> impl Iterator<Item = T> {
        BTreeMap::from_iter(self.0.into_iter().map(|(item, number)| (number, item))).into_values()
    }
}

#[derive(Default)]
struct Recorder<'a> {
    only: Only<'a>,
    /// A span, and the place of the call that it was inlined at.
    places: Table<(Span, Option<usize>)>,
    /// A text and its place.
    lines: Table<(String, Option<usize>)>,
    passes: Vec<&'static str>,
    functions: ArenaMap<FuncId, Record>,
}

#[derive(Default)]
struct Record {
    anf: Vec<usize>,
    dependences: Vec<Value>,
    /// The IR after each pass that changed it. A version with no lines says that the pass removed it.
    versions: Vec<Value>,
    latest: Option<ir::Function>,
    latest_lines: Vec<usize>,
    assembly: Vec<usize>,
    allocation: Value,
}

impl Recorder<'_> {
    fn place(&mut self, program: &ir::Program, site: Site) -> Option<usize> {
        let outward: Vec<_> = std::iter::successors(site, |&site| program.origins[site].inlined_at).collect();
        outward
            .iter()
            .rfold(None, |caller, &site| Some(self.places.number((program.origins[site].span, caller))))
    }

    fn listing(&mut self, program: &ir::Program, lines: Vec<(String, Site)>) -> Vec<usize> {
        let number = |(text, site)| {
            let place = self.place(program, site);
            self.lines.number((text, place))
        };
        lines.into_iter().map(number).collect()
    }

    fn add_anf(&mut self, program: &anf::Program) {
        let dags = dependences(program);
        for (id, function) in program.functions.iter().filter(|(id, _)| self.only.picks(&program.tables, *id))
        {
            let lines = program.lines(id);
            let dependences = dependence_edges(id, function, &lines, &dags);
            let number = |line: anf::Line| {
                // The spans of glue are those of the function that it serves.
                let place = function.span.and(line.span).map(|span| self.places.number((span, None)));
                self.lines.number((line.text, place))
            };
            let anf = lines.into_iter().map(number).collect();
            self.functions.insert(id, Record { anf, dependences, ..Record::default() });
        }
    }

    fn add_pass(&mut self, name: &'static str, program: &ir::Program) {
        let pass = self.passes.len();
        self.passes.push(name);
        for (id, _) in program.tables.functions.iter() {
            let function = program.functions.get(id);
            let latest = self.functions.get(id).and_then(|record| record.latest.as_ref());
            if function == latest || !self.only.picks(&program.tables, id) {
                continue;
            }
            let (lines, blocks) = function.map(|_| self.version(program, id)).unwrap_or_default();
            let record = self.functions.entry(id).or_default();
            if lines != record.latest_lines {
                record.versions.push(json!({ "pass": pass, "lines": lines, "blocks": blocks }));
            }
            (record.latest, record.latest_lines) = (function.cloned(), lines);
        }
    }

    /// The lines, and for each block its first line, the one after its last, and its labelled successors.
    fn version(&mut self, program: &ir::Program, id: FuncId) -> (Vec<usize>, Vec<Value>) {
        let Listing { lines, blocks, .. } = Listing::new(program, id);
        let blocks = program.functions[id].blocks.values().zip(blocks).map(|(block, lines)| {
            let successors = block.exit.successors().iter().enumerate();
            let edges =
                successors.map(|(position, &next)| (ir::index(next), edge_label(&block.exit, position)));
            json!([lines.start, lines.end, Vec::from_iter(edges)])
        });
        (self.listing(program, lines), blocks.collect())
    }

    fn add_code(&mut self, program: &ir::Program, source: &Source) {
        let (assembly, explanations) = backend::generate_explained(program, source);
        for (id, lines) in assembly.functions() {
            if self.functions.contains_idx(id) {
                self.functions[id].assembly = self.listing(program, lines);
            }
        }
        for Explanation { function, rows, values, interferences } in explanations {
            if self.functions.contains_idx(function) {
                let values: Vec<Value> = values.iter().map(|value| self.value(program, value)).collect();
                let rows = self.listing(program, rows);
                self.functions[function].allocation =
                    json!({ "rows": rows, "values": values, "interferences": interferences });
            }
        }
    }

    fn value(&mut self, program: &ir::Program, value: &backend::Value) -> Value {
        let ranges = value.ranges.iter().map(|range| [range.start(), range.end()]);
        let reasons = value.reasons.iter().map(|(reason, site)| (reason, self.place(program, *site)));
        json!({
            "name": value.name,
            "home": value.place,
            "colour": value.colour,
            "ranges": Vec::from_iter(ranges),
            "reasons": Vec::from_iter(reasons),
        })
    }

    fn finish(self, program: &ir::Program, source: &Source) -> Value {
        let source_lines = (1..).map_while(|line| source.line_range(line));
        let source_lines = source_lines.map(|line| source.text()[line].trim_end_matches(['\r', '\n']));
        let places = self.places.into_items().map(|(span, caller)| {
            let [start, end] = [span.start, span.end].map(|offset| source.position(offset));
            json!([start.line, start.column, end.line, end.column, caller])
        });
        let functions = self.functions.into_iter().map(|(id, record)| {
            json!({
                "symbol": program.tables.functions[id].symbol.as_str(),
                "anf": record.anf,
                "dependences": record.dependences,
                "versions": record.versions,
                "assembly": record.assembly,
                "allocation": record.allocation,
            })
        });
        json!({
            "file": source.name(),
            "source": Vec::from_iter(source_lines),
            "passes": self.passes,
            "places": Vec::from_iter(places),
            "lines": Vec::from_iter(self.lines.into_items()),
            "functions": Vec::from_iter(functions),
        })
    }
}

/// Between lines of the listing. An `if` or a loop also leads to the steps inside it that wait for nothing.
fn dependence_edges(id: FuncId, function: &anf::Function, lines: &[anf::Line], dags: &Dags) -> Vec<Value> {
    let rows: FxHashMap<_, usize> =
        lines.iter().zip(0..).filter_map(|(line, row)| Some((line.node?, row))).collect();
    let mut edges = Vec::new();
    let mut connect = |from, to, kind: &str| {
        edges.extend(rows.get(&from).zip(rows.get(&to)).map(|(from, to)| json!([from, to, kind])));
    };
    for (block, position) in lines.iter().filter_map(|line| line.node) {
        for edge in dags.of(id, block).edges(petgraph::graph::NodeIndex::new(position)) {
            let kind = match edge.weight() {
                Dependence::ReadAfterWrite => "RAW",
                Dependence::WriteAfterWrite => "WAW",
                Dependence::WriteAfterRead => "WAR",
                Dependence::EffectOrder => "effect",
                Dependence::Sink => "sink",
            };
            connect((block, position), (block, edge.target().index()), kind);
        }
        let step = function.blocks[block].steps.get(position);
        for inner in step.into_iter().flat_map(|&step| function.steps[step].action.blocks()) {
            for root in dags.of(id, inner).externals(petgraph::Incoming) {
                connect((block, position), (inner, root.index()), "inside");
            }
        }
    }
    edges
}
