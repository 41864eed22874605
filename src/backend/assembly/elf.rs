//! The built-in assembler: lays out the code and the data, and writes an ELF object with their symbols and relocations.

use gimli::write::RelocationTarget;
use iced_x86::Encoder;
use la_arena::ArenaMap;
use object::write::{Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use rustc_hash::FxHashMap;

use super::dwarf::{Routine, debug_sections};
use super::relax::{Piece, relax};
use super::{Assembly, Datum, Item};
use crate::backend::label::{Label, Scope};
use crate::backend::x86::Mnemonic;
use crate::backend::x86::encode::{NOPS, Patch, branch_opcode, encode};

/// The relocatable object for `assembly`. A debugger will look for its source from `folder`.
pub fn object_file(assembly: &Assembly, folder: &str) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let (code, routines) = lay_out_code(assembly);
    let constants = lay_out_data(&assembly.constants, &code.labels);
    let zeroed = lay_out_data(&assembly.zeroed, &code.labels);
    let sections = [
        (object.section_id(StandardSection::Text), code),
        (object.section_id(StandardSection::ReadOnlyData), constants),
        (object.section_id(StandardSection::UninitializedData), zeroed),
    ];
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);

    let mut symbols = ArenaMap::new();
    for (id, section) in &sections {
        if object.section(*id).is_bss() {
            object.append_section_bss(*id, section.bytes.len() as u64, 8);
        } else {
            object.append_section_data(*id, &section.bytes, 64);
        }
        define_symbols(&mut object, assembly, *id, section, &mut symbols);
    }
    for (label, data) in assembly.labels.all.iter().filter(|(_, data)| data.scope == Scope::Imported) {
        symbols.insert(
            label,
            (object.add_symbol(symbol(&data.name, SymbolKind::Unknown, SymbolScope::Dynamic)), 0),
        );
    }
    for (id, section) in &sections {
        for (patch, r_type) in &section.patches {
            let (symbol, offset) = symbols[patch.label];
            relocate(&mut object, (*id, patch.offset), (symbol, patch.addend + offset), *r_type);
        }
    }
    add_debug_sections(&mut object, assembly, folder, &routines);
    object.write().expect("the object is well formed")
}

fn relocate(
    object: &mut Object,
    (section, offset): (SectionId, usize),
    (symbol, addend): (SymbolId, i64),
    r_type: elf::RelocationType,
) {
    let relocation =
        Relocation { offset: offset as u64, symbol, addend, flags: RelocationFlags::Elf { r_type } };
    object.add_relocation(section, relocation).expect("ELF takes any relocation that is given by number");
}

fn add_debug_sections(object: &mut Object, assembly: &Assembly, folder: &str, routines: &[Routine]) {
    let mut added = FxHashMap::default();
    let mut relocations = Vec::new();
    let Ok(()) = debug_sections(&assembly.source_map, folder, routines).for_each(|name, section| {
        if !section.bytes.slice().is_empty() {
            let id = object.add_section(Vec::new(), name.name().into(), SectionKind::Debug);
            object.append_section_data(id, section.bytes.slice(), 1);
            added.insert(name, id);
            relocations.extend(section.relocations.iter().map(|&relocation| (id, relocation)));
        }
        Ok::<_, std::convert::Infallible>(())
    });
    for (id, relocation) in relocations {
        let target = match relocation.target {
            RelocationTarget::Symbol(_) => object.section_id(StandardSection::Text),
            RelocationTarget::Section(name) => added[&name],
        };
        let target = (object.section_symbol(target), relocation.addend);
        let r_type = if relocation.size == 8 { elf::R_X86_64_64 } else { elf::R_X86_64_32 };
        relocate(object, (id, relocation.offset), target, r_type);
    }
}

fn symbol(name: &str, kind: SymbolKind, scope: SymbolScope) -> Symbol {
    let (section, flags) = (SymbolSection::Undefined, SymbolFlags::None);
    Symbol { name: name.into(), value: 0, size: 0, kind, scope, weak: false, section, flags }
}

/// Records each label of the section as a symbol and an offset from it. Labels within functions get no
/// symbol of their own.
fn define_symbols(
    object: &mut Object,
    assembly: &Assembly,
    id: SectionId,
    section: &Section,
    symbols: &mut ArenaMap<Label, (SymbolId, i64)>,
) {
    let is_code = id == object.section_id(StandardSection::Text);
    let start = object.section_symbol(id);
    let mut named = Vec::new();
    for (label, &offset) in section.labels.iter() {
        symbols.insert(label, (start, offset as i64));
        if !matches!(assembly.labels.all[label].scope, Scope::Within(_)) {
            named.push((offset, label));
        }
    }
    named.sort();
    let ends = named.iter().skip(1).map(|&(offset, _)| offset).chain([section.bytes.len()]);
    for (&(offset, label), end) in named.iter().zip(ends) {
        let data = &assembly.labels.all[label];
        let scope =
            if data.scope == Scope::Exported { SymbolScope::Linkage } else { SymbolScope::Compilation };
        object.add_symbol(Symbol {
            value: offset as u64,
            size: (end - offset) as u64,
            section: SymbolSection::Section(id),
            ..symbol(&data.name, if is_code { SymbolKind::Text } else { SymbolKind::Data }, scope)
        });
    }
}

