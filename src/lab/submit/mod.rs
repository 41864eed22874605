//! Submits a lab: the commit that is checked out gets the next tag `submission_LAB_NN`, on the remote and here.
//! The tag is annotated, so its date is the time of submission. Each refusal says how to mend it.

mod config;
mod git;

use std::collections::BTreeMap;
use std::path::Path;

pub use git::Refusal;
use git::{git, git_reading, refuse};

/// A tag that is ready to be pushed.
pub struct Submission {
    pub tag: String,
    pub commit: String,
    pub remote: String,
    pub progress: Progress,
}

pub enum Progress {
    /// The tag is still to be made, by this person at this time.
    Untagged { tagger: String },
    /// The commit has the tag here, but the remote lacks it.
    Tagged,
    /// The remote has it already. It may have a `later` one for this lab too, on another commit.
    Submitted { later: Option<String> },
}

/// The commit that each branch and tag of a repository leads to, by its full name.
type References = BTreeMap<String, String>;

/// Checks that the work tree around the current folder can be submitted. It changes nothing.
pub fn prepare(lab: Option<&str>) -> Result<Submission, Refusal> {
    git(&["--version"]).or_else(|why| refuse(why, "install git"))?;
    let root = git(&["rev-parse", "--show-toplevel"]).or_else(|why| {
        refuse(format!("this is not a git work tree: {why}"), "run this in your lab's clone")
    })?;
    let lab = config::lab(lab, Path::new(&root))?;

    let changes = git(&["status", "--porcelain", "--untracked-files=normal"])
        .or_else(|why| refuse(why, "see what `git status` says"))?;
    if !changes.is_empty() {
        let remedy = "`git add` and `git commit` them, or list them in .gitignore; then `git push`";
        return refuse(format!("these changes are not committed:\n{changes}"), remedy);
    }
    let commit = git(&["rev-parse", "--verify", "HEAD"])
        .or_else(|_| refuse("nothing has been committed", "`git commit` your work, then `git push`"))?;
    let (remote, branches) = push_destination()?;

    // The remote itself is asked, since what was last fetched may be out of date, or from another address.
    let address = git(&["remote", "get-url", "--push", "--", &remote]).unwrap_or_else(|_| remote.clone());
    let theirs = references(&address).or_else(|why| {
        let problem = format!("nothing was submitted, since {remote} cannot be reached: {why}");
        refuse(problem, "check your network, and `git remote -v`")
    })?;
    check_level(&commit, &remote, &Vec::from_iter(branches.iter().filter_map(|branch| theirs.get(branch))))?;
    let ours = references(&root).or_else(|why| refuse(why, "see what `git tag` says"))?;
    let (tag, progress) = choose_tag(&lab, &commit, &ours, &theirs)?;
    Ok(Submission { tag, commit, remote, progress })
}

impl Submission {
    /// A new tag is named here only once the remote has it, so no failure can leave one that was never submitted.
    pub fn push(&self) -> Result<(), Refusal> {
        let Submission { tag, commit, remote, progress } = self;
        let reference = format!("refs/tags/{tag}");
        let object = match progress {
            Progress::Submitted { .. } => return Ok(()),
            Progress::Tagged => reference.clone(),
            Progress::Untagged { tagger } => {
                let text = format!("object {commit}\ntype commit\ntag {tag}\ntagger {tagger}\n\n{tag}\n");
                git_reading(&text, &["mktag"]).or_else(|why| {
                    refuse(format!("cannot make the tag: {why}"), "see what `git fsck` says")
                })?
            }
        };
        git(&["push", "--no-follow-tags", "--", remote, &format!("{object}:{reference}")]).or_else(
            |why| {
                let remedy = "mend what it says, or check that you may push there; then submit again";
                refuse(format!("nothing was submitted, since the push to {remote} failed:\n{why}"), remedy)
            },
        )?;
        git(&["update-ref", &reference, &object]).map(drop).or_else(|why| {
            refuse(format!("{tag} was submitted, but this clone lacks it: {why}"), "run `git fetch --tags`")
        })
    }
}

