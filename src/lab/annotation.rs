//! Tells annotations from prose, and both from the comments that were meant as annotations but are none.
//!
//! An annotation is a comment on a line with no code: `(* key: text *)` in Bird, `// key: text` in MiniJava,
//! `# key: text` in Kaleidoscope. All that is inside another comment is prose.

use super::comments::{CommentSyntax, Remark};

/// Those with no colon take no text.
const KEYS: [&str; 12] = [
    "stdin:",
    "args:",
    "env:",
    "out:",
    "unordered",
    "exit:",
    "error:",
    "violations:",
    "syntax-error:",
    "points:",
    "hidden",
    "level:",
];
/// These count only if they are written exactly. A near miss is prose, as it was before they were keys.
const EXACT_KEYS: [&str; 2] = ["topic:", "needs-gc"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Annotation<'a> {
    pub key: &'static str,
    pub text: &'a str,
}

impl<'a> Annotation<'a> {
    pub fn exact(remark: &Remark<'a>) -> Option<Annotation<'a>> {
        let (key, text) =
            remark.text.split_at(remark.text.find(':').map_or(remark.text.len(), |colon| colon + 1));
        let key = KEYS.into_iter().chain(EXACT_KEYS).find(|&known| known == key)?;
        (remark.is_plain && !remark.is_beside_code)
            .then(|| Annotation { key, text: text.strip_prefix(' ').unwrap_or(text) })
    }

    /// What `comment` would be if it were spelt and placed as one.
    pub fn loose(comment: &'a str) -> Option<Annotation<'a>> {
        let rest = comment.trim_start_matches(|it: char| it.is_alphanumeric() || it == '-' || it == '_');
        let word = comment[..comment.len() - rest.len()].replace('_', "-");
        let key = KEYS.into_iter().find(|key| key.trim_end_matches(':').eq_ignore_ascii_case(&word))?;
        let text = rest.trim_start().strip_prefix(':').or((!key.ends_with(':')).then_some(rest))?;
        Some(Annotation { key, text: text.trim_end_matches('*').trim() })
    }

    /// Whether its text runs on into a second annotation.
    pub fn is_double(self, syntax: CommentSyntax) -> bool {
        if EXACT_KEYS.contains(&self.key) {
            return false;
        }
        let is_key = |text: &str| Annotation::loose(text.trim_start()).is_some();
        // A program or its diagnostics may well say `error:`.
        let is_free = matches!(self.key, "out:" | "error:");
        self.text.split(syntax.opener()).skip(1).any(is_key)
            || !is_free && self.text.split([' ', ',', ';']).any(|word| word.contains(':') && is_key(word))
    }
}

/// Whether `text` is numbers and truths, as a program prints them, and not words.
pub fn is_data(text: &str) -> bool {
    let mut words = text.split(|it: char| !it.is_alphabetic());
    text.contains(char::is_alphanumeric)
        && words.all(|word| ["", "true", "false", "yes", "no"].contains(&word))
}
