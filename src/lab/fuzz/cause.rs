//! Puts failures down to causes, so that one bug gets one report.
//!
//! A Bird program is described by its *constructs*: the operators, kinds of call, checks and so on that it has.
//! Reduction leaves only those that the failure needs, and the most special of them name the cause.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use crate::anf::Source;
use crate::front::bird;
use crate::front::bird::ast::Unary;
use crate::lab::run::{Ending, Given, interpret};
use crate::lab::tree::{Head, Term, Tree};
use crate::lab::verdict::{Failure, Flaw};

/// A program that makes more calls than this is out to fill a heap or a stack.
const MANY_CALLS: u64 = 30_000;
const NAMED_OPERATORS: usize = 2;

/// From the special to the general. `+` and `after` come late, since reduction tries them for every other operator.
#[rustfmt::skip]
const CONSTRUCTS: &[&str] = &[
    "compile-time errors", "garbage collection", "tail calls that must take no stack",
    "a digit in a name", "the choice of a name", "the precedence of operators",
    "the check for an integer", "the check for a boolean", "the check for a tuple", "the check of an index's bounds",
    "the check for a closure", "the check for a channel", "the check of what is sent",
    "a variable named like a `def`", "a name rebound from itself", "a name bound twice",
    "printing around a fork", "booleans through channels", "`sleep`", "`receive`", "`send`", "`parallel`",
    "the order of evaluation", "`fun`", "`:=`", "`istuple`", "`isint`", "`isbool`",
    "extra arguments", "partial application", "a function as a value", "indexing", "tuples",
    "`&&`", "`||`", "`<`", "`>`", "`=`", "`*`", "`-`", "`before`", "`if`", "`print`",
    "a call with several arguments", "a call", "a `def`", "a wide constant", "`let`", "`+`", "`after`", "booleans",
];

/// Positions in [`CONSTRUCTS`].
#[derive(Clone, Default)]
pub struct Constructs(BTreeSet<usize>);

#[derive(Clone)]
pub struct Cause {
    pub name: String,
    /// How many programs have failed of it.
    pub count: usize,
    /// What all of those had. `None` if they were not in the course's Bird.
    constructs: Option<Constructs>,
    /// If the first was rejected.
    rejection: Option<Wording>,
}

/// What a compiler said of a program, as words.
#[derive(Clone)]
pub struct Wording {
    said: Vec<String>,
    program: Vec<String>,
}

impl Cause {
    /// A program with no `constructs` has only its `symptom` to go by.
    pub fn new(source: &Source, failure: &Failure, constructs: Option<Constructs>, symptom: String) -> Cause {
        let rejection = (failure.flaw == Flaw::Rejected).then(|| Wording::new(failure, source));
        Cause { name: constructs.as_ref().map_or(symptom, Constructs::name), count: 1, constructs, rejection }
    }

    /// Whether a program with these constructs contains all that is known to make this failure.
    pub fn is_within(&self, constructs: &Constructs) -> bool {
        self.constructs.as_ref().is_some_and(|own| own.0.is_subset(&constructs.0))
    }

    /// Whether a failure can be put down to this cause, even before it is reduced.
    pub fn explains(&self, other: &Cause) -> bool {
        match (&self.rejection, &other.rejection, &other.constructs) {
            (Some(own), Some(theirs), _) if own.is_like(theirs) => true,
            (.., Some(constructs)) => self.is_within(constructs),
            (Some(_), Some(_), None) => false,
            (.., None) => self.name == other.name,
        }
    }

    /// Takes in a reduced failure, if that has the same most special construct. The cause is then what the two share.
    pub fn absorb(&mut self, other: &Cause) -> bool {
        let (Some(Constructs(own)), Some(Constructs(theirs))) = (&mut self.constructs, &other.constructs)
        else {
            return false;
        };
        let is_alike = own.first() == theirs.first();
        own.retain(|construct| !is_alike || theirs.contains(construct));
        is_alike
    }
}

impl Wording {
    pub fn new(failure: &Failure, source: &Source) -> Wording {
        let words = |text: &str| {
            let pieces = text.split_whitespace().filter(|piece| !piece.contains('/'));
            let words = pieces.flat_map(|piece| piece.split(|it: char| !it.is_alphanumeric() && it != '_'));
            words.filter(|word| word.starts_with(char::is_alphabetic)).map(String::from).collect()
        };
        Wording { said: words(&failure.detail), program: words(source.text()) }
    }

    /// Whether they differ only in paths, numbers, and what they quote from their programs.
    pub fn is_like(&self, other: &Wording) -> bool {
        let is_own = |word: &&String| !self.program.contains(word) && !other.program.contains(word);
        self.said.iter().filter(is_own).eq(other.said.iter().filter(is_own))
    }
}

