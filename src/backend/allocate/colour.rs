//! Register assignment: colours the interference graph of a function in SSA form (Hack, 2007).
//!
//! Assumes that spilling has left no more values live at any point than there are registers. Then colouring greedily
//! in dominance order cannot fail. When a value's turn comes, those of its neighbours that have a colour were defined
//! before it, so they are all live at its definition. With the value itself they fit in the registers, and so one
//! register is free.
//!
//! *Any* free register would do. The rest of this file is about choosing the one that saves the most copies:
//!
//! ```text
//!     b0(n):  jump b1(n)          n prefers rdi, where it arrives
//!     b1(i):  j = i - 1           n, i and j do not interfere, and affinities join them into one group
//!             ...                 the group plans on rdi, and each of the three finds it free
//!             jump b1(j)          so neither jump needs a `mov`
//! ```

use la_arena::ArenaMap;

use super::affinity;
use super::coalesce::{Group, Groups, coalesce};
use super::interference::Interference;
use super::liveness::Liveness;
use crate::backend::convention::allocatable;
use crate::backend::machine::{Function, Virtual};
use crate::backend::x86::{Class, Register};
use crate::ir::{id, index};

/// How much a neighbouring group's preference counts against a group's own. The neighbour might not have got the
/// register anyway.
const NEIGHBOURS_SHARE: f32 = 0.5;

pub fn colour(function: &Function, liveness: &Liveness, graph: &Interference) -> ArenaMap<Virtual, Register> {
    // 1. Find the copies that a good colouring would save, and coalesce the values that they join into groups.
    let (affinities, preferences) = affinity::collect(function, liveness);
    let groups = coalesce(function.virtuals.len(), graph, affinities, preferences);

    // 2. Plan a register for each group. That is only advice, and some groups may get none.
    let plans = plan_groups(function, graph, &groups);

    // 3. In dominance order, give each value the best of the registers that no neighbour has.
    let mut registers: ArenaMap<Virtual, Register> = ArenaMap::new();
    for &value in &graph.dominance_order {
        let group = groups.number_of(value);
        let mut scores = Scores::of(&groups.all[group]);
        if let Some(planned) = plans[group] {
            scores.put_first(planned);
        }
        for neighbour in graph.neighbours(value) {
            let other = groups.number_of(neighbour);
            if let Some(&taken) = registers.get(neighbour) {
                scores.forbid(taken);
            } else if let Some(planned) = plans[other] {
                // To take this one would spoil the plan of a neighbour whose turn is still to come.
                scores.add(planned, -groups.all[other].weight);
            }
        }
        let best = scores.best(function.virtuals[value].class);
        registers.insert(value, best.expect("spilling has left a register free"));
    }
    registers
}

/// Colours the graph in which each group is one node, greedily and heaviest group first. That graph need not be
/// chordal, so a group may find every register taken. Its members then each take what they can in step 3.
fn plan_groups(function: &Function, graph: &Interference, groups: &Groups) -> Vec<Option<Register>> {
    let names_its_group = |&value: &Virtual| groups.number_of(value) == index(value);
    let mut order = Vec::from_iter(graph.dominance_order.iter().copied().filter(names_its_group).map(index));
    order.sort_by(|&a, &b| groups.all[b].weight.total_cmp(&groups.all[a].weight));

    let mut plans: Vec<Option<Register>> = vec![None; groups.all.len()];
    // Many edges may join two groups, but each group is to count once as the other's neighbour.
    let mut last_counted_for = vec![None; groups.all.len()];
    for group in order {
        let mut scores = Scores::of(&groups.all[group]);
        for neighbour in groups.all[group].members.iter().flat_map(|&member| graph.neighbours(member)) {
            let other = groups.number_of(neighbour);
            if last_counted_for[other] == Some(group) {
                continue;
            }
            last_counted_for[other] = Some(group);
            if let Some(taken) = plans[other] {
                scores.forbid(taken);
            } else {
                for &(register, weight) in &groups.all[other].preferences {
                    scores.add(register, -weight * NEIGHBOURS_SHARE);
                }
            }
        }
        plans[group] = scores.best(function.virtuals[id(group)].class);
    }
    plans
}

/// How good a choice each register would be.
struct Scores([f32; Register::COUNT]);

impl Scores {
    const FORBIDDEN: f32 = f32::NEG_INFINITY;

    fn of(group: &Group) -> Scores {
        let mut scores = Scores([0.0; Register::COUNT]);
        group.preferences.iter().for_each(|&(register, weight)| scores.add(register, weight));
        scores
    }

    fn add(&mut self, register: Register, weight: f32) {
        self.0[usize::from(register.0)] += weight;
    }

    fn put_first(&mut self, register: Register) {
        self.0[usize::from(register.0)] = f32::MAX;
    }

    fn forbid(&mut self, register: Register) {
        self.0[usize::from(register.0)] = Scores::FORBIDDEN;
    }

    /// Of equal scores, the one that `allocatable` lists first wins. `None` if all are forbidden.
    fn best(&self, class: Class) -> Option<Register> {
        let score = |register: &Register| self.0[usize::from(register.0)];
        // Reversed, since `max_by` takes the last of equals.
        let candidates = allocatable(class).iter().rev().copied();
        candidates.filter(|it| score(it) > Scores::FORBIDDEN).max_by(|a, b| score(a).total_cmp(&score(b)))
    }
}
