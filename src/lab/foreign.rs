//! Someone else's compiler, driven as the course's are: `COMMAND path/NAME.bird` in its own folder writes
//! `output/NAME.run`. It exits 1 for a rejection, but may do so too when it crashes or its linker fails, so what it
//! printed and wrote has to tell those apart.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use regex_lite::Regex;
use tempfile::TempDir;

use super::annotation::Annotation;
use super::attempt::{Attempt, Job};
use super::comments::CommentSyntax;
use super::crash::{self, is_tool_complaint};
use super::execute::{execute_in, execute_on_terminal};
use super::run::{Ending, Given, Limits, Outcome, last_lines};
use crate::anf::Source;
use crate::driver::{Error, Language, read_source};
use crate::front::bird;

pub const USUAL_EXECUTABLE: &str = "output/{name}.run";
/// Every program is handed over under this name. Its own might be that of a runtime's object, such as `gc`.
const NAME: &str = "hcase";
/// The limits on building the compiler itself.
const SETUP_TIME: Duration = Duration::from_secs(600);
const SETUP_FILE: usize = 1 << 30;
/// How much of its log is shown if that fails.
const SETUP_LINES: usize = 39;
/// How long a program that ran out of time is run again, to see what it printed.
const SECOND_LOOK: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Foreign {
    /// For the shell. The program's path is added as one more word.
    pub command: String,
    pub folder: PathBuf,
    /// Within the folder; `{name}` stands for the program's name.
    pub executable: String,
    pub build_time: Duration,
    /// What its rejections print. Without this, a rejection is an exit with 1.
    pub rejects: Option<Regex>,
    /// For the shell: what builds the compiler, such as `make`.
    pub setup: Option<String>,
}

/// A finished build. No other starts in its folder until this is dropped: they would share their objects.
struct Build {
    outcome: Outcome,
    has_new_executable: bool,
    _sources: TempDir,
    _lock: File,
}

impl Foreign {
    /// Runs the command that builds the compiler itself.
    pub fn set_up(&self, limits: &Limits) -> Result<(), String> {
        let Some(command) = &self.setup else { return Ok(()) };
        let limits = Limits { time: SETUP_TIME, file: limits.file.max(SETUP_FILE), ..*limits };
        let failure = match self.shell(&format!("exec 2>&1\n{command}"), Given::default(), &limits) {
            Ok(Outcome { ending: Ending::Exited(0), .. }) => return Ok(()),
            // The reason is at the end of a build's log.
            Ok(Outcome { ending, stdout, .. }) => {
                format!("{ending}\n{}", last_lines(&stdout, SETUP_LINES))
            }
            Err(error) => error.to_string(),
        };
        Err(format!("the compiler was not built, since `{command}` failed: {failure}"))
    }

    pub(super) fn attempt(&self, job: Job) -> Result<Attempt, Error> {
        let build = self.build(job.source, job.language, job.limits)?;
        match self.failure_of(&build, job.source) {
            Some(failure) => Ok(failure),
            None => self.run(job).map(Attempt::Ran).map_err(Error::file("run", &self.executable())),
        }
    }

    /// `None` if the build made an executable.
    fn failure_of(&self, build: &Build, source: &Source) -> Option<Attempt> {
        let Outcome { stdout, stderr, ending } = &build.outcome;
        let said = format!("{stderr}{stdout}");
        let status = match *ending {
            Ending::Exited(126 | 127) => {
                let (command, folder) = (&self.command, self.folder.display());
                return Some(Attempt::NotStarted(format!("cannot run `{command}` in {folder}\n{said}")));
            }
            Ending::Exited(status) => status,
            Ending::Signalled(_) => return Some(Attempt::Crashed(format!("{ending}\n{said}"))),
            limit => return Some(Attempt::Stopped(limit, said)),
        };
        // A linker's complaint may well say `error` too.
        let (complaints, own_words): (Vec<_>, Vec<_>) = said.lines().partition(|it| is_tool_complaint(it));
        let is_declared_rejection =
            self.rejects.as_ref().is_some_and(|it| it.is_match(&own_words.join("\n")));
        if status == 0 && build.has_new_executable && !is_declared_rejection {
            return None;
        }
        // A course may say that its checkers reject by an exception which would otherwise be a crash.
        let is_named = |fault: &&str| self.rejects.as_ref().is_some_and(|it| it.as_str().contains(fault));
        let fault = crash::fault(&said, source.text()).filter(|fault| !is_named(fault));
        let logs: String = self.logs().filter_map(|log| text_of(&log)).collect();
        let reached_its_tools =
            !complaints.is_empty() || !logs.is_empty() || said.to_lowercase().contains("see logs");
        Some(match status {
            _ if is_declared_rejection && fault.is_none() => Attempt::Rejected(said),
            0 | 1 if reached_its_tools => Attempt::NotLinked(logs + &said),
            _ if fault.is_some() => Attempt::Crashed(format!("{ending}\n{said}")),
            0 => Attempt::NotLinked(format!(
                "the compiler exited with 0, but did not write {} (see --executable)\n{said}",
                self.executable().display()
            )),
            1 if self.written_assembly().is_some_and(|text| crash::is_assembly(&text)) => {
                Attempt::NotLinked(said)
            }
            1 if self.rejects.is_some() => {
                Attempt::Crashed(format!("{ending}, but printed nothing that --rejects matches\n{said}"))
            }
            1 => Attempt::Rejected(said),
            _ => Attempt::Crashed(format!("{ending}\n{said}")),
        })
    }

