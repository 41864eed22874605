//! Reads the IR's text form: one declaration, label or instruction to a line, and comments after `;`.
//! The result has been verified. Its main function is `main`, or else the last one.

use std::fmt::{self, Display, Formatter};

use la_arena::{Arena, ArenaMap, Idx};
use logos::Logos;
use rustc_hash::FxHashMap;

use crate::anf::spelling::{CONSTANTS, LAYOUTS, PLAIN_OPS, PLAIN_TESTS, REPS};
use crate::anf::{
    Atom, Barrier, Callee, ClosureShape, Extern, Field, FuncId, Global, Layout, Op, Place, Rep, Rules,
    Selector, Shape, ShapeId, Tables, Test, Var, Variable,
};
use crate::ir::{Args, Block, Function, Inst, Program, Terminator, verify};

#[derive(Debug)]
pub struct ParseError {
    /// Absent if the text reads well but breaks a rule of the IR.
    pub line: Option<usize>,
    pub problem: String,
}

impl Display for ParseError {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(out, "line {line}: "))?;
        out.write_str(&self.problem)
    }
}

pub fn parse(text: &str) -> Result<Program, ParseError> {
    let mut parser = Parser::default();
    let lines: Vec<Vec<&str>> = text.lines().map(tokens).collect();
    for line in &lines {
        if let ["function", symbol, "(", ..] = line[..] {
            parser.function_ids.insert(symbol, parser.tables.declare_function(symbol, symbol));
        }
    }
    for (number, line) in lines.iter().enumerate() {
        parser.line(line).map_err(|problem| ParseError { line: Some(number + 1), problem })?;
    }
    let whole = |problem: String| ParseError { line: None, problem };
    if parser.functions.iter().count() != parser.tables.functions.len() {
        return Err(whole("a function is unfinished, or defined twice".into()));
    }
    let last = parser.functions.iter().next_back().map(|(id, _)| id);
    let main =
        parser.function_ids.get("main").copied().or(last).ok_or_else(|| whole("no function".into()))?;
    let rules = Rules { recursion_may_loop: true, failure_status: None };
    let program = Program {
        tables: parser.tables,
        functions: parser.functions,
        main,
        rules,
        origins: Arena::new(),
        forking: Default::default(),
    };
    verify(&program).map_err(|flaw| whole(flaw.to_string()))?;
    Ok(program)
}

#[derive(Logos)]
#[logos(skip r"[\s,]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r#"[()\[\]{}:=]|[^\s,;()\[\]{}:="]+|"([^"\\]|\\.)*""#)]
    Any,
}

/// Commas only separate, like spaces.
fn tokens(line: &str) -> Vec<&str> {
    Token::lexer(line).spanned().map(|(_, span)| &line[span]).collect()
}

type Parsed<T> = Result<T, String>;

fn unknown(what: &str, word: &str) -> String {
    format!("unknown {what} `{word}`")
}

fn meaning<T: Copy>(table: &[(T, &str)], what: &str, word: &str) -> Parsed<T> {
    table.iter().find(|(_, other)| *other == word).map(|&(item, _)| item).ok_or_else(|| unknown(what, word))
}

fn declared<T>(arena: &Arena<T>, name_of: fn(&T) -> &str, name: &str) -> Parsed<Idx<T>> {
    arena
        .iter()
        .find(|(_, item)| name_of(item) == name)
        .map(|(id, _)| id)
        .ok_or_else(|| unknown("name", name))
}

fn number<T: std::str::FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| unknown("number", word))
}

#[derive(Default)]
struct Parser<'t> {
    tables: Tables,
    functions: ArenaMap<FuncId, Function>,
    function_ids: FxHashMap<&'t str, FuncId>,
    shapes: FxHashMap<&'t str, ShapeId>,
    open: Option<OpenFunction<'t>>,
}

struct OpenFunction<'t> {
    id: FuncId,
    function: Function,
    current: Block,
    vars: FxHashMap<&'t str, Var>,
    blocks: FxHashMap<&'t str, Block>,
}

impl<'t> OpenFunction<'t> {
    fn var(&mut self, name: &'t str) -> Var {
        let vars = &mut self.function.vars;
        *self.vars.entry(name).or_insert_with(|| vars.alloc(Variable { name: name.into(), rep: Rep::Value }))
    }

    fn block(&mut self, name: &'t str) -> Block {
        *self.blocks.entry(name).or_insert_with(|| self.function.blocks.alloc(Default::default()))
    }

