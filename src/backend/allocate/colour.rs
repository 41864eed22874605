//! Colours the interference graph, with coalescing.
//!
//! Values that are copied to each other are first gathered into groups that can share a register, and each
//! group picks one, the groups with most at stake first. That is ordinary graph colouring, and may leave a
//! group without. Then each value takes its group's register if it can, in the order of definition. There at
//! least one register is always free: the neighbours coloured so far are live at the definition.

use la_arena::ArenaMap;
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;

use super::{LiveSet, Liveness};
use crate::backend::convention::{self, Passed, allocatable};
use crate::backend::machine::{Function, Opcode, Operand, Virtual, WideOp};
use crate::backend::x86::{Mnemonic, RAX, RDX, Register};
use crate::ir::{id, index};

/// Two groups that both have more edges than this are not tested for merging, which keeps coalescing linear.
const MOST_TESTED_EDGES: usize = 2048;

pub fn colour(function: &Function, liveness: &Liveness) -> ArenaMap<Virtual, Register> {
    let interference = Interference::new(function, liveness);
    let groups = coalesce(&interference, Wishes::new(function, liveness));
    let picks = pick_for_groups(function, &interference, &groups);

    let mut registers: ArenaMap<Virtual, Register> = ArenaMap::new();
    for &value in &interference.defined {
        let mut scores = groups.scores(groups.of[index(value)]);
        if let Some(pick) = picks[groups.of[index(value)]] {
            scores[usize::from(pick.0)] = f32::MAX;
        }
        for neighbour in interference.neighbours(value) {
            match (registers.get(neighbour), picks[groups.of[index(neighbour)]]) {
                (Some(taken), _) => scores[usize::from(taken.0)] = f32::NEG_INFINITY,
                (None, Some(wanted)) => {
                    scores[usize::from(wanted.0)] -= groups.stakes[groups.of[index(neighbour)]]
                }
                (None, None) => {}
            }
        }
        registers.insert(value, best(function, value, &scores).expect("spilling has left a register free"));
    }
    registers
}

type Scores = [f32; Register::COUNT];

/// The register of `value`'s class with the highest score, and of those the most preferred.
fn best(function: &Function, value: Virtual, scores: &Scores) -> Option<Register> {
    let score = |register: &Register| scores[usize::from(register.0)];
    let candidates = allocatable(function.virtuals[value].class).iter().rev().copied();
    candidates
        .filter(|register| score(register) > f32::NEG_INFINITY)
        .max_by(|a, b| score(a).total_cmp(&score(b)))
}

/// An edge joins two values of one class if one is live where the other is defined.
pub struct Interference {
    graph: UnGraph<(), ()>,
    /// The values that need a register, each after those whose definitions dominate its own.
    defined: Vec<Virtual>,
}

impl Interference {
    pub fn new(function: &Function, liveness: &Liveness) -> Interference {
        let mut graph = UnGraph::default();
        for _ in function.virtuals.iter() {
            graph.add_node(());
        }
        let mut defined = Vec::new();
        let mut define = |values: &[Virtual], live: &LiveSet<_>| {
            let values: Vec<Virtual> = values.iter().copied().filter(|&value| live.contains(value)).collect();
            for (position, &value) in values.iter().enumerate() {
                let class = function.virtuals[value].class;
                for other in live.iter().filter(|other| !values[..=position].contains(other)) {
                    if function.virtuals[other].class == class {
                        graph.add_edge(NodeIndex::new(index(value)), NodeIndex::new(index(other)), ());
                    }
                }
                defined.push(value);
            }
        };
        for (number, block) in function.blocks.iter().enumerate().rev() {
            let at_start = liveness.scan(function, number, |inst, live| define(&inst.results, live));
            define(&block.params, &at_start);
        }
        defined.reverse();
        Interference { graph, defined }
    }

    pub fn edges(&self) -> impl Iterator<Item = [Virtual; 2]> {
        self.graph.raw_edges().iter().map(|edge| [edge.source(), edge.target()].map(|node| id(node.index())))
    }

    fn neighbours(&self, value: Virtual) -> impl Iterator<Item = Virtual> {
        self.graph.neighbors(NodeIndex::new(index(value))).map(|node| id(node.index()))
    }
}

/// The copies that colouring could make needless, each weighed by how often it would run.
#[derive(Default)]
struct Wishes {
    together: Vec<(Virtual, Virtual, f32)>,
    /// A negative weight is a wish to avoid the register.
    fixed: Vec<(Virtual, Register, f32)>,
}

