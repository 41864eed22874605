//! Whether an entry of the REPL is sure to go on after a line.

use super::lexer::{Token, tokens};
use crate::front::awaited::{Awaited, Nesting};

/// A test that is to be given each line of one entry in turn. A blank line ends nothing that was going on.
pub fn midway_test() -> impl FnMut(&str) -> bool {
    let mut awaited = Awaited::default();
    move |line| {
        let mut last = None;
        for (token, _) in tokens(line, 0).into_iter().filter(|&(token, _)| token != Token::EndOfFile) {
            if token.ends_item() {
                awaited = Awaited::default();
            }
            awaited.pass(token);
            last = Some(token);
        }
        awaited.count() > 0 || !last.is_some_and(Token::can_be_last)
    }
}

impl Nesting for Token {
    fn awaits(self) -> Option<Token> {
        Some(match self {
            Token::If => Token::Then,
            Token::Then => Token::Else,
            Token::For | Token::Var => Token::In,
            Token::OpenParen => Token::CloseParen,
            _ => return None,
        })
    }

    fn is_awaited(self) -> bool {
        matches!(self, Token::Then | Token::Else | Token::In | Token::CloseParen)
    }

    fn can_be_last(self) -> bool {
        !matches!(self, Token::In | Token::Else | Token::Operator(_))
    }
}
