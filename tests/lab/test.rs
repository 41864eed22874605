//! `hatch test`: what it tells apart, and what it survives.

use crate::folder::Folder;
use crate::stand_in::{Bug, stand_in};

/// The program `N` makes it behave in way N.
const MOODY_COMPILER: &str = r#"
mkdir -p output logs
name=$(basename "$1" .bird)
program() { printf '#!/bin/sh\n%s\n' "$1" > "output/$name.run"; chmod +x "output/$name.run"; }
case $(tr -dc 0-9 < "$1") in
    0) program 'echo 0' ;;
    1) program 'echo 99' ;;
    2) program 'echo 2; exit 3' ;;
    3) echo 'Parse error' >&2; exit 1 ;;
    4) echo 'undefined symbol' > "logs/ld_$name.stderr.log"; exit 1 ;;
    5) echo 'Fatal error: exception Not_found' >&2; exit 2 ;;
    6) program 'kill -SEGV $$' ;;
    7) program 'echo "Out of memory"; exit 7' ;;
    8) ;;
    9) program 'yes' ;;
    10) program 'sleep 60' ;;
    11) program 'echo 11; sleep 60 &' ;;
    12) sleep 60 ;;
    13) program 'echo $$ > started; exec sleep 60' ;;
esac
"#;

fn moody(numbers: impl IntoIterator<Item = u32>) -> Folder {
    let folder = Folder::of(&[("compiler", MOODY_COMPILER)]);
    numbers.into_iter().for_each(|number| folder.write(&format!("t/{number}.bird"), number.to_string()));
    folder
}

#[test]
fn every_kind_of_failure_has_its_name() {
    moody(0..=9).says(
        1,
        "hatch test t --against 'sh compiler' --max-output 1000",
        &[
            "t/1.bird: wrong answer\n    --- expected\n    +++ found\n    @@ -1 +1 @@\n    -1\n    +99\n",
            "t/2.bird: wrong exit status",
            "t/3.bird: rejected\n    Parse error",
            "t/4.bird: failed link\n    undefined symbol",
            "t/5.bird: compiler crash",
            "t/6.bird: signal",
            "t/7.bird: inconclusive",
            "t/8.bird: failed link\n    the compiler exited with 0, but did not write",
            "t/9.bird: too much output",
            "1 of 10 passed",
        ],
    );
}

#[test]
fn a_hang_or_a_stray_child_costs_one_test() {
    let folder = moody([10, 11, 12]);
    folder.says(1, "hatch test t -f 10 -f 11 --against 'sh compiler' --timeout 0.2", &["(time-out: 2)"]);
    folder.says(
        1,
        "hatch test t -f 12 --against 'sh compiler' --build-timeout 200ms",
        &["compiler was stopped"],
    );
}

const ONCE_STARTED: &str = "for _ in $(seq 600); do [ -e started ] || sleep 0.05; done";

#[test]
fn an_interrupted_run_ends_its_program_and_still_writes_its_report() {
    for signal in ["TERM", "HUP", "QUIT"] {
        let folder = moody([0, 13]);
        // A job in the background would ignore SIGQUIT, so it is the signals that come from there.
        let signals = format!("({ONCE_STARTED}; kill -{signal} $$; kill -{signal} $$ || :) &");
        let test = "hatch test t --against 'sh compiler' --timeout 50 --report csv=marks.csv";
        folder.run(130, &format!("mkdir tmp; {signals}\nTMPDIR=$PWD/tmp exec {test}"));
        assert!(folder.read("marks.csv").contains("t/0.bird,passed,1,1,,false,,\n.,t/13.bird,not run,0,1"));
        folder.run(1, "rmdir tmp || exit 2; kill -0 $(cat started)");
    }
}

#[test]
fn a_run_under_nohup_goes_on() {
    let test = "hatch test t --against 'sh compiler' --timeout 1";
    let script = format!("trap '' HUP; {test} &\n{ONCE_STARTED}; kill -HUP $! || :; wait $!");
    moody([13]).says(1, &script, &["(time-out: 1)"]);
}

#[test]
fn only_a_true_rejection_meets_an_error() {
    let folder = moody([]);
    for (number, status, text) in
        [(3, 0, "1 of 1 passed"), (4, 1, "failed link"), (5, 1, "compiler crash"), (0, 1, "wrongly accepted")]
    {
        folder.write("a.bird", format!("{number} (* ... *)\n(* error: Anything. *)"));
        folder.says(status, "hatch test a.bird --against 'sh compiler'", &[text]);
    }
}

#[test]
fn another_compiler_gets_a_plain_copy_and_its_own_words() {
    let folder = stand_in(Bug::None, "falcon");
    folder.write("t/gc.bird", "(* a (* nested *) comment *)\r\n1 +\u{a0}2\r\n(* out: 3 *)\r\n");
    folder.write("t/it's an error.bird", "print(1) + true\n(* out: 1 *)\n(* exit: 1 *)");
    folder.says(0, "hatch test t --against 'sh compiler'", &["2 of 2 passed"]);
}

