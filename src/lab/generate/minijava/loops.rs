//! Generates counted loops and guards, whose bodies index an array up to its very ends. A slip moves a
//! bound or an index by one, so a range analysis that is off by one removes a check that should fail.
//!
//! In a form, `I` is the counter, `J` a second variable, `A` the array and `S` the stride. `L` and `H` are
//! the margins that the counter leaves at the low and the high end. `#0` is the body, and `$1` any `int`.

use super::stmts::sequence;
use super::types::Type;
use super::{Generator, Variable, statement};
use crate::lab::generate::Dice;
use crate::lab::sample::Fragment;

const LOOPS: &[&str] = &[
    "int I = L;\nwhile (I < A.length - H) {\n#0\nI = I + S;\n}",
    "int I = L;\nwhile (I < A.length - H) {\n#0\nI = I + 1;\n}",
    "int I = L;\nwhile (I + H < A.length) {\n#0\nI = S + I;\n}",
    "int I = L;\nwhile (I <= A.length - 1 - H) {\n#0\nI = I + S;\n}",
    "int I = L;\nwhile (!(A.length - H <= I)) {\n#0\nI = I + 1;\n}",
    "int I = L;\nwhile (I != A.length - H) {\n#0\nI = I + 1;\n}",
    "int I = L, J = A.length - H;\nwhile (I < J) {\n#0\nI = I + S;\n}",
    "int I = L - 1;\nwhile (I < A.length - 1 - H) {\nI = I + 1;\n#0\n}",
    "int I = L;\nwhile (I < 3 - H) {\n#0\nI = I + 1;\n}",
    "int I = L, J = wrap($1, A.length + 1);\nwhile (I < J - H) {\n#0\nI = I + S;\n}",
    "int I = L;\nwhile (I < A.length - H && $1 != I) {\n#0\nI = I + S;\n}",
    "int I = L;\nwhile (I < A.length - H) {\n#0\nif ($1 > I) I = I + 2; else I = I + 1;\n}",
    "int I = L + 1;\nwhile (I < A.length - H) {\n#0\nI = I * 2;\n}",
    "int I = L, J = A.length - 1 - H;\nwhile (I <= J) {\n#0\nI = I + 1;\nJ = J - S;\n}",
    "int I = A.length - 1 - H;\nwhile (I >= L) {\n#0\nI = I - S;\n}",
    "int I = A.length - 1 - H;\nwhile (I > L - 1) {\n#0\nI = I - 1;\n}",
    "int I = A.length - H;\nwhile (I > L) {\nI = I - 1;\n#0\n}",
    "int I = A.length - 1 - H;\nwhile (I > L) {\n#0\nI = I / 2;\n}",
    "int I = L;\nboolean J = I < A.length - H;\nwhile (J) {\n#0\nI = I + S;\nJ = I < A.length - H;\n}",
];

/// Loops that would be safe if integers did not wrap, or if a variable were what it seems.
const FAULTY_LOOPS: &[&str] = &[
    "int I = L + 1;\nwhile (I < A.length - H) {\n#0\nI = I + 2147483647;\n}",
    "int I = $1;\nwhile (I < A.length - H) {\n#0\nI = I + S;\n}",
    "int I = L, J = $1;\nwhile (I < J) {\n#0\nI = I + S;\n}",
    "int I = L;\nwhile (I != A.length - H) {\n#0\nI = I + 2;\n}",
    // The size that an earlier trip had, and made no array with.
    "int I = 0, J = 0;\nwhile (J < 2) {\nint IJ = (J - 1) * -2147483648 + wrap($1, 3) * J;\nif (J == 1) {\n\
     int[] JI = new int[IJ];\nif (I <= IJ && I - 1 >= 0) JI[I - 1] = 1; else {}\n} else {}\nI = IJ;\nJ = J + 1;\n}\nI = 0;\n#0",
    "int I = 2147483647;\nwhile (I + 1 + H < A.length) {\n#0\nI = I + 1;\n}",
];

/// Loops over no array. Some end only because the counter wraps, or just before it would.
const PLAIN_LOOPS: &[&str] = &[
    "int I = 0;\nwhile (I < 4 * S + H) {\n#0\nI = I + 1;\n}",
    "int I = wrap($1, 7);\nwhile (I > 0) {\n#0\nI = I - S;\n}",
    "int I = $1, J = I + 5;\nwhile (I != J) {\n#0\nI = I + 1;\n}",
    "int I = 2147483640;\nwhile (I > 0) {\n#0\nI = I + S;\n}",
    "int I = 2147483642 - L;\nwhile (I < 2147483647) {\n#0\nI = I + 1;\n}",
    "int I = -2147483642;\nwhile (I < 0) {\n#0\nI = I - S;\n}",
    "int I = 0, J = wrap($1, 3) - 1;\nwhile (I < J) {\n#0\nI = I + 1;\n}",
];

