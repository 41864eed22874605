//! `hatch submit`.

use clap::Args;

use super::{Failure, Outcome, print};
use crate::lab::submit::{Refusal, Submission, prepare};

/// Tag the pushed commit as a lab's next submission, and push the tag
#[derive(Args)]
pub struct Submit {
    /// The lab, such as `lorikeet`
    #[arg(short, long, value_name = "LAB")]
    assignment: String,
    /// Make every check and name the tag, but change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
}

impl Submit {
    pub fn execute(self) -> Outcome {
        let submission = prepare(&self.assignment)?;
        if !self.dry_run {
            submission.push()?;
        }
        let Submission { tag, commit, remote } = submission;
        let verb = if self.dry_run { "would submit" } else { "submitted" };
        print(format!("{verb} commit {commit:.10} to {remote} as {tag}\n").as_bytes())?;
        Ok(0)
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal { problem, remedy }: Refusal) -> Failure {
        Failure::Rejected(format!("error: {problem}\nhint: {remedy}\n"))
    }
}
