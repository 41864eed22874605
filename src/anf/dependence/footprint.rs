//! The read set and the write set of each step, with all that is nested in it. Together they are its *footprint*.
//!
//! A deep nest may touch thousands of variables. Its footprint is handed outward whole, and only the smaller ones
//! beside it are ever gone through.

use la_arena::ArenaMap;
use rustc_hash::FxHashSet;

use crate::anf::{Action, Atom, BlockId, Effects, End, LocalId, Step};

/// What a step touches, as seen from the block that it is in.
#[derive(Default)]
pub struct Footprint {
    pub uses: FxHashSet<Atom>,
    pub gets: FxHashSet<LocalId>,
    pub sets: FxHashSet<LocalId>,
    pub effects: Effects,
    /// Whether it may return or end the process.
    pub may_leave: bool,
    pub may_break: bool,
}

impl Footprint {
    pub fn of_end(end: &End) -> Footprint {
        Footprint {
            uses: end.operands().iter().copied().collect(),
            may_leave: !matches!(end, End::Yield(_) | End::Break),
            may_break: matches!(end, End::Break),
            ..Footprint::default()
        }
    }

    /// Takes the footprints of the step's own blocks out of `nested`.
    pub fn of_step(
        step: &Step,
        call_effects: Option<Effects>,
        nested: &mut ArenaMap<BlockId, Footprint>,
    ) -> Footprint {
        let mut footprint = Footprint::default();
        match step.action {
            Action::Op(op, ref args) => {
                footprint.uses.extend(args);
                footprint.effects = call_effects.unwrap_or(Effects::of(op, args));
            }
            Action::Get(local) => _ = footprint.gets.insert(local),
            Action::Set(local, value) => {
                footprint.sets.insert(local);
                footprint.uses.insert(value);
            }
            Action::If { condition, then, otherwise } => {
                let mut arms = [then, otherwise].map(|arm| nested.remove(arm).unwrap_or_default());
                arms.sort_by_key(Footprint::size);
                let [smaller, larger] = arms;
                footprint = larger;
                footprint.absorb(smaller);
                footprint.uses.extend(condition.var().map(Atom::Var));
            }
            Action::Loop(body) => {
                footprint = Footprint { may_break: false, ..nested.remove(body).unwrap_or_default() };
                footprint.effects |= Effects::MAY_STOP;
            }
        }
        footprint
    }

    pub fn size(&self) -> usize {
        self.uses.len() + self.gets.len() + self.sets.len()
    }

    /// The part of it that can meet `neighbours`, or the atoms that they have `defined`.
    pub fn as_seen_by(&self, neighbours: &[Footprint], defined: impl Iterator<Item = Atom>) -> Footprint {
        let locals = || neighbours.iter().flat_map(|other| other.gets.iter().chain(&other.sets)).copied();
        Footprint {
            uses: defined.filter(|atom| self.uses.contains(atom)).collect(),
            gets: locals().filter(|local| self.gets.contains(local)).collect(),
            sets: locals().filter(|local| self.sets.contains(local)).collect(),
            ..*self
        }
    }

    /// Constants are left behind: a check of one guards only what follows it in its own block.
    pub fn absorb(&mut self, other: Footprint) {
        self.uses.extend(other.uses.into_iter().filter(|atom| !atom.is_constant()));
        self.gets.extend(other.gets);
        self.sets.extend(other.sets);
        self.effects |= other.effects;
        self.may_leave |= other.may_leave;
        self.may_break |= other.may_break;
    }
}
