//! Removes the parameters that spilling gave to joins at which nothing turned out to differ.

use crate::backend::machine::{Cfg, Function, Inst, Operand, Virtual};
use crate::ir::analysis::needless_params;

/// Leaves the parameters themselves, now unused, to be swept.
pub fn prune_params(function: &mut Function, cfg: &Cfg) {
    let register = |value: Virtual| Some(value).filter(|&value| !function.virtuals[value].is_slot);
    let mut params = Vec::new();
    for (number, block) in function.blocks.iter().enumerate().skip(1) {
        for (position, &param) in block.params.iter().enumerate() {
            let arg =
                |predecessor: usize| Operand::reg(&function.blocks[predecessor].exit().operands[position]);
            // A parameter that receives a constant or a slot is what loads it, and stays.
            let args: Option<Vec<Virtual>> =
                cfg.predecessors(number).map(|from| register(arg(from)?)).collect();
            params.extend(register(param).zip(args));
        }
    }
    let replacements = needless_params(&params, Some);
    for used in function.blocks.iter_mut().flat_map(|block| &mut block.insts).flat_map(Inst::uses_mut) {
        *used = replacements.get(*used).copied().unwrap_or(*used);
    }
}
