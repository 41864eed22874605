//! A failure that fuzzing has found, and the files that keep it.

use std::path::{Path, PathBuf};

use crate::driver::{Error, Language, write_with_folders};
use crate::lab::compiler::Compiler;
use crate::lab::suite::{ANNOTATIONS, Test};
use crate::lab::verdict::Failure;

const FLAKY: &str = "flaky: it failed, but not when it was tried again";
/// How a file's name says them.
#[rustfmt::skip]
const OPERATORS: [(&str, &str); 9] = [
    ("+", "plus"), ("-", "minus"), ("*", "times"), ("<", "less than"), (">", "greater than"), ("=", "equals"),
    ("&&", "and"), ("||", "or"), (":=", "store"),
];

pub struct Finding<'a> {
    /// `None` if the failure did not repeat.
    pub cause: Option<String>,
    /// The earlier causes that contain this one, and so are likely the same bug.
    pub explains: Vec<String>,
    /// How many builds the campaign had made when a program first failed of this cause.
    pub found_at: usize,
    pub compiler: &'a Compiler,
    /// Reduced.
    pub test: Test,
    pub failure: Failure,
}

impl Finding<'_> {
    /// The cause, the program, and what went wrong with it.
    pub fn description(&self) -> String {
        let Finding { explains, found_at, test, failure, .. } = self;
        let program: String = test.source.text().lines().map(|line| format!("    {line}\n")).collect();
        let earlier: String = explains
            .iter()
            .map(|cause| format!("\n  this likely explains the earlier report: {cause}"))
            .collect();
        format!("{} (found by build {found_at})\n{program}  {failure}{earlier}", self.heading())
    }

    fn heading(&self) -> &str {
        self.cause.as_deref().unwrap_or(FLAKY)
    }

    /// Writes the test, its assembly and its description to `folder`, and gives the command that runs it again.
    pub fn save(&self, folder: &Path) -> Result<String, Error> {
        let Test { source, language, .. } = &self.test;
        // Most students' Bird compilers cannot read a comment.
        let is_plain = *language == Language::Bird;
        let text = if is_plain { source.text().into() } else { self.test.annotated() };
        let path = self.vacant_path(folder, &text);

        let words =
            [vec!["hatch".into(), "test".into(), path.display().to_string()], self.compiler.flags()].concat();
        let command = shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL");
        write_with_folders(&path, text)?;
        if is_plain {
            write_with_folders(&path.with_extension(ANNOTATIONS), self.test.annotations())?;
        }
        write_with_folders(&path.with_extension("txt"), format!("{}\n\n{command}\n", self.description()))?;
        if let Some(assembly) = self.compiler.assembly(source, *language) {
            write_with_folders(&path.with_extension("s"), assembly)?;
        }
        Ok(command)
    }

    /// Named after the cause. An earlier run's file is replaced only if it has the same text.
    fn vacant_path(&self, folder: &Path, text: &str) -> PathBuf {
        let mut heading = self.heading().split(": ").next().unwrap_or_default().to_owned();
        for (operator, word) in OPERATORS {
            heading = heading.replace(&format!("`{operator}`"), word);
        }
        let words = heading.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = Vec::from_iter(words.take(8)).join("_");
        let path = |number| folder.join(format!("{name}_{number}.{}", self.test.language.extension()));
        let is_vacant =
            |path: &PathBuf| !path.exists() || std::fs::read(path).is_ok_and(|it| it == text.as_bytes());
        (1..).map(path).find(is_vacant).expect("a folder has finitely many files")
    }
}
