//! `hatch submit`, against a bare repository in the test's own folder.

use crate::folder::Folder;

const SETTINGS: &str =
    "[user]\nname = Student\nemail = student@example.invalid\n[init]\ndefaultBranch = main\n";

/// `work` is a clone of `remote`, and level with it.
fn clone() -> Folder {
    let folder = Folder::of(&[("gitconfig", SETTINGS)]);
    folder.run(0, "git init --bare remote; git clone remote work; cd work");
    folder.run(0, "cd work; git commit --allow-empty -m start; git push -u origin HEAD");
    folder
}

const NEW_COMMIT: &str = "git -C work commit --allow-empty -m more; git -C work push";

/// Those of the clone, and those of the remote.
fn tags(folder: &Folder) -> [String; 2] {
    ["git -C work tag", "git --git-dir remote tag"].map(|command| folder.run(0, command))
}

#[test]
#[ignore = "needs git"]
fn tags_count_up_and_past_those_that_only_the_remote_has() {
    let folder = clone();
    folder.says(0, "cd work; hatch submit -a gull --dry-run", &["would submit", "submission_gull_01"]);
    assert_eq!(tags(&folder), ["", ""]);
    folder.says(0, "cd work; hatch submit -a gull", &["submitted"]);
    assert_eq!(tags(&folder), ["submission_gull_01\n"; 2]);

    folder.run(
        0,
        "git --git-dir remote tag submission_gull_09; git --git-dir remote tag submission_gull_extra_30",
    );
    folder.run(0, NEW_COMMIT);
    folder.says(0, "mkdir work/src; cd work/src; hatch submit -a gull", &["submission_gull_10"]);
    let commit = folder.run(0, "git --git-dir remote rev-parse submission_gull_10^{}");
    assert_eq!(commit, folder.run(0, "git -C work rev-parse HEAD"));
}

#[test]
#[ignore = "needs git"]
fn each_refusal_says_how_to_mend_it_and_leaves_no_tag() {
    for (mishap, remedy) in [
        ("echo > new.ml", "`git add`"),
        ("git commit --allow-empty -m more", "run `git push`"),
        (
            "git clone ../remote ../other; (cd ../other; git commit --allow-empty -m x; git push)",
            "`git pull`",
        ),
        ("git checkout --detach", "`git switch`"),
        ("git checkout -b side", "`git push -u origin HEAD`"),
        ("git remote set-url origin ../absent", "`git remote -v`"),
        ("git remote set-url --push origin ../absent", "nothing was submitted"),
        ("cd ..", "run this in your lab's clone"),
    ] {
        let folder = clone();
        folder.says(1, &format!("cd work; {mishap}; hatch submit -a gull"), &[remedy]);
        assert_eq!(tags(&folder), ["", ""]);
    }
}

#[test]
#[ignore = "needs git"]
fn the_course_may_list_its_labs() {
    let folder = clone();
    folder.says(1, "cd work; hatch submit -a 'two words'", &["cannot be part of a tag"]);
    folder.write("work/.submit/config.yaml", "valid_assignments: [unclosed");
    folder.says(1, "cd work; hatch submit -a gull", &["cannot read .submit/config.yaml"]);
    folder.write("work/.submit/config.yaml", "valid_assignments:\n  - dove # first\n  - 'gull'\n");
    folder.run(0, "cd work; git add .; git commit -m config; git push");
    folder.says(1, "cd work; hatch submit -a gul", &["choose one of: dove, gull"]);
    folder.says(0, "cd work; hatch submit -a gull", &["submission_gull_01"]);
}

#[test]
#[ignore = "needs git"]
fn neither_a_tag_named_like_the_branch_nor_columns_confuse_it() {
    let folder = clone();
    folder.run(0, &format!("git -C work tag submission_gull_07; {NEW_COMMIT}"));
    let script = "cd work; git config column.ui always; git tag main; hatch submit -a gull";
    folder.says(0, script, &["submission_gull_08"]);
}

