//! Generates an expression of a wanted type, from the variables in scope.

use super::Feature::{Closures, Faults, Input, Mutation, Processes};
use super::types::Type::{self, Any, Bool, Count, Int, List, Tree};
use super::{Dice, FIELDS, Fragment, Generator, NAMES, Row, holes, typed};

/// Given the type and the depth left for its parts. `None` if it does not apply here.
type Form = fn(&mut Generator, &Type, usize) -> Option<Fragment>;

const FORMS: &[Row<Form>] = &[
    (60, None, |generator, ty, depth| Some(generator.construct(ty, depth))),
    (50, None, |generator, ty, depth| generator.use_variable(ty, depth)),
    (20, None, call),
    (16, None, binding),
    (14, None, conditional),
    (3, None, lookup),
    (8, None, take_apart),
    (6, None, inspect),
    (5, None, |generator, ty, depth| Some(Fragment::new("print(#0)", [generator.expr(ty, depth)]))),
    (2, None, pressure),
    (10, Some(Closures), application),
    (12, Some(Mutation), mutation),
    (4, Some(Mutation), aliasing),
    (12, Some(Input), input),
    (10, Some(Processes), process),
    (2, Some(Faults), fault),
];

impl Generator<'_> {
    pub(super) fn expr(&mut self, ty: &Type, depth: usize) -> Fragment {
        let attempt = match depth.checked_sub(1) {
            Some(depth) => self.choose(FORMS)(self, ty, depth),
            None if self.chance(75) => self.plain_variable(ty),
            None => None,
        };
        typed(attempt.unwrap_or_else(|| self.construct(ty, depth.saturating_sub(1))), ty)
    }

    pub(super) fn exprs(&mut self, types: &[Type], depth: usize) -> Vec<Fragment> {
        let depth = if types.len() > 4 { depth.min(1) } else { depth };
        types.iter().map(|ty| self.expr(ty, depth)).collect()
    }

    fn fill(&mut self, template: impl Into<String>, types: &[Type], depth: usize) -> Fragment {
        Fragment::new(template, self.exprs(types, depth))
    }

    /// An operation that makes a `ty`.
    fn construct(&mut self, ty: &Type, depth: usize) -> Fragment {
        match ty {
            Int => self.integer(depth),
            Bool => self.boolean(depth),
            Count if self.chance(50) => self.fill("$0 % 7 + 4", &[Int], depth),
            Count => Fragment::new(self.below(12).to_string(), []),
            List if depth == 0 && self.chance(30) => Fragment::new("false", []),
            List if depth == 0 => self.fill("(#0, (#1, (#2, false)))", &[Int, Int, Int], 0),
            List => self.fill("(#0, #1)", &[Int, List], depth),
            Tree => match self.below(if depth == 0 { 2 } else { 5 }) {
                0 => self.fill("(0, #0)", &[Int], depth),
                1 => self.fill("(1, (3, (0, #0)), (2, (0, 5), (0, #1)))", &[Int, Int], depth),
                2 => self.fill("(3, #0)", &[Tree], depth),
                choice => self.fill(format!("({}, #0, #1)", choice - 2), &[Tree, Tree], depth),
            },
            Any => {
                let ty = self.any_type(depth.min(1));
                self.expr(&ty, depth)
            }
            Type::Tuple(types) => {
                self.fill(format!("({})", holes('#', 0..types.len()).join(", ")), types, depth)
            }
            Type::Record(field, value) => {
                let mut fields: Vec<_> =
                    FIELDS.into_iter().filter(|name| name != field && self.chance(35)).collect();
                fields.insert(self.below(fields.len() + 1), field);
                let types = Vec::from_iter(
                    fields.iter().map(|name| if name == field { *value.clone() } else { Any }),
                );
                let entries =
                    Vec::from_iter(fields.iter().zip(0..).map(|(name, hole)| format!("{name}: #{hole}")));
                self.fill(format!("{{{}}}", entries.join(", ")), &types, depth)
            }
            Type::Function(..) => self.lambda(ty, depth),
        }
    }

    fn integer(&mut self, depth: usize) -> Fragment {
        match self.below(12) {
            _ if depth == 0 && self.chance(70) => Fragment::new(self.number().to_string(), []),
            0 => {
                let template = self.pick(&["-$0", "after(#0)", "before(#0)"]);
                self.fill(template, &[Int], depth)
            }
            1 | 4 => {
                let divisor = Some(self.number()).filter(|&number| number != 0).unwrap_or(1000003);
                let operator = self.pick(&["/", "%"]);
                self.fill(format!("$0 {operator} {divisor}"), &[Int], depth)
            }
            2 => {
                let operator = self.pick(&["/", "%"]);
                self.fill(
                    format!("$0 {operator} (let e = #1 in if e = 0 then -1 else e)"),
                    &[Int, Int],
                    depth,
                )
            }
            _ => {
                let operator = self.pick(&["+", "+", "-", "*"]);
                self.fill(format!("$0 {operator} $1"), &[Int, Int], depth)
            }
        }
    }

    fn boolean(&mut self, depth: usize) -> Fragment {
        let (template, types) = match self.below(10) {
            0 => (self.pick(&["true", "false"]), vec![]),
            1 | 2 if depth > 0 => (self.pick(&["$0 && $1", "$0 || $1"]), vec![Bool, Bool]),
            3 => (self.pick(&["isint(#0)", "isbool(#0)", "istuple(#0)"]), vec![Any]),
            4 => {
                let ty = Some(self.any_type(1)).filter(Type::is_comparable).unwrap_or(Int);
                ("$0 = $1", vec![ty.clone(), self.pick(&[ty, Any])])
            }
            _ => (self.pick(&["$0 < $1", "$0 > $1", "$0 = $1", "$0 % 2 = $1 % 2"]), vec![Int, Int]),
        };
        self.fill(template, &types, depth)
    }

    /// Takes only some of its type's arguments before it runs, so callers apply it to too few and too many.
    fn lambda(&mut self, mut ty: &Type, depth: usize) -> Fragment {
        let mut params = Vec::new();
        while let Type::Function(param, result) = ty
            && (params.is_empty() || self.chance(65))
        {
            params.push((self.pick(&NAMES), *param.clone()));
            ty = result;
        }
        let may_fork = std::mem::replace(&mut self.may_fork, false);
        let body = self.with(&params, |this| this.expr(ty, depth + usize::from(matches!(ty, Int | Bool))));
        self.may_fork = may_fork;
        let names = Vec::from_iter(params.iter().map(|&(name, _)| name));
        Fragment::new(format!("fun {} -> #0", names.join(" ")), [body])
    }

    /// A variable that is not shadowed and whose type `suits`, more often an inner one.
    fn variable(&mut self, suits: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let is_visible =
            |index: usize| self.scope[index + 1..].iter().all(|(name, _)| *name != self.scope[index].0);
        let found = Vec::from_iter(
            (0..self.scope.len()).filter(|&index| suits(&self.scope[index].1) && is_visible(index)),
        );
        let index = (!found.is_empty()).then(|| self.pick(&found).max(self.pick(&found)))?;
        Some(self.scope[index].clone())
    }

    fn plain_variable(&mut self, ty: &Type) -> Option<Fragment> {
        self.variable(|found| found.fits(ty)).map(|(name, _)| Fragment::new(name, []))
    }

    fn use_variable(&mut self, ty: &Type, depth: usize) -> Option<Fragment> {
        let (name, found) = self.variable(|found| found.leads_to(ty))?;
        Some(self.extract(Fragment::new(name, []), &found, ty, depth))
    }

    /// Indexes, selects and applies `whole`, which is a `found`, until it is a `wanted`.
    fn extract(&mut self, whole: Fragment, found: &Type, wanted: &Type, depth: usize) -> Fragment {
        let whole = typed(whole, found);
        let (part, ty) = match found {
            _ if found.fits(wanted) => return whole,
            Type::Tuple(types) => {
                let index = self
                    .pick(&Vec::from_iter((0..types.len()).filter(|&index| types[index].leads_to(wanted))));
                (Fragment::new(format!("$0[{index}]"), [whole]), &types[index])
            }
            Type::Record(field, value) => (Fragment::new(format!("$0.{field}"), [whole]), &**value),
            Type::Function(param, result) => {
                (Fragment::new("$0 $1", [whole, self.expr(param, depth)]), &**result)
            }
            _ => unreachable!("{found:?} does not lead to {wanted:?}"),
        };
        self.extract(part, ty, wanted, depth)
    }
}

