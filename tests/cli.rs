//! The `hatch` command, as a user calls it.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod folder;

use folder::{Folder, PROGRAM};

#[test]
fn a_file_alone_builds_into_the_output_folder() {
    let folder = Folder::new();
    assert_eq!(
        folder.output_of("hatch length.bird; ls output; output/length.run"),
        "length.run\nlength.s\n2\n"
    );
    assert_eq!(folder.read("output/length.s"), folder.output_of("hatch --emit=asm length.bird"));
}

#[test]
fn with_a_path_only_the_executable_is_written() {
    assert_eq!(
        Folder::new().output_of("hatch length.bird -O1 -o 'a b'; ls; './a b'"),
        "a b\nlength.bird\n2\n"
    );
}

#[test]
fn running_and_interpreting_pass_on_the_streams_and_the_status() {
    let folder = Folder::new().with("fail.bird", "print(input()) + true");
    for command in ["run", "interpret"] {
        let (status, stdout, stderr) = folder.sh(&format!("echo 7 | TMPDIR=. hatch {command} fail.bird"));
        assert_eq!((status, stdout.as_str()), (1, "7\n"));
        assert_eq!(stderr, "error: expected an integer, but found true\n  at main (fail.bird:1:18)\n");
    }
    assert_eq!(folder.output_of("ls"), "fail.bird\nlength.bird\n");
}

#[test]
fn the_listings_are_for_reading() {
    let folder = Folder::new();
    insta::assert_snapshot!("anf", folder.output_of("hatch --emit=anf length.bird"));
    insta::assert_snapshot!("ir", folder.output_of("hatch --emit=ir -O1 length.bird"));
    let assembly = folder.output_of("hatch --emit=asm -O1 length.bird -o listing; cat listing");
    insta::assert_snapshot!("asm", assembly.split("section .rodata").next().unwrap());
    assert!(folder.output_of("hatch --emit=ast length.bird").contains("length"));
}

#[test]
fn processes_are_visibly_system_calls() {
    let folder = Folder::new().with("p.bird", "receive(parallel(fun c -> send(c, sleep(0))))");
    let ir = folder.output_of("hatch --emit=ir p.bird");
    let counts = ["= pipe", "= fork", "= read", "  write", "  sleep"].map(|op| ir.matches(op).count());
    assert_eq!(counts, [2, 1, 1, 1, 1], "{ir}");
    assert_eq!(folder.output_of("hatch --emit=asm p.bird").matches("    syscall").count(), 6);
}

#[test]
#[ignore = "needs nasm"]
fn the_manuals_recipe_links_assembly_by_hand() {
    let manual = include_str!("../docs/cli.md").split("## Linking by hand").nth(1).unwrap();
    let recipe = manual.split("```").nth(1).unwrap().trim_start_matches("sh");
    assert_eq!(Folder::new().output_of(recipe), "2\n");
}

#[test]
#[ignore = "needs nasm"]
fn source_text_stays_text_in_the_assembly() {
    let folder =
        Folder::new().with("a`\\\n%.bird", "let x = input() in (* \r %error \u{1b} *) (x, (* \\\n *) x)");
    assert_eq!(folder.output_of("hatch --assembler=nasm a*.bird; output/*.run"), "(false, false)\n");
}

#[test]
fn passes_can_be_watched_and_left_out() {
    let folder = Folder::new().with("sum.bird", "40 + 2");
    let (_, _, dumps) = folder.sh("hatch --dump-after=build,fold sum.bird -o sum");
    assert!(
        dumps.starts_with("; after build\n")
            && dumps.contains("; after fold\nversion 1\nentry main\n\nfunction main() {\n  print 42")
    );
    assert!(folder.output_of("hatch --emit=ir --skip-pass=fold sum.bird").contains("add 40, 2"));
    assert!(folder.sh("hatch --timings sum.bird -o sum").2.contains("link"));
    folder.fails("hatch --skip-pass=expand-apply sum.bird", 2, "possible values");
}

#[test]
fn check_reports_on_every_file() {
    let folder = Folder::new().with("a.bird", "x").with("b.bird", "y");
    assert_eq!(folder.output_of("hatch check length.bird"), "");
    let (status, _, stderr) = folder.sh("hatch check --error-format=short a.bird length.bird b.bird");
    assert_eq!(status, 1);
    assert_eq!(stderr, "a.bird:1:1: error: Unbound variable x.\nb.bird:1:1: error: Unbound variable y.\n");
}

