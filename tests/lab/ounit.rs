//! A student's own tests, from their OUnit list.

use crate::folder::Folder;

const LIST: &str = r#"
open TestUtils;; (* test_success "gone.bird" "*)"; (* nested '"' *) *)
let test_success file = TestUtils.test_success file and quote = '"';;
let all_tests = [
  test_success "test_code/sum.bird" "3\n\
                                     \052\n";
  test_success ("test_code/" ^ "sum.bird") {|3
4|};
  test_success "test_code/closure.bird" "<closure@00000000004011d0>[0/1](?)";
  test_runtime_failure "test_code/bool.bird" 1;
  test_runtime_failure "test_code/sum.bird" 0;
  test_compile_failure "test_code/ghosts.bird" "Unbound variable y.\nUnbound variable x.";
  test_compile_failure "test_code/broken.bird" "Parse failure at line 1";
];;
"#;

fn repository(list: &str) -> Folder {
    Folder::of(&[
        ("src/tests/tests.ml", list),
        ("test_code/sum.bird", "print(3) + 1"),
        ("test_code/closure.bird", "def f x = x end f"),
        ("test_code/bool.bird", "print(3) + true"),
        ("test_code/ghosts.bird", "x + y"),
        ("test_code/broken.bird", "let"),
        ("tests", "a program"),
    ])
}

#[test]
fn the_list_is_read_as_ocaml_reads_it() {
    let folder = repository(
        &LIST
            .replace("TestUtils.test_success file", "run file")
            .replace('\n', "\r\n")
            .replace("3\r\n4", "3\n4"),
    );
    folder.says(0, "hatch test src/tests/tests.ml", &["7 of 7 passed"]);
    folder.says(0, "cd src/tests; hatch test tests.ml --against 'hatch -O0'", &["7 of 7 passed"]);
    folder.says(2, "hatch test tests", &["src/tests/tests.ml"]);
}

#[test]
fn a_wrong_expectation_is_shown() {
    let list = r#"[
        test_success "test_code/sum.bird" "4";
        test_runtime_failure "test_code/bool.bird" 2;
        test_compile_failure "test_code/ghosts.bird" "Unbound variable z.";
        test_success "test_code/gone.bird" "1";
        test_success "test_code/sum.bird" (string_of_int 4);
        test_runtime_failure "test_code/bool.bird" (1 + 1);
        test_runtime_failure "test_code/sum.bird" 7]"#;
    let texts = [
        "test_code/sum.bird: wrong answer",
        "it should exit with 2, but it exited with 1",
        "they lack `Unbound variable z.`",
        "test_code/gone.bird: bad test",
        "tests.ml:6: bad test",
        "tests.ml:7: bad test",
        "  listed at src/tests/tests.ml:3\n",
        "inconclusive: 1",
    ];
    repository(list).says(1, "hatch test src/tests/tests.ml", &texts);
}
