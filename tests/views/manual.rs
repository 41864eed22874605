//! The listings of the manual are what the commands above them print.

use crate::folder::Folder;

pub const TOUR: &str = include_str!("../../docs/tour.md");
pub const DEBUGGING: &str = include_str!("../../docs/debugging.md");

fn blocks<'a>(page: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(kind))
}

/// A folder with each of the page's programs. Their blocks open with `bird NAME`.
pub fn programs_of(page: &str) -> Folder {
    let programs = blocks(page, "bird ").filter_map(|block| block.split_once('\n'));
    programs.fold(Folder::new(), |folder, (name, text)| folder.with(name, text))
}

#[test]
fn the_manual_shows_what_hatch_prints() {
    for page in [TOUR, DEBUGGING] {
        let folder = programs_of(page);
        let sessions: Vec<_> =
            blocks(page, "console\n$ ").filter_map(|block| block.split_once('\n')).collect();
        assert!(!sessions.is_empty());
        for (command, shown) in sessions {
            assert_eq!(
                folder.output_of(&format!("exec 2>&1; {command}")).trim_end(),
                shown.trim_end(),
                "{command}"
            );
        }
    }
}
