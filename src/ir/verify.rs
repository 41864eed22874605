//! Checks the rules that every pass may assume and must keep:
//!
//! - Every block can be reached, and blocks are numbered in reverse postorder. An edge to an earlier block
//!   goes to one that dominates its source, so every loop has one way in.
//! - The entry has no predecessor. A target of a branch or switch has no other, and no parameters.
//! - Each variable is defined once, and its definition dominates its uses.
//! - Operands, results, arguments and returned values have the representations that their users expect.
//! - A function has at most [`MOST_RESULTS`] results.
//! - Only the tests that the back end can do in one step are asked with `is_`; the others are only checked.

use std::fmt::{self, Display, Formatter};

use la_arena::ArenaMap;

use super::analysis::{Cfg, Dominators};
use super::{Block, Function, Inst, MOST_RESULTS, Program, Terminator};
use crate::anf::{Atom, Callee, Op, Place, Rep, Test, Var, spelling};

/// A broken rule, and where.
#[derive(Debug)]
pub struct VerifyError {
    pub function: String,
    pub block: Block,
    pub problem: String,
}

impl Display for VerifyError {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "in {}, block b{}: {}", self.function, self.block.into_raw(), self.problem)
    }
}

pub fn verify(program: &Program) -> Result<(), VerifyError> {
    for (id, function) in program.functions.iter() {
        let verifier = Verifier { program, function };
        verifier.graph().and_then(|dominators| verifier.blocks(&dominators)).map_err(
            |(block, problem)| VerifyError {
                function: program.tables.functions[id].symbol.to_string(),
                block,
                problem,
            },
        )?;
    }
    Ok(())
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
}