fn call(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let is_shadowed = |name: &str| generator.scope.iter().filter(|(other, _)| other == name).count() > 1;
    let defs = generator.defs.iter().filter(|def| def.result.leads_to(ty) && !is_shadowed(&def.name));
    let defs: Vec<_> = defs.cloned().collect();
    let def = (!defs.is_empty()).then(|| generator.pick(&defs))?;
    let call = generator.call_def(&def, depth);
    Some(generator.extract(call, &def.result, ty, depth))
}

fn binding(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let (name, bound) = (generator.pick(&NAMES), generator.any_type(2));
    let value = generator.expr(&bound, depth);
    let body = generator.with(&[(name, bound)], |this| this.expr(ty, depth));
    Some(Fragment::new(format!("let {name} = #0 in #1"), [value, body]))
}

/// A chain of tests of one value against nearby numbers, with gaps and repeats. The value may be no integer.
fn lookup(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let (key, key_type) = generator.pick(&[("$0 % 9", Int), ("$0 % 9", Int), ("#0", Any)]);
    let (count, lowest) = (4 + generator.below(5), generator.below(6) as i64 - 4);
    let mut chain = String::new();
    for case in 1..=count {
        let number = lowest + if generator.chance(85) { case } else { generator.below(16) } as i64;
        chain += &format!("if key = {number} then #{case} else ");
    }
    let mut parts = vec![generator.expr(&key_type, depth)];
    parts.extend((0..=count).map(|_| generator.expr(ty, depth.min(1))));
    Some(Fragment::new(format!("let key = {key} in {chain}#{}", count + 1), parts))
}

