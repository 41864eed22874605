//! Judges an attempt by a case's annotations, and says what kind of thing went wrong.

use std::fmt;
use std::time::Duration;

use similar::TextDiff;

use super::case::Case;
use super::compiler::{Attempt, Compiler, Job};
use super::run::{Ending, Outcome};
use crate::anf::Source;
use crate::driver::{Error, Language};
use crate::front::{self, ErrorFormat};
use crate::runtime::fault::Fault;

const SHOWN_LINES: usize = 40;
const SHOWN_COLUMNS: usize = 300;

pub type Verdict = Result<(), Failure>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub flaw: Flaw,
    /// Short, and free of control characters but line feeds.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    WrongAnswer,
    WrongStatus,
    Rejected,
    Accepted,
    WrongDiagnostics,
    NotLinked,
    Crashed,
    Signal,
    TimedOut,
    TooMuchOutput,
    TooManyProcesses,
    NotRun,
    BadTest,
    /// Nothing is known to be wrong: a small heap ran out, say.
    Inconclusive,
}

/// Has `compiler` attempt the job. Another's compiler is held only to what all correct ones agree on.
pub fn judge(compiler: &Compiler, job: Job, case: &Case) -> Verdict {
    let is_foreign = compiler.is_foreign();
    match compiler.attempt(job) {
        Attempt::Ran(_) if case.expects_rejection() => Flaw::Accepted.because("it should be rejected"),
        Attempt::Ran(outcome) if is_foreign => judge_foreign_run(case, &outcome),
        Attempt::Ran(outcome) => judge_run(case, &outcome),
        Attempt::Rejected(said) if !case.expects_rejection() => Flaw::Rejected.because(&said),
        Attempt::Rejected(_) if is_foreign => Ok(()),
        Attempt::Rejected(said) => judge_diagnostics(case, &said, job),
        Attempt::NotLinked(said) => Flaw::NotLinked.because(&said),
        Attempt::Crashed(said) => Flaw::Crashed.because(&said),
        Attempt::Stopped(limit) => Flaw::of(limit).because(&format!("the compiler was stopped: {limit}")),
        Attempt::NotStarted(why) => Flaw::NotRun.because(&why),
    }
}

pub fn judge_run(case: &Case, outcome: &Outcome) -> Verdict {
    compare(case, case.out.clone(), outcome.stdout.lines().map(String::from).collect(), outcome)
}

fn judge_foreign_run(case: &Case, outcome: &Outcome) -> Verdict {
    let out_of_memory = Fault::OutOfMemory.exit_status();
    if outcome.ending == Ending::Exited(out_of_memory) && case.exit != out_of_memory {
        return Flaw::Inconclusive.because("its heap ran out");
    }
    let expected = Vec::from_iter(case.out.iter().map(|line| without_addresses(line)));
    let mut found = Vec::from_iter(outcome.stdout.lines().map(without_addresses));
    if case.exit != 0 && outcome.ending == Ending::Exited(case.exit) {
        // What follows is the error's message, in the compiler's own words.
        if case.is_unordered {
            found.retain(|line| expected.contains(line));
        }
        found.truncate(expected.len());
    }
    compare(case, expected, found, outcome)
}

/// A closure shows where its code is, which is each compiler's own affair.
fn without_addresses(line: &str) -> String {
    let mut pieces = line.split("<closure@");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_hexdigit() || it == 'x'));
    Vec::from_iter(first.into_iter().chain(rest)).join("<closure@")
}

fn compare(case: &Case, mut expected: Vec<String>, mut found: Vec<String>, outcome: &Outcome) -> Verdict {
    if case.is_unordered {
        expected.sort();
        found.sort();
    }
    let Outcome { ending, stderr, .. } = outcome;
    if *ending == Ending::Exited(case.exit) {
        return if expected == found { Ok(()) } else { Flaw::WrongAnswer.because(&diff(&expected, &found)) };
    }
    // A program that is cut off loses the output that it had buffered, so a diff would mislead.
    let diff = if matches!(ending, Ending::Exited(_)) { diff(&expected, &found) } else { String::new() };
    Flaw::of(*ending).because(&format!("it should exit with {}, but {ending}\n{diff}{stderr}", case.exit))
}

fn judge_diagnostics(case: &Case, diagnostics: &str, job: Job) -> Verdict {
    let mut rest = diagnostics;
    for expected in &case.errors {
        let Some((_, after)) = rest.split_once(expected.as_str()) else {
            let detail = format!("they lack `{expected}`, or have it out of order:\n{diagnostics}");
            return Flaw::WrongDiagnostics.because(&detail);
        };
        rest = after;
    }
    if case.course_report().is_empty() { Ok(()) } else { judge_course_report(case, job.source, job.language) }
}