#[test]
fn blessing_writes_what_the_interpreter_does_and_only_once() {
    let java = "class A { public static void main(String[] a) { System.out.println(6 * 7); } }\n";
    let folder = Folder::of(&[
        ("t/a.bird", "(* stdin: 4 *)\r\nprint(input()) + true"),
        ("t/b.bird", "x\n"),
        ("t/c.java", java),
        ("t/d.ks", "1 + 2;\n"),
    ]);
    folder.says(1, "hatch test t -j 1", &["t/b.bird: bad test", "does not compile", "3 of 4 passed"]);
    assert_eq!(folder.read("t/b.bird"), "x\n");
    folder.says(
        0,
        "hatch test t --bless; hatch test t --bless --interpret",
        &["blessed t/b.bird, which does not compile", "blessed t/d.ks\n"],
    );
    assert!(folder.read("t/a.bird").ends_with("true\r\n\r\n(* out: 4 *)\r\n(* exit: 1 *)\r\n"));
    assert_eq!(folder.read("t/b.bird"), "x\n\n(* error: Unbound variable x. *)\n");
    assert_eq!(folder.read("t/c.java"), format!("{java}\n// out: 42\n"));
    assert!(folder.read("t/d.ks").contains("\n# "));
}

#[test]
fn blessing_keeps_a_files_encoding() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
    let (before, after) = ("\u{feff}7\n", "\u{feff}7\n\n(* out: 7 *)\n");
    for (before, after) in [
        (utf16(before, u16::to_le_bytes), utf16(after, u16::to_le_bytes)),
        (utf16(before, u16::to_be_bytes), utf16(after, u16::to_be_bytes)),
        (b"7 (* \xe9 *)\n".into(), b"7 (* \xe9 *)\n\n(* out: 7 *)\n".into()),
    ] {
        let folder = Folder::new().with("a.bird", before).with("expected", after);
        folder.says(0, "hatch test a.bird --bless && cmp a.bird expected", &["blessed a.bird"]);
    }
}

#[test]
fn a_blessing_that_cannot_be_written_leaves_the_test_whole() {
    let program = "def f n = if n = 0 then 0 else f (print(n) - 1) end f 900\n";
    let folder = Folder::of(&[("t/a.bird", program)]);
    folder.says(
        1,
        "ulimit -f 4; hatch test t --bless --interpret",
        &["cannot bless t/a.bird: File too large"],
    );
    assert_eq!(folder.run(0, "ls -A t; cat t/a.bird"), format!("a.bird\n{program}"));
    folder.run(0, "chmod 640 t/a.bird; ln -s t/a.bird link.bird; hatch test link.bird --bless --interpret");
    folder.says(0, "test -L link.bird; stat -c %a t/a.bird; tail -1 t/a.bird", &["640\n(* out: 0 *)"]);
}

#[test]
fn a_deadlock_is_a_bad_test() {
    let with_main = "def f c = receive(c) end receive(parallel(f))\n";
    let of_children = "def g c = receive(c) end def f c = receive(parallel(g)) end isint(parallel(f))\n";
    let expected = format!("{with_main}(* exit: 10 *)");
    let gone = "def f c = 0 end receive(parallel(f))\n";
    let folder = Folder::of(&[
        ("a.bird", with_main),
        ("b.bird", of_children),
        ("c.bird", &expected),
        ("d.bird", gone),
    ]);
    folder.says(1, "hatch test . --bless", &["waiting for each other", "1 of 4 passed (bad test: 3)"]);
    assert_eq!([folder.read("a.bird"), folder.read("b.bird")], [with_main, of_children]);
    assert!(folder.read("d.bird").contains("exit: 10"));
}

#[test]
fn a_heap_that_always_runs_out_fails_the_run() {
    let folder = moody([0, 7]).with("t/error.bird", "3\n(* error: Parse *)");
    folder.says(0, "hatch test t --against 'sh compiler'", &["2 of 3 passed (inconclusive: 1)"]);
    folder.says(
        1,
        "hatch test t -f 7 -f error --against 'sh compiler'",
        &["1 of 2", "no program ran rightly"],
    );
}

#[test]
fn a_silent_test_is_not_passed_by_programs_that_all_end_alike() {
    let folder = Folder::of(&[("a.bird", "1 + true\n(* exit: 1 *)"), ("b.bird", "2")]);
    let against = "--against 'mkdir -p output; cp /bin/false output/hcase.run; :'";
    folder.says(1, &format!("hatch test . {against}"), &["that earns nothing", "0 of 2 passed"]);
    folder.says(0, "hatch test a.bird --against hatch", &["1 of 1 passed"]);
}

