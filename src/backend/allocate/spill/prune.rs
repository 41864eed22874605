//! Undoes the phis that spilling added in vain: those to which every predecessor passes the same register.

use crate::backend::machine::{Cfg, Function, Inst, Virtual};
use crate::ir::analysis::redundant_phis;

/// Makes each use of a redundant phi name that register instead. The phi itself is then dead code.
pub fn bypass_redundant_phis(function: &mut Function, cfg: &Cfg) {
    let register = |value: Virtual| Some(value).filter(|&value| !function.virtuals[value].is_slot);
    let mut phis = Vec::new();
    // The entry's parameters are the function's, and no phis.
    for (number, block) in function.blocks.iter().enumerate().skip(1) {
        for (position, &param) in block.params.iter().enumerate() {
            let arg = |predecessor: usize| function.blocks[predecessor].terminator().operands[position].reg();
            // A phi that receives a constant or a slot is what loads it, and stays.
            let args: Option<Vec<Virtual>> =
                cfg.predecessors(number).map(|from| register(arg(from)?)).collect();
            phis.extend(register(param).zip(args));
        }
    }
    let replacements = redundant_phis(&phis, Some);
    for used in function.blocks.iter_mut().flat_map(|block| &mut block.insts).flat_map(Inst::uses_mut) {
        *used = replacements.get(*used).copied().unwrap_or(*used);
    }
}
