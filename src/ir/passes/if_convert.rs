//! If-conversion, by speculation: where both arms of a branch do only a little on their way to one place, both run and
//! `select` picks the results. There is then no branch to mispredict.
//!
//! An arm may do arithmetic, and load the fields that an object is [known to have](KnownFields). Any other load, store
//! or allocation must have its like in the other arm. The two become one, whose operands are selected:
//!
//! ```text
//!     b1:  x = element t, 0                 i = select c, 0, 3
//!     b2:  y = element t, 3       become    x = element t, i
//! ```
//!
//! The arm that was not meant to run may do arithmetic on what is no number, and make a word that is no value.
//! Only a selection uses that word, with no allocation or call between, so the collector never sees it. The pass
//! sets [`Program::has_speculated`], which tells later passes to keep it so.

use crate::anf::{Atom, BinaryOp, Comparison, Op, Rep, Test};
use crate::ir::analysis::{Cfg, KnownFields, Records};
use crate::ir::edit::Substitution;
use crate::ir::{Block, BlockData, Function, Inst, Program, Terminator};

/// Of the instructions that may now run in vain, with one for each selection.
const MOST_INSTRUCTIONS: usize = 8;
/// Of either arm, with those that it shares with the other.
const LONGEST_ARM: usize = 8;

pub fn run(program: &mut Program) {
    convert_all(program, true);
}

/// The same, but that it runs no tagged arithmetic early, and so does not hinder the passes after it.
pub fn run_early(program: &mut Program) {
    convert_all(program, false);
}

fn convert_all(program: &mut Program, may_make_bad_words: bool) {
    let records = Records::new(&program.tables);
    for function in program.functions.values_mut().filter(|function| function.blocks.len() > 1) {
        let fields = KnownFields::new(function, &Cfg::new(function), &records);
        let mut converter =
            Converter { function, fields, may_make_bad_words, has_speculated: &mut program.has_speculated };
        // Inner branches come later, and once converted may leave an arm of an outer one simple.
        let mut changed = false;
        for block in converter.function.block_ids().rev() {
            changed |= converter.convert(block).or_else(|| converter.convert_three_ways(block)).is_some();
        }
        if changed {
            function.renumber();
        }
    }
}

struct Converter<'a> {
    function: &'a mut Function,
    fields: KnownFields<'a>,
    may_make_bad_words: bool,
    has_speculated: &'a mut bool,
}

