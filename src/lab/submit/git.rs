//! Runs `git`, and words the refusals that come of what it says.

use std::io::{self, Seek, Write};
use std::process::{Command, Output};

pub struct Refusal {
    pub problem: String,
    pub remedy: String,
}

pub fn refuse<T>(problem: impl Into<String>, remedy: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { problem: problem.into(), remedy: remedy.into() })
}

/// Its output, or its complaint.
pub fn git(args: &[&str]) -> Result<String, String> {
    git_reading("", args)
}

pub fn git_reading(input: &str, args: &[&str]) -> Result<String, String> {
    let output = output(input, args).map_err(|cause| format!("cannot run `git`: {cause}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    // A hook may complain on either stream.
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&[output.stdout, output.stderr].concat()))
    }
}

fn output(input: &str, args: &[&str]) -> io::Result<Output> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    // That variable would put another date on the tag than the time of submission.
    Command::new("git").args(args).env_remove("GIT_COMMITTER_DATE").stdin(stdin).output()
}
