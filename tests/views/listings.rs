//! The graphs for Graphviz, and `--function`.

use std::collections::BTreeMap;

use crate::folder::Folder;
use crate::program_from;

const JAVA: &str = r#"
class Main { public static void main(String[] args) { System.out.println(new Greeter().greet(3)); } }
class Greeter {
    public int greet(int n) { while (0 < n) { System.out.println("\"]; &lt; \\N"); n = n - 1; } return n; }
}"#;

#[test]
fn a_function_can_be_picked_out_of_every_stage() {
    let folder = Folder::new()
        .with("two.bird", "def wanted x = x + 1 end\ndef other y = y * 2 end\nwanted (other (input()))");
    for stage in ["ast", "anf", "ir", "asm", "dag", "cfg", "interference"] {
        let emit = format!("hatch -O0 two.bird --emit={stage}");
        assert!(folder.output_of(&emit).contains("other"), "{stage}");
        let narrowed = folder.output_of(&format!("{emit} --function wanted"));
        assert!(narrowed.contains("wanted") && !narrowed.contains("other"), "{narrowed}");
    }
    folder.output_of("hatch two.bird --emit=html --function wanted -o page.html");
    assert_eq!(folder.read("page.html").matches("\"symbol\":").count(), 1);
    folder.fails("hatch two.bird --emit=asm --function wanted", 1, "inlined or removed `wanted`");
    folder.fails("hatch two.bird --function wanted", 2, "--emit");
}

#[test]
fn every_stage_answers_an_unknown_name_with_the_same_functions() {
    let folder = Folder::new()
        .with("a.bird", "def greet x = x + 1 end greet (input())")
        .with("a.java", JAVA)
        .with("a.ks", "def greet(x) x + 1; greet(2);");
    for (file, names) in
        [("a.bird", "greet, main"), ("a.java", "Greeter.greet, Main.main"), ("a.ks", "greet, main")]
    {
        for stage in ["ast", "anf", "ir", "asm", "dag", "cfg", "interference", "html"] {
            let call = format!("hatch {file} --emit={stage} --function absent");
            folder.fails(&call, 1, &format!("there is no function `absent`; the program has: {names}\n"));
        }
    }
}

#[test]
fn every_language_names_its_functions() {
    let folder = Folder::new().with("a.java", JAVA).with("a.ks", "def greet(x) x + 1; greet(2);");
    for call in ["a.java --function greet", "a.java --function Greeter.greet", "a.ks --function greet"] {
        for stage in ["ast", "ir"] {
            let listing = folder.output_of(&format!("hatch -O0 --emit={stage} {call}"));
            assert!(listing.contains("greet") && !listing.contains("main"), "{listing}");
        }
    }
}

#[test]
fn the_control_flow_graph_has_the_blocks_and_edges_of_the_ir() {
    insta::assert_snapshot!(
        program_from("docs/tour.md", "size.bird").output_of("hatch --emit=cfg -O1 --function size size.bird")
    );
}

#[test]
fn values_that_interfere_differ_in_register_and_colour() {
    let graph = Folder::new()
        .with("queens.java", include_str!("../../examples/queens.java"))
        .output_of("hatch --emit=interference queens.java");
    let homes: BTreeMap<&str, (&str, &str)> = (graph.lines())
        .filter_map(|line| Some((line.split_once(" [")?.0, line.split_once("\\n")?.1.split_once('"')?)))
        .collect();
    let edges: Vec<_> = graph.lines().filter_map(|line| line.split_once(" -- ")).collect();
    assert!(edges.len() > 20);
    for (a, b) in edges {
        assert!(homes[a].0 != homes[b].0 && homes[a].1 != homes[b].1, "{a} and {b}");
    }
}

#[test]
#[ignore = "needs graphviz"]
fn graphviz_draws_the_graphs_and_strings_stay_text() {
    let folder = Folder::new().with("a.java", JAVA);
    let picture = folder.output_of("hatch --emit=cfg a.java | dot -Tsvg");
    assert!(picture.contains(r"&quot;\&quot;]; &amp;lt; \\N"), "{picture}");
    assert!(folder.output_of("hatch --emit=interference -O0 a.java | dot -Tsvg").contains(">rax<"));
}
