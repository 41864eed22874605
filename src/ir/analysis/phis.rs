//! Finds the block parameters that always receive the same thing, in the IR or in machine code.

use la_arena::{ArenaMap, Idx};

/// A deep nest may disprove only one guess in each round. After this many, nothing more is guessed.
const MOST_ROUNDS: usize = 16;

/// What each such parameter can be replaced by. `params` lists each parameter, in block order, with its
/// arguments; `as_var` tells whether an argument is a variable.
///
/// The method is optimistic: a parameter stands for what it receives on the way into a loop until something
/// else is seen to come round, so values that are only handed round a nest of loops are found too.
pub fn redundant_phis<T, A: Copy + PartialEq>(
    params: &[(Idx<T>, Vec<A>)],
    as_var: impl Fn(A) -> Option<Idx<T>>,
) -> ArenaMap<Idx<T>, A> {
    let mut candidates: Vec<_> = params.iter().collect();
    let mut rounds = 0;
    loop {
        rounds += 1;
        // `None` marks a candidate that has not been reached yet.
        let mut guesses: ArenaMap<Idx<T>, Option<A>> =
            candidates.iter().filter(|_| rounds <= MOST_ROUNDS).map(|(param, _)| (*param, None)).collect();
        let agreed = |guesses: &ArenaMap<Idx<T>, Option<A>>, args: &[A]| {
            let resolve =
                |&arg: &A| as_var(arg).and_then(|var| guesses.get(var).copied()).unwrap_or(Some(arg));
            let mut known = args.iter().filter_map(resolve);
            known.next().filter(|&first| known.all(|arg| arg == first))
        };
        candidates.retain(|(param, args)| {
            match agreed(&guesses, args) {
                Some(guess) => guesses.insert(*param, Some(guess)),
                None => guesses.remove(*param),
            };
            guesses.contains_idx(*param)
        });
        let count = candidates.len();
        // From the innermost loop outward, so that one round is mostly enough.
        for (param, args) in candidates.iter().rev() {
            if agreed(&guesses, args).is_none() {
                guesses.remove(*param);
            }
        }
        candidates.retain(|(param, _)| guesses.contains_idx(*param));
        if candidates.len() == count {
            return guesses.into_iter().filter_map(|(param, guess)| Some((param, guess?))).collect();
        }
    }
}
