//! Compiled programs under gdb.

use crate::folder::Folder;
use crate::program_from;

/// Builds `file` and runs gdb on it from another folder. The `expected` texts must come in order.
fn debug(folder: &Folder, build: &str, commands: &[&str], expected: &[&str]) {
    let commands: String = commands.iter().map(|command| format!(" -ex '{command}'")).collect();
    let gdb = format!("timeout 60 gdb -q -nx -batch {commands} ../program 2>&1");
    let (_, transcript, _) =
        folder.sh(&format!("hatch {build} -o program; mkdir -p run; cd run; echo 3 >input; {gdb}"));
    expected.iter().fold(&transcript[..], |rest, text| {
        rest.split_once(text)
            .unwrap_or_else(|| panic!("{build}: `{text}` is not in its place in\n{transcript}"))
            .1
    });
}

#[test]
#[ignore = "needs gdb"]
fn gdb_follows_a_child_to_its_failure_at_every_level() {
    for level in 0..=2 {
        debug(
            &program_from("docs/debugging.md", "squares.bird"),
            &format!("-O{level} squares.bird"),
            &[
                "set follow-fork-mode child",
                "break square",
                "break squares.bird:5",
                "break hatch_fail",
                "run <input",
                "bt",
                "continue",
                "next",
                "next",
                "continue",
                "print $rsi >> 1",
                "bt",
            ],
            &[
                "Breakpoint 1, square () at squares.bird:1",
                "worker () at squares.bird:4",
                "main () at squares.bird:10",
                "Breakpoint 2, worker () at squares.bird:5",
                "6\t  let pair = (a, b) in",
                "7\t  send(c, pair[n - 1])",
                "$1 = 2",
                "hatch_fail ()",
                "worker () at squares.bird:7",
                "main () at squares.bird:10",
            ],
        );
    }
}

#[test]
#[ignore = "needs gdb"]
fn the_stack_unwinds_from_every_instruction() {
    let script = "break size\nrun <input\ndelete\nset $steps = 0\nwhile $steps++ < 60\nbt -1\nstepi\nend\n";
    let folder = program_from("docs/tour.md", "size.bird").with("steps", script);
    let transcript =
        folder.output_of("hatch -O0 size.bird -o program; : >input; gdb -q -nx -batch -x steps program 2>&1");
    let outermost: Vec<_> = transcript.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!(outermost.len(), 60, "{transcript}");
    assert!(outermost.iter().all(|frame| frame.ends_with("main () at size.bird:7")), "{transcript}");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_knows_methods_and_programs_that_call_c() {
    let java = "class Main { public static void main(String[] a) {\nSystem.out.println(new A().f(2)); } }\n\
                class A { public int f(int n) {\nreturn n * n; } }";
    let folder =
        Folder::new().with("a.java", java).with("a.ks", "extern sin(x);\ndef f(x)\n  sin(x) + 1;\nf(2);");
    debug(
        &folder,
        "-O0 a.java",
        &["break A.f", "run", "bt"],
        &["A.f () at a.java:4", "Main.main () at a.java:2"],
    );
    debug(&folder, "-O0 a.ks", &["break f", "run", "bt"], &["f () at a.ks:3", "main () at a.ks:4"]);
}

#[test]
#[ignore = "needs gdb and nasm"]
fn nasm_gives_symbols_and_lines() {
    debug(
        &program_from("docs/debugging.md", "squares.bird"),
        "-O0 --assembler=nasm squares.bird",
        &["break fn_main", "break squares.bird:11", "run <input", "continue"],
        &["Breakpoint 1, fn_main ()", "Breakpoint 2, ", "11\tlet answer = receive(c) in"],
    );
}
