//! The rules that make an indirect call safe to turn into a direct one: whatever function a closure or a record leads
//! to takes and gives what the call expects. A shape is checked where it is first used.

use rustc_hash::{FxHashMap, FxHashSet};

use super::signature::{reps_of, same_reps};
use super::{Verdict, require};
use crate::anf::spelling::shape_name;
use crate::anf::{Callee, ClosureShape, FuncId, Op, Rep, SelectorId, Shape, ShapeId, Test};
use crate::ir::Program;

#[derive(Default)]
pub struct Shapes {
    checked: FxHashSet<ShapeId>,
    /// The parameters of each selector, as its first method or call has them.
    selectors: FxHashMap<SelectorId, Vec<Rep>>,
}

impl Shapes {
    pub fn check_operation(&mut self, program: &Program, op: Op, given: &[Rep]) -> Verdict {
        match op {
            Op::Is(Test::Shape(shape)) if matches!(program.tables.shapes[shape], Shape::Tuple(_)) => {
                Err("`is_shape` is for records and closures, not for tuples".into())
            }
            Op::New(shape) | Op::Is(Test::Shape(shape)) => self.check_shape(program, shape),
            Op::Call(Callee::Method(selector)) => self.check_selector(program, selector, "is given", given),
            _ => Ok(()),
        }
    }

    pub fn check_static(&mut self, program: &Program, shape: ShapeId) -> Verdict {
        require(program.tables.shapes[shape].closure().is_some_and(|closure| closure.captures == 0), || {
            let name = shape_name(&program.tables, shape);
            format!("only a closure that captures nothing is a constant; make this one with `new[{name}]`")
        })?;
        self.check_shape(program, shape)
    }

    fn check_shape(&mut self, program: &Program, shape: ShapeId) -> Verdict {
        if !self.checked.insert(shape) {
            return Ok(());
        }
        match &program.tables.shapes[shape] {
            Shape::Tuple(length) => require(*length >= 2, || "a tuple has at least two elements".into()),
            Shape::Closure(closure) => check_closure(program, closure),
            Shape::Record { methods, .. } => {
                methods.iter().try_for_each(|(&selector, &code)| self.check_method(program, selector, code))
            }
        }
    }

    fn check_method(&mut self, program: &Program, selector: SelectorId, code: FuncId) -> Verdict {
        let (symbol, declared) =
            (&program.tables.functions[code].symbol, &program.tables.selectors[selector]);
        let method =
            program.functions.get(code).ok_or_else(|| format!("method `{symbol}` has been removed"))?;
        let params = reps_of(method, method.params());
        require(params.first() == Some(&Rep::Value), || {
            format!("`{symbol}` is a method, so its first parameter must be a value: the receiver")
        })?;
        let gives = format!("selector `{}` gives", declared.name);
        same_reps(&gives, &[declared.result], &format!("its method `{symbol}` returns"), &method.results)?;
        self.check_selector(program, selector, &format!("its method `{symbol}` takes"), &params)
    }

    fn check_selector(
        &mut self,
        program: &Program,
        selector: SelectorId,
        has: &str,
        params: &[Rep],
    ) -> Verdict {
        let known = self.selectors.entry(selector).or_insert_with(|| params.to_vec());
        same_reps("elsewhere takes", known, has, params)
            .map_err(|problem| format!("selector `{}` {problem}", program.tables.selectors[selector].name))
    }
}

fn check_closure(program: &Program, closure: &ClosureShape) -> Verdict {
    let &ClosureShape { code, arity, captures, supplied, .. } = closure;
    let symbol = &program.tables.functions[code].symbol;
    require(arity >= 1, || format!("closure `&{symbol}` must take at least one argument"))?;
    require(supplied <= captures, || {
        format!("closure `&{symbol}` has more arguments supplied than it has captures")
    })?;
    let code =
        program.functions.get(code).ok_or_else(|| format!("the code of `&{symbol}` has been removed"))?;
    let (params, count) = (reps_of(code, code.params()), 1 + arity as usize);
    require(params.len() == count && params.iter().all(|&rep| rep == Rep::Value), || {
        format!(
            "closure `&{symbol}` has arity {arity}, so its code must take {count} values: it and its arguments"
        )
    })?;
    same_reps("a closure gives", &[Rep::Value], &format!("`{symbol}` returns"), &code.results)
}
