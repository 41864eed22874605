//! The changes to a function that passes are made of. After changing edges, a pass calls
//! [`Function::renumber`] to restore the normal form.

use la_arena::{Arena, ArenaMap};
use rustc_hash::FxHashMap;

use super::{Args, Block, BlockData, Function, Inst, Site, Terminator, id, index};
use crate::anf::{Atom, Op, Rep, Var, Variable};

/// Variables that are to be replaced, each by an atom that may itself have been replaced since.
#[derive(Default)]
pub struct Substitution(ArenaMap<Var, Atom>);

impl Substitution {
    pub fn insert(&mut self, var: Var, atom: Atom) {
        self.0.insert(var, atom);
    }

    pub fn resolve(&self, mut atom: Atom) -> Atom {
        while let Some(&next) = atom.var().and_then(|var| self.0.get(var)) {
            atom = next;
        }
        atom
    }

    pub fn rewrite(&self, atoms: &mut [Atom]) {
        for atom in atoms {
            *atom = self.resolve(*atom);
        }
    }

    /// Rewrites every operand in `function`. A temporary that replaces a named variable takes its name.
    pub fn apply(mut self, function: &mut Function) {
        let replaced: Vec<Var> = self.0.iter().map(|(var, _)| var).collect();
        if replaced.is_empty() {
            return;
        }
        for var in replaced {
            let atom = self.resolve(var.into());
            self.0.insert(var, atom);
            if let Some(heir) = atom.var().filter(|&heir| function.vars[heir].name.is_empty()) {
                function.vars[heir].name = function.vars[var].name.clone();
            }
        }
        for atom in function.blocks.values_mut().flat_map(BlockData::atoms_mut) {
            *atom = self.resolve(*atom);
        }
    }
}

impl Function {
    /// A function from so many values to one, with an empty entry block, and its parameters.
    pub fn over_values(count: usize) -> (Function, Args) {
        let mut function = Function::new(vec![Rep::Value]);
        let params: Vec<Var> = (0..count).map(|_| function.temporary(Rep::Value)).collect();
        let atoms = params.iter().map(|&param| param.into()).collect();
        function.blocks[id(0)].params = params;
        (function, atoms)
    }

    pub fn temporary(&mut self, rep: Rep) -> Var {
        self.vars.alloc(Variable { name: Default::default(), rep })
    }

    /// A new variable with the name and representation of `var`.
    pub fn twin(&mut self, var: Var) -> Var {
        self.vars.alloc(self.vars[var].clone())
    }

    pub fn add_block(&mut self, params: Vec<Var>, terminator: Terminator, terminator_site: Site) -> Block {
        self.blocks.alloc(BlockData { params, insts: Vec::new(), terminator, terminator_site })
    }

    /// Appends an instruction with one result to `block`.
    pub fn push(&mut self, block: Block, rep: Rep, op: Op, args: &[Atom], site: Site) -> Atom {
        let result = self.temporary(rep);
        self.blocks[block].insts.push(Inst::new(Some(result), op, args.iter().copied(), site));
        result.into()
    }

    /// Ends `block` with a branch on what `test` gives: to `otherwise` if that is false, and else to the new
    /// block that this returns.
    pub fn go_on_if(&mut self, block: Block, test: Op, args: &[Atom], otherwise: Terminator) -> Block {
        let site = self.blocks[block].terminator_site;
        let condition = self.push(block, Rep::Bool, test, args, site);
        let arms = [Terminator::Unreachable, otherwise]
            .map(|terminator| self.add_block(Vec::new(), terminator, site));
        self.blocks[block].terminator = Terminator::Branch(condition, arms);
        arms[0]
    }

    /// Moves the instructions from `position` on, and the terminator, to a new block with these parameters.
    pub fn split_before(&mut self, block: Block, position: usize, params: Vec<Var>) -> Block {
        let data = &mut self.blocks[block];
        let (insts, terminator, terminator_site) =
            (data.insts.split_off(position), std::mem::take(&mut data.terminator), data.terminator_site);
        self.blocks.alloc(BlockData { params, insts, terminator, terminator_site })
    }