#[test]
fn files_are_read_as_editors_save_them() {
    let utf16: Vec<u8> = "\u{feff}1 +\r\n2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder =
        Folder::new().with("a.BIRD", utf16).with("b.bird", b"\xef\xbb\xbf3 (* \xe9 *)").with("c", "3");
    let script = "hatch run a.BIRD; hatch run b.bird; hatch run --language=bird c";
    assert_eq!(folder.output_of(script), "3\n3\n3\n");
}

#[test]
fn a_wrong_call_says_why_and_loses_nothing() {
    let folder = Folder::new().with("notes.txt", "1").with("bad.bird", "1 +");
    folder.fails("hatch length.bird -o ./length.bird", 2, "would overwrite the source");
    folder.fails("hatch --emit=asm length.bird -o length.bird", 2, "would overwrite the source");
    folder.fails("hatch notes.txt", 2, "--language");
    folder.fails("hatch --emit=runtime", 2, "needs -o");
    folder.fails("hatch -O3 length.bird", 2, "possible values");
    folder.fails("hatch absent.bird", 1, "cannot read absent.bird");
    folder.fails("hatch --language=bird /dev/zero", 1, "larger than the limit");
    folder.fails("hatch length.bird -o absent/program", 1, "absent/program");
    folder.fails("hatch bad.bird", 1, "bad.bird:1:");
    folder.fails("h=$(command -v hatch); PATH= $h length.bird -o program", 1, "cannot run `ld`");
    assert_eq!(folder.output_of("ls"), "bad.bird\nlength.bird\nnotes.txt\n");
    assert_eq!(folder.read("length.bird"), PROGRAM);
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    let folder = Folder::new().with("long.bird", format!("({}0)", "input(), ".repeat(9000)));
    assert_eq!(folder.output_of("hatch --emit=anf long.bird | head -n 1"), "function main() {\n");
}

const CELLS: &str = "\
def bump t = t[1] := t[1] + 1 end
let t = (input(), 2) in
let first = t[0] in
let _ = bump t in
let _ = t[0] := 5 in
(print(first), t[0] := 6)
";

#[test]
fn the_dependence_graph_has_every_kind_of_edge() {
    let graph = Folder::new().with("cells.bird", CELLS).output_of("hatch --emit=dag cells.bird");
    assert!(["RAW", "WAW", "WAR", "effect", "sink"].iter().all(|kind| graph.contains(kind)), "{graph}");
    insta::assert_snapshot!("dag", graph);
}

#[test]
fn parallelism_is_measured_in_the_text_and_in_a_run() {
    let folder = Folder::new().with("two.bird", "def f x = x * x * x end\n(f 2, f 3)");
    insta::assert_snapshot!("parallelism", folder.output_of("hatch parallelism two.bird"));
    let (status, json, printed) = folder.sh("hatch parallelism --run --json two.bird");
    assert_eq!((status, printed.as_str()), (0, "(8, 27)\n"));
    insta::assert_snapshot!("parallelism_of_a_run", json);
    assert_eq!(folder.output_of("hatch interpret --schedule-seed 3 two.bird"), "(8, 27)\n");
}

/// The later call fails, and so does the earlier if it is given `false`.
const TWO_CALLS: &str = "\
def sum n last = if n = 0 then last + 0 else sum (n - 1) last end
def spin n = if n = 0 then 0 else spin n end
def either a b = if a = b then sum 3000000 a + spin 1 else sum 3000000 a + sum 3000000 b end
let _ = print(0) in (either (input()) (input()), either 1 2)
";

#[test]
fn forking_automatically_behaves_as_the_serial_program_does() {
    let folder = Folder::new().with("two.bird", TWO_CALLS);
    folder.output_of("hatch two.bird -o serial; hatch --auto-parallel two.bird -o forking");
    assert!(folder.output_of("hatch --auto-parallel --emit=ir two.bird").contains("= fork\n"));
    // With no input, the worker would spin for ever, and keep the output open, if it outlived its parent.
    for (limit, input) in [("64", "1 2"), ("64", "1"), ("64", ""), ("4", "1 2"), ("4", "1")] {
        let run = |program| {
            let limited =
                format!("(ulimit -n {limit}; ulimit -t 30; exec ./{program}) 2>&1 || echo status $?");
            folder.output_of(&format!("echo {input} | {{ {limited}; }} | timeout 20 cat"))
        };
        assert_eq!(run("forking"), run("serial"), "given {input}");
    }
}
