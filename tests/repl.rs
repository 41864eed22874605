//! `hatch repl`, with its input piped. A snapshot is the input, and then both output streams as they came.

mod folder;
mod seeded;

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};

use folder::Folder;
use hatch::driver::{Language, Session};
use hatch::lab::generate::Programs;
use insta::assert_snapshot;

fn repl(folder: &Folder, language: &str) -> Command {
    let mut command = folder.command("hatch");
    command.args(["repl", "--language", language]).env("HATCH_STACK_LIMIT", "1M").stdin(Stdio::piped());
    command
}

/// `files` are in the working folder.
fn answers(language: &str, input: &str, files: &[(&str, &str)]) -> String {
    let folder = Folder::of(files);
    let mut log = tempfile::tempfile().unwrap();
    let mut command = repl(&folder, language);
    command.stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    let mut answers = String::new();
    log.rewind().and_then(|()| log.read_to_string(&mut answers)).unwrap();
    answers
}

fn transcript(language: &str, lines: &[&str], files: &[(&str, &str)]) -> String {
    let input = lines.join("\n");
    format!("{input}\n--------\n{}", answers(language, &input, files))
}

#[test]
fn a_definition_has_its_own_parameters() {
    let lines = ["extern foo(a);", "def foo(x) a;", "foo(1);", "def foo(b) b;", "foo(2);"];
    assert_snapshot!(transcript("kaleidoscope", &lines, &[]));
}

#[test]
fn kaleidoscope_calls_libm() {
    let lines = ["extern sin(x); extern cos(x);", "def one(x) cos(x)*cos(x) + sin(x)*sin(x);", "one(4.0);"];
    assert_snapshot!(transcript("kaleidoscope", &lines, &[]));
}

#[test]
fn piped_kaleidoscope_goes_on_as_a_file_would() {
    let answers = answers("kaleidoscope", "1\n# more\n\n  + 2\n(3\n* 4)\n5;\n6", &[]);
    let values: Vec<_> = answers.lines().map(|line| line.strip_prefix("Evaluated to ").unwrap()).collect();
    assert_eq!(values, ["3.000000", "12.000000", "5.000000", "6.000000"]);
}

#[test]
fn bird_keeps_values_and_runs_effects_once() {
    let input =
        "let t = (print(1), 2)\nlet u = t\ndef second x =\n  t[1] + x\nend\nu[1] := 10\nsecond 5\nt = u";
    assert_eq!(answers("bird", input, &[]), "1\n10\n15\ntrue\n");
}

#[test]
fn a_name_defined_again_leaves_earlier_uses_alone() {
    let input = "def f x = 1 end\nlet n = 2\nlet g = fun x -> f x + n\n\
                 def f x = 10 end\nlet n = n * 10\n(g 0, f 0 + n)";
    assert_eq!(answers("bird", input, &[]), "(3, 30)\n");
}

#[test]
fn defs_that_call_each_other_may_come_one_by_one() {
    let input = "def slip n = m end\ndef even n = if n = 0 then true else odd (n - 1) end\n\n\
                 def odd n = if n = 0 then false else even (n - 1) end\n(even 7, odd 7)";
    let answers = answers("bird", input, &[]);
    assert!(answers.matches("error").count() == 2 && answers.ends_with("(false, true)\n"), "{answers}");
}

#[test]
fn kept_values_survive_collections() {
    let input =
        "let r = {a: (1, 2)}\ndef churn n = if n = 0 then 0 else churn ((n - 1, n)[0]) end\nchurn 100000\nr";
    assert_eq!(answers("bird", input, &[]), "0\n{a: (1, 2)}\n");
}

#[test]
fn children_and_input_go_from_entry_to_entry() {
    let input = "let c = parallel(fun c -> send(c, 2 * receive(c)))\nsend(c, input())\n21\nreceive(c)";
    assert_eq!(answers("bird", input, &[]), "21\n42\n");
}

#[test]
fn an_error_loses_nothing() {
    let lines = [
        "let x = 1",
        "def f y = x + y end",
        "let x = f true",
        "def f y = z end",
        "def deep n = 1 + deep n end",
        "(x, deep 0)",
        ":nonsense",
        "f x",
        "f (1 +",
    ];
    assert_snapshot!(transcript("bird", &lines, &[]));
}

#[test]
fn stages_are_shown_and_not_run() {
    let bird = [
        "let n = 2",
        "def f x = x * n end",
        ":anf",
        ":asm f",
        ":ir print(f 21)",
        "let g = fun x -> x",
        ":ir g",
    ];
    let kaleidoscope = [":ir", "def binary|(a b) a * b;", ":ir binary|", ":anf 2 | 3", ":asm"];
    assert_snapshot!(transcript("bird", &bird, &[]) + &transcript("kaleidoscope", &kaleidoscope, &[]));
}

