//! Generates Kaleidoscope programs for differential testing. They show their results to the last bit, and
//! favour what an optimiser of doubles gets wrong: NaN, infinity, -0, sums that round, and more values than
//! registers. None looks at the sign of a NaN, which the language leaves open.

use proptest::strategy::{NewTree, Strategy};
use proptest::test_runner::TestRunner;

use super::{Dice, first_usable, holes};
use crate::driver::Language;
use crate::lab::reduce::Reducer;
use crate::lab::sample::{Fragment, Sample};

/// `show` scales its argument until `%f` has room for every bit.
const PRELUDE: &[&str] = &[
    "extern printd(x);",
    "extern putchard(x);",
    "def binary : 1 (a b) b;",
    "def unary - (a) 0 - a;",
    "def unary ! (a) if a then 0 else 1;",
    "def binary > 10 (a b) b < a;",
    "def binary | 5 (a b) if a then 1 else if b then 1 else 0;",
    "def binary & 6 (a b) if !a then 0 else !!b;",
    "def huge(a n) if n < 1 then a else huge(a * a, n - 1);",
    "def show(a) printd(a) : printd(a * huge(2, 7)) : a;",
];
const LIBM: &[(&str, usize)] = &[
    ("sin", 1),
    ("sqrt", 1),
    ("cbrt", 1),
    ("floor", 1),
    ("ceil", 1),
    ("trunc", 1),
    ("rint", 1),
    ("fabs", 1),
    ("pow", 2),
    ("log", 1),
    ("atan2", 2),
    ("fmax", 2),
    ("fmod", 2),
    ("fma", 3),
];
const AWKWARD_NUMBERS: &[&str] = &[
    "0",
    "(0 - 1) * 0",
    "huge(9, 9)",
    "-huge(9, 9)",
    "huge(9, 9) * 0",
    "9007199254740992",
    "huge(.1, 8)",
    ".1",
    "1",
];
#[rustfmt::skip]
const OPERATIONS: &[&str] = &[
    "$0 + $1", "$0 - $1", "$0 * $1", "$0 + $1 * $2", "$0 * $1 - $2", "$0 + $1 - $2", "-$0",
    // Each of these invites a rewrite that holds only for integers.
    "$0 - $0", "$0 * 0", "$0 + 0", "$0 * 1", "$0 * 2", "$0 + .1 + .2", "$0 < $0",
    "!$0", "$0 < $1", "$0 > $1", "$0 | $1", "$0 & $1", "$0 : $1", "show(#0)", "putchard(#0)",
    "if #0 then #1 else #2", "if $0 < $1 then #2 else #3", "if $0 < $1 then #0 else #1",
    "if !($0 > $1) then #2 else #3", "if $0 < $1 & $1 < $2 then #3 else #0",
];
/// Few, so that they often shadow each other. The last is also a function.
const NAMES: [&str; 6] = ["a", "b", "c", "x", "rax", "f0"];

/// The proptest strategy.
#[derive(Clone, Copy, Debug, Default)]
pub struct KaleidoscopePrograms;

impl Strategy for KaleidoscopePrograms {
    type Tree = Reducer;
    type Value = Sample;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        first_usable::<Self>(runner, |runner| {
            Generator { runner, variables: Vec::new(), counters: Vec::new(), functions: Vec::new() }.sample()
        })
    }
}

struct Generator<'a> {
    runner: &'a mut TestRunner,
    variables: Vec<String>,
    /// Those that make loops and recursions end, which are read but never assigned.
    counters: Vec<String>,
    functions: Vec<Function>,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Whether a depth of recursion comes before the other arguments.
    is_recursive: bool,
    arity: usize,
}

