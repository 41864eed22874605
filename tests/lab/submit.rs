//! `hatch submit`, against a bare repository in the test's own folder.

use crate::desk::Desk;

const SETTINGS: &str =
    "[user]\nname = Student\nemail = student@example.invalid\n[init]\ndefaultBranch = main\n";

/// `work` is a clone of `remote`, and level with it.
fn clone() -> Desk {
    let desk = Desk::with(&[("gitconfig", SETTINGS)]);
    desk.run(0, "git init --bare remote; git clone remote work; cd work");
    desk.run(0, "cd work; git commit --allow-empty -m start; git push -u origin HEAD");
    desk
}

/// Those of the clone, and those of the remote.
fn tags(desk: &Desk) -> [String; 2] {
    ["git -C work tag", "git --git-dir remote tag"].map(|command| desk.run(0, command))
}

#[test]
fn tags_count_up_and_past_those_that_only_the_remote_has() {
    let desk = clone();
    desk.says(0, "cd work; hatch submit -a gull --dry-run", &["would submit", "submission_gull_01"]);
    assert_eq!(tags(&desk), ["", ""]);
    desk.says(0, "cd work; hatch submit -a gull", &["submitted"]);
    assert_eq!(tags(&desk), ["submission_gull_01\n"; 2]);

    desk.run(
        0,
        "git --git-dir remote tag submission_gull_09; git --git-dir remote tag submission_gull_extra_30",
    );
    desk.says(0, "mkdir work/src; cd work/src; hatch submit -a gull", &["submission_gull_10"]);
    let commit = desk.run(0, "git --git-dir remote rev-parse submission_gull_10");
    assert_eq!(commit, desk.run(0, "git -C work rev-parse HEAD"));
}

#[test]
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
        let desk = clone();
        desk.says(1, &format!("cd work; {mishap}; hatch submit -a gull"), &[remedy]);
        assert_eq!(tags(&desk), ["", ""]);
    }
}

#[test]
fn the_course_may_list_its_labs() {
    let desk = clone();
    desk.says(1, "cd work; hatch submit -a 'two words'", &["cannot be part of a tag"]);
    desk.write("work/.submit/config.yaml", "valid_assignments: [unclosed");
    desk.says(1, "cd work; hatch submit -a gull", &["cannot read .submit/config.yaml"]);
    desk.write("work/.submit/config.yaml", "valid_assignments:\n  - dove # first\n  - 'gull'\n");
    desk.run(0, "cd work; git add .; git commit -m config; git push");
    desk.says(1, "cd work; hatch submit -a gul", &["choose one of: dove, gull"]);
    desk.says(0, "cd work; hatch submit -a gull", &["submission_gull_01"]);
}

#[test]
fn neither_a_tag_named_like_the_branch_nor_columns_confuse_it() {
    let script = "cd work; git config column.ui always; git tag main; git tag submission_gull_07; hatch submit -a gull";
    clone().says(0, script, &["submission_gull_08"]);
}
