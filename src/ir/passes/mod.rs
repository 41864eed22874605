//! The optimiser: a table of passes, which the driver runs in order. `docs/passes.md` shows each at work, and
//! `docs/writing-a-pass.md` shows how to add one.
//!
//! A pass takes a program in [normal form](super::verify()) and leaves it in normal form, with the same behaviour. So
//! the passes are correct in any order, and the order below is only about what pays.

mod accumulate;
mod auto_parallel;
mod base_cases;
mod cfg;
mod checks;
mod concat;
mod cse;
mod dce;
mod expand_apply;
mod flow;
mod fold;
mod if_convert;
mod inline;
mod libm;
mod licm;
mod modulo_cons;
mod pending;
mod promote;
mod ranges;
mod reassociate;
mod rotate;
mod saved_frames;
mod scalars;
mod short_circuit;
mod sink;
mod specialise;
mod switch;
mod tail_loops;
mod thread;
mod uncurry;
mod unroll;
mod unroll_fully;
mod unroll_loops;
mod vectorise;
mod version;

use super::{Forking, Program};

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

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// As `--passes`, `--dump-after` and error messages call it.
    pub name: &'static str,
    /// The lowest level that runs it. A pass of level 0 runs whatever the schedule is.
    pub level: OptLevel,
    pub run: fn(&mut Program),
}

impl Pass {
    /// A pass of the caller's own, to put in a schedule.
    pub const fn new(name: &'static str, run: fn(&mut Program)) -> Pass {
        Pass { name, level: OptLevel::O1, run }
    }
}

const fn pass(name: &'static str, level: OptLevel, run: fn(&mut Program)) -> Pass {
    Pass { name, level, run }
}

use OptLevel::{O0, O1, O2};

const ACCUMULATE: Pass = pass("accumulate", O2, accumulate::run);
const AUTO_PARALLEL: Pass = pass("auto-parallel", O0, auto_parallel::run);
const CFG: Pass = pass("cfg", O1, cfg::run);
const CHECKS: Pass = pass("checks", O1, checks::run);
const CONCAT: Pass = pass("concat", O2, concat::run);
const CSE: Pass = pass("cse", O1, cse::run);
const DCE: Pass = pass("dce", O1, dce::run);
const EARLY_IF_CONVERT: Pass = pass("early-if-convert", O2, if_convert::run_early);
const EXPAND_APPLY: Pass = pass("expand-apply", O0, expand_apply::run);
const FLOW: Pass = pass("flow", O2, flow::run);
const FOLD: Pass = pass("fold", O1, fold::run);
const HOIST: Pass = pass("hoist", O2, licm::hoist::run);
const IF_CONVERT: Pass = pass("if-convert", O2, if_convert::run);
const INLINE: Pass = pass("inline", O1, inline::run);
const LIBM: Pass = pass("libm", O0, libm::run);
const MODULO_CONS: Pass = pass("modulo-cons", O2, modulo_cons::run);
const PEEL: Pass = pass("peel", O2, licm::peel::run);
const PROMOTE: Pass = pass("promote", O2, promote::run);
const RANGES: Pass = pass("ranges", O2, ranges::run);
const REASSOCIATE: Pass = pass("reassociate", O2, reassociate::run);
const ROTATE: Pass = pass("rotate", O2, rotate::run);
const SCALARS: Pass = pass("scalars", O2, scalars::run);
const SHORT_CIRCUIT: Pass = pass("short-circuit", O2, short_circuit::run);
const SINK: Pass = pass("sink", O2, sink::run);
const SPECIALISE: Pass = pass("specialise", O2, specialise::run);
const SPLIT_LOOPS: Pass = pass("split-loops", O2, licm::split::run);
const SWITCH: Pass = pass("switch", O2, switch::run);
const TAIL_LOOPS: Pass = pass("tail-loops", O1, tail_loops::run);
const THREAD: Pass = pass("thread", O2, thread::run);
const UNCURRY: Pass = pass("uncurry", O1, uncurry::run);
const UNROLL: Pass = pass("unroll", O2, unroll::run);
const UNROLL_FULLY: Pass = pass("unroll-fully", O2, unroll_fully::run);
const UNROLL_LOOPS: Pass = pass("unroll-loops", O2, unroll_loops::run);
const VECTORISE: Pass = pass("vectorise", O2, vectorise::run);
const VERSION: Pass = pass("version", O2, version::run);

