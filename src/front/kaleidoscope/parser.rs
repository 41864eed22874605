//! A recursive-descent parser for Kaleidoscope, with a method for each rule of the grammar in `docs/kaleidoscope.md`.
//! Operators are read by precedence climbing, also known as Pratt parsing.
//!
//! It reads an item at a time, and recovers from an error in panic mode. At a mistake it acts as if the text ended
//! there, so every rule that is under way finishes with what it has. It then skips to the next `;`, `def` or `extern`.

use super::ast::{Binary, Body, Expr, ExprId, Fixity, Item, Loop, Prototype, Tree, VariableId};
use super::lexer::{Token, tokens};
use super::mistake::Mistake;
use super::operators::{DEFAULT_PRECEDENCE, Operators, PRECEDENCES, function_name};
use crate::anf::Span;
use crate::front::Name;
use crate::front::depth::Recursive;
use crate::front::limits::LONGEST_NAME;

pub struct Parsed {
    /// Its names are not resolved yet. After a mistake, a name may be empty and an expression [`Expr::Missing`].
    pub item: Item,
    pub mistake: Option<Mistake>,
    /// Its first token.
    pub start: Span,
}

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Span)>,
    next: usize,
    /// Each prototype that is read adds to them.
    pub operators: Operators,
    /// Of the item being read.
    tree: Tree,
    mistake: Option<Mistake>,
    depth: u32,
}

impl Recursive for Parser<'_> {
    fn depth(&mut self) -> &mut u32 {
        &mut self.depth
    }
}

