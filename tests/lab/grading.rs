//! Marks, reports, and the autograder in `docs/instructors.md`.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::page::Page;

const TESTS: [(&str, &str); 3] = [
    ("source/tests/=sum.bird", "1 + 2\n(* points: 2.5 *)\n(* out: 3 *)"),
    ("source/tests/pair.bird", "(1, 2)\n(* hidden *)\n(* level: eagle *)"),
    ("source/tests/store.bird", "1\n(* level: gull *)"),
];

#[test]
fn a_class_is_graded_and_its_output_stays_text() {
    let folder = Folder::of(&TESTS);
    folder.write("good/compiler", r#"hatch "$1""#);
    folder.write("bad/compiler", r#"printf '=1+1,"<b>&]]>\033[2J\000'; exit 1"#);
    folder.says(
        1,
        "cd source/tests; hatch test *.bird --level falcon --against 'sh compiler' \
         --dir ../../good --dir ../../bad --dir ../../absent \
         --report csv=../../marks.csv --report junit=../../marks.xml --report 'gradescope={dir}/marks.json'",
        &["good: 2 of 2 passed, 3.5 of 3.5 points", "bad: 0 of 2 passed (rejected: 2), 0 of", "(not run: 2)"],
    );
    let output = r#"=1+1,"<b>&]]>\u{1b}[2J\u{0}"#;
    let rows = csv::Reader::from_path(folder.path("marks.csv")).unwrap().into_records();
    let rows = Vec::from_iter(rows.map(Result::unwrap));
    assert_eq!(rows.len(), 6);
    assert_eq!(rows[1], vec!["../../good", "pair.bird", "passed", "1", "1", "eagle", "true", "", ""]);
    assert_eq!(
        rows[2],
        vec!["../../bad", "'=sum.bird", "rejected", "0", "2.5", "", "false", &format!("'{output}"), ""]
    );

    let xml = folder.read("marks.xml");
    assert!(xml.contains(r#"tests="6""#) && xml.contains("&lt;b&gt;&amp;]]&gt;"), "{xml}");

    let marks: Value = serde_json::from_str(&folder.read("bad/marks.json")).unwrap();
    let expected = json!({
        "name": "pair.bird", "score": 0.0, "max_score": 1.0, "status": "failed", "visibility": "hidden",
        "output": format!("rejected\n    {output}\n  the program\n    (1, 2)"), "output_format": "text",
    });
    assert_eq!(marks["tests"][1], expected);
}

#[test]
fn a_class_gets_a_gradebook_and_a_page() {
    let folder = Folder::of(&[
        ("t/a.bird", "1 < 2\n(* topic: <i>order *)\n(* points: 0.1 *)"),
        ("t/b.bird", "2\n(* topic: <i>order *)\n(* points: 0.2 *)"),
        ("t/c.bird", "3"),
        ("good/compiler", r#"hatch "$1""#),
        ("=<b>/compiler", r#"grep '<' "$1" && { echo '</pre><script>'; exit 1; }; hatch "$1""#),
    ]);
    let test = "hatch test t --against 'sh compiler' --dir good --dir '=<b>' --dir absent";
    folder.run(1, &format!("{test} --report gradebook=book.csv --report html=page.html"));
    let book = "\u{feff}student,score,max_score,percent,passed,tests,note,<i>order,no topic\n\
        good,1.3,1.3,100,3,3,,0.3,1\n'=<b>,1.2,1.3,92.31,2,3,,0.2,1\nabsent,0,1.3,0,0,3,not run: 3,0,0\n";
    assert_eq!(folder.read("book.csv"), book);
    let page = folder.read("page.html");
    for text in [
        "the median 92.3%",
        "&lt;i&gt;order: 1 of 2 passed",
        "<pre>1 &lt; 2</pre>",
        "&lt;/pre&gt;&lt;script&gt;",
    ] {
        assert!(page.contains(text), "{text}: {page}");
    }
    assert!(!page.contains("<script") && !page.contains("<i>"));
}

#[test]
fn a_report_that_cannot_be_written_costs_no_other_and_no_test() {
    let folder = Folder::of(&[("t.bird", "1\n(* out: 1 *)"), ("a.csv", ""), ("b/x", ""), ("c/x", "")]);
    folder.says(
        1,
        "ln -s ../t.bird b/marks; hatch test t.bird --against hatch --dir a.csv --dir b --dir c --report 'csv={dir}/marks'",
        &["cannot make the folder a.csv", "would overwrite the source b/marks"],
    );
    assert_eq!(folder.read("t.bird"), "1\n(* out: 1 *)");
    assert!(folder.read("c/marks").contains("c,t.bird,passed"));
}

#[test]
fn a_bad_test_stays_hidden_and_keeps_its_points() {
    let folder = Folder::of(&[
        ("a.bird", "1\n(* exit: many *)\n(* hidden *)\n(* points: 5 *)"),
        ("b.bird", "1\n(* hidden: true *)"),
    ]);
    folder.run(1, "hatch test a.bird b.bird --report csv=marks");
    folder.says(0, "cat marks", &["a.bird,bad test,0,5,,true,", "b.bird,bad test,0,1,,true,"]);
}

#[test]
fn a_report_can_share_standard_output() {
    let folder = Folder::of(&[("t.bird", "1\n(* out: 2 *)")]);
    let test = "hatch test t.bird --report csv=stdout";
    let piped = folder.run(1, &format!("ln -s /proc/self/fd/1 stdout; {test}"));
    folder.run(1, &format!("{test} >saved"));
    assert_eq!(folder.read("saved"), piped);
}

#[test]
fn the_manuals_autograder_marks_a_submission_whether_or_not_it_builds() {
    let folder = Folder::of(&TESTS);
    folder.write("run_autograder", Page::read("docs/instructors.md").file("run_autograder"));
    folder.write("bin/make", "#!/bin/sh\nexec sh Makefile");
    let scores = |makefile| {
        folder.write("submission/Makefile", makefile);
        folder.run(0, "chmod +x bin/make; AUTOGRADER=$PWD sh run_autograder");
        let results: Value = serde_json::from_str(&folder.read("results/results.json")).unwrap();
        let scores = results["tests"].as_array().unwrap().iter().map(|test| test["score"].as_f64().unwrap());
        let scores = Vec::from_iter(scores);
        let (built_in, own) = scores.split_at(scores.len() - 2);
        [built_in.iter().sum::<f64>().round(), own[0], own[1]]
    };
    assert_eq!(scores(r#"ln -s "$(command -v hatch)" hatch"#), [100.0, 2.5, 1.0]);
    assert_eq!(scores("seq 500; echo 'Error: Unbound value x' >&2; exit 2"), [0.0; 3]);
    let results: Value = serde_json::from_str(&folder.read("results/results.json")).unwrap();
    assert!(results["output"].as_str().unwrap().ends_with("500\nError: Unbound value x"), "{results}");
}

#[test]
fn a_compiler_that_is_never_built_is_reported_once_and_in_time() {
    let folder = Folder::of(&TESTS);
    let test = "timeout 50 hatch test source --against ./hatch --setup 'echo compiling; sleep 60' --time 1";
    let said = folder.run(1, test);
    assert!(said.contains("out of time\n    compiling\n") && said.contains("(not run: 3)"), "{said}");
    assert_eq!(said.matches("was not built").count(), 1);
}

#[test]
fn a_csv_says_that_it_is_utf8() {
    let folder = Folder::of(&[("José.bird", "1")]);
    folder.run(0, "hatch test José.bird --report csv=marks.csv");
    let marks = folder.read("marks.csv");
    assert!(marks.starts_with("\u{feff}compiler,") && marks.contains("José"));
}
