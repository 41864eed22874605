//! The passes, text to text. `HATCH_BLESS=1 cargo test --test passes` brings the listings up to date.

#[path = "manual/page.rs"]
mod page;
mod seeded;

use std::collections::BTreeSet;
use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use hatch::anf::spelling::PLAIN_OPS;
use hatch::driver::Language;
use hatch::ir::passes::{self, OptLevel};
use hatch::ir::{self, Forking, Program};
use hatch::lab::generate::{JavaPrograms, KaleidoscopePrograms, Programs};
use page::{Block, Page, Part, ROOT};
use seeded::samples;
use similar::TextDiff;

const PAGES: [&str; 2] = ["docs/passes.md", "tests/passes.md"];

fn all_passes() -> BTreeSet<&'static str> {
    passes::schedule(OptLevel::O2).map(|pass| pass.name).collect()
}

/// What the pass that a block's heading names makes of the block.
fn outcome(before: &Block) -> Result<String, String> {
    let pass = passes::named(&before.heading).ok_or("no pass in the schedule has this name")?;
    let mut program = ir::parse(&before.text).map_err(|errors| errors.to_string())?;
    program.forking = Forking::WhereItPays;
    let run = move || {
        (pass.run)(&mut program);
        program
    };
    let program = catch_unwind(run).map_err(|_| "the pass panicked")?;
    ir::verify(&program).map_err(|error| error.to_string())?;
    Ok(program.without_header().to_string())
}

#[derive(Default)]
struct Review {
    /// The listings that differ from what their passes make.
    outdated: Vec<String>,
    /// What no new listing can mend.
    failures: Vec<String>,
    /// The page with its listings up to date.
    updated: String,
}

fn review(path: &str, markdown: &str) -> Review {
    let page = Page::parse(path, markdown);
    let listings = page.parts.iter().filter_map(|(line, part)| match part {
        Part::Block(block) if block.info.starts_with("ir ") => Some((*line, block)),
        _ => None,
    });
    let (mut listings, mut review) = (listings.peekable(), Review::default());
    let (lines, mut lines_copied) = (Vec::from_iter(markdown.split_inclusive('\n')), 0);
    while let Some((line, before)) = listings.next() {
        let report = |problem: &str| format!("{path}:{line}: {}: {problem}", before.heading);
        let diff = |shown: &str, made: &str| {
            TextDiff::from_lines(shown, made).unified_diff().header("shown", "made").to_string()
        };
        let after = listings.next_if(|(_, next)| before.info == "ir before" && next.info == "ir after");
        match (outcome(before), after) {
            (Err(problem), _) => review.failures.push(report(&problem)),
            (Ok(made), Some(_)) if made == before.text => {
                review
                    .failures
                    .push(report("the pass changes nothing; if that is right, mark it `ir unchanged`"));
            }
            (Ok(made), Some((fence, after))) if made != after.text => {
                review.outdated.push(report(&format!("the result differs\n{}", diff(&after.text, &made))));
                review.updated += &(lines[lines_copied..fence].concat() + &made);
                lines_copied = fence + after.text.lines().count();
            }
            (Ok(_), None) if before.info != "ir unchanged" => {
                review.failures.push(report("an `ir before` block must be followed by an `ir after` block"));
            }
            (Ok(made), None) if made != before.text => {
                review.failures.push(report(&format!(
                    "the pass should leave this alone\n{}",
                    diff(&before.text, &made)
                )));
            }
            (Ok(_), _) => {}
        }
    }
    review.updated += &lines[lines_copied..].concat();
    review
}

#[test]
fn each_pass_does_what_its_listings_show() {
    let mut problems = Vec::new();
    for path in PAGES {
        let file = Path::new(ROOT).join(path);
        let Review { outdated, failures, updated } = review(path, &fs::read_to_string(&file).unwrap());
        problems.extend(failures);
        if std::env::var("HATCH_BLESS").as_deref() != Ok("1") {
            problems.extend(outdated);
        } else if !outdated.is_empty() {
            hatch::driver::replace_file(&file, updated.as_bytes()).unwrap();
        }
    }
    assert!(problems.is_empty(), "\n{}\nHATCH_BLESS=1 rewrites the `ir after` blocks.", problems.join("\n"));
}

#[test]
fn every_pass_has_a_listing() {
    let pages = PAGES.map(Page::read);
    let shown = pages.iter().flat_map(Page::blocks).filter(|block| block.info == "ir before");
    assert_eq!(BTreeSet::from_iter(shown.map(|block| &block.heading[..])), all_passes());
}