#[derive(Default)]
struct Section {
    bytes: Vec<u8>,
    labels: ArenaMap<Label, usize>,
    patches: Vec<(Patch, elf::RelocationType)>,
}

fn lay_out_data(items: &[Item], code_labels: &ArenaMap<Label, usize>) -> Section {
    let mut section = Section::default();
    for item in items {
        let (data, size, r_type) = match item {
            Item::Quads(data) => (data, 8, elf::R_X86_64_64),
            Item::Longs(data) => (data, 4, elf::R_X86_64_32),
            other => {
                let length = section.bytes.len();
                match other {
                    Item::Label(label) => _ = section.labels.insert(*label, length),
                    Item::Align(bytes) => section.bytes.resize(length.next_multiple_of(*bytes as usize), 0),
                    Item::Space(bytes) => section.bytes.resize(length + bytes, 0),
                    Item::Bytes(bytes) => section.bytes.extend(bytes),
                    _ => {}
                }
                continue;
            }
        };
        for &datum in data {
            let number = match datum {
                Datum::Number(number) => number,
                Datum::Distance(to, from) => code_labels[to] as i64 - code_labels[from] as i64,
                Datum::Address(label) => {
                    let patch = Patch { offset: section.bytes.len(), label, addend: 0, is_relative: false };
                    section.patches.push((patch, r_type));
                    0
                }
            };
            section.bytes.extend(&number.to_le_bytes()[..size]);
        }
    }
    section
}

fn lay_out_code(assembly: &Assembly) -> (Section, Vec<Routine>) {
    let mut routines: Vec<Routine> = Vec::new();
    let (mut pieces, fixed) = encode_pieces(assembly);
    let mut section = Section { labels: relax(&mut pieces), ..Section::default() };
    let mut fixed = &fixed[..];
    for piece in pieces {
        let start = section.bytes.len();
        let end = start + piece.length(start);
        if let (Some(routine), Piece::Fixed { .. } | Piece::Branch { .. }) = (routines.last_mut(), &piece) {
            routine.code.end = end;
        }
        match piece {
            Piece::Label(label) if assembly.labels.all[label].scope == Scope::File => {
                routines.push(Routine { label, code: start..start, contexts: Vec::new() });
            }
            Piece::Label(_) => {}
            Piece::Context(context) => {
                routines.last_mut().into_iter().for_each(|routine| routine.contexts.push((start, context)));
            }
            Piece::Fixed { length, patches } => {
                section.bytes.extend(&fixed[..length]);
                fixed = &fixed[length..];
                for patch in patches {
                    let r_type = if patch.is_relative { elf::R_X86_64_PC32 } else { elf::R_X86_64_32S };
                    section.patches.push((Patch { offset: start + patch.offset, ..patch }, r_type));
                }
            }
            Piece::Branch { mnemonic, target, is_short } => {
                section.bytes.extend(branch_opcode(mnemonic, is_short));
                let distance = section.labels.get(target).map(|&offset| offset as i32 - end as i32);
                if distance.is_none() {
                    let patch = Patch { offset: end - 4, label: target, addend: -4, is_relative: true };
                    section.patches.push((patch, elf::R_X86_64_PLT32));
                }
                section.bytes.extend(&distance.unwrap_or(0).to_le_bytes()[..if is_short { 1 } else { 4 }]);
            }
            Piece::Align(_) => {
                while section.bytes.len() < end {
                    section.bytes.extend(NOPS[(end - section.bytes.len()).min(NOPS.len()) - 1]);
                }
            }
        }
    }
    routines.retain(|routine| !routine.code.is_empty());
    (section, routines)
}

/// The pieces of the code, and the bytes of all the fixed ones.
fn encode_pieces(assembly: &Assembly) -> (Vec<Piece>, Vec<u8>) {
    let mut encoder = Encoder::new(64);
    let mut pieces = Vec::new();
    let mut context = None;
    for item in &assembly.code {
        match item {
            Item::Label(_) => context = None,
            &Item::Instruction(_, next) if context != Some(next) => {
                context = Some(next);
                pieces.push(Piece::Context(next));
            }
            _ => {}
        }
        pieces.push(match item {
            Item::Label(label) => Piece::Label(*label),
            Item::Align(bytes) => Piece::Align(*bytes as usize),
            Item::Instruction(instruction, _) => match instruction.target() {
                Some(target) => {
                    let is_near = instruction.mnemonic == Mnemonic::Call
                        || assembly.labels.all[target].scope == Scope::Imported;
                    Piece::Branch { mnemonic: instruction.mnemonic, target, is_short: !is_near }
                }
                None => {
                    let mut patches = Vec::new();
                    let length = encode(&mut encoder, instruction, |patch| patches.push(patch));
                    Piece::Fixed { length, patches }
                }
            },
            _ => continue,
        });
    }
    (pieces, encoder.take_buffer())
}
