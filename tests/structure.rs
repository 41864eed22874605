//! The source keeps to the map in `docs/architecture.md`: imports point down its table of folders and form no
//! circle, and each file opens with its contract.

#[path = "manual/page.rs"]
mod page;

use std::fs;
use std::path::{Path, PathBuf};

use page::{Page, ROOT};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use walkdir::WalkDir;

/// What the table's last column calls each folder.
const NICKNAMES: [(&str, &str); 3] = [("ir", "IR"), ("backend", "x86"), ("front", "any source language")];

/// Each with its path from `folder`.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(ROOT).join(folder);
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let is_source = |path: &PathBuf| path.extension().is_some_and(|it| it == "rs" || it == "lalrpop");
    let read = |path: PathBuf| (path.strip_prefix(&root).unwrap().into(), fs::read_to_string(&path).unwrap());
    paths.filter(is_source).map(read).collect()
}

/// The names that a file takes from the root of the crate, which is `depth` modules above it.
fn imports(text: &str, depth: usize) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    // In a file's own tests, `super` is the file.
    let anchor = |line: &str| {
        let is_outermost = line.starts_with("use ") || line.starts_with("pub use ");
        if is_outermost {
            line.replace(&format!(" {}", "super::".repeat(depth)), " crate::")
        } else {
            line.into()
        }
    };
    let code: String = lines.map(|line| anchor(line) + "\n").collect();
    let first_word = |path: &str| path.trim_start().chars().take_while(|it| it.is_alphanumeric()).collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(group) => names.extend(group.split(';').next().unwrap().split(',').map(first_word)),
            None => names.push(first_word(path)),
        }
    }
    names
}

#[test]
fn imports_point_down_the_table() {
    let page = Page::read("docs/architecture.md");
    let layers = page.rows.iter().filter_map(|row| Some((row[0].strip_prefix("src/")?, &row[2][..])));
    let (folders, unknown): (Vec<&str>, Vec<&str>) = layers.unzip();
    let rank = |name: &str| folders.iter().position(|&folder| folder == name);
    let mut wrong = Vec::new();
    for (path, text) in sources("src").iter().filter(|(path, _)| path.iter().count() > 1) {
        let own = rank(path.iter().next().unwrap().to_str().unwrap()).expect("the table has every folder");
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        for name in imports(text, depth) {
            let is_unknown =
                NICKNAMES.iter().any(|&(it, nickname)| it == name && unknown[own].contains(nickname));
            if is_unknown || rank(&name).is_some_and(|other| other < own) {
                wrong.push(format!("src/{} imports {name}", path.display()));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

/// The modules that a file's `use`s name, each as its path from the root of the crate.
fn used_modules(module: &[String], text: &str) -> Vec<Vec<String>> {
    let uses = text.lines().filter_map(|line| line.strip_prefix("use ").or(line.strip_prefix("pub use ")));
    let resolve = |path: &str| {
        let mut resolved = module.to_vec();
        for word in path.split("::").map(|word| word.trim_end_matches(';')) {
            match word {
                "crate" => resolved.clear(),
                "super" => _ = resolved.pop(),
                _ => resolved.push(word.into()),
            }
        }
        resolved
    };
    uses.map(resolve).collect()
}

/// Each group of modules with one parent, of which every one imports every other, perhaps through the rest.
fn circles(files: &[(PathBuf, String)]) -> Vec<Vec<String>> {
    let mut edges = Vec::new();
    for (path, text) in files {
        let mut module = Vec::from_iter(path.with_extension("").iter().map(|it| it.display().to_string()));
        module.pop_if(|last| last == "mod");
        for used in used_modules(&module, text) {
            if let Some(fork) = module.iter().zip(&used).position(|(own, other)| own != other) {
                edges.push((module[..=fork].join("/"), used[..=fork].join("/")));
            }
        }
    }
    let graph = DiGraphMap::<&str, ()>::from_edges(edges.iter().map(|(from, to)| (&from[..], &to[..])));
    let groups = tarjan_scc(&graph).into_iter().filter(|group| group.len() > 1);
    groups.map(|group| group.into_iter().map(String::from).collect()).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(circles(&sources("src")), [[""; 0]; 0]);
    let file = |path: &str, text: &str| (path.into(), text.into());
    let planted = [file("a/b.rs", "use super::c::C;"), file("a/c/d.rs", "use crate::a::b::{B, f};")];
    assert_eq!(circles(&planted).len(), 1);
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let text = "// crate::cli\nuse crate::{anf, ir::Block};\nuse super::super::lab;\nuse super::own;\ncrate::front::f()";
    assert_eq!(imports(text, 2), ["anf", "ir", "lab", "front"]);
}

#[test]
fn each_file_opens_with_its_contract() {
    let files = [sources("src"), sources("tests")].concat();
    let bare = files.iter().filter(|(_, text)| !text.starts_with("//")).map(|(path, _)| path);
    assert_eq!(Vec::from_iter(bare), [] as [&Path; 0]);
}
