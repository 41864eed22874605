//! Generates the parser of MiniJava+, and compiles `src/runtime` to the objects that programs are linked
//! with: `$OUT_DIR/standalone.o`, and `hosted.o` for those that call C. Where compiled programs cannot run,
//! the files are empty.

use std::collections::HashMap;
use std::env;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use object::write::{self, Relocation, StandardSection, Symbol, SymbolSection};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolFlags, SymbolKind};

const FLAGS: &[&str] = &[
    "--edition=2024",
    "--crate-name=hatch_runtime",
    "--crate-type=staticlib",
    // Only when it also links does rustc fold what is used of `core` into the object.
    "--emit=obj,link",
    "-Clto=fat",
    "-Ccodegen-units=1",
    "-Copt-level=3",
    "-Cpanic=abort",
    "-Cforce-unwind-tables=no",
    "-Crelocation-model=static",
    // Compaction counts bits for every pointer that it moves.
    "-Ctarget-feature=+popcnt",
];

fn main() {
    generate_parser();
    println!("cargo::rerun-if-changed=src/runtime");
    std::thread::scope(|scope| {
        scope.spawn(|| compile_runtime("standalone"));
        compile_runtime("hosted");
    });
}

/// LALRPOP refuses a grammar that has a conflict.
fn generate_parser() {
    let mut lalrpop = lalrpop::Configuration::new();
    lalrpop.use_cargo_dir_conventions().emit_rerun_directives(true).process().expect("the grammar is LR(1)");
}

fn compile_runtime(root: &str) {
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let out_dir = PathBuf::from(variable("OUT_DIR"));
    let object = out_dir.join(root).with_extension("o");
    let can_run = variable("CARGO_CFG_TARGET_OS") == "linux" && variable("CARGO_CFG_TARGET_ARCH") == "x86_64";
    // Only the command links programs.
    if !can_run || env::var_os("CARGO_FEATURE_CLI").is_none() {
        fs::write(object, []).expect("OUT_DIR is writable");
        return;
    }

    // `RUSTC` is the bare compiler: neither Clippy's wrapper nor the user's flags reach the runtime.
    let target = ["--target", &variable("TARGET")];
    let (source, untrimmed) = (format!("src/runtime/{root}.rs"), out_dir.join(format!("untrimmed_{root}")));
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(FLAGS).args(target).arg(source).arg("--out-dir").arg(&untrimmed);
    let status = rustc.status().unwrap_or_else(|error| panic!("cannot run {rustc:?}: {error}"));
    assert!(status.success(), "{rustc:?} failed");
    let compiled = fs::read(untrimmed.join("hatch_runtime.o")).expect("rustc wrote an object");
    fs::write(object, trim(&compiled).expect("the object is well formed")).expect("OUT_DIR is writable");
}

/// Leaves what a program needs, and the names that a profiler shows, in four sections. rustc gives every function
/// a section, and five hundred slow down every link. `ld -r` could merge them, but not if `ld` is gold or mold.
fn trim(bytes: &[u8]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let input = object::File::parse(bytes)?;
    let mut output = write::Object::new(input.format(), input.architecture(), input.endianness());
    // Without this section, a linker makes the stack executable.
    output.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);

    // 1. Append each section to the one of its kind.
    let mut places = HashMap::new();
    for section in input.sections().filter(|section| section.name() != Ok(".eh_frame")) {
        let merged = output.section_id(match section.kind() {
            SectionKind::Text => StandardSection::Text,
            SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => StandardSection::ReadOnlyData,
            SectionKind::Data => StandardSection::Data,
            SectionKind::UninitializedData => StandardSection::UninitializedData,
            _ => continue,
        });
        let start = if section.kind().is_bss() {
            output.append_section_bss(merged, section.size(), section.align())
        } else {
            output.append_section_data(merged, section.data()?, section.align())
        };
        places.insert(section.index(), (merged, start));
    }

    // 2. Move the symbols with their sections. One that only marks a place becomes an offset from the section.
    let mut symbols = HashMap::new();
    for symbol in input.symbols() {
        let (section, value) = match symbol.section_index().and_then(|index| places.get(&index)) {
            Some(&(merged, start)) => (SymbolSection::Section(merged), start + symbol.address()),
            None if symbol.is_undefined() => (SymbolSection::Undefined, 0),
            None => continue,
        };
        let (name, kind) = (symbol.name_bytes()?.to_vec(), symbol.kind());
        let moved = match section.id() {
            Some(merged) if kind == SymbolKind::Section || name.starts_with(b".L") => {
                (output.section_symbol(merged), value as i64)
            }
            _ => {
                let (size, scope, weak) = (symbol.size(), symbol.scope(), symbol.is_weak());
                let SymbolFlags::Elf { st_info, st_other } = symbol.flags() else {
                    unreachable!("it is ELF")
                };
                let flags = SymbolFlags::Elf { st_info, st_other };
                (output.add_symbol(Symbol { name, value, size, kind, scope, weak, section, flags }), 0)
            }
        };
        symbols.insert(symbol.index(), moved);
    }

    // 3. Move the relocations likewise.
    for section in input.sections() {
        let Some(&(merged, start)) = places.get(&section.index()) else { continue };
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(target) = relocation.target() else {
                unreachable!("it has a symbol")
            };
            let (symbol, distance) = symbols[&target];
            let (offset, addend) = (start + offset, relocation.addend() + distance);
            output
                .add_relocation(merged, Relocation { offset, symbol, addend, flags: relocation.flags() })?;
        }
    }
    Ok(output.write()?)
}
