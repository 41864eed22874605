//! The verifier. It checks the rules that every pass may assume and must keep:
//!
//! - Every block can be reached, and blocks are numbered in reverse postorder.
//! - The graph is reducible: an edge to an earlier block goes to one that dominates its source.
//! - The entry has no predecessor. A target of a branch or switch has no other predecessor, and no parameters. So
//!   there are no critical edges.
//! - Each variable is defined once, and its definition dominates its uses.
//! - Operands, results, arguments and returned values have the representations that their users expect
//!   (`signature.rs`).
//! - The functions of a closure or a record take and give what a call through it expects (`shapes.rs`).
//! - A function has at most [`MOST_RESULTS`] results, and a switch has cases that make a small table.
//! - No function takes or returns a vector.
//!
//! It does not know what kind of value a variable holds. `element 5, 0` keeps to the rules, and its behaviour is
//! undefined.

mod shapes;
mod signature;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use la_arena::ArenaMap;

use self::shapes::Shapes;
use self::signature::{Signature, reps_of, same_reps, signature};
use super::analysis::{Cfg, Dominators};
use super::{Block, Function, Inst, MOST_RESULTS, Program, SWITCH_CASE_LIMIT, Site, Terminator, index};
use crate::anf::spelling::{self, REPS, word};
use crate::anf::{Atom, Callee, FuncId, Op, Rep, Var};

/// A switch's table has an entry for each number from its lowest case to its highest. It may have this many for each
/// case, and `SPARE_ENTRIES` more.
const ENTRIES_PER_CASE: i64 = 4;
const SPARE_ENTRIES: i64 = 256;

/// A broken rule, and where.
#[derive(Debug)]
pub struct VerifyError {
    pub function: String,
    pub block: Block,
    /// That of the instruction or terminator which breaks the rule.
    pub site: Site,
    /// The variable that the rule is about, if it is about one.
    pub variable: Option<Var>,
    pub problem: String,
}

impl Display for VerifyError {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "in {}, block b{}: {}", self.function, self.block.into_raw(), self.problem)
    }
}

/// Gives the first broken rule. It finds the dominators by another method than the passes do, so as not to trust
/// theirs.
pub fn verify(program: &Program) -> Result<(), VerifyError> {
    errors(program, Dominators::of_any_graph).next().map_or(Ok(()), |(_, error)| Err(error))
}

/// The first broken rule of each function that has one.
pub(super) fn errors(
    program: &Program,
    find_dominators: fn(&Cfg) -> Dominators,
) -> impl Iterator<Item = (FuncId, VerifyError)> {
    let mut shapes = Shapes::default();
    program.functions.iter().filter_map(move |(id, function)| {
        let mut verifier = Verifier {
            program,
            function,
            shapes: &mut shapes,
            defining_blocks: ArenaMap::new(),
            block: function.entry(),
            site: None,
            variable: None,
        };
        let problem = verifier.function(find_dominators).err()?;
        let Verifier { block, site, variable, .. } = verifier;
        let function = program.tables.functions[id].symbol.to_string();
        Some((id, VerifyError { function, block, site, variable, problem }))
    })
}

/// The error says what is wrong. After a semicolon it may say how to mend that.
type Verdict = Result<(), String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(problem()) }
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    shapes: &'a mut Shapes,
    /// For the variables whose definitions have been passed.
    defining_blocks: ArenaMap<Var, Block>,
    // What is being checked, and so gets the blame.
    block: Block,
    site: Site,
    variable: Option<Var>,
}

