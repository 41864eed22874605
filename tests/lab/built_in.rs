//! The built-in suite, and `hatch suite`. `planted.rs` tries it on compilers with bugs.

use crate::folder::Folder;
use crate::stand_in::{Bug, stand_in};

const LABS: [&str; 10] =
    ["auklet", "bluebird", "cardinal", "dove", "eagle", "falcon", "finch", "gull", "hoopoe", "lorikeet"];

#[test]
fn a_right_compiler_earns_full_marks_within_150_builds() {
    for lab in LABS {
        let folder = stand_in(Bug::None, lab).with("counted", r#"echo >> builds; . ./compiler"#);
        let test = format!("hatch test --against 'sh counted' --level {lab}");
        folder.says(0, &test, &["sh counted: ", " passed, 100 of 100 points\n"]);
        assert!(folder.read("builds").len() <= 150, "{lab}");
    }
}

#[test]
fn hatch_passes_it_as_it_is_written_out() {
    let folder = Folder::of(&[]);
    folder.run(0, "hatch suite --level hatch --seed 5 --out t");
    folder.says(0, "hatch test t", &["100 of 100 points"]);
    assert_eq!(folder.run(0, r"sed -s '/^(\*/d' $(find t -name *.bird) | grep -c '[a-z][0-9]'"), "1\n");
}

#[test]
fn the_reference_interpreter_agrees_with_its_answers() {
    let folder = Folder::of(&[]);
    folder
        .run(0, "hatch suite --level finch,lorikeet --out t; sed -i -E '/^\\(\\* (out|exit):/d' t/*/*.bird");
    folder.run(0, "hatch suite --level finch,lorikeet --out answered; hatch test t --bless --interpret");
    folder.run(0, "grep -r . t | sort > blessed; grep -r . answered | sed s/^answered/t/ | sort > written");
    assert_eq!(folder.run(0, "diff blessed written | grep '^[<>]' | grep -v unordered || :"), "");
}

#[test]
fn a_labs_own_topics_count_most() {
    let said =
        stand_in(Bug::None, "falcon").run(1, "hatch test --against 'sh compiler' --level falcon,finch");
    let most = |topic: &str| -> f64 {
        let row = said.lines().find(|line| line.starts_with(&format!("{topic}  "))).unwrap();
        row.rsplit_once("of ").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    assert!((most("fun") + most("captured variables") + most("scope of fun") - 40.0).abs() < 0.02);
    assert!(most("fun") > 2.0 * most("partial application"));
}

#[test]
fn a_seed_changes_the_constants_and_no_edit_is_lost() {
    let folder = Folder::of(&[]);
    folder.run(0, "hatch suite --level dove --out a; hatch suite --level dove --out a");
    folder.run(0, "hatch suite --level dove --out b --seed 1; hatch check --level dove b/calls/*");
    assert_ne!(folder.read("a/addition/two_numbers.bird"), folder.read("b/addition/two_numbers.bird"));
    folder.write("a/calls/recursion.bird", "1");
    folder.says(2, "hatch suite --level dove --out a", &["recursion.bird holds another test"]);
    assert_eq!(folder.read("a/calls/recursion.bird"), "1");
    folder.says(2, "hatch test", &["the built-in suite needs a --level"]);
}

#[test]
fn the_simplest_failure_comes_first_and_each_topic_has_a_total() {
    let said =
        stand_in(Bug::Wrong("+"), "auklet").run(1, "hatch test --against 'sh compiler' --level auklet");
    assert!(said.starts_with("addition/two_numbers.bird: wrong answer\n    --- expected\n"), "{said}");
    assert!(
        said.contains("\n  the program\n    ")
            && said.contains("    addition/sums_on_both_sides.bird: wrong answer\n")
    );
    assert!(said.contains("\naddition           0 of  2   0.00 of 10.00 points  <--\n"), "{said}");
}

#[test]
fn a_comment_that_was_prose_does_not_spoil_a_test() {
    let folder = Folder::of(&[(
        "t.bird",
        "1 (* Topic: sums *)\n(* topic: one, exit: none *)\n(* topic: *)\n(* out: 1 *)",
    )]);
    folder.says(0, "hatch test t.bird", &["1 of 1 passed"]);
}

#[test]
fn annotations_may_stand_beside_a_program() {
    let folder = Folder::of(&[("t.bird", "1 + 2"), ("t.annotations", "(* out: 4 *)\r\n")]);
    folder.says(1, "hatch test t.bird", &["-4\n"]);
    folder.says(1, "echo 4 > t.annotations; hatch test t.bird", &["bad test", "holds more than annotations"]);
}
