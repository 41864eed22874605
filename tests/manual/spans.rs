//! Checks the code in prose and tables: a command is run, a flag is parsed, and a path must exist.

use walkdir::WalkDir;

use crate::page::ROOT;
use crate::reader::Reader;
use crate::{Verdict, ensure};

/// What is typed for each word that stands for something.
const PLACEHOLDERS: &[(&str, &str)] = &[
    ("[-- ARG...]", "-- a b"),
    ("FILE...", "FILE FILE"),
    ("[PATH...]", "FILE"),
    ("PATH...", "FILE"),
    ("--hatch PATH", "--hatch hatch"),
    ("FILE", "any.bird"),
    ("PATH", "any.out"),
    ("STAGE", "anf"),
    ("SHELL", "bash"),
    ("CMD", "hatch"),
    ("LAB", "falcon"),
    ("LEVEL", "falcon"),
    (" N", " 1"),
];

pub fn check(reader: &Reader, code: &str) -> Verdict {
    let first = code.split(' ').next().unwrap();
    let has_arguments = first != code;
    let is_path =
        ["src/", "tests/", "docs/", "examples/", "benches/", ".ci/"].iter().any(|it| code.starts_with(it));
    if has_arguments && (["hatch", "cargo"].contains(&first) || first.starts_with("benches/")) {
        alternatives(code).iter().try_for_each(|command| run(reader, command))
    } else if is_flag(first) {
        alternatives(code).iter().try_for_each(|flag| parse(reader, flag))
    } else if is_path || code.ends_with(".rs") {
        ensure(exists(code), || format!("there is no {code}"))
    } else {
        Ok(())
    }
}

fn is_flag(word: &str) -> bool {
    let is_long = word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    is_long || word.starts_with("-O") || ["-o", "-j"].contains(&word)
}

/// `--emit=a|b FILE` stands for two calls.
fn alternatives(code: &str) -> Vec<String> {
    let mut values = code.split([' ', '=']);
    match values.find(|value| value.len() > 1 && value.contains('|')) {
        Some(choice) => choice.split('|').map(|value| code.replace(choice, value)).collect(),
        None => vec![code.into()],
    }
}

fn run(reader: &Reader, command: &str) -> Verdict {
    reader.folder.write("any.bird", "1 + 2");
    let command =
        PLACEHOLDERS.iter().fold(command.to_owned(), |text, (word, value)| text.replace(word, value));
    // Prose may name a command and leave out its operand.
    reader.succeeds(&command).or_else(|problem| match problem.split_once("were not provided:") {
        Some((_, missing)) if missing.trim_start().starts_with("<SHELL>") => {
            run(reader, &(command + " SHELL"))
        }
        Some(_) if !command.ends_with("any.bird") => run(reader, &(command + " FILE")),
        None if problem.contains("or give the PATH") => run(reader, &(command + " FILE")),
        _ => Err(problem),
    })
}

/// Some command must take the flag, with its value unless that is a placeholder.
fn parse(reader: &Reader, code: &str) -> Verdict {
    let flag = match code.split_once([' ', '=']) {
        Some((name, value)) if value.contains(char::is_uppercase) => name,
        _ => code,
    };
    let takes_it = |command: &&str| {
        let (status, _, complaint) = reader.folder.sh(&format!("hatch {command} {flag} --help"));
        status == 0 || complaint.contains("a value is required")
    };
    let commands = ["", "test", "fuzz", "interpret", "check", "parallelism", "submit", "run", "repl"];
    ensure(commands.iter().any(takes_it), || format!("no command takes `{code}`"))
}

/// A source file may be named by the end of its path.
fn exists(path: &str) -> bool {
    let mut sources = WalkDir::new(format!("{ROOT}/src")).into_iter().flatten();
    std::fs::exists(format!("{ROOT}/{path}")).unwrap() || sources.any(|source| source.path().ends_with(path))
}