/// Clears up after a pass that copies code or reveals facts.
const TIDY: &[Pass] = &[CFG, FOLD, CHECKS, CSE, FOLD, DCE, CFG];

/// Each row runs at its level and above, less the passes of a higher level.
#[rustfmt::skip]
const SCHEDULE: &[(OptLevel, &[Pass])] = &[
    (O0, &[LIBM]),
    // Cloning comes before loops, in which a closure parameter is no longer plainly the argument.
    (O1, &[FOLD, UNCURRY, SPECIALISE, DCE, SHORT_CIRCUIT, CFG]),
    // Without their checks, many more functions are small enough to inline.
    (O1, &[FLOW, CFG, FOLD, CHECKS, DCE, TAIL_LOOPS, CFG, INLINE]), (O1, TIDY),
    // Inlining shows more closures to their calls, and gives each copy of a constructor a site of its own.
    (O1, &[UNCURRY, SPECIALISE, THREAD, FLOW, CFG, FOLD, DCE, TAIL_LOOPS, INLINE]), (O1, TIDY),
    (O2, &[FLOW, CFG, FOLD, DCE, SCALARS, TAIL_LOOPS, INLINE]), (O2, TIDY),
    // The last analysis: what follows makes holes, which would blur it.
    (O2, &[THREAD, SHORT_CIRCUIT, CFG, FLOW, CFG, FOLD, DCE, SCALARS, TAIL_LOOPS]), (O2, TIDY),
    // Only if it is asked for. An accumulator would take one of the two calls away.
    (O0, &[AUTO_PARALLEL]),
    (O2, &[RANGES, ACCUMULATE, MODULO_CONS, INLINE, CFG, DCE, UNROLL]), (O2, TIDY),
    (O2, &[THREAD, CFG, FOLD, CONCAT, SINK, SPLIT_LOOPS, CFG, SWITCH, ROTATE]), (O2, TIDY),
    // Twice, for a loop within a loop. Rotation has also shown where a flag ends a loop.
    (O2, &[UNROLL_FULLY, THREAD, CFG, FOLD, CFG, FOLD, UNROLL_FULLY, CFG, FOLD, CFG, CSE]),
    (O2, &[RANGES, FOLD, SPLIT_LOOPS, CFG, EARLY_IF_CONVERT, CFG, FOLD, CSE, FOLD, DCE, CFG]),
    // Once a loop tests at the bottom, its first block runs on every trip.
    (O2, &[HOIST, VECTORISE, VERSION, CSE, PEEL, CFG, CSE, FOLD, DCE, CFG]),
    // Once arithmetic has been run early, `cse` and `hoist` must leave it alone, so this comes after them.
    (O2, &[IF_CONVERT, CFG, FOLD, DCE, PROMOTE, REASSOCIATE, UNROLL_LOOPS, CFG, FOLD, DCE]),
    (O0, &[EXPAND_APPLY]),
];

/// The passes that run at `level`, in order. Most come several times.
pub fn schedule(level: OptLevel) -> impl Iterator<Item = Pass> {
    let rows = SCHEDULE.iter().filter(move |(lowest, _)| *lowest <= level);
    rows.flat_map(|(_, passes)| *passes).copied().filter(move |pass| pass.level <= level)
}

/// `chosen`, and then the passes that no schedule can do without: `libm`, `auto-parallel` if it is asked for,
/// and `expand-apply`, which the back end needs.
pub fn completed(chosen: &[Pass], forking: Forking) -> Vec<Pass> {
    let mut passes = chosen.to_vec();
    if chosen.iter().all(|pass| pass.name != LIBM.name) {
        passes.push(LIBM);
    }
    if forking != Forking::Never && chosen.iter().all(|pass| pass.name != AUTO_PARALLEL.name) {
        passes.push(AUTO_PARALLEL);
    }
    if passes.last().is_none_or(|last| last.name != EXPAND_APPLY.name) {
        passes.push(EXPAND_APPLY);
    }
    passes
}

/// The built-in pass with this name.
pub fn named(name: &str) -> Option<Pass> {
    schedule(OptLevel::O2).find(|pass| pass.name == name)
}
