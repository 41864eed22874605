//! A suite of annotated programs: finding them, running them through compilers, and writing their annotations.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::case::Case;
use super::compiler::{Attempt, Compiler, Job};
use super::run::{Ending, Limits};
use super::verdict::{Failure, Flaw, Verdict, judge, printable};
use crate::anf::Source;
use crate::driver::{Error, Language, read_source, signals};
use crate::front::bird::level::{self, Feature, Levels};

pub struct Test {
    pub path: PathBuf,
    pub language: Language,
    pub source: Source,
    pub case: Case,
    /// Why it cannot be run.
    defect: Option<Failure>,
}

/// How one compiler did on one test.
pub struct Mark<'a> {
    pub test: &'a Test,
    pub verdict: Verdict,
    pub time: Duration,
}

/// How one compiler did on them all.
pub struct Sheet<'a> {
    pub compiler: &'a Compiler,
    pub marks: Vec<Mark<'a>>,
}

/// The programs that `paths` name or hold, each folder's in the order of their names.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Test>, Error> {
    let mut tests = Vec::new();
    let mut seen = rustc_hash::FxHashSet::default();
    for root in paths {
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::file("read", root)(cause.into()))?;
            match Language::of(entry.path()) {
                _ if entry.path().is_dir() => {}
                // A file that is named twice is one test.
                Some(_) if entry.path().canonicalize().is_ok_and(|path| !seen.insert(path)) => {}
                Some(language) => tests.push(Test::read(entry.into_path(), language)),
                None if entry.depth() == 0 => {
                    return Err(Error::file("test", root)(std::io::Error::other(
                        "its extension names no language",
                    )));
                }
                None => {}
            }
        }
    }
    Ok(tests)
}

/// Runs every test through every compiler, in parallel, and shows each mark to `observe` as it is made.
pub fn run<'a>(
    tests: &'a [Test],
    compilers: &'a [Compiler],
    limits: &Limits,
    observe: impl Fn(&Compiler, &Mark) + Sync,
) -> Vec<Sheet<'a>> {
    let sheet = |compiler: &'a Compiler| {
        let mark = |test: &'a Test| {
            let start = Instant::now();
            let verdict = (!signals::has_come()).then(|| test.judge(compiler, limits));
            let Some(verdict) = verdict.filter(|_| !signals::has_come()) else {
                return Mark { test, verdict: Flaw::NotRun.because("interrupted"), time: Duration::ZERO };
            };
            let mark = Mark { test, verdict, time: start.elapsed() };
            observe(compiler, &mark);
            mark
        };
        // A folder has room for one build at a time.
        let marks = if compiler.is_foreign() {
            tests.iter().map(mark).collect()
        } else {
            tests.par_iter().with_max_len(1).map(mark).collect()
        };
        Sheet { compiler, marks }
    };
    compilers.par_iter().with_max_len(1).map(sheet).collect()
}

impl Test {
    fn read(path: PathBuf, language: Language) -> Test {
        let read = || {
            if !path.is_file() {
                return Flaw::BadTest.because("it is not a file");
            }
            let source = read_source(&path).or_else(|error| Flaw::BadTest.because(&error.to_string()))?;
            let case = Case::read(source.text(), language.into());
            Ok((case.or_else(|error| Flaw::BadTest.because(&error.to_string()))?, source))
        };
        match read() {
            Ok((case, source)) => Test { path, language, source, case, defect: None },
            Err(defect) => Test {
                path,
                language,
                source: Source::new("", ""),
                case: Case::default(),
                defect: Some(defect),
            },
        }
    }

    pub fn name(&self) -> String {
        printable(&self.path.to_string_lossy())
    }

    pub fn points(&self) -> f64 {
        self.case.points.unwrap_or(1.0)
    }

    /// Whether a compiler of these levels can be asked to pass it.
    pub fn is_within(&self, levels: &Levels) -> bool {
        // A test for dove or eagle that defines no function suits the later levels too.
        let needs = self.case.level.as_ref().map(|it| it.features().without(&[Feature::Parenthesised]));
        needs.is_none_or(|needs| levels.features().includes(needs))
            && (self.language != Language::Bird || level::beyond(levels, &self.source).is_empty())
    }

    /// If it does not say what it must do, expects what the interpreter does. Says whether it was so.
    pub fn complete(&mut self, limits: &Limits) -> bool {
        if self.case.has_expectations || self.defect.is_some() {
            return false;
        }
        match Compiler::Interpreter.attempt(self.job(limits)) {
            Attempt::Ran(outcome) => match outcome.ending {
                Ending::Exited(status) if !outcome.is_exhausted() => {
                    self.case.expect(&outcome.stdout, status)
                }
                _ => self.defect = Flaw::BadTest.because::<()>(NO_ANSWER).err(),
            },
            Attempt::Rejected(diagnostics) => {
                let headlines = diagnostics.lines().filter_map(|line| line.split_once(": error: "));
                self.case.errors = headlines.map(|(_, headline)| headline.into()).collect();
            }
            Attempt::NotStarted(why) => self.defect = Flaw::BadTest.because::<()>(&why).err(),
            _ => self.defect = Flaw::BadTest.because::<()>(NO_ANSWER).err(),
        }
        self.defect.is_none()
    }

    /// Adds its expectations to the end of its file, where they move no line.
    pub fn bless(&self) -> Result<(), Error> {
        let append = || {
            let comments = self.case.expectations(self.language.into());
            let comments =
                comments.ok_or_else(|| std::io::Error::other("no comment can hold what it does"))?;
            let bytes = fs::read(&self.path)?;
            let (text, encoding, _) = UTF_8.decode(&bytes);
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
            let addition = format!("{gap}{comments}").replace('\n', line_end);
            // `encoding_rs` only reads UTF-16.
            let addition = match encoding {
                _ if encoding == UTF_16LE => addition.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ if encoding == UTF_16BE => addition.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                _ => addition.into_bytes(),
            };
            fs::OpenOptions::new().append(true).open(&self.path)?.write_all(&addition)
        };
        append().map_err(Error::file("bless", &self.path))
    }

    fn judge(&self, compiler: &Compiler, limits: &Limits) -> Verdict {
        self.defect.clone().map_or_else(|| judge(compiler, self.job(limits), &self.case), Err)
    }

    fn job<'a>(&'a self, limits: &'a Limits) -> Job<'a> {
        Job { source: &self.source, language: self.language, given: &self.case.given, limits }
    }
}

const NO_ANSWER: &str = "it has no annotations, and the interpreter ran out of time or memory on it";

impl Mark<'_> {
    pub fn score(&self) -> f64 {
        if self.verdict.is_ok() { self.test.points() } else { 0.0 }
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.verdict.as_ref().err().map(|failure| failure.flaw)
    }

    pub fn is_failure(&self) -> bool {
        self.flaw().is_some_and(|flaw| flaw != Flaw::Inconclusive)
    }
}

impl Sheet<'_> {
    pub fn score(&self) -> f64 {
        self.marks.iter().fold(0.0, |sum, mark| sum + mark.score())
    }

    pub fn max_score(&self) -> f64 {
        self.marks.iter().fold(0.0, |sum, mark| sum + mark.test.points())
    }
}
