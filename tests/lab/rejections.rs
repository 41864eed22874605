//! What counts as another compiler's rejection of a program, and what as its crash.

use crate::folder::Folder;

const TEST: &str = "hatch test t --against 'sh compiler'";

/// Its compiler is Hatch, but runs the script `on_error` for the program that has a mistake.
fn checker(on_error: &str) -> Folder {
    Folder::of(&[
        ("compiler", r#"grep -q ghost "$1" && exec sh on_error; exec hatch "$1""#),
        ("on_error", on_error),
        ("t/good.bird", "5\n(* out: 5 *)"),
        ("t/bad.bird", "ghost\n(* error: ghost *)"),
    ])
}

const NULL_POINTER: &str = r#"echo 'Exception in thread "main" java.lang.NullPointerException' >&2; exit 1"#;
const UNDEFINED: &str = "echo 'int ghost(); int main() { ghost(); }' | cc -x c - -o output/hcase.run";

#[test]
fn a_crash_or_a_failed_link_earns_nothing() {
    let key_error =
        r#"printf 'Traceback (most recent call last):\n  File "c.py"\nKeyError: 0\n' >&2; exit 1"#;
    for (script, result) in
        [(NULL_POINTER, "compiler crash"), (key_error, "compiler crash"), (UNDEFINED, "failed link")]
    {
        for rejects in ["", "--rejects '(?i)error|exception'"] {
            let result = format!("t/bad.bird: {result}");
            checker(script).says(1, &format!("mkdir output; {TEST} {rejects}"), &[&result, "1 of 2 passed"]);
        }
    }
}

#[test]
fn a_checkers_own_exception_is_a_rejection() {
    let script = NULL_POINTER.replace("java.lang.NullPointerException", "check.UnboundException: ghost");
    checker(&script).says(0, TEST, &["2 of 2 passed"]);
}

#[test]
fn a_message_in_place_of_the_assembly_is_a_rejection() {
    checker("mkdir -p output; echo 'Type error' >output/hcase.s; exit 1").says(0, TEST, &["2 of 2 passed"]);
    checker("mkdir -p output; echo 'main:' >output/hcase.s; exit 1").says(1, TEST, &["failed link"]);
}

#[test]
fn a_course_can_say_what_its_rejections_print() {
    let test = format!("{TEST} --rejects '^Type error'");
    for status in [0, 1, 2] {
        checker(&format!("echo Checking; echo Type error; exit {status}")).says(0, &test, &["2 of 2 passed"]);
    }
    checker(&format!("echo Type error; {UNDEFINED}")).says(0, &test, &["2 of 2 passed"]);
    checker("echo Oops; exit 1").says(1, &test, &["compiler crash", "nothing that --rejects matches"]);
    checker(NULL_POINTER).says(0, &format!("{TEST} --rejects NullPointerException"), &["2 of 2 passed"]);
    checker("").says(1, "hatch test t --against 'echo Type error' --rejects Type", &["0 of 2 passed"]);
    checker("").says(2, &format!("{TEST} --rejects 'a*'"), &["even if nothing is printed"]);
    checker("").says(2, &format!("{TEST} --rejects '('"), &["invalid value"]);
}
