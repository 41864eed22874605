//! The source languages, and what each one's front end makes of a program.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use super::{Error, externs};
use crate::anf::{self, Source};
use crate::front::{Diagnostic, Outline, bird, kaleidoscope, minijava};
use crate::interp::{self, Host};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Language {
    Bird,
    #[cfg_attr(feature = "cli", value(name = "minijava", alias = "java"))]
    MiniJava,
    #[cfg_attr(feature = "cli", value(alias = "ks"))]
    Kaleidoscope,
}

impl Language {
    pub const EXTENSIONS: &[(&str, Language)] =
        &[("bird", Language::Bird), ("java", Language::MiniJava), ("ks", Language::Kaleidoscope)];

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
            Language::MiniJava => minijava::check(source).map(Box::new).map(Checked::MiniJava),
            Language::Kaleidoscope => kaleidoscope::check(source).map(Box::new).map(Checked::Kaleidoscope),
        }
        .map_err(Error::Rejected)
    }

    pub fn extension(self) -> &'static str {
        Self::EXTENSIONS.iter().find(|(_, known)| *known == self).map_or("", |(extension, _)| extension)
    }

    /// Checks only what the language's course does: of MiniJava+, the syntax and the types.
    pub fn check_as_course(self, source: &Source) -> Result<(), Error> {
        match self {
            Language::MiniJava => minijava::check_types(source).map_err(Error::Rejected),
            _ => self.check(source).map(drop),
        }
    }
}

/// What a file holds: a program in one of the languages, or the text of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Source(Language),
    Ir,
}

impl Input {
    pub const IR_EXTENSION: &str = "ir";

    /// By the extension, in either case.
    pub fn of(path: &Path) -> Option<Input> {
        let is_ir = path.extension()?.eq_ignore_ascii_case(Input::IR_EXTENSION);
        if is_ir { Some(Input::Ir) } else { Language::of(path).map(Input::Source) }
    }
}

impl From<Language> for Input {
    fn from(language: Language) -> Input {
        Input::Source(language)
    }
}

/// A program that its front end has accepted. It displays as its syntax tree.
pub enum Checked {
    Bird(bird::Program),
    MiniJava(Box<minijava::Program>),
    Kaleidoscope(Box<kaleidoscope::Program>),
}

impl Checked {
    pub fn lower(&self) -> anf::Program {
        match self {
            Checked::Bird(program) => bird::lower(program),
            Checked::MiniJava(program) => minijava::lower(program),
            Checked::Kaleidoscope(program) => kaleidoscope::lower(program),
        }
    }

    /// Rejects a program that can reach a call of a C function which neither libm nor `objects` define. Gives a
    /// warning for each such function that it cannot reach.
    pub fn check_externs(&self, objects: &[PathBuf]) -> Result<Vec<Diagnostic>, Error> {
        let Checked::Kaleidoscope(_) = self else { return Ok(Vec::new()) };
        Ok(self.lower_to_run(objects)?.1)
    }

    /// ANF that calls only the C functions that there are, with the warnings of [`Checked::check_externs`].
    pub fn lower_to_run(&self, objects: &[PathBuf]) -> Result<(anf::Program, Vec<Diagnostic>), Error> {
        let Checked::Kaleidoscope(program) = self else { return Ok((self.lower(), Vec::new())) };
        kaleidoscope::lower_to_run(program, &externs::library(objects)?).map_err(Error::Rejected)
    }

    /// Runs it in the interpreter that defines its language, and gives the exit status. Only Bird has one of its own.
    /// It has passed [`Checked::check_externs`] with no objects.
    pub fn interpret_in_reference(&self, source: &Source, host: &mut Host) -> u8 {
        match self {
            Checked::Bird(program) => interp::bird::run(program, source, host),
            _ => {
                let (lowered, _) = self.lower_to_run(&[]).expect("the externs have been checked");
                interp::anf::run(&lowered, source, host)
            }
        }
    }
}

impl Outline for Checked {
    fn function_outlines(&self) -> Vec<(String, String)> {
        match self {
            Checked::Bird(program) => program.function_outlines(),
            Checked::MiniJava(program) => program.function_outlines(),
            Checked::Kaleidoscope(program) => program.function_outlines(),
        }
    }
}

impl Display for Checked {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Checked::Bird(program) => program.fmt(out),
            Checked::MiniJava(program) => program.fmt(out),
            Checked::Kaleidoscope(program) => program.fmt(out),
        }
    }
}