/// A folder in which `sh compiler` makes every program into the shell script `program`.
pub fn always(program: &str) -> Folder {
    let compiler = "mkdir -p output; cp program output/hcase.run; chmod +x output/hcase.run";
    Folder::of(&[("compiler", compiler), ("program", &format!("#!/bin/sh\n{program}"))])
}

#[test]
fn the_sign_of_a_nan_is_no_difference() {
    let folder = always("echo -nan").with("a.ks", "1;\n# out: nan").with("a.bird", "1\n(* out: nan *)");
    folder.says(1, "hatch test . --against 'sh compiler'", &["a.bird: wrong answer", "1 of 2 passed"]);
}

#[test]
fn what_was_printed_before_a_signal_or_a_time_out_is_shown() {
    let test = "print(1) + 1\n(* out: 1 *)\n(* out: 2 *)";
    let command = "hatch test a.bird --against 'sh compiler' --timeout 0.5";
    for ending in ["kill -SEGV $$", "sleep 60"] {
        always(&format!("echo 1; {ending}")).with("a.bird", test).says(1, command, &["     1\n    -2\n"]);
        let folder = always(&format!("echo 1; echo 2; {ending}")).with("a.bird", test);
        folder.says(1, command, &["all that it should:\n    1\n    2\n"]);
    }

    // C keeps this line in a buffer, unless it prints to a terminal.
    let buffered = "#include <stdio.h>\nint main() { puts(\"1\"); return *(volatile int *)0; }";
    let folder = always("exec ./buffered").with("a.bird", test).with("buffered.c", buffered);
    folder.says(1, &format!("cc buffered.c -o buffered; {command}"), &["SIGSEGV", "     1\n    -2\n"]);

    let folder = Folder::of(&[("a.bird", "def f x = f x end f print(1)\n(* out: 1 *)\n(* out: 2 *)")]);
    for interpret in ["", "--interpret"] {
        folder.says(1, &format!("hatch test a.bird --timeout 0.5 {interpret}"), &["     1\n    -2\n"]);
    }
}

#[test]
fn a_bad_test_or_call_is_explained() {
    let folder = Folder::of(&[
        ("t/a.bird", "1\n(* points: many *)"),
        ("t/b.bird", "def f x = f x end f 1"),
        ("t/c.bird", "x\n(* error: Duplicate *)"),
        ("notes.txt", ""),
    ]);
    let texts =
        ["line 2: cannot read the annotation", "the interpreter ran out of time", "wrong diagnostics"];
    folder.says(1, "hatch test t --reference-timeout 0.01", &texts);
    folder.says(2, "hatch test missing", &["cannot read missing"]);
    folder.says(2, "hatch test notes.txt", &["names no language"]);
    folder.says(2, "hatch test t --filter z", &["none of the 3 programs"]);
    folder.says(2, "hatch test t --interpret -O1", &["cannot be used with"]);
    folder.says(2, "hatch test t --against ./hatch --link c.o", &["cannot be used with"]);
    folder.says(2, "hatch test t --report pdf=x", &["junit=PATH"]);
}

#[test]
fn each_file_is_one_test_however_it_is_reached_and_no_report_replaces_one() {
    let folder = Folder::of(&[("suite/a.bird", "1\n"), ("more/b.bird", "2\n")]);
    folder.says(0, "ln -s ../more suite/linked; hatch test suite ./suite/a.bird --bless", &["2 of 2 passed"]);
    folder.says(2, "hatch test suite --report csv=suite/a.bird", &["would overwrite the source"]);
    assert_eq!(folder.read("suite/a.bird").matches("out: 1").count(), 1);
}

#[test]
fn what_lies_about_among_tests_is_passed_over() {
    let folder = Folder::of(&[("t/a.bird", "1"), ("t/._a.bird", "\0\u{5}")]);
    folder.run(0, "ln -s me@host t/.#a.bird; ln -s gone t/notes.txt; ln -s . t/loop");
    folder.says(0, "hatch test t --bless", &["1 of 1 passed"]);
    assert_eq!(folder.read("t/._a.bird"), "\0\u{5}");
    folder.says(
        1,
        "ln -s gone t/b.bird; hatch test t",
        &["cannot read t/b.bird: No such file", "1 of 2 passed"],
    );
    folder.says(2, "hatch test missing", &["cannot read missing: No such file"]);
}

#[test]
fn the_interpreter_has_no_answer_for_linked_code() {
    let program = "extern twice(x);\ntwice(4);\n";
    let folder = Folder::of(&[("a.ks", program)]);
    folder.says(1, "hatch test a.ks --link twice.o --bless", &["bad test", "write its `out:` by hand"]);
    assert_eq!(folder.read("a.ks"), program);
}

