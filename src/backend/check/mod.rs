//! Checks a function's machine code after register allocation and emission, as `ir::verify` checks the IR. The method
//! is that of regalloc2's checker: abstract interpretation, in which a register or a slot holds not a number, but the
//! *names* of the values that it is known to equal. It shows that on every path:
//!
//! - each instruction finds, in the places that it reads, the values that it named before allocation;
//! - each call and return has its arguments where the calling convention wants them;
//! - each stack map lists exactly the places that matter: each holds a live, traced value, and no pointer is later
//!   read from a place that it leaves out;
//! - no slot is used outside its frame, and no safepoint comes between reserving an object and initialising it.
//!
//! Spills, reloads and parallel copies are not trusted: their effect is read from the emitted `mov`s. What other
//! instructions compute is not checked, nor is the code that reports a failed guard.

mod state;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use super::allocate::{Allocation, LiveSet, Liveness};
use super::assembly::Item;
use super::convention::{self, Passed};
use super::emit::{Expansion, Line};
use super::label::Label;
use super::machine::{Function, Inst, Opcode, Operand, Virtual, VirtualData};
use super::x86::Mnemonic;
use crate::runtime::layout::WORD;
use state::{Location, State};

/// A function before and after allocation, and the code that was emitted for it.
pub struct Checker<'a> {
    pub original: &'a Function,
    pub allocated: &'a Function,
    pub allocation: &'a Allocation,
    pub expansions: &'a [Vec<Expansion>],
    /// The global area for arguments, if any code uses it.
    pub area: Option<Label>,
}

