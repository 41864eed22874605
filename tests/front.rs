//! Bird's front end and interpreter on input that is deep, long or senseless.

use hatch::anf::Source;
use hatch::front::{ErrorFormat, bird, render};
use hatch::lab::run::{Given, interpret};
use proptest::prelude::*;

/// Takes `text` through every stage, and gives what it prints.
fn output(text: String) -> String {
    let source = Source::new("large.bird", text);
    let program = bird::check(&source).unwrap();
    let steps: usize = bird::lower(&program).functions.values().map(|function| function.steps.len()).sum();
    assert!(steps < 2 * source.text().len() && program.to_string().len() < 200 * source.text().len());
    interpret(&program, &source, &Given::default(), u64::MAX).unwrap().stdout
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

#[test]
fn large_programs_take_no_host_stack_and_stay_linear() {
    assert_eq!(output(format!("let x = 0 in {}", nest("let x = x + 1 in ", "x", "", 20_000))), "20000\n");
    assert_eq!(output(nest("", "0", " + 1", 20_000)), "20000\n");
    assert_eq!(output(nest("", "true", " && true", 20_000)), "true\n");
    assert_eq!(output(nest("if 1 = 2 then 0 else ", "7", "", 20_000)), "7\n");
    assert_eq!(
        output(format!(
            "let x = after(1) in ({}){}",
            nest("fun a -> ", "x", "", 5_000),
            " (1 + 1)".repeat(5_000)
        )),
        "2\n"
    );
    let list = nest("(1, ", "false", ")", 10_000);
    assert_eq!(output(format!("(fun a b -> b) 0 {list}")), list + "\n");
    let defs: String = (0..5_000).map(|n| format!("def f{n} x = f{} (x + 1) end\n", n + 1)).collect();
    assert_eq!(output(defs + "def f5000 x = x end f0 0"), "5000\n");
}

#[test]
fn nesting_past_the_limit_is_refused_once() {
    let depth = bird::NESTING_LIMIT as usize + 1;
    for text in [nest("(", "1", ")", depth), nest("", "1", "+1", depth), nest("-", "x", "", depth)] {
        let errors = bird::check(&Source::new("deep.bird", text)).unwrap_err();
        let headlines: Vec<_> = errors.iter().map(|error| &error.headline).collect();
        assert_eq!(headlines, ["expressions nest more than 100000 deep"]);
    }
}

#[test]
fn the_tree_prints_as_an_outline() {
    let text = "def f x y = x.a := -y end let t = (1, -2) in f t 2[0] + 3 * 4";
    insta::assert_snapshot!(bird::check(&Source::new("tree.bird", text)).unwrap());
}

const WORDS: &str = "def end let in if then else fun -> ( ( ) ) [ ] { } , . : := = < + - * && f x input 1 \
                     true print send (* *) é <= \r";

proptest! {
    #![proptest_config(ProptestConfig { cases: 5_000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_jumble_is_lowered_or_explained(
        words in prop::collection::vec(prop::sample::select(Vec::from_iter(WORDS.split(' '))), 0..25)
    ) {
        let source = Source::new("jumble.bird", words.join(" "));
        match bird::check(&source) {
            Ok(program) => prop_assert!(bird::lower(&program).functions.values().count() > program.functions.len()),
            Err(errors) => {
                let shown = render(&errors, &source, ErrorFormat::Human, false);
                prop_assert_eq!(shown.matches("┌─ jumble.bird").count(), errors.len());
            }
        }
    }
}
