//! Emission: allocated machine code to the processor's instructions, with a description of each frame.
//!
//! This is also where the code leaves SSA form: each jump does a parallel copy of its arguments to its target's phis.
//!
//! A function's frame holds only its slots. It is *shrink-wrapped*: set up where a path first needs a slot, so a path
//! that keeps everything in registers has none. Failures and slow paths go after the function's last block.

mod code;
mod instructions;
mod moves;
mod partial;

use smol_str::format_smolstr;

pub use code::{Code, FrameRow, Line};
pub use partial::partial_entry;

use super::allocate::Allocation;
use super::assembly::{Datum, Item};
use super::label::Label;
use super::machine::{self, Function, Opcode, Virtual};
use super::stack_map::StackMap;
use super::statics::Statics;
use super::x86::{Address, Cc, Mnemonic, Operand, RSP, Register, Width};
use crate::anf::Source;
use crate::ir::Site;
use crate::runtime::abi::GUARD_BYTES;
use crate::runtime::layout::WORD;

const FUNCTION_ALIGNMENT: u32 = 32;
const LOOP_ALIGNMENT: u32 = 16;
/// How much of a source line a comment quotes.
const QUOTED_CHARACTERS: usize = 100;

/// What one machine instruction came to, for the checker.
#[derive(Clone)]
pub struct Expansion {
    pub in_line: Vec<Line>,
    /// Its slow path, or the code that reports its failure.
    pub out_of_line: Vec<Line>,
}

/// With a `source`, its lines are quoted in comments. `expansions` gains a list for each block: one for what comes
/// before its first instruction, and then one for each instruction.
pub fn emit(
    function: &Function,
    allocation: &Allocation,
    source: Option<&Source>,
    statics: &mut Statics,
    expansions: Option<&mut Vec<Vec<Expansion>>>,
) -> Code {
    let labels = &mut statics.assembly.labels;
    let mut emitter = Emitter {
        function,
        allocation,
        source,
        labels: (0..function.blocks.len())
            .map(|n| labels.within(function.label, format_smolstr!("b{n}")))
            .collect(),
        statics,
        frame_bytes: allocation.frame_bytes(function),
        is_framed: framed_blocks(function, allocation),
        code: Code::default(),
        cold: Code::default(),
        labels_made: 0,
        quoted_line: 0,
        flags: None,
        expansions,
    };
    let cfg = function.cfg();
    let bodies = (0..function.blocks.len()).map(|number| {
        // A jump opens its target's frame on the way. A branch cannot, so its target may have to open its own.
        let inherits_frame = number > 0
            && cfg.predecessors(number).all(|predecessor| {
                emitter.is_framed[predecessor] || function.blocks[predecessor].jump_target().is_some()
            });
        emitter.block(number, inherits_frame)
    });
    let mut bodies: Vec<Code> = bodies.collect();
    inherit_sites(&mut bodies, &cfg);
    emitter.link(bodies)
}

/// A block that only returns or jumps has no site. A debugger shows it as part of what leads to it.
fn inherit_sites(bodies: &mut [Code], cfg: &machine::Cfg) {
    let mut last_sites: Vec<Site> = Vec::new();
    for (number, body) in bodies.iter_mut().enumerate() {
        let earlier = (number > 0).then(|| cfg.predecessors(number).min()).flatten();
        let site = body.site.or_else(|| *last_sites.get(earlier?)?);
        for line in &mut body.lines {
            if let Line::Item(Item::Instruction(_, context)) = line {
                context.site = context.site.or(site);
            }
        }
        last_sites.push(site);
    }
}

/// Which blocks run with the frame set up: those that use a slot, the loops around them, and all that follows.
fn framed_blocks(function: &Function, allocation: &Allocation) -> Vec<bool> {
    let mut is_framed = vec![false; function.blocks.len()];
    for (number, block) in function.blocks.iter().enumerate().rev() {
        let mentioned = block.insts.iter().flat_map(|inst| inst.uses().chain(inst.results.iter().copied()));
        is_framed[number] |=
            mentioned.chain(block.params.iter().copied()).any(|v| allocation.slots.contains_idx(v));
        if let Some(header) = block.enclosing_loop {
            is_framed[header] |= is_framed[number];
        }
    }
    for (number, block) in function.blocks.iter().enumerate() {
        for &successor in block.successors() {
            is_framed[successor] |= is_framed[number];
        }
    }
    is_framed
}

