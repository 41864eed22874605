//! The last stage of reducing a Bird failure, which works on its syntax: it takes out terms, `def`s and parameters, and
//! makes the numbers, names and operators that are left as plain as it can. So whatever stays special is needed.
//!
//! A candidate need not mean what the failing program does. It must only be `fair`.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::fair::fair_case;
use crate::anf::Source;
use crate::front::bird::ast::{Binary, Syntax, Unary};
use crate::lab::case::Case;
use crate::lab::tree::{Head, Term, Tree};

/// What a number may become. The large ones are where an operand of 32 bits runs out, tagged or not.
const PLAIN_NUMBERS: [i64; 6] = [0, 1, 2, 1 << 30, 1 << 31, 1 << 32];

/// Offers ever simpler programs to `fails`, and goes on from each that does, until that has no answer.
/// `exit` is the status that `tree` should end with.
pub fn simplify(mut tree: Tree, exit: u8, mut fails: impl FnMut(Source, Case) -> Option<bool>) {
    let mut seen = FxHashSet::default();
    loop {
        // After a success, a pass goes on from the same position, so as not to start with what has just been refused.
        let (mut pending, mut position, mut has_shrunk) = (candidates(&tree), 0, false);
        while let Some(candidate) = pending.get(position) {
            let text = candidate.to_string();
            let case = seen.insert(text.clone()).then(|| fair_case(candidate, &tree, exit)).flatten();
            match case.map_or(Some(false), |case| fails(Source::new("sample.bird", text), case)) {
                None => return,
                Some(false) => position += 1,
                Some(true) => {
                    (tree, has_shrunk) = (candidate.clone(), true);
                    pending = candidates(&tree);
                }
            }
        }
        if !has_shrunk {
            return;
        }
    }
}

/// Each is one step simpler than `tree`.
fn candidates(tree: &Tree) -> Vec<Tree> {
    let mut candidates = vec![Tree { uses_precedence: false, ..tree.clone() }];
    candidates.extend([true, false].into_iter().filter_map(|is_apart| renamed(tree, is_apart)));
    for number in (0..tree.defs.len()).rev() {
        let mut without = tree.clone();
        without.defs.remove(number);
        candidates.extend([without, inlined(tree, number)]);
    }
    candidates.push(with_zeros(tree));
    for (position, term) in tree.terms().into_iter().enumerate() {
        candidates.extend(replacements(term).into_iter().map(|simpler| replaced(tree, position, simpler)));
    }
    for (number, def) in tree.defs.iter().enumerate() {
        candidates.extend((0..def.params.len()).map(|param| without_parameter(tree, number, param)));
    }
    let (most, text) = (size(tree), tree.to_string());
    candidates.retain(|candidate| size(candidate) <= most && candidate.to_string() != text);
    candidates
}

/// Literals are free, and `let` and `+` cheaper than any other term.
fn size(tree: &Tree) -> usize {
    let cost = |term: &Term| match term.head {
        Head::Integer(_) | Head::Boolean(_) => 0,
        Head::Name(_) | Head::Let(_) | Head::Binary(Binary::Add) => 1,
        _ => 2,
    };
    tree.terms().into_iter().map(cost).sum()
}

fn replacements(term: &Term) -> Vec<Term> {
    let leaf = |head| Term::new(head, []);
    if let Head::Integer(number) = term.head {
        return PLAIN_NUMBERS
            .into_iter()
            .filter(|&plain| plain < number)
            .map(Head::Integer)
            .map(leaf)
            .collect();
    }
    let mut simpler = Vec::from_iter(term.parts.iter().rev().cloned());
    simpler.extend([Head::Integer(0), Head::Integer(1)].map(leaf));
    match (&term.head, &term.parts[..]) {
        (Head::Boolean(_), _) => return simpler,
        (Head::Let(name), [value @ .., body]) => {
            simpler.push(substituted(body, std::slice::from_ref(name), value))
        }
        (Head::Unary(_), parts) => simpler.push(Term::new(Head::Unary(Unary::After), parts)),
        (Head::Binary(_) | Head::Tuple, parts @ [_, _]) => {
            simpler.push(Term::new(Head::Binary(Binary::Add), parts))
        }
        (Head::Tuple, parts) => {
            let without =
                |element| Term::new(Head::Tuple, [&parts[..element], &parts[element + 1..]].concat());
            simpler.extend((0..parts.len()).map(without));
        }
        _ => {}
    }
    // A failure may need only that some slot of the stack is in use, around a part or inside the term.
    if !matches!(term.head, Head::Let(_) | Head::Binary(Binary::Add)) && !term.parts.is_empty() {
        let in_a_let = |part: &Term| Term::bind("v", leaf(Head::Integer(0)), part.clone());
        simpler.extend(term.parts.iter().filter(|part| !part.parts.is_empty()).map(in_a_let));
        simpler.push(Term::new(Head::Binary(Binary::Add), [1, 0].map(Head::Integer).map(leaf)));
    }
    // Only where there are booleans already is the compiler sure to know them.
    if term.is_boolean() {
        simpler.extend([Head::Boolean(true), Head::Boolean(false)].map(leaf));
    }
    simpler
}

