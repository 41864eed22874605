//! Clears the slots whose values will not be read again, so that the collector can take their objects.
//!
//! A frame has a slot for every variable of its function, and all are roots. Which are dead is worked out only
//! when the heap has reached its limit, by a search forward from where each frame stands, so a program that stays
//! below the limit pays nothing.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Machine;
use super::call::Continuation;
use super::code::{Address, Code, Instruction, Slot};
use crate::interp::heap::Value;

/// Some of the slots of one group. A search follows a whole group at once.
type Slots = u128;
const GROUP: usize = Slots::BITS as usize;

impl Machine<'_> {
    /// Tells whether any object was let go. All before the running instruction must have finished, and
    /// `is_spared` must hold of each position on the stack that a later one has set already.
    #[cold]
    pub(super) fn clear_dead_slots(&mut self, is_spared: impl Fn(usize) -> bool) -> bool {
        let code = self.code;
        let callers = self.continuations.iter().filter_map(|continuation| match *continuation {
            Continuation::Return { call, frame } => Some((frame, call + 1, code.instructions[call].result())),
            Continuation::Apply { .. } => None,
        });
        // The frames of a deep recursion ask the same few questions.
        let (mut answers, mut has_cleared) = (FxHashMap::default(), false);
        for (frame, next, awaited) in callers.chain([(self.frame, self.address, Slot::UNUSED)]) {
            let size = code.routines[code.sites[next].0].frame_size;
            for (group, values) in self.stack[frame..][..size].chunks_mut(GROUP).enumerate() {
                let holders = (0..values.len()).filter(|&index| matches!(values[index], Value::Object(_)));
                let held = holders.fold(0, |slots: Slots, index| slots | 1 << index);
                let asked = held & !bit(awaited, group);
                let live = answers.entry((next, group, asked));
                let dead = held & !*live.or_insert_with(|| live_slots(code, next, group, asked));
                for (index, value) in values.iter_mut().enumerate() {
                    if dead >> index & 1 == 1 && !is_spared(frame + group * GROUP + index) {
                        (*value, has_cleared) = (Value::Null, true);
                    }
                }
            }
        }
        has_cleared
    }
}

/// Those of `slots` that some path from `start` reads before it sets them.
fn live_slots(code: &Code, start: Address, group: usize, slots: Slots) -> Slots {
    let (mut live, mut pending) = (0, vec![(start, slots)]);
    let mut followed: FxHashMap<Address, Slots> = FxHashMap::default();
    while let Some((address, mut unsettled)) = pending.pop() {
        let instruction = &code.instructions[address];
        instruction.operands().iter().for_each(|&operand| live |= unsettled & bit(operand, group));
        unsettled &= !(live | bit(instruction.result(), group));
        match instruction.targets() {
            _ if unsettled == 0 => {}
            None => pending.push((address + 1, unsettled)),
            Some(targets) => pending.extend(targets.into_iter().map(|target| {
                let followed = followed.entry(target).or_default();
                (target, unsettled & !std::mem::replace(followed, *followed | unsettled))
            })),
        }
    }
    live
}

fn bit(slot: Slot, group: usize) -> Slots {
    match slot {
        Slot::Frame(offset) if offset as usize / GROUP == group => 1 << (offset as usize % GROUP),
        _ => 0,
    }
}

impl Instruction {
    /// Leaves out some that can only be numbers or truths.
    fn operands(&self) -> &[Slot] {
        use Instruction::*;
        match self {
            Copy { from, .. } | Yield { from, .. } | Return(from) => std::slice::from_ref(from),
            Operate { args, .. } | LoadItem(_, args) | StoreItem(args) => args,
            CheckNonNull(args) | CheckItem(args) | CheckArray(args) => args,
            New { fields: args, .. } | Call { args, .. } | TailCall { args, .. } => args,
            AddIntegers(..) | SubtractIntegers(..) | MultiplyIntegers(..) | IfLessIntegers(..) => &[],
            AddDoubles(..) | SubtractDoubles(..) | MultiplyDoubles(..) | IfLessDoubles(..) => &[],
            If { .. } | Jump(_) | Repeat(_) | Exit | Unreachable => &[],
        }
    }

    /// The slot that it sets, if that might be to an object.
    pub(super) fn result(&self) -> Slot {
        use Instruction::*;
        match *self {
            Copy { to, .. } | Yield { to, .. } | Operate { to, .. } | LoadItem(to, _) => to,
            New { to, .. } | Call { to, .. } => to,
            _ => Slot::UNUSED,
        }
    }

    /// Where in its function control may go from it. `None` if that is just the next instruction.
    pub(super) fn targets(&self) -> Option<SmallVec<[Address; 2]>> {
        use Instruction::*;
        Some(match *self {
            If { then, otherwise, .. } => smallvec![then, otherwise],
            IfLessIntegers(_, arms) | IfLessDoubles(_, arms) => arms.into(),
            Yield { next, .. } | Jump(next) | Repeat(next) => smallvec![next],
            Return(_) | TailCall { .. } | Exit | Unreachable => smallvec![],
            _ => return None,
        })
    }
}
