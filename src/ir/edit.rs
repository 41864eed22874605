//! The changes to a function that passes are made of. Most are methods of [`Function`].
//!
//! A pass may change a function's fields as it likes, so long as the [normal form](super::verify()) holds when it ends.
//! Two habits see to most of that:
//!
//! - To remove an instruction whose result is used, put the replacement for that result in a [`Substitution`], and
//!   apply that at the end.
//! - After adding, removing or redirecting an edge, call [`Function::renumber`].

use la_arena::{Arena, ArenaMap};
use rustc_hash::FxHashMap;

use super::{Args, Block, BlockData, Function, Inst, Site, Terminator, id, index};
use crate::anf::{Atom, Op, Rep, Var, Variable};

/// Variables that are to be replaced wherever they are used. It does the job of LLVM's `replaceAllUsesWith`, but for
/// many variables in one sweep, since the IR keeps no lists of uses.
#[derive(Default)]
pub struct Substitution(ArenaMap<Var, Atom>);

impl Substitution {
    /// `atom` may itself be replaced, but not, in the end, by `var`. Its definition must dominate the uses of `var`.
    pub fn insert(&mut self, var: Var, atom: Atom) {
        self.0.insert(var, atom);
    }

    /// What `atom` comes to after all the replacements so far.
    pub fn resolve(&self, mut atom: Atom) -> Atom {
        while let Some(&next) = atom.var().and_then(|var| self.0.get(var)) {
            atom = next;
        }
        atom
    }

    /// Resolves each of `atoms`, so that a pass can see an instruction's operands as they will be.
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
            if let Some(replacement) =
                atom.var().filter(|&replacement| function.vars[replacement].name.is_empty())
            {
                function.vars[replacement].name = function.vars[var].name.clone();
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

    /// A new variable with no name. The caller must define it, as a result or as a parameter.
    pub fn temporary(&mut self, rep: Rep) -> Var {
        self.vars.alloc(Variable { name: Default::default(), rep })
    }

    /// A new variable with the name and representation of `var`.
    pub fn twin(&mut self, var: Var) -> Var {
        self.vars.alloc(self.vars[var].clone())
    }

    /// Adds a block with no instructions, and with no edge to it yet.
    pub fn add_block(&mut self, params: Vec<Var>, terminator: Terminator, terminator_site: Site) -> Block {
        self.blocks.alloc(BlockData { params, insts: Vec::new(), terminator, terminator_site })
    }

    /// Appends an instruction to `block`, and gives its one result, which has the representation `rep`.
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

    /// Moves the entry's contents to a new block, which it gives. The entry becomes a preheader that jumps there, and
    /// other blocks may jump there too.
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
        // 1. A depth-first search from the entry. It takes the last successor first, so that the first ends up ahead.
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut seen = vec![false; self.blocks.len()];
        let mut path = vec![(self.entry(), self.blocks[self.entry()].terminator.successors().iter())];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.next_back() {
                Some(&next) if seen[index(next)] => {}
                Some(&next) => {
                    seen[index(next)] = true;
                    path.push((next, self.blocks[next].terminator.successors().iter()));
                }
                None => {
                    postorder.push(*block);
                    path.pop();
                }
            }
        }
        // 2. Number the blocks in the reverse of the order in which the search left them.
        let mut numbers = vec![None; self.blocks.len()];
        for (number, &block) in postorder.iter().rev().enumerate() {
            numbers[index(block)] = Some(id(number));
        }
        if postorder.iter().rev().copied().eq(self.block_ids()) {
            return numbers;
        }
        // 3. Move them to their new places.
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
