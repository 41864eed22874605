//! What becomes of a program's processes and its output when it, or `hatch run`, ends or is asked to.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use crate::folder::Folder;
use crate::harness::Program;

const SPIN: &str = "def spin n = if n < 0 then n else spin (n % 7 + 1) end";

/// Runs `command` in place of a shell, with its output piped. Whatever spins is stopped after 20 seconds.
fn start(folder: &Folder, command: &str) -> Child {
    let mut shell = folder.command("sh");
    shell.args(["-c", &format!("ulimit -t 20; exec {command}")]).stdout(Stdio::piped()).spawn().unwrap()
}

/// A column of `/proc/ID/stat`, counted from the state.
fn stat(id: u32, column: usize) -> Option<String> {
    Some(
        fs::read_to_string(format!("/proc/{id}/stat"))
            .ok()?
            .rsplit_once(") ")?
            .1
            .split(' ')
            .nth(column)?
            .into(),
    )
}

fn descendants(id: u32) -> Vec<u32> {
    let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
    children.split_whitespace().flat_map(|child| descendants(child.parse().unwrap())).chain([id]).collect()
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Until `count` processes called `name` have each had a fifth of a second of the processor.
fn wait_for_spinning(child: &Child, name: &str, count: usize) {
    let spins = |&id: &u32| {
        fs::read_to_string(format!("/proc/{id}/comm")).is_ok_and(|comm| comm.trim() == name)
            && stat(id, 11).is_some_and(|ticks| ticks.parse::<u32>().unwrap() >= 20)
    };
    wait_until(|| descendants(child.id()).into_iter().filter(spins).count() >= count);
}

/// Gives the lines of its output, sorted, once no process holds that open. They must not take their 20 seconds.
fn end_by(signal: Signal, child: Child) -> Vec<String> {
    let start = Instant::now();
    kill_process(Pid::from_child(&child), signal).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(signal.as_raw()));
    assert!(start.elapsed() < Duration::from_secs(15), "a process was left behind");
    let mut lines = Vec::from_iter(output.stdout.lines().map(Result::unwrap));
    lines.sort();
    lines
}

#[test]
fn what_was_printed_survives_a_request_to_end() {
    let folder = Folder::of(&[
        ("a.bird", &format!("{SPIN} spin (print(42))")),
        (
            "a.ks",
            "extern sin(x); extern putchard(c); putchard(52) + putchard(50) + (for i = 0, 1 in sin(i));",
        ),
    ]);
    folder.output_of("hatch a.bird -o alone; hatch a.ks -o hosted");
    let ways = [
        ("./alone", "alone"),
        ("./hosted", "hosted"),
        ("hatch run a.bird", "program"),
        ("hatch interpret a.bird", "hatch"),
    ];
    for (command, name) in ways {
        for signal in [Signal::INT, Signal::TERM] {
            let child = start(&folder, command);
            wait_for_spinning(&child, name, 1);
            assert_eq!(end_by(signal, child), ["42"], "{command}");
        }
    }
}

#[test]
fn a_request_in_the_middle_of_a_write_repeats_and_loses_nothing() {
    let folder = Folder::of(&[("a.bird", "def count n = count (print(n) + 1) end count 1")]);
    folder.output_of("hatch a.bird -o count");
    let blocked = || {
        let mut child = start(&folder, "./count");
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
        wait_until(|| stat(child.id(), 0).unwrap() == "S");
        child
    };
    let mut numbers =
        Vec::from_iter(end_by(Signal::TERM, blocked()).iter().map(|line| line.parse::<u32>().unwrap()));
    // The last line may be unfinished.
    numbers.sort();
    let whole = numbers.len() as u32;
    numbers.dedup();
    assert!(
        whole > 20_000
            && numbers.len() as u32 + 1 >= whole
            && (2..=whole).all(|n| numbers.binary_search(&n).is_ok())
    );

    // Nor does a reader that has stopped keep it alive.
    let mut child = blocked();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    wait_until(|| stat(child.id(), 0).unwrap() == "Z");
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn run_takes_every_process_with_it() {
    // The main process ends at once, and so does the child between it and the second spinner.
    let source = format!(
        "{SPIN} let _ = parallel(fun c -> spin (print(1))) in
         let _ = parallel(fun c -> parallel(fun d -> spin (print(2)))) in 0"
    );
    let folder = Folder::of(&[("a.bird", &source)]);
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let mut child = start(&folder, "hatch run a.bird");
        let mut first = String::new();
        BufReader::with_capacity(2, child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
        assert_eq!(first, "0\n");
        let folder = fs::read_link(format!("/proc/{}/cwd", child.id())).unwrap();
        let spins = |id: &u32| {
            fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| cwd == folder)
                && *id != child.id()
                && stat(*id, 11).is_some_and(|ticks| ticks != "0")
                && stat(*id, 0).is_some_and(|state| state == "R")
        };
        let all = || {
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        };
        wait_until(|| all().filter(spins).count() == 2);
        assert_eq!(end_by(signal, child), ["1", "2"]);
    }
}

const LATE: &str = "let _ = parallel(fun c -> print(sleep(2))) in 1 / 0";

#[test]
fn run_lasts_as_long_as_the_children_and_keeps_the_main_status() {
    let outcome =
        Program::unbuilt("a.bird", LATE).shell("hatch run a.bird >out 2>errors; echo $?; cat out errors");
    assert_eq!(outcome.success(), "6\n0\nerror: division by zero\n  at main (a.bird:1:51)\n");
}

#[test]
#[ignore = "needs script, from util-linux"]
fn on_a_terminal_run_reads_says_what_it_waits_for_and_hears_ctrl_c() {
    let source = format!("{SPIN} let _ = parallel(fun c -> spin 1) in input() + 1");
    let typing = "echo 41; until grep -qs Ctrl-C shown; do sleep 0.1; done; printf '\\003'";
    let script = format!(
        "ulimit -t 20; {{ {typing}; }} | script -qec 'exec hatch run a.bird' /dev/null >shown; echo $?; cat shown"
    );
    let shown = Program::unbuilt("a.bird", &source).shell(&script).success();
    assert!(
        shown.starts_with("130\n") && shown.contains("42\r\nnote: the main process has ended"),
        "{shown}"
    );
}
