//! Functions, basic blocks, instructions and terminators, and ways to look at them.

use la_arena::{Arena, ArenaMap, Idx};
use smallvec::SmallVec;

use super::{Site, id};
use crate::anf::{Atom, Callee, Effects, FuncId, Op, Rep, Var, Variable};

/// The number of a basic block in its function.
pub type Block = Idx<BlockData>;
pub type Args = SmallVec<[Atom; 2]>;

/// A function's results all come back in registers.
pub const MOST_RESULTS: usize = 6;
/// A switch's cases are nearer to zero than this, so that each fits in a machine instruction, tag and all.
pub const SWITCH_CASE_LIMIT: u64 = 1 << 29;

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub results: Vec<Rep>,
    pub vars: Arena<Variable>,
    /// The first is the entry, and its parameters are the function's.
    pub blocks: Arena<BlockData>,
}

/// A basic block: instructions that run in order, and then a terminator that says where control goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    /// The phis. Each jump to the block passes one argument for each.
    pub params: Vec<Var>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    pub terminator_site: Site,
}

/// An instruction: `results = op args`.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    /// None for a check, a store or the like. Only a call can have several.
    pub results: SmallVec<[Var; 2]>,
    pub op: Op,
    pub args: Args,
    /// Where it came from, for error reports. An instruction that replaces another should take its site.
    pub site: Site,
}

/// How a basic block ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    /// With an argument for each of the target's parameters.
    Jump(Block, Args),
    /// To the first block if the `Bool` holds, else to the second.
    Branch(Atom, [Block; 2]),
    /// On an integer: to the block at the position of the equal case, or else to the one more that follows.
    Switch(Atom, Vec<i64>, Vec<Block>),
    Return(Args),
    /// Returns what the call returns, and takes no stack.
    TailCall(Callee, Args),
    /// Ends the process with status 0.
    Halt,
    /// Control never gets here.
    #[default]
    Unreachable,
}

impl Inst {
    pub fn new(result: Option<Var>, op: Op, args: impl IntoIterator<Item = Atom>, site: Site) -> Inst {
        Inst { results: result.into_iter().collect(), op, args: args.into_iter().collect(), site }
    }

    /// A call counts as doing anything. [`ProgramEffects`](super::analysis::ProgramEffects) knows better.
    pub fn effects(&self) -> Effects {
        Effects::of(self.op, &self.args)
    }

    /// Whether running it again, on the same memory, gives the same result and does nothing more.
    pub fn is_repeatable(&self) -> bool {
        matches!(self.op, Op::Check(_)) || self.effects().is_removable() && !self.effects().allocates
    }

    /// Whether it is tagged arithmetic, or a selection of values. In a program that
    /// [has speculated](super::Program::has_speculated), such an instruction may run on what is no integer, and give a
    /// word that is no value. The collector must never meet that word, so it must die in its own block.
    pub fn may_be_speculative(&self, vars: &Arena<Variable>) -> bool {
        matches!(self.op, Op::Binary(_) | Op::Select) && vars[self.results[0]].rep == Rep::Value
    }

    /// Whether it calls a function, or does anything else that no register survives.
    pub fn calls_out(&self) -> bool {
        self.effects().interacts
            || matches!(self.op, Op::Libm(_) | Op::NewArray(_) | Op::Concat | Op::ParseInt)
    }

    pub fn callee(&self) -> Option<Callee> {
        match self.op {
            Op::Call(callee) => Some(callee),
            _ => None,
        }
    }
}

impl Terminator {
    pub fn jump(target: Block, args: impl IntoIterator<Item = Atom>) -> Terminator {
        Terminator::Jump(target, args.into_iter().collect())
    }

    /// Whether both jump to one block, or both return.
    pub fn leads_where(&self, other: &Terminator) -> bool {
        match (self, other) {
            (Terminator::Jump(own, _), Terminator::Jump(others, _)) => own == others,
            (Terminator::Return(_), Terminator::Return(_)) => true,
            _ => false,
        }
    }

    pub fn successors(&self) -> &[Block] {
        match self {
            Terminator::Jump(target, _) => std::slice::from_ref(target),
            Terminator::Branch(_, targets) => targets,
            Terminator::Switch(_, _, targets) => targets,
            _ => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Terminator::Jump(target, _) => std::slice::from_mut(target),
            Terminator::Branch(_, targets) => targets,
            Terminator::Switch(_, _, targets) => targets,
            _ => &mut [],
        }
    }

