//! Generates expressions of a given type. At depth 0 they are variables, items under a cursor, or literals.

use super::types::Type;
use super::{Generator, Method, SHORTEST_ARRAY, Variable};
use crate::lab::generate::{Dice, holes};
use crate::lab::sample::Fragment;

impl Generator<'_> {
    pub(super) fn expr(&mut self, ty: &Type, depth: usize) -> Fragment {
        let found = match self.below(if depth == 0 { 7 } else { 16 }) {
            choice @ 0..=5 => {
                let item = self.under_cursor(ty).filter(|_| choice < 4);
                let name = item.or_else(|| Some(self.variable(|this, it| this.fits(&it.ty, ty))?.name));
                name.map(|name| Fragment::new(name, []))
            }
            7 => self.item(ty, depth - 1),
            8 | 9 => self.method_giving(ty).map(|method| self.call(&method, depth - 1)),
            _ => None,
        };
        Fragment { simplest: ty.simplest(), ..found.unwrap_or_else(|| self.built(ty, depth)) }
    }

    pub(super) fn exprs(&mut self, types: &[Type], depth: usize) -> Vec<Fragment> {
        types.iter().map(|ty| self.expr(ty, depth)).collect()
    }

    pub(super) fn variable(&mut self, suits: impl Fn(&Self, &Variable) -> bool) -> Option<Variable> {
        let candidates: Vec<Variable> = self.scope.iter().filter(|it| suits(self, it)).cloned().collect();
        (!candidates.is_empty()).then(|| self.pick(&candidates))
    }

    fn method_giving(&mut self, ty: &Type) -> Option<Method> {
        let candidates: Vec<Method> =
            self.methods.iter().filter(|it| self.fits(&it.result, ty)).cloned().collect();
        (!candidates.is_empty()).then(|| self.pick(&candidates))
    }

    pub(super) fn call(&mut self, method: &Method, depth: usize) -> Fragment {
        let mut parts = self.exprs(&method.params, if method.params.len() > 4 { 0 } else { depth });
        let mut template = format!("{}({})", method.name, holes('#', 0..parts.len()).join(", "));
        if let Some(class) = method.class
            && !(self.this.is_some_and(|this| self.descends(this, class)) && self.chance(50))
        {
            template = format!("${}.{template}", parts.len());
            parts.push(self.expr(&Type::Class(class), depth));
        }
        Fragment { simplest: method.result.simplest(), ..Fragment::new(template, parts) }
    }

    /// An item of an array variable, which can be assigned too.
    pub(super) fn item(&mut self, ty: &Type, depth: usize) -> Option<Fragment> {
        let (row, grid) = (ty.clone().array(), ty.clone().array().array());
        let array = self.variable(|_, it| it.ty == row || it.ty == grid)?;
        let mut item = array.name;
        if array.ty == grid {
            item = self.under_cursor(&row).unwrap_or(format!("{item}[{}]", self.below(SHORTEST_ARRAY)));
        }
        let index = match self.below(3) {
            _ if self.slips() => self.pick(&["#0".into(), "-1".into(), format!("{item}.length")]),
            0 => self.below(SHORTEST_ARRAY).to_string(),
            1 => format!("{item}.length - {}", 1 + self.below(SHORTEST_ARRAY)),
            _ => format!("wrap(#0, {item}.length)"),
        };
        let parts = Vec::from_iter(index.contains('#').then(|| self.expr(&Type::Int, depth)));
        Some(Fragment::new(format!("{item}[{index}]"), parts))
    }

    /// A literal, or the result of an operator or of `new`.
    fn built(&mut self, ty: &Type, depth: usize) -> Fragment {
        match (ty, depth.checked_sub(1)) {
            (Type::Class(_) | Type::Array(_), _) if self.slips() => self.faulty_reference(ty),
            (Type::Int, None) => Fragment::new(self.number().to_string(), []),
            (Type::Int, Some(depth)) => self.arithmetic(depth),
            (Type::Boolean, None) if self.chance(30) => Fragment::new(self.pick(&["true", "false"]), []),
            (Type::Boolean, depth) => self.condition(depth.unwrap_or(0)),
            (Type::String, None) => Fragment::new(self.text(), []),
            // One side is a literal, or a loop could double a string's length in each round.
            (Type::String, Some(depth)) => Fragment::new(
                self.pick(&["$0 + @", "@ + $0", "@ + $0 + @ + @"]).replace('@', self.text()),
                [self.expr(ty, depth)],
            ),
            (&Type::Class(class), _) => self.object(class),
            (Type::Array(element), depth) => self.new_array(element, depth.unwrap_or(0)),
        }
    }

    fn arithmetic(&mut self, depth: usize) -> Fragment {
        let template = match self.below(16) {
            _ if self.slips() => match self.below(3) {
                0 => return Fragment::new("Integer.parseInt(#0)", [self.expr(&Type::String, depth)]),
                _ => self.pick(&["$0 / $1", "$0 / ($1 / 4)"]).into(),
            },
            0..=3 => "$0 + $1".into(),
            4..=5 => "$0 - $1".into(),
            6..=7 => "$0 * $1".into(),
            8 => format!("$0 * {}", self.number()),
            9 => self.pick(&["-$0", "+$0", "$0 + 1", "$0 - 1"]).into(),
            10..=11 => format!("$0 / {}", self.divisor()),
            12 => "$0 - $0 / @ * @".replace('@', &self.divisor().to_string()),
            // An odd number is never zero.
            13 => "$0 / ($1 * 2 - 1)".into(),
            _ => match self.variable(|_, it| it.ty.element().is_some()) {
                Some(array) => format!("{}.length", array.name),
                None => "$0 + $1".into(),
            },
        };
        let operands = template.contains("$0") as usize + template.contains("$1") as usize;
        Fragment::new(template, self.exprs(&vec![Type::Int; operands], depth))
    }

    fn condition(&mut self, depth: usize) -> Fragment {
        let (operators, ty): (&[&str], _) = match self.below(12) {
            0 => return Fragment::new("!$0", [self.expr(&Type::Boolean, depth)]),
            1..=3 if depth > 0 => (&["&&", "||", "&&", "||", "==", "!="], Type::Boolean),
            4 => (&["==", "!="], Type::String),
            5 if !self.classes.is_empty() => {
                // Two subclasses of one class may be unrelated, but all descend from `Main`.
                let object = self.expr(&Type::Class(0), depth);
                let other =
                    self.variable(|_, it| it.ty == Type::Class(0)).map_or("new Main()".into(), |it| it.name);
                return Fragment::new(format!("$0 {} {other}", self.pick(&["==", "!="])), [object]);
            }
            _ => (&["<", "<=", ">", ">=", "==", "!="], Type::Int),
        };
        Fragment::new(format!("$0 {} $1", self.pick(operators)), self.exprs(&[ty.clone(), ty], depth))
    }

    fn object(&mut self, class: usize) -> Fragment {
        if self.this.is_some_and(|this| self.descends(this, class)) && self.chance(40) {
            return Fragment::new("this", []);
        }
        let family: Vec<usize> =
            (0..self.classes.len()).filter(|&other| self.descends(other, class)).collect();
        Fragment::new("new C@().init@()".replace('@', &self.pick(&family).to_string()), [])
    }

    fn new_array(&mut self, element: &Type, depth: usize) -> Fragment {
        let mut parts = Vec::new();
        let length = if depth > 0 && self.chance(50) {
            parts.push(self.expr(&Type::Int, depth - 1));
            format!("wrap(#0, 9) + {SHORTEST_ARRAY}")
        } else {
            (SHORTEST_ARRAY + self.pick(&[0, 1, 2, 4, 5, 6, 14])).to_string()
        };
        let (helper, fillers) = match element {
            Type::Int if self.chance(80) => ("ints", vec![Type::Int]),
            Type::Class(_) => ("objects", vec![Type::Class(0); 2]),
            Type::Array(item) if **item == Type::Class(0) => ("grid", vec![Type::Class(0); 2]),
            _ => {
                let inner = format!("[{}]", SHORTEST_ARRAY + self.below(3));
                let created = format!("new {element}[]").replacen("[]", &format!("[{length}]"), 1);
                return Fragment::new(created.replace("[]", &inner), parts);
            }
        };
        let operands = holes('#', parts.len()..parts.len() + fillers.len()).join(", ");
        parts.extend(self.exprs(&fillers, 0));
        Fragment::new(format!("{helper}({length}, {operands})"), parts)
    }

    /// Null, or an array that is too short or has a size that may be negative.
    fn faulty_reference(&mut self, ty: &Type) -> Fragment {
        let template = match ty {
            Type::Class(_) => format!("(new {ty}[1])[0]"),
            _ if *ty == Type::Int.array() && self.chance(50) => "new Blank().unset()".into(),
            _ => format!("new {ty}").replace("[]", self.pick(&["[0]", "[1]", "[wrap(#0, 4) - 2]"])),
        };
        let parts = Vec::from_iter(template.contains('#').then(|| self.expr(&Type::Int, 0)));
        Fragment::new(template, parts)
    }

    /// Combines every `int` in scope, which keeps all of them alive up to here.
    pub(super) fn digest(&mut self) -> Fragment {
        let mut terms = vec![self.expr(&Type::Int, 2)];
        let numbers = self.scope.iter().filter(|it| it.ty == Type::Int);
        terms.extend(numbers.map(|it| Fragment { simplest: "1".into(), ..Fragment::new(&it.name, []) }));
        let template =
            (1..terms.len()).fold("$0".to_owned(), |sum, term| format!("{sum} + {} * ${term}", 2 * term + 1));
        Fragment { simplest: "1".into(), ..Fragment::new(template, terms) }
    }

    pub(super) fn number(&mut self) -> i32 {
        if self.chance(80) {
            return self.below(14) as i32 - 3;
        }
        let edge = 1_i32 << self.pick(&[7, 8, 15, 16, 30, 31, 31, 31]);
        self.pick(&[edge, edge.wrapping_neg()]).wrapping_add(self.pick(&[-1, 0, 1]))
    }

    pub(super) fn divisor(&mut self) -> i32 {
        let magnitude =
            self.pick(&[1, 2, 3, 4, 5, 7, 8, 10, 641, 65_536, 1_000_003, 1 << 30, i32::MAX, i32::MIN]);
        if self.chance(25) { magnitude.wrapping_neg() } else { magnitude }
    }

    fn text(&mut self) -> &'static str {
        self.pick(&[
            r#""""#,
            r#""a""#,
            r#""7""#,
            r#""-12""#,
            r#""2147483647""#,
            r#""é\t\"""#,
            r#""eight by""#,
            r#""more than the thirty-two bytes of one chunk""#,
        ])
    }
}
