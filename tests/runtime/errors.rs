//! What a failing program says.

use crate::harness::{Program, exhaustion, overflow};

/// The whole report, which must be the same whatever is inlined.
fn report(source: &str) -> String {
    let [plain, optimised] = ["-O0", "-O2"].map(|level| Program::at_level(level, source).run().stderr);
    assert_eq!(plain, optimised);
    plain
}

#[test]
fn each_fault_shows_what_was_found_as_the_interpreter_does() {
    let long = format!("({}) + 1", ["1234567890"; 9].join(", "));
    let cut = format!("expected an integer, but found ({}1234567890,...", "1234567890, ".repeat(5));
    let cases = [
        ("1 + (true, {a: 2})", 1, "expected an integer, but found (true, {a: 2})"),
        (&long, 1, &cut),
        ("if 3 then 1 else 2", 2, "expected a boolean, but found 3"),
        ("false[0]", 3, "expected a tuple, but found false"),
        ("(1, 2)[0 - 1]", 4, "tuple index out of bounds: expected 0 to 1, but found -1"),
        ("(1, 2, 3)[3]", 4, "tuple index out of bounds: expected 0 to 2, but found 3"),
        ("let f = 4 in f 1", 5, "expected a closure, but found 4"),
        ("1 / 0", 6, "division by zero"),
        ("receive(fun x -> x)", 8, "expected a channel, but found <closure@0000000000000000>[0/1](?)"),
        (
            "let c = parallel(fun c -> 0) in send(c, c)",
            9,
            "expected an integer or a boolean to send, but found <channel>",
        ),
        ("receive(parallel(fun c -> 0))", 10, "the channel's other end is gone"),
        ("{a: 1}.b", 12, "expected a record with the field b, but found {a: 1}"),
        ("input()", 14, "expected an integer in range as input, but found 4611686018427387904"),
    ];
    for (source, status, headline) in cases {
        let program = Program::new(source);
        let [native, interpreted] = ["./test", "hatch interpret test.bird"]
            .map(|command| program.shell(&format!("echo 4611686018427387904 | {command}")));
        assert_eq!(native.failure(), (status, format!("error: {headline}").as_str()));
        assert!(
            native.stderr.lines().take(2).eq(interpreted.stderr.lines().take(2)),
            "{native:?}{interpreted:?}"
        );
    }
}

#[test]
fn inlined_functions_show_as_frames() {
    let source = "def inner x = x + 1 end\ndef outer x = 2 * inner x end\n3 * outer (input())";
    insta::assert_snapshot!(report(source), @r"
    error: expected an integer, but found false
      at inner (test.bird:1:15)
      at outer (test.bird:2:19)
      at main (test.bird:3:5)
    ");
}

#[test]
fn repeated_frames_are_folded() {
    let source = "def even n = if n = 0 then 1 / n else 1 + odd (n - 1) end\n\
                  def odd n = 1 + even (n - 1) end\n\
                  1 + even 1000";
    insta::assert_snapshot!(Program::at_level("-O0", source).run().stderr, @r"
    error: division by zero
      at even (test.bird:1:32)
      at odd (test.bird:2:17)
      at even (test.bird:1:43)
      ... those 2 frames repeat 499 more times
      at main (test.bird:3:5)
    ");
}

#[test]
fn stack_overflow_keeps_the_output_and_says_where() {
    let source = "def down n = (down (n + 1) * 3 + n) % 1000003 end\n1 + down (print(0))";
    let outcome = Program::new(source).shell("HATCH_STACK_LIMIT=1M ./test");
    assert_eq!((outcome.failure(), outcome.stdout.as_str()), ((11, overflow("1M").as_str()), "0\n"));
    let trace: Vec<_> = outcome.stderr.lines().skip(1).collect();
    assert!(trace[0].starts_with("  at down (test.bird:1:") && trace.len() < 10, "{trace:?}");
    assert!(trace[trace.len() - 1].contains("(test.bird:2:"), "{trace:?}");
}

#[test]
fn out_of_memory_says_where() {
    let source = "def grow xs =\n  if xs[0] < 0 then xs else grow (xs[0] + 1, xs) end\ngrow (0, 0)";
    let outcome = Program::new(source).shell("HATCH_HEAP_LIMIT=1M ./test");
    assert!(outcome.stderr.starts_with(&(exhaustion("1M") + "\n  at grow (test.bird:2:")), "{outcome:?}");
}

#[test]
fn an_error_in_a_child_says_so_and_ends_only_the_child() {
    let outcome = Program::new("let _ = parallel(fun c -> 1 + c) in 5").run();
    assert_eq!(outcome.failure(), (0, "error in a child process: expected an integer, but found <channel>"));
    assert_eq!(outcome.stdout, "5\n");
}

#[test]
fn the_interpreter_folds_and_cuts_a_trace_as_compiled_code_does() {
    let cycle = "def even n = if n = 0 then true + 1 else 1 + odd (n - 1) end
                 def odd n = 1 + even (n - 1) end
                 1 + even 100";
    let chain: String = (0..40).map(|n| format!("def f{n} x = 1 + f{} x end\n", n + 1)).collect();
    let chain = chain + "def f40 x = x + 1 end 1 + f0 true";
    for (source, shortening) in [(cycle, "those 2 frames repeat 49 more times"), (&chain, "12 more frames")] {
        let program = Program::at_level("-O0", source);
        let report = program.run().stderr;
        assert!(report.contains(shortening), "{report}");
        assert_eq!(program.shell("hatch interpret test.bird").stderr, report);
    }
}

#[test]
#[ignore = "needs qemu-user"]
fn stack_overflow_is_reported_under_qemu() {
    let program = Program::new("def down n = (down (n + 1) * 3 + n) % 1000003 end 1 + down (print(0))");
    let outcome = program.shell("HATCH_STACK_LIMIT=1M qemu-x86_64 ./test");
    assert_eq!((outcome.failure(), outcome.stdout.as_str()), ((11, overflow("1M").as_str()), "0\n"));
}
