//! Compilers with one planted bug each. The built-in suite must lay it at the right topic's door, and `hatch fuzz` must
//! report it once or twice. `HATCH_SEED=7` makes a different run.
//!
//! Each takes some 400 builds, so most are left to `.ci/run`.

use crate::folder::Folder;
use crate::stand_in::{Bug, stand_in};

/// The points lost in each topic, of those that it has.
fn losses(folder: &Folder, levels: &str) -> Vec<(String, f64, f64)> {
    let said = folder
        .run(1, &format!("hatch test --against 'sh compiler' --level {levels} --seed ${{HATCH_SEED:-0}}"));
    let row = |line: &str| {
        let (topic, numbers) = line.split_once("  ")?;
        let [_, "of", _, score, "of", most, "points", ..] = Vec::from_iter(numbers.split_whitespace())[..]
        else {
            return None;
        };
        let (score, most): (f64, f64) = (score.parse().ok()?, most.parse().ok()?);
        Some((topic.to_owned(), most - score, most))
    };
    said.lines().filter_map(row).collect()
}

fn is_marked_fairly(folder: &Folder, levels: &str, topic: &str) {
    let (own, others): (Vec<_>, Vec<_>) =
        losses(folder, levels).into_iter().partition(|(name, ..)| name == topic);
    let (_, lost, most) = own[0];
    let elsewhere: f64 = others.iter().map(|(_, lost, _)| lost).sum();
    println!("{levels}, {topic}: lost {lost:.1} of {most:.1}, and {elsewhere:.1} elsewhere");
    assert!(
        others.iter().all(|(_, other_lost, other_most)| other_lost / other_most < lost / most),
        "{others:?}"
    );
    assert!(elsewhere <= 10.0, "{others:?}");
    assert!(levels != "falcon" || lost + elsewhere <= 15.0);
}

/// A report names `cause`. The first comes within 80 builds, and is saved as a short program that the compiler can be given as it is.
fn is_reported_once_or_twice(folder: &Folder, bug: Bug, levels: &str, cause: &str) {
    let cases = "--seed ${HATCH_SEED:-0} --cases ${HATCH_CASES:-55}";
    let said = folder.run(1, &format!("hatch fuzz --against 'sh compiler' --level {levels} {cases}"));
    println!("{said}");
    let headings = Vec::from_iter(said.lines().filter(|line| line.contains(" (found by build ")));
    assert!(matches!(headings.len(), 1 | 2) && headings.iter().any(|heading| heading.starts_with(cause)));
    assert!(headings[0].rsplit([' ', ')']).nth(1).unwrap().parse::<u32>().unwrap() <= 80);

    let command = said.lines().find_map(|line| line.strip_prefix("  rerun: ")).unwrap();
    let path = command.split(' ').nth(2).unwrap();
    assert!(folder.read(path).lines().count() <= 5 && !folder.read(path).contains("(*"));
    folder.says(1, command, &["0 of 1 passed"]);
    folder.says(0, &format!("hatch test {path}"), &["1 of 1 passed"]);
    if !matches!(bug, Bug::DigitInName | Bug::RegisterName) {
        assert_eq!(folder.read(&path.replace(".bird", ".s")), format!("; {bug:?}\n"));
    }
}

