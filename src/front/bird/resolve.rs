//! Name resolution: finds what each name means, and the free variables that each `fun` captures. It also makes the
//! well-formedness checks, such as that no parameter is repeated.

use std::collections::hash_map::Entry;
use std::mem::take;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::ast::{BindingId, Capture, Expr, ExprId, FunctionId, Meaning, Name, Program, Slot, Syntax};
use super::mistake::Mistake;
use super::parser::SyntaxErrors;
use crate::anf::Span;
use crate::front::Diagnostic;
use crate::front::depth::Recursive;
use crate::front::limits::{Findings, MOST_MEMBERS};
use crate::front::name::repeats;
use crate::front::speller::Speller;
use crate::runtime::layout::{MAX_INTEGER, MIN_INTEGER};

/// What the earlier entries of a REPL have defined. In the curried syntax, a value hides a `def` of its name.
#[derive(Clone, Default)]
pub struct Names {
    pub defs: FxHashMap<SmolStr, FunctionId>,
    pub kept: FxHashMap<SmolStr, BindingId>,
}

pub struct Rejection {
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    pub lacks_only_names: bool,
}

/// Fills in `meanings` and `captures` for the main expression and the functions from number `first` on. A
/// rejection has the parser's mistakes, and those found here that do not rest on one of its guesses.
pub fn resolve(
    program: &mut Program,
    first: usize,
    errors: SyntaxErrors,
    earlier: &Names,
    speller: &Speller,
) -> Result<(), Rejection> {
    let (meanings, captures) = (take(&mut program.meanings), take(&mut program.captures));
    let mut resolver = Resolver {
        program,
        earlier,
        speller,
        guessed: &errors.guessed,
        defs: FxHashMap::default(),
        scope: FxHashMap::default(),
        frames: Vec::new(),
        depth: 0,
        is_too_deep: false,
        capture_count: 0,
        meanings,
        captures,
        lacks_only_names: errors.mistakes.is_empty(),
        mistakes: Findings::from_iter(errors.mistakes),
    };
    resolver.program(first);
    let Resolver { meanings, captures, mistakes, lacks_only_names, .. } = resolver;
    (program.meanings, program.captures) = (meanings, captures);
    let diagnostics = mistakes.in_source_order();
    if diagnostics.is_empty() { Ok(()) } else { Err(Rejection { diagnostics, lacks_only_names }) }
}

struct Resolver<'a> {
    program: &'a Program,
    earlier: &'a Names,
    speller: &'a Speller,
    guessed: &'a [Span],
    defs: FxHashMap<&'a str, (FunctionId, Span)>,
    /// The variables that each name could mean, innermost last.
    scope: FxHashMap<&'a str, Vec<Variable>>,
    /// The functions that enclose the current expression, innermost last.
    frames: Vec<Frame>,
    depth: u32,
    is_too_deep: bool,
    capture_count: usize,
    meanings: ArenaMap<ExprId, Meaning>,
    captures: ArenaMap<FunctionId, Vec<Capture>>,
    lacks_only_names: bool,
    mistakes: Findings,
}

#[derive(Clone, Copy)]
struct Variable {
    binding: BindingId,
    /// The index of the frame that binds it.
    frame: usize,
    local: u32,
}

#[derive(Default)]
struct Frame {
    locals: u32,
    captures: Vec<Capture>,
    captured: FxHashMap<BindingId, Slot>,
}

impl Recursive for Resolver<'_> {
    fn depth(&mut self) -> &mut u32 {
        &mut self.depth
    }
}

impl<'a> Resolver<'a> {
    fn program(&mut self, first: usize) {
        let program = self.program;
        for (def, name) in program.defs_from(first) {
            match self.defs.entry(&name.text) {
                Entry::Vacant(entry) => _ = entry.insert((def, name.span)),
                Entry::Occupied(first) => {
                    let (_, first) = *first.get();
                    self.report(Mistake::DuplicateFunction { name: name.clone(), first });
                }
            }
        }
        for (def, function) in program.defs_from(first) {
            let params = &program.functions[def].params;
            for (name, first) in repeats(params.iter().map(|&param| &program.bindings[param])) {
                self.report(Mistake::DuplicateParameter { function: function.text.clone(), name, first });
            }
            self.function(def);
        }
        self.frames.push(Frame::default());
        self.expr(program.main);
    }

    fn function(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        self.frames.push(Frame::default());
        self.within(&function.params, function.body);
        self.captures.insert(id, self.frames.pop().unwrap_or_default().captures);
    }

    /// Resolves `body` with `bindings` in scope.
    fn within(&mut self, bindings: &[BindingId], body: ExprId) {
        let (names, frame) = (&self.program.bindings, self.frames.len() - 1);
        let first = self.frames[frame].locals;
        for (&binding, local) in bindings.iter().zip(first..) {
            self.scope.entry(&names[binding].text).or_default().push(Variable { binding, frame, local });
        }
        self.frames[frame].locals += bindings.len() as u32;
        self.expr(body);
        self.frames[frame].locals = first;
        for &binding in bindings {
            self.scope.entry(&names[binding].text).or_default().pop();
        }
    }

    fn expr(&mut self, id: ExprId) {
        if self.descend(|resolver| resolver.parts(id)).is_none() && !self.is_too_deep {
            self.is_too_deep = true;
            self.report(Mistake::TooDeep { at: self.program.spans[id] });
        }
    }