fn conditional(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    Some(generator.fill("if #0 then #1 else #2", &[Bool, ty.clone(), ty.clone()], depth))
}

/// Builds an object only to read one part, perhaps at a computed index.
fn take_apart(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let (other, field) = (generator.any_type(0), generator.pick(&FIELDS));
    let (template, types) = match generator.below(4) {
        0 => ("$0[0]".into(), vec![Type::Tuple(vec![ty.clone(), other])]),
        1 => ("$0[2]".into(), vec![Type::Tuple(vec![other, Int, ty.clone()])]),
        2 => ("$0[$1 % 2 + 1]".into(), vec![Type::Tuple(vec![ty.clone(); 3]), Int]),
        _ => (format!("$0.{field}"), vec![Type::Record(field, ty.clone().into())]),
    };
    Some(generator.fill(template, &types, depth))
}

/// Uses a value in a way that only a test makes safe.
fn inspect(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let (tested, test, part, found) = generator.pick(&[
        (Any, "isint(e)", "e", Int),
        (Any, "isbool(e)", "e", Bool),
        (Any, "istuple(e)", "e[1]", Any),
        (List, "istuple(e)", "e[0]", Int),
        (List, "istuple(e)", "e[1]", List),
        (Tree, "e[0] = 0", "e[1]", Int),
        (Tree, "e[0] = 1", "e[2]", Tree),
    ]);
    let value = generator.expr(&tested, depth);
    let then = generator.with(&[("x", found)], |this| this.expr(ty, depth));
    let template = format!("let e = #0 in if {test} then let x = {part} in #1 else #2");
    Some(Fragment::new(template, [value, then, generator.expr(ty, depth)]))
}

/// Keeps more values live than there are registers, across whatever the last part does.
fn pressure(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let mut types: Vec<_> =
        (0..8 + generator.below(14)).map(|_| generator.pick(&[Int, Int, Int, List])).collect();
    let lets: String = (0..types.len()).map(|index| format!("let w{index} = #{index} in ")).collect();
    let uses: String = (0..types.len()).rev().map(|index| format!(", w{index}")).collect();
    let template = format!("{lets}print((#{}{uses}))[0]", types.len());
    types.push(ty.clone());
    Some(generator.fill(template, &types, depth))
}

