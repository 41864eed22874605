//! Generates Bird programs for differential testing. They end, are mostly well typed, print what they
//! compute, and keep to what the language specifies.
//!
//! `defs` has the shapes of recursion that an optimiser looks for, and `exprs` fills in their holes. Each is
//! a table, whose rows say which [`Feature`] they need.

mod defs;
mod exprs;
mod types;

use proptest::strategy::{NewTree, Strategy};
use proptest::test_runner::TestRunner;

use super::{Dice, first_usable, holes};
use crate::driver::Language;
use crate::lab::reduce::Reducer;
use crate::lab::sample::{Fragment, Sample};
use crate::runtime::layout::wrap;
use types::Type;

/// Few, so that they often shadow each other. The last is also a `def`.
const NAMES: [&str; 9] = ["a", "b", "c", "d", "x", "y", "z", "rax", "f0"];
const FIELDS: [&str; 4] = ["p", "q", "r", "s"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Functions as values. Without them, programs are in the parenthesised syntax.
    Closures,
    Mutation,
    Input,
    Processes,
    /// Expressions that are meant to fail.
    Faults,
}

/// The proptest strategy. Each program leaves out a few more features at random.
#[derive(Clone, Debug, Default)]
pub struct Programs {
    pub without: Vec<Feature>,
}

impl Strategy for Programs {
    type Tree = Reducer;
    type Value = Sample;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        first_usable::<Self>(runner, |runner| {
            let without = self.without.clone();
            Generator { runner, without, scope: Vec::new(), defs: Vec::new(), may_fork: false }.sample()
        })
    }
}

/// One way to make a `T`: how likely it is, what it needs, and how it goes.
type Row<T> = (usize, Option<Feature>, T);

struct Generator<'a> {
    runner: &'a mut TestRunner,
    without: Vec<Feature>,
    /// Innermost last.
    scope: Vec<(String, Type)>,
    defs: Vec<Signature>,
    /// Only what runs once may fork, which keeps processes few.
    may_fork: bool,
}

#[derive(Clone)]
struct Signature {
    name: String,
    params: Vec<Type>,
    result: Type,
}

impl Generator<'_> {
    fn sample(mut self) -> Sample {
        for (feature, percent) in [(Feature::Closures, 12), (Feature::Mutation, 30), (Feature::Faults, 60)] {
            if self.chance(percent) {
                self.without.push(feature);
            }
        }
        let mut items: Vec<_> = (0..=self.below(7)).map(|_| self.def()).collect();
        self.may_fork = self.chance(25);
        let statements = self.defs.len() + self.below(4);
        items.push(self.main(statements));
        let mut input: Vec<_> = (0..self.below(12)).map(|_| self.number().to_string()).collect();
        if self.has(Feature::Faults) && self.chance(10) {
            input.push(self.pick(&["seven", "4611686018427387904", "1-"]).into());
        }
        Sample { language: Language::Bird, items, input }
    }

    /// Binds a result of each `def`, then other values, and ends by showing them all.
    fn main(&mut self, statements: usize) -> Fragment {
        let Some(left) = statements.checked_sub(1) else {
            let names = self.scope.iter().map(|(name, _)| name.as_str()).filter(|name| name.starts_with('v'));
            let shown = Fragment::new(
                format!("(#0, {})", Vec::from_iter(names).join(", ")),
                [self.expr(&Type::Int, 3)],
            );
            return typed(shown, &Type::Any);
        };
        let (value, ty) = match self.defs.iter().nth_back(left).cloned() {
            Some(def) => (self.call_def(&def, 3), def.result),
            None => {
                let ty = self.any_type(2);
                (self.expr(&ty, 5), ty)
            }
        };
        let name = format!("v{left}");
        let bound = if self.chance(50) { "print(#0)" } else { "#0" };
        self.scope.push((name.clone(), ty));
        typed(Fragment::new(format!("let {name} = {bound} in\n#1"), [value, self.main(left)]), &Type::Any)
    }

    fn any_type(&mut self, depth: usize) -> Type {
        match self.below(if depth == 0 { 10 } else { 17 }) {
            0..=5 => Type::Int,
            6 => Type::Bool,
            7 => Type::List,
            8 => Type::Tree,
            9 => Type::Any,
            10..=12 => Type::Tuple(self.some_types(2, depth - 1)),
            13 => Type::Record(self.pick(&FIELDS), self.any_type(depth - 1).into()),
            _ if self.has(Feature::Closures) => {
                Type::function(&self.some_types(1, depth - 1), self.any_type(depth - 1))
            }
            _ => Type::Int,
        }
    }

    fn some_types(&mut self, least: usize, depth: usize) -> Vec<Type> {
        (0..least + self.pick(&[0, 0, 1, 2])).map(|_| self.any_type(depth)).collect()
    }

    fn number(&mut self) -> i64 {
        if self.chance(85) {
            return self.below(14) as i64 - 3;
        }
        // Where an immediate operand, a register's half or a tagged word runs out.
        let edge = 1_i64 << self.pick(&[6, 7, 15, 30, 31, 32, 61, 62, 62]);
        wrap(self.pick(&[edge, -edge]) + self.pick(&[-1, 0, 1]))
    }

    /// A call of a `def`, in the program's syntax.
    fn call_text(&self, name: &str, args: &[impl AsRef<str>]) -> String {
        let args = args.iter().map(AsRef::as_ref);
        if !self.has(Feature::Closures) {
            return format!("{name}({})", Vec::from_iter(args).join(", "));
        }
        let atom = |arg: &str| if arg.contains([' ', '[']) { format!(" ({arg})") } else { format!(" {arg}") };
        name.to_owned() + &args.map(atom).collect::<String>()
    }

    fn call_def(&mut self, def: &Signature, depth: usize) -> Fragment {
        let args = self.exprs(&def.params, depth);
        typed(Fragment::new(self.call_text(&def.name, &holes('$', 0..args.len())), args), &def.result)
    }

    /// Runs `generate` with more variables in scope.
    fn with<T>(&mut self, variables: &[(impl AsRef<str>, Type)], generate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        self.scope.extend(variables.iter().map(|(name, ty)| (name.as_ref().to_owned(), ty.clone())));
        let result = generate(self);
        self.scope.truncate(outer);
        result
    }

    fn has(&self, feature: Feature) -> bool {
        !self.without.contains(&feature)
    }

    fn choose<T: Copy>(&mut self, table: &[Row<T>]) -> T {
        let allowed = table.iter().filter(|(_, needs, _)| needs.is_none_or(|feature| self.has(feature)));
        self.weighted(Vec::from_iter(allowed.map(|&(weight, _, way)| (weight, way))))
    }
}

impl Dice for Generator<'_> {
    fn runner(&mut self) -> &mut TestRunner {
        self.runner
    }
}

fn typed(fragment: Fragment, ty: &Type) -> Fragment {
    Fragment { simplest: ty.simplest(), ..fragment }
}
