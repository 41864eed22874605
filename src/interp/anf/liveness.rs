//! Clears the slots whose values will not be read again, so that the collector can take their objects.
//!
//! Every slot of every frame is a root, whether it is live or dead. Compiled code has stack maps to tell the two apart.
//! This machine does its liveness analysis on demand instead, only when the heap has reached its limit, so a program
//! that stays below the limit pays nothing. A slot is live if some path from where its frame stands reads the slot
//! before it writes it.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Machine;
use super::call::Continuation;
use super::code::{Address, Code, Instruction, Slot};
use crate::interp::heap::Value;

/// A bit set of the slots of one group. A search follows a whole group at once.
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
                // The slot that awaits a call's result is dead, and only the other objects are in question.
                let objects = objects_among(values);
                let asked = objects & !bit(awaited, group);
                let answer = answers.entry((next, group, asked));
                let live = *answer.or_insert_with(|| live_slots(code, next, group, asked));
                for (index, value) in values.iter_mut().enumerate() {
                    let is_dead = (objects & !live) & (1 << index) != 0;
                    if is_dead && !is_spared(frame + group * GROUP + index) {
                        *value = Value::Null;
                        has_cleared = true;
                    }
                }
            }
        }
        has_cleared
    }
}

fn objects_among(values: &[Value]) -> Slots {
    let positions = (0..values.len()).filter(|&index| matches!(values[index], Value::Object(_)));
    positions.fold(0, |slots, index| slots | 1 << index)
}

/// Those of `slots` that some path from `start` reads before it writes them. It is a depth-first search of the
/// control-flow graph, which carries the slots that the path so far has neither read nor written.
fn live_slots(code: &Code, start: Address, group: usize, slots: Slots) -> Slots {
    let mut live = 0;
    let mut worklist = vec![(start, slots)];
    // For each target of a jump, the slots that have been followed from there already.
    let mut visited: FxHashMap<Address, Slots> = FxHashMap::default();
    while let Some((address, mut untouched)) = worklist.pop() {
        let instruction = &code.instructions[address];
        for &operand in instruction.operands() {
            live |= untouched & bit(operand, group);
        }
        untouched &= !(live | bit(instruction.result(), group));
        if untouched == 0 {
            continue;
        }
        let Some(targets) = instruction.targets() else {
            worklist.push((address + 1, untouched));
            continue;
        };
        for target in targets {
            let visited = visited.entry(target).or_default();
            worklist.push((target, untouched & !*visited));
            *visited |= untouched;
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
    /// The slots that it reads.
    fn operands(&self) -> &[Slot] {
        use Instruction::*;
        match self {
            Copy { from, .. } | Yield { from, .. } | Return(from) => std::slice::from_ref(from),
            If { condition, .. } => std::slice::from_ref(condition),
            Operate { args, .. } | StoreItem(args) => args,
            Check(_, args) | LessDoubles(_, args) | LoadElement(_, args) | LoadItem(_, args) => args,
            New { fields: args, .. } | Call { args, .. } | TailCall { args, .. } => args,
            AddIntegers(_, args) | SubtractIntegers(_, args) | MultiplyIntegers(_, args) => args,
            AddDoubles(_, args) | SubtractDoubles(_, args) | MultiplyDoubles(_, args) => args,
            AddValues(_, args) | SubtractValues(_, args) | MultiplyValues(_, args) => args,
            IfLessIntegers(args, _) | IfLessDoubles(args, _) | IfEqual(args, _) => args,
            Jump(_) | Repeat(_) | Exit | Unreachable => &[],
        }
    }

    /// The slot that it writes.
    pub(super) fn result(&self) -> Slot {
        use Instruction::*;
        match *self {
            Copy { to, .. } | Yield { to, .. } | Operate { to, .. } | New { to, .. } | Call { to, .. } => to,
            LessDoubles(to, _) | LoadElement(to, _) | LoadItem(to, _) => to,
            AddIntegers(to, _) | SubtractIntegers(to, _) | MultiplyIntegers(to, _) => to,
            AddDoubles(to, _) | SubtractDoubles(to, _) | MultiplyDoubles(to, _) => to,
            AddValues(to, _) | SubtractValues(to, _) | MultiplyValues(to, _) => to,
            Check(..) | StoreItem(_) | If { .. } | IfLessIntegers(..) | IfLessDoubles(..) | IfEqual(..) => {
                Slot::UNUSED
            }
            Jump(_) | Repeat(_) | Return(_) | TailCall { .. } | Exit | Unreachable => Slot::UNUSED,
        }
    }

    /// Its successors in its function. `None` if that is just the next instruction.
    pub(super) fn targets(&self) -> Option<SmallVec<[Address; 2]>> {
        use Instruction::*;
        Some(match *self {
            If { then, otherwise, .. } => smallvec![then, otherwise],
            IfLessIntegers(_, arms) | IfLessDoubles(_, arms) | IfEqual(_, arms) => arms.into(),
            Yield { next, .. } | Jump(next) | Repeat(next) => smallvec![next],
            Return(_) | TailCall { .. } | Exit | Unreachable => smallvec![],
            _ => return None,
        })
    }
}
