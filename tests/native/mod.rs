//! Builds a program, with the IR verified after every pass, and runs it under the lab's limits.

use hatch::anf::Source;
use hatch::driver::{self, Assembler, Language, OptLevel, Options};
use hatch::lab::differential;
use hatch::lab::run::{Given, Limits, Outcome};

pub struct Executable(driver::Executable);

impl Executable {
    pub fn build(source: &Source, level: OptLevel, assembler: Assembler) -> Executable {
        Executable::build_with(source, Options { level, assembler, ..Options::default() })
    }

    pub fn build_with(source: &Source, options: Options) -> Executable {
        let (level, options) = (options.level, Options { verify: true, ..options });
        let language = Language::of(source.name().as_ref()).unwrap();
        let built = driver::build(source, language, &options);
        Executable(
            built.unwrap_or_else(|error| panic!("{} does not build at {level:?}: {error:?}", source.name())),
        )
    }

    pub fn run(&self, given: &Given, limits: &Limits) -> Outcome {
        differential::run(&self.0, given, limits).unwrap()
    }
}
