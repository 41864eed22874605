//! Gives each variable of a function a slot in its frame. Variables that are never live together share one, which
//! keeps frames small, so that calls are quick and recursion can go deep.
//!
//! This is linear scan (Poletto and Sarkar), with as many registers as it wants. A variable's live interval runs
//! from its definition to its last use in the text:
//!
//! ```text
//! function back(xs)                   xs is in slot 0
//!   let t1 = element xs, 1            t1 takes slot 1
//!   let t2 = call[back] t1            t1 ends, so t2 takes slot 1
//!   let t3 = element xs, 0            xs ends, so t3 takes slot 0
//! ```

use la_arena::ArenaMap;

use super::shortcuts::operands;
use crate::anf::{Action, Atom, BlockId, Function, Var};
use crate::with_room_to_recurse;

/// A frame holds the parameters, then the assignable locals, then the other variables.
pub struct Frame {
    pub slots: ArenaMap<Var, u32>,
    pub size: u32,
}

/// Leaves out the variables that do not `need_slot`. Unless they `may_share`, each has its own.
pub fn allocate(function: &Function, need_slot: impl Fn(Var) -> bool, may_share: bool) -> Frame {
    // 1. List the definitions and uses in the order of the text, and so find where each interval ends.
    let mut scan = Scan { function, events: Vec::new(), intervals: ArenaMap::new() };
    function.params.iter().for_each(|&param| scan.define(param, 0));
    scan.block(function.body, 0);

    // 2. Go through the list. A definition takes a free slot if there is one, and the end of an interval frees one.
    let mut frame = Frame {
        slots: function.params.iter().copied().zip(0..).collect(),
        size: (function.params.len() + function.locals.len()) as u32,
    };
    let mut free = Vec::new();
    for (position, &var) in scan.events.iter().enumerate().filter(|&(_, &var)| need_slot(var)) {
        let slot = *frame.slots.entry(var).or_insert_with(|| {
            free.pop().unwrap_or_else(|| {
                frame.size += 1;
                frame.size - 1
            })
        });
        if may_share && scan.intervals[var].end == position {
            free.push(slot);
        }
    }
    frame
}

struct Scan<'a> {
    function: &'a Function,
    /// The variable of each definition and each use.
    events: Vec<Var>,
    intervals: ArenaMap<Var, Interval>,
}

struct Interval {
    /// A position in [`Scan::events`].
    end: usize,
    /// How many loops are around the definition.
    loop_depth: u32,
}

/// The end of an interval that lasts as long as its frame.
const NEVER: usize = usize::MAX;

impl Scan<'_> {
    fn block(&mut self, block: BlockId, loop_depth: u32) {
        let function = self.function;
        for step in function.blocks[block].steps.iter().map(|&step| &function.steps[step]) {
            self.read(operands(step), loop_depth);
            let inner_depth = loop_depth + u32::from(matches!(step.action, Action::Loop(_)));
            for inner in step.action.blocks() {
                with_room_to_recurse(|| self.block(inner, inner_depth));
            }
            if let Some(result) = step.result {
                self.define(result, loop_depth);
            }
        }
        self.read(function.blocks[block].end.operands(), loop_depth);
    }

    fn define(&mut self, var: Var, loop_depth: u32) {
        self.intervals.insert(var, Interval { end: self.events.len(), loop_depth });
        self.events.push(var);
    }

    fn read(&mut self, atoms: &[Atom], loop_depth: u32) {
        for var in atoms.iter().filter_map(|atom| atom.var()) {
            let interval = &mut self.intervals[var];
            // What a loop reads from outside it, it reads again in the next round.
            let end = if loop_depth > interval.loop_depth { NEVER } else { self.events.len() };
            interval.end = interval.end.max(end);
            self.events.push(var);
        }
    }
}
