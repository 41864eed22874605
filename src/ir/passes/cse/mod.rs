//! Common subexpression elimination (CSE), by dominator-based value numbering (Briggs, Cooper and Simpson, 1997). That
//! is a simple form of global value numbering (GVN).
//!
//! The pass walks the dominator tree with a scoped table of the *available expressions*. An instruction that is in the
//! table already is redundant. It is removed, and the earlier result takes the place of its own. In SSA form a variable
//! never changes, so it serves as its own value number:
//!
//! ```text
//!     a = add x, y                 the table gains   add x, y → a
//!     b = add x, y                 found: b is replaced by a
//!     set_element t, 0, b          the table gains   element t, 0 → a
//!     c = element t, 0             found: c is replaced by a
//! ```
//!
//! The last two lines are *store-to-load forwarding*. `memory.rs` says how long such an entry is good for.
//! `branch_facts.rs` puts what each branch has shown into the same table, and `division.rs` makes one use of that.

mod branch_facts;
mod division;
mod memory;
mod table;

use la_arena::{Arena, ArenaMap};

use self::branch_facts::BranchFacts;
use self::memory::Versions;
use self::table::Table;
use crate::anf::{Atom, Rep, Tables, Variable};
use crate::ir::analysis::{Cfg, Dominators, Loops, ProgramEffects};
use crate::ir::edit::Substitution;
use crate::ir::{Block, Function, Inst, Program, Terminator};

pub fn run(program: &mut Program) {
    let effects = ProgramEffects::new(program);
    for function in program.functions.values_mut() {
        eliminate(function, &program.tables, &effects, program.has_speculated);
    }
}

fn eliminate(function: &mut Function, tables: &Tables, effects: &ProgramEffects, has_speculated: bool) {
    let cfg = Cfg::new(function);
    let stores_in_loops = effects.stores_in_loops(function, &Loops::new(&cfg));
    let mut memory_after: ArenaMap<Block, Versions> = ArenaMap::new();
    let (table, facts, substitution) = Default::default();
    let mut walk = Walk { tables, effects, has_speculated, table, facts, substitution };

    for (block, depth) in Dominators::new(&cfg).preorder {
        // 1. Forget what was learnt in the blocks that do not dominate this one.
        walk.table.enter(depth);
        walk.facts.enter(depth);

        // 2. Find the state of memory. A back edge has not been seen yet, so a loop header assumes that every store of
        //    its loop has happened.
        walk.table.memory.join(cfg.predecessors(block).filter_map(|from| memory_after.get(from)));
        walk.table.memory.clobber(stores_in_loops.get(block).copied().unwrap_or_default());

        // 3. If a branch leads here, its outcome is known.
        if let Some((condition, holds)) = cfg.condition_on_entry(function, block) {
            walk.facts.assume(condition, holds, &mut walk.table);
        }

        // 4. Look up each instruction, and keep only those that are new.
        let data = &mut function.blocks[block];
        data.insts.retain_mut(|inst| walk.is_kept(inst, &function.vars));

        // 5. A branch whose outcome is known gets a constant for its condition. `fold` will turn it into a jump.
        walk.substitution.rewrite(data.terminator.args_mut());
        if let Terminator::Branch(subject, _) | Terminator::Switch(subject, ..) = &mut data.terminator {
            *subject = walk.facts.as_constant(*subject);
        }
        // 6. So does a flag that goes round a loop, for `thread` to act on.
        if let Terminator::Jump(header, args) = &mut data.terminator
            && *header <= block
        {
            for flag in args.iter_mut().filter(|arg| arg.rep(&function.vars) == Rep::Bool) {
                *flag = walk.facts.as_constant(*flag);
            }
        }
        memory_after.insert(block, walk.table.memory.versions());
    }
    walk.substitution.apply(function);
}

struct Walk<'a> {
    tables: &'a Tables,
    effects: &'a ProgramEffects,
    has_speculated: bool,
    table: Table,
    facts: BranchFacts,
    /// From the result of each redundant instruction to the earlier one.
    substitution: Substitution,
}

impl Walk<'_> {
    fn is_kept(&mut self, inst: &mut Inst, vars: &Arena<Variable>) -> bool {
        self.substitution.rewrite(&mut inst.args);
        self.facts.propagate_constants(inst);
        division::make_exact(inst, vars, &self.table);

        let earlier = if inst.is_repeatable() { self.table.get(inst.op, &inst.args) } else { None };
        match (earlier, inst.results.first()) {
            (Some(earlier), Some(&result)) => {
                self.substitution.insert(result, earlier);
                false
            }
            // A check that is known to pass.
            (Some(Atom::Bool(true)), None) => false,
            _ => {
                self.facts.note_test(inst);
                self.table.memory.clobber(self.effects.of(inst).writes);
                if !(self.has_speculated && inst.may_be_speculative(vars)) {
                    self.table.record(inst, self.tables);
                }
                true
            }
        }
    }
}
