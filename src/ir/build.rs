//! Turns ANF into the IR. Nested `if`s and loops become a control-flow graph, and `ssa.rs` turns the assignable locals
//! into SSA variables and phis.

use la_arena::{Arena, ArenaMap};

use super::edit::Substitution;
use super::ssa::{self, Assignable};
use super::{Block, Function, Inst, Origin, Program, Site, Terminator};
use crate::anf::{self, Action, End, FuncId, LocalId, Span, StepId};
use crate::with_room_to_recurse;

/// How many block parameters the locals of a program may need. Each needs one at every `if` and loop between its
/// declaration and an assignment, so that can grow by the square of the source.
pub const MOST_MERGES: usize = 2_000_000;

/// The error is the function in which the program passes [`MOST_MERGES`].
pub fn build(program: &anf::Program) -> Result<Program, FuncId> {
    let (mut origins, mut merges_left) = (Arena::new(), MOST_MERGES);
    let build_one =
        |(id, source)| Ok((id, build_function(id, source, &mut origins, &mut merges_left).ok_or(id)?));
    Ok(Program {
        functions: program.functions.iter().map(build_one).collect::<Result<_, FuncId>>()?,
        tables: program.tables.clone(),
        main: program.main,
        rules: program.rules,
        origins,
        forking: Default::default(),
        linked: Default::default(),
        has_speculated: false,
    })
}

fn build_function(
    id: FuncId,
    source: &anf::Function,
    origins: &mut Arena<Origin>,
    merges_left: &mut usize,
) -> Option<Function> {
    let mut function = Function::new(source.result.into_iter().collect());
    function.vars = source.vars.clone();
    let entry = function.entry();
    function.blocks[entry].params = source.params.clone();
    let locals = source.locals.iter().map(|(id, local)| (id, Assignable::new(local.0.clone()))).collect();
    let mut builder =
        Builder { id, source, origins, function, locals, substitution: Substitution::default() };
    builder.block(source.body, entry, Targets { on_yield: None, on_break: None });

    let Builder { mut function, locals, substitution, .. } = builder;
    ssa::complete_within(
        merges_left,
        &mut function,
        locals.into_iter().map(|(_, local)| local),
        substitution,
    )?;
    Some(function)
}

struct Builder<'a> {
    id: FuncId,
    source: &'a anf::Function,
    origins: &'a mut Arena<Origin>,
    function: Function,
    locals: ArenaMap<LocalId, Assignable>,
    substitution: Substitution,
}

/// Where the ends of an ANF block jump to.
#[derive(Clone, Copy)]
struct Targets {
    on_yield: Option<Block>,
    on_break: Option<Block>,
}

impl Builder<'_> {
    fn site(&mut self, span: Span, step: Option<StepId>) -> Site {
        let origin = Origin { span, function: self.id, step, inlined_at: None };
        self.source.span.map(|_| self.origins.alloc(origin))
    }

    fn empty_block(&mut self) -> Block {
        self.function.add_block(Vec::new(), Terminator::Unreachable, None)
    }

    /// Builds `source` into `current` and the blocks that follow it.
    fn block(&mut self, source: anf::BlockId, mut current: Block, targets: Targets) {
        let source = &self.source.blocks[source];
        for &step in &source.steps {
            current = with_room_to_recurse(|| self.step(step, current, targets));
        }
        self.function.blocks[current].insts.shrink_to_fit();
        self.function.blocks[current].terminator = match &source.end {
            End::Yield(value) => {
                targets.on_yield.map_or(Terminator::Unreachable, |next| Terminator::jump(next, *value))
            }
            End::Break => targets.on_break.map_or(Terminator::Unreachable, |next| Terminator::jump(next, [])),
            End::Return(value) => Terminator::Return(value.iter().copied().collect()),
            End::TailCall { callee, args, span } => {
                self.function.blocks[current].terminator_site = self.site(*span, None);
                Terminator::TailCall(*callee, args.as_slice().into())
            }
            End::Exit => Terminator::Halt,
            End::Unreachable => Terminator::Unreachable,
        };
    }

    /// Builds one step, and gives the block in which the next one goes.
    fn step(&mut self, id: StepId, current: Block, targets: Targets) -> Block {
        let step = &self.source.steps[id];
        let site = self.site(step.span, Some(id));
        match step.action {
            Action::Op(op, ref args) => {
                self.function.blocks[current].insts.push(Inst::new(
                    step.result,
                    op,
                    args.iter().copied(),
                    site,
                ));
            }
            Action::Get(local) => {
                if let Some(result) = step.result {
                    self.locals[local].read(current, result, &mut self.substitution);
                }
            }
            Action::Set(local, value) => self.locals[local].write(current, value),
            Action::If { condition, then, otherwise } => {
                let arms = [self.empty_block(), self.empty_block()];
                let join =
                    self.function.add_block(step.result.into_iter().collect(), Terminator::Unreachable, None);
                self.function.blocks[current].insts.shrink_to_fit();
                self.function.blocks[current].terminator = Terminator::Branch(condition, arms);
                self.function.blocks[current].terminator_site = site;
                self.block(then, arms[0], Targets { on_yield: Some(join), ..targets });
                self.block(otherwise, arms[1], Targets { on_yield: Some(join), ..targets });
                return join;
            }
            Action::Loop(body) => {
                let (header, after) = (self.empty_block(), self.empty_block());
                self.function.blocks[current].terminator = Terminator::jump(header, []);
                self.block(body, header, Targets { on_yield: Some(header), on_break: Some(after) });
                return after;
            }
        }
        current
    }
}