impl Verifier<'_> {
    fn function(&mut self, find_dominators: fn(&Cfg) -> Dominators) -> Verdict {
        let function = self.function;
        require(function.results.len() <= MOST_RESULTS, || {
            format!("a function may have at most {MOST_RESULTS} results")
        })?;
        let params = reps_of(function, function.params());
        require(!params.contains(&Rep::I32x8) && !function.results.contains(&Rep::I32x8), || {
            "a function can neither take nor return a vector".into()
        })?;
        let mut targets = function.blocks.values().flat_map(|data| data.terminator.successors());
        require(targets.all(|&target| index(target) < function.blocks.len()), || {
            "an edge goes to a block that the function does not have".into()
        })?;

        let cfg = Cfg::new(function);
        for (block, data) in function.blocks.iter() {
            (self.block, self.site) = (block, data.terminator_site);
            self.edges(&cfg)?;
        }

        let dominators = find_dominators(&cfg);
        for (block, data) in function.blocks.iter() {
            (self.block, self.site) = (block, None);
            self.define(&data.params)?;
            for inst in &data.insts {
                self.site = inst.site;
                self.operands(&inst.args, &dominators)?;
                self.define(&inst.results)?;
                self.inst(inst)?;
            }
            self.site = data.terminator_site;
            self.operands(data.terminator.args(), &dominators)?;
            self.terminator(&data.terminator)?;
            let is_forward_or_back = |&target: &Block| target > block || dominators.dominates(target, block);
            require(data.terminator.successors().iter().all(is_forward_or_back), || {
                "this jump closes a loop that can be entered at more than one block, so the graph is irreducible".into()
            })?;
        }
        Ok(())
    }

    fn edges(&self, cfg: &Cfg) -> Verdict {
        if self.block == self.function.entry() {
            require(cfg.predecessors(self.block).next().is_none(), || {
                "the entry block has a predecessor".into()
            })?;
        } else {
            require(cfg.forward_predecessors(self.block).next().is_some(), || {
                "no earlier block leads here; a pass must call `renumber` after it changes edges".into()
            })?;
        }
        let terminator = &self.function.blocks[self.block].terminator;
        if let Terminator::Branch(..) | Terminator::Switch(..) = terminator {
            for &target in terminator.successors() {
                require(cfg.only_predecessor(target).is_some(), || {
                    "a target of this branch has another predecessor; put a block on that critical edge"
                        .into()
                })?;
                require(self.function.blocks[target].params.is_empty(), || {
                    "a target of this branch has parameters, but only a jump can pass arguments".into()
                })?;
            }
        }
        Ok(())
    }

    fn blame(&mut self, var: Var, problem: &str) -> Verdict {
        self.variable = Some(var);
        match self.function.vars[var].name.as_str() {
            "" => Err(format!("temporary {} {problem}", var.into_raw())),
            name => Err(format!("variable `{name}` {problem}")),
        }
    }

    fn define(&mut self, vars: &[Var]) -> Verdict {
        for &var in vars {
            if self.defining_blocks.insert(var, self.block).is_some() {
                return self.blame(var, "is defined twice");
            }
        }
        Ok(())
    }

    fn operands(&mut self, atoms: &[Atom], dominators: &Dominators) -> Verdict {
        for &atom in atoms {
            match atom {
                Atom::Var(var) => {
                    let definition = self.defining_blocks.get(var);
                    if !definition.is_some_and(|&block| dominators.dominates(block, self.block)) {
                        return self.blame(var, "is used where it may be undefined");
                    }
                }
                Atom::Static(shape) => self.shapes.check_static(self.program, shape)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn reps(&self, atoms: &[Atom]) -> Vec<Rep> {
        atoms.iter().map(|&atom| self.function.rep(atom)).collect()
    }

    /// Checks an operation and its operands, and gives the representations of its results.
    fn operation(&mut self, op: Op, args: &[Atom]) -> Result<Vec<Rep>, String> {
        let given = self.reps(args);
        self.shapes.check_operation(self.program, op, &given)?;
        let about_op = |problem| format!("`{}` {problem}", spelling::op_name(&self.program.tables, op));
        let Signature { operands, results } = signature(self.program, op, args, &given).map_err(about_op)?;
        same_reps("takes", &operands, "is given", &given).map_err(about_op)?;
        Ok(results)
    }

    fn inst(&mut self, inst: &Inst) -> Verdict {
        let results = self.operation(inst.op, &inst.args)?;
        // What a worker has written may have any representation that fits in a word.
        if inst.op == Op::Read
            && matches!(reps_of(self.function, &inst.results)[..], [rep] if rep != Rep::I32x8)
        {
            return Ok(());
        }
        same_reps("gives", &results, "is bound to", &reps_of(self.function, &inst.results)).map_err(
            |problem| {
                let name = spelling::op_name(&self.program.tables, inst.op);
                match results[..] {
                    [rep] => format!("`{name}` {problem}; begin the line like `x: {} =`", word(REPS, rep)),
                    _ => format!("`{name}` {problem}"),
                }
            },
        )
    }

    fn terminator(&mut self, terminator: &Terminator) -> Verdict {
        let (given, own_results) = (self.reps(terminator.args()), &self.function.results);
        match terminator {
            Terminator::Jump(target, _) => {
                let params = reps_of(self.function, &self.function.blocks[*target].params);
                same_reps("the target of this jump takes", &params, "is given", &given)
            }
            Terminator::Branch(..) => {
                same_reps("`branch` takes", &[Rep::Bool], "is given", &given).map_err(|problem| {
                    problem + "; a `bool` is `yes`, `no`, or the result of a test such as `eq`"
                })
            }
            Terminator::Switch(_, cases, targets) => {
                require(matches!(given[0], Rep::Value | Rep::I32), || {
                    "`switch` takes a value or an i32".into()
                })?;
                require(targets.len() == cases.len() + 1, || {
                    "`switch` needs one more target than cases".into()
                })?;
                check_cases(cases)
            }
            Terminator::Return(_) => {
                same_reps("the function returns", own_results, "`return` is given", &given)
            }
            Terminator::TailCall(Callee::Extern(_), _) => {
                Err("a call of a C function cannot be a tail call".into())
            }
            Terminator::TailCall(callee, args) => {
                let results = self.operation(Op::Call(*callee), args)?;
                same_reps("the function returns", own_results, "its tail call gives", &results)
            }
            Terminator::Halt | Terminator::Unreachable => Ok(()),
        }
    }
}

fn check_cases(cases: &[i64]) -> Verdict {
    let distinct = BTreeSet::from_iter(cases.iter().copied());
    require(distinct.len() == cases.len(), || "`switch` has the same case twice".into())?;
    require(cases.iter().all(|case| case.unsigned_abs() < SWITCH_CASE_LIMIT), || {
        format!("the cases of a `switch` must be nearer to zero than {SWITCH_CASE_LIMIT}")
    })?;
    let (Some(lowest), Some(highest)) = (distinct.first(), distinct.last()) else {
        return Err("`switch` needs a case besides `else`".into());
    };
    require(highest - lowest < ENTRIES_PER_CASE * cases.len() as i64 + SPARE_ENTRIES, || {
        "the cases of this `switch` are too far apart for a jump table; use comparisons and branches".into()
    })
}
