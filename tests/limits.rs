//! The limits of `docs/cli.md`: what is within them gets through every command, and what is past them is refused
//! briefly, under a cap on memory and time.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod folder;

use folder::Folder;
use hatch::driver::LARGEST_SOURCE;
use hatch::front::limits::{LONGEST_NAME, MOST_DIAGNOSTICS, NESTING_LIMIT};

const CAPS: &str = "ulimit -v 2000000; ulimit -t 100";

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

fn numbered(count: usize, form: impl Fn(usize) -> String) -> String {
    (0..count).map(form).collect()
}

fn java(body: &str) -> String {
    format!(
        "class A {{ public static void main(String[] a) {{ int n = a.length; {body} System.out.println(n); }} }}"
    )
}

/// What `command` says of a program that it refuses.
fn refusal(command: &str, name: &str, text: impl AsRef<[u8]>) -> String {
    let (status, stdout, stderr) =
        Folder::new().with(name, text).sh(&format!("{CAPS}; hatch {command} {name}"));
    assert_eq!((status, stdout.as_str()), (1, ""), "{name}: {stderr:.1000}");
    assert!(stderr.len() < 500 * MOST_DIAGNOSTICS, "{name}: {stderr:.1000}");
    stderr
}

/// The stack is small, so that a recursion with no guard overflows it at a depth that compiles quickly.
#[test]
fn no_command_needs_stack_in_proportion_to_depth() {
    const DEPTH: usize = 1_500;
    let programs = [
        ("a.bird", format!("let x = input() in {}", nest("if x then 0 else ", "7", "", DEPTH))),
        ("b.bird", format!("let t = {} in t[0]", nest("(7, ", "input()", ")", DEPTH))),
        ("c.bird", format!("let f = {} in 7", nest("fun a -> ", "a", "", DEPTH))),
        ("d.java", java(&nest("if (n < 1) { ", "n = 7;", " } else {}", DEPTH))),
        ("e.ks", format!("def f(x) {}; f(1)", nest("if x then ", "7", " else 0", DEPTH))),
    ];
    for (name, text) in programs {
        let script = format!(
            "{CAPS}; ulimit -s 200
            for stage in ast anf ir asm dag cfg interference; do hatch -O1 --emit=$stage {name} -o listing; done
            hatch -O0 --emit=html {name} -o listing; hatch check {name} 2>warnings; hatch parallelism {name} >table
            hatch run {name}; hatch interpret {name}; hatch interpret --schedule-seed=1 {name}"
        );
        let answers = Folder::new().with(name, text).output_of(&script);
        assert_eq!(answers.replace(".000000", ""), "7\n7\n7\n", "{name}");
    }
}

#[test]
fn nesting_just_within_the_limit_runs() {
    let depth = NESTING_LIMIT as usize - 2;
    let folder = Folder::new()
        .with("a.bird", nest("(", "7", ")", depth))
        .with("a.java", java(&nest("{", &format!("n = {};", nest("(", "7", ")", depth)), "}", depth)))
        .with("a.ks", nest("(", "7", ")", depth));
    assert_eq!(folder.output_of(&format!("{CAPS}; for f in a.*; do hatch run $f; done")), "7\n7\n7.000000\n");
}

#[test]
fn what_has_ended_is_no_level_of_nesting() {
    let many = |part: &str| part.repeat(2 * NESTING_LIMIT as usize / 3 + 100);
    let body = [
        many("while (n < 0) if (n < 0) n = 1; else while (n < 0) {}"),
        format!("n = {}0;", many("- - - -n + ")),
        many("if (!!!(n < 0)) n = - - -n; else ") + "{}",
    ];
    assert_eq!(Folder::new().with("a.java", java(&body.concat())).output_of("hatch check a.java"), "");
}

#[test]
fn a_deep_nest_of_loops_compiles() {
    let folder = Folder::new().with("a.java", java(&nest("while (n < 7) ", "n = n + 1;", "", 5_000)));
    assert_eq!(folder.output_of(&format!("{CAPS}; hatch run -O0 a.java; hatch run a.java")), "7\n7\n");
}

#[test]
fn a_source_full_of_mistakes_gets_a_bounded_report() {
    let many = |mistake: &str| mistake.repeat((1 << 20) / mistake.len());
    for separator in [" ", "\n"] {
        for (name, text) in [
            ("a.bird", many(&format!("x{separator}"))),
            ("a.java", java(&many(&format!("x = y;{separator}")))),
            ("a.ks", format!("f({}x)", many(&format!("x,{separator}")))),
        ] {
            for format in ["human", "json"] {
                let report = refusal(&format!("check --error-format={format}"), name, &text);
                assert_eq!(report.matches("error").count(), MOST_DIAGNOSTICS + 1);
                assert!(report.contains("the rest are not shown"));
            }
        }
    }
}

