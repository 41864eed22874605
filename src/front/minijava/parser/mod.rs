//! Runs the LR(1) parser that the build generates from `grammar.lalrpop`. That parser stops at the first syntax
//! error. Then `repair` mends the tokens there, and they are parsed again, until there is a tree.

mod depth;
mod repair;
mod syntax_error;

use lalrpop_util::{ParseError, lalrpop_mod};

use super::ast::Tree;
use super::lexer::{self, Token};
use crate::anf::Span;
use crate::front::Diagnostic;
use syntax_error::SyntaxError;

lalrpop_mod!(
    #[allow(clippy::all, unused_imports)]
    grammar,
    "/front/minijava/grammar.rs"
);

/// As in yacc, an error is reported only if this many tokens have fitted since the last, so that one slip makes one
/// message.
const TOKENS_TO_RECOVER: usize = 3;
/// A text with more syntax errors than this is not a MiniJava+ program, and the rest of it is not read.
const MOST_REPAIRS: usize = 100;
/// Each repair reads the text again, several times. Repairs stop once they have covered this many tokens.
const MOST_REREAD: usize = 2_000_000;

/// The tree of `text`, and its syntax errors. If they are beyond repair, the tree has the classes before them.
pub fn parse(text: &str) -> (Tree, Vec<Diagnostic>) {
    let mut tokens = lexer::tokens(text);
    let too_deep = depth::cut_where_too_deep(&mut tokens);
    let mut errors = Vec::new();
    let (mut repairs, mut reread, mut believed_from) = (0, 0, 0);
    let tree = loop {
        let (tree, stop) = attempt(text, tokens.iter());
        let Some(Stop { position, expected }) = stop else { break tree };
        if position == tokens.len() && too_deep.is_some() {
            errors.extend(too_deep);
            break tree;
        }
        if position >= believed_from {
            let (before, found) = (&tokens[..position], tokens.get(position).copied());
            let expected = expected.iter().map(String::as_str).collect();
            errors.push(SyntaxError { text, before, found, expected }.into());
        }
        (repairs, reread) = (repairs + 1, reread + tokens.len());
        if repairs == MOST_REPAIRS || reread > MOST_REREAD {
            break tree;
        }
        let stops_at =
            |trial: &mut dyn Iterator<Item = &(Token, Span)>| attempt(text, trial).1.map(|it| it.position);
        match repair::repair(&mut tokens, position, &expected, stops_at) {
            Some(end) => believed_from = end + TOKENS_TO_RECOVER,
            None => break tree,
        }
    };
    match depth::check(&tree) {
        Ok(()) => (tree, errors),
        Err(error) if errors.is_empty() => (Tree::default(), vec![*error]),
        Err(_) => (Tree::default(), errors),
    }
}

/// Where the parser could not go on.
struct Stop {
    /// Of the token that it could not take. At the end of the text, the number of tokens.
    position: usize,
    /// The tokens that it could have taken, as the grammar spells them.
    expected: Vec<String>,
}

fn attempt<'a>(text: &str, tokens: impl Iterator<Item = &'a (Token, Span)>) -> (Tree, Option<Stop>) {
    let (mut tree, mut taken) = (Tree::default(), 0);
    let located =
        tokens.inspect(|_| taken += 1).map(|&(token, span)| (span.range().start, token, span.range().end));
    let (position, expected) = match grammar::ProgramParser::new().parse(text, &mut tree, located) {
        Ok(()) => return (tree, None),
        // An LR(1) parser looks just one token ahead.
        Err(ParseError::UnrecognizedToken { expected, .. }) => (taken - 1, expected),
        Err(ParseError::UnrecognizedEof { expected, .. }) => (taken, expected),
        Err(_) => unreachable!("the lexer and the actions never fail, and any token may be the last"),
    };
    let expected = expected.iter().map(|terminal| terminal.trim_matches('"').into()).collect();
    (tree, Some(Stop { position, expected }))
}