impl Constructs {
    /// `None` if the program is not in the course's Bird.
    pub fn of(source: &Source) -> Option<Constructs> {
        let mut found = Constructs::default();
        let Ok(program) = bird::check(source) else {
            found.add("compile-time errors");
            return Some(found);
        };
        let tree = Tree::of(&program)?;
        let count = |head: Head| tree.terms().iter().filter(|term| term.head == head).count();
        let has_truths = count(Head::Boolean(true)) + count(Head::Boolean(false)) > 0;
        let (prints, forks) = (count(Head::Unary(Unary::Print)), count(Head::Unary(Unary::Parallel)));

        match interpret(&program, source, &Given::default(), MANY_CALLS).ok()?.ending {
            // Such a program cannot be reduced far, so its other constructs mean little.
            Ending::TimedOut => {
                found.add(if count(Head::Tuple) > 0 {
                    "garbage collection"
                } else {
                    "tail calls that must take no stack"
                });
                return Some(found);
            }
            Ending::Exited(1) => found.add("the check for an integer"),
            Ending::Exited(2) => found.add("the check for a boolean"),
            Ending::Exited(3) => found.add("the check for a tuple"),
            Ending::Exited(4) => found.add("the check of an index's bounds"),
            Ending::Exited(5) => found.add("the check for a closure"),
            Ending::Exited(8) => found.add("the check for a channel"),
            Ending::Exited(9) => found.add("the check of what is sent"),
            _ => {}
        }
        found.add_if(tree.uses_precedence, "the precedence of operators");
        found.add_if(prints > 0 && forks > 0, "printing around a fork");
        found.add_if(has_truths && count(Head::Send) > 0, "booleans through channels");
        found.add_if(prints > 1, "the order of evaluation");
        for def in &tree.defs {
            found.add("a `def`");
            found.add_name(&def.name);
            def.params.iter().for_each(|param| found.add_variable(param, &[], &tree));
            found.add_term(&def.body, &def.params, &tree);
        }
        found.add_term(&tree.main, &[], &tree);
        Some(found)
    }

    fn add_term(&mut self, term: &Term, scope: &[SmolStr], tree: &Tree) {
        let def = |term: &Term| tree.def(term).filter(|def| !scope.contains(&def.name));
        let mut parts = &term.parts[..];
        self.add_if(term.is_boolean(), "booleans");
        match &term.head {
            Head::Integer(number) => self.add_if(*number >= 1 << 30, "a wide constant"),
            Head::Boolean(_) => {}
            Head::Name(_) => self.add_if(def(term).is_some(), "a function as a value"),
            Head::Unary(operator) => self.add(&format!("`{}`", operator.spelling())),
            Head::Binary(operator) => self.add(&format!("`{}`", operator.spelling())),
            Head::Send => self.add("`send`"),
            Head::If => self.add("`if`"),
            Head::Tuple => self.add("tuples"),
            Head::Index => self.add("indexing"),
            Head::Store => self.add("`:=`"),
            Head::Let(name) | Head::Fun(name) => {
                let (body, values) = parts.split_last().expect("it has a body");
                let is_from_itself = values.iter().flat_map(Term::subterms).any(|it| it.is_name(name));
                self.add(if values.is_empty() { "`fun`" } else { "`let`" });
                self.add_if(is_from_itself && scope.contains(name), "a name rebound from itself");
                self.add_variable(name, scope, tree);
                self.add_term(body, &[scope, std::slice::from_ref(name)].concat(), tree);
                parts = values;
            }
            Head::Call => {
                let given = parts.len() - 1;
                self.add("a call");
                self.add_if(given > 1, "a call with several arguments");
                if let Some(callee) = def(&parts[0]) {
                    self.add_if(given < callee.params.len(), "partial application");
                    self.add_if(given > callee.params.len(), "extra arguments");
                    parts = &parts[1..];
                }
            }
        }
        parts.iter().for_each(|part| self.add_term(part, scope, tree));
    }

    fn add_variable(&mut self, name: &SmolStr, scope: &[SmolStr], tree: &Tree) {
        self.add_name(name);
        self.add_if(scope.contains(name), "a name bound twice");
        self.add_if(tree.defs.iter().any(|def| def.name == *name), "a variable named like a `def`");
    }

    /// A plain name is one letter, or is like the generator's `xva` and `fvb`.
    fn add_name(&mut self, name: &str) {
        let has_digit = name.contains(|it: char| it.is_ascii_digit());
        self.add_if(has_digit, "a digit in a name");
        self.add_if(!has_digit && name.len() > 1 && !name[1..].starts_with('v'), "the choice of a name");
    }

    fn add_if(&mut self, condition: bool, construct: &str) {
        if condition {
            self.add(construct);
        }
    }

    fn add(&mut self, construct: &str) {
        self.0.insert(
            CONSTRUCTS.iter().position(|&known| known == construct).expect("the construct is listed"),
        );
    }

    /// The most special one, and the first operators among the rest: "the check for an integer, with `>`".
    fn name(&self) -> String {
        let mut all = self.0.iter().map(|&position| CONSTRUCTS[position]);
        let first = all.next().unwrap_or("the simplest program");
        let is_operator = |construct: &&str| construct.starts_with('`') && *construct != "`let`";
        let operators = Vec::from_iter(all.filter(is_operator).take(NAMED_OPERATORS));
        if operators.is_empty() { first.into() } else { format!("{first}, with {}", operators.join(" and ")) }
    }
}
