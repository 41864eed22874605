//! A suite of annotated programs: finding them, running them through compilers, and writing their annotations.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::case::Case;
use super::compiler::{Attempt, Compiler, Job};
use super::run::{Ending, Given, Limits};
use super::verdict::{Flaw, Verdict, judge, printable};
use crate::anf::Source;
use crate::driver::{Checked, Error, Language, read_source, signals};
use crate::front::bird::ast::{Expr, Unary};
use crate::front::bird::level::{self, Feature, Levels};

const REJECTS_EVERYTHING: &str = "that earns nothing, since the compiler accepts no correct program either";

pub struct Test {
    pub path: PathBuf,
    pub language: Language,
    pub source: Source,
    pub case: Case,
    /// Why it cannot be run.
    defect: Option<String>,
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
    let mut seen = FxHashSet::default();
    for root in paths {
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let path = path_of(entry, root)?;
            match Language::of(&path) {
                _ if path.is_dir() || is_litter(&path) => {}
                // A file that is named twice is one test.
                Some(_) if path.canonicalize().is_ok_and(|path| !seen.insert(path)) => {}
                Some(language) => tests.push(Test::read(path, language)),
                None if path == *root => {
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

/// Only a root or a folder that cannot be read is an error. A link that leads nowhere is at worst a bad test.
fn path_of(entry: Result<DirEntry, walkdir::Error>, root: &Path) -> Result<PathBuf, Error> {
    entry.map(DirEntry::into_path).or_else(|error| {
        let path = error.path().unwrap_or(root).to_owned();
        match error.into_io_error() {
            Some(cause) if path == root || path.is_dir() => Err(Error::file("read", &path)(cause)),
            _ => Ok(path),
        }
    })
}

/// What macOS and Emacs leave beside a file, with its extension.
fn is_litter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches!(name.as_encoded_bytes(), [b'.', b'_' | b'#', ..]))
}

/// Runs every test through every compiler, in parallel, and shows each mark to `observe` as it is made.
pub fn run<'a>(
    tests: &'a [Test],
    compilers: &'a [Compiler],
    limits: &Limits,
    observe: impl Fn(&Compiler, &Mark) + Sync,
) -> Vec<Sheet<'a>> {
    let sheet = |compiler: &'a Compiler| {
        let mut refused = Vec::from_iter(Language::EXTENSIONS.iter().map(|&(_, language)| language));
        refused.retain(|&language| {
            compiler.is_foreign() && rejects_everything(compiler, language, tests, limits)
        });
        let mark = |test: &'a Test| {
            let start = Instant::now();
            let verdict = (!signals::has_come()).then(|| test.judge(compiler, limits));
            let Some(verdict) = verdict.filter(|_| !signals::has_come()) else {
                return Mark { test, verdict: Flaw::NotRun.because("interrupted"), time: Duration::ZERO };
            };
            let verdict = match verdict {
                Ok(()) if refused.contains(&test.language) => Flaw::Rejected.because(REJECTS_EVERYTHING),
                verdict => verdict,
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

/// Whether `compiler` would pass the tests of rejection in `language` merely by accepting nothing: neither the
/// simplest program, nor any correct one of the suite.
fn rejects_everything(compiler: &Compiler, language: Language, tests: &[Test], limits: &Limits) -> bool {
    let simplest = Source::new(
        "",
        match language {
            Language::Bird => "1",
            Language::MiniJava => {
                "class A { public static void main(String[] a) { System.out.println(1); } }"
            }
            Language::Kaleidoscope => "1;",
        },
    );
    let tests = tests.iter().filter(|test| test.language == language && test.defect.is_none());
    let (wrong, correct): (Vec<_>, Vec<_>) = tests.partition(|test| test.case.expects_rejection());
    let rejects = |source| {
        let job = Job { source, language, given: &Given::default(), limits };
        !signals::has_come() && matches!(compiler.attempt(job), Attempt::Rejected(_))
    };
    !wrong.is_empty() && rejects(&simplest) && correct.iter().all(|test| rejects(&test.source))
}

/// Whether two processes may print at once. A child runs only what is in a function.
fn may_race(program: &Checked) -> bool {
    let Checked::Bird(program) = program else { return false };
    let is_a = |wanted, expr: &Expr| matches!(*expr, Expr::Unary(operator, _) if operator == wanted);
    let mut pending = Vec::from_iter(program.functions.values().map(|function| function.body));
    let mut in_functions = FxHashSet::default();
    while let Some(expr) = pending.pop() {
        if in_functions.insert(expr) {
            pending.extend(program.children(expr));
        }
    }
    program.exprs.values().any(|expr| is_a(Unary::Parallel, expr))
        && in_functions.into_iter().any(|expr| is_a(Unary::Print, &program.exprs[expr]))
}

impl Test {
    /// A bad one keeps what can be read of it, such as that it is hidden.
    fn read(path: PathBuf, language: Language) -> Test {
        let source = match path.metadata() {
            Ok(kind) if !kind.is_file() => Err("it is not a file".into()),
            _ => read_source(&path).map_err(|error| error.to_string()),
        };
        let unreadable = source.as_ref().err().cloned();
        let source = source.unwrap_or_else(|_| Source::new("", ""));
        let (case, fault) = Case::read(source.text(), language.into());
        let defect = unreadable.or(fault.map(|fault| fault.to_string()));
        Test { path, language, source, case, defect }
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

    /// If it does not say what it must do, expects what the interpreter does, and gives what that adds to its
    /// annotations. A rejection is as likely a slip, so it is expected only `with_rejection`.
    pub fn complete(&mut self, limits: &Limits, with_rejection: bool) -> Option<Case> {
        if self.case.has_expectations || self.defect.is_some() {
            return None;
        }
        let answer = self.answer(limits, with_rejection);
        let answer =
            answer.map_err(|why| self.defect = Some(format!("it expects nothing, and {why}"))).ok()?;
        (self.case.out, self.case.exit, self.case.errors) =
            (answer.out.clone(), answer.exit, answer.errors.clone());
        self.case.is_unordered |= answer.is_unordered;
        Some(answer)
    }

    fn answer(&self, limits: &Limits, with_rejection: bool) -> Result<Case, String> {
        let checked = || self.language.check(&self.source);
        match Compiler::Interpreter.attempt(self.job(limits)) {
            Attempt::Ran(outcome) => match outcome.ending {
                Ending::Exited(exit) if !outcome.is_exhausted() => {
                    let has_order = !self.case.is_unordered && outcome.stdout.lines().nth(1).is_some();
                    let is_unordered = has_order && checked().is_ok_and(|program| may_race(&program));
                    Ok(Case { out: outcome.stdout, exit, is_unordered, ..Case::default() })
                }
                Ending::TooMuchOutput => Err("it writes too much".into()),
                _ => Err("the interpreter ran out of time or memory on it".into()),
            },
            Attempt::Rejected(said) if checked().is_ok() => {
                Err(format!("the interpreter lacks its C functions; write its `out:` by hand\n{said}"))
            }
            Attempt::Rejected(said) if with_rejection => {
                let headlines = said.lines().filter_map(|line| line.split_once(": error: "));
                Ok(Case {
                    errors: headlines.map(|(_, headline)| headline.into()).collect(),
                    ..Case::default()
                })
            }
            Attempt::Rejected(said) => Err(format!(
                "it does not compile; if that is meant, give it an `error:` or use --bless\n{said}"
            )),
            Attempt::NotStarted(why) | Attempt::Crashed(why) => Err(format!("the interpreter failed: {why}")),
            Attempt::NotLinked(_) | Attempt::Stopped(_) => unreachable!("the interpreter runs no tools"),
        }
    }

    /// Adds the expectations of `answer` to the end of its file, where they move no line.
    pub fn bless(&self, answer: &Case) -> Result<(), Error> {
        let append = || {
            let comments = answer.expectations(self.language.into());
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
        match &self.defect {
            Some(defect) => Flaw::BadTest.because(defect),
            None => judge(compiler, self.job(limits), &self.case),
        }
    }

    fn job<'a>(&'a self, limits: &'a Limits) -> Job<'a> {
        Job { source: &self.source, language: self.language, given: &self.case.given, limits }
    }
}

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
