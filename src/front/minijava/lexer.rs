//! Cuts source text into tokens. It never fails: what is not MiniJava+ becomes a token that no rule of
//! the grammar takes, so that it is reported as a syntax error in its turn.

use logos::{Filter, Lexer, Logos};

use crate::anf::Span;
use crate::front::limits::LONGEST_NAME;

const MOST_STRAYS: usize = 1_000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\p{White_Space}+")]
#[logos(extras = Vec<Span>)]
pub enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_]*", word)]
    Word(Word),
    #[regex("[0-9]+")]
    Digits,
    /// A string literal, with what is wrong with it.
    #[token("\"", |lexer| Some(string(lexer).err()))]
    Text(Option<BadString>),

    #[token("||")]
    Or,
    #[token("&&")]
    And,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterOrEqual,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("!")]
    Not,
    #[token("=")]
    Assign,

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
    #[token(";")]
    Semicolon,
    #[token(".")]
    Dot,
    /// The dot of `Integer.parseInt`. One token of lookahead could not tell that call from a method call
    /// on a variable named `Integer`.
    BuiltinDot,

    /// An operator that only full Java has.
    #[regex(r"\+\+|--|[-+*/]=")]
    ForeignOperator,
    /// The good ones are skipped.
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment(BadComment),
    /// A character that begins no token.
    Stray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Name,
    // Names too, though some rule asks for each by its spelling.
    Length,
    Main,
    Out,
    Print,
    Println,

    Boolean,
    Class,
    Else,
    Extends,
    False,
    If,
    Int,
    New,
    Private,
    Public,
    Return,
    Static,
    String,
    System,
    This,
    True,
    Void,
    While,
    /// Reserved by Java, and of no use here.
    Foreign,
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadString {
    Open,
    Escape(char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadComment {
    Open,
    /// Java would read `\u` as the start of a character's code, even here.
    UnicodeEscape,
}

/// The tokens of `text`. They end early if it has so many stray characters that it cannot be a program.
pub fn tokens(text: &str) -> Vec<(Token, Span)> {
    let mut tokens: Vec<(Token, Span)> = Vec::new();
    let mut strays = 0;
    for (token, range) in Token::lexer(text).spanned() {
        if &text[range.clone()] == "parseInt"
            && let [.., (_, before), (dot @ Token::Dot, _)] = &mut tokens[..]
            && &text[before.range()] == "Integer"
        {
            *dot = Token::BuiltinDot;
        }
        tokens.push((token.unwrap_or(Token::Stray), range.into()));
        strays += usize::from(token.is_err());
        if strays == MOST_STRAYS {
            break;
        }
    }
    tokens
}

/// The comments of `text` that are closed.
pub fn comments(text: &str) -> Vec<Span> {
    let mut lexer = Token::lexer(text);
    lexer.by_ref().for_each(drop);
    lexer.extras
}

/// The text that a good string literal stands for.
pub fn unquote(literal: &str) -> String {
    let mut characters = literal[1..literal.len() - 1].chars();
    let next = || match characters.next()? {
        '\\' => escaped(characters.next()?),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}

fn escaped(letter: char) -> Option<char> {
    Some(match letter {
        'b' => '\u{8}',
        't' => '\t',
        'n' => '\n',
        'f' => '\u{C}',
        'r' => '\r',
        '"' | '\'' | '\\' => letter,
        _ => return None,
    })
}

fn word(lexer: &mut Lexer<Token>) -> Word {
    match lexer.slice() {
        "length" => Word::Length,
        "main" => Word::Main,
        "out" => Word::Out,
        "print" => Word::Print,
        "println" => Word::Println,
        "boolean" => Word::Boolean,
        "class" => Word::Class,
        "else" => Word::Else,
        "extends" => Word::Extends,
        "false" => Word::False,
        "if" => Word::If,
        "int" => Word::Int,
        "new" => Word::New,
        "private" => Word::Private,
        "public" => Word::Public,
        "return" => Word::Return,
        "static" => Word::Static,
        "String" => Word::String,
        "System" => Word::System,
        "this" => Word::This,
        "true" => Word::True,
        "void" => Word::Void,
        "while" => Word::While,
        "_" | "abstract" | "assert" | "break" | "byte" | "case" | "catch" | "char" | "const" | "continue"
        | "default" | "do" | "double" | "enum" | "final" | "finally" | "float" | "for" | "goto"
        | "implements" | "import" | "instanceof" | "interface" | "long" | "native" | "null" | "package"
        | "protected" | "short" | "strictfp" | "super" | "switch" | "synchronized" | "throw" | "throws"
        | "transient" | "try" | "volatile" => Word::Foreign,
        name if name.len() > LONGEST_NAME => Word::TooLong,
        _ => Word::Name,
    }
}

fn string(lexer: &mut Lexer<Token>) -> Result<(), BadString> {
    let mut characters = lexer.remainder().chars();
    let mut next = || {
        let character = characters.next().filter(|&next| !is_line_end(next)).ok_or(BadString::Open)?;
        lexer.bump(character.len_utf8());
        Ok(character)
    };
    loop {
        match next()? {
            '"' => return Ok(()),
            '\\' => {
                let letter = next()?;
                escaped(letter).ok_or(BadString::Escape(letter))?;
            }
            _ => {}
        }
    }
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

fn line_comment(lexer: &mut Lexer<Token>) -> Filter<BadComment> {
    let rest = lexer.remainder();
    skip_comment(lexer, rest.find(is_line_end).unwrap_or(rest.len()))
}

fn block_comment(lexer: &mut Lexer<Token>) -> Filter<BadComment> {
    match lexer.remainder().find("*/") {
        Some(end) => skip_comment(lexer, end + 2),
        None => {
            lexer.bump(lexer.remainder().len());
            Filter::Emit(BadComment::Open)
        }
    }
}

fn skip_comment(lexer: &mut Lexer<Token>, length: usize) -> Filter<BadComment> {
    lexer.bump(length);
    lexer.extras.push(lexer.span().into());
    if lexer.slice().contains("\\u") { Filter::Emit(BadComment::UnicodeEscape) } else { Filter::Skip }
}
