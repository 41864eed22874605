//! Reads one function: its heading, labels, instructions and terminators.
//!
//! A variable or a label may be used above its definition. So each gets its number at its first mention, and those that
//! were never defined are reported at the closing brace.

use la_arena::{Arena, ArenaMap};
use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::error::{ParseError, Parsed};
use super::operation::{TERMINATORS, constant, operation};
use super::words::{Names, Text, quoted};
use crate::anf::spelling::CONSTANTS;
use crate::anf::{Atom, FuncId, Op, Rep, Span, Var, Variable};
use crate::ir::{Args, Block, Function, Inst, Origin, Terminator};

/// Where a function's parts are, other than those that have sites.
pub struct Spans {
    pub heading: Span,
    pub definitions: ArenaMap<Var, Span>,
}

/// How far the current block has got, and the line that showed it.
#[derive(Clone, Copy)]
enum Progress {
    Open {
        last_line: Span,
    },
    Ended {
        terminator: Span,
    },
    /// Its last line was a mistake, which may have been meant to end it.
    Unknown,
}

pub struct Body<'t> {
    text: Text<'t>,
    id: FuncId,
    function: Function,
    pub spans: Spans,
    current: Block,
    progress: Progress,
    /// By first mention.
    mentioned_vars: FxHashMap<&'t str, Var>,
    mentioned_blocks: FxHashMap<&'t str, Block>,
    defined_vars: Names<'t, ()>,
    defined_blocks: Names<'t, ()>,
}