#[test]
#[ignore = "needs git"]
fn the_tag_carries_the_time_of_submission() {
    let folder = clone();
    folder.run(0, &format!("export GIT_COMMITTER_DATE=2001-01-01T00:00; {NEW_COMMIT}"));
    let start = folder.run(0, "date +%s");
    folder.run(0, "cd work; GIT_COMMITTER_DATE=2001-01-01T00:00 hatch submit -a gull");
    let tagged = folder.run(0, "git --git-dir remote tag --format='%(taggerdate:unix)'");
    assert!(tagged.trim().parse::<u64>().unwrap() >= start.trim().parse().unwrap());
}

#[test]
#[ignore = "needs git"]
fn it_goes_where_a_plain_push_goes() {
    for setting in ["remote.pushDefault mine", "branch.main.pushRemote mine", "remote.origin.pushurl ../mine"]
    {
        let folder = clone();
        folder.run(
            0,
            &format!(
                "git clone --bare remote mine; cd work; git remote add mine ../mine; git config {setting}"
            ),
        );
        folder.says(
            1,
            "cd work; git commit --allow-empty -m more; hatch submit -a gull",
            &["run `git push`"],
        );
        folder.run(0, "cd work; git push; hatch submit -a gull");
        assert_eq!(folder.run(0, "git --git-dir mine tag"), "submission_gull_01\n");
        assert_eq!(tags(&folder), ["submission_gull_01\n", ""]);
    }
}

#[test]
#[ignore = "needs git"]
fn a_branch_may_be_pushed_under_another_name_or_without_an_upstream() {
    for setting in [
        "git config remote.origin.push refs/heads/main:refs/heads/mine",
        "git remote rename origin lab; git branch --unset-upstream; git config push.default current",
    ] {
        let script =
            format!("cd work; {setting}; git commit --allow-empty -m more; git push; hatch submit -a gull");
        clone().says(0, &script, &["as submission_gull_01"]);
    }
}

#[test]
#[ignore = "needs git"]
fn a_lab_is_in_lower_case_and_may_be_the_default() {
    let folder = clone();
    let configure = |default| {
        let config = format!("valid_assignments: [Dove, GULL]\ndefault_assignment: {default}\n");
        folder.write("work/.submit/config.yaml", config);
        folder.run(0, &format!("git -C work add .; {NEW_COMMIT}"));
    };
    configure("null");
    folder.says(1, "cd work; hatch submit", &["no lab was named", "dove, gull"]);
    folder.says(0, "cd work; hatch submit -a Gull", &["submission_gull_01"]);
    configure("DOVE");
    folder.says(0, "cd work; hatch submit", &["submission_dove_01"]);
}

#[test]
#[ignore = "needs git"]
fn a_commit_gets_one_tag_for_a_lab() {
    let (folder, submit) = (clone(), "cd work; hatch submit -a gull");
    folder.says(0, "cd work; git tag -a -m mine submission_gull_03; hatch submit -a gull", &["submitted"]);
    folder.says(0, submit, &["already submitted", "submission_gull_03"]);
    assert_eq!(tags(&folder), ["submission_gull_03\n"; 2]);

    // A partner has used the number of a tag that was never pushed.
    folder.run(0, &format!("git --git-dir remote tag submission_gull_04; {NEW_COMMIT}"));
    folder.says(0, &format!("git -C work tag submission_gull_04; {submit}"), &["submission_gull_05"]);
    folder.run(0, "cd work; git reset --hard HEAD^; git push --force");
    folder.says(0, submit, &["already submitted", "submission_gull_05 is a later submission"]);
}

#[test]
#[ignore = "needs git"]
fn a_refusing_hook_is_quoted() {
    for hook in ["work/.git/hooks/pre-push", "remote/hooks/pre-receive"] {
        let folder = clone().with(hook, "#!/bin/sh\necho Too late.\necho Ask us. >&2\nexit 1");
        folder.says(1, &format!("chmod +x {hook}; cd work; hatch submit -a gull"), &["Too late.", "Ask us."]);
        assert_eq!(tags(&folder), ["", ""]);
    }
}
