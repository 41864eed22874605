//! Cuts source text into tokens. It never fails: what is not Bird becomes a token for the parser to report.

use logos::{Filter, Lexer, Logos};

use super::ast::{Binary, Unary};
use crate::anf::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\p{White_Space}+")]
#[logos(extras = Vec<Span>)]
pub enum Token {
    #[regex("[0-9]+")]
    Integer,
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[token("true", |_| true)]
    #[token("false", |_| false)]
    Boolean(bool),

    #[token("after", |_| Unary::After)]
    #[token("before", |_| Unary::Before)]
    #[token("print", |_| Unary::Print)]
    #[token("isint", |_| Unary::IsInt)]
    #[token("isbool", |_| Unary::IsBool)]
    #[token("istuple", |_| Unary::IsTuple)]
    #[token("sleep", |_| Unary::Sleep)]
    #[token("parallel", |_| Unary::Parallel)]
    #[token("receive", |_| Unary::Receive)]
    Builtin(Unary),
    #[token("send")]
    Send,

    #[token("||", |_| Binary::Or)]
    #[token("&&", |_| Binary::And)]
    #[token("<", |_| Binary::Less)]
    #[token(">", |_| Binary::Greater)]
    #[token("=", |_| Binary::Equal)]
    #[token("+", |_| Binary::Add)]
    #[token("-", |_| Binary::Subtract)]
    #[token("*", |_| Binary::Multiply)]
    #[token("/", |_| Binary::Divide)]
    #[token("%", |_| Binary::Remainder)]
    Operator(Binary),

    #[token("def")]
    Def,
    #[token("end")]
    End,
    #[token("let")]
    Let,
    #[token("in")]
    In,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("fun")]
    Fun,

    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token(":")]
    Colon,
    #[token(":=")]
    Assign,
    #[token("->")]
    Arrow,

    /// A comparison that other languages have.
    #[regex("<=|>=|==|!=|<>")]
    ForeignComparison,
    /// A comment that is never closed. The others are skipped.
    #[token("(*", skip_comment)]
    OpenComment,
    /// Characters that begin no token.
    Stray,
    EndOfFile,
}

impl Token {
    pub const EQUALS: Token = Token::Operator(Binary::Equal);
    pub const MINUS: Token = Token::Operator(Binary::Subtract);

    pub fn starts_atom(self) -> bool {
        use Token::*;
        matches!(self, Integer | Name | Boolean(_) | Builtin(_) | Send | OpenParen | OpenBrace)
    }

    pub fn starts_open_form(self) -> bool {
        matches!(self, Token::Let | Token::If | Token::Fun)
    }

    pub fn starts_expression(self) -> bool {
        self.starts_atom() || self.starts_open_form() || self == Token::MINUS
    }

    pub fn ends_expression(self) -> bool {
        use Token::*;
        matches!(
            self,
            CloseParen | CloseBracket | CloseBrace | Comma | In | Then | Else | End | Def | EndOfFile
        )
    }

    /// What a message calls the token when it is missing.
    pub fn description(self) -> &'static str {
        match self {
            Token::Name => "a name",
            Token::End => "`end`",
            Token::In => "`in`",
            Token::Then => "`then`",
            Token::Else => "`else`",
            Token::OpenParen => "`(`",
            Token::CloseParen => "`)`",
            Token::CloseBracket => "`]`",
            Token::CloseBrace => "`}`",
            Token::Comma => "`,`",
            Token::Colon => "`:`",
            Token::Arrow => "`->`",
            Token::EQUALS => "`=`",
            Token::EndOfFile => "the end of the program",
            _ => "an expression",
        }
    }
}

/// The tokens of `text` from byte `start` on. The last is [`Token::EndOfFile`], which stands just after the one before
/// it.
pub fn tokens(text: &str, start: usize) -> Vec<(Token, Span)> {
    let mut tokens: Vec<(Token, Span)> = Vec::new();
    let mut lexer = Token::lexer(text);
    lexer.bump(start);
    for (token, range) in lexer.spanned() {
        let span = Span::from(range);
        match (token, tokens.last_mut()) {
            (Err(()), Some((Token::Stray, run))) if run.end == span.start => run.end = span.end,
            (token, _) => tokens.push((token.unwrap_or(Token::Stray), span)),
        }
    }
    let end = tokens.last().map_or(start as u32, |(_, span)| span.end);
    tokens.push((Token::EndOfFile, Span { start: end, end }));
    tokens
}

/// The outermost comments of `text` that are closed.
pub fn comments(text: &str) -> Vec<Span> {
    let mut lexer = Token::lexer(text);
    lexer.by_ref().for_each(drop);
    lexer.extras
}

fn skip_comment(lexer: &mut Lexer<Token>) -> Filter<()> {
    let (depth, length) = comment_end(lexer.remainder(), 1);
    lexer.bump(length);
    if depth > 0 {
        return Filter::Emit(());
    }
    lexer.extras.push(lexer.span().into());
    Filter::Skip
}

/// Reads `text` from inside so many comments. Gives how many stay open, and how many bytes they take.
pub fn comment_end(text: &str, mut depth: usize) -> (usize, usize) {
    let (text, mut length) = (text.as_bytes(), 0);
    while depth > 0 && length < text.len() {
        (depth, length) = match text[length..] {
            [b'(', b'*', ..] => (depth + 1, length + 2),
            [b'*', b')', ..] => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    (depth, length)
}
