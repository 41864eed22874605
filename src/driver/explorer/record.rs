//! Gathers the facts that the explorer shows, in the form in which its scripts read them as JSON.
//!
//! The page stays small because a function is recorded only after a pass that changed it, and a listing is a list of
//! numbers in one table of lines, which its versions share. Each line names a place, which is what ties it to the
//! source and to its counterparts in the other stages.

use indexmap::IndexSet;
use la_arena::{ArenaMap, Idx};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use smol_str::SmolStr;

use crate::anf::dependence::Dags;
use crate::anf::{self, FuncId, Source, Span};
use crate::backend::{self, Explanation};
use crate::driver::Only;
use crate::driver::graphs::edge_label;
use crate::ir::{self, Listing, Origin, Site};

/// A position in the table of places.
type Place = Option<u32>;
/// Positions in the table of lines.
type Lines = Vec<u32>;
type Successors = Box<[(u32, SmolStr)]>;
type Line = (SmolStr, Place);

#[derive(Default)]
pub struct Recorder<'a> {
    only: Only<'a>,
    /// A span, and the place of the call that it was inlined at.
    places: IndexSet<(Span, Place), FxBuildHasher>,
    places_of_sites: ArenaMap<Idx<Origin>, Place>,
    lines: Vec<Line>,
    /// The lines that each function has had. One map for all would not stay in the cache.
    numbers: ArenaMap<FuncId, FxHashMap<Line, u32>>,
    passes: Vec<&'static str>,
    pub functions: ArenaMap<FuncId, Record>,
}

#[derive(Serialize)]
struct Facts<'a> {
    file: &'a str,
    source: Vec<&'a str>,
    passes: Vec<&'static str>,
    /// The line and column of the start and of the end, and the caller.
    places: Vec<(u32, u32, u32, u32, Place)>,
    lines: Vec<Line>,
    functions: Vec<Record>,
}

