//! Standard input and output, at their best and their worst.

use crate::harness::Program;

const ENDLESS: &str = "def count n = count (print(n) + 1) end count 1";

#[test]
fn partial_applications_print_their_arguments_in_order() {
    let program = Program::new(
        "def four a b c d = a end
         def feed fs x = (fs[0]) x end
         let box = (four 1, 0) in
         let _ = box[0] := feed box (2, 3) in
         let _ = box[0] := feed box box in
         box",
    );
    assert_eq!(program.run().success(), "(<closure@0000000000000000>[3/4](1, (2, 3), ..., ?), 0)\n");
}

#[test]
fn input_reads_tokens_across_buffers() {
    let program = Program::new(
        "def sum total = let n = input() in if isint(n) then sum (total + n) else (total, input()) end sum 0",
    );
    let printed = program.shell(r"{ seq 100000; printf '\t+007\r\n-4'; } | ./test").success();
    assert_eq!(printed, "(5000050003, false)\n");
}

#[test]
fn a_reader_that_has_gone_ends_the_program_quietly() {
    let printed =
        Program::new(ENDLESS).shell("{ ./test; echo $? >status; } | head -n 1; cat status").success();
    assert_eq!(printed, "1\n0\n");
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let program = Program::new(ENDLESS);
    for script in ["./test >/dev/full", "./test >&-", "ulimit -f 1; ./test >file"] {
        assert_eq!(
            program.shell(script).failure(),
            (15, "error: the output could not be written"),
            "{script}"
        );
    }
    assert_eq!(Program::new("1").shell("./test >/dev/full").status, 15);
}

#[test]
#[ignore = "needs script, from util-linux"]
fn a_terminal_gets_each_line_at_once() {
    // The log is not buffered, so it shows whether the first line was written before the collections.
    let program = Program::new("let n = input() in let _ = print(1) in (n, n)");
    let printed = program.shell("script -qec 'HATCH_GC=stress,log ./test </dev/null' /dev/null").success();
    assert!(printed.starts_with("1\r\ngc: "), "{printed}");
}
