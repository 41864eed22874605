//! Reads the IR's text form, which has one declaration, label or instruction to a line.
//!
//! Each line is split into words and matched against the forms that a line can have. A mistake spoils only its own
//! line, so reading goes on and finds the others. If there are none, the verifier has its turn. Each instruction's site
//! is its line, so the verifier's complaints, and run-time errors too, point into the text.

mod body;
mod declarations;
mod error;
mod operation;
mod words;

use la_arena::{Arena, ArenaMap};

pub use error::{ParseError, ParseErrors};
pub use words::Suggest;

use self::body::{Body, Spans};
use self::declarations::Declarations;
use self::words::{Text, words};
use crate::anf::{FuncId, Span};
use crate::ir::analysis::Dominators;
use crate::ir::{Function, Origin, Program, VerifyError, verify};

/// Reading stops after this many mistakes.
const MOST_ERRORS: usize = 100;

/// Reads a whole program, which can be compiled. `suggest` finds the name that an unknown one may be a slip for.
pub fn parse_program(text: &str, suggest: Suggest) -> Result<Program, ParseErrors> {
    read(Text { text, suggest }, Extent::WholeProgram)
}

/// Reads some functions, as a pass's test has them. They need no entry: if there is no `main`, the last one stands in.
pub fn parse(text: &str) -> Result<Program, ParseErrors> {
    read(Text { text, suggest: &|_, _| None }, Extent::Functions)
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    WholeProgram,
    Functions,
}

fn read(text: Text, extent: Extent) -> Result<Program, ParseErrors> {
    let lines = || text.text.split(['\n', '\r']).map(words).filter(|line| !line.is_empty());

    // 1. Another version may differ in any way, so nothing more is said about a file of one.
    let mut declarations = Declarations::new(text);
    let first_line = lines().next().unwrap_or_default();
    let has_version = declarations.version(&first_line)?;

    // 2. Declare the functions, so that each can be used above its definition.
    for line in lines() {
        if let ["function", symbol, "(", ..] = line[..] {
            declarations.declare_function(symbol);
        }
    }

    // 3. Read each line.
    let (functions, spans, origins, errors) = Default::default();
    let mut parser = Parser { text, declarations, functions, spans, origins, errors, open: None };
    for line in lines().skip(usize::from(has_version)) {
        parser.line(&line);
        if parser.errors.len() >= MOST_ERRORS {
            return Err(ParseErrors::first(MOST_ERRORS, parser.errors));
        }
    }
    parser.close_unfinished_function();
    if !parser.errors.is_empty() {
        return Err(ParseErrors::first(MOST_ERRORS, parser.errors));
    }

    // 4. Check the rules of the IR. The one-sweep dominators are right for a reducible graph, and any other is
    //    refused. The general method could take quadratic time.
    let main = parser.entry(extent)?;
    let Parser { declarations, functions, spans, origins, .. } = parser;
    let Declarations { tables, rules, has_speculated, .. } = declarations;
    let program = Program {
        tables,
        functions,
        main,
        rules,
        origins,
        has_speculated,
        forking: Default::default(),
        linked: Default::default(),
    };
    let broken_rules = verify::errors(&program, Dominators::new).take(MOST_ERRORS);
    let errors = Vec::from_iter(broken_rules.map(|(id, error)| locate(error, &spans[id], &program.origins)));
    if errors.is_empty() { Ok(program) } else { Err(ParseErrors::first(MOST_ERRORS, errors)) }
}

struct Parser<'t> {
    text: Text<'t>,
    declarations: Declarations<'t>,
    functions: ArenaMap<FuncId, Function>,
    spans: ArenaMap<FuncId, Spans>,
    origins: Arena<Origin>,
    errors: Vec<ParseError>,
    /// The function that is being read.
    open: Option<Body<'t>>,
}

impl<'t> Parser<'t> {
    fn line(&mut self, line: &[&'t str]) {
        let result = match (line, &mut self.open) {
            (["function", _, "(", ..], _) | (["function", ..], None) => {
                self.close_unfinished_function();
                // The body is read even if the heading is wrong, or each of its lines would be a mistake too.
                let (id, declared) = self.declarations.define_function(line);
                let heading = self.open.insert(Body::new(self.text, id, line)).heading(line);
                heading.and(declared)
            }
            (["}"], Some(_)) => return self.close_function(),
            (_, Some(body)) => body.line(line, &mut self.declarations, &mut self.origins),
            (_, None) => self.declarations.line(line),
        };
        self.errors.extend(result.err());
    }

    fn close_function(&mut self) {
        if let Some(body) = self.open.take() {
            let (id, function, spans) = body.finish(&mut self.errors);
            self.functions.insert(id, function);
            self.spans.insert(id, spans);
        }
    }

    fn close_unfinished_function(&mut self) {
        if let Some(body) = &self.open {
            self.errors.push(ParseError::new(
                "this function has no closing `}`",
                body.spans.heading,
                "it starts here",
            ));
            self.close_function();
        }
    }

    fn entry(&self, extent: Extent) -> Result<FuncId, ParseError> {
        let last = self.functions.iter().next_back().map(|(id, _)| id);
        let Some(entry) = self.declarations.entry().or(last.filter(|_| extent == Extent::Functions)) else {
            let error =
                ParseError::new("the program has no function `main`", Span::default(), "in this file");
            return Err(
                error.hint("add `function main() {`, or name another function to start at with `entry NAME`")
            );
        };
        let function = &self.functions[entry];
        if extent == Extent::WholeProgram && !(function.params().is_empty() && function.results.is_empty()) {
            let headline = "the function that the program starts at must have no parameters and no results";
            return Err(ParseError::new(headline, self.spans[entry].heading, "this has some"));
        }
        Ok(entry)
    }
}

/// Turns a complaint of the verifier into a mistake in the text.
fn locate(error: VerifyError, spans: &Spans, origins: &Arena<Origin>) -> ParseError {
    let span = error.site.map_or(spans.heading, |site| origins[site].span);
    let (problem, hint) = error
        .problem
        .split_once("; ")
        .map_or((&error.problem[..], None), |(problem, hint)| (problem, Some(hint)));
    let located = ParseError { hint: hint.map(String::from), ..ParseError::new(problem, span, "here") };
    match error.variable.and_then(|var| spans.definitions.get(var)) {
        Some(&definition) => {
            located.also(definition, "not every path to the use passes this definition first")
        }
        None => located,
    }
}
