//! The forms that aimed programs are made of, by the part of a compiler that they test.
//!
//! In a form's text:
//!
//! - `{int}`, `{bool}` and `{value}` are holes for an expression: an integer, a boolean, or anything that may be
//!   printed. `{quiet}` is an integer that neither prints, calls nor allocates. Names after the kind, as in
//!   `{int x y}`, are integer variables that the hole may use.
//! - `{digit}`, `{wide}` and `{truth}` are literals. `{rounds}` is a depth at which a churn fills a heap.
//! - A word of one letter is a variable, and gets a fresh name: only a form's own text ever shadows.
//! - `@0` is the form's first `def`, and `@0(a; b)` a call of it, in whichever syntax the level has.
//!
//! No form fails, and whatever fills its holes, it makes the same number of calls.

use Kind::{Bool, Int, Statement, Value};

use crate::front::bird::level::Feature::{
    self, Booleans, Closures, Fun, Functions, Gc, Mutation, Parenthesised, Print, Processes, TailCalls,
    Tuples,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Small enough that no sum or product of them overflows.
    Int,
    Bool,
    /// An integer, a boolean or a tuple of values.
    Value,
    /// A value that is computed only at the top of a program, since it is large, slow, or forks.
    Statement,
}

pub struct Topic {
    pub needs: &'static [Feature],
    pub forms: &'static [Form],
}

#[derive(Clone, Copy)]
pub struct Form {
    pub kind: Kind,
    pub text: &'static str,
    /// The parameters and the body of each.
    pub defs: &'static [(&'static str, &'static str)],
    /// Beyond what its topic needs.
    pub needs: &'static [Feature],
    /// About how much of a course's heap it keeps, where each argument makes a closure of 4 words and those
    /// so far, and a tuple has 2 besides its elements.
    pub words: usize,
    /// Then it is used only when its turn comes.
    pub is_slow: bool,
}

const fn form(kind: Kind, words: usize, text: &'static str) -> Form {
    Form { kind, text, defs: &[], needs: &[], words, is_slow: false }
}

impl Form {
    const fn slow(self) -> Form {
        Form { is_slow: true, ..self }
    }

    const fn defs(self, defs: &'static [(&'static str, &'static str)]) -> Form {
        Form { defs, ..self }
    }

    const fn needs(self, needs: &'static [Feature]) -> Form {
        Form { needs, ..self }
    }
}

const fn topic(needs: &'static [Feature], forms: &'static [Form]) -> Topic {
    Topic { needs, forms }
}

/// Makes a tree of calls whose leaves each make a tuple, and drop it.
const CHURN: (&str, &str) = ("n", "if n < 1 then (n, 1, 2, 3, 4, 5)[1] else @0(n - 1) + @0(n - 1)");

