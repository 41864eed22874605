//! Whether an entry of the REPL is sure to go on after a line.

use super::lexer::{Token, comment_end, tokens};
use crate::front::awaited::{Awaited, Nesting};

/// The first `let` that is inside nothing may do without its `in`.
#[derive(PartialEq)]
enum FirstLet {
    NotSeen,
    Open,
    Closed,
}

/// A test that is to be given each line of one entry in turn.
pub fn midway_test() -> impl FnMut(&str) -> bool {
    let (mut awaited, mut open_comments, mut last) = (Awaited::default(), 0, None);

    let mut first_let = FirstLet::NotSeen;
    move |line| {
        let start;
        (open_comments, start) = comment_end(line, open_comments);
        for (token, span) in tokens(line, start) {
            match token {
                Token::EndOfFile => break,
                Token::OpenComment => {
                    (open_comments, _) = comment_end(&line[span.range()]["(*".len()..], 1);
                    break;
                }
                Token::Let if awaited.count() == 0 && first_let == FirstLet::NotSeen => {
                    first_let = FirstLet::Open
                }
                Token::In if awaited.count() == 1 && first_let == FirstLet::Open => {
                    first_let = FirstLet::Closed
                }
                Token::Def if awaited.count() > 0 => awaited.give_up(),
                _ => {}
            }
            awaited.pass(token);
            last = Some(token);
        }
        open_comments > 0
            || awaited.count() > usize::from(first_let == FirstLet::Open)
            || last.is_some_and(|last| !last.can_be_last())
    }
}

impl Nesting for Token {
    fn awaits(self) -> Option<Token> {
        Some(match self {
            Token::Def => Token::End,
            Token::Let => Token::In,
            Token::If => Token::Then,
            Token::Then => Token::Else,
            Token::Fun => Token::Arrow,
            Token::OpenParen => Token::CloseParen,
            Token::OpenBracket => Token::CloseBracket,
            Token::OpenBrace => Token::CloseBrace,
            _ => return None,
        })
    }

    fn is_awaited(self) -> bool {
        use Token::*;
        matches!(self, End | In | Then | Else | Arrow | CloseParen | CloseBracket | CloseBrace)
    }

    fn can_be_last(self) -> bool {
        use Token::*;
        !matches!(self, In | Else | Arrow | Operator(_) | Assign | Dot | Builtin(_) | Send)
    }
}
