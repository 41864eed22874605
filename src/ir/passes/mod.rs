//! The optimiser: a table of passes, and the one loop that runs them. `docs/passes.md` shows each at work.

mod cfg;
mod checks;
mod cse;
mod dce;
mod expand_apply;
mod fold;
mod inline;
mod tail_loops;
mod uncurry;

use super::Program;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum OptLevel {
    /// Only what the back end needs.
    O0,
    /// The passes that look at one function and its direct callees.
    O1,
    /// Those that look at the whole program too.
    #[default]
    O2,
}

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// The lowest level that runs it. The back end cannot do without a pass of level 0.
    pub level: OptLevel,
    pub run: fn(&mut Program),
}

const fn pass(name: &'static str, level: OptLevel, run: fn(&mut Program)) -> Pass {
    Pass { name, level, run }
}

use OptLevel::{O0, O1};

const CFG: Pass = pass("cfg", O1, cfg::run);
const CHECKS: Pass = pass("checks", O1, checks::run);
const CSE: Pass = pass("cse", O1, cse::run);
const DCE: Pass = pass("dce", O1, dce::run);
const EXPAND_APPLY: Pass = pass("expand-apply", O0, expand_apply::run);
const FOLD: Pass = pass("fold", O1, fold::run);
const INLINE: Pass = pass("inline", O1, inline::run);
const TAIL_LOOPS: Pass = pass("tail-loops", O1, tail_loops::run);
const UNCURRY: Pass = pass("uncurry", O1, uncurry::run);

const TIDY: &[Pass] = &[CFG, FOLD, CHECKS, CSE, FOLD, DCE, CFG];

const STAGES: &[(OptLevel, &[&[Pass]])] = &[
    (O1, &[TIDY, &[UNCURRY, TAIL_LOOPS, INLINE], TIDY, &[UNCURRY, TAIL_LOOPS, INLINE], TIDY]),
    (O0, &[&[EXPAND_APPLY]]),
];

/// The passes that run at `level`, in order. Most come several times.
pub fn schedule(level: OptLevel) -> impl Iterator<Item = Pass> {
    let stages = STAGES.iter().filter(move |(lowest, _)| *lowest <= level);
    stages
        .flat_map(|(_, groups)| groups.iter().copied().flatten())
        .copied()
        .filter(move |pass| pass.level <= level)
}

pub fn named(name: &str) -> Option<Pass> {
    schedule(OptLevel::O2).find(|pass| pass.name == name)
}
