//! `hatch submit`.

use clap::Args;

use super::{Failure, Outcome, print};
use crate::driver::report;
use crate::lab::submit::{Progress, Refusal, Submission, prepare};

/// Tag the pushed commit as a lab's next submission, and push the tag
#[derive(Args)]
pub struct Submit {
    /// The lab, such as `lorikeet` [default: the `default_assignment` of .submit/config.yaml]
    #[arg(short, long, value_name = "LAB")]
    assignment: Option<String>,
    /// Make every check and name the tag, but change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
}

impl Submit {
    pub fn execute(self) -> Outcome {
        let submission = prepare(self.assignment.as_deref())?;
        if !self.dry_run {
            submission.push()?;
        }
        let Submission { tag, commit, remote, progress } = submission;
        let verb = match progress {
            Progress::Submitted { .. } => "already submitted",
            _ if self.dry_run => "would submit",
            _ => "submitted",
        };
        print(format!("{verb} commit {commit:.10} to {remote} as {tag}\n").as_bytes())?;
        if let Progress::Submitted { later: Some(later) } = progress {
            report(format_args!(
                "warning: {later} is a later submission, of another commit\n\
                 hint: to put this work last, run `git commit --allow-empty` and `git push`, and submit again\n"
            ));
        }
        Ok(0)
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal { problem, remedy }: Refusal) -> Failure {
        Failure::Rejected(format!("error: {problem}\nhint: {remedy}\n"))
    }
}
