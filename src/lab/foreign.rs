//! Someone else's compiler, driven as the course's are: `COMMAND path/NAME.bird` in its own folder writes
//! `output/NAME.run`. It exits 1 for a rejection, but also when nasm or the linker fails, and 2 for a crash.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::annotation::Annotation;
use super::comments::CommentSyntax;
use super::compiler::{Attempt, Job};
use super::execute::execute_in;
use super::run::{Ending, Given, Limits, Outcome};
use crate::anf::Source;
use crate::driver::{Error, Language, read_source};
use crate::front::bird;

pub const USUAL_EXECUTABLE: &str = "output/{name}.run";
/// Every program is handed over under this name. Its own might be that of a runtime's object, such as `gc`.
const NAME: &str = "hcase";

#[derive(Clone, Debug)]
pub struct Foreign {
    /// For the shell. The program's path is added as one more word.
    pub command: String,
    pub folder: PathBuf,
    /// Within the folder; `{name}` stands for the program's name.
    pub executable: String,
    pub build_time: Duration,
}

/// A finished build. No other starts in its folder until this is dropped: they would share their objects.
struct Build {
    outcome: Outcome,
    has_new_executable: bool,
    _sources: TempDir,
    _lock: File,
}

impl Foreign {
    pub(super) fn attempt(&self, job: Job) -> Result<Attempt, Error> {
        let build = self.build(job.source, job.language)?;
        let Outcome { stdout, stderr, ending } = &build.outcome;
        let said = format!("{stderr}{stdout}");
        let executable = self.executable();
        Ok(match ending {
            Ending::Exited(0) if build.has_new_executable => {
                let outcome = execute_in(&self.folder, &executable, job.given, job.limits);
                Attempt::Ran(outcome.map_err(Error::file("run", &executable))?)
            }
            Ending::Exited(0) => Attempt::NotLinked(format!(
                "the compiler exited with 0, but did not write {} (see --executable)\n{said}",
                executable.display()
            )),
            Ending::Exited(1) => {
                let logs: String = self.logs().filter_map(|log| text_of(&log)).collect();
                let was_accepted = said.to_lowercase().contains("see logs")
                    || !logs.is_empty()
                    || self.written_assembly().is_some();
                if was_accepted { Attempt::NotLinked(logs + &said) } else { Attempt::Rejected(said) }
            }
            Ending::Exited(126 | 127) => Attempt::NotStarted(format!(
                "cannot run `{}` in {}\n{said}",
                self.command,
                self.folder.display()
            )),
            Ending::Exited(_) | Ending::Signalled(_) => Attempt::Crashed(format!("{ending}\n{said}")),
            limit => Attempt::Stopped(*limit),
        })
    }

    pub(super) fn assembly(&self, source: &Source, language: Language) -> Option<String> {
        let _build = self.build(source, language).ok()?;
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
        flags
    }

    fn build(&self, source: &Source, language: Language) -> Result<Build, Error> {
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

        let script = format!(r#"{} "$1""#, self.command);
        let given = Given {
            args: vec!["-c".into(), script, "sh".into(), path.display().to_string()],
            ..Given::default()
        };
        // Some languages' runtimes reserve terabytes of address space.
        let limits = Limits { time: self.build_time, memory: 1 << 46, ..Limits::default() };
        let shell = Path::new("/bin/sh");
        let outcome = execute_in(&self.folder, shell, &given, &limits).map_err(Error::file("run", shell))?;
        let has_new_executable = modified(&self.executable()) > before;
        Ok(Build { outcome, has_new_executable, _sources: sources, _lock: lock })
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
fn plain_text(text: &str, language: Language) -> String {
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