    fn parts(&mut self, id: ExprId) {
        let program = self.program;
        match &program.exprs[id] {
            Expr::Integer(MIN_INTEGER..=MAX_INTEGER) => {}
            Expr::Integer(_) => self.report(Mistake::IntegerOutOfRange { at: program.spans[id] }),
            Expr::Name(text) => self.value_name(id, Name { text: text.clone(), span: program.spans[id] }),
            Expr::Let { binding, value, body } => {
                self.expr(*value);
                self.within(&[*binding], *body);
            }
            Expr::Fun(function) => self.function(*function),
            Expr::Call { callee, args } => {
                if let Expr::Name(text) = &program.exprs[*callee] {
                    self.callee_name(
                        *callee,
                        Name { text: text.clone(), span: program.spans[*callee] },
                        args.len(),
                    );
                }
                args.iter().for_each(|&arg| self.expr(arg));
            }
            Expr::Record(fields) => {
                for (name, first) in repeats(fields.iter().map(|(name, _)| name)) {
                    self.report(Mistake::DuplicateField { name, first });
                }
                fields.iter().for_each(|&(_, value)| self.expr(value));
            }
            _ => program.children(id).into_iter().for_each(|child| self.expr(child)),
        }
    }

    fn value_name(&mut self, id: ExprId, name: Name) {
        let defs_are_values = self.program.syntax == Syntax::Curried;
        if let Some(&variable) = self.scope.get(name.text.as_str()).and_then(|shadowed| shadowed.last()) {
            if self.capture_count <= MOST_MEMBERS {
                let slot = self.reach(variable);
                self.meanings.insert(id, Meaning::Variable(variable.binding, slot));
                if self.capture_count > MOST_MEMBERS {
                    self.report(Mistake::TooManyCaptures { at: name.span });
                }
            }
            return;
        }
        // Where a `def` is a value, one of this entry is newer than any that was kept.
        let is_hidden = defs_are_values && self.defs.contains_key(name.text.as_str());
        let kept = self.earlier.kept.get(&name.text).filter(|_| !is_hidden);
        match kept.copied().map(Meaning::Kept).or_else(|| self.def(&name.text).map(Meaning::Def)) {
            Some(Meaning::Def(def)) if !defs_are_values || self.program.functions[def].params.is_empty() => {
                self.report(Mistake::FunctionAsValue { name, def: self.name_span(def) });
            }
            Some(meaning) => _ = self.meanings.insert(id, meaning),
            None => {
                let variables =
                    self.scope.iter().filter(|(_, bound)| !bound.is_empty()).map(|(name, _)| name);
                let kept = self.earlier.kept.keys().map(SmolStr::as_str);
                let defs = self.def_names().take_while(|_| defs_are_values);
                let similar = self.most_similar(&name.text, variables.copied().chain(kept).chain(defs));
                self.report(Mistake::UnboundVariable { name, similar });
            }
        }
    }

    fn callee_name(&mut self, id: ExprId, name: Name, given: usize) {
        let Some(function) = self.def(&name.text) else {
            let similar = self.most_similar(&name.text, self.def_names());
            return self.report(Mistake::UndefinedFunction { name, similar });
        };
        self.meanings.insert(id, Meaning::Def(function));
        let taken = self.program.functions[function].params.len();
        if given != taken {
            self.report(Mistake::WrongArgumentCount { name, given, def: self.name_span(function), taken });
        }
    }

    fn def(&self, name: &str) -> Option<FunctionId> {
        self.defs.get(name).map(|(def, _)| def).or_else(|| self.earlier.defs.get(name)).copied()
    }

    fn def_names(&self) -> impl Iterator<Item = &'a str> {
        self.defs.keys().copied().chain(self.earlier.defs.keys().map(SmolStr::as_str))
    }

    fn name_span(&self, def: FunctionId) -> Span {
        let function = &self.program.functions[def];
        function.name.as_ref().map_or(function.span, |name| name.span)
    }

    /// Where the innermost function finds `variable`. Closures are flat, so every `fun` on the way in captures it.
    fn reach(&mut self, Variable { binding, frame, local }: Variable) -> Slot {
        let inner = &mut self.frames[frame + 1..];
        let (mut slot, first_without) = match inner.iter().rposition(|it| it.captured.contains_key(&binding))
        {
            Some(holder) => (inner[holder].captured[&binding], holder + 1),
            None => (Slot::Local(local), 0),
        };
        for frame in &mut inner[first_without..] {
            let from = std::mem::replace(&mut slot, Slot::Captured(frame.captures.len() as u32));
            frame.captures.push(Capture { binding, from });
            frame.captured.insert(binding, slot);
            self.capture_count += 1;
        }
        slot
    }

    fn most_similar(&self, name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<SmolStr> {
        let keywords = ["true", "false", "print", "after", "before", "isint", "isbool", "istuple", "receive"];
        self.speller.similar(name, candidates.chain(keywords))
    }

    fn report(&mut self, mistake: Mistake) {
        self.lacks_only_names &=
            matches!(mistake, Mistake::UnboundVariable { .. } | Mistake::UndefinedFunction { .. });
        let diagnostic = Diagnostic::from(mistake);
        let start = diagnostic.primary.span.start;
        let next = self.guessed.partition_point(|span| span.end <= start);
        if self.guessed.get(next).is_none_or(|span| start < span.start) {
            self.mistakes.push(diagnostic);
        }
    }
}
