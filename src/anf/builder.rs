//! Builds an ANF function step by step, in the order in which it runs.

use la_arena::Arena;

use super::{
    Action, Atom, Block, BlockId, End, Function, Local, LocalId, Op, Rep, Span, Step, StepId, Var, Variable,
};

/// Steps go into the innermost open block; at first that is the function's body.
#[derive(Default)]
pub struct FunctionBuilder {
    params: Vec<Var>,
    vars: Arena<Variable>,
    locals: Arena<Local>,
    blocks: Arena<Block>,
    steps: Arena<Step>,
    current: Vec<StepId>,
    enclosing: Vec<Vec<StepId>>,
}

impl FunctionBuilder {
    pub fn param(&mut self, name: &str, rep: Rep) -> Atom {
        let var = self.vars.alloc(Variable { name: name.into(), rep });
        self.params.push(var);
        var.into()
    }

    pub fn local(&mut self, name: &str, rep: Rep) -> LocalId {
        self.locals.alloc(Local(Variable { name: name.into(), rep }))
    }

    /// Gives a temporary the name that the source binds it to.
    pub fn name(&mut self, atom: Atom, name: &str) {
        if let Atom::Var(var) = atom
            && self.vars[var].name.is_empty()
        {
            self.vars[var].name = name.into();
        }
    }

    /// Adds a step that has a result.
    pub fn bind(&mut self, rep: Rep, action: Action, span: Span) -> Atom {
        let var = self.vars.alloc(Variable { name: Default::default(), rep });
        self.current.push(self.steps.alloc(Step { result: Some(var), action, span }));
        var.into()
    }

    /// Adds a step that has no result.
    pub fn perform(&mut self, action: Action, span: Span) {
        self.current.push(self.steps.alloc(Step { result: None, action, span }));
    }

    pub fn compute(&mut self, rep: Rep, op: Op, args: impl Into<Vec<Atom>>, span: Span) -> Atom {
        self.bind(rep, Action::Op(op, args.into()), span)
    }

    pub fn effect(&mut self, op: Op, args: impl Into<Vec<Atom>>, span: Span) {
        self.perform(Action::Op(op, args.into()), span);
    }

    pub fn get(&mut self, local: LocalId, span: Span) -> Atom {
        let Variable { name, rep } = self.locals[local].0.clone();
        let value = self.bind(rep, Action::Get(local), span);
        self.name(value, &name);
        value
    }

    /// Starts a nested block, for an `if` or a loop that is added once the block is closed.
    pub fn open_block(&mut self) {
        self.enclosing.push(std::mem::take(&mut self.current));
    }

    pub fn close_block(&mut self, end: End) -> BlockId {
        let steps = std::mem::replace(&mut self.current, self.enclosing.pop().unwrap_or_default());
        self.blocks.alloc(Block { steps, end })
    }

    pub fn finish(mut self, end: End, result: Option<Rep>, span: Option<Span>) -> Function {
        assert!(self.enclosing.is_empty(), "a nested block is still open");
        let body = self.close_block(end);
        let FunctionBuilder { params, vars, locals, blocks, steps, .. } = self;
        Function { params, result, body, vars, locals, blocks, steps, span }
    }
}
