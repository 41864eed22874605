//! Spilling and splitting, after Braun and Hack (2009). Afterwards no register is live across a call, and no
//! point has more live registers of a class than the processor has.
//!
//! One walk in block order keeps track of which values are in registers. A value is stored when it first has
//! to give its register up, to a call or to a value that is needed sooner, and is loaded under a new name when
//! it is needed again. A join takes all that it keeps in registers as parameters, which keeps the code in
//! SSA form; most of those prove needless, and are pruned.

use std::collections::{BTreeMap, BTreeSet};

use la_arena::ArenaMap;

use super::liveness::Liveness;
use super::next_use::NextUses;
use crate::backend::convention::allocatable;
use crate::backend::machine::{Cfg, Class, Function, Inst, Opcode, Operand, Target, Virtual, VirtualData};
use crate::ir::Site;

/// Far beyond the number of registers, the exact count of live values makes no difference.
const MOST_COUNTED: usize = 64;

/// A decision to put a value in its slot. Only explanations read these.
pub struct Spill {
    pub slot: Virtual,
    pub cause: Cause,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Call(Target),
    /// An instruction needed a register, and none was free.
    Pressure,
    /// The loop with this header makes calls.
    LoopCalls(usize),
    /// This block, or the loop that it heads, has too many live values.
    Crowded(usize),
    /// This block expects it there, for the sake of another predecessor.
    Join(usize),
}

/// A value that is in a register. A live value that is not is always in its slot.
#[derive(Clone, Copy)]
struct Resident {
    value: Virtual,
    name: Virtual,
    is_saved: bool,
}

type Residents = Vec<Resident>;

fn find(residents: &[Resident], value: Virtual) -> Option<Resident> {
    residents.iter().copied().find(|resident| resident.value == value)
}

/// What goes on inside a loop, its inner loops included.
#[derive(Clone, Copy, Default)]
struct LoopLoad {
    call_frequency: f32,
    /// The most values that are live at once, by class.
    pressure: [usize; 2],
}

pub fn spill(function: &mut Function, cfg: &Cfg) -> Vec<Spill> {
    let liveness = Liveness::new(function, |_| true);
    let mut spiller = Spiller {
        cfg,
        next_uses: NextUses::new(function),
        loads: loop_loads(function, &liveness),
        liveness,
        slots: ArenaMap::new(),
        entries: Vec::new(),
        exits: Vec::new(),
        spills: Vec::new(),
        function,
    };
    let count = spiller.function.blocks.len();
    for block in 0..count {
        let residents = spiller.enter(block);
        spiller.entries.push(residents.clone());
        let residents = spiller.walk(block, residents);
        spiller.exits.push(residents);
    }
    for block in 0..count {
        if let Some(target) = spiller.function.blocks[block].jump_target() {
            spiller.reconcile(block, target);
        }
    }
    spiller.spills
}

fn loop_loads(function: &Function, liveness: &Liveness) -> Vec<LoopLoad> {
    let mut loads = vec![LoopLoad::default(); function.blocks.len()];
    for (number, block) in function.blocks.iter().enumerate().rev() {
        if function.loops_around(number).next().is_none() {
            continue;
        }
        let mut load = loads[number];
        liveness.scan(function, number, |inst, live| {
            load.call_frequency += if inst.is_call() { block.frequency } else { 0.0 };
            let mut counts = [0; 2];
            live.iter()
                .take(MOST_COUNTED)
                .for_each(|value| counts[function.virtuals[value].class as usize] += 1);
            load.pressure = [0, 1].map(|class| load.pressure[class].max(counts[class]));
        });
        loads[number] = load;
        if let Some(outer) = block.enclosing_loop.map(|header| &mut loads[header]) {
            outer.call_frequency += load.call_frequency;
            outer.pressure = [0, 1].map(|class| outer.pressure[class].max(load.pressure[class]));
        }
    }
    loads
}

struct Spiller<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    liveness: Liveness,
    next_uses: NextUses,
    loads: Vec<LoopLoad>,
    slots: ArenaMap<Virtual, Virtual>,
    /// For each block walked so far, what is in registers where it starts and where it ends.
    entries: Vec<Residents>,
    exits: Vec<Residents>,
    spills: Vec<Spill>,
}

