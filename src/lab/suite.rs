//! A suite of annotated programs: finding them, judging a compiler on one, and writing their annotations.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::case::Case;
use super::compiler::{Attempt, Compiler, Job, ask_reference};
use super::foreign::plain_text;
use super::ounit;
use super::run::{Ending, Limits};
use super::sharing::Sharing;
use super::verdict::{Flaw, Verdict, excerpt, judge, printable};
use crate::anf::Source;
use crate::driver::{Checked, Error, Language, read_source, replace_file};
use crate::front::bird::ast::{Expr, Unary};
use crate::front::bird::level::{self, Feature, Levels};
use crate::runtime::fault::Fault;

const DEADLOCK: &str = "its processes end up waiting for each other, so a compiled program never ends";

/// The extension of a file that holds the annotations of the program beside it, which then needs no comments.
pub const ANNOTATIONS: &str = "annotations";

#[derive(Clone)]
pub struct Test {
    pub path: PathBuf,
    pub language: Language,
    pub source: Source,
    pub case: Case,
    /// The file and line of the list that says what it must do, if one does.
    pub listed_at: Option<String>,
    /// Why it cannot be run.
    defect: Option<String>,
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
                None if path == *root && path.extension() == Some("ml".as_ref()) => {
                    tests.extend(ounit::read(root)?.into_iter().map(Test::listed))
                }
                None if path == *root => {
                    // In the Bird course, `tests` is a program.
                    let hint = if root.ends_with("tests") {
                        "; an OUnit list is read from its source, src/tests/tests.ml"
                    } else {
                        ""
                    };
                    let why = format!("its extension names no language{hint}");
                    return Err(Error::file("test", root)(std::io::Error::other(why)));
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

fn read_program(path: &Path) -> Result<Source, String> {
    match path.metadata() {
        Ok(kind) if !kind.is_file() => Err("it is not a file".into()),
        _ => read_source(path).map_err(|error| error.to_string()),
    }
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
    pub(super) fn new(path: PathBuf, language: Language, source: Source, case: Case) -> Test {
        Test { path, language, source, case, listed_at: None, defect: None }
    }

    fn listed(ounit::Entry { place, test }: ounit::Entry) -> Test {
        let unread =
            "Hatch reads only test_success, test_runtime_failure and test_compile_failure, with literals";
        let (source, (path, case)) = match test {
            Some((path, case)) => (read_program(&path), (path, case)),
            None => (Err(unread.into()), (PathBuf::from(&place), Case::default())),
        };
        let defect = source.as_ref().err().cloned();
        let source = source.unwrap_or_else(|_| Source::new("", ""));
        Test { path, language: Language::Bird, source, case, listed_at: Some(place), defect }
    }

    /// A bad one keeps what can be read of it, such as that it is hidden.
    fn read(path: PathBuf, language: Language) -> Test {
        let (source, beside) = (read_program(&path), path.with_extension(ANNOTATIONS));
        let beside = if beside.exists() { read_program(&beside) } else { Ok(Source::new("", "")) };
        let beside = beside.and_then(|beside| match plain_text(beside.text(), language).trim() {
            "" => Ok(beside),
            _ => Err(format!("{} holds more than annotations, which are comments", beside.name())),
        });
        let unreadable = source.as_ref().and(beside.as_ref()).err().cloned();
        let [source, beside] = [source, beside].map(|file| file.unwrap_or_else(|_| Source::new("", "")));
        let (case, fault) = Case::read(&format!("{}\n{}", source.text(), beside.text()), language.into());
        let defect = unreadable.or(fault.map(|fault| fault.to_string()));
        Test { path, language, source, case, listed_at: None, defect }
    }

    pub fn name(&self) -> String {
        printable(&self.path.to_string_lossy())
    }

    pub fn topic(&self) -> Option<String> {
        self.case.topic.as_deref().map(printable)
    }

    /// The start of its program, without annotations, for a report.
    pub fn listing(&self) -> String {
        let plain = plain_text(self.source.text(), self.language).replace('\t', "    ");
        excerpt(plain.lines().map(str::trim_end).filter(|line| !line.is_empty()))
    }

    /// Comments that say all that its `case` does, as far as comments can.
    pub fn annotations(&self) -> String {
        let syntax = self.language.into();
        self.case.settings(syntax) + &self.case.expectations(syntax).unwrap_or_default()
    }

    /// Its program, and then those comments.
    pub fn annotated(&self) -> String {
        format!("{}\n{}", self.source.text(), self.annotations())
    }

    pub fn points(&self) -> f64 {
        self.case.points.unwrap_or(1.0)
    }

    /// Whether it is a good test of a program that must compile.
    pub fn is_correct(&self) -> bool {
        self.defect.is_none() && !self.case.expects_rejection()
    }

    /// Whether a compiler of these levels can be asked to pass it.
    pub fn is_within(&self, levels: &Levels) -> bool {
        // A test for dove or eagle that defines no function suits the later levels too.
        let needs = self.case.level.as_ref().map(|it| it.features().without(&[Feature::Parenthesised]));
        needs.is_none_or(|needs| levels.features().includes(needs))
            && (self.language != Language::Bird || level::beyond(levels, &self.source).is_empty())
    }

    /// If it does not say what it must do, expects what the reference does, and gives what that adds to its
    /// annotations. A rejection is as likely a slip, so it is expected only `with_rejection`.
    pub fn complete(&mut self, sharing: &Sharing, with_rejection: bool) -> Option<Case> {
        if self.case.has_expectations || self.defect.is_some() {
            return None;
        }
        let answer = sharing.run(|limits| self.answer(limits, with_rejection));
        let answer =
            answer.map_err(|why| self.defect = Some(format!("it expects nothing, and {why}"))).ok()?;
        (self.case.out, self.case.exit, self.case.errors) =
            (answer.out.clone(), answer.exit, answer.errors.clone());
        self.case.is_unordered |= answer.is_unordered;
        Some(answer)
    }

    fn answer(&self, limits: &Limits, with_rejection: bool) -> Result<Case, String> {
        let checked = || self.language.check(&self.source);
        match ask_reference(self.job(limits)) {
            Attempt::Ran(outcome) => match outcome.ending {
                Ending::Exited(exit) if !outcome.is_exhausted() => {
                    let has_order = !self.case.is_unordered && outcome.stdout.lines().nth(1).is_some();
                    let is_unordered = has_order && checked().is_ok_and(|program| may_race(&program));
                    Ok(Case { out: outcome.stdout, exit, is_unordered, ..Case::default() })
                }
                Ending::Deadlocked => Err(DEADLOCK.into()),
                Ending::TooMuchOutput => Err("it writes too much".into()),
                Ending::TimedOut => {
                    Err("the interpreter ran out of time on it (see --reference-timeout)".into())
                }
                _ => Err("the interpreter ran out of memory on it".into()),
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
            Attempt::NotLinked(_) | Attempt::Stopped(..) => unreachable!("the interpreter runs no tools"),
        }
    }

    /// Adds the expectations of `answer` to the end of its file, where they move no line. If that fails, the file
    /// stays as it was.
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
            replace_file(&self.path, &[&bytes[..], &addition].concat())
        };
        append().map_err(Error::file("bless", &self.path))
    }

    pub(super) fn judge(&self, compiler: &Compiler, limits: &Limits) -> Verdict {
        match &self.defect {
            Some(defect) => Flaw::BadTest.because(defect),
            None if self.expects_a_deadlock(limits) => Flaw::BadTest.because(DEADLOCK),
            None => judge(compiler, self.job(limits), &self.case),
        }
    }

    /// The interpreter gives up on a deadlock with the status of a channel whose other end is gone.
    fn expects_a_deadlock(&self, limits: &Limits) -> bool {
        self.case.exit == Fault::PeerGone.exit_status()
            && matches!(ask_reference(self.job(limits)),
                Attempt::Ran(outcome) if outcome.ending == Ending::Deadlocked)
    }

    pub(super) fn job<'a>(&'a self, limits: &'a Limits) -> Job<'a> {
        Job { source: &self.source, language: self.language, given: &self.case.given, limits }
    }
}