impl Checker<'_> {
    /// The error has the number of a block, and what is wrong in it.
    ///
    /// This is a forward dataflow analysis. Where paths meet, a place holds only what it holds on all of them. A loop's
    /// header is first taken as if it had no back edge, and the blocks are then gone through again
    /// until no header loses a fact.
    pub fn check(&self) -> Result<(), (usize, String)> {
        let blocks = &self.original.blocks;
        let (liveness, pointers) = (Liveness::new(self.original, |_| true), possible_pointers(self.original));
        let mut at_entry: Vec<Option<State>> = vec![None; blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            at_entry[0] = Some(self.on_entry());
            for (number, block) in blocks.iter().enumerate() {
                // Only a header's state is needed again, which saves memory in a large function.
                let state =
                    if block.loop_end.is_some() { at_entry[number].clone() } else { at_entry[number].take() };
                let mut state = state.expect("a block comes after one of its predecessors");
                self.block(number, &mut state, &liveness, &pointers).map_err(|problem| (number, problem))?;
                for &successor in block.successors() {
                    let (phis, args) = (&blocks[successor].params, &block.terminator().operands);
                    let arriving = state.along_edge(&liveness.live_in[successor], phis, args);
                    match &mut at_entry[successor] {
                        Some(known) => has_changed |= known.meet(&arriving) && successor <= number,
                        unreached => *unreached = Some(arriving),
                    }
                }
            }
        }
        Ok(())
    }

    fn on_entry(&self) -> State<'_> {
        let params = &self.original.blocks[0].params;
        let mut state = State::new(self.original, self.area);
        for (&param, place) in params.iter().zip(convention::arguments(self.original.classes(params))) {
            state.define(place.into(), param);
        }
        state
    }

    fn block(
        &self,
        number: usize,
        state: &mut State,
        liveness: &Liveness,
        pointers: &Pointers,
    ) -> Result<(), String> {
        let mut live_after = Vec::new();
        liveness.scan(self.original, number, |_, live| live_after.push(live.clone()));
        let mut originals = self.original.blocks[number].insts.iter().zip(live_after.into_iter().rev());
        let (prologue, expansions) = self.expansions[number].split_first().expect("a block has a prologue");
        state.run(&prologue.in_line)?;

        // The words that have been reserved for objects, and not yet initialised.
        let mut uninitialised = 0;
        for (inst, expansion) in self.allocated.blocks[number].insts.iter().zip(expansions) {
            // Allocation adds only copies, each to a slot or to a new name.
            if inst.results.iter().any(|&result| self.allocated.virtuals[result].split_from.is_some()) {
                state.run(&expansion.in_line)?;
                continue;
            }
            let (original, live) = originals.next().ok_or("allocation has added an instruction")?;
            match inst.opcode {
                Opcode::Reserve(_) | Opcode::Call(..) if uninitialised != 0 => {
                    return Err("the collector may run while an object is not initialised".into());
                }
                Opcode::Reserve(bytes) => uninitialised = bytes,
                Opcode::Initialise(_) => uninitialised -= WORD as i32,
                _ => {}
            }
            let roots = Roots { function: self.original, live: &live, pointers };
            self.inst(original, inst, expansion, state, &roots)?;
        }
        if originals.next().is_some() { Err("allocation has removed an instruction".into()) } else { Ok(()) }
    }

    fn inst(
        &self,
        original: &Inst,
        allocated: &Inst,
        expansion: &Expansion,
        state: &mut State,
        roots: &Roots,
    ) -> Result<(), String> {
        match &original.opcode {
            // Its arguments are checked where the phis are used.
            Opcode::Jump(_) => state.run(&expansion.in_line),
            Opcode::Call(_, places) | Opcode::TailCall(_, places) | Opcode::Return(places) => {
                self.transfer(original, places, &expansion.in_line, state, roots)
            }
            _ => {
                for (named, used) in original.uses().zip(allocated.uses()) {
                    let location = self.location(used).ok_or("a value that is used has no place")?;
                    state.require(location, Operand::Reg(named))?;
                }
                state.run(&expansion.in_line)?;
                // The slow path of an allocation keeps every register, but the collector may move what they point to.
                if matches!(original.opcode, Opcode::Reserve(_)) {
                    let mut maps = expansion.out_of_line.iter().filter_map(Line::stack_map);
                    state.collect(maps.next().ok_or("an allocation has no stack map")?, roots)?;
                }
                for &result in &original.results {
                    self.location(result).into_iter().for_each(|location| state.define(location, result));
                }
                Ok(())
            }
        }
    }

    /// A call, a tail call or a return: copies to `places`, the transfer of control, and copies from the results'.
    fn transfer(
        &self,
        original: &Inst,
        places: &[Passed],
        lines: &[Line],
        state: &mut State,
        roots: &Roots,
    ) -> Result<(), String> {
        let leaves = |line: &Line| {
            matches!(line, Line::Item(Item::Instruction(it, _))
                if matches!(it.mnemonic, Mnemonic::Call | Mnemonic::Jmp | Mnemonic::Ret))
        };
        let (copies, rest) = lines.split_at(lines.iter().position(leaves).ok_or("a call was not emitted")?);
        state.run(copies)?;
        for (&argument, &place) in original.operands.iter().zip(places) {
            state.require(place.into(), argument)?;
        }
        // A system call has a call before it and one after it, and each has its stack map.
        for part in rest.split_inclusive(|line| line.stack_map().is_some()) {
            state.run(part)?;
            if let Some(map) = part.last().and_then(Line::stack_map) {
                state.forget_all_but_slots();
                state.collect(map, roots)?;
                let places = convention::results(self.original.classes(&original.results));
                original
                    .results
                    .iter()
                    .zip(places)
                    .for_each(|(&result, place)| state.define(place.into(), result));
            }
        }
        Ok(())
    }

    fn location(&self, value: Virtual) -> Option<Location> {
        let register = self.allocation.registers.get(value).map(|&register| Location::Register(register));
        register.or_else(|| self.allocation.slots.get(value).map(|&word| Location::Slot(word as usize)))
    }
}

type Pointers = FxHashSet<Virtual>;

/// What matters to the collector at a safepoint.
struct Roots<'a> {
    function: &'a Function,
    live: &'a LiveSet<VirtualData>,
    pointers: &'a Pointers,
}

impl Roots<'_> {
    /// Whether a stack map may list a place for holding `value`.
    fn allows(&self, value: Virtual) -> bool {
        self.function.virtuals[value].is_traced && self.live.contains(value)
    }

    /// Whether the collector may change `value`, so that a copy which it is not shown goes stale.
    fn may_move(&self, value: Virtual) -> bool {
        self.pointers.contains(&value)
    }
}

/// The values that may really be pointers. These are the traced ones, except for phis that are fed only by constants
/// and arithmetic: allocation may replace such a phi by its argument, which is not traced.
fn possible_pointers(function: &Function) -> Pointers {
    let mut pointers =
        Pointers::from_iter(function.virtuals.iter().filter(|(_, it)| it.is_traced).map(|(id, _)| id));
    let mut flows = Vec::new();
    for block in &function.blocks {
        let phis = block.jump_target().map_or(&[][..], |target| &function.blocks[target].params);
        for (&phi, arg) in phis.iter().zip(&block.terminator().operands) {
            pointers.remove(&phi);
            flows.extend(arg.reg().filter(|_| function.virtuals[phi].is_traced).map(|arg| (arg, phi)));
        }
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(arg, phi) in &flows {
            has_changed |= pointers.contains(&arg) && pointers.insert(phi);
        }
    }
    pointers
}