macro_rules! planted {
    ($($(#[$slow:meta])? $name:ident: $bug:expr, $levels:literal, $topic:literal, $cause:literal;)*) => {
        $(#[test] $(#[$slow])? fn $name() {
            use Bug::*;
            let folder = stand_in($bug, $levels);
            is_marked_fairly(&folder, $levels, $topic);
            is_reported_once_or_twice(&folder, $bug, $levels, $cause);
        })*
    };
}

planted! {
    shadowing_in_the_first_lab: Shadowing, "auklet", "scope", "a name rebound from itself";
    #[ignore = "slow"] a_wrong_before: Wrong("before"), "auklet", "after and before", "`before`";
    a_nested_else: NestedElse, "bluebird", "if", "`if`";
    #[ignore = "slow"] isbool_of_false: IsBoolOfFalse, "bluebird", "isbool", "`isbool`";
    #[ignore = "slow"] print_gives_zero: PrintGivesZero, "cardinal", "print", "`print`";
    an_unchecked_condition: ConditionCheck, "cardinal", "the check for a boolean", "the check for a boolean, with `if`";
    a_seventh_argument: SeventhArgument, "dove", "calls", "a call with several arguments";
    #[ignore = "slow"] a_register_as_a_name: RegisterName, "dove", "names", "the choice of a name";
    #[ignore = "slow"] a_missing_bounds_check: BoundsCheck, "eagle", "the check of bounds", "the check of an index's bounds";
    #[ignore = "slow"] shadowing: Shadowing, "falcon", "scope", "a name rebound from itself";
    a_digit_in_a_name: DigitInName, "falcon", "names", "a digit in a name";
    no_compile_time_checks: NoCompileTimeChecks, "falcon", "compile-time errors", "compile-time errors";
    #[ignore = "slow"] a_def_that_hides_a_parameter: DefOverParameter, "falcon", "scope of functions", "a variable named like a `def`";
    #[ignore = "slow"] argument_order: ArgumentOrder, "falcon", "order of evaluation", "the order of evaluation";
    #[ignore = "slow"] a_missing_tag_check: TagCheck, "falcon", "the check for an integer", "the check for an integer, with `>`";
    #[ignore = "slow"] a_closure_taken_for_a_tuple: ClosureAsTuple, "falcon", "the check for a tuple", "the check for a tuple";
    #[ignore = "slow"] a_missing_closure_check: ClosureCheck, "falcon", "the check for a closure", "the check for a closure";
    #[ignore = "slow"] a_wide_constant: WideConstant, "falcon", "wide integers", "a wide constant";
    #[ignore = "slow"] multiplication_overflow: Multiplication, "falcon", "multiplication", "`*`";
    #[ignore = "slow"] partial_application: PartialApplication, "falcon", "partial application", "partial application";
    #[ignore = "slow"] a_short_circuit: ShortCircuit, "falcon", "and", "`&&`, with `print`";
    #[ignore = "slow"] less_or_equal: LessOrEqual, "falcon", "less than", "`<`";
    #[ignore = "slow"] a_wrong_plus: Wrong("+"), "falcon", "addition", "`+`";
    #[ignore = "slow"] a_wrong_minus: Wrong("-"), "falcon", "subtraction", "`-`";
    #[ignore = "slow"] a_wrong_equals: Wrong("="), "falcon", "equality", "`=`";
    #[ignore = "slow"] an_overwritten_temporary: Temporary("-"), "falcon", "subtraction", "`-`";
    #[ignore = "slow"] a_nested_capture: NestedCapture, "finch", "captured variables", "`fun`";
    #[ignore = "slow"] a_store_gives_its_tuple: StoreGivesTuple, "gull", "mutation", "`:=`";
    no_collector: NoCollector, "gull", "garbage collection", "garbage collection";
    #[ignore = "slow"] a_lost_tail_call: LostTailCall, "hoopoe", "tail calls take no stack", "tail calls that must take no stack";
    an_unflushed_fork: UnflushedFork, "lorikeet", "forking", "printing around a fork";
    #[ignore = "slow"] a_boolean_lost_in_a_channel: BooleanChannel, "lorikeet", "channels", "booleans through channels";
    #[ignore = "slow"] send_gives_zero: SendGivesZero, "lorikeet", "channels", "`send`";
}

#[test]
fn each_operator_is_tested_inside_itself() {
    for operator in ["+", "*", "<", ">", "=", "&&", "||"] {
        stand_in(Bug::Temporary(operator), "bluebird")
            .run(1, "hatch test --against 'sh compiler' --level bluebird");
    }
}

#[test]
#[ignore = "slow"]
fn a_bug_that_shows_under_many_operators_gets_few_reports() {
    is_reported_once_or_twice(&stand_in(Bug::Alignment, "falcon"), Bug::Alignment, "falcon", "`print`");
}

#[test]
fn reduction_leaves_no_child_waiting() {
    let folder = stand_in(Bug::ChildReceives, "lorikeet");
    folder.run(1, "hatch fuzz --against 'sh compiler' --level lorikeet --seed 1 --cases 5");
    assert_eq!(folder.run(0, "grep -L send fuzz-out/*.bird || :"), "");
}

#[test]
#[ignore = "slow"]
fn the_other_operators_cost_little_too() {
    #[rustfmt::skip]
    let topics = [
        ("*", "multiplication"), ("after", "after and before"), ("before", "after and before"), ("<", "less than"),
        (">", "greater than"), ("&&", "and"), ("||", "or"), ("isint", "isint"), ("isbool", "isbool"), ("istuple", "istuple"),
    ];
    for (operator, topic) in topics {
        is_marked_fairly(&stand_in(Bug::Wrong(operator), "falcon"), "falcon", topic);
    }
}
