//! A Pratt parser for Bird, with a method for each rule of the grammar in `docs/bird.md`.
//! It always yields a tree: where the text is wrong it records a mistake, guesses, and goes on.

mod cursor;

use la_arena::{Arena, ArenaMap};

use super::NESTING_LIMIT;
use super::ast::{Binary, BindingId, Expr, ExprId, Function, FunctionId, Name, Program, Syntax, Unary};
use super::lexer::Token;
use super::mistake::Mistake;
use crate::anf::Span;
use crate::with_room_to_recurse;
use cursor::Cursor;

pub struct Parsed {
    /// Its names are not resolved yet.
    pub program: Program,
    pub mistakes: Vec<Mistake>,
    /// The stretches, in order, where the tree may not be what the author meant.
    pub guesswork: Vec<Span>,
}

pub fn parse(text: &str) -> Parsed {
    let tokens = Cursor::new(text);
    let syntax = match tokens.ahead().take(3).eq([Token::Def, Token::Name, Token::OpenParen]) {
        true => Syntax::Parenthesised,
        false => Syntax::Curried,
    };
    let mut exprs = Arena::new();
    let missing = exprs.alloc(Expr::Missing);
    let program = Program {
        syntax,
        functions: Arena::new(),
        main: missing,
        exprs,
        bindings: Arena::new(),
        spans: ArenaMap::from_iter([(missing, Span::default())]),
        meanings: ArenaMap::new(),
        captures: ArenaMap::new(),
    };
    let mut parser = Parser { tokens, program, missing, depth: 0 };
    parser.program();
    Parsed { program: parser.program, mistakes: parser.tokens.mistakes, guesswork: parser.tokens.guesswork }
}

struct Parser<'a> {
    tokens: Cursor<'a>,
    program: Program,
    /// The one [`Expr::Missing`].
    missing: ExprId,
    depth: u32,
}

