//! Generates the loops that a vectoriser takes up, and those that it must not: over arrays of odd lengths that may be one
//! array, with dependences from trip to trip, and with faults part-way.
//!
//! In a form, `I` is the counter, `J` a second one, `N` the length of the arrays, and `L` and `H` the margins that the counter
//! leaves at the low and the high end. `#0` is the body.

use super::stmts::sequence;
use super::types::Type;
use super::{Generator, statement};
use crate::lab::generate::Dice;
use crate::lab::sample::Fragment;

const LOOPS: &[&str] = &[
    "I = L;\nwhile (I < N - H) {\n#0\nI = I + 1;\nJ = J + 1;\n}",
    "I = L;\nwhile (I < N - H) {\n#0\nI = I + 1;\n}",
    "I = L;\nwhile (I <= N - 1 - H) {\n#0\nI = I + 1;\nJ = J - 3;\n}",
    "I = L;\nwhile (I + H != N) {\n#0\nI = I + 1;\n}",
    "I = N - 1 - H;\nwhile (I >= L) {\n#0\nI = I - 1;\nJ = J + 1;\n}",
    "I = N - H;\nwhile (L < I) {\nI = I - 1;\n#0\n}",
    // The counter that is tested wraps, or nearly.
    "I = L;\nJ = 2147483647 - N + L + H;\nwhile (J < 2147483647) {\n#0\nI = I + 1;\nJ = J + 1;\n}",
    "I = L;\nJ = 2147483640;\nwhile (J != 2147483640 + N - L - H) {\n#0\nI = I + 1;\nJ = J + 1;\n}",
];

/// `@` is a variable that the trips add to, or otherwise pass on. `$0` and `$1` are numbers, and `#2` is a condition.
const CARRIED: &[&str] = &[
    "@ = @ + $0;",
    "@ = $0 + @ - $1;",
    "if (#2) @ = @ + 1; else {}",
    "if (#2) @ = @ - $0; else @ = @ + $1;",
    "if ($0 < @) @ = $0; else {}",
    "if (@ <= $0) @ = $0; else {}",
    // None of the rest is a reduction.
    "@ = $0 - @;",
    "@ = @ + @ + $0;",
    "if ($0 > @) @ = $0; else @ = @ + 1;",
    "if (#2) @ = $0; else {}",
];

/// The names that a loop's body may use.
#[derive(Clone)]
struct Kernel {
    arrays: [String; 3],
    rows: String,
    counter: String,
    /// Counters and invariant numbers.
    numbers: Vec<String>,
    /// Numbers that are indices of the rows, and are within the margin.
    small: Vec<String>,
    totals: [String; 2],
    margin: i32,
}

