//! Judges an attempt by a case's annotations, and says what kind of thing went wrong.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;
use rustc_hash::FxHashSet;
use similar::TextDiff;

use super::annotation::is_data;
use super::case::{Case, Strictness};
use super::compiler::{Attempt, Compiler, Job};
use super::crash::regex;
use super::run::{Ending, Outcome, last_lines};
use crate::anf::Source;
use crate::driver::{Error, Language};
use crate::front::{self, ErrorFormat};
use crate::runtime::fault::Fault;

const SHOWN_LINES: usize = 40;
/// As many lines as a diff shows before a difference.
const SHOWN_CONTEXT: usize = 3;
const SHOWN_COLUMNS: usize = 300;
/// A diff looks this far each way from the first difference. It takes far more memory than the lines do.
const DIFFED_LINES: usize = 1_000;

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
    TooMuchMemory,
    TooManyProcesses,
    NotRun,
    BadTest,
    /// Nothing is known to be wrong: a small heap ran out, say.
    Inconclusive,
}

/// Has `compiler` attempt the job. Another's compiler is held only to what all correct ones agree on.
pub fn judge(compiler: &Compiler, job: Job, case: &Case) -> Verdict {
    let fills_a_heap =
        case.strictness == Strictness::StatusOnly && case.exit == Fault::OutOfMemory.exit_status();
    if fills_a_heap && !compiler.is_foreign() {
        return Flaw::Inconclusive.because("it expects your heap to run out, and Hatch's is far larger");
    }
    judge_attempt(compiler, &compiler.attempt(job), job, case)
}

pub fn judge_attempt(compiler: &Compiler, attempt: &Attempt, job: Job, case: &Case) -> Verdict {
    let is_foreign = compiler.is_foreign();
    match attempt {
        Attempt::Ran(_) if case.expects_rejection() => Flaw::Accepted.because("it should be rejected"),
        Attempt::Ran(outcome) if case.strictness != Strictness::Full => judge_as_ounit(case, outcome),
        Attempt::Ran(outcome) if is_foreign => judge_foreign_run(case, outcome, job.language),
        Attempt::Ran(outcome) => judge_run(case, outcome),
        Attempt::Rejected(said) if !case.expects_rejection() => Flaw::Rejected.because(said),
        Attempt::Rejected(said) if is_foreign => judge_foreign_report(case, said),
        Attempt::Rejected(said) => judge_diagnostics(case, said, job),
        Attempt::NotLinked(said) => Flaw::NotLinked.because(said),
        Attempt::Crashed(said) => Flaw::Crashed.because(said),
        Attempt::Stopped(limit, said) => {
            Flaw::of(*limit).because(&format!("the compiler was stopped: {limit}\n{said}"))
        }
        Attempt::NotStarted(why) => Flaw::NotRun.because(why),
    }
}

pub fn judge_run(case: &Case, outcome: &Outcome) -> Verdict {
    compare(case, &case.out, &outcome.stdout, outcome)
}

fn judge_as_ounit(case: &Case, outcome: &Outcome) -> Verdict {
    let [expected, found] = [&case.out, &outcome.stdout].map(|text| match case.strictness {
        Strictness::StatusOnly => String::new(),
        _ => normalised(text.trim(), Language::Bird),
    });
    compare(case, &expected, &found, outcome)
}

fn judge_foreign_run(case: &Case, outcome: &Outcome, language: Language) -> Verdict {
    let (expected, mut found) = (normalised(&case.out, language), normalised(&outcome.stdout, language));
    let out_of_memory = Fault::OutOfMemory.exit_status();
    if outcome.ending == Ending::Exited(out_of_memory) && case.exit != out_of_memory && !case.needs_gc {
        return judge_beginning(case, &expected, &found);
    }
    if case.exit != 0 && outcome.ending == Ending::Exited(case.exit) {
        // What follows is the error's message, in the compiler's own words.
        let known = FxHashSet::from_iter(expected.lines());
        let lines = found.lines().filter(|line| !case.is_unordered || known.contains(line));
        found = joined(lines.take(expected.lines().count()));
    }
    compare(case, &expected, &found, outcome)
}

