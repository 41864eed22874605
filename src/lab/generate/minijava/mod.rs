//! Generates MiniJava+ programs for differential testing. They are legal Java, with no dead code, and print
//! what they compute. This file makes the classes and methods; `stmts`, `loops`, `kernels` and `exprs` fill them in.
//!
//! A method calls only those that were made before it, or itself with a smaller count. Every class
//! descends from the main one, so that all of them can call its static methods.

mod exprs;
mod kernels;
mod loops;
mod stmts;
mod types;

use proptest::strategy::{NewTree, Strategy};
use proptest::test_runner::TestRunner;

use super::{Dice, first_usable, holes};
use crate::driver::Language;
use crate::lab::reduce::Reducer;
use crate::lab::sample::{Fragment, Sample};
use loops::Cursor;
use types::Type;

/// No array is made shorter than this, except as a fault.
const SHORTEST_ARRAY: usize = 3;
/// Few, so that fields often hide each other.
const FIELDS: [&str; 5] = ["p", "q", "r", "s", "t"];

const HELPERS: [&str; 9] = [
    "public static int wrap(int n, int bound) {
         n = n - n / bound * bound;
         if (n < 0) return n + bound; else return n;
     }",
    "public static int[] ints(int n, int seed) {
         int[] a = new int[n];
         while (n > 0) { n = n - 1; a[n] = seed - n * n; }
         return a;
     }",
    "public static int least(int a, int b) { if (a < b) return a; else return b; }",
    "public static int[] either(int n, int[] a, int[] b) { if (n / 2 * 2 == n) return a; else return b; }",
    "public static int[][] rows(int[] a, int[] b, int[] c) {
         int[][] m = new int[3][0];
         m[0] = a; m[1] = b; m[2] = c;
         return m;
     }",
    "public static C0[] objects(int n, C0 first, C0 other) {
         C0[] a = new C0[n];
         while (n > 1) { n = n - 1; a[n] = other; }
         a[0] = first;
         return a;
     }",
    "public static C0[][] grid(int n, C0 first, C0 other) {
         C0[][] a = new C0[n][0];
         while (n > 0) { n = n - 1; a[n] = objects(3, first, other); }
         return a;
     }",
    "public static int sum(int[] a) {
         int i = 0, total = 0;
         while (i < a.length) { total = total * 31 + a[i]; i = i + 1; }
         return total;
     }",
    "public static int count(boolean[] a) {
         int i = 0, total = 0;
         while (i < a.length) { if (a[i]) total = total * 2 + 1; else total = total * 2; i = i + 1; }
         return total;
     }",
];

/// The only way to a null array is a field that was never assigned.
const BLANK: &str = "class Blank { int[] unset; public int[] unset() { return unset; } }";

/// The proptest strategy.
#[derive(Clone, Debug, Default)]
pub struct JavaPrograms;

impl Strategy for JavaPrograms {
    type Tree = Reducer;
    type Value = Sample;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        first_usable::<Self>(runner, |runner| Generator::new(runner).sample())
    }
}

struct Generator<'a> {
    runner: &'a mut TestRunner,
    /// How likely each place that could be made to fail is to be, in percent.
    fault_rate: usize,
    classes: Vec<Class>,
    statics: Vec<Variable>,
    methods: Vec<Method>,
    /// The class of `this`, and the result of the method being made.
    this: Option<usize>,
    result: Option<Type>,
    scope: Vec<Variable>,
    cursors: Vec<Cursor>,
    names_made: usize,
}

struct Class {
    superclass: Option<usize>,
    fields: Vec<Variable>,
    members: Vec<Fragment>,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    /// A loop's counter is not, so that the loop ends.
    is_assignable: bool,
}

#[derive(Clone)]
struct Method {
    name: String,
    /// `None` for a static one.
    class: Option<usize>,
    params: Vec<Type>,
    result: Type,
}

impl Dice for Generator<'_> {
    fn runner(&mut self) -> &mut TestRunner {
        self.runner
    }
}

