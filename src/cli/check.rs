//! `hatch check`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::options::SourceFlags;
use super::{Failure, Outcome};
use crate::front::ErrorFormat;

/// Report the mistakes in programs, and build nothing
#[derive(Args)]
pub struct Check {
    /// The programs
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Check {
    pub fn execute(self) -> Outcome {
        let statuses = self.files.iter().map(|file| self.check(file).unwrap_or_else(Failure::report));
        Ok(statuses.max().unwrap_or(0))
    }

    fn check(&self, file: &Path) -> Outcome {
        let (source, language) = self.source.read(file)?;
        let checked = match self.source.error_format {
            ErrorFormat::Course => language.check_as_course(&source),
            _ => language.check(&source).map(drop),
        };
        checked.map_err(Failure::of(&source, self.source.error_format))?;
        Ok(0)
    }
}
