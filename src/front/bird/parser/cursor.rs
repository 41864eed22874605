//! The parser's place in the tokens, and error recovery: how it gets going again after a mistake.
//!
//! A missing token is reported and then taken as read. As in yacc, nothing more is reported until a few
//! tokens have fitted, so that one slip makes one message.

use crate::anf::Span;
use crate::front::bird::ast::Name;
use crate::front::bird::lexer::{Token, tokens};
use crate::front::bird::mistake::Mistake;

const TOKENS_TO_RECOVER: u32 = 3;
/// A text with more syntax errors than this is not a Bird program, and the rest of it is not read.
const MOST_MISTAKES: usize = 100;

pub struct Cursor<'a> {
    text: &'a str,
    tokens: Vec<(Token, Span)>,
    next: usize,
    previous: (Token, Span),
    /// How many more tokens must fit before a mistake is believed.
    recovering: u32,
    /// Where the parser began to guess, if it has in the current `def` or main expression.
    guessing_since: Option<u32>,
    pub errors: SyntaxErrors,
}

#[derive(Default)]
pub struct SyntaxErrors {
    pub mistakes: Vec<Mistake>,
    /// The stretches, in order, where the tree may not be what the author meant.
    pub guessed: Vec<Span>,
    /// Whether one of the mistakes is that the text ends too soon.
    pub ends_early: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, start: usize) -> Cursor<'a> {
        let mut cursor = Cursor {
            text,
            tokens: tokens(text, start),
            next: 0,
            previous: (Token::EndOfFile, Span::default()),
            recovering: 0,
            guessing_since: None,
            errors: SyntaxErrors::default(),
        };
        cursor.pass_unreadable_text();
        cursor
    }

    pub fn peek(&self) -> Token {
        self.tokens[self.next].0
    }

    /// The next token and all that follow it.
    pub fn ahead(&self) -> impl Iterator<Item = Token> {
        self.tokens[self.next..].iter().map(|&(token, _)| token)
    }

    pub fn span(&self) -> Span {
        self.tokens[self.next].1
    }

    pub fn previous(&self) -> Token {
        self.previous.0
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.previous.1.end.max(start.start) }
    }

    pub fn spelling(&self, span: Span) -> Name {
        Name { text: self.text[span.range()].into(), span }
    }

    /// Takes the next token, which fits the grammar.
    pub fn take(&mut self) -> Span {
        self.recovering = self.recovering.saturating_sub(1);
        self.skip();
        self.previous.1
    }

    /// Passes over the next token, which does not.
    pub fn skip(&mut self) {
        self.previous = self.tokens[self.next];
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        self.pass_unreadable_text();
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    /// Takes `wanted`, which continues what `opener` began. Without it, moves to where parsing can go on.
    pub fn expect(&mut self, wanted: Token, opener: Option<Span>) {
        if self.eat(wanted) {
            return;
        }
        self.missing(wanted, opener);
        while self.peek() != wanted && !self.peek().starts_expression() && !self.peek().ends_expression() {
            self.skip();
        }
        self.eat(wanted);
    }

    /// Reports that the next token is not `wanted`.
    pub fn missing(&mut self, wanted: Token, opener: Option<Span>) {
        let opener = opener.map(|span| self.spelling(span));
        let (found, spelling) = (self.peek(), self.spelling(self.span()));
        if self.recovering == 0 {
            self.report(Mistake::Expected { wanted, found, spelling, opener });
        }
        self.start_guessing(self.span());
    }

    pub fn report(&mut self, mistake: Mistake) {
        self.errors.ends_early |= matches!(
            mistake,
            Mistake::OpenComment { .. } | Mistake::Expected { found: Token::EndOfFile, .. }
        );
        self.errors.mistakes.push(mistake);
        if self.errors.mistakes.len() >= MOST_MISTAKES {
            self.give_up();
        }
    }

    /// Reads no further. What has been read may name `def`s that now never will be, so all of it is a guess.
    pub fn give_up(&mut self) {
        self.next = self.tokens.len() - 1;
        self.recovering = u32::MAX;
        self.errors.guessed.clear();
        self.guessing_since = Some(0);
    }

    /// Marks the end of a `def` or of the main expression, after which the parser is sure of its place.
    pub fn end_item(&mut self) {
        if let Some(start) = self.guessing_since.take() {
            self.errors.guessed.push(Span { start, end: self.span().start });
        }
    }

    /// Distrusts the tree from `at` to the end of the item, and the next few tokens.
    pub fn start_guessing(&mut self, at: Span) {
        self.recovering = self.recovering.max(TOKENS_TO_RECOVER);
        self.guessing_since = Some(self.guessing_since.map_or(at.start, |start| start.min(at.start)));
    }

    fn pass_unreadable_text(&mut self) {
        while let (token @ (Token::Stray | Token::OpenComment), at) = self.tokens[self.next] {
            self.next += 1;
            // The stray text may have been meant as part of the token before it, as in `café`.
            let (_, before) = self.previous;
            self.start_guessing(if before.end == at.start { before } else { at });
            let character = self.text[at.range()].chars().next().unwrap_or_default();
            self.report(match token {
                Token::Stray => Mistake::StrayCharacter { character, at },
                _ => Mistake::OpenComment { at },
            });
        }
    }
}
