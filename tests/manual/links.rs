//! Follows a link to its file, and to its heading there.

use std::path::Path;

use crate::page::{Page, ROOT};
use crate::{Verdict, ensure};

pub fn check(page: &Page, target: &str) -> Verdict {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = Path::new(ROOT).join(&page.path).parent().unwrap().join(file);
    ensure(path.exists(), || format!("there is no {file}"))?;
    let has_anchor = |page: &Page| page.headings.iter().any(|heading| anchor_of(heading) == anchor);
    let resolves = match (file, anchor) {
        (_, "") => true,
        ("", _) => has_anchor(page),
        _ => has_anchor(&Page::read(path.to_str().unwrap())),
    };
    ensure(resolves, || format!("there is no heading for {target}"))
}

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}
