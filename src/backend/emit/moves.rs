//! Copies between registers, memory and constants: one at a time, or many as a *parallel copy*.
//!
//! A parallel copy reads all of its sources before it writes any target, as the phis of a block do. The processor
//! copies one thing at a time, so the order matters. `(a, b) = (b, c)` must write `a` before `b`, and no order at all
//! will do for the swap `(a, b) = (b, a)`, which needs a scratch register.

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Code;
use crate::backend::convention::{SCRATCH, SSE_SCRATCH, VECTOR_SCRATCH};
use crate::backend::x86::{Mnemonic, Operand, Width};

fn is_sse(operand: Operand) -> bool {
    operand.reg().is_some_and(|register| register.is_sse())
}

impl Code {
    /// Leaves the flags alone. Uses `SCRATCH` only for a wide constant.
    pub fn copy(&mut self, target: Operand, source: Operand) {
        let mnemonic = match (target, source) {
            _ if target == source => return,
            (Operand::Memory(_), Operand::Memory(_)) => {
                return self.copy_through(SSE_SCRATCH.into(), target, source);
            }
            (Operand::Memory(_), Operand::Imm(number)) if i32::try_from(number).is_err() => {
                return self.copy_through(SCRATCH.into(), target, source);
            }
            _ if is_sse(target) && is_sse(source) => Mnemonic::Movaps,
            _ if !is_sse(target) && !is_sse(source) => Mnemonic::Mov,
            (Operand::Reg(_), Operand::Reg(_)) => Mnemonic::Movq,
            _ => Mnemonic::Movsd,
        };
        self.op64(mnemonic, [target, source]);
    }

    /// Like [`Self::copy`], of a word or of a vector.
    pub fn copy_as(&mut self, width: Width, target: Operand, source: Operand) {
        match (target, source) {
            _ if width != Width::Yword || target == source => self.copy(target, source),
            (Operand::Memory(_), Operand::Memory(_)) => {
                self.copy_as(width, SSE_SCRATCH.into(), source);
                self.copy_as(width, target, SSE_SCRATCH.into());
            }
            _ => self.op(Mnemonic::Vmovdqu, width, [target, source]),
        }
    }

    fn copy_through(&mut self, scratch: Operand, target: Operand, source: Operand) {
        self.copy(scratch, source);
        self.copy(target, scratch);
    }

    /// Sequentialises the copies, which are given as target and source.
    /// No target comes twice, and no address depends on one.
    pub fn parallel_copy(&mut self, copies: impl IntoIterator<Item = (Operand, Operand)>) {
        self.parallel_copy_with_vectors(copies, &FxHashSet::default());
    }

    /// The same, where those of the sources that are in `vectors` hold one.
    pub fn parallel_copy_with_vectors(
        &mut self,
        copies: impl IntoIterator<Item = (Operand, Operand)>,
        vectors: &FxHashSet<Operand>,
    ) {
        let width = |source| if vectors.contains(&source) { Width::Yword } else { Width::Qword };
        let (constants, copies): (Vec<_>, Vec<_>) = copies
            .into_iter()
            .filter(|(target, source)| target != source)
            .partition(|(_, source)| matches!(source, Operand::Imm(_) | Operand::Label(..)));
        let mut pending: FxHashMap<Operand, Operand> = copies.iter().copied().collect();
        let mut readers: FxHashMap<Operand, usize> = FxHashMap::default();
        copies.iter().for_each(|&(_, source)| *readers.entry(source).or_default() += 1);

        // 1. A target that nothing reads can be written, which may free its source to be written in turn.
        for &(mut target, _) in &copies {
            while readers.get(&target).is_none_or(|&count| count == 0)
                && let Some(source) = pending.remove(&target)
            {
                self.copy_as(width(source), target, source);
                readers.entry(source).and_modify(|count| *count -= 1);
                target = source;
            }
        }
        // 2. What is left are cycles. Break each by saving one of its members in a scratch register.
        for &(first, _) in &copies {
            if pending.contains_key(&first) {
                // A double is slow to reach a general register, and a copy within memory needs `SSE_SCRATCH`.
                let mut rest = successors(Some(pending[&first]), |source| Some(pending[source]));
                let stays_in_sse = rest.find(|&place| place == first || !is_sse(place)).is_some_and(is_sse);
                let scratch = Operand::Reg(match width(first) {
                    Width::Yword => VECTOR_SCRATCH,
                    _ if stays_in_sse => SSE_SCRATCH,
                    _ => SCRATCH,
                });
                self.copy_as(width(first), scratch, first);
                let mut target = first;
                while let Some(source) = pending.remove(&target) {
                    self.copy_as(width(source), target, if source == first { scratch } else { source });
                    target = source;
                }
            }
        }
        // 3. Constants read nothing, and so come last, when their targets have been read.
        constants.into_iter().for_each(|(target, source)| self.copy(target, source));
    }
}