    pub fn args(&self) -> &[Atom] {
        match self {
            Terminator::Jump(_, args) | Terminator::Return(args) | Terminator::TailCall(_, args) => args,
            Terminator::Branch(arg, _) | Terminator::Switch(arg, ..) => std::slice::from_ref(arg),
            Terminator::Halt | Terminator::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Atom] {
        match self {
            Terminator::Jump(_, args) | Terminator::Return(args) | Terminator::TailCall(_, args) => args,
            Terminator::Branch(arg, _) | Terminator::Switch(arg, ..) => std::slice::from_mut(arg),
            Terminator::Halt | Terminator::Unreachable => &mut [],
        }
    }
}

impl BlockData {
    /// Every operand, the terminator's included.
    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.insts.iter().flat_map(|inst| &inst.args).chain(self.terminator.args()).copied()
    }

    pub fn atoms_mut(&mut self) -> impl Iterator<Item = &mut Atom> {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.terminator.args_mut())
    }

    /// The parameters, then every instruction's results.
    pub fn defined(&self) -> impl Iterator<Item = Var> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    pub fn defined_mut(&mut self) -> impl Iterator<Item = &mut Var> {
        self.params.iter_mut().chain(self.insts.iter_mut().flat_map(|inst| &mut inst.results))
    }

    /// Roughly how many machine instructions it makes: the measure of every budget.
    pub fn size(&self) -> usize {
        let insts = self.insts.iter().map(|inst| inst.args.len().saturating_sub(1).max(1));
        insts.sum::<usize>() + self.terminator.args().len().div_ceil(2)
    }

    /// Every call with its operands, a tail call included.
    pub fn calls(&self) -> impl Iterator<Item = (Callee, &Args)> {
        let tail = match &self.terminator {
            Terminator::TailCall(callee, args) => Some((*callee, args)),
            _ => None,
        };
        self.insts.iter().filter_map(|inst| Some((inst.callee()?, &inst.args))).chain(tail)
    }

    pub fn calls_mut(&mut self) -> impl Iterator<Item = (&mut Callee, &mut Args)> {
        let tail = match &mut self.terminator {
            Terminator::TailCall(callee, args) => Some((callee, args)),
            _ => None,
        };
        let inner = self.insts.iter_mut().filter_map(|inst| match &mut inst.op {
            Op::Call(callee) => Some((callee, &mut inst.args)),
            _ => None,
        });
        inner.chain(tail)
    }
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(results: Vec<Rep>) -> Function {
        Function { results, vars: Arena::new(), blocks: [BlockData::default()].into_iter().collect() }
    }

    pub fn entry(&self) -> Block {
        id(0)
    }

    pub fn params(&self) -> &[Var] {
        &self.blocks[self.entry()].params
    }

    /// The blocks that there are now, in order.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len()).map(id)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    pub fn calls(&self) -> impl Iterator<Item = (Callee, &Args)> {
        self.blocks.values().flat_map(BlockData::calls)
    }

    pub fn calls_itself(&self, own_id: FuncId) -> bool {
        self.calls().any(|(callee, _)| callee == Callee::Function(own_id))
    }

    pub fn rep(&self, atom: Atom) -> Rep {
        atom.rep(&self.vars)
    }

    pub fn size(&self) -> usize {
        self.blocks.values().map(BlockData::size).sum()
    }

    /// Whether `blocks` are worth copying to save a jump or a test.
    pub fn is_small_and_calls_nothing(&self, blocks: &[Block], largest: usize) -> bool {
        let blocks = blocks.iter().map(|&block| &self.blocks[block]);
        blocks.clone().map(BlockData::size).sum::<usize>() <= largest
            && blocks.flat_map(BlockData::calls).next().is_none()
    }

    /// The instruction that gives each variable, where one does.
    pub fn definitions(&self) -> ArenaMap<Var, &Inst> {
        let mut definitions = ArenaMap::with_capacity(self.vars.len());
        for inst in self.insts() {
            for &result in &inst.results {
                definitions.insert(result, inst);
            }
        }
        definitions
    }

    /// The block that defines each variable.
    pub fn defining_blocks(&self) -> ArenaMap<Var, Block> {
        let mut defining_blocks = ArenaMap::with_capacity(self.vars.len());
        for (block, data) in self.blocks.iter() {
            defining_blocks.extend(data.defined().map(|var| (var, block)));
        }
        defining_blocks
    }

    /// How many times each variable is an operand.
    pub fn use_counts(&self) -> ArenaMap<Var, u32> {
        let mut counts: ArenaMap<Var, u32> = self.vars.iter().map(|(var, _)| (var, 0)).collect();
        for var in self.blocks.values().flat_map(BlockData::atoms).filter_map(Atom::var) {
            counts[var] += 1;
        }
        counts
    }
}
