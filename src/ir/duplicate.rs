//! Copies blocks within a function, for some of their predecessors to go to instead. Threading, rotating,
//! peeling and unrolling differ only in which blocks and which predecessors.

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
    let mut families: FxHashMap<Var, (Block, Assignable)> = FxHashMap::default();
    for (position, Region { blocks, entered_from }) in regions.iter().enumerate() {
        let mut renamed = FxHashMap::default();
        let mut copies = FxHashMap::default();
        for &original in blocks {
            let copy = function.add_copy(function.blocks[original].clone(), None, &mut renamed);
            copies.insert(original, copy);
            heads.extend([(original, blocks[0]), (copy, *copies.get(&blocks[0]).unwrap_or(&copy))]);
            for &mut var in function.blocks[original].defined_mut() {
                let new_family = || (blocks[0], Assignable::new(function.vars[var].clone()));
                let (_, family) = families.entry(var).or_insert_with(new_family);
                family.write(original, var.into());
                family.write(copy, renamed[&var].into());
            }
        }
        for original in blocks {
            let targets = function.blocks[copies[original]].terminator.successors_mut().iter_mut();
            targets
                .filter(|target| **target != blocks[0])
                .for_each(|target| *target = *copies.get(target).unwrap_or(target));
        }
        entered_from
            .iter()
            .for_each(|&from| function.blocks[from].terminator.successors_mut().fill(copies[&blocks[0]]));
        adjust(function, position, &copies);
    }
    split_edges_out(function, &heads);
    if reconnect_uses(function, &heads, families).is_none() {
        *function = untouched;
        function.renumber();
    }
}

/// Where a region branches out, the target has become a join, so each edge needs a block of its own again.
fn split_edges_out(function: &mut Function, heads: &ArenaMap<Block, Block>) {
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

fn reconnect_uses(
    function: &mut Function,
    heads: &ArenaMap<Block, Block>,
    mut families: FxHashMap<Var, (Block, Assignable)>,
) -> Option<()> {
    let mut used = Vec::new();
    for (block, data) in function.blocks.iter_mut() {
        for atom in data.atoms_mut() {
            let Atom::Var(var) = *atom else { continue };
            if let Some((_, family)) =
                families.get_mut(&var).filter(|(head, _)| heads.get(block) != Some(head))
            {
                *atom = family.read_at_start(block, &mut function.vars).into();
                used.push(var);
            }
        }
    }
    let mut budget = JOINS_PER_BLOCK * function.blocks.len() + SPARE_JOINS;
    let variables = used.iter().filter_map(|var| Some(families.remove(var)?.1));
    ssa::complete_within(&mut budget, function, variables, Substitution::default())
}
