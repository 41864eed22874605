//! DWARF for debuggers and profilers: the line table, the functions with the calls inlined into them, and
//! how to unwind each frame. None of it is loaded when the program runs.

use std::ops::Range;

use gimli::write::{
    self, Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec,
    FileId, FrameDescriptionEntry, FrameTable, LineProgram, LineString, RangeList, RelocateWriter,
    Relocation, Sections, UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LittleEndian, X86_64};
use la_arena::Idx;
use rustc_hash::FxHashMap;

use super::{Context, SourceMap};
use crate::anf::FuncId;
use crate::backend::label::Label;
use crate::ir::Origin;
use crate::runtime::layout::WORD;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 5, address_size: WORD as u8 };

/// A function's place in the code, and the offset of each instruction at which the context changes.
pub struct Routine {
    pub label: Label,
    pub code: Range<usize>,
    pub contexts: Vec<(usize, Context)>,
}

/// The only symbol that its relocations name is the start of the code.
#[derive(Clone)]
pub struct DebugSection {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// The source's name is relative to `folder`.
pub fn debug_sections(map: &SourceMap, folder: &str, routines: &[Routine]) -> Sections<DebugSection> {
    let mut unit = Unit::new(map, folder, routines.last().map_or(0, |last| last.code.end));
    routines.iter().for_each(|routine| unit.add(routine));
    let mut sections =
        Sections::new(DebugSection { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    let written = unit.dwarf.write(&mut sections);
    written
        .and_then(|()| unwinding(routines).write_debug_frame(&mut sections.debug_frame))
        .expect("the debug information is well formed");
    sections
}

fn address(offset: usize) -> Address {
    Address::Symbol { symbol: 0, addend: offset as i64 }
}

/// No register is saved, so a frame is its slots and then the return address.
fn unwinding(routines: &[Routine]) -> FrameTable {
    let word = WORD as i32;
    let mut on_entry =
        CommonInformationEntry::new(Encoding { version: 1, ..ENCODING }, 1, -word as i8, X86_64::RA);
    on_entry.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, word));
    on_entry.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -word));
    let mut table = FrameTable::default();
    let on_entry = table.add_cie(on_entry);
    for Routine { code, contexts, .. } in routines {
        let mut entry = FrameDescriptionEntry::new(address(code.start), code.len() as u32);
        for run in contexts.chunk_by(|(_, a), (_, b)| a.frame_bytes == b.frame_bytes) {
            let (offset, context) = run[0];
            let size = CallFrameInstruction::CfaOffset(context.frame_bytes as i32 + word);
            entry.add_instruction((offset - code.start) as u32, size);
        }
        table.add_fde(on_entry, entry);
    }
    table
}

struct Unit<'a> {
    map: &'a SourceMap,
    dwarf: DwarfUnit,
    file: FileId,
    /// The entry that all the inlined copies of a function refer to.
    originals: FxHashMap<FuncId, UnitEntryId>,
}

/// Each call that was inlined into one function, by its site and its callee, with the code that it became.
type InlinedCalls = FxHashMap<(Idx<Origin>, FuncId), (UnitEntryId, Vec<Range<u64>>)>;

fn text(text: &str) -> AttributeValue {
    AttributeValue::String(text.into())
}