/// In each, the first mistake of the source is among the last to be found.
#[test]
fn the_mistakes_that_are_shown_are_the_earliest() {
    let many = |form: fn(usize) -> String| numbered(3 * MOST_DIAGNOSTICS, form);
    for (name, text, words) in [
        (
            "a.java",
            java("n = first;") + &many(|n| format!("class C{n} {{ Unknown f; }}\n")),
            "variable first",
        ),
        (
            "a.java",
            java("int x; n = x;")
                + &many(|n| format!("class C{n} {{ public int wait() {{ return 0; }} }}\n")),
            "x may be unassigned",
        ),
        (
            "a.bird",
            format!("def f x = first end\n{}0", many(|_| "def f x = x end\n".into())),
            "variable first",
        ),
    ] {
        assert!(refusal("check", name, text).lines().next().unwrap().contains(words), "{name}: {words}");
    }
}

#[test]
fn mistakes_that_are_not_shown_crowd_out_no_others() {
    let bird = format!(
        "def f x = let y = 1 let z = 2 in {}0 end def g x = real end 0",
        "guess + ".repeat(2 * MOST_DIAGNOSTICS)
    );
    assert!(refusal("check", "a.bird", bird).contains("variable real"));
    let kaleidoscope = format!("def f() oops; {} real;", "f() + ".repeat(2 * MOST_DIAGNOSTICS));
    assert!(refusal("check", "a.ks", kaleidoscope).contains("variable `real`"));
}

#[test]
fn the_largest_source_is_refused_within_the_caps() {
    let filled = |start: &str, unit: &str| {
        start.to_owned() + &unit.repeat((LARGEST_SOURCE as usize - start.len()) / unit.len())
    };
    let in_main = "class A { public static void main(String[] a) { int n = ";
    let in_body = format!("{in_main}0;");
    for (name, text, words) in [
        ("a.bird", filled("", "x "), "the rest are not shown"),
        ("a.bird", filled("let ", "1"), "111...`"),
        ("a.java", filled(in_main, "("), "nests more than"),
        ("a.java", filled(in_main, "!"), "nests more than"),
        ("a.java", filled(in_main, &("!".repeat(1_000) + "a[")), "nests more than"),
        ("a.java", filled(&in_body, "if(a)"), "nests more than"),
        ("a.java", filled(&in_body, "while(a)"), "nests more than"),
        ("a.java", filled(&in_body, "if(a)while(a){}else "), "nests more than"),
        ("a.java", filled(&in_body, "if(a){}"), "expected `else`"),
        ("a.ks", filled("def f(x) y;", "f();"), "unknown variable `y`"),
        ("a.ks", filled("", "1;"), "more than 1000000 items"),
        ("a.ks", filled("", " ") + " ", "larger than the limit"),
    ] {
        assert!(refusal("check", name, text).contains(words), "{name}: {words}");
    }
}

#[test]
fn a_message_quotes_no_long_line_and_no_tall_expression() {
    let long = format!("(1,\n2{}) := 3", " ".repeat(1 << 20));
    assert_eq!(refusal("check", "a.bird", long).lines().count(), 1);
    let tall = format!("(1,{}2) := 3", "\n".repeat(1 << 20));
    assert!(refusal("check", "a.bird", tall).contains("this is not of the form"));
}

#[test]
fn names_have_a_longest() {
    let programs = |name: &str| {
        let in_java = java(&format!("int {name} = 7; n = {name};"));
        [
            ("a.bird", format!("let {name} = 7 in {name}")),
            ("a.java", in_java),
            ("a.ks", format!("def {name}() 7; {name}()")),
        ]
    };
    for (file, text) in programs(&"x".repeat(LONGEST_NAME)) {
        assert!(Folder::new().with(file, text).output_of(&format!("hatch run {file}")).starts_with('7'));
    }
    for (file, text) in programs(&"x".repeat(LONGEST_NAME + 1)) {
        assert!(refusal("check", file, text).contains("a name may have at most 1000 characters"));
    }
}

#[test]
fn what_grows_by_the_square_of_the_source_is_refused() {
    let funs = numbered(50_000, |n| format!("fun a{n} -> "));
    let captures = format!("{funs}({}0)", numbered(50_000, |n| format!("a{n}, ")));
    assert!(refusal("run", "a.bird", captures).contains("capture more than 5000000 variables"));

    let classes = numbered(50_000, |n| format!("class C{} extends C{n} {{ int f{n}; }}", n + 1));
    let main = java(&format!("C0 c; {}", numbered(50_000, |n| format!("c = new C{n}();"))));
    assert!(refusal("run", "a.java", main + "class C0 {}" + &classes).contains("more than 5000000 members"));

    let declarations = numbered(20_000, |n| format!("int v{n} = 0;"));
    let chain = numbered(20_000, |n| format!("if (n == {n}) v{n} = 1; else "));
    let merges =
        java(&format!("{declarations} {chain} {{}} {}", numbered(20_000, |n| format!("n = n + v{n};"))));
    for command in ["run", "parallelism"] {
        assert!(
            refusal(command, "a.java", &merges).contains("2000000 branches and loops in all; split `A.main`")
        );
    }

    let array = java(&format!("n = new int{}.length;", "[1]".repeat(256)));
    assert!(refusal("run", "a.java", array).contains("at most 255 dimensions"));
}

