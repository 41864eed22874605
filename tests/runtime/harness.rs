//! Compiles a program in a folder of its own, and runs it from a shell command under a time limit.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::folder::Folder;

/// The executable `./test`.
pub struct Program(Folder);

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The first line of error 11.
pub fn overflow(limit: &str) -> String {
    format!("error: stack overflow: the limit is {limit}, and HATCH_STACK_LIMIT raises it")
}

/// The first line of error 7.
pub fn exhaustion(limit: &str) -> String {
    format!("error: out of memory: the limit is {limit}, and HATCH_HEAP_LIMIT raises it")
}

impl Program {
    pub fn new(source: &str) -> Program {
        Program::at_level("-O2", source)
    }

    pub fn at_level(level: &str, source: &str) -> Program {
        Program::built_by(&format!("hatch {level} test.bird -o test"), "test.bird", source)
    }

    /// Only the source, in `file`.
    pub fn unbuilt(file: &str, source: &str) -> Program {
        Program(Folder::of(&[(file, source)]))
    }

    /// `script` makes `test` from `source`, which is in `file`.
    pub fn built_by(script: &str, file: &str, source: &str) -> Program {
        let program = Program::unbuilt(file, source);
        program.shell(script).success();
        program
    }

    pub fn run(&self) -> Outcome {
        self.shell("./test")
    }

    /// Runs `script`, and waits for every process that it starts to let go of its output.
    pub fn shell(&self, script: &str) -> Outcome {
        let output = self.command(script).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().expect("the shell exits");
        Outcome { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Starts a program that prints a line and then calls `input()`, and lets it get that far.
    /// `setup` is shell commands that come first.
    pub fn until_input(&self, setup: &str) -> Waiting {
        let mut command = self.command(&format!("{setup}\necho $$; exec ./test"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let (id, line) = (lines.next().unwrap(), lines.next().expect("the program prints a line"));
        Waiting { child, id, line }
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = self.0.command("timeout");
        command.args(["120", "sh", "-c", script]).env("HATCH_HEAP_LIMIT", "1G");
        command
    }
}

impl Outcome {
    /// The standard output of a run that must have gone well.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""));
        self.stdout
    }

    /// The status and the first line of the report.
    pub fn failure(&self) -> (i32, &str) {
        (self.status, self.stderr.lines().next().unwrap_or(""))
    }
}

/// A program that waits for input, which ends when this is dropped.
pub struct Waiting {
    child: Child,
    id: String,
    pub line: String,
}

impl Waiting {
    /// A figure of `/proc/ID/status`: `VmRSS` is resident memory, and `VmHWM` its peak.
    pub fn megabytes(&self, figure: &str) -> usize {
        let status = fs::read_to_string(Path::new("/proc").join(&self.id).join("status")).unwrap();
        let line = status.lines().find(|line| line.starts_with(figure)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
    }

    /// The state of each child: `Z` for a zombie, `S` for one that waits.
    pub fn children(&self) -> Vec<String> {
        let state_if_child = |entry: fs::DirEntry| {
            let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
            let mut columns = stat.rsplit_once(") ")?.1.split(' ');
            let (state, parent) = (columns.next()?, columns.next()?);
            (parent == self.id).then(|| state.to_owned())
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(state_if_child).collect()
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        // Waiting closes the program's input first.
        let _ = self.child.wait();
    }
}
