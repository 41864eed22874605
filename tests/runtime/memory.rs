//! The collector, the limits and `HATCH_GC`.

use crate::harness::{Program, exhaustion, overflow};

/// `churn n` makes `n` lists of 1,000 cells and drops them, keeping each in `box` for a moment.
const LISTS: &str = "
    def build n xs = if n = 0 then xs else build (n - 1) (n, xs) end
    def sum xs total = if istuple(xs) then sum (xs[1]) (total + xs[0]) else total end
    def churn_in box n =
      if n = 0 then sum (box[0]) 0 else let _ = box[0] := build 1000 false in churn_in box (n - 1)
    end
    def churn n = churn_in (false, false) n end
";

fn with_lists(main: &str) -> Program {
    Program::new(&format!("{LISTS}{main}"))
}

#[test]
fn a_list_twenty_million_long_survives_and_prints() {
    let program = Program::new(
        "def ones n xs = if n = 0 then xs else ones (n - 1) (1, xs) end
         ones 20000000 false",
    );
    // The text stays out of this process. A child starts with its parent's peak of memory, which other tests measure.
    let script = r#"repeat() { yes "$1" 2>/dev/null | head -n 20000000 | tr -d '\n'; }
                    ./test >printed && { repeat '(1, '; printf false; repeat ')'; echo; } | cmp - printed"#;
    program.shell(script).success();
}

#[test]
fn a_tree_a_million_deep_survives_and_prints() {
    let program = with_lists(
        "def nest n tree = if n = 0 then tree else nest (n - 1) (tree, (n % 2, true), 7) end
         let tree = nest 1000000 false in
         let _ = print(churn 2000) in
         tree",
    );
    let tree = "(".repeat(1_000_000) + "false" + &", (0, true), 7), (1, true), 7)".repeat(500_000);
    assert!(program.run().success() == format!("500500\n{tree}\n"));
}

#[test]
fn deep_recursion_keeps_what_its_frames_hold() {
    let program = Program::new(include_str!("../../benches/runtime/deep_recursion.bird"));
    let expected = (1..=1_000_000).fold(1, |below, n| (below * 3 + n) % 1_000_003);
    assert_eq!(program.shell("echo 1000000 | ./test").success(), format!("{expected}\n"));
}

#[test]
fn live_data_may_fill_most_of_the_limit() {
    // 64 MB stay live, and each round leaves 4 MB that die only after they have been promoted.
    let program = with_lists(
        "def rounds n total = if n = 0 then total else rounds (n - 1) (sum (build 262144 false) total) end
         let kept = build 4194304 false in
         let total = rounds 200 0 in
         let _ = print((sum kept 0, total)) in
         input()",
    );
    let waiting = program.until_input("export HATCH_HEAP_LIMIT=100M");
    let triangle = |n: u64| n * (n + 1) / 2;
    assert_eq!(waiting.line, format!("({}, {})", triangle(4_194_304), 200 * triangle(262_144)));
    assert!(waiting.megabytes("VmHWM") <= 100);
}

#[test]
fn little_live_data_stays_under_sixteen_megabytes() {
    // A queue is the worst case: its dead old cells keep every young one alive.
    let queue = Program::new(
        "def grow last n = if n = 0 then last else grow (last[1] := (n, false)) (n - 1) end
         def turn first last n = if n = 0 then first[0] else turn (first[1]) (grow last 1) (n - 1) end
         def start first = turn first (grow first 6000) 20000000 end
         let _ = print(start (0, false)) in
         input()",
    );
    for program in [queue, with_lists("let _ = print(churn 100000) in input()")] {
        let peak = program.until_input("").megabytes("VmHWM");
        assert!(peak < 16, "{peak} MB");
    }
}

#[test]
fn memory_goes_back_when_the_live_data_dies() {
    let program = with_lists("let _ = print(sum (build 5000000 false) 0 + churn 1000000) in input()");
    let waiting = program.until_input("");
    let (peak, now) = (waiting.megabytes("VmHWM"), waiting.megabytes("VmRSS"));
    assert!(peak > 76 && now < 24, "{peak} MB, then {now} MB");
}

#[test]
fn storing_without_allocating_takes_no_memory() {
    let program = with_lists(
        "def poke old young n = if n = 0 then old else let _ = old[n % 2] := young in poke old young (n - 1) end
         let old = (0, 0) in
         let total = churn 1000 in
         let _ = print(poke old (total, 1) 20000000) in
         input()",
    );
    let waiting = program.until_input("");
    assert_eq!(waiting.line, "((500500, 1), (500500, 1))");
    assert!(waiting.megabytes("VmHWM") < 16);
}

#[test]
fn one_allocation_may_be_larger_than_the_nursery() {
    let elements = vec!["n"; 3000].join(", ");
    let program = Program::new(&format!("let n = input() in ({elements})"));
    let printed = program.shell("echo 5 | HATCH_GC=stress,verify ./test").success();
    assert_eq!(printed, format!("({})\n", elements.replace('n', "5")));
}