struct Emitter<'a, 'p> {
    function: &'a Function,
    allocation: &'a Allocation,
    source: Option<&'a Source>,
    statics: &'a mut Statics<'p>,
    labels: Vec<Label>,
    frame_bytes: u32,
    is_framed: Vec<bool>,
    /// The block being emitted, and what is to go after all the blocks.
    code: Code,
    cold: Code,
    labels_made: u32,
    quoted_line: u32,
    /// The comparison whose outcome the flags still hold.
    flags: Option<(machine::FlagTest, Width, [Operand; 2])>,
    expansions: Option<&'a mut Vec<Vec<Expansion>>>,
}

/// What is live after an instruction, as far as emitting it needs to know.
#[derive(Default)]
struct LiveAfter {
    registers: Vec<Register>,
    has_vectors: bool,
    stack_map: StackMap,
}

impl Emitter<'_, '_> {
    /// A block's code, all but the jumps that end it.
    fn block(&mut self, number: usize, inherits_frame: bool) -> Code {
        let block = &self.function.blocks[number];
        self.code.site = block.insts.iter().find_map(|inst| inst.site);
        (self.quoted_line, self.flags) = (0, None);
        self.expansions.iter_mut().for_each(|blocks| blocks.push(Vec::new()));
        self.recording(|emitter| {
            match (emitter.is_framed[number], inherits_frame) {
                (true, true) => emitter.code.frame_bytes = emitter.frame_bytes,
                (true, false) => emitter.open_frame(),
                (false, _) => {}
            }
            if number == 0 {
                emitter.receive_arguments(&block.params);
            }
        });
        for (inst, live_after) in block.insts.iter().zip(self.live_after(number)) {
            self.locate(inst.site);
            self.recording(|emitter| emitter.inst(inst, live_after));
        }
        self.code.lines.shrink_to_fit();
        std::mem::take(&mut self.code)
    }

    /// Calls `write`, and keeps a copy of what it emits if the checker wants one.
    fn recording(&mut self, write: impl FnOnce(&mut Self)) {
        let (start, cold_start) = (self.code.lines.len(), self.cold.lines.len());
        write(self);
        if let Some(block) = self.expansions.as_mut().and_then(|blocks| blocks.last_mut()) {
            let (in_line, out_of_line) =
                (self.code.lines[start..].into(), self.cold.lines[cold_start..].into());
            block.push(Expansion { in_line, out_of_line });
        }
    }

    fn live_after(&self, block: usize) -> Vec<LiveAfter> {
        let Allocation { registers, live_registers, live_roots, .. } = self.allocation;
        let is_traced = |value: &Virtual| self.function.virtuals[*value].is_traced;
        let mut all = Vec::new();
        live_registers.scan(self.function, block, |inst, live| {
            let mut live_after = LiveAfter::default();
            let mut others = live.iter().filter(|value| !inst.results.contains(value));
            match inst.opcode {
                Opcode::Wide(_) | Opcode::Barrier => {
                    live_after.registers.extend(others.map(|value| registers[value]))
                }
                Opcode::LeaveVectors => {
                    live_after.has_vectors = others.any(|value| self.function.virtuals[value].is_vector);
                }
                Opcode::Reserve(_) => {
                    live_after.stack_map.registers =
                        others.filter(is_traced).map(|value| 1 << registers[value].0).sum();
                }
                _ => {}
            }
            all.push(live_after);
        });
        let mut each = all.iter_mut();
        live_roots.scan(self.function, block, |inst, live| {
            if let (Some(live_after), Opcode::Call(..) | Opcode::Reserve(_)) = (each.next(), &inst.opcode) {
                live_after.stack_map.slots = live.clone();
            }
        });
        all.reverse();
        all
    }

