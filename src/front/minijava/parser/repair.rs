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

/// An edit is as good as any other once the parser gets this many tokens past the statement.
const CONVINCING: usize = 20;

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
    // 1. List the edits, smallest first.
    let statement = statement_around(tokens, position);
    let (gap, token) = (position..position, position..tokens.len().min(position + 1));
    let insertions = INSERTIONS.iter().filter(|(terminal, _)| expected.iter().any(|it| it == terminal));
    let insertions = insertions.map(|&(_, inserted)| Edit { removed: gap.clone(), inserted });
    let others = [(&token, &[][..]), (&token, NAME), (&statement, &[]), (&statement, BLOCK)];
    let others = others.into_iter().filter(|(removed, _)| !removed.is_empty());
    let edits =
        insertions.chain(others.map(|(removed, inserted)| Edit { removed: removed.clone(), inserted }));

    // 2. Try each, and see how far the parser then gets, counted in the tokens as they are now.
    let far_enough = tokens.len().min(statement.end + CONVINCING);
    let mut best: Option<(usize, Edit)> = None;
    for edit in edits {
        let (before, after) = (&tokens[..edit.removed.start], &tokens[edit.removed.end..far_enough]);
        let inserted = edit.located(tokens);
        let reached = match stops_at(&mut before.iter().chain(&inserted).chain(after)) {
            None => far_enough,
            Some(stop) if stop < before.len() + inserted.len() => continue,
            Some(stop) => edit.removed.end + (stop - before.len() - inserted.len()),
        };
        if best.as_ref().is_none_or(|&(furthest, _)| reached > furthest) {
            best = Some((reached, edit));
        }
        if reached == far_enough {
            break;
        }
    }

    // 3. Make the best.
    let (_, edit) = best?;
    let inserted = edit.located(tokens);
    tokens.splice(edit.removed.clone(), inserted);
    Some(edit.removed.start + edit.inserted.len())
}

impl Edit {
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