#[test]
fn dead_code_reaches_no_limit_on_new() {
    let objects = numbered(5_000, |n| format!("c = new C{n}();"));
    let main = java(&format!("while (false) {{ C0 c; {objects} n = new int{}.length; }}", "[1]".repeat(256)));
    let classes = numbered(5_000, |n| format!("class C{} extends C{n} {{}}", n + 1));
    assert_eq!(
        Folder::new().with("a.java", main + "class C0 {}" + &classes).output_of("hatch run a.java"),
        "0\n"
    );
}

#[test]
fn a_class_of_many_fields_may_be_instantiated_in_many_places() {
    let main = java(&format!(
        "B b = new B(); n = b.next(); {} n = n + b.next() + b.next();",
        "b = new B();".repeat(5_000)
    ));
    let fields = numbered(5_000, |n| format!("int f{n};"));
    let text =
        format!("{main} class B {{ {fields} public int next() {{ f4999 = f4999 + 1; return f4999; }} }}");
    let script = format!("{CAPS}; hatch run -O0 a.java; hatch run a.java; hatch interpret a.java");
    assert_eq!(Folder::new().with("a.java", text).output_of(&script), "4\n4\n4\n");
}

#[test]
fn the_repl_takes_a_long_entry_or_says_what_to_do() {
    let many = |line: &str| line.repeat(20_000);
    for (language, entry, answer) in [
        ("bird", format!("let x = 0 in\n{}x", many("let x = x + 1 in\n")), "20000"),
        ("bird", format!("let x = 0 in\n{}x", many("let x = x + 1\nin\n")), "20000"),
        ("bird", format!("let x = (0\n{})", many("+ 1 (* (* one *)\nmore *)\n")) + "\nx", "20000"),
        ("bird", format!("def f x = x\n{}end\nf 0\nf 1", many("+ 1\n")), "20000\n20001"),
        ("ks", format!("0\n{}1;", many("+ 1\n\n")), "Evaluated to 20000.000000\nEvaluated to 1.000000"),
        ("ks", format!("(0\n{});", many("+ (if 1\nthen 1\nelse 0)\n")), "Evaluated to 20000.000000"),
    ] {
        let printed = Folder::new()
            .with("in", entry)
            .output_of(&format!("{CAPS}; hatch repl --language={language} <in"));
        assert_eq!(printed.trim_end(), answer);
    }
    let unended = format!("def f x = x\n{}def g x = x end\n7\n", many("+ 1\n"));
    let (_, printed, report) = Folder::new().with("in", unended).sh("hatch repl <in");
    assert_eq!((printed.as_str(), report.matches("error").count()), ("7\n", 1), "{report}");

    let headings = numbered(5_000, |n| format!("{} 1; def f{n}(x)\n", " ".repeat(1_000)));
    assert!(refusal("repl --language=ks <", "in", headings).contains(":load"));
}

#[test]
fn the_interpreter_lets_live_data_fill_most_of_its_heap_limit() {
    let build = "def build n t = if n = 0 then t else build (n - 1) (n, t) end";
    let folder = Folder::new()
        .with("endless.bird", format!("{build} build (-1) 0"))
        .with("fits.bird", format!("{build} let t = build 330000 0 in (build 50000 0)[0] + t[0]"));
    let interpret = "ulimit -v 700000; HATCH_HEAP_LIMIT=32M hatch interpret";
    folder.fails(&format!("{interpret} endless.bird"), 7, "out of memory");
    assert_eq!(folder.output_of(&format!("{interpret} fits.bird")), "2\n");
}

#[test]
fn interpreted_children_that_end_at_once_do_not_pile_up() {
    let program = |cells: u32, children: u32| {
        format!(
            "def build n t = if n = 0 then t else build (n - 1) (n, t) end
             def spawn n = if n = 0 then 0 else let _ = (parallel(fun c -> 0), parallel(fun c -> 0)) in spawn (n - 2) end
             let t = build {cells} 0 in spawn {children} + t[0]"
        )
    };
    let folder =
        Folder::new().with("large.bird", program(100_000, 100)).with("many.bird", program(1, 12_000));
    let script = "ulimit -v 500000; hatch interpret large.bird; hatch interpret many.bird";
    assert_eq!(folder.output_of(script), "1\n1\n");
}