impl<'a> Parser<'a> {
    /// Reads `text` from byte `start`, where `operators` are known.
    pub fn new(text: &'a str, start: usize, operators: Operators) -> Parser<'a> {
        let tokens = tokens(text, start);
        Parser { text, tokens, next: 0, operators, tree: Tree::default(), mistake: None, depth: 0 }
    }

    /// `None` at the end of the text.
    pub fn item(&mut self) -> Option<Parsed> {
        while self.eat(Token::Semicolon) {}
        let start = self.span();
        let item = match self.peek() {
            Token::EndOfFile => return None,
            Token::Def => self.def(),
            Token::Extern => Item::Extern(self.prototype()),
            _ => Item::Expression(self.body()),
        };
        let mistake = self.mistake.take();
        while mistake.is_some() && !self.peek().ends_item() {
            self.take();
        }
        Some(Parsed { item, mistake, start })
    }

    fn def(&mut self) -> Item {
        let prototype = self.prototype();
        self.tree.variables.alloc_many(prototype.params.iter().cloned());
        Item::Def(prototype, self.body())
    }

    /// With the `def` or `extern` before it.
    fn prototype(&mut self) -> Prototype {
        let is_extern = self.peek() == Token::Extern;
        self.take();
        let start = self.span();
        let (name, fixity) = self.function_name(is_extern);
        let paren = self.expect(Token::OpenParen, None);
        let mut params = Vec::new();
        while self.peek() == Token::Name {
            params.push(self.name());
        }
        if self.peek() == Token::Comma {
            self.fail(Mistake::CommaInPrototype { at: self.span() });
        }
        self.expect(Token::CloseParen, Some(paren));
        let prototype = Prototype { name, fixity, params, span: self.since(start) };
        match (fixity, prototype.params.len()) {
            _ if self.mistake.is_some() => {}
            (Fixity::Binary(symbol, _), _) if Binary::spelled(symbol).is_some() => {
                self.fail(Mistake::BuiltInOperator { symbol, at: prototype.name.span });
            }
            (Fixity::Named, _) | (Fixity::Unary(_), 1) | (Fixity::Binary(..), 2) => {
                self.operators.learn(fixity)
            }
            _ => self.fail(Mistake::OperandCount(prototype.clone())),
        }
        prototype
    }

    fn function_name(&mut self, is_extern: bool) -> (Name, Fixity) {
        let keyword = self.span();
        let operands = match self.peek() {
            Token::Unary => 1,
            Token::Binary => 2,
            _ => return (self.name(), Fixity::Named),
        };
        self.take();
        let Token::Operator(symbol) = self.peek() else {
            self.missing(Token::Operator('?'), Some(keyword));
            return (self.name(), Fixity::Named);
        };
        let name = Name { text: function_name(symbol, operands), span: keyword.to(self.take()) };
        if operands == 1 {
            return (name, Fixity::Unary(symbol));
        }
        let kept = self.operators.declared_precedence(symbol).filter(|_| is_extern);
        (name, Fixity::Binary(symbol, self.precedence(kept.unwrap_or(DEFAULT_PRECEDENCE))))
    }

    fn precedence(&mut self, if_left_out: u8) -> u8 {
        if self.peek() != Token::Number {
            return if_left_out;
        }
        let (at, number) = (self.span(), self.number());
        // The number is truncated, but 100.5 is out of range all the same.
        if !(f64::from(*PRECEDENCES.start())..=f64::from(*PRECEDENCES.end())).contains(&number) {
            self.fail(Mistake::BadPrecedence { at });
        }
        number as u8
    }

    fn body(&mut self) -> Body {
        Body { root: self.expr(), tree: std::mem::take(&mut self.tree) }
    }

    /// An expression that more of its item must follow, so an operator after it cannot start another.
    fn enclosed_expr(&mut self) -> ExprId {
        let expr = self.expr();
        if let Token::Operator(symbol) = self.peek() {
            let name = Name { text: function_name(symbol, 2), span: self.span() };
            self.fail(Mistake::UnknownFunction { name, similar: None });
        }
        expr
    }

    fn expr(&mut self) -> ExprId {
        self.operators_above(0)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn operators_above(&mut self, floor: u8) -> ExprId {
        let start = self.span();
        let mut left = self.operand();
        while let Some((symbol, precedence)) = self.binary_operator()
            && precedence > floor
        {
            let at = self.take();
            let right = self.operators_above(precedence);
            let expr = match Binary::spelled(symbol) {
                Some(operator) => Expr::Binary(operator, left, right),
                None if symbol == '=' && self.operators.equals_assigns => {
                    Expr::Assign { target: left, value: right }
                }
                None => operator_call(symbol, at, vec![left, right]),
            };
            left = self.node(expr, start);
        }
        left
    }

    /// A symbol that is only unary starts the next item. One that is not known at all is read as binary,
    /// which is what its author most likely meant, and is reported with the other unknown names.
    fn binary_operator(&self) -> Option<(char, u8)> {
        let Token::Operator(symbol) = self.peek() else { return None };
        let if_unknown = (!self.operators.is_unary(symbol)).then_some(DEFAULT_PRECEDENCE);
        Some((symbol, self.operators.precedence(symbol).or(if_unknown)?))
    }

    /// Every cycle of the grammar passes through here.
    fn operand(&mut self) -> ExprId {
        let start = self.span();
        let operand = self.descend(|parser| {
            let expr = match parser.peek() {
                Token::OpenParen => return parser.parenthesised(),
                Token::Operator(symbol) => operator_call(symbol, parser.take(), vec![parser.operand()]),
                Token::Number => Expr::Number(parser.number()),
                Token::Name => parser.variable_or_call(),
                Token::If => parser.if_then_else(),
                Token::For => parser.for_in(),
                Token::Var => parser.var_in(),
                _ => {
                    parser.missing(Token::Number, None);
                    Expr::Missing
                }
            };
            parser.node(expr, start)
        });
        operand.unwrap_or_else(|| {
            self.fail(Mistake::TooDeep { at: start });
            self.node(Expr::Missing, start)
        })
    }

    fn parenthesised(&mut self) -> ExprId {
        let paren = self.take();
        let inside = self.enclosed_expr();
        self.expect(Token::CloseParen, Some(paren));
        inside
    }

    fn variable_or_call(&mut self) -> Expr {
        let name = self.name();
        if self.peek() != Token::OpenParen {
            return Expr::Variable(name.text);
        }
        let paren = self.take();
        let args =
            if self.peek() == Token::CloseParen { Vec::new() } else { self.separated(Self::enclosed_expr) };
        self.expect(Token::CloseParen, Some(paren));
        Expr::Call { callee: name, args }
    }

    fn if_then_else(&mut self) -> Expr {
        let keyword = self.take();
        Expr::If {
            condition: self.enclosed_expr(),
            then: self.after(Token::Then, keyword).enclosed_expr(),
            otherwise: self.after(Token::Else, keyword).expr(),
        }
    }

    fn for_in(&mut self) -> Expr {
        let keyword = self.take();
        Expr::For(Loop {
            variable: self.variable(),
            start: self.after(Token::EQUALS, keyword).enclosed_expr(),
            condition: self.after(Token::Comma, keyword).enclosed_expr(),
            step: self.optional_expr_after(Token::Comma),
            body: self.after(Token::In, keyword).expr(),
        })
    }

    fn var_in(&mut self) -> Expr {
        let keyword = self.take();
        Expr::Var {
            bindings: self.separated(|parser| (parser.variable(), parser.optional_expr_after(Token::EQUALS))),
            body: self.after(Token::In, keyword).expr(),
        }
    }

    fn after(&mut self, separator: Token, opener: Span) -> &mut Self {
        self.expect(separator, Some(opener));
        self
    }

    fn optional_expr_after(&mut self, separator: Token) -> Option<ExprId> {
        self.eat(separator).then(|| self.enclosed_expr())
    }

    /// One or more, with commas between them.
    fn separated<T>(&mut self, element: fn(&mut Self) -> T) -> Vec<T> {
        let mut elements = vec![element(self)];
        while self.eat(Token::Comma) {
            elements.push(element(self));
        }
        elements
    }

    fn variable(&mut self) -> VariableId {
        let name = self.name();
        self.tree.variables.alloc(name)
    }

    fn name(&mut self) -> Name {
        let at = self.expect(Token::Name, None);
        if at.range().len() > LONGEST_NAME {
            self.fail(Mistake::LongName { at });
        }
        self.spelling(if self.mistake.is_some() { Span { end: at.start, ..at } } else { at })
    }

    fn number(&mut self) -> f64 {
        let at = self.take();
        self.text[at.range()].parse().unwrap_or_else(|_| {
            self.fail(Mistake::MalformedNumber { at });
            f64::NAN
        })
    }

    /// Adds `expr`, which runs from `start` to the last token taken.
    fn node(&mut self, expr: Expr, start: Span) -> ExprId {
        let id = self.tree.exprs.alloc(expr);
        self.tree.spans.insert(id, self.since(start));
        id
    }

    fn peek(&self) -> Token {
        if self.mistake.is_some() { Token::EndOfFile } else { self.tokens[self.next].0 }
    }

    fn span(&self) -> Span {
        self.tokens[self.next].1
    }

    fn since(&self, start: Span) -> Span {
        let end = self.tokens[..self.next].last().map_or(0, |(_, span)| span.end);
        Span { start: start.start, end: end.max(start.start) }
    }

    fn spelling(&self, span: Span) -> Name {
        Name { text: self.text[span.range()].into(), span }
    }

    /// The next token must not be the end of the file.
    fn take(&mut self) -> Span {
        self.next += 1;
        self.tokens[self.next - 1].1
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    /// Takes `wanted`, which continues what `opener` began. Gives the place where it is, or should be.
    fn expect(&mut self, wanted: Token, opener: Option<Span>) -> Span {
        let at = self.span();
        if !self.eat(wanted) {
            self.missing(wanted, opener);
        }
        at
    }

    fn missing(&mut self, wanted: Token, opener: Option<Span>) {
        if self.mistake.is_some() {
            return;
        }
        let (found, spelling) = (self.peek(), self.spelling(self.span()));
        let opener = opener.map(|span| self.spelling(span));
        self.fail(match found {
            Token::Stray => Mistake::Stray(spelling),
            _ => Mistake::Expected { wanted, found, spelling, opener },
        });
    }

    /// Only an item's first mistake counts.
    fn fail(&mut self, mistake: Mistake) {
        self.mistake.get_or_insert(mistake);
    }
}

fn operator_call(symbol: char, span: Span, args: Vec<ExprId>) -> Expr {
    Expr::Call { callee: Name { text: function_name(symbol, args.len()), span }, args }
}