    /// Takes the instruction at `position` out of `block`, which is left with no terminator. What followed it
    /// becomes a new block, whose parameters are the instruction's results.
    pub fn split_at(&mut self, block: Block, position: usize) -> (Inst, Block) {
        let rest =
            self.split_before(block, position + 1, self.blocks[block].insts[position].results.to_vec());
        let inst = self.blocks[block].insts.remove(position);
        self.blocks[block].terminator_site = inst.site;
        (inst, rest)
    }

    /// Removes the block parameters that `keep` rejects, with their arguments. The entry's all stay.
    pub fn retain_params(&mut self, keep: impl Fn(Var) -> bool) {
        if self.blocks.values().skip(1).flat_map(|block| &block.params).all(|&param| keep(param)) {
            return;
        }
        for block in self.block_ids() {
            if let Terminator::Jump(target, args) = &self.blocks[block].terminator {
                let passed = self.blocks[*target].params.iter().zip(args).filter(|(param, _)| keep(**param));
                self.blocks[block].terminator = Terminator::jump(*target, passed.map(|(_, &arg)| arg));
            }
        }
        for block in self.blocks.values_mut().skip(1) {
            block.params.retain(|&param| keep(param));
        }
    }

    /// Moves the entry's contents to a new block, which the entry then jumps to and others may too.
    pub fn open_loop_at_entry(&mut self) -> Block {
        let entry = self.entry();
        let body = std::mem::take(&mut self.blocks[entry]);
        let params: Vec<Var> = body.params.iter().map(|&param| self.twin(param)).collect();
        let header = self.blocks.alloc(body);
        self.blocks[entry].terminator = Terminator::jump(header, params.iter().map(|&param| param.into()));
        self.blocks[entry].params = params;
        header
    }

    /// Adds a copy of `block`, whose variables are described by `vars`, or by this function's own if that is
    /// `None`. What it defines is renamed, and recorded in `renamed`; its operands are looked up there.
    pub fn add_copy(
        &mut self,
        mut block: BlockData,
        vars: Option<&Arena<Variable>>,
        renamed: &mut FxHashMap<Var, Var>,
    ) -> Block {
        for var in block.defined_mut() {
            let copy = self.vars.alloc(vars.unwrap_or(&self.vars)[*var].clone());
            renamed.insert(*var, copy);
            *var = copy;
        }
        for atom in block.atoms_mut() {
            if let Some(&copy) = atom.var().and_then(|var| renamed.get(&var)) {
                *atom = copy.into();
            }
        }
        self.blocks.alloc(block)
    }

    /// Drops the blocks that cannot be reached, and numbers the rest in reverse postorder, with the first
    /// target of a branch ahead of the second. Gives the new number of each block.
    pub fn renumber(&mut self) -> Vec<Option<Block>> {
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut seen = vec![false; self.blocks.len()];
        let mut path = vec![(self.entry(), self.blocks[self.entry()].terminator.successors().iter())];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.next_back() {
                Some(&next) if std::mem::replace(&mut seen[index(next)], true) => {}
                Some(&next) => path.push((next, self.blocks[next].terminator.successors().iter())),
                None => {
                    postorder.push(*block);
                    path.pop();
                }
            }
        }
        let mut numbers = vec![None; self.blocks.len()];
        for (number, &block) in postorder.iter().rev().enumerate() {
            numbers[index(block)] = Some(id(number));
        }
        if postorder.iter().rev().copied().eq(self.block_ids()) {
            return numbers;
        }
        let renumbered = postorder.iter().rev().map(|&block| {
            let mut data = std::mem::take(&mut self.blocks[block]);
            for target in data.terminator.successors_mut() {
                *target = numbers[index(*target)].expect("a successor is reached");
            }
            data
        });
        self.blocks = renumbered.collect();
        numbers
    }

    /// Drops the variables that nothing defines any more, so that tables by variable stay small.
    pub fn compact_vars(&mut self) {
        let count = self.blocks.values().map(|block| block.defined().count()).sum();
        if count == self.vars.len() {
            return;
        }
        let mut vars = Arena::with_capacity(count);
        let mut renamed = vec![id(0); self.vars.len()];
        for block in self.blocks.values_mut() {
            for var in block.defined_mut() {
                renamed[index(*var)] = vars.alloc(self.vars[*var].clone());
                *var = renamed[index(*var)];
            }
            for atom in block.atoms_mut() {
                if let Atom::Var(var) = atom {
                    *var = renamed[index(*var)];
                }
            }
        }
        self.vars = vars;
    }
}
