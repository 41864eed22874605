//! Builds a program, with the IR verified after every pass, and runs it under the lab's limits.

use hatch::anf::Source;
use hatch::driver::{self, Assembler, Language, OptLevel, Options};
use hatch::lab::execute::execute_in;
use hatch::lab::run::{Given, Limits, Outcome};
use tempfile::TempDir;

pub struct Executable(TempDir);

impl Executable {
    pub fn build(source: &Source, level: OptLevel, assembler: Assembler) -> Executable {
        Executable::build_with(source, Options { level, assembler, ..Options::default() })
    }

    pub fn build_with(source: &Source, options: Options) -> Executable {
        let folder = tempfile::tempdir().unwrap();
        let (level, options) = (options.level, Options { verify: true, ..options });
        let language = Language::of(source.name().as_ref()).unwrap();
        if let Err(error) = driver::build(source, language, &options, &folder.path().join("program")) {
            panic!("{} does not build at {level:?}: {error:?}", source.name());
        }
        Executable(folder)
    }

    pub fn run(&self, given: &Given, limits: &Limits) -> Outcome {
        execute_in(self.0.path(), &self.0.path().join("program"), given, limits).unwrap()
    }
}