impl Converter<'_> {
    /// `None` unless `block` ends with a branch that can be converted.
    fn convert(&mut self, block: Block) -> Option<()> {
        let Terminator::Branch(condition, arms) = self.function.blocks[block].terminator else { return None };
        self.is_convertible(block, arms).then(|| self.merge_arms(block, block, condition, arms))
    }

    /// A search of a tree goes left if `a < b`, right if `a > b`, and else stops. To ask first whether `a = b` leaves one
    /// branch that is easy to predict, and one that can be converted.
    fn convert_three_ways(&mut self, block: Block) -> Option<()> {
        let (comparison, operands, [left, rest]) = strict_comparison(&self.function.blocks[block])?;
        let (other, other_operands, [right, equal]) = strict_comparison(&self.function.blocks[rest])?;
        let is_opposite = other == comparison.swapped() && other_operands == operands
            || other == comparison && other_operands == [operands[1], operands[0]];
        let is_plain =
            self.function.blocks[rest].insts.len() == 1 && self.function.rep(operands[0]) != Rep::F64;
        (is_opposite && is_plain && self.is_convertible(block, [left, right])).then_some(())?;

        let (second_test, site) =
            (self.function.blocks[rest].insts.remove(0), self.function.blocks[block].terminator_site);
        self.function.blocks[block].insts.push(second_test);
        let differ = self.function.push(block, Rep::Bool, Op::Compare(Comparison::Ne), &operands, site);
        self.function.blocks[block].terminator = Terminator::Branch(differ, [rest, equal]);
        let goes_left = self.function.push(rest, Rep::Bool, Op::Compare(comparison), &operands, site);
        self.merge_arms(rest, block, goes_left, [left, right]);
        Some(())
    }

    /// Whether it is quick, and harmless at the end of `block` whatever the branch would have done.
    fn is_safe_to_speculate(&self, inst: &Inst, block: Block) -> bool {
        match inst.op {
            _ if !self.may_make_bad_words && inst.may_be_speculative(&self.function.vars) => false,
            Op::Binary(op) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
            Op::Load(place) => inst.args.first().is_some_and(|&object| self.fields.has(object, place, block)),
            op => matches!(op, Op::Compare(_) | Op::Not | Op::Select | Op::FromBool(_)),
        }
    }

    fn is_convertible(&self, block: Block, arms: [Block; 2]) -> bool {
        let [then, otherwise] = arms.map(|arm| &self.function.blocks[arm]);
        if then.insts.len().max(otherwise.insts.len()) > LONGEST_ARM
            || !then.terminator.leads_where(&otherwise.terminator)
        {
            return false;
        }
        let [own, others] = [then, otherwise].map(|arm| {
            Vec::from_iter(arm.insts.iter().filter(|inst| !self.is_safe_to_speculate(inst, block)))
        });
        let may_make_bad_word = then
            .insts
            .iter()
            .chain(&otherwise.insts)
            .any(|inst| inst.may_be_speculative(&self.function.vars));
        // A failure must name its own line, so checks and calls stay apart. It is left open where the stack runs out.
        let can_be_shared = |op| match op {
            Op::Load(_) | Op::Store(..) | Op::Check(Test::HasRoom) => true,
            Op::New(_) => !may_make_bad_word,
            _ => false,
        };
        let pair_up = own.len() == others.len()
            && own.iter().zip(&others).all(|(a, b)| a.op == b.op && can_be_shared(a.op));
        let operands = own.iter().zip(&others).flat_map(|(a, b)| a.args.iter().zip(&b.args));
        let passed = then.terminator.args().iter().zip(otherwise.terminator.args());
        let become_one = |yes: &Atom, no: &Atom| {
            let gives = |inst: &Inst, atom: &Atom| inst.results.iter().any(|&result| *atom == result.into());
            yes == no || own.iter().zip(&others).any(|(a, b)| gives(a, yes) && gives(b, no))
        };
        let mut selections = operands.chain(passed).filter(|(yes, no)| !become_one(yes, no));
        let size =
            then.insts.len() + otherwise.insts.len() - own.len() - others.len() + selections.clone().count();
        pair_up
            && size <= MOST_INSTRUCTIONS
            && selections.all(|(&yes, _)| !matches!(self.function.rep(yes), Rep::F64 | Rep::I32x8))
    }

    /// Moves both arms to the end of `block`. They have been found convertible at the end of `above`.
    fn merge_arms(&mut self, block: Block, above: Block, condition: Atom, arms: [Block; 2]) {
        let [mut then, otherwise] = arms.map(|arm| std::mem::take(&mut self.function.blocks[arm]));
        let start = self.function.blocks[block].insts.len();
        let mut shared = Substitution::default();
        let (mut own, mut others) =
            (then.insts.into_iter().peekable(), otherwise.insts.into_iter().peekable());
        loop {
            // 1. Take what is safe from each arm. What both compute is computed once.
            while let Some(mut inst) = own
                .next_if(|inst| self.is_safe_to_speculate(inst, above))
                .or_else(|| others.next_if(|inst| self.is_safe_to_speculate(inst, above)))
            {
                shared.rewrite(&mut inst.args);
                *self.has_speculated |= inst.may_be_speculative(&self.function.vars);
                let insts = &mut self.function.blocks[block].insts;
                let mut unchanged = insts[start..].iter().rev().take_while(|other| !other.results.is_empty());
                match unchanged.find(|other| (other.op, &other.args) == (inst.op, &inst.args)) {
                    Some(other) => shared.insert(inst.results[0], other.results[0].into()),
                    None => insts.push(inst),
                }
            }
            // 2. Each arm is now at an instruction that is not, and the two are alike. Make one of them.
            let (Some(mut inst), Some(other)) = (own.next(), others.next()) else { break };
            self.select(block, condition, &mut inst.args, &other.args, &shared);
            other.results.iter().for_each(|&result| shared.insert(result, inst.results[0].into()));
            self.function.blocks[block].insts.push(inst);
        }
        // 3. Where the arms pass on different values, select between them.
        self.select(block, condition, then.terminator.args_mut(), otherwise.terminator.args(), &shared);
        self.function.blocks[block].terminator = then.terminator;
    }

    fn select(
        &mut self,
        block: Block,
        condition: Atom,
        yeses: &mut [Atom],
        noes: &[Atom],
        shared: &Substitution,
    ) {
        let site = self.function.blocks[block].terminator_site;
        shared.rewrite(yeses);
        for (yes, no) in yeses.iter_mut().zip(noes.iter().map(|&no| shared.resolve(no))) {
            if *yes != no {
                *yes = self.function.push(
                    block,
                    self.function.rep(no),
                    Op::Select,
                    &[condition, *yes, no],
                    site,
                );
            }
        }
    }
}

/// If `block` ends by branching on a comparison: that as `<` or `>`, its operands, and the arms where it holds and fails.
fn strict_comparison(block: &BlockData) -> Option<(Comparison, [Atom; 2], [Block; 2])> {
    let (test, &Terminator::Branch(condition, [then, otherwise])) = (block.insts.last()?, &block.terminator)
    else {
        return None;
    };
    let (Op::Compare(comparison), &[a, b]) = (test.op, &test.args[..]) else { return None };
    match comparison {
        _ if condition != test.results[0].into() => None,
        Comparison::Lt | Comparison::Gt => Some((comparison, [a, b], [then, otherwise])),
        Comparison::Le | Comparison::Ge => Some((comparison.negated(), [a, b], [otherwise, then])),
        Comparison::Eq | Comparison::Ne => None,
    }
}
