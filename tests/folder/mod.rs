//! A temporary folder in which a test types commands, as a user would. `hatch` and the folder's `bin` are on the
//! path, and none of the user's own settings apply.

#![allow(dead_code, reason = "each test program uses a part")]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub const PROGRAM: &str = "\
def length xs =
  if istuple(xs) then 1 + length (xs[1]) else 0
end

length (input(), (2, false))
";

/// The variables that change what Hatch does. With `CI` set, even a dumb terminal gets colour.
const SETTINGS: [&str; 7] =
    ["HATCH_STACK_LIMIT", "HATCH_HEAP_LIMIT", "HATCH_GC", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI"];

pub struct Folder(TempDir);

/// The exit status, standard output and standard error.
pub type Ran = (i32, String, String);

impl Folder {
    /// A new folder with `length.bird` in it.
    pub fn new() -> Folder {
        Folder::of(&[("length.bird", PROGRAM)])
    }

    pub fn of(files: &[(&str, &str)]) -> Folder {
        files
            .iter()
            .fold(Folder(tempfile::tempdir().unwrap()), |folder, (name, text)| folder.with(name, text))
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        self.write(name, contents);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `program`, set to run here with no input.
    pub fn command(&self, program: &str) -> Command {
        let hatch_folder = Path::new(env!("CARGO_BIN_EXE_hatch")).parent().unwrap().display();
        let path = format!("{}:{hatch_folder}:{}", self.path("bin").display(), env::var("PATH").unwrap());
        let is_setting = |name: &str| name.starts_with("GIT_") || SETTINGS.contains(&name);
        let mut command = Command::new("env");
        // Under `nohup`, or in the background, it would inherit signals that are ignored.
        command.args(cfg!(target_os = "linux").then_some("--default-signal")).arg(program);
        command.env_clear().envs(env::vars_os().filter(|(name, _)| !is_setting(&name.to_string_lossy())));
        command.env("GIT_CONFIG_GLOBAL", self.path("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", env::temp_dir());
        command.env("PATH", path).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// Runs a shell script, which stops at its first failure.
    pub fn sh(&self, script: &str) -> Ran {
        finish(self.command("sh").args(["-ec", script]))
    }

    /// What a script prints, when it succeeds without a word on standard error.
    #[track_caller]
    pub fn output_of(&self, script: &str) -> String {
        let (status, stdout, stderr) = self.sh(script);
        assert_eq!((status, stderr.as_str()), (0, ""), "{script}");
        stdout
    }

    #[track_caller]
    pub fn fails(&self, script: &str, expected_status: i32, words: &str) {
        let (status, stdout, stderr) = self.sh(script);
        assert_eq!((status, stdout.as_str()), (expected_status, ""), "{script}: {stderr}");
        assert!(stderr.contains(words), "{script}: {stderr}");
    }

    /// The two streams, as one, of a script that must exit with `expected_status`.
    #[track_caller]
    pub fn run(&self, expected_status: i32, script: &str) -> String {
        let (status, said, _) = self.sh(&format!("exec 2>&1\n{script}"));
        assert_eq!(status, expected_status, "{script}\n{said}");
        said
    }

    /// Likewise, and it must say each of `texts`.
    #[track_caller]
    pub fn says(&self, expected_status: i32, script: &str, texts: &[&str]) {
        let said = self.run(expected_status, script);
        for text in texts {
            assert!(said.contains(text), "`{script}` should say `{text}`:\n{said}");
        }
    }
}

/// Runs `command`, and waits for every process that it starts to let go of its output.
pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).expect("the output is text");
    (output.status.code().expect("the command exits"), text(output.stdout), text(output.stderr))
}
