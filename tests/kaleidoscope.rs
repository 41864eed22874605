//! Kaleidoscope's front end: what it says of mistakes, and what it makes of input that is deep, long or
//! senseless.

use hatch::anf::Source;
use hatch::driver::{Error, Language};
use hatch::front::{ErrorFormat, kaleidoscope, render};
use hatch::ir;
use hatch::lab::run::{Given, interpret};
use insta::assert_snapshot;
use proptest::prelude::*;

/// Each program, followed by its diagnostics.
fn rejections(format: ErrorFormat, programs: &[&str]) -> String {
    let rejection = |&text: &&str| {
        let source = Source::new("test.ks", text);
        let checked = Language::Kaleidoscope.check(&source).and_then(|program| program.check_externs(&[]));
        let Err(Error::Rejected(diagnostics)) = checked else { panic!("{text} is accepted") };
        format!(">>> {}\n{}", text.escape_debug(), render(&diagnostics, &source, format, false))
    };
    programs.iter().map(rejection).collect()
}

#[test]
fn a_conflict_shows_both_ends() {
    assert_snapshot!(rejections(
        ErrorFormat::Human,
        &[
            "extern foo(a);\ndef foo(x) a;",
            "extern foo(a);\ndef foo(a b) a;",
            "def foo(a b) a;\nextern foo();",
            "def f(x) x;\ndef f(x x) f(1, 2);",
        ]
    ));
}

#[test]
fn an_extern_is_checked_where_it_is_declared() {
    assert_snapshot!(rejections(
        ErrorFormat::Human,
        &[
            "extern unused(x);\nextern nowhere(x);\nif 0 then nowhere(1) else 2;",
            "extern sqr(x);\ndef f(x) sqr(x);\nf(2);",
            "extern pow(x);\nextern printd(x y);\npow(1) + printd(1, 2);",
            "extern puts(x);\nputs(1);",
        ]
    ));
}

#[test]
fn a_slip_costs_only_its_item() {
    assert_snapshot!(rejections(
        ErrorFormat::Short,
        &[
            "1.2.3; .; 4",
            "def f(a, b) a; f(1, 2)",
            "def f(x) y; def g(x) f(x); g(1)",
            "def my_name(x) x",
            "def then(x) x",
            "if 1 then 2",
            "for i = 1 in 2",
            "(1 + 2; 3)",
            "-1; 2 > 1; 4 / 2",
            "def unary!(x) x; (1 ! 2)",
            "def binary+(a b) a",
            "def binary| 101 (a b) a; def binary& .5 (a b) a; 1 | 2",
            "def unary!(a b) a",
            "def binary|(a b) a; def binary|(a b) b",
            "def f(x) g(x); def g(x) x",
            "def f(x) f",
            "var a, b, c in a = b = c = 1",
            "2 – 1",
        ]
    ));
}

#[test]
fn the_tree_prints_as_an_outline() {
    let text = "extern f(); def binary| 5 (a b) var c = a, d in c = b; for i = 1, i < 2, 3 in f() | 4 * 5";
    assert_snapshot!(kaleidoscope::check(&Source::new("tree.ks", text)).unwrap());
}

/// Takes `text` through every stage of the front end, and gives what it prints.
fn output(text: String) -> String {
    let source = Source::new("large.ks", text);
    let program = kaleidoscope::check(&source).unwrap();
    let lowered = kaleidoscope::lower(&program);
    let steps: usize = lowered.functions.values().map(|function| function.steps.len()).sum();
    assert!(steps < 2 * source.text().len() && program.to_string().len() < 200 * source.text().len());
    interpret(&lowered, &source, &Given::default(), u64::MAX).unwrap().stdout
}

#[test]
fn an_extern_with_no_number_keeps_the_precedence() {
    assert_eq!(output("def binary| 5 (a b) a*b; extern binary| (a b); 1+2|3".into()), "9.000000\n");
    assert_eq!(output("extern binary= (a b); 1+2=3; def binary= 1 (a b) a*b".into()), "7.000000\n");
}

#[test]
fn the_uses_of_a_faulty_operator_are_read_as_they_were_meant() {
    let source = Source::new("test.ks", "def binary= 9 (a b) oops; 1 + 1 = 2;");
    assert_eq!(kaleidoscope::check(&source).unwrap_err().len(), 1);
}

#[test]
fn a_source_has_one_budget_of_suggestions_and_faulty_functions_take_none_of_it() {
    let text = format!("def length(x) x; def f() 1 +; {}{}", "f();".repeat(100), "lenght(1);".repeat(60));
    let errors = kaleidoscope::check(&Source::new("test.ks", text)).unwrap_err();
    let suggestions = errors.iter().filter(|error| error.hint.as_deref() == Some("did you mean `length`?"));
    assert_eq!((errors.len(), suggestions.count()), (61, 50));
}

#[test]
fn large_programs_take_no_host_stack_and_stay_linear() {
    const N: usize = 20_000;
    assert_eq!(output(format!("0{}", " + 1".repeat(N))), "20000.000000\n");
    assert_eq!(output(format!("{}0{}", "1 + (".repeat(N), ")".repeat(N))), "20000.000000\n");
    assert_eq!(output(format!("var x in {}x", "var x = x + 1 in ".repeat(N))), "20000.000000\n");
    assert_eq!(output(format!("def f(x) {}7; f(1)", "if x < 0 then 0 else ".repeat(N))), "7.000000\n");
    assert_eq!(output(format!("def unary!(x) x + 1; {}0", "!".repeat(N))), "20000.000000\n");
    assert_eq!(output(format!("{}1", "for i = 0, 0 in ".repeat(500))), "0.000000\n");
    let defs: String = (0..N).map(|n| format!("def f{}(x) f{n}(x) + 1\n", n + 1)).collect();
    assert_eq!(output(format!("def f0(x) x; {defs}; f{N}(0)")), "20000.000000\n");
}

#[test]
fn nesting_past_the_limit_is_refused_once() {
    let depth = kaleidoscope::NESTING_LIMIT as usize + 1;
    for text in ["(".repeat(depth) + "1", "1+".repeat(depth) + "1", "if 1 then 1 else ".repeat(depth) + "1"] {
        let errors = kaleidoscope::check(&Source::new("deep.ks", text)).unwrap_err();
        let headlines: Vec<_> = errors.iter().map(|error| &error.headline).collect();
        assert_eq!(headlines, ["expressions nest more than 100000 deep"]);
    }
    let loops = "for i = 0, 0 in ".repeat(2 * kaleidoscope::LOOP_NESTING_LIMIT as usize) + "1";
    let errors = kaleidoscope::check(&Source::new("deep.ks", loops)).unwrap_err();
    assert!(errors.iter().map(|error| &error.headline).eq(["loops nest more than 500 deep"]));
}

const WORDS: &str =
    "def extern if then else for in var unary binary ( ( ) ) f( , ; = < + * ! | f x x 1 1 . é # \r";

proptest! {
    #![proptest_config(ProptestConfig { cases: 5_000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_jumble_is_lowered_or_explained(
        words in prop::collection::vec(prop::sample::select(Vec::from_iter(WORDS.split(' '))), 0..25)
    ) {
        let source = Source::new("jumble.ks", words.join(" "));
        match kaleidoscope::check(&source) {
            Ok(program) => prop_assert!(ir::verify(&ir::build(&kaleidoscope::lower(&program)).unwrap()).is_ok()),
            Err(errors) => {
                let shown = render(&errors, &source, ErrorFormat::Human, false);
                prop_assert_eq!(shown.matches("┌─ jumble.ks").count(), errors.len());
            }
        }
    }
}