impl<'t> Body<'t> {
    pub fn new(text: Text<'t>, id: FuncId, heading: &[&str]) -> Body<'t> {
        let (function, heading) = (Function::new(Vec::new()), text.span_of(heading));
        Body {
            text,
            id,
            current: function.entry(),
            function,
            spans: Spans { heading, definitions: ArenaMap::new() },
            progress: Progress::Open { last_line: heading },
            mentioned_vars: FxHashMap::default(),
            mentioned_blocks: FxHashMap::default(),
            defined_vars: Names::new(text, "variable"),
            defined_blocks: Names::new(text, "label"),
        }
    }

    pub fn heading(&mut self, line: &[&'t str]) -> Parsed<()> {
        let text = self.text;
        let malformed = || text.malformed(line, "heading", "function f(x, n: i32) -> value {");
        let ["function", _, "(", rest @ ..] = line else { return Err(malformed()) };
        let (params, rest) = rest.split_at(rest.iter().position(|&word| word == ")").ok_or_else(malformed)?);
        self.function.blocks[self.current].params = self.bindings(params)?;
        self.function.results = match rest {
            [")", "{"] => Vec::new(),
            [")", "->", results @ .., "{"] => {
                results.iter().map(|word| text.rep(word)).collect::<Parsed<_>>()?
            }
            _ => return Err(malformed()),
        };
        Ok(())
    }

    pub fn line(
        &mut self,
        line: &[&'t str],
        declared: &mut Declarations<'t>,
        origins: &mut Arena<Origin>,
    ) -> Parsed<()> {
        let span = self.text.span_of(line);
        let before = std::mem::replace(&mut self.progress, Progress::Unknown);
        if let [label, ":"] | [label, "(", .., ")", ":"] = *line {
            self.start_block(label, line.get(2..line.len() - 2).unwrap_or_default())?;
            self.progress = Progress::Open { last_line: span };
            if matches!(before, Progress::Open { last_line } if last_line == self.spans.heading) {
                return Err(ParseError::new("the first block of a function has no label", span, "here")
                    .hint(format!("remove it, or put `jump {label}` above it")));
            }
            return require_terminator(before);
        }

        let site = Some(origins.alloc(Origin { span, function: self.id, step: None, inlined_at: None }));
        if let Some(terminator) = self.terminator(line, declared)? {
            let block = &mut self.function.blocks[self.current];
            (block.terminator, block.terminator_site) = (terminator, site);
            self.progress = Progress::Ended { terminator: span };
        } else {
            let inst = Inst { site, ..self.instruction(line, declared)? };
            self.function.blocks[self.current].insts.push(inst);
            self.progress = Progress::Open { last_line: span };
        }
        if let Progress::Ended { terminator } = before {
            self.progress = Progress::Unknown;
            return Err(ParseError::new("this line is in no block", span, "it needs a label above it")
                .also(terminator, "the last block ended here"));
        }
        Ok(())
    }

    /// Blocks may be written in any order, and those that cannot be reached are dropped.
    pub fn finish(mut self, errors: &mut Vec<ParseError>) -> (FuncId, Function, Spans) {
        errors.extend(require_terminator(self.progress).err());
        errors.extend(self.mentioned_vars.keys().filter_map(|word| self.defined_vars.get(word).err()));
        errors.extend(self.mentioned_blocks.keys().filter_map(|word| self.defined_blocks.get(word).err()));
        self.function.renumber();
        (self.id, self.function, self.spans)
    }

    fn start_block(&mut self, label: &'t str, params: &[&'t str]) -> Parsed<()> {
        self.current = self.block(label)?;
        let is_new = self.defined_blocks.define(label, ());
        self.function.blocks[self.current].params = self.bindings(params)?;
        is_new
    }

    /// `None` if the line is not meant as one.
    fn terminator(
        &mut self,
        line: &[&'t str],
        declared: &mut Declarations<'t>,
    ) -> Parsed<Option<Terminator>> {
        // A variable may have the name of a terminator.
        let form = TERMINATORS.iter().find(|(keyword, _)| *keyword == line[0] && !line.contains(&"="));
        let Some((_, example)) = form else { return Ok(None) };
        let text = self.text;
        let malformed = || text.malformed(line, "terminator", example);
        Ok(Some(match *line {
            ["jump", target] => Terminator::jump(self.block(target)?, []),
            ["jump", target, "(", ref args @ .., ")"] => {
                Terminator::Jump(self.block(target)?, self.atoms(args, declared)?)
            }
            ["branch", condition, then, otherwise] => Terminator::Branch(
                self.atom(condition, declared)?,
                [self.block(then)?, self.block(otherwise)?],
            ),
            ["switch", subject, ref arms @ .., "else", ":", otherwise] => {
                let (mut cases, mut targets) = (Vec::new(), Vec::new());
                for arm in arms.chunks(3) {
                    let [case, ":", target] = *arm else { return Err(malformed()) };
                    cases.push(text.integer(case, i64::MIN..=i64::MAX)?);
                    targets.push(self.block(target)?);
                }
                targets.push(self.block(otherwise)?);
                Terminator::Switch(self.atom(subject, declared)?, cases, targets)
            }
            ["return", ref values @ ..] => Terminator::Return(self.atoms(values, declared)?),
            ["tail", _, ..] => match self.operation(&line[1..], declared)? {
                (Op::Call(callee), args) => Terminator::TailCall(callee, args),
                _ => return Err(malformed()),
            },
            ["exit"] => Terminator::Halt,
            ["unreachable"] => Terminator::Unreachable,
            _ => return Err(malformed()),
        }))
    }

    fn instruction(&mut self, line: &[&'t str], declared: &mut Declarations<'t>) -> Parsed<Inst> {
        let equals = line.iter().position(|&word| word == "=");
        let (results, rest) = equals.map_or((&[][..], line), |equals| (&line[..equals], &line[equals + 1..]));
        let results = self.bindings(results)?;
        if rest.is_empty() || equals == Some(0) {
            return Err(self.text.malformed(line, "instruction", "sum = add x, 1"));
        }
        let (op, args) = self.operation(rest, declared)?;
        Ok(Inst { results: results.into(), op, args, site: None })
    }

    fn operation(&mut self, words: &[&'t str], declared: &mut Declarations<'t>) -> Parsed<(Op, Args)> {
        let (details, args) = match words[1..] {
            ["[", ref rest @ ..] => {
                let unclosed = || ParseError::new("this `[` is not closed", self.text.span(words[1]), "here");
                let close = rest.iter().position(|&word| word == "]").ok_or_else(unclosed)?;
                (&rest[..close], &rest[close + 1..])
            }
            ref args => (&[][..], args),
        };
        Ok((operation(self.text, declared, words[0], details)?, self.atoms(args, declared)?))
    }

    /// Variables that are being defined, each with its representation unless that is `value`. All are defined even if
    /// one is wrong, so that their uses are not mistakes too.
    fn bindings(&mut self, mut words: &[&'t str]) -> Parsed<Vec<Var>> {
        let mut vars = Vec::new();
        while let [name, rest @ ..] = words {
            let (rep, rest) = match rest {
                [":", rep, rest @ ..] => (self.text.rep(rep), rest),
                _ => (Ok(Rep::Value), rest),
            };
            vars.push(self.define(name, rep));
            words = rest;
        }
        vars.into_iter().collect()
    }

    fn define(&mut self, name: &'t str, rep: Parsed<Rep>) -> Parsed<Var> {
        if CONSTANTS.iter().any(|&(_, constant)| constant == name) {
            let headline = format!("{} is a constant, so no variable can have that name", quoted(name));
            return Err(ParseError::new(headline, self.text.span(name), "here"));
        }
        let var = self.var(name)?;
        self.defined_vars.define(name, ()).map_err(|error| {
            error.hint("SSA form allows one definition; use a new name, or a block parameter")
        })?;
        self.spans.definitions.insert(var, self.text.span(name));
        self.function.vars[var].rep = rep?;
        Ok(var)
    }

    fn atoms(&mut self, words: &[&'t str], declared: &mut Declarations<'t>) -> Parsed<Args> {
        words.iter().map(|word| self.atom(word, declared)).collect()
    }

    fn atom(&mut self, word: &'t str, declared: &mut Declarations<'t>) -> Parsed<Atom> {
        match constant(self.text, declared, word)? {
            Some(constant) => Ok(constant),
            None => self.var(word).map(Atom::Var),
        }
    }

    fn var(&mut self, name: &'t str) -> Parsed<Var> {
        self.text.check_name(name)?;
        let new = || self.function.vars.alloc(Variable { name: name.into(), rep: Rep::Value });
        Ok(*self.mentioned_vars.entry(name).or_insert_with(new))
    }

    fn block(&mut self, label: &'t str) -> Parsed<Block> {
        self.text.check_name(label)?;
        Ok(*self
            .mentioned_blocks
            .entry(label)
            .or_insert_with(|| self.function.blocks.alloc(Default::default())))
    }
}

fn require_terminator(progress: Progress) -> Parsed<()> {
    let Progress::Open { last_line } = progress else { return Ok(()) };
    Err(ParseError::new("this block has no terminator", last_line, "it stops here")
        .hint("control never falls through; end the block with `jump`, `branch`, `return` or the like"))
}