    /// Notes where the next instructions come from, and quotes that line if it is a new one.
    fn locate(&mut self, site: Site) {
        self.code.site = site.or(self.code.site);
        let (Some(source), Some(origin)) = (self.source, site) else { return };
        let line = source.position(self.statics.program.origins[origin].span.start).line;
        if std::mem::replace(&mut self.quoted_line, line) != line {
            let text = source.line_range(line).map_or("", |range| source.text()[range].trim_start());
            let text: String = text.chars().take(QUOTED_CHARACTERS).collect();
            self.code.lines.push(Line::Item(Item::Comment(format!("{line}: {text}"))));
        }
    }

    /// A frame larger than the guard below the stack is probed on the way down, so that it cannot step over that.
    fn open_frame(&mut self) {
        for depth in (GUARD_BYTES / 2..self.frame_bytes as usize).step_by(GUARD_BYTES / 2) {
            self.code.op(
                Mnemonic::Cmp,
                Width::Dword,
                [Address::at(RSP, -(depth as i32)).into(), Operand::Imm(0)],
            );
        }
        self.code.resize_frame(self.frame_bytes);
    }

    fn new_label(&mut self, stem: &str) -> Label {
        self.labels_made += 1;
        self.statics
            .assembly
            .labels
            .within(self.function.label, format_smolstr!("{stem}{}", self.labels_made))
    }

    /// Joins the blocks with as few jumps as their order allows. A block that has come out empty is dropped.
    fn link(mut self, mut bodies: Vec<Code>) -> Code {
        let blocks = &self.function.blocks;
        // 1. Find where control really goes from each block that only jumps on.
        let mut destinations: Vec<usize> = (0..blocks.len()).collect();
        for number in (1..blocks.len()).rev() {
            let passes_through = bodies[number].is_empty() && blocks[number].loop_end.is_none();
            if let Some(target) = blocks[number].jump_target().filter(|_| passes_through) {
                destinations[number] = destinations[target];
            }
        }
        let kept: Vec<usize> = (0..blocks.len()).filter(|&number| destinations[number] == number).collect();
        let label = |block: usize| self.labels[destinations[block]];

        // 2. Put the other blocks one after another, and fall through to the next wherever that is the target.
        let mut code = Code::default();
        // A block gains at most an alignment, a label, a row and two jumps.
        code.lines.reserve(bodies.iter().chain([&self.cold]).map(|body| body.lines.len() + 5).sum());
        code.lines
            .extend([Item::Align(FUNCTION_ALIGNMENT), Item::Label(self.function.label)].map(Line::Item));
        for (position, &number) in kept.iter().enumerate() {
            let is_next = |block: usize| kept.get(position + 1) == Some(&destinations[block]);
            if blocks[number].loop_end.is_some() {
                code.lines.push(Line::Item(Item::Align(LOOP_ALIGNMENT)));
            }
            if number > 0 {
                code.label(label(number));
            }
            code.append(std::mem::take(&mut bodies[number]));
            let last = match blocks[number].terminator().opcode {
                Opcode::Jump(target) => Some(target),
                Opcode::Branch(condition, [then, otherwise]) => {
                    // Fall through to the next block if it is a target. If not, let the conditional jump take the back
                    // edge, so that an iteration of the loop makes one jump and not two.
                    let (cc, taken, other) =
                        if is_next(then) || !is_next(otherwise) && destinations[otherwise] <= number {
                            (condition.cc.negated(), otherwise, then)
                        } else {
                            (condition.cc, then, otherwise)
                        };
                    code.jump_if(cc, label(taken));
                    Some(other)
                }
                Opcode::Switch { ref table, ref targets } => {
                    let entries = table.iter().map(|&target| Datum::Address(label(target))).collect();
                    let table = self.statics.constant("cases", [Item::Quads(entries)]);
                    let index = blocks[number]
                        .terminator()
                        .uses()
                        .map(|index| self.allocation.registers[index])
                        .next();
                    code.jump_if(Cc::AboveOrEqual, label(targets[targets.len() - 1]));
                    let entry =
                        Address { index: index.map(|index| (index, WORD as u8)), ..Address::of(table, 0) };
                    code.op64(Mnemonic::Jmp, [entry.into()]);
                    None
                }
                _ => None,
            };
            if let Some(target) = last.filter(|&target| !is_next(target)) {
                code.jump(label(target));
            }
        }
        // 3. The code that seldom runs goes last.
        code.append(std::mem::take(&mut self.cold));
        code.end_row();
        code
    }
}
