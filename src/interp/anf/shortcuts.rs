//! Finds the steps that need no instruction of their own, provided that each block runs in program order.

use la_arena::ArenaMap;

use crate::anf::{Action, Atom, Block, Comparison, Function, LocalId, Op, Rep, Step, Var};

/// How many steps ahead the uses of a `get` are looked for.
const REACH: usize = 16;

#[derive(Clone, Copy)]
pub enum Shortcut {
    /// The result lives in this local's slot: a `get` whose uses all come before the local can change, or an
    /// operation whose only use is the `set` after it.
    InLocal(LocalId),
    /// A comparison whose only use is the `if` after it. It tells whether `less < than` is as `holds` says.
    InBranch { rep: Rep, less: Atom, than: Atom, holds: bool },
}

/// By the step's result.
pub fn shortcuts(function: &Function) -> ArenaMap<Var, Shortcut> {
    let mut use_counts: ArenaMap<Var, usize> = ArenaMap::new();
    let in_steps = function.steps.values().flat_map(operands);
    for atom in in_steps.chain(function.blocks.values().flat_map(|block| block.end.operands())) {
        atom.var().into_iter().for_each(|var| *use_counts.entry(var).or_default() += 1);
    }
    let mut found = ArenaMap::new();
    for block in function.blocks.values() {
        for (position, &step) in block.steps.iter().enumerate() {
            let Step { result: Some(result), ref action, .. } = function.steps[step] else { continue };
            let uses = use_counts.get(result).copied().unwrap_or(0);
            let next = block.steps.get(position + 1).map(|&next| &function.steps[next]);
            let only_user = next.filter(|next| uses == 1 && operands(next) == [result.into()]);
            let shortcut = match (action, only_user.map(|next| &next.action)) {
                (&Action::Get(local), _)
                    if uses_while_unchanged(function, block, position, local, result) == uses =>
                {
                    Shortcut::InLocal(local)
                }
                (Action::Op(..), Some(&Action::Set(local, _))) => Shortcut::InLocal(local),
                (&Action::Op(Op::Compare(comparison), ref args), Some(Action::If { .. })) => {
                    let rep = args[0].rep(&function.vars);
                    let (less, than, holds) = match comparison {
                        Comparison::Lt | Comparison::Ge => (args[0], args[1], comparison == Comparison::Lt),
                        Comparison::Gt | Comparison::Le if rep != Rep::F64 => {
                            (args[1], args[0], comparison == Comparison::Gt)
                        }
                        _ => continue,
                    };
                    Shortcut::InBranch { rep, less, than, holds }
                }
                _ => continue,
            };
            found.insert(result, shortcut);
        }
    }
    found
}

fn operands(step: &Step) -> &[Atom] {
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
        if is_set || step.action.blocks().next().is_some() || distance == REACH {
            return uses;
        }
    }
    uses + count(block.end.operands())
}