/// Of a program whose heap ran out. Its output may break off, or go on with a message, but not with another value.
fn judge_beginning(case: &Case, expected: &str, found: &str) -> Verdict {
    let (mut due, known) = (expected.lines(), FxHashSet::from_iter(expected.lines()));
    let departure = found
        .lines()
        .find(|&line| if case.is_unordered { !known.contains(line) } else { due.next() != Some(line) });
    if departure.is_some_and(is_data) && !expected.starts_with(found) {
        return Flaw::WrongAnswer
            .because(&format!("its heap ran out, but after a wrong line\n{}", diff(expected, found)));
    }
    Flaw::Inconclusive.because("its heap ran out")
}

/// Takes out of a program's output what differs between correct compilers.
fn normalised(output: &str, language: Language) -> String {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| regex("<closure@[0-9a-fA-Fx]*"));
    static SIGNED_NAN: LazyLock<Regex> = LazyLock::new(|| regex("-+nan"));
    match language {
        // A closure shows where its code is.
        Language::Bird => ADDRESS.replace_all(output, "<closure@").into(),
        // C's `%f` shows the sign of a NaN, which the language leaves open.
        Language::Kaleidoscope => SIGNED_NAN.replace_all(output, "nan").into(),
        Language::MiniJava => output.into(),
    }
}

fn compare(case: &Case, expected: &str, found: &str, outcome: &Outcome) -> Verdict {
    let Outcome { ending, stderr, .. } = outcome;
    let mut diff = if case.is_unordered {
        // Any more are too many, whatever they are.
        let most = expected.lines().count() + DIFFED_LINES;
        diff(&sorted(expected.lines()), &sorted(found.lines().take(most)))
    } else {
        diff(expected, found)
    };
    if *ending == Ending::Exited(case.exit) {
        return if diff.is_empty() { Ok(()) } else { Flaw::WrongAnswer.because(&diff) };
    }
    if diff.is_empty() && !found.is_empty() {
        diff = format!("before that it printed all that it should:\n{}", last_lines(found, SHOWN_CONTEXT));
    }
    Flaw::of(*ending).because(&format!("it should exit with {}, but {ending}\n{diff}{stderr}", case.exit))
}

fn judge_diagnostics(case: &Case, diagnostics: &str, job: Job) -> Verdict {
    // What a file is called says nothing of what is wrong with it.
    let text = diagnostics.replace(&format!("{}:", job.source.name()), ":");
    // Capitals and a last full stop are a matter of style, in which messages differ.
    let text: String =
        text.to_lowercase().lines().flat_map(|line| [line.trim_end_matches('.'), ".\n"]).collect();
    let mut rest = &text[..];
    for expected in &case.errors {
        let Some((_, after)) = rest.split_once(&expected.to_lowercase()) else {
            let detail = format!("they lack `{expected}`, or have it out of order:\n{diagnostics}");
            return Flaw::WrongDiagnostics.because(&detail);
        };
        rest = if case.is_unordered { rest } else { after };
    }
    if case.course_report().is_empty() { Ok(()) } else { judge_course_report(case, job.source, job.language) }
}

/// Judges what `hatch check --error-format=course` says.
pub fn judge_course_report(case: &Case, source: &Source, language: Language) -> Verdict {
    let found = match language.check_as_course(source) {
        Err(Error::Rejected(mistakes)) => front::render(&mistakes, source, ErrorFormat::Course, false),
        _ => String::new(),
    };
    compare_reports(&case.course_report(), &found)
}

/// Another compiler's words are its own, but for the lines of the course's format, if the case gives them.
fn judge_foreign_report(case: &Case, said: &str) -> Verdict {
    let expected = case.course_report();
    let is_report =
        |line: &&str| line.starts_with("Syntax errors in ") || line.starts_with("Type Violation in Line ");
    if expected.is_empty() {
        Ok(())
    } else {
        compare_reports(&expected, &joined(said.lines().map(str::trim).filter(is_report)))
    }
}

fn compare_reports(expected: &str, found: &str) -> Verdict {
    if expected == found { Ok(()) } else { Flaw::WrongDiagnostics.because(&diff(expected, found)) }
}