impl Generator<'_> {
    pub(super) fn kernel(&mut self, _: usize) -> Option<Fragment> {
        if !self.cursors.is_empty() {
            return None;
        }
        let [length, counter, second, small] = ["n", "i", "j", "d"].map(|prefix| self.fresh_name(prefix));
        let margin = self.pick(&[2, 2, 3, 9]);
        let mut lines = Vec::new();
        let size = if self.chance(80) { format!("wrap(#0, 37) + {}", 2 * margin) } else { "35".into() };
        let setup = format!("int {length} = {size}, {counter} = 0, {second} = #0, {small} = wrap(#1, 3);");
        lines.push(Fragment::new(setup, self.exprs(&[Type::Int, Type::Int], 0)));

        let (mut arrays, mut totals) = <([String; 3], [String; 2])>::default();
        for position in 0..arrays.len() {
            let value = match self.pick(&arrays[..position.max(1)]) {
                _ if self.slips() => {
                    self.pick(&["new Blank().unset()", "ints(@ - 5, #0)"]).replace('@', &length)
                }
                other if position > 0 && self.chance(40) => format!("either(#0, {other}, ints({length}, 7))"),
                _ => format!("ints({length}, #0 * 77777)"),
            };
            arrays[position] = self.declare_fixed(Type::Int.array());
            lines.push(Fragment::new(
                format!("int[] {} = {value};", arrays[position]),
                [self.expr(&Type::Int, 0)],
            ));
        }
        let last_row = if self.slips() { "new int[11]" } else { &arrays[0] };
        let rows = self.declare_fixed(Type::Int.array().array());
        lines.push(Fragment::new(
            format!("int[][] {rows} = rows({}, ints({length}, 3), {last_row});", arrays[1]),
            [],
        ));
        for total in &mut totals {
            let value = self.expr(&Type::Int, 0);
            *total = self.declare("v", &Type::Int);
            lines.push(Fragment::new(format!("int {total} = #0;"), [value]));
        }

        let mut numbers = vec![counter.clone(), second.clone(), length.clone()];
        numbers.extend(self.variable(|_, it| it.ty == Type::Int).map(|it| it.name));
        let kernel = Kernel { arrays, rows, counter, numbers, small: vec![small], totals, margin };
        let (low, high) = (margin - 3 * i32::from(self.slips()), margin - 3 * i32::from(self.slips()));
        let fill = |character| match character {
            'I' => kernel.counter.clone(),
            'J' => second.clone(),
            'N' => length.clone(),
            'L' => low.to_string(),
            'H' => high.to_string(),
            _ => String::from(character),
        };
        let form: String = self.pick(LOOPS).chars().map(fill).collect();
        let body = (0..self.pick(&[1, 1, 2, 3])).map(|_| self.kernel_stmt(&kernel, 2)).collect();
        lines.push(statement(form, [sequence(body)]));
        let results = kernel.arrays.iter().map(|array| format!("sum({array})")).chain(kernel.totals);
        lines.extend(results.map(super::println));
        Some(sequence(lines))
    }

    /// Puts in scope a new variable that nothing will assign.
    fn declare_fixed(&mut self, ty: Type) -> String {
        let name = self.fresh_name("v");
        self.scope.push(super::Variable { name: name.clone(), ty, is_assignable: false });
        name
    }

    fn kernel_stmt(&mut self, kernel: &Kernel, depth: usize) -> Fragment {
        match self.below(if depth == 0 { 8 } else { 12 }) {
            0..=4 => {
                statement(format!("{} = #0;", self.kernel_item(kernel)), [self.kernel_number(kernel, 2)])
            }
            5..=7 => {
                let template = self.pick(CARRIED).replace('@', &self.pick(&kernel.totals));
                let numbers = [(); 2].map(|()| self.kernel_number(kernel, 1));
                statement(template, [&numbers[..], &[self.kernel_condition(kernel)]].concat())
            }
            8 | 9 => {
                let template = self.pick(&["if (#0) {\n#1\n} else {}", "if (#0) {\n#1\n} else {\n#2\n}"]);
                let arms = [(); 2].map(|()| self.kernel_stmt(kernel, depth - 1));
                statement(template, [&[self.kernel_condition(kernel)], &arms[..]].concat())
            }
            _ => self.inner_loop(kernel),
        }
    }

    /// As in a product of matrices, or a convolution.
    fn inner_loop(&mut self, kernel: &Kernel) -> Fragment {
        let [counter, sum] = ["k", "s"].map(|prefix| self.fresh_name(prefix));
        let inner = Kernel { small: vec![counter.clone()], ..kernel.clone() };
        let (term, target) = (self.kernel_number(&inner, 2), self.kernel_item(kernel));
        let store =
            if self.chance(15) { format!("{} = {sum};\n", self.kernel_item(&inner)) } else { String::new() };
        let template = format!(
            "int {sum} = 1, {counter} = 0;\nwhile ({counter} <= {}) {{\n{sum} = {sum} * 3 + $0;\n{store}\
             {counter} = {counter} + 1;\n}}\n{target} = {sum};",
            kernel.small[0]
        );
        statement(template, [term])
    }

    fn kernel_item(&mut self, kernel: &Kernel) -> String {
        let Kernel { arrays, rows, counter, small, margin, .. } = kernel;
        let (small, distance) = (self.pick(small), self.pick(&[1, 1, margin - 2, margin - 1, *margin]));
        let array = if self.chance(20) { format!("{rows}[{small}]") } else { self.pick(arrays) };
        let index = match self.below(20) {
            0..=9 => counter.clone(),
            10..=12 => format!("{counter} + {distance}"),
            13..=15 => format!("{counter} - {distance}"),
            16 | 17 => format!("{counter} {} {small}", self.pick(&["+", "-"])),
            18 => format!("{small} + {}", self.pick(&[0, *margin - 1])),
            _ => format!("{array}.length - 1 - {counter}"),
        };
        format!("{array}[{index}]")
    }

    fn kernel_number(&mut self, kernel: &Kernel, depth: usize) -> Fragment {
        let template = match self.below(if depth == 0 { 10 } else { 24 }) {
            0..=6 => self.kernel_item(kernel),
            7 | 8 => self.pick(&kernel.numbers),
            9 => self.number().to_string(),
            10 if self.chance(30) => self.pick(&kernel.totals),
            10..=18 => self.pick(&["$0 + $1", "$0 - $1", "$0 * $1", "$0 * 4 + $1", "-$0"]).into(),
            19 | 20 => format!("$0 / {}", self.divisor()),
            21 => "$0 - $0 / @ * @".replace('@', &self.divisor().to_string()),
            22 if self.slips() => "$0 / ($1 / 64)".into(),
            _ => "least(#0, #1)".into(),
        };
        let count = ['0', '1']
            .iter()
            .filter(|hole| ['$', '#'].iter().any(|sigil| template.contains(&format!("{sigil}{hole}"))))
            .count();
        let parts = Vec::from_iter((0..count).map(|_| self.kernel_number(kernel, depth - 1)));
        Fragment { simplest: "1".into(), ..Fragment::new(template, parts) }
    }

    fn kernel_condition(&mut self, kernel: &Kernel) -> Fragment {
        let template =
            self.pick(&["$0 ? $1", "$0 ? $1", "$0 ? $1 && $2 > 0", "$0 ? $1 || $2 < 0", "$0 ? $1 == $2 < 0"]);
        let template = template
            .replace('?', self.pick(&["<", "<=", ">", ">="]))
            .replace("$1 ==", self.pick(&["$1 ==", "$1 !="]));
        let parts = [0, 0, 1].map(|depth| self.kernel_number(kernel, depth));
        Fragment { simplest: "true".into(), ..Fragment::new(template, parts) }
    }
}
