//! The intermediate representation (IR): a control-flow graph in static single assignment (SSA) form, over the
//! operations and atoms of ANF. Basic blocks take parameters, which are the phis.
//!
//! Between passes every function is in a normal form, which [`verify()`] spells out. In short: blocks are numbered in
//! reverse postorder, the graph is reducible, and there are no critical edges. So every edge has a block in which to
//! note what a branch has shown, or to put copies.
//!
//! A check is a side exit, not a terminator, and yields nothing. No pass moves a load or a division to
//! where it might run without the checks and branches that guarded it, unless it has shown that to be safe, or moves it
//! into a worker, whose failure is harmless.
//!
//! To write a pass, start with `docs/writing-a-pass.md`. These modules are the tools:
//!
//! | module | for |
//! |---|---|
//! | [`analysis`] | the control-flow graph, dominators, loops, the call graph, effects, ranges, 0-CFA |
//! | [`edit`] | replacing variables, adding instructions and blocks, splitting blocks, restoring the normal form |
//! | [`call_site`], [`splice`] | replacing a call by other code, or by its callee's body |
//! | [`duplicate`] | copying blocks, as loop transformations and jump threading do |
//! | [`guard`] | testing ahead of a counted loop what all its trips would check |
//! | [`ssa`] | putting a variable that is assigned in several places into SSA form |

pub mod analysis;
mod build;
pub mod call_site;
pub mod duplicate;
pub mod edit;
mod function;
pub mod guard;
pub mod passes;
pub mod splice;
pub mod ssa;
mod text;
mod verify;

use la_arena::{Arena, ArenaMap, Idx};
use rustc_hash::FxHashSet;

pub use build::{MOST_MERGES, build};
pub use function::{Args, Block, BlockData, Function, Inst, MOST_RESULTS, SWITCH_CASE_LIMIT, Terminator};
pub use text::{Listing, ParseError, ParseErrors, Suggest, VERSION, parse, parse_program};
pub use verify::{VerifyError, verify};

use crate::anf::{FuncId, Rules, Span, StepId, Tables};

#[derive(Clone, Debug)]
pub struct Program {
    pub tables: Tables,
    /// A function that a pass has removed keeps its name in `tables`, and has no entry here.
    pub functions: ArenaMap<FuncId, Function>,
    pub main: FuncId,
    pub rules: Rules,
    /// What each [`Site`] refers to.
    pub origins: Arena<Origin>,
    pub forking: Forking,
    /// The C functions that the program's own objects define, which come before libm's of the same name.
    pub linked: FxHashSet<String>,
    /// Whether `if-convert` has moved tagged arithmetic ahead of the branch that guarded it. From then on no pass may
    /// reuse or move an instruction that [may give a bad word](Inst::may_be_speculative).
    pub has_speculated: bool,
}

/// Where the `auto-parallel` pass may have the program fork.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Forking {
    #[default]
    Never,
    WhereItPays,
    /// For tests: at cheap calls too, and with no idle core.
    WhereLegal,
}

/// Where an instruction came from. Glue code has no site.
pub type Site = Option<Idx<Origin>>;

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub span: Span,
    /// The function of the source that holds the span.
    pub function: FuncId,
    /// The ANF step, unless this was the end of a block.
    pub step: Option<StepId>,
    /// The call that was inlined to bring the instruction here.
    pub inlined_at: Site,
}

impl Program {
    pub fn function_ids(&self) -> Vec<FuncId> {
        self.functions.iter().map(|(id, _)| id).collect()
    }

    /// The sum of the [sizes](BlockData::size) of all blocks.
    pub fn size(&self) -> usize {
        self.functions.values().map(Function::size).sum()
    }

    /// Lets `change` work on each function that there is now, and on the rest of the program beside it.
    pub fn change_each(&mut self, mut change: impl FnMut(&mut Program, FuncId, &mut Function)) {
        for id in self.function_ids() {
            if let Some(mut function) = self.functions.remove(id) {
                change(self, id, &mut function);
                self.functions.insert(id, function);
            }
        }
    }

    /// Adds `function` as a variant of `original`, with `suffix` on its symbol.
    pub fn add_variant(&mut self, original: FuncId, suffix: &str, function: Function) -> FuncId {
        let name = self.tables.functions[original].clone();
        let id = self.tables.declare_function(&name.source, &format!("{}.{suffix}", name.symbol));
        self.functions.insert(id, function);
        id
    }
}

/// An arena index as a number, for tables that are plain vectors.
pub fn index<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

/// The opposite of [`index`].
pub fn id<T>(index: usize) -> Idx<T> {
    Idx::from_raw((index as u32).into())
}
