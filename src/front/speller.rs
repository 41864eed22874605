//! Finds the name that an unknown one is a slip for. Each is a search through all that are in scope, so a source
//! has a budget, after which its mistakes go without suggestions.

use std::cell::Cell;

use smol_str::SmolStr;

const MOST_SEARCHES: usize = 50;
const LONGEST_SLIP: usize = 100;
/// In pairs of characters compared: about a twentieth of a second.
const MOST_WORK: usize = 20_000_000;
/// Enough for a search through a few hundred names.
const WORK_PER_ENTRY: usize = 20_000;

/// What is left of the budget.
#[derive(Clone, Debug)]
pub struct Speller {
    searches: Cell<usize>,
    work: Cell<usize>,
}

impl Default for Speller {
    fn default() -> Speller {
        Speller { searches: MOST_SEARCHES.into(), work: MOST_WORK.into() }
    }
}

impl Speller {
    /// For mistakes that nobody will read.
    pub fn silent() -> Speller {
        Speller { searches: 0.into(), work: 0.into() }
    }

    /// A REPL's source grows, and so does its budget.
    pub fn next_entry(&self) {
        self.searches.set(MOST_SEARCHES);
        self.work.update(|work| MOST_WORK.min(work + WORK_PER_ENTRY));
    }

    /// The candidate that `name` is most likely a slip for: one in three characters may be wrong.
    pub fn similar<'a>(&self, name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<SmolStr> {
        if name.len() > LONGEST_SLIP || !spend(&self.searches, 1) {
            return None;
        }
        let (name, tolerance) = (name.to_lowercase(), name.len() / 3);
        candidates
            .take_while(|_| spend(&self.work, 1))
            .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
            .take_while(|candidate| spend(&self.work, name.len() * candidate.len()))
            .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
            .filter(|&(distance, _)| distance <= tolerance)
            .min()
            .map(|(_, candidate)| candidate.into())
    }
}

/// Tells whether there was enough.
fn spend(budget: &Cell<usize>, cost: usize) -> bool {
    budget.replace(budget.get().saturating_sub(cost)) >= cost
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many candidates a search for `name` looks at, of an endless supply.
    fn looks(speller: &Speller, name: &str) -> usize {
        let mut count = 0;
        speller.similar(name, std::iter::repeat(name).inspect(|_| count += 1));
        count
    }

    #[test]
    fn long_names_spend_the_budget_sooner_and_an_entry_brings_back_a_little() {
        let (speller, long) = (Speller::default(), "x".repeat(LONGEST_SLIP));
        assert_eq!(looks(&speller, &long), 2_000);
        assert_eq!(looks(&speller, "short"), 1);
        speller.next_entry();
        assert_eq!(speller.similar("lenght", ["width", "length"].into_iter()).as_deref(), Some("length"));
        assert!(looks(&speller, "short") < 1_000);
    }
}
