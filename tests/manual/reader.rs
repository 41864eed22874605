//! Someone who types a page's commands, in a scratch folder that looks like the repository after a build.
//!
//! `scenes/PAGE.sh` first makes whatever else the page takes its reader to have. `shell.sh` cuts long commands
//! down to size.

use std::fs::File;
use std::path::Path;

use crate::folder::{Folder, finish};
use crate::page::{Page, ROOT};
use crate::{Verdict, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Tools {
    /// What needs more than Rust and its linker is passed over.
    Absent,
    Installed,
}

pub fn needs_tools(script: &str) -> bool {
    let tools = ["dot", "gdb", "git", "make", "nasm", "perf", "script", "submit", "run_autograder"];
    let mut words = script.split(|c: char| c.is_whitespace() || "=;|()".contains(c));
    words.any(|word| tools.contains(&word) || word.starts_with("benches/")) || script.contains("| man ")
}

pub struct Reader {
    pub folder: Folder,
    pub tools: Tools,
}

impl Reader {
    pub fn of(page: &Page, tools: Tools) -> Reader {
        let reader = Reader { folder: Folder::new(), tools };
        let stem = Path::new(&page.path).file_stem().unwrap().display();
        let has_tools = tools == Tools::Installed;
        reader.succeeds(&format!("set_scene {stem} {has_tools}")).unwrap();
        reader
    }

    /// The exit status and both streams as one, unless the script is passed over.
    pub fn types(&self, script: &str, input: &str) -> Option<(i32, String)> {
        if self.tools == Tools::Absent && needs_tools(script) {
            return None;
        }
        self.folder.write(".typed", input);
        // Not to a pipe, into which `perf record` would write its data.
        let script = format!("exec >.said 2>&1; . \"$ROOT/tests/manual/shell.sh\"\n{script}");
        let mut shell = self.folder.command("timeout");
        shell.args(["300", "bash", "-e", "-o", "pipefail", "-c", &script]);
        shell.env("CARGO", env!("CARGO"));
        shell.env("ROOT", ROOT).env("HOME", self.folder.path("")).env_remove("DEBUGINFOD_URLS");
        let (status, ..) = finish(shell.stdin(File::open(self.folder.path(".typed")).unwrap()));
        Some((status, self.folder.read(".said")))
    }

    pub fn succeeds(&self, script: &str) -> Verdict {
        let Some((status, said)) = self.types(script, "") else { return Ok(()) };
        ensure(status == 0, || format!("`{}` exits with {status}\n{said}", script.trim_end()))
    }
}
