//! Tail duplication: copies some blocks of a function, for some of their predecessors to go to instead, and then
//! repairs SSA form. Four transformations differ only in what they ask for:
//!
//! | transformation | blocks | predecessors that go to the copy |
//! |---|---|---|
//! | jump threading | a join | one of them |
//! | loop rotation | a loop's header | those outside the loop |
//! | loop peeling | a whole loop | those outside the loop |
//! | loop unrolling | a whole loop | its latches |

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::edit::Substitution;
use super::ssa::{self, Assignable};
use super::{Block, Function, Terminator};
use crate::anf::{Atom, Var};

/// The copies' values may meet at this many places for each block of the function, and `SPARE_JOINS` more. Where
/// each copy branches to the next, as when a run of `if`s is threaded, they would meet by the square of the run.
const JOINS_PER_BLOCK: usize = 4;
const SPARE_JOINS: usize = 2000;

/// Blocks, in order, that can be entered only through the first.
pub struct Region {
    pub blocks: Vec<Block>,
    /// The blocks whose jumps to the first are to go to its copy. The copy's own go to the original.
    pub entered_from: Vec<Block>,
}

/// Regions are the same or have no block in common. Afterwards, a use outside a region of what it defines
/// sees whichever copy ran. Renumbers the function, or leaves it as it was if the copies' values would meet
/// in too many places.
pub fn duplicate(function: &mut Function, regions: &[Region]) {
    duplicate_and_adjust(function, regions, |_, _, _| {});
}

/// `adjust` may change each copy. It is given the region's position, and the copy of each of its blocks.
pub fn duplicate_and_adjust(
    function: &mut Function,
    regions: &[Region],
    mut adjust: impl FnMut(&mut Function, usize, &FxHashMap<Block, Block>),
) {
    if regions.is_empty() {
        return;
    }
    let untouched = function.clone();
    // The region that each block is in, by its first block.
    let mut heads: ArenaMap<Block, Block> = ArenaMap::new();
    // Each variable that a region defines now has several definitions, so it is treated as an assignable one.
    let mut versions: FxHashMap<Var, (Block, Assignable)> = FxHashMap::default();
    for (position, Region { blocks, entered_from }) in regions.iter().enumerate() {
        // 1. Copy the blocks.
        let mut renamed = FxHashMap::default();
        let mut copies = FxHashMap::default();
        for &original in blocks {
            let copy = function.add_copy(function.blocks[original].clone(), None, &mut renamed);
            copies.insert(original, copy);
            heads.extend([(original, blocks[0]), (copy, *copies.get(&blocks[0]).unwrap_or(&copy))]);
            for &mut var in function.blocks[original].defined_mut() {
                let new_variable = || (blocks[0], Assignable::new(function.vars[var].clone()));
                let (_, variable) = versions.entry(var).or_insert_with(new_variable);
                variable.write(original, var.into());
                variable.write(copy, renamed[&var].into());
            }
        }
        // 2. Edges within the region go from copy to copy, but for those back to its first block.
        for original in blocks {
            for target in function.blocks[copies[original]].terminator.successors_mut() {
                if *target != blocks[0]
                    && let Some(&copy) = copies.get(target)
                {
                    *target = copy;
                }
            }
        }
        // 3. Send the chosen predecessors to the copy.
        for &from in entered_from {
            function.blocks[from].terminator.successors_mut().fill(copies[&blocks[0]]);
        }
        adjust(function, position, &copies);
    }
    // 4. Restore the normal form.
    split_critical_edges(function, &heads);
    if repair_ssa(function, &heads, versions).is_none() {
        *function = untouched;
        function.renumber();
    }
}

/// Where a region branches out, the target has become a join. So the edge is critical, and gets a block of its own.
fn split_critical_edges(function: &mut Function, heads: &ArenaMap<Block, Block>) {
    for (block, head) in heads.iter() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        if !matches!(terminator, Terminator::Jump(..)) {
            for target in
                terminator.successors_mut().iter_mut().filter(|target| heads.get(**target) != Some(head))
            {
                *target = function.add_block(Vec::new(), Terminator::jump(*target, []), None);
            }
        }
        function.blocks[block].terminator = terminator;
    }
}

/// Makes each use outside a region a read of the assignable variable. `None` if that needs too many phis.
fn repair_ssa(
    function: &mut Function,
    heads: &ArenaMap<Block, Block>,
    mut versions: FxHashMap<Var, (Block, Assignable)>,
) -> Option<()> {
    let mut used = Vec::new();
    for (block, data) in function.blocks.iter_mut() {
        for atom in data.atoms_mut() {
            let Atom::Var(var) = *atom else { continue };
            if let Some((_, variable)) =
                versions.get_mut(&var).filter(|(head, _)| heads.get(block) != Some(head))
            {
                *atom = variable.read_at_start(block, &mut function.vars).into();
                used.push(var);
            }
        }
    }
    let mut budget = JOINS_PER_BLOCK * function.blocks.len() + SPARE_JOINS;
    let variables = used.iter().filter_map(|var| Some(versions.remove(var)?.1));
    ssa::complete_within(&mut budget, function, variables, Substitution::default())
}