#[derive(Default, Serialize)]
pub struct Record {
    symbol: String,
    anf: Lines,
    /// From one row of `anf` to another, and the kind.
    dependences: Vec<(usize, usize, &'static str)>,
    versions: Vec<Version>,
    #[serde(skip)]
    latest: Option<ir::Function>,
    assembly: Lines,
    allocation: Option<Allocation>,
}

/// The IR after a pass that changed it. One with no lines says that the pass removed the function.
#[derive(Default, Serialize)]
struct Version {
    pass: usize,
    lines: Lines,
    /// For each block its first row, the one after its last, and its labelled successors.
    blocks: Vec<(u32, u32, Successors)>,
}

#[derive(Serialize)]
struct Allocation {
    rows: Lines,
    values: Vec<Value>,
    interferences: Vec<[usize; 2]>,
}

#[derive(Serialize)]
struct Value {
    name: String,
    location: String,
    colour: Option<usize>,
    ranges: Vec<(usize, usize)>,
    reasons: Vec<(String, Place)>,
}

impl<'a> Recorder<'a> {
    pub fn new(only: Only<'a>) -> Recorder<'a> {
        Recorder { only, ..Recorder::default() }
    }

    fn place_of(&mut self, span: Span, caller: Place) -> Place {
        Some(self.places.insert_full((span, caller)).0 as u32)
    }

    fn place(&mut self, program: &ir::Program, site: Site) -> Place {
        let origin = site?;
        if !self.places_of_sites.contains_idx(origin) {
            let caller =
                crate::with_room_to_recurse(|| self.place(program, program.origins[origin].inlined_at));
            let place = self.place_of(program.origins[origin].span, caller);
            self.places_of_sites.insert(origin, place);
        }
        self.places_of_sites[origin]
    }

    fn line(&mut self, id: FuncId, text: String, place: Place) -> u32 {
        *self.numbers.entry(id).or_default().entry((text.into(), place)).or_insert_with_key(|line| {
            self.lines.push(line.clone());
            self.lines.len() as u32 - 1
        })
    }

    fn listing(&mut self, program: &ir::Program, id: FuncId, lines: Vec<(String, Site)>) -> Lines {
        let mut numbers = Vec::with_capacity(lines.len());
        for (text, site) in lines {
            let place = self.place(program, site);
            numbers.push(self.line(id, text, place));
        }
        numbers
    }

    pub fn add_anf(&mut self, program: &anf::Program, dags: &Dags) {
        let only = self.only;
        for (id, function) in program.functions.iter().filter(|(id, _)| only.picks(&program.tables, *id)) {
            let lines = program.lines(id);
            let dependences = dependence_edges(id, function, &lines, dags);
            let number = |line: anf::Line| {
                // The spans of glue are those of the function that it serves.
                let place = function.span.and(line.span).and_then(|span| self.place_of(span, None));
                self.line(id, line.text, place)
            };
            let anf = lines.into_iter().map(number).collect();
            self.functions.insert(id, Record { anf, dependences, ..Record::default() });
        }
    }

    pub fn add_pass(&mut self, name: &'static str, program: &ir::Program) {
        let pass = self.passes.len();
        self.passes.push(name);
        for (id, _) in program.tables.functions.iter() {
            let function = program.functions.get(id);
            let latest = self.functions.get(id).and_then(|record| record.latest.as_ref());
            if function == latest || !self.only.picks(&program.tables, id) {
                continue;
            }
            let version = Version { pass, ..function.map(|_| self.version(program, id)).unwrap_or_default() };
            let record = self.functions.entry(id).or_default();
            if record.versions.last().is_none_or(|last| last.lines != version.lines) {
                record.versions.push(version);
            }
            record.latest = function.cloned();
        }
    }

    fn version(&mut self, program: &ir::Program, id: FuncId) -> Version {
        let Listing { lines, blocks, .. } = Listing::new(program, id);
        let blocks = program.functions[id].blocks.values().zip(blocks).map(|(block, rows)| {
            let successors = block.terminator.successors().iter().enumerate();
            let edges = successors
                .map(|(position, &next)| (next.into_raw().into(), edge_label(&block.terminator, position)));
            (rows.start as u32, rows.end as u32, edges.collect())
        });
        Version { pass: 0, lines: self.listing(program, id, lines), blocks: blocks.collect() }
    }

    pub fn add_code(&mut self, program: &ir::Program, source: &Source) -> Result<(), backend::Error> {
        let (assembly, explanations) = backend::generate_explained(program, source)?;
        for (id, lines) in assembly.functions() {
            if self.functions.contains_idx(id) {
                self.functions[id].assembly = self.listing(program, id, lines);
            }
        }
        for Explanation { function, rows, values, interferences } in explanations {
            if self.functions.contains_idx(function) {
                let values = values.into_iter().map(|value| self.value(program, value)).collect();
                let rows = self.listing(program, function, rows);
                self.functions[function].allocation = Some(Allocation { rows, values, interferences });
            }
        }
        Ok(())
    }

    fn value(&mut self, program: &ir::Program, value: backend::Value) -> Value {
        Value {
            name: value.name,
            location: value.place,
            colour: value.colour,
            ranges: value.ranges.into_iter().map(|range| range.into_inner()).collect(),
            reasons: value
                .reasons
                .into_iter()
                .map(|(reason, site)| (reason, self.place(program, site)))
                .collect(),
        }
    }

    pub fn into_json(self, program: &ir::Program, source: &Source) -> String {
        let source_lines = (1..).map_while(|line| source.line_range(line));
        let places = self.places.into_iter().map(|(span, caller)| {
            let [start, end] = [span.start, span.end].map(|offset| source.position(offset));
            (start.line, start.column, end.line, end.column, caller)
        });
        let named = |(id, record): (FuncId, Record)| Record {
            symbol: program.tables.functions[id].symbol.to_string(),
            latest: None,
            ..record
        };
        let facts = Facts {
            file: source.name(),
            source: source_lines.map(|line| source.text()[line].trim_end_matches(['\r', '\n'])).collect(),
            passes: self.passes,
            places: places.collect(),
            lines: self.lines,
            functions: self.functions.into_iter().map(named).collect(),
        };
        serde_json::to_string(&facts).expect("every key is a string")
    }
}

/// Between lines of the listing. An `if` or a loop also leads to the steps inside it that wait for nothing.
fn dependence_edges(
    id: FuncId,
    function: &anf::Function,
    lines: &[anf::Line],
    dags: &Dags,
) -> Vec<(usize, usize, &'static str)> {
    let rows: FxHashMap<_, usize> =
        lines.iter().zip(0..).filter_map(|(line, row)| Some((line.node?, row))).collect();
    let mut edges = Vec::new();
    let mut connect = |from, to, kind| {
        edges.extend(rows.get(&from).zip(rows.get(&to)).map(|(&from, &to)| (from, to, kind)));
    };
    for (block, position) in lines.iter().filter_map(|line| line.node) {
        for edge in dags.of(id, block).edges(petgraph::graph::NodeIndex::new(position)) {
            connect((block, position), (block, edge.target().index()), edge.weight().label());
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