impl<'a> Unit<'a> {
    fn new(map: &'a SourceMap, folder: &str, code_bytes: usize) -> Unit<'a> {
        let [directory, name] = [folder, &map.file].map(|path| LineString::String(path.into()));
        let mut lines = LineProgram::new(ENCODING, Default::default(), directory, None, name.clone(), None);
        let file = lines.add_file(name, lines.default_directory(), None);
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program = lines;
        let root = dwarf.unit.get_mut(dwarf.unit.root());
        root.set(gimli::DW_AT_producer, text("hatch"));
        // A debugger takes its syntax of expressions from this, and C's is the one that people know.
        root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
        root.set(gimli::DW_AT_name, text(&map.file));
        root.set(gimli::DW_AT_comp_dir, text(folder));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(0)));
        root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(code_bytes as u64));
        Unit { map, dwarf, file, originals: FxHashMap::default() }
    }

    fn entry<const N: usize>(
        &mut self,
        parent: UnitEntryId,
        tag: DwTag,
        attributes: [(DwAt, AttributeValue); N],
    ) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        attributes.into_iter().for_each(|(name, value)| self.dwarf.unit.get_mut(entry).set(name, value));
        entry
    }

    /// Glue has no sites, and gets no entry: a debugger steps through it.
    fn add(&mut self, routine: &Routine) {
        let mut sites: Vec<(usize, Idx<Origin>)> =
            routine.contexts.iter().filter_map(|&(offset, context)| Some((offset, context.site?))).collect();
        sites.dedup_by_key(|&mut (_, site)| site);
        let (Some(first), Some(&function)) = (sites.first_mut(), self.map.functions.get(&routine.label))
        else {
            return;
        };
        first.0 = routine.code.start;
        self.add_lines(&routine.code, &sites);

        let attributes = [
            (gimli::DW_AT_name, text(&self.map.names[function])),
            (gimli::DW_AT_external, AttributeValue::Flag(true)),
            (gimli::DW_AT_low_pc, AttributeValue::Address(address(routine.code.start))),
            (gimli::DW_AT_high_pc, AttributeValue::Udata(routine.code.len() as u64)),
        ];
        let entry = self.entry(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, attributes);
        let mut calls = InlinedCalls::default();
        let ends = sites.iter().skip(1).map(|&(offset, _)| offset).chain([routine.code.end]);
        for (&(start, site), end) in sites.iter().zip(ends) {
            self.cover(entry, site, start as u64..end as u64, &mut calls);
        }
        for (entry, code) in calls.into_values() {
            let pairs = code.iter().map(|code| write::Range::OffsetPair { begin: code.start, end: code.end });
            let ranges = self.dwarf.unit.ranges.add(RangeList(pairs.collect()));
            self.dwarf.unit.get_mut(entry).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
    }

    fn add_lines(&mut self, code: &Range<usize>, sites: &[(usize, Idx<Origin>)]) {
        let lines = &mut self.dwarf.unit.line_program;
        let line = |site: Idx<Origin>| (self.map.origins[site].1.line, self.map.origins[site].0.inlined_at);
        lines.begin_sequence(Some(address(code.start)));
        for run in sites.chunk_by(|a, b| line(a.1) == line(b.1)) {
            let ((offset, site), row) = (run[0], lines.row());
            (row.file, row.line, row.address_offset) =
                (self.file, line(site).0.into(), (offset - code.start) as u64);
            lines.generate_row();
        }
        lines.end_sequence(code.len() as u64);
    }

    /// Counts `code` as part of each inlined call that brought `site` into `function`.
    fn cover(
        &mut self,
        function: UnitEntryId,
        site: Idx<Origin>,
        code: Range<u64>,
        calls: &mut InlinedCalls,
    ) {
        let origin = |site: Idx<Origin>| self.map.origins[site].0;
        let outward = std::iter::successors(Some(site), |&site| origin(site).inlined_at);
        let chain: Vec<_> =
            outward.filter_map(|site| Some((origin(site).inlined_at?, origin(site).function))).collect();
        let mut parent = function;
        for (call, callee) in chain.into_iter().rev() {
            let (entry, covered) = calls
                .entry((call, callee))
                .or_insert_with(|| (self.inlined(parent, call, callee), Vec::new()));
            match covered.last_mut() {
                Some(last) if last.end == code.start => last.end = code.end,
                _ => covered.push(code.clone()),
            }
            parent = *entry;
        }
    }

    fn inlined(&mut self, parent: UnitEntryId, call: Idx<Origin>, callee: FuncId) -> UnitEntryId {
        if !self.originals.contains_key(&callee) {
            let attributes = [
                (gimli::DW_AT_name, text(&self.map.names[callee])),
                (gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined)),
            ];
            let original = self.entry(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, attributes);
            self.originals.insert(callee, original);
        }
        let attributes = [
            (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(self.originals[&callee])),
            (gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.file))),
            (gimli::DW_AT_call_line, AttributeValue::Udata(self.map.origins[call].1.line.into())),
        ];
        self.entry(parent, gimli::DW_TAG_inlined_subroutine, attributes)
    }
}
