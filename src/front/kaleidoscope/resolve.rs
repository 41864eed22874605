//! Name resolution: checks an item against those before it, and finds what each of its variables means.
//!
//! A prototype fixes only its function's arity: the names in scope in a `def` are that `def`'s own.

use la_arena::{Arena, ArenaMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::LOOP_NESTING_LIMIT;
use super::ast::{Body, Expr, ExprId, Item, ItemId, Loop, Program, Prototype, Tree, VariableId};
use super::mistake::Mistake;
use super::operators::symbol_of;
use crate::anf::Span;
use crate::front::depth::Recursive;
use crate::front::limits::Findings;
use crate::front::name::repeats;
use crate::front::{Diagnostic, Name};

/// Resolves the names in `item` as far as it can, and gives its mistakes in source order. To call one of the `faulty`
/// functions, whose own items were rejected, is a mistake with nothing to show.
pub fn check(program: &Program, item: &mut Item, faulty: &FxHashSet<SmolStr>) -> Result<(), Vec<Diagnostic>> {
    let mut mistakes = Findings::from_iter(conflict(program, item));
    let params = item.prototype().into_iter().flat_map(|prototype| &prototype.params);
    mistakes.extend(repeats(params).map(|(name, first)| Mistake::Redefined { name, first }));
    let calls_faulty = match item {
        Item::Extern(_) => false,
        Item::Def(prototype, body) => resolve(program, faulty, Some(prototype), body, &mut mistakes),
        Item::Expression(body) => resolve(program, faulty, None, body, &mut mistakes),
    };
    let mistakes = mistakes.in_source_order();
    if calls_faulty || !mistakes.is_empty() { Err(mistakes) } else { Ok(()) }
}

/// Adds an item that has passed [`check`], so that those after it can use what it declares.
pub fn add(program: &mut Program, item: Item) -> ItemId {
    let id = program.items.alloc(item);
    if let Some(Prototype { name, fixity, .. }) = program.items[id].prototype() {
        program.operators.learn(*fixity);
        if matches!(program.items[id], Item::Def(..)) || !program.functions.contains_key(&name.text) {
            program.functions.insert(name.text.clone(), id);
        }
    }
    id
}

/// How `item` disagrees with what has been said of its function before.
fn conflict(program: &Program, item: &Item) -> Option<Mistake> {
    let again = item.prototype()?;
    let earlier = program.function(&again.name.text)?;
    let first = earlier.prototype()?;
    if let (Item::Def(..), Item::Def(..)) = (earlier, item) {
        return Some(Mistake::Redefined { name: again.name.clone(), first: first.name.span });
    }
    (first.params.len() != again.params.len())
        .then(|| Mistake::PrototypesDisagree { first: first.clone(), again: again.clone() })
}

/// Fills in the body's `meanings` and `assigned`, and tells whether it calls a `faulty` function. `own` is the
/// prototype of the `def` that it belongs to.
fn resolve(
    program: &Program,
    faulty: &FxHashSet<SmolStr>,
    own: Option<&Prototype>,
    body: &mut Body,
    mistakes: &mut Findings,
) -> bool {
    let Tree { exprs, spans, variables, meanings, assigned } = &mut body.tree;
    let scope = FxHashMap::default();
    let mut resolver = Resolver {
        program,
        faulty,
        own,
        exprs,
        spans,
        variables,
        meanings,
        assigned,
        mistakes,
        scope,
        depth: 0,
        loops: 0,
        is_too_deep: false,
        calls_faulty: false,
    };
    for (param, _) in variables.iter().take(own.map_or(0, |prototype| prototype.params.len())) {
        resolver.bind(param);
    }
    resolver.expr(body.root);
    resolver.calls_faulty
}

struct Resolver<'a> {
    program: &'a Program,
    faulty: &'a FxHashSet<SmolStr>,
    own: Option<&'a Prototype>,
    exprs: &'a Arena<Expr>,
    spans: &'a ArenaMap<ExprId, Span>,
    variables: &'a Arena<Name>,
    meanings: &'a mut ArenaMap<ExprId, VariableId>,
    assigned: &'a mut FxHashSet<VariableId>,
    mistakes: &'a mut Findings,
    /// The variables that each name could mean, innermost last.
    scope: FxHashMap<&'a str, Vec<VariableId>>,
    depth: u32,
    /// How many enclose the current expression.
    loops: u32,
    is_too_deep: bool,
    calls_faulty: bool,
}

