//! `hatch check`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::options::SourceFlags;
use super::{Failure, Outcome};
use crate::driver::{Error, Input, Language, read_ir, warnings};
use crate::front::ErrorFormat;
use crate::front::bird::level::{self, Levels};

/// Report the mistakes in programs, and build nothing
#[derive(Args)]
pub struct Check {
    /// The programs
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Bird: also report syntax that these levels of the course lack, such as `dove` or `falcon,gull`
    #[arg(long, value_name = "LEVEL,...")]
    level: Option<Levels>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Check {
    pub fn execute(self) -> Outcome {
        let statuses = self.files.iter().map(|file| self.check(file).unwrap_or_else(Failure::report));
        Ok(statuses.max().unwrap_or(0))
    }

    fn check(&self, file: &Path) -> Outcome {
        let (source, input) = self.source.read_input(file)?;
        let checked = match (input, self.source.error_format) {
            (Input::Ir, _) => read_ir(&source).map(|_| Vec::new()),
            (Input::Source(language), ErrorFormat::Course) => {
                language.check_as_course(&source).map(|()| Vec::new())
            }
            (Input::Source(language), _) => language.check(&source).map(|program| warnings(&program)),
        };
        let (advice, mut mistakes) = match checked {
            Ok(advice) => (advice, Vec::new()),
            Err(Error::Rejected(mistakes)) => (Vec::new(), mistakes),
            Err(other) => return Err(other.into()),
        };
        if let Some(levels) = &self.level {
            if input != Input::Source(Language::Bird) {
                return Err(Failure::WrongCall(format!(
                    "only Bird has levels, and {} is not Bird",
                    source.name()
                )));
            }
            mistakes.extend(level::beyond(levels, &source));
            mistakes.sort_by_key(|mistake| mistake.primary.span.start);
        }
        if mistakes.is_empty() {
            self.source.warn(&source, &advice);
            return Ok(0);
        }
        Err(Failure::of(&source, self.source.error_format)(Error::Rejected(mistakes)))
    }
}
