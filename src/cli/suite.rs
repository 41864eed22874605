//! `hatch suite`.

use std::path::PathBuf;

use clap::Args;

use super::{Failure, Outcome, print};
use crate::driver::write_with_folders;
use crate::front::bird::level::Levels;
use crate::lab::built_in;

/// Write out the built-in suite of a Bird lab, to read or to edit
#[derive(Args)]
pub struct Suite {
    /// The lab, such as `falcon`, or several, such as `gull,hoopoe`
    #[arg(long, value_name = "LEVEL,...")]
    level: Levels,
    /// Where the tests go, in a folder for each topic
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Chooses the constants, so that a hidden copy can differ from the students'
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Suite {
    pub fn execute(self) -> Outcome {
        let tests = built_in::suite(&self.level, self.seed);
        let files = Vec::from_iter(tests.iter().map(|test| (self.out.join(&test.path), test.annotated())));
        // It may have been edited.
        let is_other = |(path, text): &&(PathBuf, String)| {
            path.exists() && !std::fs::read(path).is_ok_and(|earlier| earlier == text.as_bytes())
        };
        if let Some((path, _)) = files.iter().find(is_other) {
            return Err(Failure::WrongCall(format!(
                "{} holds another test; give another --out",
                path.display()
            )));
        }
        files.iter().try_for_each(|(path, text)| write_with_folders(path, text))?;
        print(format!("tests written to {}: {}\n", self.out.display(), files.len()).as_bytes())?;
        Ok(0)
    }
}