/// With 0 for every number at once, since a failure may need two of them to be equal.
fn with_zeros(tree: &Tree) -> Tree {
    let mut tree = tree.clone();
    tree.rewrite(&mut |term| {
        if let Head::Integer(number) = &mut term.head {
            *number = 0;
        }
    });
    tree
}

/// With `term` at this position of [`Tree::terms`].
fn replaced(tree: &Tree, position: usize, term: Term) -> Tree {
    fn nth<'a>(term: &'a mut Term, left: &mut usize) -> Option<&'a mut Term> {
        let Some(fewer) = left.checked_sub(1) else { return Some(term) };
        *left = fewer;
        term.parts.iter_mut().find_map(|part| nth(part, left))
    }
    let (mut tree, mut left) = (tree.clone(), position);
    let mut roots = std::iter::once(&mut tree.main).chain(tree.defs.iter_mut().map(|def| &mut def.body));
    *roots.find_map(|root| nth(root, &mut left)).expect("the position is a term's") = term;
    tree
}

/// This takes no care of scope, since a candidate may mean something else.
fn substituted(body: &Term, names: &[SmolStr], values: &[Term]) -> Term {
    let mut body = body.clone();
    body.rewrite(&mut |term| {
        if let Some((_, value)) = names.iter().zip(values).find(|(name, _)| term.is_name(name)) {
            *term = value.clone();
        }
    });
    body
}

/// Without a `def`, and with its body in place of each call of it.
fn inlined(tree: &Tree, number: usize) -> Tree {
    let mut tree = tree.clone();
    let def = tree.defs.remove(number);
    tree.rewrite(&mut |term| {
        if term.head == Head::Call
            && term.parts[0].is_name(&def.name)
            && term.parts.len() == def.params.len() + 1
        {
            *term = substituted(&def.body, &def.params, &term.parts[1..]);
        }
    });
    tree
}

fn without_parameter(tree: &Tree, number: usize, param: usize) -> Tree {
    let mut tree = tree.clone();
    tree.defs[number].params.remove(param);
    let (name, is_curried) = (tree.defs[number].name.clone(), tree.syntax == Syntax::Curried);
    tree.rewrite(&mut |term| {
        if term.head == Head::Call && term.parts[0].is_name(&name) && param + 1 < term.parts.len() {
            term.parts.remove(param + 1);
            if is_curried && term.parts.len() == 1 {
                *term = term.parts.remove(0);
            }
        }
    });
    tree
}

/// With names of one letter: a new one for each binding if `is_apart`, and otherwise for each spelling.
/// `None` if the letters run out.
fn renamed(tree: &Tree, is_apart: bool) -> Option<Tree> {
    let mut tree = tree.clone();
    let mut renamer = Renamer { is_apart, given: Vec::new(), scope: Vec::new() };
    tree.defs.iter_mut().try_for_each(|def| renamer.bind(&mut def.name, "fghijk"))?;
    for def in &mut tree.defs {
        let outside = renamer.scope.len();
        def.params.iter_mut().try_for_each(|param| renamer.bind(param, Renamer::VARIABLES))?;
        renamer.rename(&mut def.body)?;
        renamer.scope.truncate(outside);
    }
    renamer.rename(&mut tree.main)?;
    Some(tree)
}

struct Renamer {
    is_apart: bool,
    /// Old names with their new ones: all so far, and those in scope.
    given: Vec<(SmolStr, SmolStr)>,
    scope: Vec<(SmolStr, SmolStr)>,
}

impl Renamer {
    const VARIABLES: &str = "xyzabcdemnpqrstuvw";

    fn bind(&mut self, name: &mut SmolStr, letters: &str) -> Option<()> {
        let same =
            self.given.iter().find(|(old, _)| !self.is_apart && old == name).map(|(_, new)| new.clone());
        let mut letters = letters.chars().map(|letter| SmolStr::from_iter([letter]));
        let new = same.or_else(|| letters.find(|letter| self.given.iter().all(|(_, new)| new != letter)))?;
        let renaming = (std::mem::replace(name, new.clone()), new);
        self.given.push(renaming.clone());
        self.scope.push(renaming);
        Some(())
    }

    fn rename(&mut self, Term { head, parts }: &mut Term) -> Option<()> {
        match (head, &mut parts[..]) {
            (Head::Name(name), _) => *name = self.scope.iter().rfind(|(old, _)| old == name)?.1.clone(),
            (Head::Let(name) | Head::Fun(name), [values @ .., body]) => {
                values.iter_mut().try_for_each(|value| self.rename(value))?;
                self.bind(name, Renamer::VARIABLES)?;
                self.rename(body)?;
                self.scope.pop();
            }
            (_, parts) => parts.iter_mut().try_for_each(|part| self.rename(part))?,
        }
        Some(())
    }
}