/// Judges what `hatch check --error-format=course` says.
pub fn judge_course_report(case: &Case, source: &Source, language: Language) -> Verdict {
    let found = match language.check_as_course(source) {
        Err(Error::Rejected(mistakes)) => front::render(&mistakes, source, ErrorFormat::Course, false),
        _ => String::new(),
    };
    let [expected, found] =
        [case.course_report(), found].map(|it| Vec::from_iter(it.lines().map(String::from)));
    if expected == found { Ok(()) } else { Flaw::WrongDiagnostics.because(&diff(&expected, &found)) }
}

/// Empty if they are the same.
fn diff(expected: &[String], found: &[String]) -> String {
    let text = |lines: &[String]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
    let (expected, found) = (text(expected), text(found));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&expected, &found);
    diff.unified_diff().header("expected", "found").to_string()
}

/// `text` with escapes for its control characters, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let show = |it: char| if it.is_control() { it.escape_default().to_string() } else { it.to_string() };
    text.chars().map(show).collect()
}

impl Flaw {
    /// Of a program that ended in the wrong way.
    fn of(ending: Ending) -> Flaw {
        match ending {
            Ending::Exited(_) => Flaw::WrongStatus,
            Ending::Signalled(_) => Flaw::Signal,
            Ending::TimedOut => Flaw::TimedOut,
            Ending::TooMuchOutput => Flaw::TooMuchOutput,
            Ending::TooManyProcesses => Flaw::TooManyProcesses,
        }
    }

    pub fn because<T>(self, detail: &str) -> Result<T, Failure> {
        let shorten = |line: &str| match line.char_indices().nth(SHOWN_COLUMNS) {
            Some((cut, _)) => printable(&line[..cut]) + "...",
            None => printable(line),
        };
        let mut lines = detail.trim_end().lines();
        let mut shown = Vec::from_iter(lines.by_ref().take(SHOWN_LINES).map(shorten));
        if let omitted @ 1.. = lines.count() {
            shown.push(format!("... and {omitted} more"));
        }
        Err(Failure { flaw: self, detail: shown.join("\n") })
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Flaw::WrongAnswer => "wrong answer",
            Flaw::WrongStatus => "wrong exit status",
            Flaw::Rejected => "rejected",
            Flaw::Accepted => "wrongly accepted",
            Flaw::WrongDiagnostics => "wrong diagnostics",
            Flaw::NotLinked => "failed link",
            Flaw::Crashed => "compiler crash",
            Flaw::Signal => "signal",
            Flaw::TimedOut => "time-out",
            Flaw::TooMuchOutput => "too much output",
            Flaw::TooManyProcesses => "too many processes",
            Flaw::NotRun => "not run",
            Flaw::BadTest => "bad test",
            Flaw::Inconclusive => "inconclusive",
        })
    }
}

/// The flaw, and under it the detail.
impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.flaw.fmt(out)?;
        self.detail.lines().try_for_each(|line| write!(out, "\n    {line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::case::CommentSyntax;

    /// The flaws of a run, as Hatch's and as another compiler's.
    fn flaws(annotations: &str, stdout: &str, status: u8) -> [Option<Flaw>; 2] {
        let case = Case::read(&annotations.replace("; ", "\n"), CommentSyntax::Kaleidoscope).unwrap();
        let outcome = Outcome::new(stdout.as_bytes(), b"", Ending::Exited(status));
        [judge_run, judge_foreign_run].map(|judge| judge(&case, &outcome).err().map(|it| it.flaw))
    }

    #[test]
    fn order_matters_unless_it_is_waived() {
        assert_eq!(flaws("# out: 1; # out: 2", "2\n1\n", 0), [Some(Flaw::WrongAnswer); 2]);
        assert_eq!(flaws("# out: 1; # out: 2; # unordered", "2\n1\n", 0), [None; 2]);
    }

    #[test]
    fn another_compiler_has_its_own_messages_addresses_and_heap() {
        assert_eq!(flaws("# out: 1; # exit: 2", "1\nNot a bool!\n", 2), [Some(Flaw::WrongAnswer), None]);
        assert_eq!(flaws("# out: 1; # exit: 2", "Not a bool!\n", 2), [Some(Flaw::WrongAnswer); 2]);
        assert_eq!(flaws("# out: 1", "1\n1\n", 0), [Some(Flaw::WrongAnswer); 2]);
        assert_eq!(
            flaws("# out: <closure@00>[0/1]", "<closure@4f>[0/1]", 0),
            [Some(Flaw::WrongAnswer), None]
        );
        assert_eq!(flaws("# out: 1", "", 7), [Some(Flaw::WrongStatus), Some(Flaw::Inconclusive)]);
    }
}