impl Wishes {
    fn new(function: &Function, liveness: &Liveness) -> Wishes {
        let mut wishes = Wishes::default();
        let class = |value: &Virtual| function.virtuals[*value].class;
        let params = &function.blocks[0].params;
        wishes.pass(params.iter().copied().map(Some), convention::arguments(params.iter().map(class)), 1.0);
        for (number, block) in function.blocks.iter().enumerate() {
            let weight = block.frequency;
            liveness.scan(function, number, |inst, live| {
                let operands = || inst.operands.iter().map(Operand::reg);
                let mut share = |operand: usize, part: f32| {
                    wishes
                        .together
                        .extend(inst.operands[operand].reg().map(|a| (a, inst.results[0], part * weight)));
                };
                match &inst.opcode {
                    Opcode::Copy => share(0, 1.0),
                    // A sum can go anywhere, by `lea`.
                    Opcode::Binary(Mnemonic::Add) => {
                        [0, 1].into_iter().for_each(|operand| share(operand, 0.1))
                    }
                    Opcode::Binary(_) => share(0, 0.9),
                    Opcode::Select(_) => [2, 3].into_iter().for_each(|operand| share(operand, 0.9)),
                    Opcode::Wide(op) => {
                        let survivors = live.iter().filter(|&value| value != inst.results[0]);
                        wishes.fixed.extend(
                            survivors.flat_map(|value| [RAX, RDX].map(|r| (value, r, -4.0 * weight))),
                        );
                        wishes.fixed.push((
                            inst.results[0],
                            if *op == WideOp::Quotient { RAX } else { RDX },
                            weight,
                        ));
                    }
                    Opcode::Jump(target) => {
                        let pairs = operands().zip(&function.blocks[*target].params);
                        wishes.together.extend(pairs.filter_map(|(arg, &param)| Some((arg?, param, weight))));
                    }
                    Opcode::Call(_, places) | Opcode::TailCall(_, places) | Opcode::Return(places) => {
                        wishes.pass(operands(), places.iter().copied(), weight);
                        let results = convention::results(inst.results.iter().map(class));
                        wishes.pass(inst.results.iter().copied().map(Some), results, weight);
                    }
                    _ => {}
                }
            });
        }
        let kind = |value: Virtual| Some(class(&value)).filter(|_| !function.virtuals[value].is_slot);
        wishes.together.retain(|&(a, b, _)| kind(a).is_some() && kind(a) == kind(b));
        wishes
    }

    fn pass(
        &mut self,
        values: impl Iterator<Item = Option<Virtual>>,
        places: impl Iterator<Item = Passed>,
        weight: f32,
    ) {
        for pair in values.zip(places) {
            if let (Some(value), Passed::In(register)) = pair {
                self.fixed.push((value, register, weight));
            }
        }
    }
}

/// Sets of values that do not interfere, each under the index of one of them.
struct Groups {
    of: Vec<usize>,
    members: Vec<Vec<Virtual>>,
    fixed: Vec<Vec<(Register, f32)>>,
    /// The weight of all the wishes that depend on the group's register.
    stakes: Vec<f32>,
}

impl Groups {
    fn scores(&self, group: usize) -> Scores {
        let mut scores = [0.0; Register::COUNT];
        self.fixed[group].iter().for_each(|&(register, weight)| scores[usize::from(register.0)] += weight);
        scores
    }
}

fn coalesce(interference: &Interference, mut wishes: Wishes) -> Groups {
    let count = interference.graph.node_count();
    let mut sets = UnionFind::<usize>::new(count);
    let mut members = vec![Vec::new(); count];
    interference.defined.iter().for_each(|&value| members[index(value)].push(value));
    let mut stakes = vec![0.0; count];
    let mut edges: Vec<usize> = (0..count).map(|value| interference.neighbours(id(value)).count()).collect();
    wishes.together.sort_by(|a, b| b.2.total_cmp(&a.2));
    for (a, b, weight) in wishes.together {
        let mut pair = [sets.find_mut(index(a)), sets.find_mut(index(b))];
        pair.sort_by_key(|&group| edges[group] + members[group].len());
        let [small, large] = pair;
        let mut neighbours = members[small].iter().flat_map(|&member| interference.neighbours(member));
        if small == large
            || edges[small] > MOST_TESTED_EDGES
            || neighbours.any(|n| sets.find(index(n)) == large)
        {
            continue;
        }
        sets.union(small, large);
        let mut merged = std::mem::take(&mut members[large]);
        merged.append(&mut members[small]);
        let group = sets.find(small);
        members[group] = merged;
        edges[group] = edges[small] + edges[large];
        stakes[group] = stakes[small] + stakes[large] + weight;
    }
    let of = sets.into_labeling();
    let mut fixed: Vec<Vec<(Register, f32)>> = vec![Vec::new(); count];
    for (value, register, weight) in wishes.fixed {
        let group = of[index(value)];
        stakes[group] += weight.abs();
        match fixed[group].iter_mut().find(|(other, _)| *other == register) {
            Some((_, total)) => *total += weight,
            None => fixed[group].push((register, weight)),
        }
    }
    Groups { of, members, fixed, stakes }
}

fn pick_for_groups(
    function: &Function,
    interference: &Interference,
    groups: &Groups,
) -> Vec<Option<Register>> {
    let mut order: Vec<usize> = interference.defined.iter().map(|&value| index(value)).collect();
    order.retain(|&value| groups.of[value] == value);
    order.sort_by(|&a, &b| groups.stakes[b].total_cmp(&groups.stakes[a]));
    let mut picks: Vec<Option<Register>> = vec![None; groups.of.len()];
    let mut last_seen_by = vec![usize::MAX; groups.of.len()];
    for group in order {
        let mut scores = groups.scores(group);
        for neighbour in groups.members[group].iter().flat_map(|&member| interference.neighbours(member)) {
            let rival = groups.of[index(neighbour)];
            if std::mem::replace(&mut last_seen_by[rival], group) == group {
                continue;
            }
            match picks[rival] {
                Some(taken) => scores[usize::from(taken.0)] = f32::NEG_INFINITY,
                None => groups.fixed[rival]
                    .iter()
                    .for_each(|&(r, weight)| scores[usize::from(r.0)] -= weight / 2.0),
            }
        }
        picks[group] = best(function, id(group), &scores);
    }
    picks
}
