//! Hatch away from its checkout: the package, other linkers, shared libraries, the completions, the manual page, and colour.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod folder;

use std::path::Path;
use std::process::Command;

use folder::Folder;
use walkdir::WalkDir;

/// That is all of `src`, and whatever a file there includes.
#[test]
fn the_package_holds_all_that_the_build_reads() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listing = ["package", "--list", "--allow-dirty", "--offline"];
    let output = Command::new(env!("CARGO")).args(listing).current_dir(root).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let packaged = Vec::from_iter(str::from_utf8(&output.stdout).unwrap().lines().map(Path::new));

    let sources = WalkDir::new(root.join("src")).into_iter().map(|entry| entry.unwrap().into_path());
    let mut needed = Vec::from_iter(sources.filter(|path| path.is_file()));
    for source in needed.clone() {
        let text = std::fs::read_to_string(&source).unwrap();
        let included =
            ["include_str!(\"", "include_bytes!(\"", "#[path = \""].map(|start| text.split(start).skip(1));
        let names = included.into_iter().flatten().map(|rest| rest.split('"').next().unwrap());
        needed.extend(names.map(|name| source.with_file_name(name)));
    }
    needed.extend(["build.rs", "Cargo.lock", "LICENSE", "README.md"].map(|name| root.join(name)));
    for path in needed {
        let path = path.canonicalize().unwrap();
        assert!(packaged.contains(&path.strip_prefix(root.canonicalize().unwrap()).unwrap()), "{path:?}");
    }
    assert!(!packaged.iter().any(|path| path.starts_with(".fuzz") || path.starts_with("tests")));
}

/// `cargo install --git` searches as this does, and refuses to choose between packages.
#[test]
fn the_repository_shows_cargo_one_package() {
    let is_searched = |name: &str| !name.starts_with('.') && name != "target";
    let entries = WalkDir::new(env!("CARGO_MANIFEST_DIR")).min_depth(1).into_iter();
    let entries = entries.filter_entry(|entry| is_searched(&entry.file_name().to_string_lossy()));
    assert_eq!(entries.flatten().filter(|entry| entry.file_name() == "Cargo.toml").count(), 1);
}

/// Runs the build script as Cargo would.
#[test]
#[ignore = "needs mold"]
fn hatch_builds_where_ld_is_mold() {
    let folder = Folder::new();
    let scripts =
        WalkDir::new(Path::new(env!("OUT_DIR")).join("../..")).min_depth(2).max_depth(2).into_iter();
    let scripts = scripts.flatten().filter(|entry| {
        entry.file_name() == "build-script-build"
            && entry
                .path()
                .parent()
                .and_then(Path::file_name)
                .unwrap()
                .to_string_lossy()
                .starts_with("hatch-")
    });
    let newest = scripts.max_by_key(|entry| entry.metadata().unwrap().modified().unwrap()).unwrap();
    folder.run(
        0,
        &format!(
            "mkdir bin out; ln -s $(command -v ld.mold) bin/ld
             export OUT_DIR=$PWD/out RUSTC=rustc TARGET=x86_64-unknown-linux-gnu
             export CARGO_FEATURE_CLI=1 CARGO_CFG_TARGET_OS=linux CARGO_CFG_TARGET_ARCH=x86_64
             cd '{}'; '{}'; test -s $OUT_DIR/standalone.o",
            env!("CARGO_MANIFEST_DIR"),
            newest.path().display()
        ),
    );
}

#[test]
#[ignore = "needs gold and mold"]
fn any_linker_will_do_for_ld() {
    for linker in ["ld.gold", "ld.mold"] {
        let folder = shared_library("-Wl,-soname,libhalf.so");
        folder.output_of(&format!("mkdir bin; ln -s $(command -v {linker}) bin/ld"));
        assert_eq!(folder.output_of("hatch run length.bird"), "2\n");
        assert_eq!(folder.output_of("hatch run half.ks --link 'a, b:c/libhalf.so'"), "1.500000\n");
    }
}

fn shared_library(flags: &str) -> Folder {
    let folder = Folder::new()
        .with("half.c", "double half(double x) { return x / 2; }")
        .with("half.ks", "extern half(x); half(3);");
    folder.output_of(&format!("mkdir 'a, b:c'; cc -shared -fPIC half.c {flags} -o 'a, b:c/libhalf.so'"));
    folder
}

#[test]
fn a_program_finds_its_shared_library_from_anywhere() {
    for flags in ["", "-Wl,-soname,libhalf.so", "-Wl,-soname,libhalf.so.1"] {
        let script = "hatch half.ks --link 'a, b:c/libhalf.so' -o half; cd /; $OLDPWD/half";
        assert_eq!(shared_library(flags).output_of(script), "1.500000\n", "{flags}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let script = r#"source <(hatch completions bash)
        try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _hatch hatch "${!#}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"; }
        try hatch inter; try hatch run --auto; try hatch --emit h"#;
    let completed = Folder::new().with("try", script).output_of("bash try");
    assert_eq!(completed, "interpret\n--auto-parallel\nhtml hosted-runtime\n");
}

#[test]
fn the_manual_page_has_every_command_and_flag() {
    let folder = Folder::new();
    let page = folder.output_of("hatch man").replace("\\-", "-");
    let help = folder.output_of("hatch -h");
    let commands = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands = Vec::from_iter(commands.filter_map(|line| line.split_whitespace().next()));
    assert!(commands.contains(&"run"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        let heading = format!(".SH \"HATCH {}\"", command.to_uppercase());
        let section = page.split(&heading).nth(1).expect(command).split("\n.SH ").next().unwrap();
        let help = folder.output_of(&format!("hatch {command} -h"));
        let flags = help.split([' ', '\n', ',', ';']).filter(|word| word.starts_with("--"));
        flags.for_each(|flag| assert!(section.contains(flag), "{command} {flag}"));
    }
}

#[test]
#[ignore = "needs script"]
fn colour_is_for_terminals_that_want_it() {
    let folder = Folder::new().with("bad.bird", "x").with("unused.bird", "let x = 1 in 2");
    let has_colour = |setting: &str, call: &str| {
        let (_, shown, _) = folder.sh(&format!("TERM=xterm {setting} script -qc '{call}' /dev/null"));
        assert!(!shown.is_empty(), "{call}");
        let is_style = |code: &str| {
            code.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';').starts_with('m')
        };
        shown.split("\x1b[").skip(1).any(is_style)
    };
    for call in ["bad.bird", "run bad.bird", "check unused.bird", "repl <bad.bird", "--help", "--wrong"] {
        assert!(has_colour("", &format!("hatch {call}")), "{call}");
        assert!(!has_colour("NO_COLOR=1", &format!("hatch {call}")), "{call}");
        assert!(!has_colour("TERM=dumb", &format!("hatch {call}")), "{call}");
        assert!(!has_colour("", &format!("hatch {call} 2>&1 | cat")), "{call}");
    }
    for call in ["hatch test bad.bird", "hatch fuzz --cases 1 --level dove"] {
        assert!(!has_colour("NO_COLOR=1", call), "{call}");
    }
}
