//! Everything that can stop a build.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::path::{Path, PathBuf};

use crate::backend::{self, Overflow};
use crate::front::Diagnostic;
use crate::ir::{MOST_MERGES, VerifyError, passes};

const MOST_NAMED_FUNCTIONS: usize = 12;

#[derive(Debug)]
pub enum Error {
    /// The program has mistakes. Showing them well needs the source: see `front::render`.
    Rejected(Vec<Diagnostic>),
    File {
        verb: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    WouldOverwrite {
        victim: &'static str,
        path: PathBuf,
    },
    SourceTooLarge {
        path: PathBuf,
        limit: u64,
    },
    Overflow(Overflow),
    TooManyMerges {
        function: String,
    },
    /// `--function` picks nothing at this stage. It `is_gone` if an earlier stage had it.
    NoSuchFunction {
        name: String,
        is_gone: bool,
        present: Vec<String>,
    },
    NoBackEnd,
    /// A stage that comes before the IR was asked of a `.ir` file.
    StartsAtIr,
    ToolMissing {
        tool: &'static str,
        remedy: &'static str,
        cause: io::Error,
    },
    ToolFailed {
        tool: &'static str,
        output: String,
    },
    /// A pass broke a rule of the IR, or the back end made wrong code.
    Bug {
        after: &'static str,
        flaw: VerifyError,
    },
}

impl Error {
    /// For `map_err`: "cannot `verb` `path`".
    pub fn file(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { verb, path: path.into(), cause }
    }
}

impl From<backend::Error> for Error {
    fn from(error: backend::Error) -> Error {
        match error {
            backend::Error::Overflow(overflow) => Error::Overflow(overflow),
            backend::Error::Flaw(flaw) => Error::Bug { after: "generate", flaw },
        }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Error::Rejected(mistakes) => write!(out, "the program has {} mistake(s)", mistakes.len()),
            Error::File { verb, path, cause } => write!(out, "cannot {verb} {}: {cause}", path.display()),
            Error::WouldOverwrite { victim, path } => {
                write!(out, "this would overwrite the {victim} {}", path.display())
            }
            Error::SourceTooLarge { path, limit } => {
                write!(out, "{} is larger than the limit of {} MiB", path.display(), limit >> 20)
            }
            Error::Overflow(Overflow::Shapes(limit)) => write!(
                out,
                "the program's kinds of closure and record, with the parameters of its widest function, come to \
                 more than {limit}"
            ),
            Error::Overflow(Overflow::ColumnEntries(limit)) => write!(
                out,
                "the program's tables of fields and methods need more than {limit} entries; -O2 needs the fewest"
            ),
            Error::TooManyMerges { function } => write!(
                out,
                "the program's variables are assigned inside more than {MOST_MERGES} branches and loops in all; split `{function}`"
            ),
            Error::NoSuchFunction { name, is_gone, present } => {
                let more = if present.len() > MOST_NAMED_FUNCTIONS { ", ..." } else { "" };
                let present = present[..present.len().min(MOST_NAMED_FUNCTIONS)].join(", ");
                if *is_gone {
                    write!(
                        out,
                        "the optimiser inlined or removed `{name}`; try -O0, or one of: {present}{more}"
                    )
                } else {
                    write!(out, "there is no function `{name}`; the program has: {present}{more}")
                }
            }
            Error::NoBackEnd => {
                write!(out, "compiled programs need x86-64 Linux; `hatch interpret` works here")
            }
            Error::StartsAtIr => write!(out, "an IR file has no syntax tree, ANF or dependence graphs"),
            Error::ToolMissing { tool, remedy, cause } => {
                write!(out, "cannot run `{tool}`: {cause}; {remedy}")
            }
            Error::ToolFailed { tool, output } => write!(out, "`{tool}` failed:\n{}", output.trim_end()),
            Error::Bug { after, flaw }
                if ["build", "generate"].contains(after) || passes::named(after).is_some() =>
            {
                write!(out, "a bug in Hatch: after `{after}`, {flaw}")
            }
            Error::Bug { after, flaw } => write!(out, "the pass `{after}` broke a rule of the IR: {flaw}"),
        }
    }
}

impl std::error::Error for Error {}
