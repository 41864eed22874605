//! Lets a parser or a resolver recurse over any source without overflowing the stack.

use super::limits::NESTING_LIMIT;
use crate::with_room_to_recurse;

pub trait Recursive: Sized {
    /// How many calls of [`Recursive::descend`] are under way.
    fn depth(&mut self) -> &mut u32;

    /// Runs `step` one level deeper. `None` if that would pass [`NESTING_LIMIT`].
    fn descend<R>(&mut self, step: impl FnOnce(&mut Self) -> R) -> Option<R> {
        if *self.depth() == NESTING_LIMIT {
            return None;
        }
        *self.depth() += 1;
        let result = with_room_to_recurse(|| step(self));
        *self.depth() -= 1;
        Some(result)
    }
}