impl Verifier<'_> {
    fn graph(&self) -> Result<Dominators, (Block, String)> {
        let cfg = Cfg::new(self.function);
        for (block, data) in self.function.blocks.iter() {
            let is_entry = block == self.function.entry();
            if is_entry == cfg.predecessors(block).any(|predecessor| is_entry || predecessor < block) {
                return Err((
                    block,
                    "only the entry may lack an earlier predecessor, and it may have none".into(),
                ));
            }
            let is_shared = |&target: &Block| {
                cfg.only_predecessor(target).is_none() || !self.function.blocks[target].params.is_empty()
            };
            if !matches!(data.terminator, Terminator::Jump(..))
                && data.terminator.successors().iter().any(is_shared)
            {
                return Err((block, "a target of its branch has parameters or another predecessor".into()));
            }
        }
        Ok(Dominators::of_any_graph(&cfg))
    }

    fn blocks(&self, dominators: &Dominators) -> Result<(), (Block, String)> {
        let mut defining_blocks = ArenaMap::new();
        self.function.block_ids().try_for_each(|block| {
            self.block(block, dominators, &mut defining_blocks).map_err(|problem| (block, problem))
        })
    }

    fn block(
        &self,
        block: Block,
        dominators: &Dominators,
        defining_blocks: &mut ArenaMap<Var, Block>,
    ) -> Result<(), String> {
        let name = |var: Var| format!("variable {} `{}`", var.into_raw(), self.function.vars[var].name);
        let mut visit = |uses: &[Atom], definitions: &[Var]| {
            for var in uses.iter().filter_map(|atom| atom.var()) {
                let is_defined =
                    defining_blocks.get(var).is_some_and(|&home| dominators.dominates(home, block));
                require(is_defined, || format!("{} is used where it may be undefined", name(var)))?;
            }
            definitions.iter().try_for_each(|&var| {
                require(defining_blocks.insert(var, block).is_none(), || {
                    format!("{} is defined twice", name(var))
                })
            })
        };
        let data = &self.function.blocks[block];
        visit(&[], &data.params)?;
        for inst in &data.insts {
            visit(&inst.args, &inst.results)?;
            self.inst(inst).map_err(|problem| {
                format!("`{}` {problem}", spelling::op_name(&self.program.tables, inst.op))
            })?;
        }
        visit(data.terminator.args(), &[])?;
        let closes_loop = |&target: &Block| target > block || dominators.dominates(target, block);
        require(data.terminator.successors().iter().all(closes_loop), || {
            "it enters a loop from the side".into()
        })?;
        self.terminator(&data.terminator).map_err(|problem| format!("its exit {problem}"))
    }

    fn reps(&self, atoms: &[Atom]) -> Vec<Rep> {
        atoms.iter().map(|&atom| self.function.rep(atom)).collect()
    }

    fn terminator(&self, terminator: &Terminator) -> Result<(), String> {
        require(self.function.results.len() <= MOST_RESULTS, || {
            "leaves a function with too many results".into()
        })?;
        let given = self.reps(terminator.args());
        let expected = match terminator {
            Terminator::Jump(target, _) => reps_of(self.function, &self.function.blocks[*target].params),
            Terminator::Branch(..) => vec![Rep::Bool],
            Terminator::Switch(_, cases, targets) => {
                require(targets.len() == cases.len() + 1, || "needs one more target than cases".into())?;
                vec![if given[0] == Rep::I32 { Rep::I32 } else { Rep::Value }]
            }
            Terminator::Return(_) => self.function.results.clone(),
            Terminator::TailCall(callee, _) => {
                let (params, results) = self.signature(Op::Call(*callee), &given)?;
                same_reps("returns", &results, &self.function.results)?;
                params
            }
            Terminator::Halt | Terminator::Unreachable => Vec::new(),
        };
        same_reps("is given", &given, &expected)
    }

    fn inst(&self, inst: &Inst) -> Result<(), String> {
        let given = self.reps(&inst.args);
        let (operands, results) = self.signature(inst.op, &given)?;
        same_reps("is given", &given, &operands)?;
        let bound = reps_of(self.function, &inst.results);
        if inst.op == Op::Read && bound.len() == 1 { Ok(()) } else { same_reps("binds", &bound, &results) }
    }

    /// The operands and results of `op`. Where it takes any representation or number, `given` decides.
    fn signature(&self, op: Op, given: &[Rep]) -> Result<(Vec<Rep>, Vec<Rep>), String> {
        use Rep::{Bool, F64, I32, I64, Value};
        let tables = &self.program.tables;
        let any = given.last().copied().unwrap_or(Value);
        let tested = |test| match test {
            Test::HasElement(_) => vec![Value, Value],
            Test::HasItem => vec![Value, I32],
            Test::NonZero => vec![any],
            Test::NonNegative => vec![I32],
            Test::HasRoom => vec![I64],
            _ => vec![Value],
        };
        let located = |place| match place {
            Place::Element(_) => (vec![Value, Value], Value),
            Place::Field(field, _) => (vec![Value], tables.fields[field].rep),
            Place::Capture(_) => (vec![Value], Value),
            Place::Item(rep) => (vec![Value, I32], rep),
            Place::Global(global) => (vec![], tables.globals[global].rep),
        };
        Ok(match op {
            Op::Binary(_) => (vec![any, any], vec![any]),
            Op::Compare(_) => (vec![any, any], vec![Bool]),
            Op::Not => (vec![Bool], vec![Bool]),
            Op::Select if any == F64 => return Err("cannot choose between doubles".into()),
            Op::Select => (vec![Bool, any, any], vec![any]),
            Op::FromBool(rep) => (vec![Bool], vec![rep]),
            Op::Is(Test::Closure | Test::HasField(_)) => return Err("can only be checked".into()),
            Op::Is(test) => (tested(test), vec![Bool]),
            Op::Check(test) => (tested(test), vec![]),
            Op::New(shape) => (tables.field_reps(shape), vec![Value]),
            Op::NewArray(_) => (vec![I32], vec![Value]),
            Op::Length | Op::ParseInt => (vec![Value], vec![I32]),
            Op::Load(place) => (located(place).0, vec![located(place).1]),
            Op::Store(place, _) => ([located(place).0, vec![located(place).1]].concat(), vec![]),
            Op::StackFrames => (vec![], vec![I64]),
            Op::Arity => (vec![Value], vec![I64]),
            Op::Partial | Op::Concat | Op::Connect => (vec![Value, Value], vec![Value]),
            Op::Call(Callee::Function(callee)) => {
                let callee = self.program.functions.get(callee).ok_or("calls a function that is gone")?;
                (reps_of(callee, callee.params()), callee.results.clone())
            }
            Op::Call(Callee::Apply | Callee::Closure) => (vec![Value; given.len().max(2)], vec![Value]),
            Op::Call(Callee::Method(selector)) => {
                ([&[Value], given.get(1..).unwrap_or(&[])].concat(), vec![tables.selectors[selector].result])
            }
            Op::Call(Callee::Extern(_)) => (vec![F64; given.len()], vec![F64]),
            Op::Print | Op::Sleep => (vec![Value], vec![]),
            Op::Display => (vec![any], vec![]),
            Op::PutByte => (vec![F64], vec![]),
            Op::Input | Op::Arguments | Op::Pipe => (vec![], vec![Value]),
            Op::Fork => (vec![], vec![Bool]),
            Op::Read => (vec![Value], vec![Value]),
            Op::Write => (vec![Value, any], vec![]),
            Op::ForkDepth => (vec![I32], vec![I32]),
            Op::ClaimCore => (vec![I32, I32], vec![Bool]),
            Op::AwaitWorker => (vec![Value], vec![Bool]),
        })
    }
}

fn reps_of(function: &Function, vars: &[Var]) -> Vec<Rep> {
    vars.iter().map(|&var| function.vars[var].rep).collect()
}

fn same_reps(verb: &str, found: &[Rep], expected: &[Rep]) -> Result<(), String> {
    require(found == expected, || format!("{verb} {found:?}, not {expected:?}"))
}
