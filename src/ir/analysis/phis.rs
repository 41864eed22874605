//! Finds redundant phis, in the IR or in machine code.
//!
//! A block parameter is a phi, and the arguments that the jumps pass to it are the phi's operands. It is redundant if
//! it always receives the same value, which can then take its place. One phi at a time is not enough to see that:
//!
//! ```text
//!     b0:     jump b1(x)
//!     b1(a):  jump b2(a)                        a = φ(x, b)
//!     b2(b):  ... jump b2(b) or jump b1(b)      b = φ(a, b)
//! ```
//!
//! Each of `a` and `b` has two different operands, yet both are always `x`. So the method is *optimistic*, as in sparse
//! conditional constant propagation. It guesses that a phi is what comes into its loop, and gives the guess up only if
//! something else is seen to come round. Here it guesses `a = x` and then `b = x`, and the back edges agree.

use la_arena::{ArenaMap, Idx};

/// A deep nest of loops may disprove only one guess in each round. After this many rounds, the method turns
/// pessimistic, and takes no back edge on trust.
const MOST_OPTIMISTIC_ROUNDS: usize = 16;

/// What is believed of a phi. One that has no guess is not redundant, and stands for itself.
#[derive(Clone, Copy)]
enum Guess<A> {
    /// The sweep has not come to it yet, so it may turn out to equal anything.
    Unvisited,
    Equals(A),
}

/// What each redundant phi can be replaced by. `phis` lists each parameter with its arguments, in reverse postorder of
/// the blocks. `as_var` tells whether an argument is a variable.
pub fn redundant_phis<T, A: Copy + PartialEq>(
    phis: &[(Idx<T>, Vec<A>)],
    as_var: impl Fn(A) -> Option<Idx<T>>,
) -> ArenaMap<Idx<T>, A> {
    let mut candidates: Vec<_> = phis.iter().collect();
    let mut round = 0;
    loop {
        // 1. Hope that every phi which is still a candidate is redundant.
        round += 1;
        let mut guesses = ArenaMap::new();
        if round <= MOST_OPTIMISTIC_ROUNDS {
            guesses.extend(candidates.iter().map(|(phi, _)| (*phi, Guess::Unvisited)));
        }

        // 2. Sweep forward, and guess that each is the value on which its arguments agree. If they differ, it is a
        //    candidate no longer.
        candidates.retain(|(phi, args)| {
            match common_value(args, &guesses, &as_var) {
                Some(value) => guesses.insert(*phi, Guess::Equals(value)),
                None => guesses.remove(*phi),
            };
            guesses.contains_idx(*phi)
        });

        // 3. Check the guesses, now that the arguments on the back edges have theirs too. Going backward, from inner
        //    loops to outer ones, lets one wrong guess bring down several.
        let guessed = candidates.len();
        for (phi, args) in candidates.iter().rev() {
            if common_value(args, &guesses, &as_var).is_none() {
                guesses.remove(*phi);
            }
        }
        candidates.retain(|(phi, _)| guesses.contains_idx(*phi));

        // 4. If all of them held, they prove each other. If not, some may rest on a wrong one, so start again.
        if candidates.len() == guessed {
            let proved = guesses.into_iter().filter_map(|(phi, guess)| match guess {
                Guess::Equals(value) => Some((phi, value)),
                Guess::Unvisited => None,
            });
            return proved.collect();
        }
    }
}

/// The one value that all of `args` have if the guesses are right. An unvisited phi agrees with any.
fn common_value<T, A: Copy + PartialEq>(
    args: &[A],
    guesses: &ArenaMap<Idx<T>, Guess<A>>,
    as_var: impl Fn(A) -> Option<Idx<T>>,
) -> Option<A> {
    let mut values = args.iter().filter_map(|&arg| match as_var(arg).and_then(|var| guesses.get(var)) {
        Some(Guess::Unvisited) => None,
        Some(&Guess::Equals(value)) => Some(value),
        None => Some(arg),
    });
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