#[rustfmt::skip]
pub const TOPICS: &[Topic] = &[
    // Arithmetic.
    topic(&[], &[
        form(Int, 0, "{int} + {int}"),
        form(Int, 0, "{int} - {int}"),
        form(Int, 0, "{int} * {digit}"),
        form(Int, 0, "(0 - {digit}) * {int}"),
        form(Int, 0, "after({int})"),
        form(Int, 0, "before({int})"),
        form(Int, 0, "{int} - {digit} - {digit} * {digit} + {int}"),
    ]),
    // `let`.
    topic(&[], &[
        form(Int, 0, "let x = {int} in {int x}"),
        form(Int, 0, "let x = {int} in let y = {int x} in x - {int x y} - y"),
        form(Int, 0, "let x = (let y = {int} in y + {int y}) in {int x} - x"),
    ]),
    // `if`.
    topic(&[Booleans], &[
        form(Int, 0, "if {bool} then {int} else {int}"),
        form(Bool, 0, "if {bool} then {bool} else {bool}"),
        form(Int, 0, "if false then {int} else (if {bool} then {int} else (if {bool} then {int} else {int}))"),
        form(Int, 0, "let x = {int} in (if {bool x} then {int x} else {int x}) - x"),
    ]),
    // Comparisons.
    topic(&[Booleans], &[
        form(Bool, 0, "{int} < {int}"),
        form(Bool, 0, "{int} > {int}"),
        form(Bool, 0, "{int} = {int}"),
        form(Bool, 0, "let x = {int} in x < x"),
        form(Bool, 0, "let x = {int} in x > x"),
        form(Bool, 0, "let x = {int} in x = x"),
    ]),
    // `&&` and `||`.
    topic(&[Booleans], &[
        form(Bool, 0, "{bool} && {bool}"),
        form(Bool, 0, "{bool} || {bool}"),
    ]),
    // `isint` and `isbool`.
    topic(&[Booleans], &[
        form(Bool, 0, "isint({value})"),
        form(Bool, 0, "isbool({value})"),
    ]),
    // `print`.
    topic(&[Print], &[
        form(Int, 0, "print({int})"),
        form(Bool, 0, "print({bool})"),
        form(Int, 0, "let x = {int} in let u = print({value x}) in x"),
    ]),
    // Tuples.
    topic(&[Tuples], &[
        form(Value, 4, "({value}, {value})"),
        form(Value, 9, "({value}, ({value}, {value}), {value})"),
        form(Int, 5, "let t = ({int}, {value}, {int}) in t[0] - t[2]"),
        form(Int, 4, "({int}, {int})[if {bool} then 0 else 1]"),
        form(Int, 8, "let t = ({value}, ({value}, {int})) in (t[1])[1]"),
        form(Value, 8, "let t = ({int}, {bool}) in (t, t)"),
        form(Bool, 0, "istuple({value})"),
    ]),
    // Calls.
    topic(&[Functions], &[
        form(Int, 5, "@0({int})").defs(&[("a", "{int a}")]),
        form(Bool, 5, "@0({bool})").defs(&[("p", "if p then {bool} else {bool}")]),
        form(Int, 11, "@0({int}; {int})").defs(&[("a b", "a - {int a b} - b * 2")]),
        form(Int, 10, "let x = {int} in @0(x) - @0(x + 1) + x").defs(&[("a", "let y = a * 3 in y - {quiet a y}")]),
        form(Int, 16, "@1({int})").defs(&[("a b", "a - b"), ("a", "@0({int a}; a) + a")]),
        form(Int, 0, "@0() + {int}").defs(&[("", "{int}")]).needs(&[Parenthesised]),
        form(Statement, 68, "@0(1; 2; 3; 4; 5; 6; 7; {quiet})")
            .defs(&[("a b c d e g h i", "a + 3 * (b + 3 * (c + 3 * (d + 3 * (e + 3 * (g + 3 * (h + 3 * i))))))")]),
    ]),
    // Branches inside a function.
    topic(&[Functions, Booleans, Print], &[
        form(Int, 11, "@0({bool}; {int})").defs(&[("p a", "if p then a + {int a} else {int a} * 2")]),
        form(Int, 10, "@0(true) - @0(false)").defs(&[("p", "if p then print({quiet}) else after(print({quiet}))")]),
        form(Bool, 11, "@0({int}; {int})").defs(&[("a b", "if a < b then print(a = b) else (a > b) && {bool a b}")]),
        form(Int, 5, "@0({int})").defs(&[("a", "if {bool a} then (let x = print(a) in {int x}) else {int a}")]),
    ]),
    // Recursion.
    topic(&[Functions, Booleans], &[
        form(Int, 25, "@0(4)").defs(&[("n", "if n < 1 then {quiet} else @0(n - 1) * 2 + {quiet n}")]),
        form(Bool, 20, "@0(3)").defs(&[("n", "if n = 0 then true else @1(n - 1)"), ("n", "if n = 0 then false else @0(n - 1)")]),
        form(Value, 32, "@0(3)").defs(&[("n", "if n = 0 then false else ({quiet n}, @0(n - 1))")]).needs(&[Tuples]),
    ]),
    // Calls in tail position.
    topic(&[Functions, Booleans], &[
        form(Int, 23, "@1({int})").defs(&[("a b c", "a - b * 2 + c * 5"), ("a", "@0({int a}; a + 1; a)")]),
        form(Int, 23, "@1({int}; {int}; {int})").defs(&[("a", "a * 2"), ("a b c", "@0(a - b + c * 3)")]),
        form(Int, 22, "@1({int}; {int})").defs(&[("a b", "a - b * 2"), ("a b", "if {bool a} then @0(b; a) else @0(b + 1; a)")]),
        form(Int, 37, "@1({int}; 7) + 1").defs(&[("a b c d", "a - b + c * 3 - d * 5"), ("a b", "let x = a + b in @0(b; x; a; 2)")]),
        form(Int, 54, "@0(2; {int}; 9)").defs(&[("n a b", "if n = 0 then a - b * 2 else @0(n - 1; b; a + n)")]),
    ]),
    // Functions as values.
    topic(&[Closures], &[
        form(Int, 21, "@1(@0; {int})").defs(&[("a", "a * 2 + {quiet a}"), ("k a", "k (k a)")]),
        form(Int, 5, "(if {bool} then @0 else @1) {int}").defs(&[("a", "a + 1"), ("a", "a * 3")]).needs(&[Booleans]),
        form(Int, 9, "let t = ({value}, @0) in (t[1]) {int}").defs(&[("a", "{int a}")]).needs(&[Tuples]),
        form(Int, 10, "@1({int}; {int})").defs(&[("a", "a * 2"), ("a", "let x = {int a} in @0")]),
        form(Bool, 0, "isint(@0) || isbool(@0)").defs(&[("a", "a")]).needs(&[Booleans]),
        form(Bool, 0, "istuple(@0)").defs(&[("a", "a")]).needs(&[Tuples]),
    ]),
    // Partial application.
    topic(&[Closures], &[
        form(Int, 17, "let k = @0({int}) in k {int} - k 3").defs(&[("a b", "a * 3 - b")]),
        form(Int, 25, "let k = @0({int}; 2) in k {int} - k 4 * 2").defs(&[("a b c", "a - b * 3 + c * 7")]),
        form(Int, 31, "let k = @0({int}) in let g = k 2 in let h = k 5 in g 1 - h 3 * 2").defs(&[("a b c", "a - b * 3 + c * 7")]),
        form(Int, 16, "@1({int}; {int})").defs(&[("a b", "a - b * 2"), ("a", "@0(a + 1)")]),
        form(Int, 22, "@1(@0({int}); {int})").defs(&[("a b", "a * 2 - b"), ("k a", "k a")]),
    ]),
    // `fun`.
    topic(&[Closures, Fun], &[
        form(Int, 12, "(fun a -> {int a}) {int}"),
        form(Int, 26, "let x = {int} in let y = {int} in let k = (fun a -> x - y * 2 + a * 5) in k 1 - k {int}"),
        form(Int, 26, "(fun a -> (fun b -> a * 3 - b + {quiet a b})) {int} {int}"),
        form(Int, 23, "@0({int}; {int})").defs(&[("a", "let x = a * 2 in (fun b -> x - b - a)")]),
        form(Int, 17, "let x = {int} in let k = (fun a -> a - x) in let x = 50 in k x"),
        form(Int, 12, "let x = {int} in (fun x -> x * 2) (x + 1) - x"),
        form(Int, 17, "(fun a -> @0(a) + 1) {int}").defs(&[("a", "a * 2")]),
    ]),
    // Mutation.
    topic(&[Tuples, Mutation], &[
        form(Value, 5, "let t = (1, 2, 3) in let u = (t[2] := {value}) in t"),
        form(Int, 4, "let t = ({int}, 2) in t[0] + (t[0] := {int}) * 2 - t[0]"),
        form(Value, 8, "let t = (1, 2) in let s = (t, t) in let u = ((s[0])[1] := {int}) in s"),
        form(Int, 9, "let t = (1, 2) in let u = @0(t) in t[1]").defs(&[("t", "t[1] := {int}")]).needs(&[Functions]),
    ]),
    // The order of evaluation.
    topic(&[Print], &[
        form(Int, 0, "print(2) - print(3) * print(4)"),
        form(Bool, 0, "print(2) > print(3)").needs(&[Booleans]),
        form(Value, 5, "(print(2), print(3), print(4))").needs(&[Tuples]),
        form(Int, 4, "(print((2, 3)))[print(1)]").needs(&[Tuples]),
        form(Int, 18, "@0(print(2); print(3); print(4))").defs(&[("a b c", "a - b + c")]).needs(&[Functions]),
    ]),
    // Both sides of `&&` and `||` are evaluated.
    topic(&[Print, Booleans], &[
        form(Bool, 0, "false && print({bool})"),
        form(Bool, 0, "true || print({bool})"),
    ]),
    // A name bound twice.
    topic(&[], &[
        form(Int, 0, "let x = {int} in (let x = 20 in x + {int x}) - x"),
        form(Int, 0, "(let x = {int} in x) - (let x = 20 in x)"),
        form(Int, 0, "let x = {int} in let y = (let x = 20 in x) in x - y"),
        form(Int, 0, "let x = {int} in (if {bool} then (let x = 20 in x) else (let x = 30 in x)) - x").needs(&[Booleans]),
        form(Int, 5, "@0({int})").defs(&[("a", "(let a = 20 in a) - a")]).needs(&[Functions]),
    ]),
    // A name rebound from itself.
    topic(&[], &[
        form(Int, 0, "let x = {int} in let x = x + 2 in x"),
        form(Int, 0, "let x = {int} in let x = 3 - x * 2 in let x = x * 3 + x in {int x} - x"),
        form(Int, 0, "let x = {int} in let x = (if x < 0 then 2 - x else x + 2) in x").needs(&[Booleans]),
        form(Int, 5, "@0({int})").defs(&[("a", "let a = a + 2 in a * 3")]).needs(&[Functions]),
        form(Value, 8, "let t = ({int}, 2) in let t = (t[1], t[0]) in t").needs(&[Tuples]),
    ]),
    // A variable named like a `def`.
    topic(&[Functions], &[
        form(Int, 5, "@1({int})").defs(&[("a", "a"), ("@0", "@0 + 2")]),
        form(Int, 5, "@0({int})").defs(&[("@0", "@0 * 2")]),
        form(Int, 5, "@0(2) + (let @0 = {int} in @0 + 3)").defs(&[("a", "a")]),
        form(Int, 16, "@2(@1; {int})").defs(&[("a", "a + 1"), ("a", "a + 20"), ("@0 a", "@0(a)")]).needs(&[Closures]),
    ]),
    // Wide constants.
    topic(&[], &[
        form(Statement, 0, "{wide}"),
        form(Statement, 0, "{digit} - {wide}"),
        form(Statement, 0, "let x = {wide} in before(x) + {digit}"),
        form(Statement, 0, "4611686018427387903 - {digit}").needs(&[Print]),
        form(Statement, 0, "(0 - {wide}) < {wide}").needs(&[Booleans]),
        form(Statement, 0, "4294967296 = 0").needs(&[Booleans]),
        form(Statement, 4, "({wide}, {wide})").needs(&[Tuples]),
        form(Statement, 5, "@0({wide})").defs(&[("a", "a - {wide}")]).needs(&[Functions]),
    ]),
    // Large products.
    topic(&[], &[
        form(Statement, 0, "100000 * 300000"),
        form(Statement, 0, "1000000000 * 1000000000 * 4").needs(&[Print]),
        form(Statement, 0, "(0 - 3) * (1000000000 * 1000000000)").needs(&[Print]),
        form(Statement, 0, "let x = 1000000000 * 1000000000 * 2 in (0 - x - x) < (x + x)").needs(&[Booleans]),
        // These wrap at 63 bits, which the first lab's untagged integers do not.
        form(Statement, 0, "let x = 2147483648 * 1073741824 in x + x + {digit}").needs(&[Print]),
        form(Statement, 0, "1000000007 * 1000000009 * 1000003").needs(&[Print]),
    ]),
    // Channels.
    topic(&[Closures, Processes], &[
        form(Statement, 5, "receive(parallel(@0))").defs(&[("c", "send(c, {quiet})")]),
        form(Statement, 5, "let c = parallel(@0) in let u = send(c, {quiet}) in receive(c) - u")
            .defs(&[("c", "send(c, receive(c) * 2)")]),
        form(Statement, 16, "let c = parallel(@0({quiet})) in let d = parallel(@0(30)) in receive(d) - receive(c) * 2")
            .defs(&[("a c", "send(c, a + 1)")]),
        form(Statement, 5, "let c = parallel(@0) in receive(c) - receive(c)").defs(&[("c", "send(c, send(c, 3) * 100000 * 100000)")]),
        form(Statement, 10, "receive(parallel(@1))").defs(&[("c", "send(c, 2)"), ("c", "send(c, receive(parallel(@0)) + 1)")]),
        form(Statement, 0, "sleep(0)"),
        form(Statement, 15, "let t = (2, 3) in receive(parallel(@0(t))) - t[0]")
            .defs(&[("t c", "send(c, (t[0] := 9))")]).needs(&[Tuples, Mutation]),
    ]),
    // Booleans through channels.
    topic(&[Closures, Processes, Booleans], &[
        form(Statement, 5, "receive(parallel(@0))").defs(&[("c", "send(c, {truth})")]),
        form(Statement, 5, "let c = parallel(@0) in let u = send(c, {truth}) in receive(c)")
            .defs(&[("c", "send(c, (if receive(c) then false else true))")]),
    ]),
    // Printing around a fork.
    topic(&[Closures, Processes, Print], &[
        form(Statement, 5, "let u = print(7) in receive(parallel(@0))").defs(&[("c", "send(c, 2)")]),
        form(Statement, 5, "let c = parallel(@0) in let u = send(c, print(7)) in receive(c)")
            .defs(&[("c", "send(c, print(receive(c) + 1))")]),
    ]),
    // Garbage collection.
    topic(&[Gc, Closures, Tuples, Booleans], &[
        form(Statement, 36, "let t = ({quiet}, ({truth}, 3)) in (t, @0({rounds}), t)").defs(&[CHURN]),
        form(Statement, 38, "let k = @1((2, {quiet})) in let u = @0({rounds}) in k u").defs(&[CHURN, ("t a", "(t, a)")]),
        form(Statement, 45, "@1(3)").defs(&[CHURN, ("n", "if n = 0 then @0({rounds}) else let t = (n, 2) in (t, @1(n - 1))")]),
        form(Statement, 36, "let t = (1, 2) in let s = (t, t) in let u = @0({rounds}) in let v = (t[0] := u) in s")
            .defs(&[CHURN]).needs(&[Mutation]),
        form(Statement, 28, "let t = (7, 2) in let u = (t[1] := t) in @0({rounds}) + ((t[1])[1])[0]")
            .defs(&[CHURN]).needs(&[Mutation]),
        form(Statement, 32, "let t = (1, 2) in let u = @1(t) in (@0({rounds}), t)")
            .defs(&[CHURN, ("t", "isint(t[0] := (3, 4))")]).needs(&[Mutation]),
    ]),
    // Tail calls that must take no stack.
    // A course's stack of 8 MiB cannot hold this many frames, even of one word. No function here calls one with
    // more parameters than its own: the course lets such a call take stack.
    topic(&[TailCalls, Closures, Booleans], &[
        form(Statement, 10, "@0(1100000)").slow().defs(&[("n", "if n = 0 then 2 else @0(n - 1)")]),
        form(Statement, 10, "@0(1100000)").slow().defs(&[("n", "if n > 0 then (let m = n - 1 in @1(m)) else 2"), ("n", "@0(n - 1)")]),
        form(Statement, 40, "@0(550000; 1; 2)").slow()
            .defs(&[("n a b", "if n = 0 then a - b else @1(b; a; n)"), ("a b n", "@0(n - 1; a; b)")]).needs(&[Gc]),
    ]),
];
