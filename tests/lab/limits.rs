//! `hatch test` keeps to its limits on time, files, memory and processes, and no test pays for another.

use crate::folder::Folder;
use crate::test::always;

/// A folder in which `sh compiler` runs the first line of a program as a script, and makes a program of the second.
fn scripted(tests: &[(&str, &str, &str)]) -> Folder {
    let compiler = r#"mkdir -p output; [ "$(cat "$1")" = 1 ] || eval "$(head -n 1 "$1")"
        (echo '#!/bin/sh'; sed -n 2p "$1"; echo 'echo 5') > output/hcase.run; chmod +x output/hcase.run"#;
    let folder = Folder::of(&[("compiler", compiler)]);
    for (name, build, run) in tests {
        folder.write(&format!("t/{name}.bird"), format!("{build}\n{run}\n(* out: 5 *)"));
    }
    folder
}

const TEST: &str = "hatch test t --against 'sh compiler'";

#[test]
fn a_killed_run_leaves_the_marks_so_far() {
    let folder = scripted(&[("a", ":", ":"), ("b", "echo $$ > started; exec sleep 60", ":")]);
    let until_marked = "for _ in $(seq 600); do [ -s started ] && grep -q passed m.csv || sleep 0.05; done";
    let test = format!("{TEST} --report csv=m.csv --report gradescope=results/m.json");
    folder.run(0, &format!("{test} &\n{until_marked}; kill -KILL $! $(cat started)"));
    assert!(folder.read("m.csv").contains("t/a.bird,passed,1,1,,false,,\n.,t/b.bird,not run,0,1"));
    assert!(folder.read("results/m.json").contains("t/b.bird"));
}

#[test]
fn tests_that_hang_leave_time_for_the_others() {
    let hangs = [("a", "sleep 60", ":"), ("b", ":", "sleep 60"), ("c", "sleep 60", ":")];
    let folder = scripted(&[&hangs[..], &[("d", ":", ":"), ("e", ":", ":")]].concat());
    let texts = ["its share of --time", "2 of 5 passed (time-out: 3)", "the --time ran out"];
    folder.says(1, &format!("timeout -s KILL 50 {TEST} --time 8"), &texts);
}

#[test]
fn a_slow_test_gets_the_time_that_the_others_leave() {
    let names = Vec::from_iter((0..79).map(|number| format!("quick{number}")));
    let quick = names.iter().map(|name| (name.as_str(), ":", ":"));
    let folder = scripted(&Vec::from_iter(quick.chain([("a", "sleep 2", ":")])));
    let said = folder.run(0, &format!("{TEST} --time 20"));
    assert_eq!(said, "sh compiler: 80 of 80 passed\n");
}

#[test]
fn a_test_that_the_reference_never_finishes_leaves_time_for_the_others() {
    let folder = Folder::of(&[("a.bird", "def f n = f n end f 1"), ("b.bird", "1")]);
    folder.says(1, "hatch test . --time 8", &["1 of 2 passed (bad test: 1)"]);
}

#[test]
fn a_setup_that_hangs_leaves_time_for_the_other_folders() {
    let folder = Folder::of(&[("t.bird", "1"), ("a/build", "sleep 60"), ("b/build", ":")]);
    let test = "hatch test t.bird -j 1 --setup 'sh build' --against hatch --dir a --dir b --time 8";
    folder.says(1, test, &["a: 0 of 1 passed", "b: 1 of 1 passed"]);
}

#[test]
fn a_log_that_one_test_fills_does_not_fail_the_next() {
    let log = "echo compiling >> log";
    let folder = scripted(&[("a", log, ":"), ("b", "exec yes >> log", ":"), ("c", log, ":")]);
    folder.says(1, &format!("{TEST} --max-file 1M"), &["t/b.bird: too much output", "2 of 3 passed"]);
}

#[test]
fn a_file_is_stopped_at_the_limit_and_removed() {
    let flood = "head -c 67108864 /dev/zero > output/hcase.ll";
    let deaf = "trap '' XFSZ; head -c 67108864 /dev/zero > log; exit 1";
    let folder = scripted(&[("a", flood, ":"), ("b", deaf, ":"), ("c", ":", flood), ("d", ":", ":")]);
    folder.says(1, TEST, &["see --max-file", "1 of 4 passed (too much output: 3)"]);
    assert_eq!(folder.run(0, "find . -size +1M"), "");
    folder.says(0, &format!("{TEST} -f t/a --max-file 65M"), &["1 of 1 passed"]);
}

#[test]
fn tests_that_run_at_once_share_the_memory() {
    // Each marks the time for which it holds its memory. There is room for one of them.
    let hoard = "dd if=/dev/zero bs=60M count=1 | { head -c 1 >first; sleep 0.5; mkdir ../held && sleep 0.3 && rmdir ../held && echo 5; }";
    let folder = always(hoard).with("t/a.bird", "5");
    let test =
        format!("mkdir -p a b; cp compiler program a; cp compiler program b; {TEST} --dir a --dir b -j 2");
    folder.says(0, &format!("{test} --max-memory 100M"), &["a: 1 of 1 passed", "b: 1 of 1 passed"]);
    folder.says(1, &format!("{test} --max-memory 20M"), &["a: 0 of 1 passed (too much memory: 1)"]);
}

/// Root is not held to `ulimit -u`. In a user namespace, only the processes of this test count towards it.
#[test]
#[ignore = "needs setpriv, prlimit, and unshare with user namespaces"]
fn a_test_that_forks_without_end_costs_its_neighbours_nothing() {
    let folder = Folder::of(&[("t/a.bird", "def f c = let d = parallel(f) in f c end f 0\n(* out: 1 *)")]);
    for number in 0..12 {
        folder.write(
            &format!("t/b{number}.bird"),
            "def f c = send(c, 1) end receive(parallel(f))\n(* out: 1 *)",
        );
    }
    let limited = r#"cp "$(command -v hatch)" .; mkdir -p a b; chmod -R a+rwX .
        user=$([ "$(id -u)" != 0 ] || echo setpriv --reuid 65534 --regid 65534 --clear-groups)
        $user unshare --map-current-user prlimit --nproc=100 ./hatch test t -j 2 --timeout 2"#;
    folder.says(1, limited, &["12 of 13 passed"]);
    folder.says(1, &limited.replace("nproc=100", "nproc=16"), &["12 of 13 passed"]);
    let class = format!("{limited} --against ../hatch --dir a --dir b");
    folder.says(1, &class, &["a: 12 of 13 passed", "b: 12 of 13 passed"]);
}
