//! `hatch repl`: gathers lines into entries, and hands each to the session or obeys it as a command.
//! `docs/repl.md` is its manual.

mod lines;
mod piped;
mod streams;

use std::io::{self, BufReader};
use std::path::Path;

use clap::Args;

use self::lines::{Line, Lines};
use self::streams::{InterruptibleClock, Output, Typed};
use super::{Failure, Outcome, has_colour};
use crate::anf::Source;
use crate::driver::{self, LARGEST_SOURCE, Language, Session, Stage, report, signals};
use crate::interp::{Host, Limits};

/// An entry is parsed again at each line that might end it. This many bytes of that take a few seconds.
const MOST_REREAD: usize = 128 << 20;
/// Until an entry is this long, it is parsed at every line, so that a mistake is reported at once.
const LONG_ENTRY: usize = 4 << 10;

const HELP: &str = "\
:anf [WHAT]   show WHAT in A-normal form
:ir [WHAT]    show WHAT as optimised SSA
:asm [WHAT]   show WHAT as x86-64 assembly
:load FILE    enter the program in FILE
:help         show this
:quit         leave, as Ctrl-D does

WHAT is the name of a function, or an expression, which is not run. It is the last entry if left out.
An unfinished entry goes on in the next line. Ctrl-C drops it, or stops what is running.
";

/// Define and evaluate interactively
#[derive(Args)]
pub struct Repl {
    /// Bird or Kaleidoscope
    #[arg(long, default_value = "bird")]
    language: Language,
}

impl Repl {
    pub fn execute(self) -> Outcome {
        let no_repl = || Failure::WrongCall("the REPL is for `bird` and `kaleidoscope`".into());
        let (name, prompts) = match self.language {
            Language::Kaleidoscope => ("kaleidoscope", ["ready> ", "  ...> "]),
            _ => ("bird", ["bird> ", " ...> "]),
        };
        signals::note_ctrl_c();
        let conversation = Conversation {
            session: Session::new(self.language, has_colour()).ok_or_else(no_repl)?,
            limits: Limits::from_variables(|name| std::env::var(name).ok()).map_err(Failure::WrongCall)?,
            lines: Lines::open(name),
            output: Output::default(),
            language: self.language,
            prompts,
        };
        conversation.hold()
    }
}

struct Conversation {
    session: Session,
    language: Language,
    limits: Limits,
    /// For the first line of an entry, and for the others.
    prompts: [&'static str; 2],
    lines: Lines,
    output: Output,
}

impl Conversation {
    fn hold(mut self) -> Outcome {
        if self.lines.is_terminal() {
            report(format_args!("Hatch {}. Type :help for help.\n", env!("CARGO_PKG_VERSION")));
        }
        while let Some(entry) = self.read_entry()? {
            self.lines.remember(&entry);
            signals::set_has_come(false);
            match command(&entry) {
                Some(("quit" | "q", _)) => break,
                Some((name, argument)) => self.obey(name, argument),
                None => self.with_host(|session, host| session.enter(&entry, host)),
            }
            if signals::has_come() {
                self.lines.drop_pasted();
                report("\ninterrupted\n");
            }
            match self.output.take_failure() {
                Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe => break,
                Some(cause) => {
                    return Err(driver::Error::file("write to", "standard output".as_ref())(cause).into());
                }
                None => {}
            }
        }
        Ok(self.lines.is_cut_short().into())
    }

    /// `None` at the end of the input.
    fn read_entry(&mut self) -> Result<Option<String>, Failure> {
        let (mut entry, mut reread, mut is_midway) = (String::new(), 0, self.session.midway_test());
        loop {
            let line = match self.lines.next(self.prompts[usize::from(!entry.is_empty())]) {
                Line::Text(line) => line,
                Line::Interrupted => {
                    (entry, reread, is_midway) = (String::new(), 0, self.session.midway_test());
                    continue;
                }
                Line::End => return Ok((!entry.is_empty()).then_some(entry)),
            };
            let is_long = entry.len() > LONG_ENTRY;
            entry.extend([&line, "\n"]);
            if reread > MOST_REREAD || entry.len() as u64 > LARGEST_SOURCE + 1 {
                let problem = "error: the entry is too long to read line by line; :load it from a file\n";
                return Err(Failure::Rejected(problem.into()));
            }
            let must_go_on = is_midway(&line);
            if is_long && (must_go_on || self.goes_on(&line)) {
                continue;
            }
            reread += entry.len();
            if command(&entry).is_some() || !self.session.is_unfinished(&entry) && !self.goes_on(&entry) {
                return Ok(Some(entry));
            }
        }
    }

    /// Whether lines that were piped or pasted go on with a finished entry, as they would in a file.
    fn goes_on(&mut self, entry: &str) -> bool {
        let verdict =
            |line: &str| if command(line).is_some() { Some(false) } else { self.session.continues(line) };
        self.session.is_open_ended(entry) && self.lines.find_ahead(verdict) == Some(true)
    }

    fn obey(&mut self, name: &str, argument: &str) {
        let answer = match name {
            "anf" => self.session.listing(Stage::Anf, argument),
            "ir" => self.session.listing(Stage::Ir, argument),
            "asm" => self.session.listing(Stage::Asm, argument),
            "help" | "h" => Ok(HELP.into()),
            "load" => match self.read_file(argument.as_ref()) {
                Ok(file) => return self.with_host(|session, host| session.load(&file, host)),
                Err(problem) => Err(format!("error: {problem}\n")),
            },
            _ => Err(format!("error: there is no command `:{name}`; see :help\n")),
        };
        match answer {
            // The output remembers a failure.
            Ok(text) => _ = io::Write::write_all(&mut self.output, text.as_bytes()),
            Err(problem) => report(problem),
        }
    }

    fn read_file(&self, path: &Path) -> Result<Source, String> {
        if path.as_os_str().is_empty() {
            return Err(":load needs a file".into());
        }
        if Language::of(path).is_some_and(|language| language != self.language) {
            return Err(format!("{} is in another language; see `hatch repl --help`", path.display()));
        }
        driver::read_source(path).map_err(|error| error.to_string())
    }

    fn with_host(&mut self, work: impl FnOnce(&mut Session, &mut Host)) {
        let mut host = Host {
            args: &[],
            input: &mut BufReader::new(Typed::new(&mut self.lines)),
            output: &mut self.output,
            errors: &mut driver::streams::stderr(),
            clock: &mut InterruptibleClock::default(),
            limits: self.limits,
        };
        work(&mut self.session, &mut host);
    }
}

/// The name and the argument, if `entry` is a command. In Kaleidoscope a line may start with the operator `:`,
/// and one that is indented or has no letter after the `:` is taken to.
fn command(entry: &str) -> Option<(&str, &str)> {
    let command = entry.strip_prefix(':').filter(|rest| rest.starts_with(char::is_alphabetic))?.trim();
    let (name, argument) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    name.chars().all(char::is_alphabetic).then_some((name, argument.trim()))
}