impl Generator<'_> {
    fn new(runner: &mut TestRunner) -> Generator<'_> {
        Generator {
            runner,
            fault_rate: 0,
            classes: Vec::new(),
            statics: Vec::new(),
            methods: Vec::new(),
            this: None,
            result: None,
            scope: Vec::new(),
            cursors: Vec::new(),
            names_made: 0,
        }
    }

    fn sample(mut self) -> Sample {
        (0..=self.below(4)).for_each(|class| self.class(class));
        let mut members: Vec<Fragment> = (0..self.below(4)).map(|_| self.static_field()).collect();
        self.fault_rate = self.pick(&[0, 0, 2, 6]);
        members.extend(HELPERS.map(|helper| Fragment::new(helper, [])));
        for _ in 0..=self.below(5) {
            members.extend(self.method_and_overrides());
        }
        members.push(self.main());

        let mut items = vec![braced("class Main", members), Fragment::new(BLANK, [])];
        for (number, class) in std::mem::take(&mut self.classes).into_iter().enumerate() {
            let superclass = class.superclass.map_or("Main".into(), |it| Type::Class(it).to_string());
            items.push(braced(&format!("class C{number} extends {superclass}"), class.members));
        }
        let input = (0..SHORTEST_ARRAY).map(|_| self.number().to_string()).collect();
        Sample { language: Language::MiniJava, items, input }
    }

    /// Makes a class's fields, and the method `initN` that gives each of them a value.
    fn class(&mut self, number: usize) {
        let superclass = (number > 0 && self.chance(85)).then(|| self.below(number));
        let (mut fields, mut members) = (Vec::new(), Vec::new());
        let mut body = Vec::from_iter(superclass.map(|it| statement(format!("init{it}();"), [])));
        for name in FIELDS {
            if self.chance(40) {
                let (ty, value) = if self.chance(15) {
                    (Type::Class(number), Fragment::new("this", []))
                } else {
                    let ty = self.any_type();
                    (ty.clone(), self.expr(&ty, 0))
                };
                members.push(Fragment::new(format!("{ty} {name};"), []));
                body.push(statement(format!("{name} = #0;"), [value]));
                fields.push(Variable { name: name.into(), ty, is_assignable: true });
            }
        }
        body.push(Fragment::new("return this;", []));
        members.push(braced(&format!("public C{number} init{number}()"), body));
        self.classes.push(Class { superclass, fields, members });
    }

    fn static_field(&mut self) -> Fragment {
        self.scope = self.statics.clone();
        let ty = self.any_type();
        let value = self.expr(&ty, 1);
        let name = self.declare("g", &ty);
        self.statics = self.scope.clone();
        Fragment::new(format!("private static {ty} {name} = #0;"), [value])
    }

    /// Gives the method if it is static. Any other goes into its class.
    fn method_and_overrides(&mut self) -> Option<Fragment> {
        let class = self.chance(55).then(|| self.below(self.classes.len()) / 2);
        let param_count = self.pick(&[0, 1, 1, 2, 2, 3, 4, 11, 15]);
        let params = (0..param_count).map(|_| self.any_type()).collect();
        let method = Method { name: self.fresh_name("m"), class, params, result: self.any_type() };
        let static_method = class.is_none().then(|| self.method(&method, None));
        for other in 0..self.classes.len() {
            if class.is_some_and(|class| other == class || self.descends(other, class) && self.chance(60)) {
                let member = self.method(&method, Some(other));
                self.classes[other].members.push(member);
            }
        }
        self.methods.push(method);
        static_method
    }

    fn method(&mut self, method: &Method, class: Option<usize>) -> Fragment {
        let Method { name, params, result, .. } = method;
        self.enter(class, Some(result.clone()));
        let names: Vec<String> = params.iter().map(|ty| self.declare("a", ty)).collect();
        let mut body = Vec::new();
        if params.first() == Some(&Type::Int) && self.chance(35) {
            body.push(self.recursion(method, &names));
        }
        let length = self.pick(&[0, 1, 2, 2, 3, 4]);
        body.extend(self.stmts(length, 2));
        let value = if *result == Type::Int { self.digest() } else { self.expr(result, 2) };
        body.push(Fragment::new("return #0;", [value]));
        let params =
            Vec::from_iter(params.iter().zip(names).map(|(ty, name)| format!("{ty} {name}"))).join(", ");
        braced(
            &format!("public {}{result} {name}({params})", if class.is_none() { "static " } else { "" }),
            body,
        )
    }

    /// A call of the method itself, on a smaller first argument.
    fn recursion(&mut self, method: &Method, params: &[String]) -> Fragment {
        let (count, args) = (&params[0], self.exprs(&method.params[1..], 1));
        let operands = [vec![format!("{count} - 1")], holes('#', 0..args.len())].concat().join(", ");
        let call = format!("{}({operands})", method.name);
        let action = match method.result {
            Type::Int => self.pick(&["return @;", "return @ + #;", "return # * @;", "# = @ - @;"]),
            _ => self.pick(&["return @;", "@;"]),
        };
        let action = action.replace('#', count).replace('@', &call);
        statement(format!("if ({count} > 0 && {count} < 6) {action} else {{}}"), args)
    }

    /// Starts from numbers that no optimiser can know, calls each method, and ends by showing every variable.
    /// It prints from the start, so that a program that fails early still tests something.
    fn main(&mut self) -> Fragment {
        self.enter(None, None);
        let mut body = Vec::new();
        for position in 0..SHORTEST_ARRAY {
            let name = self.declare("v", &Type::Int);
            body.push(statement(format!("int {name} = Integer.parseInt(args[{position}]);"), []));
            body.push(println(format!("{name} * {name} - {position}")));
        }
        for method in self.methods.clone() {
            let length = self.below(3);
            body.extend(self.stmts(length, 3));
            let call = self.call(&method, 2);
            body.push(self.local(&method.result, call));
            body.extend(self.scope.last().and_then(|result| result.ty.shown(&result.name)).map(println));
        }
        body.extend(self.stmts(2, 3));
        body.extend(self.scope.iter().filter_map(|variable| variable.ty.shown(&variable.name)).map(println));
        braced("public static void main(String[] args)", body)
    }

    /// Starts a method, with the fields that it can see in scope.
    fn enter(&mut self, class: Option<usize>, result: Option<Type>) {
        (self.this, self.result) = (class, result);
        self.scope = if class.is_none() { self.statics.clone() } else { Vec::new() };
        for ancestor in std::iter::successors(class, |&class| self.classes[class].superclass) {
            for field in &self.classes[ancestor].fields {
                if self.scope.iter().all(|nearer| nearer.name != field.name) {
                    self.scope.push(field.clone());
                }
            }
        }
    }

    fn descends(&self, class: usize, ancestor: usize) -> bool {
        class == ancestor
            || self.classes[class].superclass.is_some_and(|parent| self.descends(parent, ancestor))
    }

    fn fits(&self, given: &Type, wanted: &Type) -> bool {
        match (given, wanted) {
            (Type::Class(given), Type::Class(wanted)) => self.descends(*given, *wanted),
            _ => given == wanted,
        }
    }

    fn any_type(&mut self) -> Type {
        match self.below(if self.classes.is_empty() { 19 } else { 24 }) {
            0..=8 => Type::Int,
            9..=10 => Type::Boolean,
            11 => Type::String,
            12..=15 => Type::Int.array(),
            16 => Type::Boolean.array(),
            17 => Type::Int.array().array(),
            18 => self.pick(&[Type::String.array(), Type::Boolean.array().array()]),
            19 => {
                self.pick(&[Type::Class(0).array(), Type::Class(0).array(), Type::Class(0).array().array()])
            }
            _ => Type::Class(self.below(self.classes.len())),
        }
    }

    fn fresh_name(&mut self, prefix: &str) -> String {
        self.names_made += 1;
        format!("{prefix}{}", self.names_made)
    }

    /// Puts a new variable in scope.
    fn declare(&mut self, prefix: &str, ty: &Type) -> String {
        let name = self.fresh_name(prefix);
        self.scope.push(Variable { name: name.clone(), ty: ty.clone(), is_assignable: true });
        name
    }

    /// Whether to do here what may well fail.
    fn slips(&mut self) -> bool {
        self.chance(self.fault_rate)
    }
}

/// The simplest statement is a blank, so that the reducer may also put one of its parts in its place.
fn statement(template: impl Into<String>, parts: impl Into<Vec<Fragment>>) -> Fragment {
    Fragment { simplest: " ".into(), ..Fragment::new(template, parts) }
}

fn println(value: String) -> Fragment {
    statement(format!("System.out.println({value});"), [])
}

fn braced(heading: &str, lines: Vec<Fragment>) -> Fragment {
    Fragment::new(format!("{heading} {{\n{}\n}}", holes('#', 0..lines.len()).join("\n")), lines)
}
