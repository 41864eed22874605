//! The diagnostics and hints that are the same in every language.

use smol_str::SmolStr;

use super::Diagnostic;
use super::limits::LONGEST_NAME;
use crate::anf::Span;

pub fn did_you_mean(similar: Option<SmolStr>) -> Option<String> {
    similar.map(|name| format!("did you mean `{name}`?"))
}

pub fn duplicate(headline: String, again: Span, first: Span) -> Diagnostic {
    Diagnostic::new(headline, again, "and again here").also(first, "first here")
}

pub fn long_name(at: Span) -> Diagnostic {
    Diagnostic::new(format!("a name may have at most {LONGEST_NAME} characters"), at, "this one has more")
}

/// A token's text, as a message quotes it.
pub fn abridged(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// Names the characters that pass for others. `hint` is what `language` has to say about this one.
pub fn stray_character(character: char, at: Span, language: &str, hint: Option<&str>) -> Diagnostic {
    const RETYPE_MINUS: &str = "it was probably pasted from a web page; type `-` in its place";
    let (name, hint) = match character {
        '‘' | '’' | '“' | '”' => ("curly quote", hint),
        '"' | '\'' => ("quote", hint),
        '–' => ("en dash", Some(RETYPE_MINUS)),
        '—' => ("em dash", Some(RETYPE_MINUS)),
        '−' => ("Unicode minus sign", Some(RETYPE_MINUS)),
        '‐' | '‑' | '‒' => ("Unicode hyphen", Some(RETYPE_MINUS)),
        '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}' => {
            ("invisible character", Some("delete it"))
        }
        _ => ("character", hint),
    };
    let shown = if character.is_ascii_graphic() {
        format!("`{character}`")
    } else {
        format!("`{}` (U+{:04X})", character.escape_debug(), character as u32)
    };
    Diagnostic::new(format!("unexpected {name} {shown}"), at, format!("this is not part of {language}"))
        .hint(hint)
}
