//! Affinities and register preferences: the choices of register that would save a `mov`.
//!
//! An *affinity* joins two values, such as a phi and its argument, between which a `mov` is needed unless they get
//! the same register. A *preference* joins a value and one register, such as that in which a call expects it. The
//! weight of either is how often the `mov` would run. They only make the code faster: any colouring is correct.

use super::live_set::LiveSet;
use super::liveness::Liveness;
use crate::backend::convention::{self, Passed};
use crate::backend::machine::{Function, Inst, Opcode, Operand, Virtual, VirtualData, WideOp};
use crate::backend::x86::{Mnemonic, RAX, RDX, Register};

/// These are fractions and multiples of the cost of one `mov`. An x86 instruction overwrites its first operand, so
/// that has an affinity with the result. It is weighed just below a true copy, which then wins a tie.
const TWO_ADDRESS: f32 = 0.9;
/// A sum needs no `mov`, since `lea` can put it anywhere. But `add` is a little cheaper.
const SUM: f32 = 0.1;
/// A value that lives through a division in `rax` or `rdx` has to be stored before it and loaded after it.
const DISPLACED: f32 = -4.0;

pub struct Affinity {
    pub values: [Virtual; 2],
    pub weight: f32,
}

pub struct Preference {
    pub value: Virtual,
    pub register: Register,
    /// Negative if the value should avoid the register.
    pub weight: f32,
}

pub fn collect(function: &Function, liveness: &Liveness) -> (Vec<Affinity>, Vec<Preference>) {
    let mut collector = Collector { function, affinities: Vec::new(), preferences: Vec::new() };
    let params = &function.blocks[0].params;
    let places = convention::arguments(function.classes(params));
    collector.prefer_places(params.iter().copied().map(Some), places, 1.0);
    for (number, block) in function.blocks.iter().enumerate() {
        liveness.scan(function, number, |inst, live| collector.inst(inst, live, block.frequency));
    }
    (collector.affinities, collector.preferences)
}

struct Collector<'a> {
    function: &'a Function,
    affinities: Vec<Affinity>,
    preferences: Vec<Preference>,
}

impl Collector<'_> {
    fn inst(&mut self, inst: &Inst, live_after: &LiveSet<VirtualData>, frequency: f32) {
        let function = self.function;
        let mut join_result_with = |operands: &[usize], cost: f32| {
            for &position in operands {
                self.join(inst.operands[position], inst.results[0], cost * frequency);
            }
        };
        match &inst.opcode {
            Opcode::Copy => join_result_with(&[0], 1.0),
            Opcode::Binary(Mnemonic::Add) => join_result_with(&[0, 1], SUM),
            Opcode::Binary(_) => join_result_with(&[0], TWO_ADDRESS),
            Opcode::Select(_) => join_result_with(&[2, 3], TWO_ADDRESS),
            Opcode::Wide(op) => {
                let result = inst.results[0];
                for value in live_after.iter().filter(|&value| value != result) {
                    self.prefer(value, RAX, DISPLACED * frequency);
                    self.prefer(value, RDX, DISPLACED * frequency);
                }
                self.prefer(result, if *op == WideOp::Quotient { RAX } else { RDX }, frequency);
            }
            Opcode::Jump(target) => {
                for (&arg, &phi) in inst.operands.iter().zip(&function.blocks[*target].params) {
                    self.join(arg, phi, frequency);
                }
            }
            Opcode::Call(_, places) | Opcode::TailCall(_, places) | Opcode::Return(places) => {
                self.prefer_places(inst.operands.iter().map(Operand::reg), places.iter().copied(), frequency);
                let places = convention::results(function.classes(&inst.results));
                self.prefer_places(inst.results.iter().copied().map(Some), places, frequency);
            }
            _ => {}
        }
    }

    /// Only two registers of one class can have an affinity: not a constant, and not a slot.
    fn join(&mut self, source: Operand, target: Virtual, weight: f32) {
        let Some(source) = source.reg() else { return };
        let (a, b) = (self.function.virtuals[source], self.function.virtuals[target]);
        if !a.is_slot && !b.is_slot && a.class == b.class {
            self.affinities.push(Affinity { values: [source, target], weight });
        }
    }

    fn prefer(&mut self, value: Virtual, register: Register, weight: f32) {
        self.preferences.push(Preference { value, register, weight });
    }

    /// Each of `values` crosses a call in the place that goes with it. A constant is `None`.
    fn prefer_places(
        &mut self,
        values: impl Iterator<Item = Option<Virtual>>,
        places: impl Iterator<Item = Passed>,
        weight: f32,
    ) {
        for pair in values.zip(places) {
            if let (Some(value), Passed::In(register)) = pair {
                self.prefer(value, register, weight);
            }
        }
    }
}
