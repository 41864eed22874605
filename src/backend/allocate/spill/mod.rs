//! Spilling and live-range splitting, after Braun and Hack, "Register Spilling and Live-Range Splitting for
//! SSA-Form Programs" (2009).
//!
//! Afterwards no point has more live registers of a class than the processor has, and no register is live across a
//! call, since a call keeps none. The code is still in SSA form, except that a slot may be stored in several places.
//! No register has been chosen yet: this step only decides *which* values are in registers at each point, the set
//! that the paper calls W.
//!
//! Within a block the method is Belady's for caches: when a register is needed and none is free, evict the value
//! whose next use is furthest away. With two registers:
//!
//! ```text
//!     before          after           in registers
//!     a = ...         a = ...         a
//!     b = ...         b = ...         a b
//!                     [a] = a                         spill: `a` is needed later than `b`
//!     c = ...         c = ...         b c
//!     d = b + c       d = b + c       d
//!                     a' = [a]        d a'            reload, under a new name to stay in SSA form
//!     e = d + a       e = d + a'      e
//! ```
//!
//! A value never changes, so once it has been stored, it can be evicted again without another store.

mod entry;
mod next_use;
mod prune;

use la_arena::ArenaMap;

use super::liveness::Liveness;
use crate::backend::convention::allocatable;
use crate::backend::machine::{Cfg, Function, Inst, Opcode, Operand, Target, Virtual, VirtualData};
use crate::backend::x86::Class;
use crate::ir::Site;
use entry::{LoopSummary, summarise_loops};
use next_use::NextUses;

/// A decision to put a value in its slot. Only explanations read these.
pub struct Spill {
    pub slot: Virtual,
    pub cause: Cause,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Call(Target),
    /// It is a vector, and the collector may run.
    Allocation,
    /// An instruction needed a register, and none was free.
    Pressure,
    /// The loop with this header makes calls.
    LoopCalls(usize),
    /// This block, or the loop that it heads, has too many live values.
    BlockPressure(usize),
    /// This block expects it in its slot, for the sake of another predecessor.
    Join(usize),
}

/// A value that is in a register at some point. A live value that is not is always in its slot.
#[derive(Clone, Copy)]
struct InRegister {
    /// As the code named it before spilling.
    value: Virtual,
    /// What it is called here: `value` itself, or the result of a reload or a phi.
    name: Virtual,
    /// Whether its slot has it too, on every path to here. The paper's set S.
    is_stored: bool,
}

/// The paper's W.
type RegisterSet = Vec<InRegister>;

fn find(set: &[InRegister], value: Virtual) -> Option<InRegister> {
    set.iter().copied().find(|member| member.value == value)
}

pub fn spill(function: &mut Function) -> Vec<Spill> {
    // 1. Analyse the code as it is: liveness, the distance to each next use, and the pressure in each loop.
    let cfg = function.cfg();
    let liveness = Liveness::new(function, |_| true);
    let mut spiller = Spiller {
        cfg: &cfg,
        next_uses: NextUses::new(function),
        loops: summarise_loops(function, &liveness),
        liveness,
        slots: ArenaMap::new(),
        at_entry: Vec::new(),
        at_exit: Vec::new(),
        spills: Vec::new(),
        function,
    };

    // 2. For each block in order, choose what is in registers at its start, and apply Belady's rule down it. The
    //    block's predecessors have been done by then, except for those that reach it by a back edge.
    let blocks = 0..spiller.function.blocks.len();
    for block in blocks.clone() {
        let at_entry = spiller.choose_entry_set(block);
        spiller.at_entry.push(at_entry.clone());
        let at_exit = spiller.rewrite_block(block, at_entry);
        spiller.at_exit.push(at_exit);
    }

    // 3. Where a jump leaves values elsewhere than its target expects them, add stores and reloads: the paper's
    //    coupling code. A conditional branch needs none: no edge is critical, so each of its targets has just
    //    that one predecessor, and inherits its registers.
    for block in blocks {
        if let Some(target) = spiller.function.blocks[block].jump_target() {
            spiller.add_coupling_code(block, target);
        }
    }

    // 4. Step 2 gave each join a phi for every value in a register. Remove those that merge nothing.
    let spills = spiller.spills;
    prune::bypass_redundant_phis(function, &cfg);
    function.remove_dead_code();
    spills
}

struct Spiller<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    /// These three describe the code as it was before any spilling.
    liveness: Liveness,
    next_uses: NextUses,
    loops: Vec<LoopSummary>,
    /// Each value that is ever spilled has one slot.
    slots: ArenaMap<Virtual, Virtual>,
    /// For each block done so far, what is in registers where it starts and where it ends.
    at_entry: Vec<RegisterSet>,
    at_exit: Vec<RegisterSet>,
    spills: Vec<Spill>,
}

/// How far the rewriting of a block has got.
struct Cursor {
    block: usize,
    in_registers: RegisterSet,
    /// The instructions so far, with their spill code.
    insts: Vec<Inst>,
}

