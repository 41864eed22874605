//! Children and channels, under load and under limits.

use crate::harness::Program;

/// `start n` is a list of the channels of `n` children, each of which waits to double a number.
const DOUBLERS: &str = "
    def double c = send(c, 2 * receive(c)) end
    def start n = if n = 0 then false else (parallel(double), start (n - 1)) end
    def ask cs n = if istuple(cs) then let _ = send(cs[0], n) in receive(cs[0]) + ask (cs[1]) (n + 1) else 0 end
";

fn with_doublers(main: &str) -> Program {
    Program::new(&format!("{DOUBLERS}{main}"))
}

#[test]
fn children_in_turn_leave_neither_descriptors_nor_zombies() {
    let program = with_doublers(
        "def rounds n sum = if n = 0 then sum else rounds (n - 1) (sum + ask (start 1) n) end
         let _ = print(rounds 2000 0) in
         input()",
    );
    let waiting = program.until_input("ulimit -n 256");
    assert_eq!(waiting.line, "4002000");
    // The last child may be caught in the instant between its end and its reaping.
    assert!(waiting.children().iter().filter(|&state| state == "Z").count() <= 1);
}

#[test]
fn a_thousand_children_can_be_alive_at_once() {
    let program = with_doublers("let cs = start 1000 in let _ = print(0) in let _ = input() in ask cs 1");
    assert_eq!(program.until_input("ulimit -S -n 64").children().len(), 1000);
    assert_eq!(program.shell("ulimit -S -n 64; ./test").success(), "0\n1001000\n");
}

#[test]
fn too_many_reachable_channels_is_an_error() {
    let outcome = with_doublers("ask (start 20) 1").shell("ulimit -n 16; ./test");
    assert_eq!(outcome.failure(), (13, "error: the system refused a process or a pipe"));
}

#[test]
fn reachable_channels_outlast_the_closing_of_the_others() {
    // One is held by a frame, one by a list and one by a closure, while the limit forces collections.
    let program = with_doublers(
        "def waste n = if n = 0 then 0 else let _ = parallel(double) in waste (n - 1) end
         let direct = parallel(double) in
         let listed = start 1 in
         let captured = (let c = parallel(double) in (fun n -> ask (c, false) n, 0)) in
         let _ = waste 50 in
         (ask (direct, listed) 1, (captured[0]) 10)",
    );
    for options in ["", "stress,verify"] {
        assert_eq!(program.shell(&format!("ulimit -n 16; HATCH_GC={options} ./test")).success(), "(6, 20)\n");
    }
}

#[test]
fn channels_keep_off_closed_standard_streams() {
    // Were a pipe given descriptor 0, `input()` would read the child's answer; were it given 2, the log would.
    let program = with_doublers("let c = parallel(double) in let _ = send(c, 4) in (input(), receive(c))");
    assert_eq!(program.shell("HATCH_GC=stress,log ./test <&- 2>&-").success(), "(false, 8)\n");
}

#[test]
fn a_process_gives_up_after_8192_values_to_a_gone_end() {
    let program = Program::new(
        "def flood c n = let _ = send(c, n) in flood c (print(n) + 1) end
         let c = parallel(fun c -> 0) in
         let _ = sleep(1) in
         flood c 1",
    );
    let outcome = program.run();
    assert_eq!(outcome.failure(), (10, "error: the channel's other end is gone"));
    // Values that the pipe took before the child had ended do not count.
    assert!((8192..=2 * 8192).contains(&outcome.stdout.lines().count()));
}

#[test]
fn the_lines_of_racing_children_never_mix() {
    let program = Program::new(
        "def shout id n c = if n = 0 then 0 else let _ = print((id, 1000000 + n, id)) in shout id (n - 1) c end
         let _ = (parallel(shout 1 30000), parallel(shout 2 30000), parallel(shout 3 30000)) in
         (0, 0, 0)",
    );
    let mut lines: Vec<_> = program.run().success().lines().map(String::from).collect();
    lines.sort();
    let shouts = (1..=3).flat_map(|id| (1_000_001..=1_030_000).map(move |n| format!("({id}, {n}, {id})")));
    assert!(lines.into_iter().eq(["(0, 0, 0)".into()].into_iter().chain(shouts)));
}
