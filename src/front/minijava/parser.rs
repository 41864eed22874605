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
    opens_too_much(&tokens).map_or(Ok(()), refuse_depth)?;
    let mut tree = Tree::default();
    let located = tokens.iter().map(|&(token, span)| (span.range().start, token, span.range().end));
    if let Err(error) = grammar::ProgramParser::new().parse(text, &mut tree, located) {
        let (offset, expected) = match error {
            ParseError::UnrecognizedToken { token: (start, ..), expected } => (start, expected),
            ParseError::UnrecognizedEof { expected, .. } => (text.len(), expected),
            _ => unreachable!("the lexer and the actions never fail, and any token may be the last"),
        };
        let (before, rest) = tokens.split_at(tokens.partition_point(|(_, span)| span.range().start < offset));
        let expected = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
        return Err(Box::new(SyntaxError { text, before, found: rest.first().copied(), expected }.into()));
    }
    too_deep(&tree).map_or(Ok(()), refuse_depth)?;
    Ok(tree)
}

fn refuse_depth(at: Span) -> Result<(), Box<Diagnostic>> {
    let headline = format!("The program nests more than {NESTING_LIMIT} deep.");
    let diagnostic = Diagnostic::new(headline, at, "the limit is reached here");
    Err(Box::new(diagnostic.hint(Some("move a part into a method of its own"))))
}

/// The first token inside more brackets and signs than statements and expressions together may nest. The
/// parser's stack would take gigabytes to get to the end of a file of those.
fn opens_too_much(tokens: &[(Token, Span)]) -> Option<Span> {
    let (mut outside, mut depth) = (Vec::new(), 0);
    tokens.iter().find_map(|&(token, at)| {
        depth = match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => {
                outside.push(depth);
                depth + 1
            }
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace => outside.pop().unwrap_or(0),
            Token::Not | Token::Minus | Token::Plus => depth + 1,
            _ => outside.last().map_or(0, |depth| depth + 1),
        };
        (depth > 3 * NESTING_LIMIT).then_some(at)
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