    fn run(&self, job: Job) -> io::Result<Outcome> {
        let mut outcome = execute_in(&self.folder, &self.executable(), job.given, job.limits)?;
        // C holds back what is printed to a pipe, and loses it if the program is killed. On a terminal it does not.
        // Only the report uses this second run: a terminal would hide a missing flush before a fork.
        if matches!(outcome.ending, Ending::Signalled(_) | Ending::TimedOut) && !job.limits.is_over() {
            let limits =
                job.limits.ending_within((outcome.ending == Ending::TimedOut).then_some(SECOND_LOOK));
            if let Ok(again) = execute_on_terminal(&self.folder, &self.executable(), job.given, &limits)
                && again.ending == outcome.ending
                && again.stdout.starts_with(&outcome.stdout)
            {
                outcome.stdout = again.stdout;
            }
        }
        Ok(outcome)
    }

    pub(super) fn assembly(&self, source: &Source, language: Language) -> Option<String> {
        let _build = self.build(source, language, &Limits::default()).ok()?;
        self.written_assembly()
    }

    pub(super) fn flags(&self) -> Vec<String> {
        let mut flags = vec!["--against".into(), self.command.clone()];
        if self.folder != Path::new(".") {
            flags.extend(["--dir".into(), self.folder.display().to_string()]);
        }
        if self.executable != USUAL_EXECUTABLE {
            flags.extend(["--executable".into(), self.executable.clone()]);
        }
        flags.extend(self.rejects.iter().map(|pattern| format!("--rejects={pattern}")));
        flags
    }

    fn build(&self, source: &Source, language: Language, limits: &Limits) -> Result<Build, Error> {
        let lock = File::open(&self.folder).map_err(Error::file("open", &self.folder))?;
        // The lock is only against another run in this folder, and not every file system has one to give.
        _ = lock.lock();

        // No dot in the path but the extension's, for compilers that cut the name at the first.
        let sources = tempfile::Builder::new().prefix("hatch").tempdir();
        let sources = sources.map_err(Error::file("make a folder in", &std::env::temp_dir()))?;
        let path = sources.path().join(NAME).with_extension(language.extension());
        fs::write(&path, plain_text(source.text(), language)).map_err(Error::file("write", &path))?;

        // A failed build leaves the last one's files. One that does not bear our name is not ours to remove.
        let executable = self.executable.contains("{name}").then(|| self.executable());
        for leftover in self.logs().chain([self.assembly_path()]).chain(executable) {
            _ = fs::remove_file(leftover);
        }
        let before = modified(&self.executable());

        // A temporary file that a killed compiler leaves goes with the folder.
        let env = vec![("TMPDIR".into(), sources.path().display().to_string())];
        let given = Given { args: vec![path.display().to_string()], env, ..Given::default() };
        let start = SystemTime::now();
        let limits = Limits { time: self.build_time, ..*limits };
        let outcome = self.shell(&format!(r#"{} "$1""#, self.command), given, &limits)?;
        if outcome.ending == Ending::TooMuchWritten {
            self.remove_output_since(start);
        }
        let has_new_executable = modified(&self.executable()) > before;
        Ok(Build { outcome, has_new_executable, _sources: sources, _lock: lock })
    }

    /// Runs a script in the folder. The limits that the user chose for programs' output and processes do not apply.
    fn shell(&self, script: &str, mut given: Given, limits: &Limits) -> Result<Outcome, Error> {
        given.args.splice(..0, ["-c", script, "sh"].map(String::from));
        let Limits { output, processes, .. } = Limits::default();
        let outcome =
            execute_in(&self.folder, Path::new("/bin/sh"), &given, &Limits { output, processes, ..*limits });
        outcome.map_err(Error::file("run a shell in", &self.folder))
    }

    /// Only in a folder such as `output`: beside the sources, a new file may be one that the student has just saved.
    fn remove_output_since(&self, start: SystemTime) {
        let executable = self.executable();
        let Some(output) = executable.parent().filter(|output| *output != self.folder) else { return };
        let files = fs::read_dir(output).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| modified(file) >= Some(start)).for_each(|file| _ = fs::remove_file(file));
    }

    fn executable(&self) -> PathBuf {
        self.folder.join(self.executable.replace("{name}", NAME))
    }

    fn assembly_path(&self) -> PathBuf {
        self.executable().with_file_name(NAME).with_extension("s")
    }

    fn written_assembly(&self) -> Option<String> {
        text_of(&self.assembly_path()).filter(|text| !text.is_empty())
    }

    /// Where the complaints of its assembler and linker go.
    fn logs(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.folder.join("logs")).into_iter().flatten().flatten();
        let ending = format!("_{NAME}.stderr.log");
        entries.map(|entry| entry.path()).filter(move |path| path.to_string_lossy().ends_with(&ending))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn text_of(path: &Path) -> Option<String> {
    path.is_file().then(|| Some(read_source(path).ok()?.text().to_owned()))?
}

/// With LF for every line end, and without the expected answers. Not all of Bird's compilers know comments; in the
/// other languages a test may be about them.
pub(super) fn plain_text(text: &str, language: Language) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if language == Language::Bird {
        return bird::without_comments(&text);
    }
    let mut plain = text.clone();
    let remarks = CommentSyntax::from(language).remarks(&text);
    for remark in remarks.iter().filter(|remark| Annotation::exact(remark).is_some()) {
        plain.replace_range(remark.comment.range(), &" ".repeat(remark.comment.range().len()));
    }
    plain.lines().flat_map(|line| [line, "\n"]).collect()
}