    fn bindings(&mut self, mut words: &[&'t str]) -> Parsed<Vec<Var>> {
        let mut vars = Vec::new();
        while let [name, rest @ ..] = words {
            let var = self.var(name);
            vars.push(var);
            words = rest;
            if let [":", rep, rest @ ..] = rest {
                self.function.vars[var].rep = meaning(REPS, "representation", rep)?;
                words = rest;
            }
        }
        Ok(vars)
    }
}

impl<'t> Parser<'t> {
    fn line(&mut self, line: &[&'t str]) -> Parsed<()> {
        let Some(mut open) = self.open.take() else { return self.declaration(line) };
        match line {
            [] => {}
            ["}"] => {
                open.function.renumber();
                self.functions.insert(open.id, open.function);
                return Ok(());
            }
            [label, ":"] => open.current = open.block(label),
            [label, "(", params @ .., ")", ":"] => {
                open.current = open.block(label);
                open.function.blocks[open.current].params = open.bindings(params)?;
            }
            _ => self.instruction(&mut open, line)?,
        }
        self.open = Some(open);
        Ok(())
    }

    fn declaration(&mut self, line: &[&'t str]) -> Parsed<()> {
        let rep = |word| meaning(REPS, "representation", word);
        match *line {
            [] => {}
            ["field", name, ":", word] => {
                _ = self.tables.fields.alloc(Field { name: name.into(), rep: rep(word)? })
            }
            ["global", name, ":", word] => {
                _ = self.tables.globals.alloc(Global { name: name.into(), rep: rep(word)? })
            }
            ["selector", name, ":", word] => {
                self.tables.selectors.alloc(Selector { name: name.into(), result: rep(word)? });
            }
            ["record", name, "(", ref members @ .., ")"] => {
                let shape = self.record(members)?;
                self.shapes.insert(name, self.tables.shape(shape));
            }
            [
                "closure",
                name,
                "(",
                "arity",
                arity,
                "captures",
                captures,
                "number",
                id,
                "supplied",
                supplied,
                ")",
            ] => {
                let shape = ClosureShape {
                    code: self.function(name.trim_start_matches('&'))?,
                    arity: number(arity)?,
                    captures: number::<u16>(captures)?.into(),
                    number: number(id)?,
                    supplied: number(supplied)?,
                };
                self.shapes.insert(name, self.tables.shape(Shape::Closure(shape)));
            }
            ["function", symbol, "(", ref rest @ .., "{"] => {
                let close = rest.iter().position(|&word| word == ")").ok_or("expected `)`")?;
                let results =
                    rest[close + 1..].iter().skip(1).map(|word| rep(word)).collect::<Parsed<_>>()?;
                let function = Function::new(results);
                let (id, current) = (self.function(symbol)?, function.entry());
                let mut open = OpenFunction {
                    id,
                    function,
                    current,
                    vars: Default::default(),
                    blocks: Default::default(),
                };
                open.function.blocks[current].params = open.bindings(&rest[..close])?;
                self.open = Some(open);
            }
            _ => return Err("expected a declaration or a function".into()),
        }
        Ok(())
    }

    fn record(&self, mut members: &[&str]) -> Parsed<Shape> {
        let (mut fields, mut methods) = (Vec::new(), Vec::new());
        loop {
            members = match members {
                [] => {
                    return Ok(Shape::Record {
                        fields: fields.into_iter().collect(),
                        methods: methods.into_iter().collect(),
                    });
                }
                [selector, "=", code, rest @ ..] => {
                    methods.push((
                        declared(&self.tables.selectors, |s| &s.name, selector)?,
                        self.function(code)?,
                    ));
                    rest
                }
                [field, rest @ ..] => {
                    fields.push(declared(&self.tables.fields, |field| &field.name, field)?);
                    rest
                }
            };
        }
    }

    fn function(&self, symbol: &str) -> Parsed<FuncId> {
        self.function_ids.get(symbol).copied().ok_or_else(|| unknown("function", symbol))
    }

    fn shape(&mut self, name: &str) -> Parsed<ShapeId> {
        match name.strip_prefix("tuple").map(number::<u16>) {
            Some(Ok(length @ 2..)) => Ok(self.tables.shape(Shape::Tuple(length.into()))),
            _ => self.shapes.get(name).copied().ok_or_else(|| unknown("shape", name)),
        }
    }

    fn instruction(&mut self, open: &mut OpenFunction<'t>, line: &[&'t str]) -> Parsed<()> {
        let equals = line.iter().position(|&word| word == "=");
        let terminator = match *line {
            _ if equals.is_some() => None,
            ["jump", target] => Some(Terminator::jump(open.block(target), [])),
            ["jump", target, "(", ref args @ .., ")"] => {
                Some(Terminator::Jump(open.block(target), self.atoms(open, args)?))
            }
            ["branch", condition, then, otherwise] => Some(Terminator::Branch(
                self.atom(open, condition)?,
                [open.block(then), open.block(otherwise)],
            )),
            ["switch", value, ref arms @ .., "else", ":", otherwise] => {
                let cases = arms.iter().step_by(3).map(|case| number(case)).collect::<Parsed<_>>()?;
                let targets =
                    arms.iter().skip(2).step_by(3).chain([&otherwise]).map(|t| open.block(t)).collect();
                Some(Terminator::Switch(self.atom(open, value)?, cases, targets))
            }
            ["return", ref values @ ..] => Some(Terminator::Return(self.atoms(open, values)?)),
            ["tail", ref call @ ..] => match self.operation(open, call)? {
                (Op::Call(callee), args) => Some(Terminator::TailCall(callee, args)),
                _ => return Err("expected a call after `tail`".into()),
            },
            ["exit"] => Some(Terminator::Halt),
            ["unreachable"] => Some(Terminator::Unreachable),
            _ => None,
        };
        if let Some(terminator) = terminator {
            open.function.blocks[open.current].terminator = terminator;
            return Ok(());
        }
        let results = open.bindings(&line[..equals.unwrap_or(0)])?.into();
        let (op, args) = self.operation(open, &line[equals.map_or(0, |position| position + 1)..])?;
        open.function.blocks[open.current].insts.push(Inst { results, op, args, site: None });
        Ok(())
    }

    fn operation(&mut self, open: &mut OpenFunction<'t>, words: &[&'t str]) -> Parsed<(Op, Args)> {
        let (word, details, args) = match words {
            [word, "[", rest @ ..] => {
                let close = rest.iter().position(|&word| word == "]").ok_or("expected `]`")?;
                (word, &rest[..close], &rest[close + 1..])
            }
            [word, args @ ..] => (word, &[][..], args),
            [] => return Err("expected an operation".into()),
        };
        Ok((self.op(word, details)?, self.atoms(open, args)?))
    }