const GUARDS: &[&str] = &[
    "int I = $1;\nif (I >= L && I < A.length - H) {\n#0\n} else {}",
    "int I = $1;\nif (I < L || I > A.length - 1 - H) {} else {\n#0\n}",
    "int I = $1;\nif (L - 1 < I) {\nif (A.length - H > I) {\n#0\n} else {}\n} else {}",
    "int I = wrap($1, A.length + 2) - 1;\nif (I >= L && I + H < A.length) {\n#0\n} else {}",
];

/// A counter that is in an array's range, and would still be if it were a little less or more.
#[derive(Clone)]
pub struct Cursor {
    array: Variable,
    counter: String,
    low_margin: i32,
    high_margin: i32,
}

impl Generator<'_> {
    pub(super) fn counted_loop(&mut self, depth: usize) -> Option<Fragment> {
        Some(match self.below(10) {
            _ if self.slips() => self.over_array(FAULTY_LOOPS, depth),
            0 => self.in_form(PLAIN_LOOPS, None, depth),
            1 if !self.cursors.is_empty() => self.triangle(depth),
            _ => self.over_array(LOOPS, depth),
        })
    }

    pub(super) fn guarded_access(&mut self, depth: usize) -> Option<Fragment> {
        Some(self.over_array(GUARDS, depth))
    }

    /// An item of type `ty`, indexed by a counter that is in scope.
    pub(super) fn under_cursor(&mut self, ty: &Type) -> Option<String> {
        let cursors = self.cursors.iter().filter(|cursor| cursor.array.ty.element() == Some(ty));
        let cursors: Vec<Cursor> = cursors.cloned().collect();
        let Cursor { mut array, counter, low_margin, high_margin } =
            (!cursors.is_empty()).then(|| self.pick(&cursors))?;
        let mut offset = self.pick(&[-low_margin, 0, high_margin]);
        if self.slips() {
            offset = self.pick(&[-low_margin - 1, high_margin + 1]);
        } else if self.slips() {
            array = self.variable(|_, it| it.ty == array.ty)?;
        }
        let index = match offset {
            0 if self.chance(15) => format!("{}.length - 1 - {counter}", array.name),
            0 if self.chance(8) => format!("{counter} / 2"),
            0 => counter,
            1.. => format!("{counter} + {offset}"),
            _ => format!("{counter} - {}", -offset),
        };
        Some(format!("{}[{index}]", array.name))
    }

    /// Goes over a variable, which the body may assign, or over a row of an array that has a cursor.
    fn over_array(&mut self, forms: &[&str], depth: usize) -> Fragment {
        let ty = self.pick(&[Type::Int, Type::Int, Type::Int, Type::Boolean]).array();
        if let Some(row) = self.under_cursor(&ty) {
            return self.in_form(forms, Some(Variable { name: row, ty, is_assignable: false }), depth);
        }
        if let Some(array) = self.variable(|_, it| it.ty.element().is_some()).filter(|_| self.chance(75)) {
            return self.in_form(forms, Some(array), depth);
        }
        let value = self.expr(&ty, 2);
        let declaration = self.local(&ty, value);
        sequence(vec![declaration, self.in_form(forms, self.scope.last().cloned(), depth)])
    }

    /// An inner loop that is bounded by the counter of an outer one.
    fn triangle(&mut self, depth: usize) -> Fragment {
        let Cursor { array, counter, .. } = self.pick(&self.cursors.clone());
        let forms = [
            format!("int I = L;\nwhile (I <= {counter} - H) {{\n#0\nI = I + S;\n}}"),
            format!("int I = {counter} + L;\nwhile (I < A.length - H) {{\n#0\nI = I + S;\n}}"),
            format!("int I = {counter} - H;\nwhile (I >= L) {{\n#0\nI = I - 1;\n}}"),
        ];
        self.in_form(&forms.each_ref().map(String::as_str), Some(array), depth)
    }

    fn in_form(&mut self, forms: &[&str], array: Option<Variable>, depth: usize) -> Fragment {
        let (form, any_int) = (self.pick(forms), self.expr(&Type::Int, 1));
        let (counter, second) = (self.fresh_name("i"), self.fresh_name("j"));
        let (low_margin, high_margin) = (self.pick(&[0, 0, 0, 1]), self.pick(&[0, 0, 0, 1, 2]));
        let (low, high) = (low_margin - i32::from(self.slips()), high_margin - i32::from(self.slips()));
        let stride = self.pick(&[1, 1, 1, 2, 3]);
        let fill = |character| match character {
            'I' => counter.clone(),
            'J' => second.clone(),
            'A' => array.as_ref().map_or(String::new(), |array| array.name.clone()),
            'S' => stride.to_string(),
            'L' => low.to_string(),
            'H' => high.to_string(),
            _ => character.into(),
        };
        let template = form.chars().map(fill).collect::<String>().replace(" - 0", "").replace(" + 0", "");

        // The counter stays in scope, so that its last value is used too.
        self.scope.push(Variable { name: counter.clone(), ty: Type::Int, is_assignable: false });
        let outer = self.cursors.len();
        self.cursors.extend(array.map(|array| Cursor { array, counter, low_margin, high_margin }));
        let body = self.block(depth);
        self.cursors.truncate(outer);
        statement(template, [vec![body], Vec::from_iter(form.contains("$1").then_some(any_int))].concat())
    }
}
