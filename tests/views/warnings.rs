//! The warnings of `hatch check`.

use std::cell::Cell;

use hatch::anf::{self, Action, Atom, Block, Comparison, End, Op, Rep, Source, Step, Variable};
use hatch::driver::{Language, warnings};
use hatch::ir::analysis::flow::{self, Doom, Doomed};
use hatch::lab::generate::Programs;
use hatch::lab::run::interpret;
use proptest::prelude::*;

use crate::folder::Folder;
use crate::page::ROOT;
use crate::seeded::check;

/// The text that each warning points at.
fn blamed(text: &str) -> Vec<&str> {
    let checked = Language::Bird.check(&Source::new("a.bird", text)).unwrap();
    warnings(&checked).iter().map(|warning| &text[warning.primary.span.range()]).collect()
}

#[test]
fn one_mistake_gives_one_warning() {
    for (program, culprit) in [
        ("1 + true", "true"),
        ("(1, 2)[2]", "2"),
        ("def at t i = t[i] end at (1, 2) 5", "i"),
        ("let r = {a: 1} in r.b + r.b", "b"),
        ("parallel(fun c -> send(c, (1, 2)))", "(1, 2)"),
        ("def f a c = send(c, a) end parallel(f)", "parallel(f)"),
        ("let x = true in (x + 1) * (x + 2)", "x"),
        ("def f t = t + t + t end f (1, 2)", "t"),
        ("def never _x = 1 + false end 0", "false"),
        ("input() / 0", "0"),
        ("if 1 then 2 else 3", "1"),
        ("let f = 3 in f (print(1)) (print(2))", "f (print(1)) (print(2))"),
        ("let unused = 1 in let _quiet = 2 in 3", "unused"),
        ("let x = 1 in let x = 2 in x", "x"),
    ] {
        assert_eq!(blamed(program), [culprit], "{program}");
    }
    assert_eq!(blamed("let a = 1 + true in (a, 2)[7]"), ["true", "7"]);
}

#[test]
fn what_may_succeed_or_is_guarded_gives_none() {
    for program in [
        "input() + 1",
        "let x = true in if isint(x) then x + 1 else 0",
        "let t = (true, 2) in let _ = t[0] := 1 in t[0] + 1",
        "def third t = t[2] end third (if input() = 0 then (1, 2) else (1, 2, 3))",
        "def f a c = send(c, a) end receive(parallel(f 1))",
    ] {
        assert_eq!(blamed(program), [""; 0], "{program}");
    }
}

#[test]
fn a_function_that_calls_itself_on_every_path_gets_a_warning() {
    let java = |method| {
        format!(
            "class Main {{ public static void main(String[] a) {{ new A().f(1); new B().f(1); }} }}
             class A {{ A next; public int f(int n) {{ {method} }} }}
             class B extends A {{ public int f(int n) {{ return n; }} }}"
        )
    };
    for (name, program, is_endless) in [
        ("a.bird", "def f n = n * f (n - 1) end f 5".into(), true),
        ("a.bird", "def f n = let r = f (n - 1) in if n = 0 then 1 else r end f 5".into(), true),
        ("a.bird", "def f n = if n = 0 then (n, f n) else f (n - 1) end f 5".into(), true),
        ("a.bird", "def f n = n = 0 || f (n - 1) end f 5".into(), true),
        ("a.bird", "def f n = f (print(n) + 1) end f 5".into(), false),
        ("a.bird", "def f n = (n, fun _ -> f (n + 1)) end f 5".into(), false),
        ("a.bird", "def f n m = (m, f n) end f 5 6".into(), false),
        ("a.bird", "def f n = if n = 0 then g n else 1 + f (n - 1) end def g n = n end f 5".into(), false),
        ("a.ks", "def f(n) n * f(n - 1); f(5);".into(), true),
        ("a.ks", "def f(n) for i = 0, i < n in f(i); f(5);".into(), true),
        ("a.ks", "def f(n) f(n + 1); f(5);".into(), false),
        ("a.java", java("return this.f(n - 1);"), true),
        ("a.java", java("while (n > 9) n = n / 2; return n * this.f(n - 1);"), true),
        ("a.java", java("return 1 + next.f(n);"), false),
        ("a.java", java("while (n > 0) n = this.f(n - 1); return n;"), false),
        ("a.java", java("if (n > 0 && this.f(n - 1) > 0) return 1; else return 0;"), false),
    ] {
        let said = Folder::new().with(name, &program).run(0, &format!("hatch check {name}"));
        assert_eq!(said.contains("f calls itself on every path"), is_endless, "{program}\n{said}");
    }
}

#[test]
fn an_extern_that_no_expression_reaches_is_only_a_warning() {
    let unreached = "extern missing(); extern pow(x); def never() missing() + pow(1); def also() never();";
    let folder = Folder::new()
        .with("a.ks", format!("{unreached}\n2 + 2;\n# out: 4.000000\n"))
        .with("b.ks", format!("{unreached}\nalso();"));
    let warning = "warning: undefined function `missing`";
    for command in
        ["run -O0", "run -O1", "run", "interpret", "interpret --schedule-seed 1", "parallelism --run"]
    {
        folder.says(0, &format!("hatch {command} a.ks"), &[warning, "warning: `pow` takes", "4.000000"]);
        folder.says(1, &format!("hatch {command} b.ks"), &["error: undefined function `missing`"]);
    }
    folder.says(0, "hatch -O0 a.ks; output/a.run", &[warning, "4.000000"]);
    folder.says(0, "hatch check a.ks", &[warning]);
    folder.run(0, "hatch test a.ks; hatch test -O0 a.ks; hatch test --interpret a.ks");
}