fn application(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let params = if generator.chance(8) { vec![Int; 12] } else { generator.some_types(1, 1) };
    let types = [vec![Type::function(&params, ty.clone())], params].concat();
    Some(generator.fill(holes('$', 0..types.len()).join(" "), &types, depth))
}

/// Stores into an object that a variable holds, and goes on.
fn mutation(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let (name, found) =
        generator.variable(|found| matches!(found, Type::Tuple(_) | Type::Record(..) | List))?;
    let (store, stored) = match found {
        Type::Tuple(types) => {
            let index = generator.below(types.len());
            (format!("{name}[{index}] := #0"), types[index].clone())
        }
        Type::Record(field, value) => (format!("{name}.{field} := #0"), *value),
        _ => (format!("if isbool({name}) then 0 else {name}[0] := #0"), Int),
    };
    Some(generator.fill(format!("let _ = {store} in #1"), &[stored, ty.clone()], depth))
}

/// Reads a place before and after a store through what may be another name for it.
fn aliasing(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let (object, place) = generator
        .pick(&[(Type::Tuple(vec![ty.clone(), Int]), "[0]"), (Type::Record("p", ty.clone().into()), ".p")]);
    let template = format!(
        "let e = #0 in let o = if #1 then e else #2 in print((e{place}, o{place} := #3, e{place}, e = o))[2]"
    );
    Some(generator.fill(template, &[object.clone(), Bool, object, ty.clone()], depth))
}

fn input(generator: &mut Generator, ty: &Type, _: usize) -> Option<Fragment> {
    let (template, types): (_, &[_]) = match ty {
        Int => ("let e = input() in if isint(e) then e else #0", &[Int]),
        Bool => ("isint(input())", &[]),
        Any => ("input()", &[]),
        _ => return None,
    };
    Some(generator.fill(template, types, 0))
}

/// Whenever a process might print or fail, the others are waiting for it.
fn process(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    if !generator.may_fork || !generator.has(Closures) || !matches!(ty, Int | Bool) {
        return None;
    }
    let template = generator.pick(&[
        "receive(parallel(fun up -> send(up, #0)))",
        "let down = parallel(fun up -> let _ = receive(up) in send(up, #0)) in \
         let _ = send(down, sleep(0)) in receive(down)",
        "let e = #0 in let echo = fun m up -> send(up, m) in \
         let jobs = (parallel(echo 7), parallel(echo e)) in print((receive(jobs[1]), receive(jobs[0])))[0]",
    ]);
    Some(generator.fill(template, std::slice::from_ref(ty), depth))
}

/// An operation on a value that is likely to be of the wrong kind, or out of range.
fn fault(generator: &mut Generator, ty: &Type, depth: usize) -> Option<Fragment> {
    let mut templates = vec![
        "$0 + print(#1)",
        "$1 < $0",
        "-$0",
        "if #0 then 1 else #1",
        "$0 && isint(#1)",
        "$0[$1]",
        "(1, 2, 3)[#0]",
        "(#0, 2)[#1]",
        "$0.q",
        "$1 / ($1 % 2)",
        "$1 % 0",
        "receive(#0)",
        "send(#0, print(#1))",
        "sleep(isint(#0))",
    ];
    if generator.has(Mutation) {
        templates.extend(["(#0, 2)[#1] := print(3)", "{p: #1}.q := #0"]);
    }
    if generator.has(Closures) {
        templates.extend(["$1 (print(#0))", "(fun e -> $1) 1 $0", "parallel(#1)"]);
        if generator.may_fork && generator.has(Processes) {
            templates.extend(["receive(parallel(fun up -> 0))", "send(parallel(fun up -> 0), (#0, #1))"]);
        }
    }
    let template = format!("let _ = {} in #2", generator.pick(&templates));
    Some(generator.fill(template, &[Any, Int, ty.clone()], depth))
}
