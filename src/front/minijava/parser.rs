//! Runs the LR(1) parser that the build generates from `grammar.lalrpop`. It keeps its stack on the heap,
//! so it does not overflow; the stages after it recurse, so the tree that it hands on is within the limit.

use la_arena::ArenaMap;
use lalrpop_util::{ParseError, lalrpop_mod};

use super::NESTING_LIMIT;
use super::ast::{ExprId, StmtId, Tree};
use super::lexer::{self, Token};
use super::syntax_error::SyntaxError;
use crate::anf::Span;
use crate::front::Diagnostic;

lalrpop_mod!(
    #[allow(clippy::all, unused_imports)]
    grammar,
    "/front/minijava/grammar.rs"
);

/// The tree of `text`, or its first syntax error.
pub fn parse(text: &str) -> Result<Tree, Box<Diagnostic>> {
    let tokens = lexer::tokens(text);
    let (readable, unread) = tokens.split_at(opens_too_much(&tokens).unwrap_or(tokens.len()));
    let mut tree = Tree::default();
    let located = readable.iter().map(|&(token, span)| (span.range().start, token, span.range().end));
    if let Err(error) = grammar::ProgramParser::new().parse(text, &mut tree, located) {
        let (offset, expected) = match error {
            ParseError::UnrecognizedToken { token: (start, ..), expected } => (start, expected),
            ParseError::UnrecognizedEof { .. } if !unread.is_empty() => {
                return Err(refuse_depth(unread[0].1));
            }
            ParseError::UnrecognizedEof { expected, .. } => (text.len(), expected),
            _ => unreachable!("the lexer and the actions never fail, and any token may be the last"),
        };
        let (before, rest) = tokens.split_at(tokens.partition_point(|(_, span)| span.range().start < offset));
        let expected = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
        return Err(Box::new(SyntaxError { text, before, found: rest.first().copied(), expected }.into()));
    }
    too_deep(&tree).map(refuse_depth).map_or(Ok(tree), Err)
}

fn refuse_depth(at: Span) -> Box<Diagnostic> {
    let headline = format!("The program nests more than {NESTING_LIMIT} deep.");
    let diagnostic = Diagnostic::new(headline, at, "the limit is reached here");
    Box::new(diagnostic.hint(Some("move a part into a method of its own")))
}

/// The position of the first token that is inside more than statements and expressions together may nest. The
/// parser's stack would take gigabytes to get to the end of a file of those. The count is right only up to a
/// syntax error, but the parser gets no further.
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