/// The remote that a plain `git push` goes to, and the names that the current branch may have there.
fn push_destination() -> Result<(String, Vec<String>), Refusal> {
    let reference = git(&["symbolic-ref", "HEAD"])
        .or_else(|_| refuse("no branch is checked out", "`git switch` to the branch that has your work"))?;
    let branch = reference.trim_start_matches("refs/heads/");
    let setting = |key| git(&["config", &format!("branch.{branch}.{key}")]).ok();
    let upstream = setting("remote").filter(|remote| remote != ".");
    // In the order of git-config(1).
    let remote = setting("pushRemote")
        .or_else(|| git(&["config", "remote.pushDefault"]).ok())
        .or_else(|| upstream.clone())
        .or_else(|| git(&["remote"]).ok().filter(|remotes| remotes.lines().count() == 1))
        .or_else(|| git(&["remote", "get-url", "origin"]).ok().map(|_| "origin".into()));
    let Some(remote) = remote else {
        return refuse(
            format!("the branch {branch} is on no remote"),
            "add one, then `git push -u origin HEAD`",
        );
    };
    let followed = setting("merge").filter(|_| upstream.as_ref() == Some(&remote));
    // This is set only where the remote has a refspec for pushing.
    let mapped = git(&["for-each-ref", "--format=%(push:remoteref)", &reference]).ok();
    Ok((remote, mapped.into_iter().chain(followed).chain([reference.clone()]).collect()))
}

fn references(repository: &str) -> Result<References, String> {
    let listing = git(&["ls-remote", "--", repository])?;
    // An annotated tag is listed twice: its own object, and then its commit, under its name with `^{}`.
    let rows = listing.lines().filter_map(|line| line.split_once('\t'));
    let mut references = References::new();
    for (object, name) in rows {
        references.insert(name.trim_end_matches("^{}").into(), object.into());
    }
    Ok(references)
}

/// `tips` are where the remote has the branch.
fn check_level(commit: &str, remote: &str, tips: &[&String]) -> Result<(), Refusal> {
    match tips.first() {
        _ if tips.iter().any(|tip| *tip == commit) => Ok(()),
        None => refuse(format!("this branch is not on {remote}"), format!("run `git push -u {remote} HEAD`")),
        Some(tip) if git(&["merge-base", "--is-ancestor", tip, commit]).is_err() => refuse(
            format!("{remote} has commits that you lack"),
            "run `git pull`, test again, then `git push`",
        ),
        Some(_) => refuse(format!("you have commits that {remote} lacks"), "run `git push`"),
    }
}

/// A commit gets one tag for each lab.
fn choose_tag(
    lab: &str,
    commit: &str,
    ours: &References,
    theirs: &References,
) -> Result<(String, Progress), Refusal> {
    let prefix = format!("submission_{lab}_");
    let (ours, theirs) = (submissions(&prefix, ours), submissions(&prefix, theirs));
    let is_here = |tag: &&Tag| tag.commit == commit;
    if let Some(tag) = theirs.iter().rfind(is_here) {
        let later = theirs.last().filter(|last| !is_here(last)).map(|last| last.name.into());
        return Ok((tag.name.into(), Progress::Submitted { later }));
    }
    // A partner may have submitted since, and so taken the number or a higher one.
    let is_newest = |tag: &&Tag| theirs.last().is_none_or(|last| last.number < tag.number);
    if let Some(tag) = ours.iter().rfind(is_here).filter(is_newest) {
        return Ok((tag.name.into(), Progress::Tagged));
    }
    let last = ours.iter().chain(&theirs).map(|tag| u64::from(tag.number)).max().unwrap_or(0);
    let tagger = git(&["var", "GIT_COMMITTER_IDENT"]).or_else(|_| {
        refuse("git does not know who you are", "set `git config user.name` and `git config user.email`")
    })?;
    Ok((format!("{prefix}{:02}", last + 1), Progress::Untagged { tagger }))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Tag<'a> {
    number: u32,
    name: &'a str,
    commit: &'a str,
}

/// The tags that are `prefix` and a number, lowest first.
fn submissions<'a>(prefix: &str, references: &'a References) -> Vec<Tag<'a>> {
    let tag = |(reference, commit): (&'a String, &'a String)| {
        let name = reference.strip_prefix("refs/tags/")?;
        Some(Tag { number: name.strip_prefix(prefix)?.parse().ok()?, name, commit })
    };
    let mut tags = Vec::from_iter(references.iter().filter_map(tag));
    tags.sort();
    tags
}
