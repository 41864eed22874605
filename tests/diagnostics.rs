//! What a student sees when a Bird program is rejected, or fails as it runs.

use hatch::anf::Source;
use hatch::front::{ErrorFormat, bird, render};
use hatch::lab::run::{Given, interpret};
use insta::assert_snapshot;

fn rendered(text: &str, format: ErrorFormat) -> String {
    let source = Source::new("test.bird", text);
    render(&bird::check(&source).unwrap_err(), &source, format, false)
}

/// Each program, followed by what `describe` says of it.
fn transcript(programs: &[&str], describe: impl Fn(&str) -> String) -> String {
    programs.iter().map(|text| format!(">>> {}\n{}", text.escape_debug(), describe(text))).collect()
}

fn human(programs: &[&str]) -> String {
    transcript(programs, |text| rendered(text, ErrorFormat::Human))
}

#[test]
fn a_missing_keyword_is_explained() {
    assert_snapshot!(human(&[
        "def f x =\n  x + 1\n\ndef g y = y end\nf 1",
        "let x = 1\nlet y = 2 in\nx + y",
        "if true then 1",
    ]));
}

#[test]
fn a_conflict_shows_both_ends() {
    assert_snapshot!(human(&[
        "def f x x x = 1 end\rdef f y = {a: 1, a: 2} end\r0",
        "def f(x) x end\nf(1, 2) + f"
    ]));
}

#[test]
fn a_slip_gets_a_suggestion() {
    assert_snapshot!(human(&["let length = 3 in lenght + True", "5 – 3", "1 <= 2"]));
}

#[test]
fn one_slip_makes_one_message() {
    let programs = [
        "",
        "(* only (* a *) comment",
        "def f x = x end",
        "def f = 1 end 2",
        "def f x x + 1 end f 1",
        "def f x = (x + 1)) * 2 end f 1",
        "def f x = x end def g(y) y end 1",
        "def f(x) x end def g y = y end 1",
        "def f(x) x end f 1",
        "1 def f x = x end",
        "let in = 1 in 2",
        "let f x = x in f 1",
        "let café = 1 in 2",
        "let t = (1, 2) in t[0] t",
        "let t = (1, 2) in (t[0]) := 1",
        "let f = 1 in f fun x -> x",
        "print 1",
        "print(1, 2)",
        "send(1)",
        "print(1); 2",
        "(1, 2,)",
        "{}",
        "{a = 1}",
        "1.5",
        "“1",
        "1 < 2 < 3",
        "-4611686018427387905",
        "1 - 4611686018427387904",
        "99999999999999999999999",
    ];
    assert_snapshot!(transcript(&programs, |text| rendered(text, ErrorFormat::Short)));
}

#[test]
fn every_mistake_is_reported_in_one_run() {
    let text = "def f x = y + (1 * ) end\ndef g x = if x then 1 end\ndef h x x = z end\nf (g w)";
    assert_snapshot!(rendered(text, ErrorFormat::Short));
}

#[test]
fn json_has_an_object_on_each_line() {
    assert_snapshot!(rendered("def f x x = é end\ny", ErrorFormat::Json));
}

#[test]
fn a_run_time_error_says_what_and_where() {
    let programs = [
        "def down n = if n = 0 then 1 + true else 1 + down (n - 1) end\ndown 5",
        "(fun t -> t[2]) (1, 2)",
        "{a: 1}.b",
        "def upto n = if n = 0 then false else (n, upto (n - 1)) end\n-(upto 50)",
        "receive(parallel(fun up -> 1 / 0))",
        "receive(parallel(fun up -> receive(up)))",
    ];
    assert_snapshot!(transcript(&programs, |text| {
        let source = Source::new("test.bird", text);
        interpret(&bird::check(&source).unwrap(), &source, &Given::default(), u64::MAX).unwrap().stderr
    }));
}
