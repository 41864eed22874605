//! The front end of MiniJava+: what a student sees when a program is rejected or fails, the corners of its
//! three stages, and input that is deep, long or senseless.

use hatch::anf::Source;
use hatch::front::{ErrorFormat, minijava, render};
use hatch::lab::run::{Given, Outcome, interpret};
use insta::assert_snapshot;
use proptest::prelude::*;

/// A program whose `main` is `body`, which starts on line 2.
fn main_of(body: &str) -> String {
    format!("class Main {{ public static void main(String[] args) {{\n{body}\n}} }}\n")
}

/// Nothing, if `text` is accepted.
fn rendered(text: &str, format: ErrorFormat) -> String {
    let source = Source::new("test.java", text);
    render(&minijava::check(&source).err().unwrap_or_default(), &source, format, false)
}

fn human(programs: &[String]) -> String {
    programs.iter().map(|text| rendered(text, ErrorFormat::Human)).collect()
}

/// Takes `text` through every stage.
fn run(text: &str) -> Outcome {
    let source = Source::new("test.java", text);
    let program = minijava::check(&source).unwrap();
    let lowered = minijava::lower(&program);
    let steps: usize = lowered.functions.values().map(|function| function.steps.len()).sum();
    assert!(steps < 4 * text.len() && program.to_string().len() < 200 * text.len());
    interpret(&lowered, &source, &Given::default(), u64::MAX).unwrap()
}

#[test]
fn a_syntax_error_says_what_was_expected() {
    let bodies =
        ["int n = 1\nn = 2;", "int n = (1 + 2;", "if (true) {}\nint n;", "int n = 1 +;", "{", "int new;"];
    assert_snapshot!(human(&bodies.map(main_of)));
}

#[test]
fn what_only_full_java_has_is_explained() {
    let bodies = [
        "for (;;) {}",
        "i++;",
        "n = n % 2;",
        "n = p.x;",
        "if (n = 1) {} else {}",
        "s = “a”;",
        "s = \"\\q\";",
    ];
    assert_snapshot!(human(&bodies.map(main_of)) + &human(&["public class Main {}".into()]));
}