impl Spiller<'_> {
    /// Adds stores and reloads to the block, and gives what is in registers at its end.
    fn rewrite_block(&mut self, block: usize, in_registers: RegisterSet) -> RegisterSet {
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        let mut cursor = Cursor { block, in_registers, insts: Vec::with_capacity(insts.len() + 1) };
        for (inst, position) in insts.into_iter().zip(self.next_uses.starts[block]..) {
            let (first_spill, site) = (self.spills.len(), inst.site);
            self.rewrite_inst(inst, position, &mut cursor);
            self.spills[first_spill..].iter_mut().for_each(|spill| spill.site = site);
        }
        self.function.blocks[block].insts = cursor.insts;
        cursor.in_registers
    }

    fn rewrite_inst(&mut self, mut inst: Inst, position: u32, cursor: &mut Cursor) {
        let operands: Vec<Virtual> = inst.uses().collect();
        let (block, next) = (cursor.block, position + 1);

        // a. Reload the operands that are not in registers. A call or a jump can take them straight from slots.
        if !inst.only_passes_operands() {
            for &value in &operands {
                if find(&cursor.in_registers, value).is_none() {
                    self.free_a_register(self.class(value), &operands, position, cursor);
                    let name = self.new_name(value);
                    cursor.insts.push(Inst::copy(name, self.slot(value)));
                    cursor.in_registers.push(InRegister { value, name, is_stored: true });
                }
            }
        }
        for used in inst.uses_mut() {
            *used = self.current_name(&cursor.in_registers, *used);
        }

        // b. An operand that is not needed again gives up its register, which a result may then take.
        cursor
            .in_registers
            .retain(|held| !operands.contains(&held.value) || self.is_live_from(held.value, block, next));

        // c. A call evicts everything. The collector keeps all registers, but only their lower 16 bytes.
        if let Opcode::Call(target, _) = inst.opcode {
            for held in cursor.in_registers.drain(..) {
                self.store(held, Cause::Call(target), &mut cursor.insts);
            }
        } else if let Opcode::Reserve(_) = inst.opcode {
            let is_vector = |held: &mut InRegister| self.function.virtuals[held.value].is_vector;
            for held in Vec::from_iter(cursor.in_registers.extract_if(.., is_vector)) {
                self.store(held, Cause::Allocation, &mut cursor.insts);
            }
        }

        // d. Find a register for each result that is used.
        for &value in &inst.results {
            if self.is_live_from(value, block, next) {
                self.free_a_register(self.class(value), &inst.results, next, cursor);
                cursor.in_registers.push(InRegister { value, name: value, is_stored: false });
            }
        }
        cursor.insts.push(inst);
    }

    /// Belady's rule: if no register of `class` is free, evicts the value whose next use from `position` is
    /// furthest. The `needed` values must stay.
    fn free_a_register(&mut self, class: Class, needed: &[Virtual], position: u32, cursor: &mut Cursor) {
        let of_class =
            cursor.in_registers.iter().enumerate().filter(|(_, held)| self.class(held.value) == class);
        if of_class.clone().count() < allocatable(class).len() {
            return;
        }
        let distance = |value| self.next_uses.distance(self.function, value, cursor.block, position);
        let (victim, _) = of_class
            .filter(|(_, held)| !needed.contains(&held.value))
            .max_by_key(|(_, held)| distance(held.value))
            .expect("no instruction needs every register");
        self.store(cursor.in_registers.swap_remove(victim), Cause::Pressure, &mut cursor.insts);
    }

    /// Makes the jump from `block` leave every value where `target` expects it.
    fn add_coupling_code(&mut self, block: usize, target: usize) {
        let (at_exit, expected) = (std::mem::take(&mut self.at_exit[block]), self.at_entry[target].clone());
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        let mut jump = insts.pop().expect("a block ends in a terminator");
        let cause = match self.function.blocks[target].loop_end {
            Some(_) if self.loops[target].call_frequency > 0.0 => Cause::LoopCalls(target),
            Some(_) => Cause::BlockPressure(target),
            None => Cause::Join(target),
        };

        // Store what the target takes to be in a slot, whether or not it also has it in a register.
        for &held in &at_exit {
            let is_expected_in_slot = find(&expected, held.value).is_none_or(|it| it.is_stored);
            if is_expected_in_slot && self.liveness.live_in[target].contains(held.value) {
                self.store(held, cause, &mut insts);
            }
        }

        // Pass an argument to each phi that the target has gained. One that is passed from a slot is a reload.
        let is_added_phi = |held: &&InRegister| held.name != held.value;
        for phi in expected.iter().filter(is_added_phi) {
            jump.operands.push(Operand::Reg(self.current_name(&at_exit, phi.value)));
        }
        insts.push(jump);
        self.function.blocks[block].insts = insts;
    }

    /// Puts the value in its slot, unless it is there already.
    fn store(&mut self, held: InRegister, cause: Cause, insts: &mut Vec<Inst>) {
        if !held.is_stored {
            let slot = self.slot(held.value);
            insts.push(Inst::copy(slot, held.name));
            self.spills.push(Spill { slot, cause, site: None });
        }
    }

    /// Its name in a register if it has one, or else its slot.
    fn current_name(&mut self, in_registers: &[InRegister], value: Virtual) -> Virtual {
        find(in_registers, value).map_or_else(|| self.slot(value), |held| held.name)
    }

    fn slot(&mut self, value: Virtual) -> Virtual {
        let virtuals = &mut self.function.virtuals;
        *self.slots.entry(value).or_insert_with(|| {
            virtuals.alloc(VirtualData { is_slot: true, split_from: Some(value), ..virtuals[value] })
        })
    }

    fn new_name(&mut self, value: Virtual) -> Virtual {
        self.function.virtuals.alloc(VirtualData { split_from: Some(value), ..self.function.virtuals[value] })
    }

    fn class(&self, value: Virtual) -> Class {
        self.function.virtuals[value].class
    }

    /// Whether the instruction at `position`, which is in `block`, or a later one may use `value`.
    fn is_live_from(&self, value: Virtual, block: usize, position: u32) -> bool {
        self.next_uses.is_used_within(value, position..self.next_uses.starts[block + 1])
            || self.liveness.live_out[block].contains(value)
    }
}