impl Recursive for Resolver<'_> {
    fn depth(&mut self) -> &mut u32 {
        &mut self.depth
    }
}

impl Resolver<'_> {
    fn expr(&mut self, id: ExprId) {
        if self.descend(|resolver| resolver.parts(id)).is_none() && !self.is_too_deep {
            self.is_too_deep = true;
            self.mistakes.push(Mistake::TooDeep { at: self.spans[id] });
        }
    }

    fn parts(&mut self, id: ExprId) {
        match &self.exprs[id] {
            Expr::Variable(text) => self.variable(id, Name { text: text.clone(), span: self.spans[id] }),
            &Expr::Assign { target, value } => {
                self.expr(target);
                match &self.exprs[target] {
                    Expr::Variable(_) => self.assigned.extend(self.meanings.get(target)),
                    // A long chain is one mistake.
                    Expr::Assign { target: inner, .. }
                        if matches!(self.exprs[*inner], Expr::Assign { .. }) => {}
                    other => {
                        let is_chain = matches!(other, Expr::Assign { .. });
                        self.mistakes.push(Mistake::NotAVariable { at: self.spans[target], is_chain });
                    }
                }
                self.expr(value);
            }
            Expr::Call { callee, args } => {
                let before_callee = args.partition_point(|&arg| self.spans[arg].start < callee.span.start);
                args[..before_callee].iter().for_each(|&arg| self.expr(arg));
                self.callee(callee, args.len());
                args[before_callee..].iter().for_each(|&arg| self.expr(arg));
            }
            &Expr::For(Loop { variable, start, condition, step, body }) => {
                self.expr(start);
                self.assigned.insert(variable);
                self.bind(variable);
                self.loops += 1;
                if self.loops == LOOP_NESTING_LIMIT + 1 {
                    self.mistakes.push(Mistake::LoopsTooDeep { at: self.variables[variable].span });
                }
                [Some(condition), step, Some(body)].into_iter().flatten().for_each(|part| self.expr(part));
                self.loops -= 1;
                self.unbind(variable);
            }
            Expr::Var { bindings, body } => {
                for &(variable, value) in bindings {
                    value.into_iter().for_each(|value| self.expr(value));
                    self.bind(variable);
                }
                self.expr(*body);
                bindings.iter().for_each(|&(variable, _)| self.unbind(variable));
            }
            other => other.children().into_iter().for_each(|child| self.expr(child)),
        }
    }

    fn bind(&mut self, variable: VariableId) {
        self.scope.entry(&self.variables[variable].text).or_default().push(variable);
    }

    fn unbind(&mut self, variable: VariableId) {
        self.scope.entry(&self.variables[variable].text).or_default().pop();
    }

    fn variable(&mut self, id: ExprId, name: Name) {
        if let Some(&variable) = self.scope.get(name.text.as_str()).and_then(|shadowed| shadowed.last()) {
            self.meanings.insert(id, variable);
            return;
        }
        let earlier = self.own.and_then(|own| self.program.prototype(&own.name.text));
        let in_prototype =
            earlier.and_then(|it| it.params.iter().take(100).find(|param| param.text == name.text));
        let in_scope = self.scope.iter().filter(|(_, bound)| !bound.is_empty()).map(|(name, _)| *name);
        self.mistakes.push(Mistake::UnknownVariable {
            similar: self.program.speller.similar(&name.text, in_scope),
            in_prototype: in_prototype.map(|param| param.span),
            is_function: self.program.function(&name.text).is_some(),
            name,
        });
    }

    fn callee(&mut self, name: &Name, given: usize) {
        let own = self.own.filter(|own| own.name.text == name.text);
        match own.or_else(|| self.program.prototype(&name.text)) {
            Some(prototype) if prototype.params.len() == given => {}
            Some(prototype) => self.mistakes.push(Mistake::ArgumentCount {
                name: name.clone(),
                given,
                prototype: prototype.span,
                taken: prototype.params.len(),
            }),
            None if self.faulty.contains(&name.text) => self.calls_faulty = true,
            None => {
                let known = self.program.functions.keys().chain(self.own.map(|own| &own.name.text));
                let named = known.map(|name| name.as_str()).filter(|name| symbol_of(name).is_none());
                let similar = self.program.speller.similar(&name.text, named);
                self.mistakes.push(Mistake::UnknownFunction { name: name.clone(), similar });
            }
        }
    }
}
