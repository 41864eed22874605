//! A folder to work in, with `hatch` on the path and none of the user's settings for git.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub struct Desk(TempDir);

impl Desk {
    pub fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a shell script, which must exit with `status`, and gives its two streams as one.
    #[track_caller]
    pub fn run(&self, status: i32, script: &str) -> String {
        let programs = Path::new(env!("CARGO_BIN_EXE_hatch")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.arg("-ec").arg(format!("exec 2>&1; PATH=\"$PWD/bin:{programs}:$PATH\"\n{script}"));
        shell
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("GIT_")));
        shell.env("GIT_CONFIG_GLOBAL", self.path("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        shell.env("GIT_CEILING_DIRECTORIES", env::temp_dir());
        let output = shell.current_dir(self.path("")).stdin(Stdio::null()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout).into_owned();
        assert_eq!(output.status.code(), Some(status), "{script}\n{said}");
        said
    }

    /// Likewise, and it must say each of `texts`.
    #[track_caller]
    pub fn says(&self, status: i32, script: &str, texts: &[&str]) {
        let said = self.run(status, script);
        for text in texts {
            assert!(said.contains(text), "`{script}` should say `{text}`:\n{said}");
        }
    }
}
