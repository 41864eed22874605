//! Standard input and output, at their best and their worst.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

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
    for script in [
        "./test >/dev/full",
        "./test >&-",
        "ulimit -f 1; ./test >file",
        "./test 1<test.bird",
        "hatch interpret test.bird 1<test.bird",
    ] {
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

const SUM: &str = "def sum a = let x = input() in if isint(x) then sum (a + x) else a end sum 0";

/// Long enough for a command to find its stream not ready. Were it too short, a test would still pass.
const DELAY: Duration = Duration::from_millis(400);

/// Our end, and one for a command that does not block.
fn connection() -> (UnixStream, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    (ours, theirs)
}

#[test]
fn an_input_that_does_not_block_is_waited_for() {
    let program = Program::new(SUM);
    let calls = [
        "./test",
        "hatch run test.bird",
        "hatch interpret test.bird",
        "hatch interpret --schedule-seed=1 test.bird",
    ];
    let cases = calls.map(|call| (call, "1 2 3", "0 100\n")).into_iter().chain([(
        "hatch repl",
        "1 + 2 + 3",
        "0 + 100\n",
    )]);
    let started = Vec::from_iter(cases.map(|(call, early, late)| {
        let (mut ours, theirs) = connection();
        ours.write_all(early.as_bytes()).unwrap();
        (
            program.command(call).stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).spawn().unwrap(),
            ours,
            late,
        )
    }));
    sleep(DELAY);
    for (child, mut ours, late) in started {
        ours.write_all(late.as_bytes()).unwrap();
        drop(ours);
        assert_eq!(child.wait_with_output().unwrap().stdout, b"133\n");
    }
}

#[test]
fn an_output_that_does_not_block_is_waited_for() {
    let c = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime/foreign.c");
    let setup = format!(
        "echo 'extern say(x); say(1);' >c.ks; cc -fno-builtin -c '{c}'; hatch c.ks --link foreign.o -o c
         echo ghost >bad.bird; echo '1 / 0' >fails.bird; mkdir suite; echo '1 (* out: 1 *)' >suite/a.bird"
    );
    let program = Program::built_by(&setup, "a.bird", "(1, 2)");
    let calls = [
        "./c",
        "hatch run a.bird",
        "hatch interpret a.bird",
        "hatch interpret fails.bird",
        "hatch parallelism --run a.bird",
        "hatch repl <a.bird",
        "hatch repl <bad.bird",
        "hatch --emit=asm a.bird",
        "hatch check bad.bird",
        "hatch test --interpret suite",
        "hatch --help",
        "hatch --wrong",
    ];
    let started = calls.map(|call| {
        let (ours, mut theirs) = connection();
        let filled = std::iter::from_fn(|| theirs.write(&[0; 4096]).ok()).sum::<usize>();
        (
            call,
            program.command(&format!("{call} 2>&1")).stdout(OwnedFd::from(theirs)).spawn().unwrap(),
            ours,
            filled,
        )
    });
    sleep(2 * DELAY);
    for (call, mut child, mut ours, filled) in started {
        let mut written = Vec::new();
        ours.read_to_end(&mut written).unwrap();
        let usual = program.shell(&format!("{call} 2>&1"));
        // A report of `hatch test` has times in it.
        let words = |text: &str| text.replace(|it: char| it.is_ascii_digit() && call.contains("test"), "");
        assert_eq!(words(&String::from_utf8_lossy(&written[filled..])), words(&usual.stdout), "{call}");
        assert_eq!(child.wait().unwrap().code(), Some(usual.status), "{call}");
    }
}

#[test]
fn an_input_that_cannot_be_read_is_an_error_and_a_closed_one_is_empty() {
    let program = Program::new(SUM);
    for call in ["./test", "hatch run test.bird", "hatch interpret test.bird"] {
        for input in ["<.", "0>file"] {
            let message = "error: expected an integer in range as input, but the input could not be read";
            assert_eq!(program.shell(&format!("{call} {input}")).failure(), (14, message), "{call} {input}");
        }
        assert_eq!(program.shell(&format!("{call} <&-")).success(), "0\n");
    }
    let outcome = program.shell("hatch repl <.");
    assert!(
        outcome.status == 1 && outcome.stderr.starts_with("error: cannot read standard input: "),
        "{outcome:?}"
    );
}