#[test]
fn every_wrong_listing_is_reported_and_can_be_updated() {
    let function = |body: &str| format!("function f() -> value {{\n  {body}\n}}\n");
    let case = |sum: &str, after: &str| {
        let before = function(&format!("a = add {sum}\n  return a"));
        format!("```ir before\n{before}```\n\nProse.\n\n```ir after\n{after}```\n")
    };
    let page = |afters: [&str; 3]| {
        ["## fold\n", &case("1, 1", afters[0]), &case("1, 2", afters[1]), &case("1, 3", afters[2])].concat()
    };
    let right = [2, 3, 4].map(|sum| function(&format!("return {sum}")));
    let found = review("trial.md", &page(["", &right[1], &right[0]]));
    assert_eq!((found.outdated.len(), found.failures.len()), (2, 0));
    assert_eq!(found.updated, page([&right[0], &right[1], &right[2]]));

    let changed = format!("## fold\n```ir unchanged\n{}```\n", function("a = add 1, 1\n  return a"));
    let found = review("trial.md", &changed);
    assert_eq!((found.failures.len(), found.updated), (1, changed));
}

/// Once `if-convert` has run `add x, 1` ahead of its test, the sum may be no value. It must not live through a call.
#[test]
fn what_was_run_early_is_neither_reused_nor_hoisted() {
    let text = "
        function f(x, c: bool) {
          jump b1
        b1:
          branch c, b2, b3
        b2:
          early = add x, 1
          jump b4(early)
        b3:
          jump b4(0)
        b4(chosen):
          print chosen
          check_integer x
          late = add x, 1
          print late
          jump b1
        }";
    let after = |names: &[&str], program: &mut Program| {
        names.iter().for_each(|name| (passes::named(name).unwrap().run)(program));
        program.to_string()
    };
    let converted = after(&["if-convert", "cfg"], &mut ir::parse(text).unwrap());
    assert_eq!(
        after(&["cse", "hoist"], &mut ir::parse(&converted).unwrap()).replace("t1", "chosen"),
        converted.replace("t1", "chosen")
    );
    // Without the mark, both passes would act.
    let unmarked = converted.replace("speculated\n", "");
    for name in ["cse", "hoist"] {
        assert_ne!(after(&[name], &mut ir::parse(&unmarked).unwrap()), unmarked, "{name}");
    }
}

/// Text cannot break these rules, but a pass can.
#[test]
fn the_verifier_catches_a_careless_pass() {
    let problem = |spoil: fn(&mut ir::Function)| {
        let mut program = ir::parse("function f() {\nx = input\njump b1\nb1:\nprint x\nreturn\n}").unwrap();
        program.functions.values_mut().for_each(spoil);
        ir::verify(&program).unwrap_err().problem
    };
    assert!(problem(|f| f.blocks[ir::id(0)].insts.clear()).contains("`x` is used where it may be undefined"));
    assert!(problem(|f| f.blocks[ir::id(0)].insts.extend_from_within(..)).contains("`x` is defined twice"));
    assert!(problem(|f| f.blocks[ir::id(0)].terminator = ir::Terminator::Halt).contains("renumber"));
    assert!(
        problem(|f| f.blocks[ir::id(1)].terminator = ir::Terminator::jump(ir::id(0), [])).contains("entry")
    );
    assert!(
        problem(|f| f.blocks[ir::id(1)].terminator = ir::Terminator::jump(ir::id(9), []))
            .contains("does not have")
    );
}

/// So many programs in each language.
fn generated(count: usize) -> impl Iterator<Item = Program> {
    let bird = samples(Programs::default()).take(count).map(|sample| (Language::Bird, sample));
    let java = samples(JavaPrograms).take(count).map(|sample| (Language::MiniJava, sample));
    let kaleidoscope =
        samples(KaleidoscopePrograms).take(count).map(|sample| (Language::Kaleidoscope, sample));
    bird.chain(java).chain(kaleidoscope).map(|(language, sample)| {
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
fn the_generator_provokes_every_vector_operation() {
    let is_for_vectors = |word: &&str| word.starts_with("vector_") || word.starts_with("reduce_");
    let mut unseen = BTreeSet::from_iter(PLAIN_OPS.iter().map(|&(_, word)| word).filter(is_for_vectors));
    for sample in samples(JavaPrograms).take(1000) {
        let mut program = ir::build(&Language::MiniJava.check(&sample.source()).unwrap().lower()).unwrap();
        passes::schedule(OptLevel::O2).for_each(|pass| (pass.run)(&mut program));
        let listing = program.to_string();
        unseen.retain(|word| !listing.contains(word));
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no generated program came to use {unseen:?}");
}