/// Empty if they have the same lines.
fn diff(expected: &str, found: &str) -> String {
    if expected.lines().eq(found.lines()) {
        return String::new();
    }
    let agreeing = expected.lines().zip(found.lines()).take_while(|(left, right)| left == right).count();
    let (start, end) = (agreeing.saturating_sub(DIFFED_LINES), agreeing + DIFFED_LINES);
    let is_whole = start == 0 && [expected, found].iter().all(|text| text.lines().nth(end).is_none());
    let part = if is_whole { String::new() } else { format!(", lines {} to {end}", start + 1) };
    let [expected, found] = [expected, found].map(|text| joined(text.lines().take(end).skip(start)));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&expected, &found);
    diff.unified_diff().header(&format!("expected{part}"), &format!("found{part}")).to_string()
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn sorted<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut lines = Vec::from_iter(lines);
    lines.sort_unstable();
    joined(lines.into_iter())
}

/// `text` with escapes for its control characters, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let show = |it: char| if it.is_control() { it.escape_default().to_string() } else { it.to_string() };
    text.chars().map(show).collect()
}

/// As much of `lines` as a report shows, in printable form.
pub fn excerpt<'a>(mut lines: impl Iterator<Item = &'a str>) -> String {
    let shorten = |line: &str| match line.char_indices().nth(SHOWN_COLUMNS) {
        Some((cut, _)) => printable(&line[..cut]) + "...",
        None => printable(line),
    };
    let mut shown = Vec::from_iter(lines.by_ref().take(SHOWN_LINES).map(shorten));
    if let omitted @ 1.. = lines.count() {
        shown.push(format!("... and {omitted} more"));
    }
    shown.join("\n")
}

impl Flaw {
    /// Of a program that ended in the wrong way.
    fn of(ending: Ending) -> Flaw {
        match ending {
            Ending::Exited(_) => Flaw::WrongStatus,
            Ending::Signalled(_) => Flaw::Signal,
            Ending::TimedOut | Ending::Deadlocked => Flaw::TimedOut,
            Ending::TooMuchOutput | Ending::TooMuchWritten => Flaw::TooMuchOutput,
            Ending::TooMuchMemory => Flaw::TooMuchMemory,
            Ending::TooManyProcesses => Flaw::TooManyProcesses,
        }
    }

    pub fn because<T>(self, detail: &str) -> Result<T, Failure> {
        Err(Failure { flaw: self, detail: excerpt(detail.trim_end().lines()) })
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
            Flaw::TooMuchMemory => "too much memory",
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
    use crate::lab::comments::CommentSyntax;

    /// The flaws of a run, as Hatch's and as another compiler's.
    fn flaws(annotations: &str, stdout: &str, status: u8) -> [Option<Flaw>; 2] {
        let case = Case::read(&annotations.replace("; ", "\n"), CommentSyntax::Kaleidoscope).0;
        let outcome = Outcome::new(stdout.as_bytes(), b"", Ending::Exited(status));
        [judge_run(&case, &outcome), judge_foreign_run(&case, &outcome, Language::Bird)]
            .map(|verdict| verdict.err().map(|it| it.flaw))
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

    #[test]
    fn a_full_heap_excuses_no_wrong_value() {
        let flaw = |annotations, stdout| flaws(annotations, stdout, 7)[1].unwrap();
        assert_eq!(flaw("# out: 1; # out: 2", "1\nOut of memory: 800 bytes\n8\n"), Flaw::Inconclusive);
        assert_eq!(flaw("# out: 1; # out: 234", "1\n23"), Flaw::Inconclusive);
        assert_eq!(flaw("# out: 1; # out: 2; # unordered", "2\n"), Flaw::Inconclusive);
        assert_eq!(flaw("# out: 1; # out: 2", "1\n99999\nOut of memory\n"), Flaw::WrongAnswer);
        assert_eq!(flaw("# out: 1", "1\n1\n"), Flaw::WrongAnswer);
        assert_eq!(flaw("# out: 1; # out: 2; # unordered", "3\n"), Flaw::WrongAnswer);
    }

    #[test]
    fn a_long_output_is_diffed_around_its_first_difference() {
        let ones = "1\n".repeat(5_000);
        let diff = diff(&format!("{ones}2\n{ones}"), &format!("{ones}3\n{ones}"));
        assert!(diff.contains("found, lines 4001 to 6000\n") && diff.contains("\n-2\n+3\n"), "{diff}");
    }
}
