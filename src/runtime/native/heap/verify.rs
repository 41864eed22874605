//! The heap verifier, for `HATCH_GC=verify`. Just after a collection:
//!
//! - the old space is a sequence of whole objects, each of a known kind;
//! - every root and every field is a value;
//! - every pointer among them is to the program's image, or to an old object and tagged as what that is.
//!
//! A missing root or barrier shows as a pointer that breaks the last rule.

use core::fmt;

use super::{Heap, Roots};
use crate::runtime::native::address::Address;
use crate::runtime::native::value::Value;

/// The word that breaks a rule.
#[derive(Debug, PartialEq, Eq)]
pub struct Flaw {
    pub slot: Address,
    pub word: Value,
    pub problem: &'static str,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the word {:#x} at {:#x} {}", self.word.0, self.slot.0, self.problem)
    }
}

pub fn verify(heap: &Heap, roots: &mut impl Roots) -> Result<(), Flaw> {
    let (old, mut tables) = (heap.old, heap.tables);
    let flaw = |slot: Address, problem| Err(Flaw { slot, word: slot.load(), problem });

    // 1. Walk over the old space. The mark bits are free just now, and serve to note where objects start.
    let mut verdict = old.objects().try_for_each(|object| {
        let region = object.region();
        tables.mark(region.start.region(1));
        match object.header().kind() {
            Some(_) if region.end <= old.end => Ok(()),
            _ => flaw(region.start, "does not start a whole object"),
        }
    });
    // 2. Check every field, and then every root.
    let mut check = |slot: Address| {
        let value = slot.load();
        if !value.is_pointer() {
            let known =
                value.is_integer() || value.is_channel() || [Value::TRUE, Value::FALSE].contains(&value);
            return if known { Ok(()) } else { flaw(slot, "is not a value") };
        }
        // The program's image lies below the heap.
        if value.first_field() < old.start {
            return Ok(());
        }
        let start = value.first_field() - usize::from(!value.is_pair());
        if !value.points_into(old) || start < old.start {
            flaw(slot, "points outside the old space")
        } else if !tables.is_marked(start) || Value::starting_at(start) != value {
            flaw(slot, "does not point to an object of its kind")
        } else {
            Ok(())
        }
    };
    verdict = verdict
        .and_then(|()| old.objects().flat_map(|object| object.fields().slots()).try_for_each(&mut check));
    roots.for_each(|slot| {
        if verdict.is_ok() {
            verdict = check(slot);
        }
    });
    tables.clear_marks(old);
    verdict
}
