//! The control flow of a vector loop's body, in one of two ways.
//!
//! In an innermost loop, lanes may disagree at a branch. So all the blocks run, one after another, each under a *mask*
//! of the lanes that would have come to it, and a phi becomes a selection. This is if-conversion, or predication (Allen,
//! Kennedy, Porterfield and Warren, 1983).
//!
//! A loop with others inside it keeps its blocks, and every branch must be uniform. This is outer-loop vectorisation. In a
//! product of matrices it makes eight columns at once, and so reads along the rows, as loop interchange would.

use rustc_hash::FxHashMap;

use super::widen::Widener;
use crate::anf::{Atom, BinaryOp, Op, VectorOp};
use crate::ir::{Args, Block, BlockData, Terminator};

/// An edge to a block: the lanes that take it, if not all, and its arguments as vectors.
struct Edge {
    mask: Option<Atom>,
    args: Args,
}

impl Widener<'_> {
    /// Gives what the body passes on to each phi that is a reduction. The other arguments are the old loop's.
    pub fn write_body(&mut self) -> Option<Args> {
        let function = &*self.guard.function;
        let body = self.counted.blocks.iter().filter(|&&block| block != self.counted.latch);
        let body = Vec::from_iter(body.map(|&block| (block, function.blocks[block].clone())));
        let mut nexts = Args::from(function.blocks[self.counted.latch].terminator.args());
        (body.last()?.0 == self.counted.bottom).then_some(())?;
        if self.lanes.has_inner_loop {
            self.copy_blocks(&body)?
        } else {
            self.predicate_blocks(&body)?
        }
        for (next, phi) in nexts.iter_mut().zip(&self.counted.phis) {
            if self.lanes.reductions.contains_key(phi) {
                *next = self.vector(*next)?;
            }
        }
        Some(nexts)
    }

    fn predicate_blocks(&mut self, body: &[(Block, BlockData)]) -> Option<()> {
        let mut edges_to: FxHashMap<Block, Vec<Edge>> = FxHashMap::default();
        for (block, data) in body {
            // 1. Join the edges that lead here. If no others are on their way past, then every lane has come.
            if let Some(edges) = edges_to.remove(block) {
                for (position, &phi) in data.params.iter().enumerate() {
                    let mut value = edges[0].args[position];
                    for edge in &edges[1..] {
                        value = self.operate(VectorOp::Select, &[edge.mask?, edge.args[position], value]);
                    }
                    self.values.insert(phi, value);
                }
                let masks = edges.iter().filter_map(|edge| edge.mask).filter(|_| !edges_to.is_empty());
                self.mask = masks.reduce(|a, b| self.lanewise(BinaryOp::Or, a, b));
            }
            // 2. Widen the instructions.
            data.insts.iter().try_for_each(|inst| self.inst(inst))?;
            // 3. Send the lanes on.
            self.site = data.terminator_site;
            match &data.terminator {
                _ if *block == self.counted.bottom => {}
                Terminator::Jump(target, args) => {
                    let args = args.iter().map(|&arg| self.vector(arg)).collect::<Option<_>>()?;
                    edges_to.entry(*target).or_default().push(Edge { mask: self.mask, args });
                }
                &Terminator::Branch(condition, arms) => {
                    let holds = self.vector(condition)?;
                    for (arm, mask) in arms.into_iter().zip([holds, self.complement(holds)]) {
                        let mask = self.mask.map_or(mask, |outer| self.lanewise(BinaryOp::And, outer, mask));
                        edges_to.insert(arm, vec![Edge { mask: Some(mask), args: Args::new() }]);
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn copy_blocks(&mut self, body: &[(Block, BlockData)]) -> Option<()> {
        // An inner loop that stores would come round to its checks after that.
        let is_store = |data: &BlockData| data.insts.iter().any(|inst| matches!(inst.op, Op::Store(..)));
        let first_store = body.iter().position(|(_, data)| is_store(data)).unwrap_or(body.len());
        for (block, data) in &body[first_store..] {
            data.terminator.successors().iter().all(|target| target > block).then_some(())?;
        }

        let mut copies = FxHashMap::from_iter([(body[0].0, self.block)]);
        for (block, data) in &body[1..] {
            let params =
                Vec::from_iter(data.params.iter().map(|&phi| self.lanes.twin(self.guard.function, phi)));
            self.values.extend(data.params.iter().copied().zip(params.iter().map(|&param| param.into())));
            copies.insert(
                *block,
                self.guard.function.add_block(params, Terminator::Unreachable, data.terminator_site),
            );
        }
        for (block, data) in body {
            self.block = copies[block];
            data.insts.iter().try_for_each(|inst| self.inst(inst))?;
            let terminator = match &data.terminator {
                _ if *block == self.counted.bottom => break,
                Terminator::Jump(target, args) => {
                    let phis = self.guard.function.blocks[*target].params.clone();
                    let args = phis.iter().zip(args).map(|(&phi, &arg)| {
                        if self.lanes.is_uniform(phi.into()) {
                            Some(self.scalar(arg))
                        } else {
                            self.vector(arg)
                        }
                    });
                    Terminator::Jump(copies[target], args.collect::<Option<_>>()?)
                }
                &Terminator::Branch(condition, arms) if self.lanes.is_uniform(condition) => {
                    Terminator::Branch(self.scalar(condition), arms.map(|arm| copies[&arm]))
                }
                _ => return None,
            };
            self.guard.function.blocks[self.block].terminator = terminator;
        }
        Some(())
    }
}
