//! Generates the parser of MiniJava+, and compiles `src/runtime` to the objects that programs are linked
//! with: `$OUT_DIR/standalone.o`, and `hosted.o` for those that call C. Where compiled programs cannot run,
//! the files are empty.

use std::env;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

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

/// Leaves what a program needs, and the names that a profiler shows.
const TRIM: &[&str] =
    &["--relocatable", "--strip-debug", "--discard-locals", "--script=src/runtime/merge.ld"];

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
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ARCH") != "x86_64" {
        fs::write(object, []).expect("OUT_DIR is writable");
        return;
    }

    // `RUSTC` is the bare compiler: neither Clippy's wrapper nor the user's flags reach the runtime.
    let target = ["--target", &variable("TARGET")];
    let (source, untrimmed) = (format!("src/runtime/{root}.rs"), out_dir.join(format!("untrimmed_{root}")));
    run(Command::new(variable("RUSTC"))
        .args(FLAGS)
        .args(target)
        .arg(source)
        .arg("--out-dir")
        .arg(&untrimmed));
    run(Command::new("ld").args(TRIM).arg(untrimmed.join("hatch_runtime.o")).arg("-o").arg(object));
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
