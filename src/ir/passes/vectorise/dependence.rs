//! Dependence testing: whether eight trips at once read and write the items in an order that gives the same results.
//!
//! The vector loop makes each access for all its lanes before it makes the next. So it changes the order of two accesses
//! only where the *later* one in the body belongs to an *earlier* trip. That matters if one is a store, and both touch the
//! same item. In `a[i + 1] = a[i]`, the store touches what the load does one trip on, and so the loop is left alone. In
//! `a[i] = a[i + 1]` it does not. In `b[i + 1] = a[i]` it depends on whether `a` and `b` are one array, which the guard tests.

use crate::anf::{Atom, BinaryOp, Comparison, LANES, Op, Rep};
use crate::ir::analysis::CountedLoop;
use crate::ir::guard::Guard;

/// A load or a store of an integer item, with the operands that it has in the old loop.
pub struct Access {
    pub array: Atom,
    pub index: Atom,
    pub is_store: bool,
    /// Whether every lane has the same index. If not, the index's stride is the loop's direction.
    pub is_uniform: bool,
}

/// So many pairs of accesses may need a test in the guard.
const MOST_TESTS: usize = 24;

/// `accesses` are in the order of the body. `None` if some pair conflicts, or may and no guard can tell.
pub fn separate_lanes(
    guard: &mut Guard,
    counted: &CountedLoop,
    accesses: &[Access],
    direction: i32,
) -> Option<()> {
    let mut tests = 0;
    for (position, later) in accesses.iter().enumerate() {
        for earlier in accesses[..position].iter().filter(|earlier| earlier.is_store || later.is_store) {
            // 1. If the indices differ by a constant, that is the *dependence distance*, in trips.
            let [(base, from), (other_base, to)] =
                [earlier, later].map(|access| counted.split_offset(access.index));
            if base == other_base && counted.stride(base).is_some() {
                if !(1..LANES).contains(&to.wrapping_sub(from).wrapping_mul(direction)) {
                    continue;
                }
                (earlier.array != later.array).then_some(())?;
            }
            // 2. Otherwise the arrays must differ, or the indices must keep apart.
            tests += 1;
            (tests <= MOST_TESTS && counted.is_invariant(earlier.array) && counted.is_invariant(later.array))
                .then_some(())?;
            let arrays = [earlier.array, later.array].map(|array| guard.first(array));
            let mut is_safe = guard.compute(Rep::Bool, Op::Compare(Comparison::Ne), &arrays);
            if counted.stride(earlier.index).is_some() && counted.stride(later.index).is_some() {
                let keep_apart = keep_apart(guard, earlier, later, direction);
                is_safe = guard.compute(Rep::Bool, Op::Binary(BinaryOp::Or), &[is_safe, keep_apart]);
            } else if earlier.array == later.array {
                return None;
            }
            guard.require(Op::Compare(Comparison::Eq), &[is_safe, Atom::Bool(true)]);
        }
    }
    Some(())
}

/// Whether the two can be in one array and do no harm, as a `Bool`.
fn keep_apart(guard: &mut Guard, earlier: &Access, later: &Access, direction: i32) -> Atom {
    let (from, to, harmful) = match (earlier.is_uniform, later.is_uniform) {
        (false, false) => (earlier, later, [Atom::I32(1), Atom::I32(LANES - 1)]),
        // No trip at all may store to an item that every trip loads.
        (true, _) => (later, earlier, [Atom::I32(0), guard.rounds]),
        (_, true) => (earlier, later, [Atom::I32(0), guard.rounds]),
    };
    let (from, to) = (guard.first(from.index), guard.first(to.index));
    let difference = guard.arithmetic(BinaryOp::Sub, to, from);
    let distance = guard.offset(Atom::I32(0), difference, direction);
    let is_below = guard.compute(Rep::Bool, Op::Compare(Comparison::Lt), &[distance, harmful[0]]);
    let is_above = guard.compute(Rep::Bool, Op::Compare(Comparison::Gt), &[distance, harmful[1]]);
    guard.compute(Rep::Bool, Op::Binary(BinaryOp::Or), &[is_below, is_above])
}
