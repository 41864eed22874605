//! A Pratt parser for Kaleidoscope, with a method for each rule of the grammar in `docs/kaleidoscope.md`.
//! It reads an item at a time. A mistake costs the rest of its item: parsing goes on at the next `;`, `def`
//! or `extern`.

use smol_str::SmolStr;

use super::NESTING_LIMIT;
use super::ast::{Binary, Body, Expr, ExprId, Fixity, Item, Loop, Prototype, Tree, VariableId};
use super::lexer::{Token, tokens};
use super::mistake::Mistake;
use super::operators::{DEFAULT_PRECEDENCE, Operators, PRECEDENCES, function_name};
use crate::anf::Span;
use crate::front::Name;
use crate::front::limits::LONGEST_NAME;
use crate::with_room_to_recurse;

type Parse<T> = Result<T, Box<Mistake>>;

pub struct Parsed {
    /// Its names are not resolved yet.
    pub item: Parse<Item>,
    /// The function that it declares, if that much could be read.
    pub function: Option<SmolStr>,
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
    function: Option<SmolStr>,
    tree: Tree,
    depth: u32,
}

impl<'a> Parser<'a> {
    /// Reads `text` from byte `start`, where `operators` are known.
    pub fn new(text: &'a str, start: usize, operators: Operators) -> Parser<'a> {
        let tokens = tokens(text, start);
        Parser { text, tokens, next: 0, operators, function: None, tree: Tree::default(), depth: 0 }
    }

    /// `None` at the end of the text.
    pub fn item(&mut self) -> Option<Parsed> {
        while self.eat(Token::Semicolon) {}
        self.tree = Tree::default();
        let start = self.span();
        let item = match self.peek() {
            Token::EndOfFile => return None,
            Token::Def => self.def(),
            Token::Extern => self.prototype().map(Item::Extern),
            _ => self.body().map(Item::Expression),
        };
        while item.is_err() && !self.peek().ends_item() {
            self.take();
        }
        Some(Parsed { item, function: self.function.take(), start })
    }

    fn def(&mut self) -> Parse<Item> {
        let prototype = self.prototype()?;
        self.tree.variables.alloc_many(prototype.params.iter().cloned());
        Ok(Item::Def(prototype, self.body()?))
    }

    /// With the `def` or `extern` before it.
    fn prototype(&mut self) -> Parse<Prototype> {
        let is_extern = self.peek() == Token::Extern;
        self.take();
        let start = self.span();
        let (name, fixity) = self.function_name(is_extern)?;
        let paren = self.expect(Token::OpenParen, None)?;
        let mut params = Vec::new();
        while self.peek() == Token::Name {
            params.push(self.name()?);
        }
        if self.peek() == Token::Comma {
            return Err(Mistake::CommaInPrototype { at: self.span() }.into());
        }
        self.expect(Token::CloseParen, Some(paren))?;
        let prototype = Prototype { name, fixity, params, span: self.since(start) };
        match (fixity, prototype.params.len()) {
            (Fixity::Binary(symbol, _), _) if Binary::spelled(symbol).is_some() => {
                return Err(Mistake::BuiltInOperator { symbol, at: prototype.name.span }.into());
            }
            (Fixity::Named, _) | (Fixity::Unary(_), 1) | (Fixity::Binary(..), 2) => {}
            _ => return Err(Mistake::OperandCount(prototype).into()),
        }
        self.operators.learn(fixity);
        Ok(prototype)
    }

    fn function_name(&mut self, is_extern: bool) -> Parse<(Name, Fixity)> {
        let keyword = self.span();
        let operands = match self.peek() {
            Token::Unary => 1,
            Token::Binary => 2,
            _ => {
                let name = self.name()?;
                self.function = Some(name.text.clone());
                return Ok((name, Fixity::Named));
            }
        };
        self.take();
        let Token::Operator(symbol) = self.peek() else {
            return Err(self.missing(Token::Operator('?'), Some(keyword)));
        };
        let name = Name { text: function_name(symbol, operands), span: keyword.to(self.take()) };
        self.function = Some(name.text.clone());
        if operands == 1 {
            return Ok((name, Fixity::Unary(symbol)));
        }
        let kept = self.operators.declared_precedence(symbol).filter(|_| is_extern);
        Ok((name, Fixity::Binary(symbol, self.precedence(kept.unwrap_or(DEFAULT_PRECEDENCE))?)))
    }

    fn precedence(&mut self, if_left_out: u8) -> Parse<u8> {
        if self.peek() != Token::Number {
            return Ok(if_left_out);
        }
        let (at, number) = (self.span(), self.number()?);
        // The number is truncated, but 100.5 is out of range all the same.
        let range = f64::from(*PRECEDENCES.start())..=f64::from(*PRECEDENCES.end());
        if range.contains(&number) { Ok(number as u8) } else { Err(Mistake::BadPrecedence { at }.into()) }
    }

    fn body(&mut self) -> Parse<Body> {
        Ok(Body { root: self.expr()?, tree: std::mem::take(&mut self.tree) })
    }

    /// An expression that more of its item must follow, so an operator after it cannot start another.
    fn enclosed_expr(&mut self) -> Parse<ExprId> {
        let expr = self.expr()?;
        let Token::Operator(symbol) = self.peek() else { return Ok(expr) };
        let name = Name { text: function_name(symbol, 2), span: self.span() };
        Err(Mistake::UnknownFunction { name, similar: None }.into())
    }

    fn expr(&mut self) -> Parse<ExprId> {
        self.operators_above(0)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn operators_above(&mut self, floor: u8) -> Parse<ExprId> {
        let start = self.span();
        let mut left = self.operand()?;
        while let Some((symbol, precedence)) = self.binary_operator()
            && precedence > floor
        {
            let at = self.take();
            let right = self.operators_above(precedence)?;
            let expr = match Binary::spelled(symbol) {
                Some(operator) => Expr::Binary(operator, left, right),
                None if symbol == '=' && self.operators.equals_assigns => {
                    Expr::Assign { target: left, value: right }
                }
                None => operator_call(symbol, at, vec![left, right]),
            };
            left = self.node(expr, start);
        }
        Ok(left)
    }

    /// A symbol that is only unary starts the next item. One that is not known at all is read as binary,
    /// which is what its author most likely meant, and is reported with the other unknown names.
    fn binary_operator(&self) -> Option<(char, u8)> {
        let Token::Operator(symbol) = self.peek() else { return None };
        let if_unknown = (!self.operators.is_unary(symbol)).then_some(DEFAULT_PRECEDENCE);
        Some((symbol, self.operators.precedence(symbol).or(if_unknown)?))
    }

    /// Every cycle of the grammar passes through here, so this is where depth is counted.
    fn operand(&mut self) -> Parse<ExprId> {
        let start = self.span();
        if self.depth == NESTING_LIMIT {
            return Err(Mistake::TooDeep { at: start }.into());
        }
        self.depth += 1;
        let operand = with_room_to_recurse(|| {
            let expr = match self.peek() {
                Token::OpenParen => return self.parenthesised(),
                Token::Operator(symbol) => operator_call(symbol, self.take(), vec![self.operand()?]),
                Token::Number => Expr::Number(self.number()?),
                Token::Name => self.variable_or_call()?,
                Token::If => self.if_then_else()?,
                Token::For => self.for_in()?,
                Token::Var => self.var_in()?,
                _ => return Err(self.missing(Token::Number, None)),
            };
            Ok(self.node(expr, start))
        });
        self.depth -= 1;
        operand
    }

    fn parenthesised(&mut self) -> Parse<ExprId> {
        let paren = self.take();
        let inside = self.enclosed_expr()?;
        self.expect(Token::CloseParen, Some(paren))?;
        Ok(inside)
    }

    fn variable_or_call(&mut self) -> Parse<Expr> {
        let name = self.name()?;
        if self.peek() != Token::OpenParen {
            return Ok(Expr::Variable(name.text));
        }
        let paren = self.take();
        let args =
            if self.peek() == Token::CloseParen { Vec::new() } else { self.separated(Self::enclosed_expr)? };
        self.expect(Token::CloseParen, Some(paren))?;
        Ok(Expr::Call { callee: name, args })
    }

    fn if_then_else(&mut self) -> Parse<Expr> {
        let keyword = self.take();
        Ok(Expr::If {
            condition: self.enclosed_expr()?,
            then: self.after(Token::Then, keyword)?.enclosed_expr()?,
            otherwise: self.after(Token::Else, keyword)?.expr()?,
        })
    }

    fn for_in(&mut self) -> Parse<Expr> {
        let keyword = self.take();
        Ok(Expr::For(Loop {
            variable: self.variable()?,
            start: self.after(Token::EQUALS, keyword)?.enclosed_expr()?,
            condition: self.after(Token::Comma, keyword)?.enclosed_expr()?,
            step: self.optional_expr_after(Token::Comma)?,
            body: self.after(Token::In, keyword)?.expr()?,
        }))
    }

    fn var_in(&mut self) -> Parse<Expr> {
        let keyword = self.take();
        Ok(Expr::Var {
            bindings: self
                .separated(|this| Ok((this.variable()?, this.optional_expr_after(Token::EQUALS)?)))?,
            body: self.after(Token::In, keyword)?.expr()?,
        })
    }

    fn after(&mut self, separator: Token, opener: Span) -> Parse<&mut Self> {
        self.expect(separator, Some(opener))?;
        Ok(self)
    }

    fn optional_expr_after(&mut self, separator: Token) -> Parse<Option<ExprId>> {
        self.eat(separator).then(|| self.enclosed_expr()).transpose()
    }

    /// One or more, with commas between them.
    fn separated<T>(&mut self, element: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(Token::Comma) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    fn variable(&mut self) -> Parse<VariableId> {
        let name = self.name()?;
        Ok(self.tree.variables.alloc(name))
    }

    fn name(&mut self) -> Parse<Name> {
        let at = self.expect(Token::Name, None)?;
        if at.range().len() > LONGEST_NAME {
            Err(Mistake::LongName { at }.into())
        } else {
            Ok(self.spelling(at))
        }
    }

    fn number(&mut self) -> Parse<f64> {
        let span = self.take();
        self.text[span.range()].parse().map_err(|_| Mistake::MalformedNumber { at: span }.into())
    }

    /// Adds `expr`, which runs from `start` to the last token taken.
    fn node(&mut self, expr: Expr, start: Span) -> ExprId {
        let id = self.tree.exprs.alloc(expr);
        self.tree.spans.insert(id, self.since(start));
        id
    }

    fn peek(&self) -> Token {
        self.tokens[self.next].0
    }

    fn span(&self) -> Span {
        self.tokens[self.next].1
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next - 1].1)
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

    /// Takes `wanted`, which continues what `opener` began.
    fn expect(&mut self, wanted: Token, opener: Option<Span>) -> Parse<Span> {
        if self.peek() == wanted { Ok(self.take()) } else { Err(self.missing(wanted, opener)) }
    }

    fn missing(&self, wanted: Token, opener: Option<Span>) -> Box<Mistake> {
        let (found, spelling) = (self.peek(), self.spelling(self.span()));
        Box::new(match found {
            Token::Stray => Mistake::Stray(spelling),
            _ => {
                Mistake::Expected { wanted, found, spelling, opener: opener.map(|span| self.spelling(span)) }
            }
        })
    }
}

fn operator_call(symbol: char, span: Span, args: Vec<ExprId>) -> Expr {
    Expr::Call { callee: Name { text: function_name(symbol, args.len()), span }, args }
}
