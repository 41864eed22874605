//! Kaleidoscope programs that call C.

use crate::harness::Program;

/// `source` is linked with `foreign.c`, by way of what `package` makes of `foreign.o`.
fn linked_as(package: &str, flags: &str, source: &str) -> Program {
    let c = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime/foreign.c");
    let script = format!("cc -fPIC -fno-builtin -c '{c}' && {package} && hatch test.ks {flags} -o test");
    Program::built_by(&script, "test.ks", source)
}

fn linked(source: &str) -> Program {
    linked_as("true", "--link foreign.o", source)
}

#[test]
fn arguments_beyond_the_registers_go_on_an_aligned_stack() {
    let source =
        "extern nine(a b c d e f g h i); extern twelve(a b c d e f g h i j k l); extern misalignment();
                  def across(x) x + nine(1, 2, 3, 4, 5, 6, 7, 8, x) + x + misalignment();
                  across(9); twelve(1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2);";
    for level in ["-O0", "-O2"] {
        let program = linked_as("true", &format!("--link foreign.o {level}"), source);
        assert_eq!(program.run().success(), "123456807.000000\n123456789012.000000\n");
    }
}

#[test]
fn output_is_in_order_and_exit_handlers_run() {
    let source = "extern printd(x); extern say(x); extern shout(x); extern farewell();
                  farewell() + printd(1) + say(2) + printd(3) + shout(4) + say(5);";
    let expected = "1.000000\nsaid 2\n3.000000\nshouted 4\nsaid 5\n11.000000\nfarewell\n";
    assert_eq!(linked(source).run().success(), expected);
}

#[test]
fn a_linked_function_with_a_name_of_libm_keeps_its_effects() {
    let source = "extern floor(x); def first(a b) a; first(floor(1.5), floor(1.5));";
    assert_eq!(linked(source).run().success(), "floor 1.5\nfloor 1.5\n10.000000\n");
}

#[test]
fn archives_and_shared_libraries_link_and_come_before_libm() {
    let source = "extern cos(a b); extern sqrt(x); extern globals(); cos(sqrt(4), globals());";
    for (package, flags) in
        [("ar rc lib.a foreign.o", "--link lib.a"), ("cc -shared foreign.o -o lib.so", "--link lib.so")]
    {
        assert_eq!(linked_as(package, flags, source).run().success(), "5.000000\n");
    }
}

#[test]
fn failures_are_still_reported() {
    let overflow = linked("extern say(x); def down(x) 1 + down(x); say(1) + down(0);");
    let outcome = overflow.shell("HATCH_STACK_LIMIT=1M ./test");
    assert_eq!(
        (outcome.failure(), &outcome.stdout[..]),
        ((1, crate::harness::overflow("1M").as_str()), "said 1\n")
    );

    let outcome = linked("extern crash();\ncrash();").run();
    let report = "error: segmentation fault in a C function, which touched 0x8\n  at main (test.ks:2:1)\n";
    assert_eq!((outcome.status, &outcome.stderr[..]), (139, report));

    let endless = linked("extern say(x); for i = 0, 1 in say(i);");
    assert_eq!(endless.shell("./test | head -n 1").success(), "said 0\n");
}

#[test]
fn what_cannot_be_linked_is_explained() {
    let folder = Program::built_by("true", "test.ks", "extern nowhere(x);\nif 0 then nowhere(1) else 2;");
    for command in ["test.ks -o test", "run test.ks", "interpret test.ks"] {
        let outcome = folder.shell(&format!("hatch {command} --error-format=short"));
        assert_eq!(outcome.failure(), (1, "test.ks:1:8: error: undefined function `nowhere`"));
    }
    let outcome = folder.shell("hatch run test.ks --link test.ks");
    assert!(outcome.stderr.starts_with("error: cannot link test.ks: it is not an object"), "{outcome:?}");
}

#[test]
fn a_program_that_calls_no_c_needs_only_ld() {
    let script = "mkdir bin && ln -s \"$(command -v ld)\" \"$(command -v hatch)\" bin && PATH=$PWD/bin hatch test.ks -o test";
    let program = Program::built_by(script, "test.ks", "extern sin(x); extern printd(x); printd(1);");
    assert_eq!(program.run().success(), "1.000000\n0.000000\n");
}
