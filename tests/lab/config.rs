//! `hatch.toml`.

use crate::folder::Folder;
use crate::stand_in::{Bug, stand_in};

/// Version 1, with every key.
const SETTINGS: &str = r#"
version = 1
against = "sh compiler"
setup = "touch built"
executable = "output/{name}.run"
rejects = "^(Parse error|Not well formed)"
level = ["auklet"]
paths = ["mine"]
built-in = true
language = "bird"
without = ["gc", "tail-calls"]
timeout = 5
build-timeout = "1m"
reference-timeout = 0.5
max-output = 100000
max-file = "8M"
max-memory = "1G"
max-processes = 50
"#;

fn repository() -> Folder {
    let settings = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    stand_in(Bug::None, "auklet")
        .with("hatch.toml", settings)
        .with("mine/a.bird", "1 + 2")
        .with(".git/HEAD", "")
}

#[test]
fn a_student_types_only_the_command() {
    let folder = repository();
    folder.says(0, "hatch test; ls", &["sh compiler: 23 of 23 passed", "\nbuilt\n"]);
    folder.says(0, "cd mine; hatch test", &["settings from ../hatch.toml\n", "sh compiler: 23 of 23 passed"]);
    folder.says(0, "hatch fuzz --cases 2", &["no failures"]);
}

#[test]
fn flags_override_it() {
    let folder = repository();
    folder.says(0, "hatch test mine", &["sh compiler: 1 of 1 passed"]);
    folder.says(0, "hatch test --built-in --against hatch", &["hatch: 22 of 22 passed"]);
    folder.says(0, "hatch test --level auklet --against hatch", &["hatch: 22 of 22 passed"]);
    folder.says(1, "hatch test --level bluebird -f booleans/", &["rejected: 2"]);
    folder.says(
        0,
        "hatch test mine --interpret; hatch test mine -O1",
        &["hatch --interpret: 1 of", "hatch -O1: 1 of"],
    );
    folder.says(0, "hatch test mine --no-config", &["hatch -O2: 1 of"]);
    folder.says(0, "hatch fuzz --language kaleidoscope --emit-only --cases 1", &["written to fuzz-out: 1"]);
}

#[test]
fn a_mistake_in_it_is_named() {
    for (text, words) in [
        ("levle = 'falcon'", "hatch.toml: there is no key \"levle\"; did you mean `level`?"),
        ("build_timeout = 3", "did you mean `build-timeout`?"),
        ("colour = 3", "the keys are against, "),
        ("level = 'penguin'", "the levels are auklet"),
        ("timeout = [1]", "`timeout` cannot be"),
        ("level = falcon", "line 1"),
        ("version = 2\nnew = 1", "reads only `version = 1`"),
    ] {
        Folder::of(&[("hatch.toml", text)]).says(2, "hatch test", &[words]);
    }
    Folder::of(&[("hatch.toml", "?")]).says(0, "hatch test --help", &["Usage"]);
}

#[test]
fn marking_never_reads_a_submissions_copy() {
    let folder = Folder::of(&[("t.bird", "1"), ("ada/hatch.toml", "?"), ("hatch.toml", "against = 'hatch'")]);
    folder.says(0, "hatch test t.bird --dir ada", &["ada: 1 of 1 passed"]);
    for marking in ["--dir .", "--dir ..", "--report csv=marks"] {
        folder.says(0, &format!("cd ada; hatch test ../t.bird --against hatch {marking}"), &["is not read"]);
    }
    folder.says(2, "cd ada; hatch test ../t.bird --config hatch.toml --report csv=marks", &["hatch.toml: "]);
}
