//! Programs that are large in one direction, past the budgets of the passes and the sizes of the back end's
//! shortcuts, behave the same compiled as interpreted; and optimising does not make them need more memory.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod native;

use hatch::anf::Source;
use hatch::driver::{Assembler, Comments, Language, OptLevel, Options, Pipeline};
use hatch::lab::run::{Ending, Given, Limits, interpret};
use hatch::runtime::layout::Header;
use hatch::{backend, ir};
use native::Executable;

fn each(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

fn agrees(text: String) {
    agrees_under("", "large.bird", text);
}

/// `collector` is the value of `HATCH_GC`.
fn agrees_under(collector: &str, name: &str, text: String) {
    let (source, language) = (Source::new(name, text), Language::of(name.as_ref()).unwrap());
    let stdin = each(20_000, " ", |number| (number % 2).to_string());
    let given = Given { stdin, env: vec![("HATCH_GC".into(), collector.into())], ..Given::default() };
    let expected = interpret(&language.check(&source).unwrap(), &source, &given, u64::MAX).unwrap();
    assert_eq!(expected.ending, Ending::Exited(0), "{}", expected.stderr);
    for level in [OptLevel::O0, OptLevel::O2] {
        let found = Executable::build(&source, level, Assembler::Builtin).run(&given, &Limits::default());
        assert!(
            found.stdout == expected.stdout && found.ending == expected.ending,
            "{level:?}: {}",
            found.stderr
        );
    }
}

#[test]
fn a_frame_larger_than_the_stacks_guard() {
    agrees(format!("let x = input() in ({})", each(10_000, ", ", |i| format!("x + {i}"))));
}

#[test]
fn many_objects_live_across_calls_and_collections() {
    let garbage = "def waste n = if n = 0 then 0 else let _ = print_none (n, n) in waste (n - 1) end
                   def print_none t = if t[0] < 0 then print(t) else 0 end";
    let bindings = each(500, "\n", |i| format!("let x{i} = (input(), waste 200, {i}) in"));
    agrees(format!("{garbage} {bindings} ({})", each(500, ", ", |i| format!("x{i}"))));
}

/// The stack maps of a frame this large share their parts.
#[test]
fn many_objects_live_across_branches_and_loops_and_dying_out_of_order() {
    let defs = "def waste n t = if n = 0 then t else waste (n - 1) (t[0], n) end";
    let bindings = each(700, "\n", |i| {
        let dying = if i % 3 == 2 { format!("print(x{})", i / 3 * 7 % (i - 1)) } else { "0".into() };
        format!("let x{i} = if input() = 0 then ({i}, {dying}) else waste 3 (({i}, 1), 0) in")
    });
    let survivors = each(350, ", ", |i| format!("x{}", 2 * i));
    agrees_under("stress,verify", "large.bird", format!("{defs} {bindings} ({survivors})"));
}

#[test]
fn many_variables_assigned_in_branches_and_nested_loops() {
    let declarations = each(300, "\n", |i| format!("int[] a{i} = new int[1]; int n{i};"));
    let first = each(300, "\n", |i| format!("if (x < {}) n{i} = x + {i}; else n{i} = 1;", i % 2));
    let later = each(300, "\n", |i| {
        let (j, k) = (i * 7 % 300, i * 11 % 300);
        format!(
            "while (n{i} < n{j} / 2) {{ n{i} = n{i} * 2 + 1; a{k} = new int[2]; a{k}[0] = a{j}[0] + n{i}; }}"
        )
    });
    let report = each(300, "\n", |i| format!("System.out.println(a{i}[0] + n{i});"));
    let body = format!(
        "int x = args.length; {declarations} {first} while (x < 2) {{ {later} x = x + 1; }} {report}"
    );
    let text = format!("class A {{ public static void main(String[] args) {{ {body} }} }}");
    agrees_under("stress,verify", "large.java", text);
}

#[test]
fn an_unknown_function_of_many_parameters_applied_whole_and_in_parts() {
    let (params, tuple) = (each(300, " ", |i| format!("a{i}")), each(300, ", ", |i| format!("a{i}")));
    let args = |count| each(count, " ", |i| i.to_string());
    let (all, most, rest) = (args(300), args(280), args(20));
    agrees(format!(
        "def f {params} = ({tuple}) end
         let g = (f, fun a -> a, fun a b -> a, fun a b c -> a)[input()] in
         let partly = print(g {most}) in
         (g {all}, partly {rest})"
    ));
}

#[test]
fn a_long_chain_of_tests() {
    let chain = each(2000, "\n", |i| format!("if x = {} then {i} else", 2 * i));
    agrees(format!(
        "def f x = {chain} false end (f (input()), f (input() + 2001), f (input() + 2001), f true)"
    ));
}

/// Every closure reaches every call, which is more than the flow analysis will pay for.
#[test]
fn a_flow_graph_that_is_dense() {
    let closures = each(1000, "\n", |i| format!("let t{i} = same (fun x -> (x + k, {i})) in"));
    let calls = each(1000, " + ", |i| format!("(t{i} {i})[0]"));
    agrees(format!(
        "def same x = if isint(x) then (same true, x) else x end let k = input() in {closures} {calls}"
    ));
}

#[test]
fn thousands_of_functions_in_one_cycle() {
    let defs =
        each(2000, "\n", |i| format!("def f{i} n = if n < 1 then {i} else f{} (n - 1) end", (i + 1) % 2000));
    agrees(format!("{defs} f0 (input() + 12345)"));
}

/// Every call may give any function's tuple, and each function could take in all the others.
#[test]
fn a_dense_cycle_of_functions_does_not_swell() {
    const COUNT: usize = 500;
    let defs = each(COUNT, "\n", |i| {
        let (far, next) = ((7 * i + 1) % COUNT, (i + 1) % COUNT);
        format!(
            "def f{i} n = if n < 1 then (n, {i}) else if n % 2 = 0 then f{far} (n - 1) else (f{next} (n - 1), 2) end"
        )
    });
    let text = format!("{defs} f0 (input() + 20)");
    assert!(growth_by_optimising(&text) < 4);
    agrees(text);
}

#[test]
fn many_partial_applications_of_a_wide_function_do_not_swell() {
    let (params, args) = (each(302, " ", |i| format!("a{i}")), each(300, " ", |i| i.to_string()));
    let further = each(300, ", ", |i| format!("g {i}"));
    let text = format!(
        "def f {params} = a7 + a300 + a301 end let g = f {args} in let all = ({further}) in (all[5], (all[input()]) 2)"
    );
    assert!(growth_by_optimising(&text) < 4);
    agrees(text);
}

/// How many times larger the IR is at `-O2` than at `-O0`.
fn growth_by_optimising(text: &str) -> usize {
    let source = &Source::new("large.bird", text);
    let [plain, optimised] = [OptLevel::O0, OptLevel::O2].map(|level| {
        let options = &Options { level, ..Options::default() };
        Pipeline { source, input: Language::Bird.into(), options }.ir().unwrap().size()
    });
    optimised / plain
}

#[test]
fn shape_numbers_do_not_overflow_their_field() {
    let overflow = |arity: usize| {
        let text = "closure &f(arity 1, captures 0, number 0, supplied 0)
        function f(f, x) -> value {\nreturn f\n}\nfunction main() {\nprint &f\nexit\n}";
        // Widened afterwards, which saves writing out a million parameters.
        let mut program = ir::parse(text).unwrap();
        for shape in program.tables.shapes.values_mut() {
            if let hatch::anf::Shape::Closure(closure) = shape {
                closure.arity = arity as u32;
            }
        }
        match backend::generate(&program, &Source::new("wide.ir", text), Default::default()) {
            Ok(_) => None,
            Err(backend::Error::Overflow(overflow)) => Some(overflow),
            Err(other) => panic!("{other:?}"),
        }
    };
    assert_eq!(overflow(Header::MAX_SHAPES - 1), None);
    assert_eq!(overflow(Header::MAX_SHAPES), Some(backend::Overflow::Shapes(Header::MAX_SHAPES)));
}

/// Each field is in two shapes that are far apart, so each table is as long as the program.
#[test]
fn tables_that_grow_by_the_square_are_refused() {
    let [short, long] = ["", ", z: 0"].map(|more| each(5000, ", ", |i| format!("{{a{i}: 0{more}}}")));
    let fields = each(5000, " + ", |i| format!("all[{i}].a{i}"));
    let source = &Source::new("wide.bird", format!("let all = ({short}, {long}) in {fields}"));
    let options = &Options { level: OptLevel::O0, ..Options::default() };
    let refusal =
        Pipeline { source, input: Language::Bird.into(), options }.assembly(Comments::Omitted).err();
    assert!(refusal.unwrap().to_string().contains("tables of fields and methods"));
}

/// The optimiser may need less memory than `-O0`, but not much more.
fn fits(text: &str, input: u32, limit: (&str, &str), printed: &str) {
    let given =
        Given { stdin: input.to_string(), env: vec![(limit.0.into(), limit.1.into())], ..Given::default() };
    for level in [OptLevel::O0, OptLevel::O1, OptLevel::O2] {
        let executable = Executable::build(&Source::new("deep.bird", text), level, Assembler::Builtin);
        let found = executable.run(&given, &Limits::default());
        assert_eq!((found.stdout.as_str(), found.stderr.as_str()), (printed, ""), "{level:?}");
    }
}

/// As much for a hundred thousand frames as the default stack has for ten million.
const STACK: (&str, &str) = ("HATCH_STACK_LIMIT", "10M");

#[test]
fn a_helper_of_the_base_case_does_not_swell_every_frame() {
    let row = each(40, ", ", |_| "input()".into());
    let down =
        "def down n = if n = 0 then row 0 else let r = down (n - 1) in if n = 1 then r[0] := r else r end";
    fits(&format!("def row _ = ({row}) end {down} istuple(down (input()))"), 100_000, STACK, "true\n");
}

/// Each is a mistake for any `n` below 0, and otherwise recurs about `n` deep.
const LOOPING_RECURSIONS: [&str; 8] = [
    "def f n = if n = 0 then 1 else n * f (n - 1) end f (input()) = 0",
    "def f n = if n = 0 then 0 else f (n - 1) - 1 end f (input()) < 0",
    "def f n = if n = 0 then 0 else 1 + g n end def g n = f (n - 1) end f (input()) > 0",
    "def f n = if n = 0 then 0 else f 0 + f (n - 1) end f (input()) = 0",
    "def f n = if n = 0 then 0 else if n % 100 = 0 then 2 * f (n - 1) else 1 + f (n - 1) end isint(f (input()))",
    "def sum k n = if n = 0 then 0 else k n + sum k (n - 1) end sum (fun x -> x) (input()) > 0",
    "def f n = if n = 0 then false else (n, f (n - 1)) end istuple(f (input()))",
    "def f n = if n = 0 then false else {next: f (n - 1)} end let _ = f (input()) in true",
];

#[test]
fn recursion_that_becomes_a_loop_still_overflows_the_stack() {
    for text in LOOPING_RECURSIONS {
        let source = Source::new("endless.bird", text);
        for level in [OptLevel::O0, OptLevel::O1, OptLevel::O2] {
            let executable = Executable::build(&source, level, Assembler::Builtin);
            let run = |n: i32| {
                let env = vec![("HATCH_STACK_LIMIT".into(), "1M".into())];
                executable.run(&Given { stdin: n.to_string(), env, ..Given::default() }, &Limits::default())
            };
            assert_eq!(run(20_000).stdout, "true\n", "{level:?}: {text}");
            for n in [2_000_000, -1] {
                let found = run(n);
                assert_eq!(found.ending, Ending::Exited(11), "{level:?}, {n}: {text}");
                assert!(found.stderr.contains("stack overflow"), "{}", found.stderr);
            }
        }
    }
}

#[test]
fn saved_frames_count_for_no_more_than_real_ones_and_tail_calls_for_nothing() {
    let limit = ("HATCH_STACK_LIMIT", "1M");
    fits("def f n = if n = 0 then 0 else 1 + f (n - 1) end f (input())", 130_000, limit, "130000\n");
    let mostly_tail = "
        def f n = if n = 0 then 0 else if n % 1000 > 0 then f (n - 1) else 1 + f (n - 1) end
        f (input())";
    fits(mostly_tail, 5_000_000, limit, "5000\n");
    let twice =
        "def f n = if n = 0 then 0 else let r = f (n - 1) in if r < 0 then 1 + f r else r end f (input())";
    fits(twice, 100_000, limit, "0\n");
}

/// No pass may make the program more than three times as large as it began.
fn stays_in_proportion(text: &str) {
    let checked = Language::Bird.check(&Source::new("large.bird", text)).unwrap();
    let mut program = ir::build(&checked.lower()).unwrap();
    let first_size = program.size();
    for pass in ir::passes::schedule(OptLevel::O2) {
        (pass.run)(&mut program);
        assert!(program.size() < 3 * first_size, "{} makes {} of {first_size}", pass.name, program.size());
    }
}

#[test]
fn threading_a_long_run_of_ifs_keeps_the_program_in_proportion() {
    let line = |i| format!("let x{} = if x{i} > {i} then print({i}) else {i} * x{} in", i + 1, i / 2);
    let text = format!("let x0 = input() in {} x1000", each(1000, "\n", line));
    stays_in_proportion(&text);
    agrees(text);
}

#[test]
fn inlining_thousands_of_small_functions_keeps_the_program_in_proportion() {
    let defs = each(5000, "\n", |i| {
        let calls = format!("f{i} (x - 1) (f{} (x - 2) t)", 7919 * 7919 % (i + 1));
        format!("def f{} x y = let t = (x, y) in if x < 1 then t else {calls} end", i + 1)
    });
    let text = format!("def f0 x y = x end {defs} f5000 (input() + 4) 2");
    stays_in_proportion(&text);
    agrees(text);
}

#[test]
fn recursion_through_a_closure_is_not_unrolled_into_larger_frames() {
    let text = "
        def f n a b k =
          if n = 0 then 0 else if n % 2 = 0 then (k[n % 4]) (n - 1) k
          else a * n + b * n / (1 + f (n - 1) b a k) - (a - n)
        end
        def g n k = f n 1 2 k end
        def h n k = f n 2 1 k end
        f (input()) 1 2 (g, h, fun n k -> g n k, fun n k -> h n k) > 0";
    fits(text, 200_000, STACK, "true\n");
}

#[test]
fn a_test_that_has_been_made_keeps_nothing_alive() {
    let text = "
        def run cell n = if n = 0 then cell[0] else run (cell[1] := (n, false)) (n - 1) end
        def start queue n = let ok = istuple(queue) in let last = run queue n in if ok then last else 0 end
        let n = input() in start (if n > 0 then (0, false) else false) n";
    fits(text, 5_000_000, ("HATCH_HEAP_LIMIT", "32M"), "1\n");
}

#[test]
fn the_arguments_of_a_call_are_dead_while_those_for_its_result_are_evaluated() {
    let text = "
        def build n list = if n = 0 then list else build (n - 1) (n, list) end
        def step big unused = fun x -> x + 1 end
        def go n = if n = 0 then 0 else step (build 2000 0) 0 (go (n - 1)) end
        go (input())";
    let limit = ("HATCH_HEAP_LIMIT", "2M");
    fits(text, 400, limit, "400\n");
    let source = Source::new("spent.bird", text);
    let given =
        Given { stdin: "400".into(), env: vec![(limit.0.into(), limit.1.into())], ..Given::default() };
    let interpreted = interpret(&Language::Bird.check(&source).unwrap(), &source, &given, u64::MAX);
    assert_eq!(interpreted.unwrap().stdout, "400\n");
}