impl Parser<'_> {
    fn program(&mut self) {
        while self.tokens.peek() == Token::Def {
            self.def();
        }
        self.program.main = self.expr();
        while self.tokens.peek() != Token::EndOfFile {
            self.tokens.missing(Token::EndOfFile, None);
            match self.tokens.peek() {
                Token::Def => self.def(),
                token if token.starts_expression() => _ = self.expr(),
                _ => self.tokens.skip(),
            }
        }
        self.tokens.end_item();
    }

    fn def(&mut self) {
        let keyword = self.tokens.take();
        let name = self.name();
        let params = match self.program.syntax {
            Syntax::Curried => self.curried_params(Token::EQUALS, keyword),
            Syntax::Parenthesised => self.parenthesised(Self::binding),
        };
        let def = self.function(Some(name), params, keyword);
        if !self.tokens.eat(Token::End) {
            self.tokens.missing(Token::End, Some(keyword));
            if self.tokens.ahead().find(|&token| token == Token::End || token == Token::Def)
                == Some(Token::End)
            {
                while !self.tokens.eat(Token::End) && self.tokens.peek() != Token::EndOfFile {
                    self.tokens.skip();
                }
            }
        }
        self.program.functions[def].span = self.tokens.since(keyword);
        self.tokens.end_item();
    }

    /// One or more names, and then `separator`.
    fn curried_params(&mut self, separator: Token, keyword: Span) -> Vec<BindingId> {
        let mut params = vec![self.binding()];
        while self.tokens.peek() == Token::Name {
            params.push(self.binding());
        }
        let is_complete = self.tokens.peek() == separator;
        self.tokens.expect(separator, Some(keyword));
        if !is_complete {
            // Some of those names may have been meant as the body.
            self.tokens.start_guessing(keyword);
        }
        params
    }

    /// Reads a function's body. The function is numbered first, ahead of any `fun` inside it.
    fn function(&mut self, name: Option<Name>, params: Vec<BindingId>, keyword: Span) -> FunctionId {
        let id = self.program.functions.alloc(Function { name, params, body: self.missing, span: keyword });
        self.program.functions[id].body = self.expr();
        self.program.functions[id].span = self.tokens.since(keyword);
        id
    }

    fn expr(&mut self) -> ExprId {
        self.operators_above(0)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn operators_above(&mut self, floor: u8) -> ExprId {
        let start = self.tokens.span();
        let mut left = self.operand();
        let mut last_comparison = None;
        while let Some(operator) = self.operator_above(floor) {
            let at = self.tokens.take();
            if operator.is_comparison()
                && let Some(first) = last_comparison.replace(at)
            {
                self.tokens.report(Mistake::ChainedComparison { first, second: at });
            }
            let right = self.operators_above(operator.precedence());
            left = self.node(Expr::Binary(operator, left, right), start);
        }
        left
    }

    fn operator_above(&mut self, floor: u8) -> Option<Binary> {
        match self.tokens.peek() {
            Token::Operator(operator) if operator.precedence() > floor => Some(operator),
            Token::ForeignComparison if Binary::Equal.precedence() > floor => {
                self.tokens.report(Mistake::ForeignComparison(self.tokens.spelling(self.tokens.span())));
                Some(Binary::Equal)
            }
            _ => None,
        }
    }

    /// Every cycle of the grammar passes through here, so this is where depth is counted.
    fn operand(&mut self) -> ExprId {
        if self.depth == NESTING_LIMIT {
            if self.tokens.peek() != Token::EndOfFile {
                self.tokens.report(Mistake::TooDeep { at: self.tokens.span() });
                self.tokens.give_up();
            }
            return self.missing;
        }
        self.depth += 1;
        let operand = with_room_to_recurse(|| match self.tokens.peek() {
            Token::MINUS => self.negation(),
            Token::Let => self.let_in(),
            Token::If => self.if_then_else(),
            Token::Fun => self.fun(),
            _ => self.postfix(),
        });
        self.depth -= 1;
        operand
    }

    fn negation(&mut self) -> ExprId {
        let minus = self.tokens.take();
        let operand = self.operand();
        // A negative literal is one node, because the least integer has no positive twin.
        match self.program.exprs[operand] {
            Expr::Integer(number @ 0..) => self.node(Expr::Integer(-number), minus),
            _ => self.node(Expr::Unary(Unary::Negate, operand), minus),
        }
    }

    fn let_in(&mut self) -> ExprId {
        let keyword = self.tokens.take();
        let binding = self.binding();
        let value = self.expr_after(Token::EQUALS, keyword);
        let body = self.expr_after(Token::In, keyword);
        self.node(Expr::Let { binding, value, body }, keyword)
    }

    fn if_then_else(&mut self) -> ExprId {
        let keyword = self.tokens.take();
        let condition = self.expr();
        let then = self.expr_after(Token::Then, keyword);
        let otherwise = self.expr_after(Token::Else, keyword);
        self.node(Expr::If { condition, then, otherwise }, keyword)
    }

    fn fun(&mut self) -> ExprId {
        let keyword = self.tokens.take();
        let params = self.curried_params(Token::Arrow, keyword);
        let function = self.function(None, params, keyword);
        self.node(Expr::Fun(function), keyword)
    }

    fn expr_after(&mut self, separator: Token, opener: Span) -> ExprId {
        self.tokens.expect(separator, Some(opener));
        self.expr()
    }

    fn postfix(&mut self) -> ExprId {
        let start = self.tokens.span();
        let mut expr = self.atom();
        loop {
            expr = match self.tokens.peek() {
                Token::OpenBracket => self.element(expr, start),
                Token::Assign => return self.assignment(expr, start),
                token if token.starts_atom() && self.program.syntax == Syntax::Curried => {
                    self.application(expr, start)
                }
                _ => return expr,
            };
        }
    }

    fn element(&mut self, tuple: ExprId, start: Span) -> ExprId {
        let bracket = self.tokens.take();
        let index = self.expr();
        self.tokens.expect(Token::CloseBracket, Some(bracket));
        let mut element = self.node(Expr::Element { tuple, index, store: None }, start);
        element = self.fields(element, start);
        if self.tokens.peek().starts_atom() && self.program.syntax == Syntax::Curried {
            let (element, argument) = (self.tokens.since(start), self.tokens.span());
            self.tokens.report(Mistake::AppliedElement { element, argument });
        }
        element
    }

    fn fields(&mut self, mut record: ExprId, start: Span) -> ExprId {
        while self.tokens.eat(Token::Dot) {
            let field = self.name();
            record = self.node(Expr::Field { record, field, store: None }, start);
        }
        record
    }

    fn assignment(&mut self, target: ExprId, start: Span) -> ExprId {
        let is_bare = self.tokens.previous() != Token::CloseParen;
        let (target_span, assign) = (self.tokens.since(start), self.tokens.take());
        let value = self.expr();
        match &mut self.program.exprs[target] {
            Expr::Element { store, .. } | Expr::Field { store, .. } if is_bare => *store = Some(value),
            _ => self.tokens.report(Mistake::NotAPlace { target: target_span, assign }),
        }
        self.program.spans.insert(target, self.tokens.since(start));
        target
    }

    /// Gives `callee` one more argument.
    fn application(&mut self, callee: ExprId, start: Span) -> ExprId {
        let argument = self.atom();
        let Expr::Apply { args, .. } = &mut self.program.exprs[callee] else {
            return self.node(Expr::Apply { callee, args: vec![argument] }, start);
        };
        args.push(argument);
        self.program.spans.insert(callee, self.tokens.since(start));
        callee
    }

    fn atom(&mut self) -> ExprId {
        let start = self.tokens.span();
        let atom = match self.tokens.peek() {
            Token::Integer => {
                self.tokens.take();
                // A literal too long for 64 bits is reported later, with the others that are out of range.
                let number = self.tokens.spelling(start).text.parse().unwrap_or(i64::MAX);
                self.node(Expr::Integer(number), start)
            }
            Token::Boolean(truth) => {
                self.tokens.take();
                self.node(Expr::Boolean(truth), start)
            }
            Token::Name => self.name_or_call(),
            Token::Builtin(builtin) => {
                let [operand] = self.builtin_operands();
                self.node(Expr::Unary(builtin, operand), start)
            }
            Token::Send => {
                let [channel, value] = self.builtin_operands();
                self.node(Expr::Send { channel, value }, start)
            }
            Token::OpenParen => match self.bracketed(Token::CloseParen, Self::expr) {
                elements if elements.len() == 1 => elements[0],
                elements => self.node(Expr::Tuple(elements), start),
            },
            Token::OpenBrace => {
                let fields = self.bracketed(Token::CloseBrace, Self::record_field);
                self.node(Expr::Record(fields), start)
            }
            _ => {
                self.tokens.missing(Token::Integer, None);
                self.missing
            }
        };
        self.fields(atom, start)
    }

    fn name_or_call(&mut self) -> ExprId {
        let Name { text, span } = self.name();
        if text == "input" && self.tokens.ahead().take(2).eq([Token::OpenParen, Token::CloseParen]) {
            self.parenthesised(Self::expr);
            return self.node(Expr::Input, span);
        }
        let name = self.node(Expr::Name(text), span);
        if self.program.syntax == Syntax::Curried || !self.tokens.peek().starts_atom() {
            return name;
        }
        if self.tokens.peek() != Token::OpenParen {
            self.tokens.missing(Token::OpenParen, None);
            self.tokens.start_guessing(span);
            return name;
        }
        let args = self.parenthesised(Self::expr);
        self.node(Expr::Call { callee: name, args }, span)
    }

    /// A built-in's keyword, and its operands in parentheses.
    fn builtin_operands<const COUNT: usize>(&mut self) -> [ExprId; COUNT] {
        let keyword = self.tokens.take();
        let paren = (self.tokens.peek() == Token::OpenParen).then(|| self.tokens.span());
        let separator = |position| if position == 0 { Token::OpenParen } else { Token::Comma };
        let operands = std::array::from_fn(|position| self.expr_after(separator(position), keyword));
        if paren.is_some() {
            self.tokens.expect(Token::CloseParen, paren);
        }
        operands
    }

    fn record_field(&mut self) -> (Name, ExprId) {
        let name = self.name();
        self.tokens.expect(Token::Colon, None);
        (name, self.expr())
    }

    /// Any number of items in parentheses.
    fn parenthesised<T>(&mut self, item: fn(&mut Self) -> T) -> Vec<T> {
        if self.tokens.peek() != Token::OpenParen {
            self.tokens.missing(Token::OpenParen, None);
        } else if self.tokens.ahead().nth(1) == Some(Token::CloseParen) {
            self.tokens.take();
            self.tokens.take();
        } else {
            return self.bracketed(Token::CloseParen, item);
        }
        Vec::new()
    }

    /// The opening bracket that is next, one or more items with commas between them, and `close`.
    fn bracketed<T>(&mut self, close: Token, item: fn(&mut Self) -> T) -> Vec<T> {
        let open = self.tokens.take();
        let mut items = vec![item(self)];
        while self.tokens.eat(Token::Comma) {
            items.push(item(self));
        }
        self.tokens.expect(close, Some(open));
        items
    }

    fn binding(&mut self) -> BindingId {
        let name = self.name();
        self.program.bindings.alloc(name)
    }

    fn name(&mut self) -> Name {
        let name = self.tokens.spelling(self.tokens.span());
        if !self.tokens.eat(Token::Name) {
            self.tokens.missing(Token::Name, None);
            if name.text.starts_with(|first: char| first.is_ascii_alphanumeric()) {
                self.tokens.skip();
            }
        }
        name
    }

    /// Adds `expr`, which runs from `start` to the last token taken.
    fn node(&mut self, expr: Expr, start: Span) -> ExprId {
        let id = self.program.exprs.alloc(expr);
        self.program.spans.insert(id, self.tokens.since(start));
        id
    }
}