#[test]
fn the_defaults_fit_under_ulimit_v() {
    let limited = |source| Program::new(source).shell("ulimit -v 524288; HATCH_HEAP_LIMIT= ./test");
    assert_eq!(limited("(1, 2)").success(), "(1, 2)\n");
    let recursion = limited("def down n = (down (n + 1) * 3 + n) % 1000003 end down 0");
    assert_eq!(recursion.failure(), (11, overflow("128M").as_str()));
    let allocation = limited("def grow xs = if xs[0] < 0 then xs else grow (xs[0] + 1, xs) end grow (0, 0)");
    assert_eq!(allocation.failure(), (7, exhaustion("288M").as_str()));
}

#[test]
fn an_array_beyond_the_default_limit_is_refused_untouched() {
    // 4.4 GB, and then 17.
    for array in ["new int[1100000000]", "new int[2147483647][2147483647]"] {
        let source = format!(
            "class M {{ public static void main(String[] a) {{ System.out.println(({array}).length); }} }}"
        );
        let program = Program::unbuilt("M.java", &source);
        for command in ["run", "interpret"] {
            let outcome = program.shell(&format!("HATCH_HEAP_LIMIT= hatch {command} M.java"));
            let (status, message) = outcome.failure();
            assert!(status == 1 && message.ends_with("and HATCH_HEAP_LIMIT raises it"), "{outcome:?}");
        }
    }
}

/// `ulimit -d` counts the same pages as `vm.overcommit_memory=2` charges, and `VmData` is their sum.
#[test]
fn where_writable_pages_are_charged_only_those_in_use_are_writable() {
    let charged = |main| {
        let waiting = with_lists(main).until_input("ulimit -d 3000000; export HATCH_GC=verify");
        (waiting.line.clone(), waiting.megabytes("VmData"))
    };
    let (answer, megabytes) = charged("let _ = print(receive(parallel(fun c -> send(c, 7)))) in input()");
    assert!(answer == "7" && megabytes < 2, "{answer}: {megabytes} MB");

    // A list of 16 MB, made on the way back from a million frames.
    let (answer, megabytes) = charged(
        "def down n = if n = 0 then false else let xs = down (n - 1) in (if istuple(xs) then n else 2, xs) end
         let _ = print(sum (down 1000000) (churn 3000)) in input()",
    );
    assert!(answer == "500001000501" && (16..200).contains(&megabytes), "{answer}: {megabytes} MB");
}

#[test]
fn a_refusal_to_commit_is_error_7_or_11() {
    let limited = |source| Program::new(source).shell("ulimit -d 30000; HATCH_STACK_LIMIT=1G ./test").status;
    assert_eq!(limited("def down n = (down (n + 1) * 3 + n) % 1000003 end down 0"), 11);
    assert_eq!(limited("def grow xs = if xs[0] < 0 then xs else grow (xs[0] + 1, xs) end grow (0, 0)"), 7);
}

#[test]
fn limits_beyond_the_address_space_are_cut_down() {
    let run = "ulimit -v 524288; HATCH_STACK_LIMIT=900G HATCH_HEAP_LIMIT=900G ./test";
    assert_eq!(with_lists("churn 1000").shell(run).success(), "500500\n");
}

#[test]
fn a_malformed_variable_is_explained() {
    let outcome = Program::new("1").shell("HATCH_HEAP_LIMIT=lots ./test");
    let message = "error: cannot use HATCH_HEAP_LIMIT=lots: \
                   expected a number of bytes above 0, perhaps with K, M or G, as in 64M";
    assert_eq!(outcome.failure(), (64, message));
}

#[test]
fn stress_runs_both_kinds_of_collection_at_every_allocation() {
    let outcome = with_lists("churn 2").shell("HATCH_GC=stress,verify,log ./test");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, "500500\n"));
    let count = |kind| outcome.stderr.lines().filter(|line| line.starts_with(kind)).count();
    let (minor, full) = (count("gc: minor "), count("gc: full "));
    assert!(minor + full >= 2000 && minor > 100 && full > 100, "{minor} minor and {full} full");
}

#[test]
fn the_dump_at_exit_shows_the_result() {
    let outcome =
        Program::new("let n = input() in {name: (n, true)}").shell("echo 21 | HATCH_GC=dump ./test");
    assert!(outcome.stderr.starts_with("heap: 2 live objects in 32 bytes\npair at 0x"), "{outcome:?}");
    for word in ["0b  header: shape ", "  name: the pair at 0x", "002a  [0]: 21\n", "000f  [1]: true\n"] {
        assert!(outcome.stderr.contains(word), "no {word:?} in {outcome:?}");
    }
}
