//! A temporary folder in which a test types commands, as a user would.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const PROGRAM: &str = "\
def length xs =
  if istuple(xs) then 1 + length (xs[1]) else 0
end

length (input(), (2, false))
";

pub struct Folder(TempDir);

/// The exit status, standard output and standard error.
type Ran = (i32, String, String);

impl Folder {
    /// A new folder with `length.bird` in it.
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap()).with("length.bird", PROGRAM)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Runs a shell script here, with `hatch` on the path.
    pub fn sh(&self, script: &str) -> Ran {
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_hatch")).parent().unwrap();
        let output = Command::new("sh")
            .args(["-ec", script])
            .current_dir(self.0.path())
            .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    /// What a script prints, when it succeeds without a word on standard error.
    pub fn output_of(&self, script: &str) -> String {
        let (status, stdout, stderr) = self.sh(script);
        assert_eq!((status, stderr.as_str()), (0, ""), "{script}");
        stdout
    }

    pub fn fails(&self, script: &str, expected_status: i32, words: &str) {
        let (status, stdout, stderr) = self.sh(script);
        assert_eq!((status, stdout.as_str()), (expected_status, ""), "{script}: {stderr}");
        assert!(stderr.contains(words), "{script}: {stderr}");
    }
}
