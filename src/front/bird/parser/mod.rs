//! A recursive-descent parser for Bird, with a method for each rule of the grammar in `docs/bird.md`. Operators are
//! read by precedence climbing, also known as Pratt parsing.
//!
//! It always yields a tree: where the text is wrong it records a mistake, guesses, and goes on.

mod cursor;

use la_arena::RawIdx;

use super::ast::{
    Action, Binary, BindingId, Expr, ExprId, Function, FunctionId, Name, Program, Syntax, Unary,
};
use super::lexer::Token;
use super::mistake::Mistake;
use crate::anf::Span;
use crate::front::depth::Recursive;
use crate::front::limits::LONGEST_NAME;
use cursor::Cursor;
pub use cursor::SyntaxErrors;

/// The program's names are not resolved yet.
pub fn parse(text: &str) -> (Program, SyntaxErrors) {
    let tokens = Cursor::new(text, 0);
    // An arena that doubled as it grew could need three times the memory.
    let mut program = Program::with_room(Syntax::Curried, tokens.ahead().count() + 1);
    let mut parser = Parser::after_defs(&mut program, tokens);
    parser.program.main = parser.expr();
    let errors = parser.finish();
    (program, errors)
}

/// Adds the entry of a REPL that starts at byte `start`. Its expression, if it has one, becomes the main one.
pub fn parse_entry(program: &mut Program, text: &str, start: usize) -> (Option<Action>, SyntaxErrors) {
    let mut parser = Parser::after_defs(program, Cursor::new(text, start));
    let action = match parser.tokens.peek() {
        Token::EndOfFile => None,
        Token::Let => Some(parser.top_level_let()),
        _ => Some(Action::Evaluate(parser.expr())),
    };
    parser.program.main = action.map_or(MISSING, Action::expr);
    (action, parser.finish())
}

/// The one [`Expr::Missing`], which [`Program::empty`] makes first.
const MISSING: ExprId = ExprId::from_raw(RawIdx::from_u32(0));

struct Parser<'a> {
    tokens: Cursor<'a>,
    program: &'a mut Program,
    depth: u32,
}

impl Recursive for Parser<'_> {
    fn depth(&mut self) -> &mut u32 {
        &mut self.depth
    }
}

impl<'a> Parser<'a> {
    /// Reads the `def`s that come next, the first of which decides the syntax.
    fn after_defs(program: &'a mut Program, tokens: Cursor<'a>) -> Parser<'a> {
        if tokens.peek() == Token::Def {
            let has_parentheses = tokens.ahead().take(3).eq([Token::Def, Token::Name, Token::OpenParen]);
            program.syntax = if has_parentheses { Syntax::Parenthesised } else { Syntax::Curried };
        }
        let mut parser = Parser { tokens, program, depth: 0 };
        while parser.tokens.peek() == Token::Def {
            parser.def();
        }
        parser
    }

    /// Whatever is left is a mistake.
    fn finish(mut self) -> SyntaxErrors {
        while self.tokens.peek() != Token::EndOfFile {
            self.tokens.missing(Token::EndOfFile, None);
            match self.tokens.peek() {
                Token::Def => self.def(),
                token if token.starts_expression() => _ = self.expr(),
                _ => self.tokens.skip(),
            }
        }
        self.tokens.end_item();
        self.tokens.errors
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
        let id = self.program.functions.alloc(Function { name, params, body: MISSING, span: keyword });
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

    /// Every cycle of the grammar passes through here.
    fn operand(&mut self) -> ExprId {
        let operand = self.descend(|parser| match parser.tokens.peek() {
            Token::MINUS => parser.negation(),
            Token::Let => parser.let_in(),
            Token::If => parser.if_then_else(),
            Token::Fun => parser.fun(),
            _ => parser.postfix(),
        });
        if operand.is_none() && self.tokens.peek() != Token::EndOfFile {
            self.tokens.report(Mistake::TooDeep { at: self.tokens.span() });
            self.tokens.give_up();
        }
        operand.unwrap_or(MISSING)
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
        let head = self.let_head();
        self.let_body(head)
    }

    /// At the end of an entry, it needs no `in`.
    fn top_level_let(&mut self) -> Action {
        match self.let_head() {
            (_, binding, value) if self.tokens.peek() == Token::EndOfFile => Action::Keep(binding, value),
            head => Action::Evaluate(self.let_body(head)),
        }
    }

    fn let_head(&mut self) -> (Span, BindingId, ExprId) {
        let keyword = self.tokens.take();
        (keyword, self.binding(), self.expr_after(Token::EQUALS, keyword))
    }

    fn let_body(&mut self, (keyword, binding, value): (Span, BindingId, ExprId)) -> ExprId {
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
                MISSING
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
        if self.tokens.peek() == Token::Name && name.text.len() > LONGEST_NAME {
            self.tokens.report(Mistake::LongName { at: name.span });
            self.tokens.give_up();
            return Name { text: Default::default(), ..name };
        }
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
