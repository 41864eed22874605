//! Generates `def`s. A `def` calls only earlier ones, but for the recursion written in its template, which
//! counts down or walks down a list or a tree.

use super::Feature::{Closures, Mutation};
use super::types::Type::{self, Bool, Count, Int, List, Tree};
use super::{Dice, Fragment, Generator, NAMES, Row, Signature, holes};

/// A `def` whose holes are still to be filled.
struct Plan {
    params: Vec<(String, Type)>,
    result: Type,
    body: String,
    /// The type of each hole, and the variables that it sees besides the parameters.
    holes: Vec<(Type, Vec<(&'static str, Type)>)>,
    /// The body of a second `def`, with the same parameters and holes, named with `_twin` added.
    twin: Option<String>,
}

/// Given the name of the `def`.
type Planner = fn(&mut Generator, &str) -> Plan;

const PLANS: &[Row<Planner>] = &[
    (5, None, plain),
    (4, None, counting_loop),
    (4, None, accumulation),
    (2, None, double_recursion),
    (3, None, list_builder),
    (3, None, list_fold),
    (3, None, list_map),
    (2, None, list_merge),
    (2, None, search),
    (2, None, state_machine),
    (2, None, tree_builder),
    (3, None, tree_walk),
    (3, None, several_results),
    (2, None, nested_results),
    (3, None, guarded_arithmetic),
    (1, Some(Mutation), list_update),
    (4, Some(Closures), higher_order),
    (2, Some(Closures), continuation_passing),
];

impl Generator<'_> {
    pub(super) fn def(&mut self) -> Fragment {
        let name = format!("f{}", self.defs.len());
        let Plan { params, result, body, holes, twin } = self.choose(PLANS)(self, &name);
        let parts: Vec<_> = self.with(&params, |this| {
            let depth = if holes.len() == 1 { 4 } else { 2 };
            holes.iter().map(|(ty, variables)| this.with(variables, |this| this.expr(ty, depth))).collect()
        });

        let (names, params): (Vec<_>, Vec<_>) = params.into_iter().unzip();
        let equals = if self.has(Closures) { " =" } else { "" };
        let define =
            |name: &str, body| format!("def {}{equals}\n  {body}\nend", self.call_text(name, &names));
        let twin = twin.map(|body| format!("\n{}", define(&format!("{name}_twin"), body)));
        let template = define(&name, body) + &twin.unwrap_or_default();
        if self.has(Closures) {
            self.scope.push((name.clone(), Type::function(&params, result.clone())));
        }
        self.defs.push(Signature { name, params, result });
        Fragment::new(template, parts)
    }

    /// Now and then more than there are registers.
    fn parameters(&mut self) -> Vec<(String, Type)> {
        let count = self.pick(&[1, 1, 1, 2, 2, 2, 3, 3, 4, 7, 12, 17]);
        let name = |index| NAMES[..8].get(index).map_or(format!("p{index}"), |name: &&str| name.to_string());
        (0..count).map(|index| (name(index), self.any_type(usize::from(count < 5)))).collect()
    }
}

impl Plan {
    fn new(params: &[(&str, Type)], result: Type, body: String) -> Plan {
        let params = params.iter().map(|(name, ty)| (name.to_string(), ty.clone())).collect();
        Plan { params, result, body, holes: Vec::new(), twin: None }
    }

