//! The interpreters keep to the limits in the memory that they really take.

use std::process::Stdio;

use crate::harness::{Program, exhaustion, overflow};

const RECURSIONS: [(&str, &str); 4] = [
    ("a.bird", "def f n = 1 + f n end f 1"),
    // A tail call, but for the argument that waits.
    ("a.bird", "def f g = g g 1 end f f"),
    ("a.ks", "def f(n) 1 + f(n); f(1);"),
    (
        "a.java",
        "class M { public static void main(String[] a) { f(1); } public static int f(int n) { return 1 + f(n); } }",
    ),
];

const BUILD: &str = "def build n xs = if n = 0 then xs else build (n - 1) (n, xs) end";
const HOARDS: [(&str, &str); 4] = [
    ("a.bird", "def g n xs = if n = 0 then xs else g (n + 1) (n, xs) end g 1 false"),
    // Each child has a copy of the list, and waits.
    (
        "a.bird",
        "def build n xs = if n = 0 then xs else build (n - 1) (n, xs) end
         def spawn xs = let _ = parallel(fun c -> receive(c) + xs[0]) in spawn xs end
         spawn (build 20000 0)",
    ),
    // Nobody reads what the children send.
    (
        "a.bird",
        "def flood n c = if n = 0 then 0 else flood (send(c, n) - 1) c end
         def spawn n = let _ = parallel(flood 5000) in spawn n end
         spawn 0",
    ),
    (
        "a.java",
        "class M { public static void main(String[] a) {
           Cell list = new Cell();
           while (true) list = new Cell().link(list);
         } }
         class Cell {
           Cell next; int[] data;
           public Cell link(Cell rest) { next = rest; data = new int[9]; return this; }
         }",
    ),
];

/// Each way to interpret `file`.
fn commands(file: &str) -> Vec<String> {
    let calls = ["interpret", "interpret --schedule-seed=1", "parallelism --run"];
    let repl = file.strip_prefix("a.").filter(|&it| it != "java").map(|it| format!("repl --language={it} <"));
    let reference = (file == "a.bird").then(|| "interpret --reference".into());
    calls
        .map(String::from)
        .into_iter()
        .chain(repl)
        .chain(reference)
        .map(|call| format!("hatch {call} {file}"))
        .collect()
}

/// What `script` says on standard error, and the peak resident megabytes of any of its processes.
fn measured(program: &Program, script: &str) -> (String, i64) {
    let mut command = program.command(script);
    #[allow(clippy::zombie_processes, reason = "`wait4` reaps it")]
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let said = std::io::read_to_string(child.stderr.take().unwrap()).unwrap();
    // SAFETY: zeros are a valid `rusage`, which the call fills in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut 0, 0, &mut usage);
        usage
    };
    (said, usage.ru_maxrss / 1024)
}

/// What Hatch takes by itself, and what its allocator keeps of the blocks that a vector has outgrown.
const OVERHEAD: i64 = 32;

#[test]
fn a_limit_bounds_the_resident_memory_of_all_processes() {
    for (programs, report) in [(&RECURSIONS[..], overflow("64M")), (&HOARDS[..], exhaustion("64M"))] {
        for (file, source) in programs {
            for command in commands(file) {
                let script =
                    format!("ulimit -v 2000000; HATCH_STACK_LIMIT=64M HATCH_HEAP_LIMIT=64M {command}");
                let (said, peak) = measured(&Program::unbuilt(file, source), &script);
                assert!(
                    said.contains(&report) && peak < 64 + OVERHEAD,
                    "{command}: {source}: {peak} MB: {said}"
                );
            }
        }
    }
}

#[test]
fn printing_a_list_stays_within_the_limit() {
    let program = Program::unbuilt("a.bird", &format!("{BUILD} build 750000 0"));
    let (said, peak) = measured(&program, "HATCH_HEAP_LIMIT=64M hatch interpret a.bird");
    assert!(said.is_empty() && peak < 64 + OVERHEAD, "{peak} MB: {said}");
}

#[test]
fn the_defaults_fit_under_ulimit_v() {
    for (programs, variable) in [(&RECURSIONS[..], "STACK"), (&HOARDS[..], "HEAP")] {
        for (file, source) in programs {
            for command in commands(file) {
                let script = format!("ulimit -v 250000; HATCH_HEAP_LIMIT= {command}");
                let said = Program::unbuilt(file, source).shell(&script).stderr;
                assert!(
                    said.contains(&format!("HATCH_{variable}_LIMIT raises it")),
                    "{command}: {source}: {said}"
                );
            }
        }
    }
}

#[test]
fn the_allocator_leaves_the_address_space_to_the_program() {
    let program = Program::unbuilt("a.bird", &format!("{BUILD} (build 2000000 0)[0]"));
    assert_eq!(program.shell("ulimit -v 1100000; HATCH_HEAP_LIMIT= hatch interpret a.bird").success(), "1\n");
}

#[test]
fn limits_beyond_the_address_space_are_cut_down() {
    for ((file, source), status) in [(RECURSIONS[0], 11), (HOARDS[0], 7)] {
        let script = "ulimit -v 250000; HATCH_STACK_LIMIT=900G HATCH_HEAP_LIMIT=900G hatch interpret a.bird";
        assert_eq!(Program::unbuilt(file, source).shell(script).status, status);
    }
}

#[test]
fn of_several_processes_the_one_that_runs_away_fails() {
    let runaways = [("1 + away (n + 1) xs", "stack overflow"), ("away (n + 1) (n, xs)", "out of memory")];
    for (step, headline) in runaways {
        let source = format!(
            "{BUILD} def away n xs = if n = 0 then xs else {step} end
             def depth n = if n = 0 then 0 else 1 + depth (n - 1) end
             def work n = if n = 0 then 7 else work (n - (build (depth 500) 0)[0]) end
             let _ = parallel(away 1) in work 2000"
        );
        let program = Program::unbuilt("a.bird", &source);
        for limit in ["5M", "7M", "8M"] {
            let outcome = program
                .shell(&format!("HATCH_STACK_LIMIT={limit} HATCH_HEAP_LIMIT={limit} hatch interpret a.bird"));
            assert_eq!((outcome.status, outcome.stdout.as_str()), (0, "7\n"), "{outcome:?}");
            assert!(
                outcome.stderr.starts_with(&format!("error in a child process: {headline}")),
                "{outcome:?}"
            );
        }
    }
}

#[test]
fn both_interpreters_report_an_argument_too_many_alike() {
    let programs = [
        ("def id x = x end def f g = 1 + g 1 2 end 1 + f id", 5),
        ("def id x = x end def f g = g 1 2 end 1 + f id", 5),
        ("def bad x = x + true end def f g = g 1 2 end 1 + f bad", 1),
        ("def bad x = x + true end def f g = 1 + g 1 2 end 1 + f bad", 1),
    ];
    for (source, status) in programs {
        let program = Program::unbuilt("a.bird", source);
        let [plain, reference] =
            ["", "--reference"].map(|flag| program.shell(&format!("hatch interpret {flag} a.bird")));
        assert_eq!((plain.status, &plain.stderr), (status, &reference.stderr), "{source}");
        assert_eq!(plain.stderr.matches("  at f ").count(), 1, "{plain:?}");
    }
}