#[test]
fn an_error_is_not_met_by_the_files_name() {
    let folder = Folder::of(&[
        ("Unbound.bird", "1 +\n(* error: Unbound *)"),
        ("a.bird", "x\n(* error: :1:1: error: Unbound *)"),
    ]);
    folder.says(1, "hatch test .", &["Unbound.bird: wrong diagnostics", "1 of 2 passed"]);
}

/// These are as release 0.1.0 blessed them.
#[test]
fn an_error_is_met_whatever_its_capitals_and_its_full_stop() {
    let java = "class A { public static void main(String[] a) { x = 1; } }\n// error: Unknown variable x.";
    let folder =
        Folder::of(&[("a.bird", "1 < 2 < 3\n(* error: Comparisons do not chain. *)"), ("A.java", java)]);
    folder.says(0, "hatch test .", &["2 of 2 passed"]);
    folder.says(1, "sed -i 's/x = 1/xy = 1/' A.java; hatch test A.java", &["wrong diagnostics"]);
}

#[test]
fn another_compiler_earns_a_rejection() {
    let java = "class A { public static void main(String[] a) {\nint x = true; } }\n// violations: 2";
    let checker =
        r#"grep -q true "$2" || exit 0; echo checking; echo "Type Violation in Line $1" >&2; exit 1"#;
    let folder = Folder::of(&[("A.java", java), ("checker", checker), ("a.bird", "x\n(* error: Unbound *)")]);
    folder.says(0, "hatch test A.java --against 'sh checker 2'", &["1 of 1 passed"]);
    folder.says(0, "hatch test A.java a.bird --against 'hatch --error-format=course'", &["2 of 2 passed"]);
    folder.says(
        1,
        "hatch test A.java --against 'sh checker 99'",
        &["wrong diagnostics", "+Type Violation in Line 99"],
    );
    folder.says(1, "hatch test a.bird --against false", &["accepts no correct program"]);
}

#[test]
fn another_compiler_sees_javas_comments_but_no_annotation() {
    let folder = Folder::of(&[("A.java", "class // hidden\n/*\n// out: 1 */\n// error: A\n")]);
    folder.run(1, r#"hatch test A.java --against 'f() { cp "$1" copy; }; f'"#);
    assert_eq!(folder.read("copy").trim_end(), "class // hidden\n/*\n// out: 1 */");
}

#[test]
fn processes_that_may_race_print_in_any_order() {
    let racing = "def w k p = send(p, print(k)) end\nlet a = parallel(w 1) in print(3) + receive(a)\n";
    let orderly = "def w k p = send(p, k) end\nprint(receive(parallel(w 1))) + 1\n";
    let folder = Folder::of(&[("racing.bird", racing), ("orderly.bird", orderly)]);
    folder.says(0, "hatch test . --bless", &["2 of 2 passed"]);
    assert!(folder.read("racing.bird").ends_with("(* out: 4 *)\n(* unordered *)\n"));
    folder.says(0, "hatch test racing.bird --interpret", &["1 of 1 passed"]);
    assert!(!folder.read("orderly.bird").contains("unordered"));
}

#[test]
fn a_short_timeout_does_not_bind_the_reference() {
    let folder = Folder::of(&[("a.bird", "def f n = if n = 0 then 7 else f (n - 1) end f 300000")]);
    // The program is then too slow, but its test is good.
    folder.says(
        1,
        "hatch test a.bird --interpret --timeout 1us --bless",
        &["blessed a.bird", "(time-out: 1)"],
    );
    folder.says(0, "cat a.bird", &["(* out: 7 *)"]);
}

#[test]
fn the_interpreter_keeps_to_the_limits() {
    let java = |body| {
        format!(
            "class A {{ public static void main(String[] a) {{ int[] x; String s = \"\"; while (a.length < 1) {{ {body} }} }} }}\n// exit: 0"
        )
    };
    let folder = Folder::of(&[
        ("Text.java", &java("s = s + \"a\";")),
        ("Arrays.java", &java("x = new int[10000000];")),
        ("a.bird", "1234\n(* out: 1234 *)"),
    ]);
    folder.says(1, "timeout -s KILL 20 hatch test *.java --interpret --timeout 0.2", &["(time-out: 2)"]);
    folder.says(1, "hatch test a.bird --interpret --max-output 4", &["too much output"]);
    folder.says(0, "hatch test a.bird --interpret --max-output 5", &["1 of 1 passed"]);
}

#[test]
fn the_callers_variables_do_not_reach_a_program() {
    let folder = Folder::of(&[("a.bird", "1"), ("b.bird", "1\n(* env: HATCH_GC=worse *)\n(* out: 1 *)")]);
    folder.says(1, "HATCH_GC=bad HATCH_HEAP_LIMIT=bad hatch test .", &["HATCH_GC=worse", "1 of 2 passed"]);
}
