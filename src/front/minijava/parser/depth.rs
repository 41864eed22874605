//! Keeps the nesting of a program within the limit. Nothing here is needed to understand the parser.
//!
//! The generated parser has its stack on the heap, and does not overflow. But the stages after it recurse.

use la_arena::ArenaMap;

use crate::anf::Span;
use crate::front::Diagnostic;
use crate::front::limits::NESTING_LIMIT;
use crate::front::minijava::ast::{ExprId, StmtId, Tree};
use crate::front::minijava::lexer::{self, Token};

/// Drops the tokens from the first that is sure to nest too deeply, and gives the error for that.
pub fn cut_where_too_deep(tokens: &mut Vec<(Token, Span)>) -> Option<Diagnostic> {
    let position = opens_too_much(tokens)?;
    let error = refuse_depth(tokens[position].1);
    tokens.truncate(position);
    Some(*error)
}

pub fn check(tree: &Tree) -> Result<(), Box<Diagnostic>> {
    too_deep(tree).map(refuse_depth).map_or(Ok(()), Err)
}

fn refuse_depth(at: Span) -> Box<Diagnostic> {
    let headline = format!("the program nests more than {NESTING_LIMIT} deep");
    let diagnostic = Diagnostic::new(headline, at, "the limit is reached here");
    Box::new(diagnostic.hint(Some("move a part into a method of its own")))
}

/// The position of the first token that is inside more than statements and expressions together may nest. The
/// parser's stack would take gigabytes to get to the end of a file of those. After a syntax error the count may
/// be a little off, which [`check`] makes up for.
fn opens_too_much(tokens: &[(Token, Span)]) -> Option<usize> {
    use Token::*;
    use lexer::Word::{Else, If, Return, While};
    // A few brackets, such as a class's, are no level of either.
    const MOST_OPEN: usize = 2 * NESTING_LIMIT as usize + 10;
    const SIGNS: &[Token] = &[Not, Minus, Plus];
    let close =
        |open: &mut Vec<Token>, kinds: &[Token]| while open.pop_if(|it| kinds.contains(it)).is_some() {};
    let (mut open, mut is_after_operand) = (Vec::new(), false);
    tokens.iter().position(|&(token, _)| {
        match token {
            Minus | Plus if is_after_operand => close(&mut open, SIGNS),
            Not | Minus | Plus | OpenParen | OpenBracket | OpenBrace | Word(If | While) => open.push(token),
            // It takes the place of its `if`.
            Word(Else) => open.last_mut().into_iter().for_each(|last| *last = token),
            Word(_) | Digits | Text(_) | Dot | BuiltinDot => {}
            _ => close(&mut open, SIGNS),
        }
        if matches!(token, CloseParen | CloseBracket | CloseBrace) {
            open.pop();
        }
        if matches!(token, Semicolon | CloseBrace) {
            close(&mut open, &[Word(While), Word(Else)]);
        }
        is_after_operand =
            token != Word(Return) && matches!(token, Word(_) | Digits | Text(_) | CloseParen | CloseBracket);
        open.len() > MOST_OPEN
    })
}

/// The first node with too many levels below it.
fn too_deep(tree: &Tree) -> Option<Span> {
    let mut exprs = ArenaMap::<ExprId, u32>::with_capacity(tree.exprs.len());
    for (id, expr) in tree.exprs.iter() {
        let height = 1 + expr.kind.operands().iter().map(|&operand| exprs[operand]).max().unwrap_or(0);
        if height > NESTING_LIMIT {
            return Some(expr.at);
        }
        exprs.insert(id, height);
    }
    let mut stmts = ArenaMap::<StmtId, u32>::with_capacity(tree.stmts.len());
    for (id, stmt) in tree.stmts.iter() {
        let height = 1 + stmt.kind.nested().iter().map(|&nested| stmts[nested]).max().unwrap_or(0);
        if height > NESTING_LIMIT {
            return Some(stmt.at);
        }
        stmts.insert(id, height);
    }
    None
}
