//! What a branch shows, in the blocks that each of its arms dominates. LLVM calls this correlated value propagation.
//!
//! ```text
//!     c: bool = eq x, 3
//!     branch c, b1, b2        in b1:  c is yes,  `eq x, 3` is yes,  `ne x, 3` is no,  and x is 3
//!                             in b2:  c is no,   `eq x, 3` is no,   `ne x, 3` is yes
//! ```

use la_arena::ArenaMap;

use super::table::Table;
use crate::anf::{Atom, Comparison, Op, Var};
use crate::ir::analysis::ScopedMap;
use crate::ir::{Args, Inst};

#[derive(Default)]
pub struct BranchFacts {
    /// The comparison or test that defines each condition.
    tests: ArenaMap<Var, (Op, Args)>,
    /// The variables that the branches on the way here have shown to equal a constant.
    constants: ScopedMap<Var, Atom>,
}

impl BranchFacts {
    pub fn enter(&mut self, depth: usize) {
        self.constants.enter(depth);
    }

    /// Remembers `inst` if it is a test, for a later branch on its result.
    pub fn note_test(&mut self, inst: &Inst) {
        if matches!(inst.op, Op::Compare(_) | Op::Is(_)) {
            self.tests.insert(inst.results[0], (inst.op, inst.args.clone()));
        }
    }

    /// Draws the conclusions from `condition` being `holds`.
    pub fn assume(&mut self, condition: Var, holds: bool, table: &mut Table) {
        self.constants.insert(condition, Atom::Bool(holds));
        let Some((op, args)) = self.tests.get(condition) else { return };
        table.insert(*op, args, Atom::Bool(holds));

        let Op::Compare(comparison) = *op else { return };
        table.insert(Op::Compare(comparison.negated()), args, Atom::Bool(!holds));

        let true_comparison = if holds { comparison } else { comparison.negated() };
        if let (Comparison::Eq, &[Atom::Var(var), constant]) = (true_comparison, &args[..])
            && constant.as_integer().is_some()
        {
            self.constants.insert(var, constant);
        }
    }

    /// The constant that `atom` is known to equal, or else `atom` itself.
    pub fn as_constant(&self, atom: Atom) -> Atom {
        atom.var().and_then(|var| self.constants.get(&var)).unwrap_or(atom)
    }

    /// Only where `fold` can use a constant. Elsewhere a variable is as cheap, and may keep a phi redundant.
    pub fn propagate_constants(&self, inst: &mut Inst) {
        if matches!(inst.op, Op::Compare(_) | Op::Binary(_) | Op::Not | Op::FromBool(_) | Op::Select) {
            for arg in &mut inst.args {
                *arg = self.as_constant(*arg);
            }
        }
    }
}
