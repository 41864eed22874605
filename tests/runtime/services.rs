//! The services that Bird does not use, called from assembly that keeps to the runtime's contract by hand.

use crate::harness::Program;

const BUILD: &str =
    "hatch --emit=runtime -o runtime.o && nasm -f elf64 test.s && ld test.o runtime.o -o test";

#[test]
#[ignore = "needs nasm"]
fn strings_arrays_and_doubles() {
    let program = Program::built_by(BUILD, "test.s", include_str!("services.s"));
    for options in ["", "stress,verify"] {
        let outcome = program.shell(&format!("HATCH_GC={options} ./test -2147483648 'two words'"));
        let expected =
            "-2147483648two wordsnull\n-2147483648\n0\ntruefalse\n3.141593\n-0.000000\n-inf\nnan\nA\0\n";
        assert_eq!(outcome.stdout, expected);
        assert_eq!(outcome.failure(), (1, "error: expected the digits of an int, but found two words"));
    }
}
