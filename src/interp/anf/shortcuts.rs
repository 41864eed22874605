//! Finds the steps that need no instruction of their own, provided that each block runs in program order. It does
//! two things that a compiler's back end also does: it coalesces copies, and fuses a comparison with its branch.

use la_arena::ArenaMap;

use crate::anf::{Action, Atom, Block, Comparison, Function, LocalId, Op, Rep, Step, Var};

/// How many steps ahead the uses of a `get` are looked for.
const LOOKAHEAD: usize = 16;

#[derive(Clone, Copy)]
pub enum Shortcut {
    /// The result is coalesced with this local, and lives in its slot. That suits a `get` whose uses all come before
    /// the local can change, and an operation whose only use is the `set` after it.
    InLocal(LocalId),
    /// A comparison whose only use is the `if` after it, which makes the comparison itself.
    InBranch(Question),
}

/// A comparison, in terms of the few that the machine can branch on. `a >= b` is `a < b`, negated.
#[derive(Clone, Copy)]
pub struct Question {
    pub relation: Relation,
    pub operands: [Atom; 2],
    pub is_negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    LessIntegers,
    LessDoubles,
    Equal,
}

/// By the step's result.
pub fn shortcuts(function: &Function) -> ArenaMap<Var, Shortcut> {
    let use_counts = use_counts(function);
    let mut found = ArenaMap::new();
    for block in function.blocks.values() {
        for (position, &step) in block.steps.iter().enumerate() {
            let Step { result: Some(result), ref action, .. } = function.steps[step] else { continue };
            let uses = use_counts.get(result).copied().unwrap_or(0);
            let next = block.steps.get(position + 1).map(|&next| &function.steps[next]);
            let only_user = next.filter(|next| uses == 1 && operands(next) == [result.into()]);
            let shortcut = match (action, only_user.map(|next| &next.action)) {
                (&Action::Get(local), _) => {
                    let early_uses = uses_while_unchanged(function, block, position, local, result);
                    (early_uses == uses).then_some(Shortcut::InLocal(local))
                }
                (Action::Op(..), Some(&Action::Set(local, _))) => Some(Shortcut::InLocal(local)),
                (&Action::Op(Op::Compare(comparison), ref args), Some(Action::If { .. })) => {
                    question(comparison, args[0].rep(&function.vars), args[0], args[1])
                        .map(Shortcut::InBranch)
                }
                _ => None,
            };
            found.extend(shortcut.map(|shortcut| (result, shortcut)));
        }
    }
    found
}

fn use_counts(function: &Function) -> ArenaMap<Var, usize> {
    let in_steps = function.steps.values().flat_map(operands);
    let in_ends = function.blocks.values().flat_map(|block| block.end.operands());
    let mut counts = ArenaMap::new();
    for var in in_steps.chain(in_ends).filter_map(|atom| atom.var()) {
        *counts.entry(var).or_default() += 1;
    }
    counts
}

fn question(comparison: Comparison, rep: Rep, a: Atom, b: Atom) -> Option<Question> {
    let (relation, operands) = match (comparison, rep) {
        (Comparison::Lt | Comparison::Ge, Rep::F64) => (Relation::LessDoubles, [a, b]),
        // A NaN is less than everything, so `a > b` is not `b < a`.
        (_, Rep::F64) => return None,
        (Comparison::Eq | Comparison::Ne, _) => (Relation::Equal, [a, b]),
        (_, Rep::Bool) => return None,
        (Comparison::Lt | Comparison::Ge, _) => (Relation::LessIntegers, [a, b]),
        (Comparison::Gt | Comparison::Le, _) => (Relation::LessIntegers, [b, a]),
    };
    let is_negated = matches!(comparison, Comparison::Ge | Comparison::Le | Comparison::Ne);
    Some(Question { relation, operands, is_negated })
}

/// What `step` itself reads, without the blocks that are nested in it.
pub fn operands(step: &Step) -> &[Atom] {
    match &step.action {
        Action::Op(_, args) => args,
        Action::If { condition: atom, .. } | Action::Set(_, atom) => std::slice::from_ref(atom),
        Action::Loop(_) | Action::Get(_) => &[],
    }
}

/// How often `copy` is used after `position`, as far as it is plain that `local` is as it was.
fn uses_while_unchanged(
    function: &Function,
    block: &Block,
    position: usize,
    local: LocalId,
    copy: Var,
) -> usize {
    let count = |atoms: &[Atom]| atoms.iter().filter(|&&atom| atom == copy.into()).count();
    let mut uses = 0;
    for (step, distance) in block.steps[position + 1..].iter().map(|&step| &function.steps[step]).zip(1..) {
        uses += count(operands(step));
        let is_set = matches!(step.action, Action::Set(other, _) if other == local);
        let has_blocks = step.action.blocks().next().is_some();
        if is_set || has_blocks || distance == LOOKAHEAD {
            return uses;
        }
    }
    uses + count(block.end.operands())
}
