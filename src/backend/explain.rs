//! What register allocation did to a function, in words and numbers that need no knowledge of the back end:
//! its code, where each value lives and for how long, which values interfere, and why each spill was made.

use std::ops::RangeInclusive;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::allocate::{Allocation, Cause, LiveSet, Spill};
use super::convention::allocatable;
use super::label::{Label, Labels};
use super::machine::{
    Condition, FlagTest, Function, Inst, Opcode, Operand, Target, Virtual, VirtualData, WideOp,
};
use super::statics::Statics;
use super::x86::Cc;
use crate::anf::FuncId;
use crate::anf::spelling::comma_separated;
use crate::ir::{self, Site};
use crate::runtime::layout::WORD;

pub struct Explanation {
    pub function: FuncId,
    /// The machine code over virtual registers: for each block a label, then its instructions.
    pub rows: Vec<(String, Site)>,
    /// In order of first appearance.
    pub values: Vec<Value>,
    /// Pairs of positions in `values`.
    pub interferences: Vec<[usize; 2]>,
}

pub struct Value {
    /// As the IR has it. `x'1` is `x` in a register again, and `[x]` its stack slot.
    pub name: String,
    /// A register's name, or a slot's address.
    pub place: String,
    /// The register's rank among those of its class. A slot has none.
    pub colour: Option<usize>,
    /// From the row that defines it, or starts a block, to the last that needs it. A slot has one.
    pub ranges: Vec<RangeInclusive<usize>>,
    /// For a slot: each reason why the value is there, and the operation that gave it.
    pub reasons: Vec<(String, Site)>,
}

pub fn explain(id: FuncId, function: &Function, allocation: &Allocation, statics: &Statics) -> Explanation {
    let namer = Namer { names: names(id, function, statics.program), labels: &statics.assembly.labels };
    let mut rows = Vec::new();
    let mut ranges: ArenaMap<Virtual, Vec<RangeInclusive<usize>>> =
        allocation.slot_intervals.iter().map(|it| (it.slot, vec![it.start..=it.end])).collect();
    for (number, block) in function.blocks.iter().enumerate() {
        let start = rows.len();
        let params =
            if block.params.is_empty() { String::new() } else { format!("({})", namer.list(&block.params)) };
        rows.push((format!("b{number}{params}:"), None));
        rows.extend(block.insts.iter().map(|inst| (format!("  {}", namer.inst(inst)), inst.site)));
        for (value, range) in live_ranges(function, allocation, number) {
            ranges.entry(value).or_default().push(start + range.start()..=start + range.end());
        }
    }

    let mut order: Vec<Virtual> = ranges.iter().map(|(value, _)| value).collect();
    order.sort_by_key(|&value| ranges[value].iter().map(|range| *range.start()).min());
    let positions: ArenaMap<Virtual, usize> = order.iter().copied().zip(0..).collect();
    let value = |&value: &Virtual| {
        let register = allocation.registers.get(value);
        let slot = || format!("[rsp + {}]", allocation.slots[value] as usize * WORD);
        let class = allocatable(function.virtuals[value].class);
        Value {
            name: namer.names[value].clone(),
            place: register.map_or_else(slot, |&register| register.name(function.virtuals[value].width())),
            colour: class.iter().position(|other| Some(other) == register),
            ranges: ranges[value].clone(),
            reasons: Vec::new(),
        }
    };
    let mut values: Vec<Value> = order.iter().map(value).collect();
    for spill in &allocation.spills {
        if let Some(&position) = positions.get(spill.slot) {
            values[position].reasons.push((namer.reason(spill, function), spill.site));
        }
    }
    values.iter_mut().for_each(|value| value.reasons.dedup());
    let mut interferences: Vec<_> =
        allocation.interference.edges().map(|ends| ends.map(|end| positions[end])).collect();
    interferences.sort_unstable();
    Explanation { function: id, rows, values, interferences }
}

/// Those of registers within one block, whose label is row 0.
fn live_ranges(
    function: &Function,
    allocation: &Allocation,
    block: usize,
) -> Vec<(Virtual, RangeInclusive<usize>)> {
    let last_row = function.blocks[block].insts.len();
    let mut ranges: FxHashMap<Virtual, RangeInclusive<usize>> = FxHashMap::default();
    let mut row = last_row;
    // What is live after a row is needed in the next one. The rows come last first, so a range grows at its start.
    let mut note = |live_after: &LiveSet<VirtualData>| {
        for value in live_after.iter() {
            let end = ranges.get(&value).map_or(last_row.min(row + 1), |range| *range.end());
            ranges.insert(value, row..=end);
        }
        row = row.saturating_sub(1);
    };
    let after_label = allocation.live_registers.scan(function, block, |_, live_after| note(live_after));
    note(&after_label);
    ranges.into_iter().collect()
}

