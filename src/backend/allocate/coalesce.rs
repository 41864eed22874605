//! Aggressive coalescing: gathers the values that affinities join into groups, within which no two interfere.
//! If a whole group gets one register, the copies among its members disappear.
//!
//! A classic allocator merges the nodes of the graph, and must take care that it stays colourable. Here the graph is
//! left alone, and a group is only advice to the colouring, so there is no need for such care.

use petgraph::unionfind::UnionFind;

use super::affinity::{Affinity, Preference};
use super::interference::Interference;
use crate::backend::machine::Virtual;
use crate::backend::x86::Register;
use crate::ir::{id, index};

/// Two groups that both have more edges than this are not tested for merging, which keeps coalescing linear.
const MOST_TESTED_EDGES: usize = 2048;

#[derive(Clone, Default)]
pub struct Group {
    pub members: Vec<Virtual>,
    /// Those of all its members, added up for each register.
    pub preferences: Vec<(Register, f32)>,
    /// That of all the affinities and preferences that depend on its register.
    pub weight: f32,
    /// How many edges of the interference graph its members have.
    degree: usize,
}

/// Every value is in one group, if only by itself. A group's number is the index of one of its members.
pub struct Groups {
    numbers: Vec<usize>,
    pub all: Vec<Group>,
}

impl Groups {
    pub fn number_of(&self, value: Virtual) -> usize {
        self.numbers[index(value)]
    }
}

/// `count` is the number of virtual registers.
pub fn coalesce(
    count: usize,
    interference: &Interference,
    mut affinities: Vec<Affinity>,
    preferences: Vec<Preference>,
) -> Groups {
    // 1. Each value starts in a group of its own.
    let mut sets = UnionFind::<usize>::new(count);
    let alone = |number| Group { degree: interference.neighbours(id(number)).count(), ..Group::default() };
    let mut all = Vec::from_iter((0..count).map(alone));
    for &value in &interference.dominance_order {
        all[index(value)].members.push(value);
    }

    // 2. Heaviest affinity first, merge its two groups unless a member of one interferes with one of the other.
    affinities.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    for Affinity { values, weight } in affinities {
        let mut pair = values.map(|value| sets.find_mut(index(value)));
        pair.sort_by_key(|&number| all[number].degree + all[number].members.len());
        let [small, large] = pair;
        if small == large || all[small].degree > MOST_TESTED_EDGES {
            continue;
        }
        let is_in_large = |value| sets.find(index(value)) == large;
        if all[small].members.iter().any(|&member| interference.neighbours(member).any(is_in_large)) {
            continue;
        }
        sets.union(small, large);
        let (absorbed, mut merged) = (std::mem::take(&mut all[small]), std::mem::take(&mut all[large]));
        merged.members.extend(absorbed.members);
        merged.degree += absorbed.degree;
        merged.weight = merged.weight + absorbed.weight + weight;
        all[sets.find(small)] = merged;
    }

    // 3. A group prefers what its members prefer.
    let numbers = sets.into_labeling();
    for Preference { value, register, weight } in preferences {
        let group = &mut all[numbers[index(value)]];
        group.weight += weight.abs();
        match group.preferences.iter_mut().find(|(other, _)| *other == register) {
            Some((_, total)) => *total += weight,
            None => group.preferences.push((register, weight)),
        }
    }
    Groups { numbers, all }
}