impl Generator<'_> {
    fn sample(mut self) -> Sample {
        let mut items: Vec<_> = PRELUDE.iter().map(|&item| Fragment::new(item, [])).collect();
        // Most programs call no C, which takes longer to link than the rest of their test.
        let calls_c = self.chance(25);
        for &(name, arity) in LIBM.iter().filter(|_| calls_c) {
            items.push(Fragment::new(format!("extern {name}({});", holes('p', 0..arity).join(" ")), []));
            self.functions.push(Function { name: name.into(), is_recursive: false, arity });
        }
        // The exponents that `pow` treats apart, both as constants and as what no pass can know.
        if calls_c {
            let exponent = self.pick(&["2", "-1", "huge(1, 9) * 2", "-huge(1, 9)", "huge(9, 9) * 0"]);
            items.push(Fragment::new(format!("show(pow(#0, {exponent}));"), [self.expr(2)]));
        }
        for number in 0..=self.below(5) {
            items.push(self.def(format!("f{number}")));
            let function = self.functions[self.functions.len() - 1].clone();
            let calls = [(); 2].map(|()| self.call(&function, 1));
            items.extend(calls.map(|call| Fragment::new("show(#0);", [call])));
        }
        items.extend((0..self.below(3)).map(|_| Fragment::new("show(#0);", [self.expr(4)])));
        Sample { language: Language::Kaleidoscope, items, input: Vec::new() }
    }

    fn def(&mut self, name: String) -> Fragment {
        let (arity, is_recursive) = (self.pick(&[0, 1, 1, 2, 2, 3, 5, 9, 12, 18]), self.chance(50));
        (self.variables, self.counters) =
            (holes('p', 0..arity), Vec::from_iter(is_recursive.then(|| "n".into())));
        let params = [&self.counters[..], &self.variables].concat().join(" ");
        let def = if is_recursive {
            self.recursion(&name, &params)
        } else {
            Fragment::new(format!("def {name}({params}) #0;"), [self.expr(4)])
        };
        (self.variables, self.counters) = Default::default();
        self.functions.push(Function { name, is_recursive, arity });
        def
    }

    /// In a form, `@` is the recursive call.
    fn recursion(&mut self, name: &str, params: &str) -> Fragment {
        let arity = self.variables.len();
        let form = self.pick(&["@", "$1 : @", "$1 + @", "@ * $1", "@ - @ + $1", "if #1 then @ else 1 + @"]);
        let mut parts = vec![self.expr(2), self.expr(2)];
        parts.extend(self.exprs(arity, usize::from(arity < 6)));
        let args = [vec!["n - 1".into()], holes('#', 2..2 + arity)].concat().join(", ");
        let body = |callee: &str| {
            format!("if n < 1 then #0 else {}", form.replace('@', &format!("{callee}({args})")))
        };
        let template = if self.chance(70) {
            format!("def {name}({params}) {};", body(name))
        } else {
            // The two go round through an `extern` that names its parameters otherwise.
            let others = holes('q', 0..arity + 1).join(" ");
            let twin = format!("def {name}twin({params}) {};", body(name));
            format!(
                "extern {name}({others});\n{twin}\ndef {name}({params}) {};",
                body(&format!("{name}twin"))
            )
        };
        Fragment::new(template, parts)
    }

    fn expr(&mut self, depth: usize) -> Fragment {
        let fragment = match (depth.checked_sub(1), self.below(20)) {
            (None, _) | (_, 0) => self.leaf(),
            (Some(depth), 1..=9) => self.operation(depth),
            (Some(depth), 10..=11) => self.assignment(depth),
            (Some(depth), 12..=13) => self.var(depth),
            (Some(depth), 14..=15) => self.repeat(depth),
            (Some(_), 16) => self.crowd(),
            (Some(depth), _) if self.functions.is_empty() => self.operation(depth),
            (Some(depth), _) => {
                let function = self.pick(&self.functions.clone());
                self.call(&function, depth)
            }
        };
        number(fragment)
    }

    fn exprs(&mut self, count: usize, depth: usize) -> Vec<Fragment> {
        (0..count).map(|_| self.expr(depth)).collect()
    }

    fn leaf(&mut self) -> Fragment {
        let names = [&self.variables[..], &self.counters].concat();
        let text = match self.below(10) {
            0..=5 if !names.is_empty() => self.pick(&names),
            6 => self.pick(AWKWARD_NUMBERS).into(),
            // No pass can tell that this is a constant.
            0 | 1 | 8 => format!("huge(1, 9) * {}.25", self.below(9)),
            7 => format!("{}.{}", self.below(30), self.below(1000)),
            _ => self.below(5).to_string(),
        };
        Fragment::new(text, [])
    }

    fn operation(&mut self, depth: usize) -> Fragment {
        let template = self.pick(OPERATIONS);
        let parts =
            template.split(['$', '#']).skip(1).filter_map(|hole| hole[..1].parse::<usize>().ok()).max();
        Fragment::new(template, self.exprs(parts.map_or(0, |last| last + 1), depth))
    }

    fn assignment(&mut self, depth: usize) -> Fragment {
        if self.variables.is_empty() {
            return self.var(depth);
        }
        let [target, other] = [(); 2].map(|()| self.pick(&self.variables.clone()));
        let template = match self.below(4) {
            0 => format!("{target} = $0"),
            1 => format!("{target} + ({target} = $0)"),
            2 => format!("var swap = {target} in {target} = {other} : {other} = swap : $0"),
            _ => format!("{target} = {target} + $0"),
        };
        Fragment::new(template, [self.expr(depth)])
    }

    fn var(&mut self, depth: usize) -> Fragment {
        let (name, value) = (self.pick(&NAMES), self.expr(depth));
        self.variables.push(name.into());
        let parts = [value, self.expr(depth), self.expr(depth)];
        self.variables.pop();
        Fragment::new(format!("var {name} = $0 in $1 : {name} + $2"), parts)
    }

    fn repeat(&mut self, depth: usize) -> Fragment {
        let i = format!("i{}", self.counters.len());
        let head = self.pick(&[
            "0, @ < 3",
            "4, 1 < @, -1.5",
            "1, @ < 9, @",
            "3, @, 0 - 1",
            "0, @ < 2 & $1",
            "0, 0, $1",
        ]);
        self.counters.push(i.clone());
        let parts = [number(self.assignment(depth)), self.expr(0)];
        self.counters.pop();
        Fragment::new(format!("for {i} = {} in #0", head.replace('@', &i)), parts)
    }

    /// More values at once than there are registers, across whatever the middle does.
    fn crowd(&mut self) -> Fragment {
        let names = holes('v', 0..14 + self.below(6));
        let bindings = names.iter().zip(1..).map(|(name, number)| format!("{name} = seed * {number}.5"));
        let (bindings, sum) = (Vec::from_iter(bindings).join(", "), names.join(" - "));
        Fragment::new(format!("var seed = $0, {bindings} in $1 + {sum}"), self.exprs(2, 1))
    }

    fn call(&mut self, function: &Function, depth: usize) -> Fragment {
        let rounds = function.is_recursive.then(|| self.below(5).to_string());
        let args = Vec::from_iter(rounds.into_iter().chain(holes('#', 0..function.arity))).join(", ");
        let parts = self.exprs(function.arity, if function.arity > 3 { 0 } else { depth });
        number(Fragment::new(format!("{}({args})", function.name), parts))
    }
}

impl Dice for Generator<'_> {
    fn runner(&mut self) -> &mut TestRunner {
        self.runner
    }
}

fn number(fragment: Fragment) -> Fragment {
    Fragment { simplest: "1".into(), ..fragment }
}
