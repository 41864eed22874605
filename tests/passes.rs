//! The passes, text to text, and the IR's text form and verifier.

#[path = "manual/page.rs"]
mod page;
mod seeded;

use std::collections::BTreeSet;

use hatch::driver::Language;
use hatch::ir::passes::{self, OptLevel};
use hatch::ir::{self, Forking, Program};
use hatch::lab::generate::{JavaPrograms, Programs};
use page::Page;
use seeded::samples;

fn all_passes() -> BTreeSet<&'static str> {
    passes::schedule(OptLevel::O2).map(|pass| pass.name).collect()
}

/// Each listing under a pass's heading, with what the pass should make of it.
fn cases(page: &Page) -> Vec<(&str, &str, &str)> {
    let mut cases = Vec::new();
    let mut listings = page.blocks().filter(|block| block.info.starts_with("ir"));
    while let Some(before) = listings.next() {
        let is_unchanged = before.info == "ir unchanged";
        let after = if is_unchanged { before } else { listings.next().unwrap() };
        assert_eq!(before.text == after.text, is_unchanged, "{}:\n{}", before.heading, before.text);
        cases.push((&before.heading[..], &before.text[..], &after.text[..]));
    }
    cases
}

#[test]
fn each_pass_does_what_its_listings_show() {
    let pages = ["docs/passes.md", "tests/passes.md"].map(Page::read);
    let cases = pages.each_ref().map(cases).concat();
    for &(pass, before, after) in &cases {
        let mut program = ir::parse(before).unwrap_or_else(|error| panic!("{pass}: {error}\n{before}"));
        program.forking = Forking::WhereItPays;
        (passes::named(pass).unwrap().run)(&mut program);
        ir::verify(&program).unwrap();
        assert_eq!(program.to_string(), after, "{pass}:\n{before}");
    }
    let shown = cases.iter().filter(|(_, before, after)| before != after).map(|case| case.0);
    assert_eq!(shown.collect::<BTreeSet<_>>(), all_passes());
}

/// So many programs in each of Bird and MiniJava+.
fn generated(count: usize) -> impl Iterator<Item = Program> {
    let bird = samples(Programs::default()).take(count).map(|sample| (Language::Bird, sample));
    let java = samples(JavaPrograms).take(count).map(|sample| (Language::MiniJava, sample));
    bird.chain(java).map(|(language, sample)| {
        let source = sample.source();
        Program {
            forking: Forking::WhereItPays,
            ..ir::build(&language.check(&source).unwrap().lower()).unwrap()
        }
    })
}

#[test]
fn the_generator_provokes_every_pass() {
    let mut idle = all_passes();
    for mut program in generated(100) {
        for pass in passes::schedule(OptLevel::O2) {
            let before = idle.contains(pass.name).then(|| program.to_string());
            (pass.run)(&mut program);
            if before.is_some_and(|before| before != program.to_string()) {
                idle.remove(pass.name);
            }
        }
    }
    assert!(idle.is_empty(), "no generated program was changed by {idle:?}");
}

#[test]
fn what_is_printed_parses_back() {
    for mut program in generated(25) {
        for level in [OptLevel::O0, OptLevel::O2] {
            let text = program.to_string();
            // Records are numbered afresh as they are read.
            let reread = ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).to_string();
            let without_numbers = |text: &str| -> Vec<String> {
                text.split("record").map(|part| part.trim_start_matches(char::is_numeric).into()).collect()
            };
            assert_eq!(without_numbers(&reread), without_numbers(&text));
            if level == OptLevel::O0 {
                passes::schedule(OptLevel::O2).for_each(|pass| (pass.run)(&mut program));
            }
        }
    }
}

#[test]
fn the_verifier_names_the_broken_rule() {
    let branch = "branch c, b1, b2\nb1:\n";
    for (body, problem) in [
        ("print x\nx = input\nreturn", "`x` is used where it may be undefined"),
        (&format!("{branch}x = input\njump b3\nb2:\njump b3\nb3:\nprint x\nreturn"), "may be undefined"),
        ("x = input\nx = input\nreturn", "`x` is defined twice"),
        ("print c\nreturn", "`print` is given [Bool], not [Value]"),
        ("x: i32 = input\nreturn", "`input` binds [I32], not [Value]"),
        ("jump b1(1, 2)\nb1(x):\nreturn", "its exit is given [Value, Value], not [Value]"),
        ("return 1", "its exit is given [Value], not []"),
        (&format!("{branch}jump b2\nb2:\nreturn"), "another predecessor"),
        (
            &format!("{branch}jump b3\nb2:\njump b4\nb3:\njump b4\nb4:\njump b3"),
            "enters a loop from the side",
        ),
        ("x = conjure\nreturn", "line 2: unknown operation `conjure`"),
    ] {
        let error = ir::parse(&format!("function f(c: bool) {{\n{body}\n}}")).unwrap_err().to_string();
        assert!(error.contains(problem), "{body}\n{error}");
    }
}