#[test]
fn a_program_with_warnings_is_accepted() {
    let folder = Folder::new().with("a.bird", "if input() = 0 then 1 + true else 2");
    let (status, _, short) = folder.sh("hatch check --error-format=short a.bird");
    assert_eq!(status, 0);
    assert_eq!(short, "a.bird:1:25: warning: this fails if it is reached: expected an integer\n");
    assert!(folder.sh("hatch check --error-format=json a.bird").2.contains(r#""severity":"warning""#));
    assert_eq!(folder.output_of("hatch check --error-format=course a.bird; hatch run a.bird"), "2\n");
}

/// What a program prints as it comes to a doomed step, and if that step does no harm after all.
const REACHED: i64 = 7_700_000_001;
const REFUTED: i64 = 7_700_000_002;

/// Surrounds each doomed step with steps that print what becomes of it.
fn instrumented(mut program: anf::Program) -> anf::Program {
    let built = hatch::ir::build(&program).unwrap();
    for Doomed { site, doom } in flow::doomed(&built, flow::analyse(&built).as_ref()) {
        let origin = built.origins[site.unwrap()];
        let (anf::Function { steps, blocks, vars, .. }, id) =
            (&mut program.functions[origin.function], origin.step.unwrap());
        let doomed = steps[id].action.clone();
        let mut step = |result, action| steps.alloc(Step { result, action, span: origin.span });
        let [reached, refuted] =
            [REACHED, REFUTED].map(|mark| step(None, Action::Op(Op::Print, vec![Atom::Int(mark)])));
        let watched = match (doom, doomed) {
            (Doom::IdleChild { .. }, Action::Op(_, args)) => {
                let [arity, runs] =
                    [Rep::I64, Rep::Bool].map(|rep| vars.alloc(Variable { name: "".into(), rep }));
                let [then, otherwise] =
                    [vec![refuted], vec![]].map(|steps| blocks.alloc(Block { steps, end: End::Yield(None) }));
                vec![
                    reached,
                    step(Some(arity), Action::Op(Op::Arity, vec![args[0]])),
                    step(
                        Some(runs),
                        Action::Op(Op::Compare(Comparison::Eq), vec![arity.into(), Atom::I64(1)]),
                    ),
                    step(None, Action::If { condition: runs.into(), then, otherwise }),
                    id,
                ]
            }
            _ => vec![reached, id, refuted],
        };
        let block = blocks.values_mut().find(|block| block.steps.contains(&id)).unwrap();
        let position = block.steps.iter().position(|&other| other == id).unwrap();
        block.steps.splice(position..=position, watched);
    }
    program
}

/// `text` with one of its numbers or variables replaced by a value of some other sort.
fn with_slip(text: &str, choice: prop::sample::Index, slip: &str) -> String {
    let mut words: Vec<&str> = text.split(' ').collect();
    let is_atom =
        |word: &str| word.ends_with(|c: char| c.is_ascii_digit()) && word.chars().all(char::is_alphanumeric);
    let atoms: Vec<usize> = (0..words.len()).filter(|&at| is_atom(words[at])).collect();
    if !atoms.is_empty() {
        words[*choice.get(&atoms)] = slip;
    }
    words.join(" ")
}

#[test]
fn no_operation_that_is_called_doomed_ever_succeeds() {
    let slips = [
        "true",
        "0",
        "9",
        "(1, 2)",
        "{a: 1}",
        "(parallel(fun a -> fun b -> a))",
        "(parallel((fun a -> a) 1))",
    ];
    let reached = Cell::new(0);
    let cases = (Programs::default(), any::<prop::sample::Index>(), prop::sample::select(slips.to_vec()));
    check(cases, 600, |(sample, choice, slip)| {
        let slipped = Source::new("slip.bird", with_slip(sample.source().text(), *choice, slip));
        for source in [sample.source(), slipped] {
            let Ok(checked) = Language::Bird.check(&source) else { continue };
            let printed =
                interpret(&instrumented(checked.lower()), &source, &sample.given(), 30_000).unwrap().stdout;
            prop_assert!(!printed.contains(&REFUTED.to_string()), "{}", source.text());
            reached.set(reached.get() + u32::from(printed.contains(&REACHED.to_string())));
        }
        Ok(())
    });
    println!("{} runs reached a doomed operation", reached.get());
    assert!(reached.get() >= 50);
}

#[test]
fn the_examples_and_benchmarks_have_none() {
    let script = format!(
        "cd '{ROOT}'; hatch check examples/*.bird examples/*.java examples/*.ks docs/*.bird benches/*/*.bird benches/*/*.java benches/*/*.ks"
    );
    assert_eq!(Folder::new().output_of(&script), "");
}
