//! The interference graph: a node for each virtual register, and an edge between two that cannot share a register.
//!
//! In SSA form two values are live at the same point only if one is live where the other is defined. So it is
//! enough to look at the definitions.

use petgraph::graph::{NodeIndex, UnGraph};

use super::live_set::LiveSet;
use super::liveness::Liveness;
use crate::backend::machine::{Function, Virtual, VirtualData};
use crate::ir::{id, index};

pub struct Interference {
    /// Values of different classes never compete for a register, and have no edge.
    graph: UnGraph<(), ()>,
    /// The values that need a register, each after those whose definitions dominate its own. Those of a value's
    /// neighbours that come before it are all live at its definition, and so all interfere with each other. A graph that
    /// can be ordered like that is *chordal*, and this order, backward, is called a perfect elimination order.
    pub dominance_order: Vec<Virtual>,
}

impl Interference {
    pub fn new(function: &Function, liveness: &Liveness) -> Interference {
        let mut interference = Interference { graph: UnGraph::default(), dominance_order: Vec::new() };
        for _ in function.virtuals.iter() {
            interference.graph.add_node(());
        }
        // Liveness is scanned backward, so the definitions are met last first.
        for (number, block) in function.blocks.iter().enumerate().rev() {
            let at_start = liveness.scan(function, number, |inst, live| {
                interference.define(function, &inst.results, live);
            });
            interference.define(function, &block.params, &at_start);
        }
        interference.dominance_order.reverse();
        interference
    }

    /// Adds the edges of `values`, which are defined together, to all that is `live` just after that.
    fn define(&mut self, function: &Function, values: &[Virtual], live: &LiveSet<VirtualData>) {
        let values = Vec::from_iter(values.iter().copied().filter(|&value| live.contains(value)));
        for (position, &value) in values.iter().enumerate() {
            let have_their_edges = &values[..=position];
            for other in live.iter().filter(|other| !have_their_edges.contains(other)) {
                if function.virtuals[other].class == function.virtuals[value].class {
                    self.graph.add_edge(NodeIndex::new(index(value)), NodeIndex::new(index(other)), ());
                }
            }
            self.dominance_order.push(value);
        }
    }

    pub fn edges(&self) -> impl Iterator<Item = [Virtual; 2]> {
        self.graph.raw_edges().iter().map(|edge| [edge.source(), edge.target()].map(|node| id(node.index())))
    }

    pub fn neighbours(&self, value: Virtual) -> impl Iterator<Item = Virtual> {
        self.graph.neighbors(NodeIndex::new(index(value))).map(|node| id(node.index()))
    }
}