    fn hole(mut self, ty: &Type, variables: &[(&'static str, Type)]) -> Plan {
        self.holes.push((ty.clone(), variables.to_vec()));
        self
    }
}

fn plain(generator: &mut Generator, _: &str) -> Plan {
    let result = generator.any_type(2);
    let is_nullary = !generator.has(Closures) && generator.chance(20);
    let params = if is_nullary { Vec::new() } else { generator.parameters() };
    Plan { params, ..Plan::new(&[], result.clone(), "#0".into()) }.hole(&result, &[])
}

/// Tail calls, to itself or to a twin, that shuffle and update the parameters.
fn counting_loop(generator: &mut Generator, name: &str) -> Plan {
    let state = generator.parameters();
    let (names, types): (Vec<_>, Vec<_>) = state.iter().cloned().unzip();
    let args = [vec!["n - 1".into()], holes('$', 0..state.len())].concat();
    let (answer, result) = match &state[..] {
        [(name, ty)] => (name.clone(), ty.clone()),
        _ => (format!("({})", names.join(", ")), Type::Tuple(types.clone())),
    };
    let is_mutual = generator.chance(35);
    let body = |callee: &str| format!("if n < 1 then {answer} else {}", generator.call_text(callee, &args));
    let mut plan = Plan::new(&[("n", Count)], result, body(name));
    if is_mutual {
        plan.twin = Some(std::mem::replace(&mut plan.body, body(&format!("{name}_twin"))));
    }
    plan.params.extend(state);
    types.iter().fold(plan, |plan, ty| plan.hole(ty, &[]))
}

/// Arithmetic that is safe only under its test, done again after an allocation. If the optimiser does it early
/// and keeps the result, the collector meets a word that is no value.
fn guarded_arithmetic(generator: &mut Generator, name: &str) -> Plan {
    let (test, sum, next) = generator.pick(&[
        ("isint(x)", "x + 4", "if n % 3 = 0 then n else (n, n)"),
        ("isint(x)", "x * 3", "if n % 3 = 0 then (n, n, n) else n"),
        ("x % 2 = 0", "x / 2", "x + n + 1"),
    ]);
    let args = ["n - 1".into(), format!("({next})"), format!("(if {test} then ({sum}, cell) else cell)")];
    let body = format!(
        "let w = if {test} then {sum} else n in\n  if w = 1000 then xs else if n < 1 then xs else\n  \
         let cell = (w, xs) in {}",
        generator.call_text(name, &args)
    );
    Plan::new(&[("n", Count), ("x", Int), ("xs", List)], List, body)
}

fn accumulation(generator: &mut Generator, name: &str) -> Plan {
    let again = generator.call_text(name, &["n - 1", "$2"]);
    let [first, second] = [(); 2].map(|()| generator.pick(&["+", "+", "*", "-"]));
    let step = match generator.below(4) {
        0 => format!("{again} {first} $1"),
        1 => format!(
            "if n % 3 = 0 then {again} else if n % 3 = 1 then n {first} {again} else $1 {second} {again}"
        ),
        _ => format!("$1 {first} {again}"),
    };
    let plan = Plan::new(&[("n", Count), ("a", Int)], Int, format!("if n < 1 then #0 else {step}"));
    plan.hole(&Int, &[]).hole(&Int, &[]).hole(&Int, &[])
}

fn double_recursion(generator: &mut Generator, name: &str) -> Plan {
    let [one, two] = [["n - 1", "a"], ["n - 2", "$1"]].map(|args| generator.call_text(name, &args));
    let body = format!("if n < 2 then #0 else {one} {} {two}", generator.pick(&["+", "+", "*", "-"]));
    Plan::new(&[("n", Count), ("a", Int)], Int, body).hole(&Int, &[]).hole(&Int, &[])
}

fn list_builder(generator: &mut Generator, name: &str) -> Plan {
    let body = format!("if n < 1 then #0 else (#1, {})", generator.call_text(name, &["n - 1", "a + 1"]));
    Plan::new(&[("n", Count), ("a", Int)], List, body).hole(&List, &[]).hole(&Int, &[])
}

fn list_fold(generator: &mut Generator, name: &str) -> Plan {
    let ty = generator.any_type(1);
    let step = match generator.chance(50) {
        true => generator.call_text(name, &["xs[1]", "$0"]),
        false => format!("let a = {} in #0", generator.call_text(name, &["xs[1]", "a"])),
    };
    let is_empty = generator.pick(&["isbool(xs)", "xs = false", "istuple(xs) = false"]);
    let body = format!("if {is_empty} then a else let x = xs[0] in {step}");
    Plan::new(&[("xs", List), ("a", ty.clone())], ty.clone(), body).hole(&ty, &[("x", Int)])
}

fn list_map(generator: &mut Generator, name: &str) -> Plan {
    let rest = generator.call_text(name, &["xs[1]", "ys"]);
    let body = format!("if istuple(xs) then let x = xs[0] in if #0 then (#1, {rest}) else {rest} else ys");
    Plan::new(&[("xs", List), ("ys", List)], List, body).hole(&Bool, &[("x", Int)]).hole(&Int, &[("x", Int)])
}

/// Both arms make a pair and go on, so they can become one.
fn list_merge(generator: &mut Generator, name: &str) -> Plan {
    let [left, right] = [["xs[1]", "ys"], ["xs", "ys[1]"]].map(|args| generator.call_text(name, &args));
    let body = format!(
        "if isbool(xs) then ys else if isbool(ys) then xs else let x = xs[0] in let y = ys[0] in\n  \
         if x < y then (#0, {left}) else (y, {right})"
    );
    Plan::new(&[("xs", List), ("ys", List)], List, body).hole(&Int, &[("x", Int)])
}

/// Goes one of two ways by a comparison, or stops, as in a search tree.
fn search(generator: &mut Generator, name: &str) -> Plan {
    let [left, right] = ["t[0]", "t[2]"].map(|next| generator.call_text(name, &["n - 1", next, "t"]));
    let second = generator.pick(&["a > x", "x < a", "x = a", "x > a"]);
    let body = format!(
        "if n < 1 then a else let x = t[1] in if a < x then {left} else if {second} then {right} else #0"
    );
    Plan::new(&[("n", Count), ("a", Int), ("t", Type::Tuple(vec![Int; 3]))], Int, body).hole(&Int, &[])
}

/// One way round its loop keeps the list, and the other makes it longer.
fn state_machine(generator: &mut Generator, name: &str) -> Plan {
    let same = generator.call_text(name, &["n - 1", "a + (xs[0] * xs[0] + 3) * xs[0]", "xs"]);
    let other = generator.call_text(name, &["n - 1", "a", "(#0, xs)"]);
    let body = format!("if n < 1 then a else if isbool(xs) || n % 4 = 0 then {other} else {same}");
    Plan::new(&[("n", Count), ("a", Int), ("xs", List)], Int, body).hole(&Int, &[])
}

fn list_update(generator: &mut Generator, name: &str) -> Plan {
    let rest = generator.call_text(name, &["xs[1]"]);
    let body = format!("if isbool(xs) then 0 else let x = xs[0] in (xs[0] := #0) + {rest} + xs[0]");
    Plan::new(&[("xs", List)], Int, body).hole(&Int, &[("x", Int)])
}

fn tree_builder(generator: &mut Generator, name: &str) -> Plan {
    let [left, right] = ["n - 2", "n - 3"].map(|count| generator.call_text(name, &[count]));
    let tag = generator.pick(&["1", "2", "1 + n % 2"]);
    let body = format!("if n < 1 then (0, #0) else if #1 then ({tag}, {left}, {right}) else (3, {left})");
    Plan::new(&[("n", Count)], Tree, body).hole(&Int, &[]).hole(&Bool, &[])
}

/// Dispatches on the tag, and perhaps changes it between two tests.
fn tree_walk(generator: &mut Generator, name: &str) -> Plan {
    let ty = generator.pick(&[Int, Int, Tree, List]);
    let [left, right] = ["t[1]", "t[2]"].map(|child| generator.call_text(name, &[child]));
    let retag = match generator.has(Mutation) && generator.chance(40) {
        true => format!("let _ = if t[0] = 2 then t[0] := {} else 0 in ", generator.pick(&[1, 3])),
        false => String::new(),
    };
    let body = format!(
        "if t[0] = 0 then let x = t[1] in #0 else {retag}\n  \
         if t[0] = 1 then let a = {left} in let b = {right} in #1 else\n  \
         if t[0] = 2 then {right} else let a = {left} in #2"
    );
    let (a, b) = (("a", ty.clone()), ("b", ty.clone()));
    let plan = Plan::new(&[("t", Tree)], ty.clone(), body);
    plan.hole(&ty, &[("x", Int)]).hole(&ty, &[a.clone(), b]).hole(&ty, &[a])
}

/// Returns a tuple, which its caller takes apart at once.
fn several_results(generator: &mut Generator, name: &str) -> Plan {
    let variables: Vec<_> = NAMES.into_iter().zip(generator.some_types(2, 0)).collect();
    let (count, result) =
        (variables.len(), Type::Tuple(variables.iter().map(|(_, ty)| ty.clone()).collect()));
    let unpack: String = (0..count).map(|index| format!("let {} = t[{index}] in ", NAMES[index])).collect();
    let (again, step) = (generator.call_text(name, &["n - 1"]), holes('#', 1..count + 1).join(", "));
    let body = format!("if n < 1 then #0 else let t = {again} in {unpack}({step})");
    let plan = Plan::new(&[("n", Count)], result.clone(), body).hole(&result, &[]);
    variables.iter().fold(plan, |plan, (_, ty)| plan.hole(ty, &variables))
}

/// Its twin returns a tuple of tuples, none of which is ever needed whole.
fn nested_results(generator: &mut Generator, name: &str) -> Plan {
    let (ty, rows, columns) = (generator.any_type(0), 2 + generator.below(4), 2 + generator.below(4));
    let tuple = |parts: &[String]| format!("({})", parts.join(", "));
    let grid = |cells: &[String]| tuple(&Vec::from_iter(cells.chunks(columns).map(tuple)));
    let cells =
        Vec::from_iter((0..rows * columns).map(|at| format!("t[{}][{}]", at / columns, at % columns)));
    let first = grid(&vec!["a".into(); cells.len()]);
    let shifted = grid(&[&cells[1..], &["#0".into()]].concat());
    let [whole, again] = ["n", "n - 1"].map(|n| generator.call_text(&format!("{name}_twin"), &[n, "a"]));
    let twin = Some(format!("if n < 1 then {first} else let t = {again} in let x = t[0][0] in {shifted}"));
    let result = Type::Tuple(vec![ty.clone(); cells.len()]);
    let plan = Plan::new(
        &[("n", Count), ("a", ty.clone())],
        result,
        format!("let t = {whole} in {}", tuple(&cells)),
    );
    Plan { twin, ..plan }.hole(&ty, &[("x", ty.clone())])
}

/// Map, filter, fold and iterate.
fn higher_order(generator: &mut Generator, name: &str) -> Plan {
    let ty = generator.any_type(1);
    let over_list = |function: Type, step: String| {
        Plan::new(&[("g", function), ("xs", List)], List, format!("if isbool(xs) then false else {step}"))
    };
    let rest = format!("{name} g (xs[1])");
    match generator.below(4) {
        0 => over_list(Type::function(&[Int], Int), format!("(g (xs[0]), {rest})")),
        1 => {
            over_list(Type::function(&[Int], Bool), format!("if g (xs[0]) then (xs[0], {rest}) else {rest}"))
        }
        2 => {
            let params =
                [("g", Type::function(&[ty.clone(), Int], ty.clone())), ("a", ty.clone()), ("xs", List)];
            Plan::new(&params, ty, format!("if isbool(xs) then a else {name} g (g a (xs[0])) (xs[1])"))
        }
        _ => {
            let step = Type::Function(ty.clone().into(), ty.clone().into());
            let params = [("g", step), ("n", Count), ("a", ty.clone())];
            Plan::new(&params, ty, format!("if n < 1 then a else {name} g (n - 1) (g a)"))
        }
    }
}

fn continuation_passing(generator: &mut Generator, name: &str) -> Plan {
    let (passed, answer) = (generator.any_type(1), generator.any_type(0));
    let params = [("n", Count), ("k", Type::Function(passed.clone().into(), answer.clone().into()))];
    let body = format!("if n < 1 then k $0 else {name} (n - 1) (fun a -> k $1)");
    Plan::new(&params, answer, body).hole(&passed, &[]).hole(&passed, &[("a", passed.clone())])
}
