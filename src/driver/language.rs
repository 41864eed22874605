//! The source languages, and what each one's front end makes of a program.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use super::Error;
use crate::anf::{self, Source};
use crate::front::bird;
use crate::interp::{self, Host};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Bird,
}

impl Language {
    pub const EXTENSIONS: &[(&str, Language)] = &[("bird", Language::Bird)];

    /// By the extension, in either case.
    pub fn of(path: &Path) -> Option<Language> {
        let extension = path.extension()?;
        Self::EXTENSIONS
            .iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known))
            .map(|&(_, language)| language)
    }

    pub fn check(self, source: &Source) -> Result<Checked, Error> {
        match self {
            Language::Bird => bird::check(source).map(Checked::Bird),
        }
        .map_err(Error::Rejected)
    }
}

/// A program that its front end has accepted. It displays as its syntax tree.
pub enum Checked {
    Bird(bird::Program),
}

impl Checked {
    pub fn lower(&self) -> anf::Program {
        match self {
            Checked::Bird(program) => bird::lower(program),
        }
    }

    /// Gives the exit status.
    pub fn interpret(&self, source: &Source, host: &mut Host) -> u8 {
        match self {
            Checked::Bird(program) => interp::bird::run(program, source, host),
        }
    }
}

impl Display for Checked {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Checked::Bird(program) => program.fmt(out),
        }
    }
}
