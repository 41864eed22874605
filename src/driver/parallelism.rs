//! Gives the dependence graphs what they need of the optimiser: the effects of each call.

use super::{Error, build_ir};
use crate::anf::{self, dependence::Dags};
use crate::ir::analysis::{ProgramEffects, flow, located_calls};

/// Analyses the unoptimised IR, in which each call is still the ANF step that it came from.
pub fn dependences(anf: &anf::Program) -> Result<Dags, Error> {
    let program = build_ir(anf)?;
    let flow = flow::analyse(&program);
    let effects = ProgramEffects::with_flow(&program, flow.as_ref());
    let mut table = rustc_hash::FxHashMap::default();
    for (id, function) in program.functions.iter() {
        for (location @ (_, block, position), callee) in located_calls(id, function) {
            let site = function.blocks[block].insts.get(position).and_then(|inst| inst.site);
            let step = site.and_then(|origin| program.origins[origin].step);
            table.extend(step.map(|step| ((id, step), effects.of_call_at(flow.as_ref(), location, callee))));
        }
    }
    Ok(Dags::new(anf, &table))
}
