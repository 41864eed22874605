//! Joins a chain of concatenations into one, so that `a + b + c` makes one string and copies each byte once.

use la_arena::ArenaMap;

use crate::anf::{Op, Var};
use crate::ir::{Args, Program};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if function.insts().all(|inst| inst.op != Op::Concat) {
            continue;
        }
        let (use_counts, defining_blocks) = (function.use_counts(), function.defining_blocks());
        // 1. Find the strings that are made only to start another in the same block.
        let mut parts: ArenaMap<Var, Args> = ArenaMap::new();
        for (block, data) in function.blocks.iter() {
            let firsts =
                data.insts.iter().filter(|inst| inst.op == Op::Concat).filter_map(|inst| inst.args[0].var());
            let own = firsts.filter(|&first| use_counts[first] == 1 && defining_blocks[first] == block);
            parts.extend(own.map(|first| (first, Args::new())));
        }
        // 2. Remove the instructions that make them, and hand their parts on.
        for data in function.blocks.values_mut() {
            data.insts.retain_mut(|inst| {
                if inst.op != Op::Concat {
                    return true;
                }
                let earlier = inst.args[0].var().and_then(|first| parts.remove(first));
                if let Some(mut earlier) = earlier.filter(|earlier| !earlier.is_empty()) {
                    earlier.extend_from_slice(&inst.args[1..]);
                    inst.args = earlier;
                }
                let Some(own) = parts.get_mut(inst.results[0]) else { return true };
                *own = std::mem::take(&mut inst.args);
                false
            });
        }
    }
}