#[test]
fn a_loaded_file_is_named_in_errors() {
    let files = [
        (
            "parity.bird",
            "def even(n) if n = 0 then true else odd(n - 1) end\ndef odd(n) even(n - 1) end\neven(4)",
        ),
        ("bad.bird", "\ndef f x = y end"),
        ("twice.ks", "def twice(x) 2 * x;\ntwice(1);"),
    ];
    let bird = ["0", ":load parity.bird", "odd(true)", ":load bad.bird", ":load twice.ks", "even(2)"];
    let kaleidoscope = [":load twice.ks", "twice(4)"];
    assert_snapshot!(transcript("bird", &bird, &files) + &transcript("kaleidoscope", &kaleidoscope, &files));
}

#[test]
fn a_line_past_the_limit_ends_the_session_as_a_failure() {
    let folder = Folder::new().with("input", format!("1\n{}\n2\n", " ".repeat(17 << 20)));
    let complaint = "error: a line is longer than the limit of 16 MiB\n";
    assert_eq!(folder.sh("hatch repl <input"), (1, "1\n".into(), complaint.into()));
}

#[cfg(unix)]
#[test]
fn an_interrupt_stops_only_the_entry() {
    use std::io::{BufRead, BufReader};

    use rustix::process::{Pid, Signal, kill_process};

    for (language, definition, endless, question, answer) in [
        ("bird", "def spin n = spin n end let x = 7", "spin (print(0))", "x", "7"),
        ("bird", "let x = 7", "let x = sleep(1000 + print(0))", "x", "7"),
        (
            "ks",
            "extern printd(x); def f() 7;",
            "printd(0) + for i = 0, 1 in 0;",
            "f();",
            "Evaluated to 7.000000",
        ),
    ] {
        let folder = Folder::new();
        let mut child = repl(&folder, language).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        writeln!(child.stdin.take().unwrap(), "{definition}\n{endless}\n{question}").unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.find(|line| line.starts_with('0')).unwrap();
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert_eq!(Vec::from_iter(lines), [answer]);
        assert!(child.wait().unwrap().success());
    }
}

/// Each word is given a line of its own.
#[test]
fn the_quick_test_for_an_unfinished_entry_agrees_with_the_parser() {
    let session = Session::new(Language::Bird, false).unwrap();
    for sample in seeded::samples(Programs::default()).take(30) {
        let (mut entry, mut is_midway) = (String::new(), session.midway_test());
        // It tells the parser which syntax the program is in.
        let mut last_def = String::new();
        for word in sample.source().text().split_whitespace() {
            entry.extend([word, "\n"]);
            let is_unfinished = session.is_unfinished(&format!("{last_def}{entry}"));
            // It cannot tell the name of a first `let`, or `input`, from an expression.
            let is_unsure = word == "input" || entry.starts_with("let") && entry.lines().count() <= 2;
            assert!(is_midway(word) == is_unfinished || is_unsure && is_unfinished, "{entry}");
            if !is_unfinished && word == "end" {
                (last_def, is_midway) = (std::mem::take(&mut entry), session.midway_test());
            }
        }
    }
}

#[test]
fn a_rejected_operator_leaves_the_rest_of_its_line_alone() {
    let input =
        "def binary| 5 (a b) a*b;\ndef binary| 50 (a b) 0; 1+2|3;\ndef binary= 9 (a b) oops; var x in x = 5;";
    let answers = answers("kaleidoscope", input, &[]);
    let values = Vec::from_iter(answers.lines().filter_map(|line| line.strip_prefix("Evaluated to ")));
    assert_eq!(values, ["9.000000", "5.000000"]);
}

#[test]
fn functions_and_variables_hide_each_other_only_in_the_curried_syntax() {
    let parenthesised = "def f(x) x + 1 end\nlet f = 3\nf(f)\nlet g = 5\ndef g(x) x end g\ng(g)";
    assert_eq!(answers("bird", parenthesised, &[]), "4\n5\n5\n");
    let curried = "def f x = x end\nlet f = 3\nf\ndef f x = x + 1 end f 3\nf 4";
    assert_eq!(answers("bird", curried, &[]), "3\n4\n5\n");
}

#[test]
fn a_session_outlasts_an_entry_that_runs_out_of_calls() {
    use hatch::interp::{Host, Limits, VirtualClock};

    let (mut session, mut output) = (Session::new(Language::Bird, false).unwrap(), Vec::new());
    for entry in ["let x = 7", "def spin n = spin n end spin 0", "x"] {
        let (input, errors, clock) =
            (&mut std::io::empty(), &mut std::io::sink(), &mut VirtualClock::default());
        let limits = Limits { calls: 1, ..Limits::default() };
        session.enter(entry, &mut Host { args: &[], input, output: &mut output, errors, clock, limits });
    }
    assert_eq!(output, b"7\n");
}
