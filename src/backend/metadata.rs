//! Metadata: the tables by which the runtime knows a program, as `runtime::abi` lays them out: frames with their stack
//! maps, source positions, shapes and names.

use la_arena::Idx;
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::assembly::{Datum, Item};
use super::emit::{Code, FrameRow, Line};
use super::label::{Label, Scope};
use super::stack_map::StackMapTable;
use super::statics::Statics;
use crate::anf::{Shape, Source};
use crate::ir::{Origin, Site};
use crate::runtime::abi::{self, NO_SITE};
use crate::runtime::layout::WORD;

/// A table of 32-bit numbers, a row to a line.
#[derive(Default)]
struct Rows(Vec<Item>);

impl Rows {
    fn push(&mut self, row: impl IntoIterator<Item = u32>) {
        self.0.push(Item::Longs(row.into_iter().map(|number| Datum::Number(number.into())).collect()));
    }
}

pub struct Metadata<'a> {
    source: &'a Source,
    code_start: Label,
    frames: Rows,
    stack_maps: StackMapTable,
    sites: Rows,
    site_numbers: FxHashMap<Idx<Origin>, u32>,
    names: Vec<u8>,
    name_starts: FxHashMap<String, u32>,
}

impl<'a> Metadata<'a> {
    /// Comes before any code.
    pub fn new(source: &'a Source, statics: &mut Statics) -> Metadata<'a> {
        let code_start = statics.private("code_start");
        statics.assembly.code.push(Item::Label(code_start));
        let (frames, stack_maps, sites, site_numbers, names, name_starts) = Default::default();
        Metadata { source, code_start, frames, stack_maps, sites, site_numbers, names, name_starts }
    }

    /// Adds a function's code to the assembly, and its rows to the frame table. A row that is no return
    /// address is left out if it covers nothing, or if the next row says as much.
    pub fn add(&mut self, function: Label, code: Code, statics: &mut Statics) {
        // Backward, each row is met just before the last instruction that it covers.
        let mut is_needed = vec![true; code.lines.len()];
        let mut next_frame_bytes = None;
        let mut awaits_instruction = None;
        for (position, line) in code.lines.iter().enumerate().rev() {
            match line {
                Line::Row(row) => {
                    is_needed[position] = row.stack_map.is_some();
                    awaits_instruction = Some((position, row));
                }
                Line::Item(Item::Instruction(..)) => {
                    if let Some((position, row)) = awaits_instruction.take() {
                        is_needed[position] |= next_frame_bytes != Some(row.frame_bytes);
                        next_frame_bytes = Some(row.frame_bytes);
                    }
                }
                Line::Item(_) => {}
            }
        }
        let first_row = self.frames.0.len();
        statics.assembly.code.reserve(code.lines.len());
        for (line, _) in code.lines.into_iter().zip(is_needed).filter(|&(_, is_needed)| is_needed) {
            let item = match line {
                Line::Item(item) => item,
                Line::Row(row) => {
                    let name = format_smolstr!("frame{}", self.frames.0.len() - first_row);
                    let end = statics.assembly.labels.within(function, name);
                    self.add_frame(end, row, statics);
                    Item::Label(end)
                }
            };
            statics.assembly.code.push(item);
        }
    }

    fn add_frame(&mut self, end: Label, row: FrameRow, statics: &Statics) {
        let stack_map = self.stack_maps.add(&row.stack_map.unwrap_or_default());
        let numbers = [row.frame_bytes, self.site(row.site, statics), stack_map]
            .map(|number| Datum::Number(number.into()));
        self.frames.0.push(Item::Longs([&[Datum::Distance(end, self.code_start)], &numbers[..]].concat()));
    }

    fn site(&mut self, site: Site, statics: &Statics) -> u32 {
        let origins = &statics.program.origins;
        let outward = std::iter::successors(site, |&origin| origins[origin].inlined_at);
        let new: Vec<_> = outward.take_while(|origin| !self.site_numbers.contains_key(origin)).collect();
        for &id in new.iter().rev() {
            let origin = origins[id];
            let [start, length] = self.name(&statics.program.tables.functions[origin.function].source);
            let position = self.source.position(origin.span.start);
            let caller = origin.inlined_at.map_or(NO_SITE, |caller| self.site_numbers[&caller]);
            self.site_numbers.insert(id, self.sites.0.len() as u32);
            self.sites.push([start, length, position.line, position.column, caller]);
        }
        site.map_or(NO_SITE, |origin| self.site_numbers[&origin])
    }

    fn name(&mut self, text: &str) -> [u32; 2] {
        let start = *self.name_starts.entry(text.to_owned()).or_insert_with(|| {
            self.names.extend(text.bytes());
            (self.names.len() - text.len()) as u32
        });
        [start, text.len() as u32]
    }

    /// The shapes, and the field names that they index. A failed check names its field by the field's own
    /// index, so every field comes once before those of the shapes.
    fn shapes(&mut self, statics: &Statics) -> (Rows, Rows) {
        let tables = &statics.program.tables;
        let (mut shapes, mut field_names) = (Rows::default(), Rows::default());
        tables.fields.values().for_each(|field| field_names.push(self.name(&field.name)));
        (0..statics.first_shape).for_each(|_| shapes.push([0; 3]));
        for &shape in &statics.shapes {
            match &tables.shapes[shape] {
                Shape::Closure(closure) => {
                    shapes.push([closure.number, closure.supplied, closure.supplied + closure.arity])
                }
                Shape::Record { fields, .. } => {
                    shapes.push([field_names.0.len() as u32, 0, 0]);
                    fields.iter().for_each(|&field| field_names.push(self.name(&tables.fields[field].name)));
                }
                Shape::Tuple(_) => {}
            }
        }
        (shapes, field_names)
    }

    /// Comes after all code.
    pub fn finish(mut self, statics: &mut Statics) {
        let program = statics.program;
        let code_end = statics.private("code_end");
        statics.assembly.code.push(Item::Label(code_end));
        let (globals, area) = (statics.globals(), statics.area(1));
        statics.assembly.zeroed.extend([
            Item::Label(globals),
            Item::Space(WORD * program.tables.globals.len()),
            Item::Label(area),
            Item::Space(WORD * statics.area_words),
        ]);

        let (shapes, field_names) = self.shapes(statics);
        let file = self.name(self.source.name());
        let mut description = vec![
            Item::Quads(vec![Datum::Address(statics.function(program.main))]),
            Item::Quads(vec![Datum::Address(self.code_start), Datum::Distance(code_end, self.code_start)]),
        ];
        let table =
            |label, length: usize| Item::Quads(vec![Datum::Address(label), Datum::Number(length as i64)]);
        let names = Rows(vec![Item::Bytes(self.names.clone())]);
        let mut stack_maps = Rows::default();
        self.stack_maps.rows.into_iter().for_each(|row| stack_maps.push(row));
        for (name, columns, length, rows) in [
            ("frame_table", "end, bytes, site, stack map", self.frames.0.len(), self.frames),
            (
                "stack_maps",
                "registers and number of parts, count, slots, parts",
                self.stack_maps.length as usize,
                stack_maps,
            ),
            (
                "site_table",
                "function name, its length, line, column, inlined at",
                self.sites.0.len(),
                self.sites,
            ),
            ("shape_table", "field names or number, supplied, parameters", shapes.0.len(), shapes),
            ("field_names", "name, its length", field_names.0.len(), field_names),
            ("name_bytes", "UTF-8", self.names.len(), names),
        ] {
            let label = statics.private(name);
            statics.define(label, [Item::Comment(columns.into())].into_iter().chain(rows.0));
            description.push(table(label, length));
        }
        description.push(table(globals, program.tables.globals.len()));
        description.push(Item::Longs(file.map(|number| Datum::Number(number.into())).into()));
        description.push(Item::Quads(vec![Datum::Number(program.rules.failure_status.unwrap_or(0).into())]));
        let label = statics.assembly.labels.named(abi::PROGRAM, Scope::Exported);
        statics.define(label, description);
    }
}
