//! Error recovery: edits the tokens at a syntax error so that parsing can go on.
//!
//! As in Burke and Fisher's method, several small edits are tried, and the one that gets the parser furthest is
//! taken. The last resort is panic mode, which leaves the whole statement out.
//!
//! ```text
//!     int n = 1 n = 2;        insert `;`
//!     n = n + ;               insert a name, with no letters, for the missing operand
//!     public class Main       delete `public`
//!     for (;;) { ... }        leave the statement out
//! ```

use std::ops::Range;

use crate::anf::Span;
use crate::front::minijava::lexer::{Token, Word};

/// An edit is as good as any other once the parser gets this many tokens past it.
const CONVINCING: usize = 20;
/// A small edit that gets it this far, or to the end of the statement, is better than losing the statement.
const PLAUSIBLE: usize = 4;

const NAME: &[Token] = &[Token::Word(Word::Name)];
const BLOCK: &[Token] = &[Token::OpenBrace, Token::CloseBrace];
/// What may be inserted where the grammar expects the terminal, in order of preference.
const INSERTIONS: &[(&str, &[Token])] = &[
    (";", &[Token::Semicolon]),
    (")", &[Token::CloseParen]),
    ("]", &[Token::CloseBracket]),
    ("}", &[Token::CloseBrace]),
    ("else", &[Token::Word(Word::Else), Token::OpenBrace, Token::CloseBrace]),
    ("name", NAME),
    (",", &[Token::Comma]),
    ("{", &[Token::OpenBrace]),
    ("(", &[Token::OpenParen, Token::CloseParen]),
    ("public", &[Token::Word(Word::Public)]),
];

struct Edit {
    removed: Range<usize>,
    inserted: &'static [Token],
}

/// Mends `tokens`, which the parser could not take at `position`, and gives the position just after the edit.
/// `stops_at` runs the parser, and gives the position of its error if it has one. `None` if no edit helps.
pub fn repair(
    tokens: &mut Vec<(Token, Span)>,
    position: usize,
    expected: &[String],
    stops_at: impl Fn(&mut dyn Iterator<Item = &(Token, Span)>) -> Option<usize>,
) -> Option<usize> {
    // How many of the tokens after an edit the parser then takes. `None` if it cannot take the edit itself.
    let progress = |edit: &Edit| {
        let (before, inserted) = (&tokens[..edit.removed.start], edit.located(tokens));
        let after = &tokens[edit.removed.end..tokens.len().min(edit.removed.end + CONVINCING)];
        match stops_at(&mut before.iter().chain(&inserted).chain(after)) {
            None => Some(CONVINCING),
            Some(stop) => match stop.checked_sub(before.len() + inserted.len())? {
                taken if taken == after.len() => Some(CONVINCING),
                taken => Some(taken),
            },
        }
    };

    // 1. Try to insert each token that could come here, and to delete or replace the one that does.
    let insertions = INSERTIONS.iter().filter(|(terminal, _)| expected.iter().any(|it| it == terminal));
    let insertions = insertions.map(|&(_, inserted)| Edit { removed: position..position, inserted });
    let small = insertions.chain(Edit::replacing(position..tokens.len().min(position + 1), [&[], NAME]));
    let statement = statement_around(tokens, position);
    let mends_statement = |edit: &Edit, progress| edit.removed.end + progress >= statement.end;
    let best_small = best(small, progress)
        .filter(|(edit, progress)| *progress >= PLAUSIBLE || mends_statement(edit, *progress));

    // 2. Failing that, leave the statement out. As a branch of an `if`, it needs a block in its place.
    let (edit, _) =
        best_small.or_else(|| best(Edit::replacing(statement.clone(), [&[], BLOCK]), progress))?;

    // 3. Make the edit.
    let inserted = edit.located(tokens);
    tokens.splice(edit.removed.clone(), inserted);
    Some(edit.removed.start + edit.inserted.len())
}

/// The first of the edits that make the most progress.
fn best(
    edits: impl Iterator<Item = Edit>,
    progress: impl Fn(&Edit) -> Option<usize>,
) -> Option<(Edit, usize)> {
    let mut best: Option<(Edit, usize)> = None;
    for edit in edits {
        match (progress(&edit), &best) {
            (Some(CONVINCING), _) => return Some((edit, CONVINCING)),
            (Some(made), Some((_, most))) if made <= *most => {}
            (Some(made), _) => best = Some((edit, made)),
            (None, _) => {}
        }
    }
    best
}

impl Edit {
    /// None if there is nothing to remove.
    fn replacing(removed: Range<usize>, choices: [&'static [Token]; 2]) -> impl Iterator<Item = Edit> {
        let edits = choices.map(|inserted| Edit { removed: removed.clone(), inserted });
        edits.into_iter().filter(|edit| !edit.removed.is_empty())
    }

    /// The new tokens take no room, just after the token before them.
    fn located(&self, tokens: &[(Token, Span)]) -> Vec<(Token, Span)> {
        let end = tokens[..self.removed.start].last().map_or(0, |(_, span)| span.end);
        self.inserted.iter().map(|&token| (token, Span { start: end, end })).collect()
    }
}

/// The statement, or the member of a class, that has the token at `position`, as far as its brackets tell.
fn statement_around(tokens: &[(Token, Span)], position: usize) -> Range<usize> {
    use Token::*;
    let is_boundary = |(token, _): &(Token, Span)| matches!(token, Semicolon | OpenBrace | CloseBrace);
    let start = tokens[..position].iter().rposition(is_boundary).map_or(0, |boundary| boundary + 1);
    // The `;`s in the parentheses of a `for` end nothing. Only those after the error are sure to be closed.
    let (mut parens, mut braces) = (0u32, 0u32);
    for (index, &(token, _)) in tokens.iter().enumerate().skip(position) {
        let next = tokens.get(index + 1).map(|&(token, _)| token);
        match token {
            OpenParen => parens += 1,
            CloseParen => parens = parens.saturating_sub(1),
            OpenBrace => braces += 1,
            CloseBrace if braces == 0 => return start..index,
            CloseBrace => braces -= 1,
            _ => {}
        }
        let may_end = token == CloseBrace || token == Semicolon && parens == 0;
        if may_end && braces == 0 && next != Some(Word(self::Word::Else)) {
            return start..index + 1;
        }
    }
    start..tokens.len()
}
