//! Allocation sinking: makes each object as late as it can be made.
//!
//! Within its block, an object waits until something needs it. The stores to it on the way become its first values, and
//! so need no write barrier. If only some ways out of the block need it, it is made on those alone. That is the plainest case
//! of partial escape analysis (Stadler, Würthinger and Mössenböck, 2014).

use la_arena::ArenaMap;

use crate::anf::{Atom, Op, Place, Tables, Var};
use crate::ir::analysis::{Cfg, Dominators};
use crate::ir::{Block, Function, Inst, Program};

/// How many instructions of a block, and how many branches, an allocation may pass.
const FURTHEST: usize = 48;
const MOST_BRANCHES: usize = 6;
/// An object is left where it is if more blocks than this use it, or a longer one. Each is searched for its uses.
const MOST_USERS: usize = 8;
const LONGEST_USER: usize = 256;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if !function.insts().any(|inst| matches!(inst.op, Op::New(_))) {
            continue;
        }
        // After speculation, a word that the collector must not see may be live at a store.
        for data in function.blocks.values_mut().filter(|_| !program.has_speculated) {
            absorb_stores(&mut data.insts, &program.tables);
        }
        if function.blocks.len() > 1 {
            sink_into_arms(function);
        }
    }
}

fn absorb_stores(insts: &mut Vec<Inst>, tables: &Tables) {
    let mut slots = Vec::from_iter(insts.drain(..).map(Some));
    for mut position in (0..slots.len()).rev() {
        while let Some((distance, new)) = merged_with_first_use(&slots[position..], tables) {
            slots[position] = None;
            position += distance;
            slots[position] = Some(new);
        }
    }
    insts.extend(slots.into_iter().flatten());
}

/// If `slots` start with a `new`, and its first use is a store to it: how far on that is, and a `new` that does both.
fn merged_with_first_use(slots: &[Option<Inst>], tables: &Tables) -> Option<(usize, Inst)> {
    let new = slots[0].as_ref()?;
    let Op::New(shape) = new.op else { return None };
    let object = Atom::Var(new.results[0]);
    let distance =
        slots.iter().take(FURTHEST).position(|slot| slot.iter().any(|inst| inst.args.contains(&object)))?;
    let store = slots[distance].as_ref()?;
    let (Op::Store(Place::Field(field, _), _), &[_, value]) = (store.op, &store.args[..]) else {
        return None;
    };
    let position = tables.shapes[shape].position(field).filter(|_| value != object)?;
    let mut merged = new.clone();
    merged.args[position as usize] = value;
    Some((distance, merged))
}

fn sink_into_arms(function: &mut Function) {
    let dominators = Dominators::new(&Cfg::new(function));
    let made = function.insts().filter(|inst| matches!(inst.op, Op::New(_)));
    let mut users: ArenaMap<Var, Vec<Block>> = made.map(|inst| (inst.results[0], Vec::new())).collect();
    // Backward, so that an object has found its places before those that it holds look for theirs.
    for block in function.block_ids().rev() {
        note_users(&mut users, block, function.blocks[block].terminator.args());
        let mut kept = Vec::new();
        let mut must_stay = false;
        for (passed, inst) in std::mem::take(&mut function.blocks[block].insts).into_iter().rev().enumerate()
        {
            // Past a call, its fields would each need a slot.
            must_stay |= inst.calls_out() || passed > FURTHEST;
            let own_users = inst.results.first().and_then(|&object| users.get(object)).filter(|_| !must_stay);
            let is_short = |&user: &Block| function.blocks[user].insts.len() <= LONGEST_USER;
            let places =
                match own_users.filter(|users| users.len() <= MOST_USERS && users.iter().all(is_short)) {
                    Some(users) => places(function, &dominators, block, users, MOST_BRANCHES),
                    None => vec![block],
                };
            places.iter().for_each(|&place| note_users(&mut users, place, &inst.args));
            if places == [block] {
                kept.push(inst);
                continue;
            }
            for place in places {
                let (object, copy) = (inst.results[0], function.twin(inst.results[0]));
                for &user in users[object].iter().filter(|&&user| dominators.dominates(place, user)) {
                    let uses = function.blocks[user].atoms_mut().filter(|atom| **atom == object.into());
                    uses.for_each(|atom| *atom = copy.into());
                }
                function.blocks[place]
                    .insts
                    .insert(0, Inst::new(Some(copy), inst.op, inst.args.clone(), inst.site));
            }
        }
        function.blocks[block].insts.extend(kept.into_iter().rev());
    }
}

fn note_users(users: &mut ArenaMap<Var, Vec<Block>>, block: Block, operands: &[Atom]) {
    for var in operands.iter().filter_map(|operand| operand.var()) {
        if let Some(blocks) = users.get_mut(var).filter(|blocks| blocks.last() != Some(&block)) {
            blocks.push(block);
        }
    }
}

/// Where to make an object, at `block` or below it. No path goes through two of the places, so it keeps one identity.
fn places(
    function: &Function,
    dominators: &Dominators,
    block: Block,
    users: &[Block],
    branches: usize,
) -> Vec<Block> {
    let (data, here) = (&function.blocks[block], vec![block]);
    let arms = data.terminator.successors();
    let is_in_an_arm = |&user: &Block| arms.iter().any(|&arm| dominators.dominates(arm, user));
    if users.is_empty() {
        return Vec::new();
    }
    if branches == 0
        || arms.len() != 2
        || !users.iter().all(is_in_an_arm)
        || data.insts.len() > FURTHEST
        || data.insts.iter().any(Inst::calls_out)
    {
        return here;
    }
    let below = Vec::from_iter(arms.iter().flat_map(|&arm| {
        let users = Vec::from_iter(users.iter().copied().filter(|&user| dominators.dominates(arm, user)));
        places(function, dominators, arm, &users, branches - 1)
    }));
    // To make it in both arms would save nothing.
    if below == arms { here } else { below }
}
