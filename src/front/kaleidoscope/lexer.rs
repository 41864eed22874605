//! Cuts source text into tokens. It never fails: what is not Kaleidoscope becomes a token for the parser
//! to report.

use logos::Logos;

use crate::anf::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\p{White_Space}+")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
pub enum Token {
    /// Perhaps a malformed one.
    #[regex("[0-9.]+")]
    Number,
    #[regex("[A-Za-z][A-Za-z0-9]*")]
    Name,
    #[regex("[[:punct:]--[(),;#.]]", |lexer| lexer.slice().chars().next())]
    Operator(char),

    #[token("def")]
    Def,
    #[token("extern")]
    Extern,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("var")]
    Var,
    #[token("unary")]
    Unary,
    #[token("binary")]
    Binary,

    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,

    /// A character that begins no token.
    Stray,
    EndOfFile,
}

impl Token {
    pub const EQUALS: Token = Token::Operator('=');

    /// Whether no item can go on past it.
    pub fn ends_item(self) -> bool {
        matches!(self, Token::Semicolon | Token::Def | Token::Extern | Token::EndOfFile)
    }

    /// What a message calls the token when it is missing. Any expression is missed as a number.
    pub fn description(self) -> &'static str {
        match self {
            Token::Name => "a name",
            Token::Then => "`then`",
            Token::Else => "`else`",
            Token::In => "`in`",
            Token::OpenParen => "`(`",
            Token::CloseParen => "`)`",
            Token::Comma => "`,`",
            Token::EQUALS => "`=`",
            Token::Operator(_) => "an operator",
            _ => "an expression",
        }
    }
}

/// The tokens of `text` from byte `start` on. The last is [`Token::EndOfFile`], just after the one before it.
pub fn tokens(text: &str, start: usize) -> Vec<(Token, Span)> {
    let mut lexer = Token::lexer(text);
    lexer.bump(start);
    let mut tokens: Vec<(Token, Span)> =
        lexer.spanned().map(|(token, range)| (token.unwrap_or(Token::Stray), range.into())).collect();
    let end = tokens.last().map_or(start as u32, |(_, span)| span.end);
    tokens.push((Token::EndOfFile, Span { start: end, end }));
    tokens
}
