//! Submits a lab: the commit that is checked out gets the next tag `submission_LAB_NN`, on the remote and here.
//! Each refusal says how to mend it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use yaml_rust2::{Yaml, YamlLoader};

const CONFIG: &str = ".submit/config.yaml";

/// A tag that is ready to be pushed.
pub struct Submission {
    pub tag: String,
    pub commit: String,
    pub remote: String,
}

pub struct Refusal {
    pub problem: String,
    pub remedy: String,
}

/// Checks that the work tree around the current folder can be submitted. It changes nothing.
pub fn prepare(lab: &str) -> Result<Submission, Refusal> {
    git(&["--version"]).or_else(|why| refuse(why, "install git"))?;
    let root = git(&["rev-parse", "--show-toplevel"]).or_else(|why| {
        refuse(format!("this is not a git work tree: {why}"), "run this in your lab's clone")
    })?;
    check_lab(lab, Path::new(&root))?;

    let changes = git(&["status", "--porcelain", "--untracked-files=normal"])
        .or_else(|why| refuse(why, "see what `git status` says"))?;
    if !changes.is_empty() {
        let remedy = "`git add` and `git commit` them, or list them in .gitignore; then `git push`";
        return refuse(format!("these changes are not committed:\n{changes}"), remedy);
    }
    let commit = git(&["rev-parse", "--verify", "HEAD"])
        .or_else(|_| refuse("nothing has been committed", "`git commit` your work, then `git push`"))?;
    let (remote, branch) = upstream()?;

    // The remote itself is asked, since what was last fetched may be out of date.
    let listing = git(&["ls-remote", "--refs", "--", &remote]).or_else(|why| {
        refuse(format!("cannot reach {remote}: {why}"), "check your network, and `git remote -v`")
    })?;
    let references = Vec::from_iter(listing.lines().filter_map(|line| line.split_once('\t')));
    check_level(&commit, references.iter().find(|(_, name)| *name == branch).map(|(tip, _)| *tip), &remote)?;

    let prefix = format!("submission_{lab}_");
    let local =
        git(&["tag", "--list", "--no-column"]).or_else(|why| refuse(why, "see what `git tag` says"))?;
    let tags = references.iter().filter_map(|(_, name)| name.strip_prefix("refs/tags/")).chain(local.lines());
    let last = tags.filter_map(|tag| tag.strip_prefix(&prefix)?.parse::<u32>().ok()).max().unwrap_or(0);
    Ok(Submission { tag: format!("{prefix}{:02}", u64::from(last) + 1), commit, remote })
}

impl Submission {
    /// The tag is made here only once the remote has it, so no failure can leave one that was never submitted.
    pub fn push(&self) -> Result<(), Refusal> {
        let Submission { tag, commit, remote } = self;
        let reference = format!("refs/tags/{tag}");
        git(&["push", "--no-follow-tags", "--", remote, &format!("{commit}:{reference}")]).or_else(
            |why| {
                let remedy = "check that you may push to it, then submit again";
                refuse(format!("nothing was submitted, since the push to {remote} failed:\n{why}"), remedy)
            },
        )?;
        git(&["update-ref", &reference, commit]).map(drop).or_else(|why| {
            refuse(format!("{tag} was submitted, but this clone lacks it: {why}"), "run `git fetch --tags`")
        })
    }
}

fn check_lab(lab: &str, root: &Path) -> Result<(), Refusal> {
    if let Some(valid) = valid_labs(root)?
        && !valid.iter().any(|name| name == lab)
    {
        return refuse(
            format!("{CONFIG} has no lab `{lab}`"),
            format!("choose one of: {}", valid.join(", ")),
        );
    }
    if lab.is_empty() || git(&["check-ref-format", &format!("refs/tags/submission_{lab}_01")]).is_err() {
        return refuse(
            format!("`{lab}` cannot be part of a tag"),
            "give the lab's name, as in `-a lorikeet`",
        );
    }
    Ok(())
}

/// `None` if the course does not list them.
fn valid_labs(root: &Path) -> Result<Option<Vec<String>>, Refusal> {
    let unreadable = |why: String| Refusal {
        problem: format!("cannot read {CONFIG}: {why}"),
        remedy: "restore the course's copy of that file".into(),
    };
    let text = match fs::read_to_string(root.join(CONFIG)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|cause| unreadable(cause.to_string()))?,
    };
    let documents = YamlLoader::load_from_str(text.trim_start_matches('\u{feff}'));
    let documents = documents.map_err(|cause| unreadable(cause.to_string()))?;
    let name = |lab: &Yaml| lab.as_str().map(String::from).or_else(|| Some(lab.as_i64()?.to_string()));
    match documents.first().map(|config| &config["valid_assignments"]) {
        None | Some(Yaml::BadValue | Yaml::Null) => Ok(None),
        Some(labs) => {
            let names = labs.as_vec().and_then(|labs| labs.iter().map(name).collect());
            names.map(Some).ok_or_else(|| unreadable("`valid_assignments` is not a list of names".into()))
        }
    }
}

/// The remote, and its branch that the current one follows.
fn upstream() -> Result<(String, String), Refusal> {
    let branch = git(&["symbolic-ref", "HEAD"])
        .or_else(|_| refuse("no branch is checked out", "`git switch` to the branch that has your work"))?;
    let branch = branch.strip_prefix("refs/heads/").unwrap_or(&branch);
    let setting = |key| git(&["config", &format!("branch.{branch}.{key}")]);
    match (setting("remote"), setting("merge")) {
        (Ok(remote), Ok(followed)) if remote != "." => Ok((remote, followed)),
        _ => refuse(format!("the branch {branch} is on no remote"), "run `git push -u origin HEAD`"),
    }
}

fn check_level(commit: &str, remote_tip: Option<&str>, remote: &str) -> Result<(), Refusal> {
    match remote_tip {
        Some(tip) if tip == commit => Ok(()),
        Some(tip) if git(&["merge-base", "--is-ancestor", tip, commit]).is_err() => refuse(
            format!("{remote} has commits that you lack"),
            "run `git pull`, test again, then `git push`",
        ),
        _ => refuse(format!("you have commits that {remote} lacks"), "run `git push`"),
    }
}

fn refuse<T>(problem: impl Into<String>, remedy: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { problem: problem.into(), remedy: remedy.into() })
}

/// Its output, or its complaint.
fn git(args: &[&str]) -> Result<String, String> {
    let output = Command::new("git").args(args).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| format!("cannot run `git`: {cause}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
