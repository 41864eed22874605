//! A failure that fuzzing has found, and the files that keep it.

use std::path::{Path, PathBuf};

use super::expectations;
use crate::driver::{Error, write_with_folders};
use crate::front::bird::level::Levels;
use crate::lab::case::Case;
use crate::lab::comments::CommentSyntax;
use crate::lab::compiler::Compiler;
use crate::lab::sample::Sample;
use crate::lab::verdict::Failure;

pub struct Finding<'a> {
    pub cause: String,
    /// How many builds the campaign had made when a program first failed of this cause.
    pub found_at: usize,
    pub compiler: &'a Compiler,
    /// Reduced.
    pub sample: Sample,
    pub failure: Failure,
}

impl Finding<'_> {
    /// The cause, the program, and what went wrong with it.
    pub fn description(&self) -> String {
        let Finding { cause, found_at, sample, failure, .. } = self;
        let program: String = sample.source().text().lines().map(|line| format!("    {line}\n")).collect();
        format!("{cause} (found by build {found_at})\n{program}  {failure}")
    }

    /// Writes the test, its assembly and its description to `folder`, and gives the command that runs it again.
    pub fn save(&self, folder: &Path, levels: Option<&Levels>) -> Result<String, Error> {
        let (source, language) = (self.sample.source(), self.sample.language);
        let test = annotated(&self.sample, levels).unwrap_or_else(|| source.text().into());
        let path = self.vacant_path(folder, &test);

        let words =
            [vec!["hatch".into(), "test".into(), path.display().to_string()], self.compiler.flags()].concat();
        let command = shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL");
        let rerun = CommentSyntax::from(language).write(&format!("rerun: {command}")).unwrap_or_default();
        write_with_folders(&path, test + &rerun)?;
        write_with_folders(&path.with_extension("txt"), format!("{}\n\n{command}\n", self.description()))?;
        if let Some(assembly) = self.compiler.assembly(&source, language) {
            write_with_folders(&path.with_extension("s"), assembly)?;
        }
        Ok(command)
    }

    /// Named after the cause. An earlier run's file is replaced only if it has the same test.
    fn vacant_path(&self, folder: &Path, test: &str) -> PathBuf {
        let heading = self.cause.split(':').next().unwrap_or_default();
        let words = heading.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = Vec::from_iter(words.take(8)).join("_");
        let path = |number| folder.join(format!("{name}_{number}.{}", self.sample.language.extension()));
        // The same finding is written over, unless something has been added after its `rerun` line.
        let is_untouched =
            |saved: String| saved.strip_prefix(test).is_some_and(|rest| rest.lines().count() <= 1);
        let is_vacant =
            |path: &PathBuf| !path.exists() || std::fs::read_to_string(path).is_ok_and(is_untouched);
        (1..).map(path).find(is_vacant).expect("a folder has finitely many files")
    }
}

/// The program as a test. `None` if it does not end soon. If no comment can hold its output, that is left for
/// the interpreter to supply.
pub fn annotated(sample: &Sample, levels: Option<&Levels>) -> Option<String> {
    let (case, syntax) = (Case { level: levels.cloned(), ..expectations(sample)? }, sample.language.into());
    let (settings, expectations) = (case.settings(syntax), case.expectations(syntax).unwrap_or_default());
    Some(format!("{}\n{settings}{expectations}", sample.source().text()))
}