    fn op(&mut self, word: &str, details: &[&str]) -> Parsed<Op> {
        Ok(match (word, details) {
            ("new", [shape]) => Op::New(self.shape(shape)?),
            ("new_array", [rep]) => Op::NewArray(meaning(REPS, "representation", rep)?),
            ("call", [symbol]) => Op::Call(Callee::Function(self.function(symbol)?)),
            ("call_method", [name]) => {
                Op::Call(Callee::Method(declared(&self.tables.selectors, |s| &s.name, name)?))
            }
            ("call_extern", [name]) => {
                let externs = &mut self.tables.externs;
                let known = declared(externs, |function| &function.name, name);
                Op::Call(Callee::Extern(
                    known.unwrap_or_else(|_| externs.alloc(Extern { name: (*name).into() })),
                ))
            }
            _ => match word.split_once('_') {
                Some(("is", test)) => Op::Is(self.test(test, details)?),
                Some(("check", test)) => Op::Check(self.test(test, details)?),
                Some(("set", place)) => match place.strip_prefix("quietly_") {
                    Some(place) => Op::Store(self.place(place, details)?, Barrier::Skipped),
                    None => Op::Store(self.place(place, details)?, Barrier::Needed),
                },
                _ => meaning(PLAIN_OPS, "operation", word)
                    .or_else(|_| self.place(word, details).map(Op::Load))?,
            },
        })
    }

    fn test(&mut self, word: &str, details: &[&str]) -> Parsed<Test> {
        Ok(match (word, details) {
            ("field", [name]) => Test::HasField(declared(&self.tables.fields, |field| &field.name, name)?),
            ("element", [layout]) => Test::HasElement(meaning(LAYOUTS, "layout", layout)?),
            ("shape", [shape]) => Test::Shape(self.shape(shape)?),
            _ => meaning(PLAIN_TESTS, "test", word)?,
        })
    }

    fn place(&self, word: &str, details: &[&str]) -> Parsed<Place> {
        Ok(match (word, details) {
            ("element", []) => Place::Element(Layout::Any),
            ("element", [layout]) => Place::Element(meaning(LAYOUTS, "layout", layout)?),
            ("field", [name, position @ ..]) => Place::Field(
                declared(&self.tables.fields, |field| &field.name, name)?,
                position.first().map(|word| number(word)).transpose()?,
            ),
            ("capture", [position]) => Place::Capture(number(position)?),
            ("item", [rep]) => Place::Item(meaning(REPS, "representation", rep)?),
            ("global", [name]) => Place::Global(declared(&self.tables.globals, |global| &global.name, name)?),
            _ => return Err(unknown("operation", word)),
        })
    }

    fn atoms(&mut self, open: &mut OpenFunction<'t>, words: &[&'t str]) -> Parsed<Args> {
        words.iter().map(|word| self.atom(open, word)).collect()
    }

    fn atom(&mut self, open: &mut OpenFunction<'t>, word: &'t str) -> Parsed<Atom> {
        Ok(match word.as_bytes()[0] {
            b'&' => Atom::Static(self.shape(word)?),
            b'"' => Atom::Text(
                self.tables.text(&serde_json::from_str::<String>(word).map_err(|e| e.to_string())?),
            ),
            b'0'..=b'9' | b'-' | b'+' => match word.split_at_checked(word.len().saturating_sub(3)) {
                Some((digits, "i64")) => Atom::I64(number(digits)?),
                Some((digits, "i32")) => Atom::I32(number(digits)?),
                Some((digits, "f64")) => Atom::double(number(digits)?),
                _ => Atom::integer(Rep::Value, number(word)?),
            },
            _ => meaning(CONSTANTS, "constant", word).unwrap_or_else(|_| open.var(word).into()),
        })
    }
}