fn names(id: FuncId, function: &Function, program: &ir::Program) -> ArenaMap<Virtual, String> {
    let mut speller = ir::Listing::new(program, id).speller;
    let mut is_mentioned = ArenaMap::new();
    for block in &function.blocks {
        let results = block.insts.iter().flat_map(|inst| &inst.results);
        is_mentioned.extend(block.params.iter().chain(results).map(|&value| (value, ())));
    }
    let mut copies: FxHashMap<Virtual, u32> = FxHashMap::default();
    let mut names: ArenaMap<Virtual, String> = ArenaMap::new();
    for (value, data) in function.virtuals.iter() {
        let name = match (data.split_from, data.holds) {
            (Some(original), _) if data.is_slot => format!("[{}]", names[original]),
            (Some(original), _) => {
                let count = copies.entry(original).or_default();
                *count += u32::from(is_mentioned.contains_idx(value));
                format!("{}'{count}", names[original])
            }
            (None, Some(var)) => speller.atom(var.into()),
            (None, None) => format!("%{}", value.into_raw()),
        };
        names.insert(value, name);
    }
    names
}

/// What a condition asks of its operands.
fn spell(Condition { test, cc, .. }: Condition) -> String {
    let negation = if cc == Cc::Equal { "" } else { "not " };
    match test {
        FlagTest::Plain(mnemonic) => format!("{} {cc:?}", format!("{mnemonic:?}").to_lowercase()),
        FlagTest::Tag(tag) => format!("{negation}tag {tag}"),
        FlagTest::Tuple => format!("{negation}tuple"),
    }
}

struct Namer<'a> {
    names: ArenaMap<Virtual, String>,
    labels: &'a Labels,
}

impl Namer<'_> {
    fn list(&self, values: &[Virtual]) -> String {
        comma_separated(values.iter().map(|&value| self.names[value].clone()))
    }

    fn label(&self, label: Label) -> String {
        self.labels.all[label].name.to_string()
    }

    fn target(&self, target: Target) -> String {
        match target {
            Target::Direct(label) | Target::Libm(label) => self.label(label),
            Target::Table(label, _) => format!("[{}]", self.label(label)),
            Target::Kernel(syscall) => format!("{syscall:?}").to_lowercase(),
        }
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Reg(value) => self.names[value].clone(),
            Operand::Imm(number) => number.to_string(),
            Operand::Label(label, _) => self.label(label),
            Operand::Memory(address) => {
                let terms = [
                    address.label.map(|label| self.label(label)),
                    address.base.map(|base| self.names[base].clone()),
                    address.index.map(|(index, scale)| format!("{}*{scale}", self.names[index])),
                    Some(address.offset.to_string()).filter(|_| address.offset != 0),
                ];
                format!("[{}]", Vec::from_iter(terms.into_iter().flatten()).join(" + ").replace("+ -", "- "))
            }
        }
    }

    fn inst(&self, inst: &Inst) -> String {
        let mut operands = &inst.operands[..];
        let word = match &inst.opcode {
            Opcode::Copy => "copy".into(),
            Opcode::LeaveVectors => "leave_vectors".into(),
            Opcode::Unary(mnemonic) | Opcode::Binary(mnemonic) | Opcode::ThreeAddress(mnemonic) => {
                format!("{mnemonic:?}").to_lowercase()
            }
            Opcode::Wide(WideOp::Quotient) => "quotient".into(),
            Opcode::Wide(WideOp::Remainder) => "remainder".into(),
            Opcode::Wide(WideOp::HighProduct) => "high_product".into(),
            Opcode::Store => "store".into(),
            Opcode::Set(condition) => format!("set[{}]", spell(*condition)),
            Opcode::Select(condition) => format!("select[{}]", spell(*condition)),
            Opcode::Guard(_, fault) => {
                operands = &operands[..2];
                format!("guard[{fault:?}]")
            }
            Opcode::Reserve(bytes) => format!("reserve[{bytes}]"),
            Opcode::Initialise(offset) => format!("fill[{offset}]"),
            Opcode::ObjectAddress(offset) => format!("born[{offset}]"),
            Opcode::Barrier => "barrier".into(),
            Opcode::Call(target, _) => format!("call {}", self.target(*target)),
            Opcode::Jump(target) => format!("jump b{target}"),
            Opcode::Branch(condition, [then, otherwise]) => {
                format!("branch[{}, b{then}, b{otherwise}]", spell(*condition))
            }
            Opcode::Switch { .. } => "switch".into(),
            Opcode::Return(_) => "return".into(),
            Opcode::TailCall(target, _) => format!("tail call {}", self.target(*target)),
            Opcode::Trap => "trap".into(),
        };
        let equals = if inst.results.is_empty() { "" } else { " = " };
        let operands = comma_separated(operands.iter().map(|&operand| self.operand(operand)));
        format!("{}{equals}{word} {operands}", self.list(&inst.results)).trim_end().into()
    }

    fn reason(&self, spill: &Spill, function: &Function) -> String {
        let registers = allocatable(function.virtuals[spill.slot].class).len();
        match spill.cause {
            Cause::Call(target) => {
                format!(
                    "it is needed after the call of {}, and no register survives a call",
                    self.target(target)
                )
            }
            Cause::Allocation => "it is needed after an allocation, and the collector keeps no vector".into(),
            Cause::Pressure => {
                format!("all {registers} registers were taken, and its next use was the furthest")
            }
            Cause::LoopCalls(header) => {
                format!(
                    "it lives through the loop at b{header}, which makes calls, so it is stored ahead of that"
                )
            }
            Cause::BlockPressure(block) => {
                format!("from b{block} on, more values are live than the {registers} registers can hold")
            }
            Cause::Join(block) => {
                format!(
                    "the paths that meet at b{block} must agree on where it is, and not all keep it in a register"
                )
            }
        }
    }
}
