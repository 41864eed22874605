//! The README and `docs` say what is so: their blocks and commands are run, and their links followed.
//! `docs/architecture.md` gives the conventions that a page keeps to.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod blocks;
#[path = "../folder/mod.rs"]
mod folder;
mod links;
mod page;
mod reader;
mod spans;
mod transcript;

use std::fs;

use page::{Block, Page, Part, ROOT};
use rayon::prelude::*;
use reader::{Reader, Tools};

/// What is wrong, if anything is.
type Verdict = Result<(), String>;

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(problem()) }
}

fn pages() -> Vec<Page> {
    let names = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let paths = names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    paths.chain(["README.md".into()]).map(|path| Page::read(&path)).collect()
}

/// The page is read from the top, in one folder.
fn flaws(page: &Page, tools: Tools) -> Vec<String> {
    let reader = Reader::of(page, tools);
    let flaw = |(line, part): &(usize, Part)| {
        let verdict = match part {
            Part::Block(block) => blocks::check(&reader, page, block),
            Part::Span(code) => spans::check(&reader, code),
            Part::Link(target) => links::check(page, target),
        };
        Some(format!("{}:{line}: {}", page.path, verdict.err()?))
    };
    page.parts.iter().filter_map(flaw).collect()
}

fn assert_flawless(pages: Vec<Page>, tools: Tools) {
    assert!(!pages.is_empty());
    let flaws: Vec<String> = pages.par_iter().flat_map(|page| flaws(page, tools)).collect();
    assert!(flaws.is_empty(), "\n{}", flaws.join("\n\n"));
}

#[test]
fn the_pages_are_right_as_far_as_rust_alone_can_tell() {
    assert_flawless(pages(), Tools::Absent);
}

#[test]
#[ignore = "needs gdb, git, Graphviz, make, man, nasm, perf, script and what the benchmarks are compared with"]
fn the_pages_that_use_outside_tools_are_right() {
    let uses_tools = |page: &Page| {
        page.parts.iter().any(|(_, part)| match part {
            Part::Block(Block { text, .. }) | Part::Span(text) => {
                // Without tools the REPL is replayed too, but with no terminal to prompt on.
                reader::needs_tools(text) || text.starts_with("$ hatch repl")
            }
            Part::Link(_) => false,
        })
    };
    assert_flawless(pages().into_iter().filter(uses_tools).collect(), Tools::Installed);
}

#[test]
fn a_page_with_a_slip_is_found_out() {
    let block = |info: &str, text: &str| format!("```{info}\n{text}\n```\n");
    let sum = block("bird sum.bird", "1 + 2");
    let example = include_str!("../../examples/tree_sort.bird");
    for (markdown, right, wrong) in [
        (sum.clone() + &block("console", "$ hatch run sum.bird\n@"), "3", "4"),
        (sum.clone() + &block("console", "$ hatch run sum.bird@"), "\n3", ""),
        (sum.clone() + &block("sh", "hatch @ | cat\ntrue"), "sum.bird", "--fast sum.bird"),
        (sum + &block("sh", "hatch @.bird"), "sum", "length"),
        (block("console", "$ hatch repl\nbird> 6 * 7\n@"), "42", "43"),
        (block("console abridged", "$ seq 3\n@"), "1\n3", "3\n1"),
        (block("console", "$ echo 0x7f0000001008\n@"), "0x7e0000005008", "0x7f0000001010"),
        (block("bird", "1 + 2\n(* out: @ *)"), "3", "4"),
        (block("kaleidoscope", "1;@"), "\n# out: 1.000000", ""),
        (block("bird examples/tree_sort.bird", &format!("@{}", example.trim_end())), "", "1 + "),
        (block("@", "a -> b"), "text diagram", ""),
        (block("@", "a := b"), "text grammar", "text"),
        (block("@", "true"), "sh", "ir before"),
        (block("rust src/lib.rs", "pub mod @;"), "anf", "cps"),
        (block("ir a.ir", "function main() {\n@\n}") + &block("sh", "hatch check a.ir"), "return", "retrun"),
        (block("sh", "cargo test --test @"), "manual", "absent"),
        ("`hatch --emit=@ FILE`".into(), "asm", "wasm"),
        ("| call |\n|---|\n| `hatch --emit=ir\\|@ FILE` |".into(), "anf", "cps"),
        ("`hatch @`".into(), "interpret", "evaluate"),
        ("`--@ TIME`".into(), "timeout", "deadline"),
        ("`--assembler=@`".into(), "builtin", "gas"),
        ("`src/@.rs`".into(), "lib", "absent"),
        ("[a](@.md)".into(), "bird", "absent"),
        ("[a](bird.md#@)".into(), "run-time-errors", "errors"),
        ("# The `a` b\n[a](#@)".into(), "the-a-b", "the-b"),
    ] {
        let found = |text| flaws(&Page::parse("docs/trial.md", &markdown.replace('@', text)), Tools::Absent);
        assert_eq!(found(right), [""; 0], "{markdown}");
        assert_eq!(found(wrong).len(), 1, "{markdown} with {wrong}");
    }
}