impl Spiller<'_> {
    fn class(&self, value: Virtual) -> Class {
        self.function.virtuals[value].class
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

    fn is_live_from(&self, value: Virtual, block: usize, position: u32) -> bool {
        self.next_uses.is_used_within(value, position..self.next_uses.starts[block + 1])
            || self.liveness.live_out[block].contains(value)
    }

    /// Decides what is in registers where `block` starts, and gives it the parameters for that.
    fn enter(&mut self, block: usize) -> Residents {
        let mut predecessors: Vec<usize> =
            if block == 0 { Vec::new() } else { self.cfg.predecessors(block).collect() };
        if let [only] = predecessors[..]
            && self.function.blocks[only].jump_target().is_none()
        {
            return self.exits[only]
                .iter()
                .copied()
                .filter(|r| self.liveness.live_in[block].contains(r.value))
                .collect();
        }
        predecessors.retain(|&predecessor| predecessor < block);
        let start = self.next_uses.starts[block];
        let mut params = std::mem::take(&mut self.function.blocks[block].params);
        let mut chosen = match self.function.blocks[block].loop_end {
            Some(end) => self.wanted_in_loop(block, end, &predecessors),
            None => self.wanted_at_join(block, &predecessors),
        };
        let live_params = params.iter().filter(|&&param| self.is_live_from(param, block, start));
        chosen.extend(live_params.map(|&value| Resident { value, name: value, is_saved: false }));
        chosen.sort_by_cached_key(|resident| {
            self.next_uses.distance(self.function, resident.value, block, start)
        });
        let mut room = [Class::General, Class::Sse].map(|class| allocatable(class).len());
        chosen.retain(|resident| {
            let room = &mut room[self.class(resident.value) as usize];
            std::mem::replace(room, room.saturating_sub(1)) > 0
        });

        for param in params.iter_mut().filter(|param| find(&chosen, **param).is_none()) {
            *param = self.slot(*param);
            self.spills.push(Spill { slot: *param, cause: Cause::Crowded(block), site: None });
        }
        for resident in &mut chosen {
            if self.liveness.live_in[block].contains(resident.value) {
                resident.name = self.new_name(resident.value);
                params.push(resident.name);
            }
        }
        self.function.blocks[block].params = params;
        chosen
    }

    /// The live values that some predecessor has in a register, each as saved if all of them have saved it,
    /// and with the share of arrivals that do not have it in a register.
    fn arriving(&self, block: usize, predecessors: &[usize]) -> Vec<(Resident, f32)> {
        let frequency =
            |predecessor: usize| self.function.blocks[predecessor].frequency.max(f32::MIN_POSITIVE);
        let total: f32 = predecessors.iter().map(|&predecessor| frequency(predecessor)).sum();
        let mut arriving = BTreeMap::new();
        for &predecessor in predecessors {
            for resident in
                self.exits[predecessor].iter().filter(|r| self.liveness.live_in[block].contains(r.value))
            {
                let (merged, absence) = arriving.entry(resident.value).or_insert((*resident, 1.0));
                merged.is_saved &= resident.is_saved;
                *absence -= frequency(predecessor) / total;
            }
        }
        arriving.into_values().collect()
    }

    /// Loading a value on the way to a join pays only if that way is rare, or the value is needed soon.
    fn wanted_at_join(&self, block: usize, predecessors: &[usize]) -> Residents {
        let start = self.next_uses.starts[block];
        let is_wanted = |&(resident, absence): &(Resident, f32)| {
            absence < 0.2 || self.next_uses.is_used_before_any_call(resident.value, start)
        };
        self.arriving(block, predecessors)
            .into_iter()
            .filter(is_wanted)
            .map(|(resident, _)| resident)
            .collect()
    }

    /// What a loop does not change is stored ahead of it if it may have to be stored at all, and loaded ahead
    /// of it if it is likely to stay loaded.
    fn wanted_in_loop(&self, header: usize, end: usize, entrances: &[usize]) -> Residents {
        let load = self.loads[header];
        if load.call_frequency >= 0.75 * self.function.blocks[header].frequency {
            return Vec::new();
        }
        let used = self.used_in_loop(header, end);
        let live = self.liveness.live_in[header].iter();
        let unused: Vec<Virtual> = live.filter(|value| !used.contains(value)).take(MOST_COUNTED).collect();
        let may_have_room = load.call_frequency == 0.0 && load.pressure.iter().sum::<usize>() < MOST_COUNTED;
        let arriving: Residents =
            self.arriving(header, entrances).into_iter().map(|(resident, _)| resident).collect();
        let mut wanted = Vec::new();
        for class in [Class::General, Class::Sse] {
            let in_class = |value: &&Virtual| self.class(**value) == class;
            let needed = load.pressure[class as usize].saturating_sub(unused.iter().filter(in_class).count());
            let spare = allocatable(class).len().checked_sub(needed).filter(|_| may_have_room);
            for &value in used.iter().filter(in_class) {
                let is_saved =
                    spare.is_none() || find(&arriving, value).is_none_or(|resident| resident.is_saved);
                wanted.push(Resident { value, name: value, is_saved });
            }
            let bystanders = unused.iter().filter(in_class).filter_map(|&value| find(&arriving, value));
            wanted.extend(bystanders.take(spare.unwrap_or(0)));
        }
        wanted
    }

    /// Of the values that are live into it. It goes through those, or through the loop, whichever is shorter.
    fn used_in_loop(&self, header: usize, end: usize) -> BTreeSet<Virtual> {
        let live = &self.liveness.live_in[header];
        let stretch = self.next_uses.starts[header]..self.next_uses.starts[end];
        if live.iter().nth(stretch.len()).is_none() {
            return live
                .iter()
                .filter(|&value| self.next_uses.is_used_within(value, stretch.clone()))
                .collect();
        }
        let insts = self.function.blocks[header..end].iter().flat_map(|block| &block.insts);
        insts.flat_map(Inst::uses).filter(|&value| live.contains(value)).collect()
    }

    /// Rewrites the block's instructions, and gives what is in registers at its exit.
    fn walk(&mut self, block: usize, mut residents: Residents) -> Residents {
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        let mut rewritten = Vec::with_capacity(insts.len() + 1);
        for (mut inst, position) in insts.into_iter().zip(self.next_uses.starts[block]..) {
            let values: Vec<Virtual> = inst.uses().collect();
            let first_spill = self.spills.len();
            if !inst.only_passes_operands() {
                for &value in &values {
                    if find(&residents, value).is_none() {
                        self.make_room(
                            self.class(value),
                            &mut residents,
                            &values,
                            (block, position),
                            &mut rewritten,
                        );
                        let name = self.new_name(value);
                        rewritten.push(Inst::copy(name, self.slot(value)));
                        residents.push(Resident { value, name, is_saved: true });
                    }
                }
            }
            for used in inst.uses_mut() {
                *used = self.current_name(&residents, *used);
            }
            let is_live = |spiller: &Self, value| spiller.is_live_from(value, block, position + 1);
            residents.retain(|resident| !values.contains(&resident.value) || is_live(self, resident.value));
            if let Opcode::Call(target, _) = inst.opcode {
                residents
                    .drain(..)
                    .for_each(|resident| self.save(resident, Cause::Call(target), &mut rewritten));
            }
            for &value in &inst.results {
                if is_live(self, value) {
                    self.make_room(
                        self.class(value),
                        &mut residents,
                        &inst.results,
                        (block, position + 1),
                        &mut rewritten,
                    );
                    residents.push(Resident { value, name: value, is_saved: false });
                }
            }
            self.spills[first_spill..].iter_mut().for_each(|spill| spill.site = inst.site);
            rewritten.push(inst);
        }
        self.function.blocks[block].insts = rewritten;
        residents
    }

    fn current_name(&mut self, residents: &[Resident], value: Virtual) -> Virtual {
        find(residents, value).map_or_else(|| self.slot(value), |resident| resident.name)
    }

    fn save(&mut self, resident: Resident, cause: Cause, insts: &mut Vec<Inst>) {
        if !resident.is_saved {
            let slot = self.slot(resident.value);
            insts.push(Inst::copy(slot, resident.name));
            self.spills.push(Spill { slot, cause, site: None });
        }
    }

    /// Frees a register of `class` if none is free, from the value whose next use is furthest.
    fn make_room(
        &mut self,
        class: Class,
        residents: &mut Residents,
        pinned: &[Virtual],
        (block, position): (usize, u32),
        insts: &mut Vec<Inst>,
    ) {
        let rivals = residents.iter().enumerate().filter(|(_, resident)| self.class(resident.value) == class);
        if rivals.clone().count() < allocatable(class).len() {
            return;
        }
        let furthest =
            rivals.filter(|(_, resident)| !pinned.contains(&resident.value)).max_by_key(|(_, resident)| {
                self.next_uses.distance(self.function, resident.value, block, position)
            });
        let (victim, _) = furthest.expect("no instruction needs every register");
        self.save(residents.swap_remove(victim), Cause::Pressure, insts);
    }

    /// Makes the jump from `block` leave every value where `target` expects it.
    fn reconcile(&mut self, block: usize, target: usize) {
        let (held, expected) = (std::mem::take(&mut self.exits[block]), self.entries[target].clone());
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        let Some(mut jump) = insts.pop() else { return };
        let cause = match self.function.blocks[target].loop_end {
            Some(_) if self.loads[target].call_frequency > 0.0 => Cause::LoopCalls(target),
            Some(_) => Cause::Crowded(target),
            None => Cause::Join(target),
        };
        for &resident in &held {
            let is_expected_in_slot = find(&expected, resident.value).is_none_or(|other| other.is_saved);
            if is_expected_in_slot && self.liveness.live_in[target].contains(resident.value) {
                self.save(resident, cause, &mut insts);
            }
        }
        for resident in expected.iter().filter(|resident| resident.name != resident.value) {
            jump.operands.push(Operand::Reg(self.current_name(&held, resident.value)));
        }
        insts.push(jump);
        self.function.blocks[block].insts = insts;
    }
}