#[test]
fn a_violation_shows_both_ends() {
    assert_snapshot!(human(&["\
class Main {
    public static int twice(int n) { return n > 0; }
    public static void main(String[] args) {
        int count = twice(\"2\");
        boolean count;
        System.out.println(\"n = \" + twice(1));
        int[] row = args;
        twice(1, args.length());
        twice(1, 2);
    }
}
class Shape { public int area() { return 0; } }
class Square extends Shape { public boolean area() { return true; } }
"
    .into()]));
}

#[test]
fn a_slip_gets_a_suggestion() {
    let body = "int total = 0;\ntotal = totl;\nstring s;\nnew Stack().psuh(1);";
    assert_snapshot!(human(&[main_of(body) + "class Stack { public int push(int n) { return n; } }"]));
}

#[test]
fn illegal_java_is_explained() {
    let body = "int n;\nif (args.length > 0) n = 1; else int m;\nint Integer = n + Integer.parseInt(\"1\");";
    assert_snapshot!(human(&[main_of(body) + "class record {\npublic int f() {\n}\n}"]));
}

#[test]
fn a_run_time_error_says_what_and_where() {
    let class = "class Cell { Cell next; public int last() { return next.last(); } }";
    let bodies = [
        "new Cell().last();",
        "System.out.println(args[0]);",
        "int[][] grid = new int[0][-2];",
        "Integer.parseInt(\"1.5\");",
        "int n = 1 / 0;",
    ];
    assert_snapshot!(bodies.map(|body| run(&(main_of(body) + class)).stderr).concat());
}

#[test]
fn the_tree_prints_as_an_outline() {
    let text = main_of("int a = -1, b; while (a < 2 * (3 + 4)) a = new B().f(args[0], new int[2][3]);")
        + "class A { int n; } class B extends A { public int f(String s, int[][] g) { return g.length; } }";
    assert_snapshot!(minijava::check(&Source::new("tree.java", text)).unwrap());
}

/// Each body has one token on a line, so the line of the error says which token is the first bad one.
#[test]
fn a_syntax_error_is_at_the_first_impossible_token() {
    for body in [
        "a . b →; c",
        "a . length →= 1 ;",
        "( a ) →= 1 ;",
        "a [ ] [ →0 ] b ;",
        "a [ 0 ] →b ;",
        "int a →[ ] ;",
        "a = new int [ 1 ] [ →] ;",
        "a = new int →( ) ;",
        "a = new A ( →1 ) ;",
        "new A ( ) →;",
        "f ( ) →= 1 ;",
        "→- f ( ) ;",
        "Integer . parseInt ( a →, b ) ;",
        "Integer . parseInt ( →) ;",
        "int Integer →. parseInt ;",
        "System . out . →printf ( a ) ;",
        "System . out . println ( →) ;",
        "a = →System ;",
        "return →;",
        "a = b →++ c ;",
        "int →_ ;",
        "a = 1 →/*\\u*/ ;",
    ] {
        let line = 2 + body.split(' ').position(|token| token.starts_with('→')).unwrap();
        let text = main_of(&body.replace('→', "").replace(' ', "\n"));
        assert_eq!(rendered(&text, ErrorFormat::Course), format!("Syntax errors in {line}\n"), "{body}");
    }
    for (text, line) in [("", 1), ("\n\n// nothing\n", 1), ("\r\rclass\r\nA\n\n/* */\n", 4)] {
        assert_eq!(rendered(text, ErrorFormat::Course), format!("Syntax errors in {line}\n"));
    }
}

/// The verdicts are those of `javac`.
#[test]
fn definite_assignment_follows_constants() {
    let faults = |body: &str| {
        let text = main_of(&format!("int x; boolean b = args.length > 0; {body}"));
        let report = rendered(&text, ErrorFormat::Short);
        assert!(report.lines().all(|line| line.contains("may be unassigned")), "{report}");
        report.lines().count()
    };
    for accepted in [
        "if (1 < 2) x = 1; else {} x = x;",
        "if (false) x = x; else {}",
        "b = false && x > 0;",
        "b = !(b || true) && x > 0;",
        "if (b || true) x = 1; else {} x = x;",
        "if (\"a\" + \"b\" == \"ab\") x = 1; else {} x = x;",
        "while (b || true) {} x = x;",
        "if (b) x = 1; else while (true) {} x = x;",
        "boolean own = true || own;",
    ] {
        assert_eq!(faults(accepted), 0, "{accepted}");
    }
    for rejected in [
        "if (1 / 0 == 1 / 0) x = 1; else {} x = x;",
        "if (b == b) x = 1; else {} x = x;",
        "if ((b || true) == true) x = 1; else {} x = x;",
        "if (b && true) x = 1; else {} x = x;",
        "while (b) x = 1; x = x;",
        "if (false) { int y; x = y; } else {}",
        "while (b || true) {} int y; x = y;",
        "int[] a; a[0] = 1;",
    ] {
        assert_eq!(faults(rejected), 1, "{rejected}");
    }
}

/// The verdicts and the values are those of `javac` and `java`.
#[test]
fn an_octal_literal_may_fill_32_bits() {
    let print = |number: &str| main_of(&format!("System.out.print({number});"));
    for (number, value) in [
        ("037777777777", "-1"),
        ("020000000000", "-2147483648"),
        ("-037777777776", "2"),
        ("0000000000017", "15"),
    ] {
        assert_eq!(run(&print(number)).stdout, value);
    }
    for number in ["040000000000", "2147483648", "4294967295"] {
        assert!(rendered(&print(number), ErrorFormat::Short).contains("out of range"), "{number}");
    }
    assert!(rendered(&print("0xFF"), ErrorFormat::Human).contains("a number is only digits"));
}

/// The verdicts are those of `javac`.
#[test]
fn a_method_may_have_a_name_that_java_has_a_use_for() {
    let report =
        |method| rendered(&format!("{} class A {{ public {method} }}", main_of("")), ErrorFormat::Short);
    for accepted in [
        "A clone() { return this; }",
        "int[] clone() { return new int[1]; }",
        "String clone() { return \"\"; }",
        "int clone(int n) { return n; }",
        "int wait(int a, int b) { return a; }",
        "int yield() { return this.yield(); }",
    ] {
        assert_eq!(report(accepted), "", "{accepted}");
    }
    for rejected in
        ["int clone() { return 1; }", "int finalize() { return 1; }", "int yield() { return yield(); }"]
    {
        assert!(report(rejected).contains("is reserved in Java"), "{rejected}");
    }
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

#[test]
fn large_programs_take_no_host_stack() {
    let output = |body: String| run(&main_of(&format!("int n = 1; {body} System.out.print(n);"))).stdout;
    assert_eq!(output(format!("n = {};", nest("", "0", " + n", 20_000))), "20000");
    assert_eq!(output(format!("n = {};", nest("-(", "n", ")", 20_001))), "-1");
    assert_eq!(output(format!("if ({}) n = 2; else {{}}", nest("", "true", " && n > 0", 20_000))), "2");
    assert_eq!(output(nest("if (n == 2) n = 0; else ", "n = 7;", "", 20_000)), "7");
    assert_eq!(output(nest("while (n < 5) {", "n = n + 1;", "}", 20_000)), "5");
    assert_eq!(output(format!("n = new int{}.length + 1;", "[1]".repeat(255))), "2");
    assert_eq!(
        output(format!("System.out.print({});", nest("", "\"\"", " + \"1\"", 20_000))),
        "1".repeat(20_001)
    );
    let each = |form: &str| String::from_iter((0..20_000).map(|n| form.replace('#', &format!("v{n}"))));
    let chain = nest("if (n == 0) while (true) {} else ", &format!("{{ {} }}", each("# = 4;")), "", 20_000);
    assert_eq!(output(each("int #;") + &chain + "n = v9;"), "4");

    let classes: String =
        (1..=5_000).map(|n| format!("class C{n} extends C{} {{ int f{n}; }}\n", n - 1)).collect();
    let root = "class C0 { int n; public int get() { return n + 3; } }";
    assert_eq!(run(&(main_of("System.out.print(new C5000().get());") + &classes + root)).stdout, "3");
}

#[test]
fn nesting_past_the_limit_is_refused_once() {
    let depth = minijava::NESTING_LIMIT as usize + 1;
    for body in [nest("{", "", "}", depth), format!("f({});", nest("", "1", "+1", depth))] {
        let errors = minijava::check(&Source::new("deep.java", main_of(&body))).err().unwrap();
        let headlines: Vec<_> = errors.iter().map(|error| &error.headline).collect();
        assert_eq!(headlines, ["the program nests more than 100000 deep"]);
    }
}

const WORDS: &str = "class extends int boolean String Main Tree a n this new true 0 09 \"s\" \" /* é ( ) [ ] { } ; , . = \
                     == + - ! && return main length";

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, failure_persistence: None, ..ProptestConfig::default() })]

    /// A good program with a few words replaced gets further into the stages than a jumble would.
    #[test]
    fn any_garbled_program_is_lowered_or_explained(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(Vec::from_iter(WORDS.split(' ')))), 1..3)
    ) {
        let text = main_of("int n = 1 ; Tree a = new Leaf ( ) ; while ( n < 3 && true ) n = n + a . size ( n ) ;")
            + "class Tree { Tree [ ] a ; public int size ( int n ) { return a [ n ] . size ( - n ) ; } }\n\
               class Leaf extends Tree { public int size ( int n ) { if ( this == this ) return 1 ; else return n ; } }";
        let mut words: Vec<&str> = text.split(' ').collect();
        edits.iter().for_each(|(place, word)| *place.get_mut(&mut words) = word);
        let source = Source::new("garbled.java", words.join(" "));
        match minijava::check(&source) {
            Ok(program) => prop_assert!(hatch::ir::verify(&hatch::ir::build(&minijava::lower(&program)).unwrap()).is_ok()),
            Err(errors) => {
                let shown = render(&errors, &source, ErrorFormat::Human, false);
                prop_assert_eq!(shown.matches("┌─ garbled.java").count(), errors.len());
            }
        }
    }
}
