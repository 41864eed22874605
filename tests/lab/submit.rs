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
    folder.says(0, "mkdir work/src; cd work/src; hatch submit -a gull", &["submission_gull_10"]);
    let commit = folder.run(0, "git --git-dir remote rev-parse submission_gull_10");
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
    let script = "cd work; git config column.ui always; git tag main; git tag submission_gull_07; hatch submit -a gull";
    clone().says(0, script, &["submission_gull_08"]);
}
