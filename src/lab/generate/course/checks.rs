//! Every run-time check that the course's compilers make, and the wrong values to try on each.
//!
//! In a check's text `?` is the wrong value. The other operands neither print nor fail, so it does not matter
//! in which order a compiler evaluates and checks them.

use crate::front::bird::level::Feature::{self, Booleans, Closures, Mutation, Processes, Tuples};

pub struct Check {
    pub text: &'static str,
    pub needs: &'static [Feature],
    pub wrong: &'static [Wrong],
    /// Of its family.
    pub is_first: bool,
}

/// Some values of one kind, and what they need. `@0` is a function.
pub type Wrong = (&'static [&'static str], &'static [Feature]);

const INTEGER: Wrong = (&["0", "1", "3", "4", "(0 - 1)"], &[]);
const BOOLEAN: Wrong = (&["true", "false"], &[Booleans]);
const TUPLE: Wrong = (&["(1, 2)"], &[Tuples]);
const CLOSURE: Wrong = (&["@0"], &[Closures]);
const CHANNEL: Wrong = (&["(parallel(@0))"], &[Closures, Processes]);

/// The wrong values, and the texts with what each needs.
type Family = (&'static [Wrong], &'static [(&'static str, &'static [Feature])]);

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    // The check for an integer.
    (&[BOOLEAN, TUPLE, CLOSURE, CHANNEL], &[
        ("? + {quiet}", &[]), ("{quiet} + ?", &[]),
        ("? - {quiet}", &[]), ("{quiet} - ?", &[]),
        ("? * {quiet}", &[]), ("{quiet} * ?", &[]),
        ("? < {quiet}", &[Booleans]), ("{quiet} < ?", &[Booleans]),
        ("? > {quiet}", &[Booleans]), ("{quiet} > ?", &[Booleans]),
        ("after(?)", &[]), ("before(?)", &[]),
        ("(1, 2)[?]", &[Tuples]), ("(1, 2)[?] := 3", &[Tuples, Mutation]),
        ("sleep(?)", &[Processes]),
    ]),
    // The check for a boolean.
    (&[INTEGER, TUPLE, CLOSURE, CHANNEL], &[
        ("if ? then 2 else 3", &[Booleans]),
        ("? && {truth}", &[Booleans]), ("{truth} && ?", &[Booleans]),
        ("? || {truth}", &[Booleans]), ("{truth} || ?", &[Booleans]),
    ]),
    // The check for a tuple.
    (&[CLOSURE, INTEGER, BOOLEAN, CHANNEL], &[
        ("?[0]", &[Tuples]), ("?[0] := 3", &[Tuples, Mutation]),
    ]),
    // The check of an index's bounds.
    (&[(&["2"], &[])], &[("(1, 2)[?]", &[Tuples]), ("(1, 2)[?] := 3", &[Tuples, Mutation])]),
    (&[(&["0 - 1"], &[])], &[("(1, 2)[?]", &[Tuples]), ("(1, 2)[?] := 3", &[Tuples, Mutation])]),
    (&[(&["3", "1000000", "0 - 3"], &[])], &[("(1, 2, 3)[?]", &[Tuples])]),
    // The check for a closure.
    (&[INTEGER, TUPLE, BOOLEAN, CHANNEL], &[
        ("? 4", &[Closures]), ("parallel(?)", &[Closures, Processes]),
    ]),
    // The check for a channel.
    (&[INTEGER, BOOLEAN, TUPLE, CLOSURE], &[
        ("send(?, 2)", &[Processes]), ("receive(?)", &[Processes]),
    ]),
    // The check of what is sent.
    (&[TUPLE, CLOSURE, CHANNEL], &[
        ("send(parallel(@0), ?)", &[Closures, Processes]),
    ]),
];

/// Each family's first check, then each one's second, and so on.
pub fn checks() -> impl Iterator<Item = Check> {
    let longest = FAMILIES.iter().map(|(_, texts)| texts.len()).max().unwrap_or(0);
    (0..longest).flat_map(|position| {
        FAMILIES.iter().filter_map(move |&(wrong, texts)| {
            texts.get(position).map(|&(text, needs)| Check { text, needs, wrong, is_first: position == 0 })
        })
    })
}
