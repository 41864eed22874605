//! Work and span: how much of a function could run at once, going by its text. The *work* is the number of operations,
//! and the *span* is the length of the critical path, which is the longest path through the dependence graph.
//!
//! Every operation counts one, a call too. An `if` counts one more than its longer arm, and a loop one more than one
//! trip.

use la_arena::ArenaMap;
use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;

use super::Dags;
use crate::anf::{Action, BlockId, End, FuncId, Function};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Measure {
    /// The number of operations.
    pub work: u64,
    /// The number on the longest path.
    pub span: u64,
}

impl Measure {
    pub fn parallelism(self) -> f64 {
        self.work.max(1) as f64 / self.span.max(1) as f64
    }
}

pub fn measure(id: FuncId, function: &Function, dags: &Dags) -> Measure {
    critical_paths(id, function, dags)[function.body].measure
}

pub(super) struct CriticalPath {
    pub measure: Measure,
    /// Its nodes, from the last to the first.
    pub nodes: Vec<usize>,
}

/// The one of a step's blocks that counts.
pub(super) fn longest_block(action: &Action, paths: &ArenaMap<BlockId, CriticalPath>) -> Option<BlockId> {
    action.blocks().max_by_key(|&block| (paths[block].measure.span, paths[block].measure.work))
}

pub(super) fn critical_paths(
    id: FuncId,
    function: &Function,
    dags: &Dags,
) -> ArenaMap<BlockId, CriticalPath> {
    let mut paths: ArenaMap<BlockId, CriticalPath> = ArenaMap::new();
    for (block, data) in function.blocks.iter() {
        let steps = data.steps.iter().map(|&step| {
            let inner = longest_block(&function.steps[step].action, &paths).map(|inner| paths[inner].measure);
            inner.map_or((1, 1), |inner| (1 + inner.work, 1 + inner.span))
        });
        let end = u64::from(matches!(data.end, End::TailCall { .. }));
        // Edges go forward, so one sweep finds when each node can finish, and which predecessor holds it up longest.
        let (mut work, mut finishes, mut previous) = (0, Vec::new(), Vec::new());
        for (node, (own_work, own_span)) in steps.chain([(end, end)]).enumerate() {
            let sources =
                dags.of(id, block).neighbors_directed(NodeIndex::new(node), Incoming).map(NodeIndex::index);
            let latest = sources.max_by_key(|&source| finishes[source]);
            finishes.push(own_span + latest.map_or(0, |source| finishes[source]));
            previous.push(latest);
            work += own_work;
        }
        let nodes = std::iter::successors(Some(data.steps.len()), |&node| previous[node]).collect();
        paths.insert(
            block,
            CriticalPath { measure: Measure { work, span: finishes[data.steps.len()] }, nodes },
        );
    }
    paths
}
