//! Lowers a checked program to ANF. This file makes its functions and closures; `expr` and `apply` fill
//! in their bodies.
//!
//! This is closure conversion, with flat closures. A `def` is a plain function, which is given a closure only if it is
//! used as a value. A `fun` takes its closure as a first parameter, and begins by loading its free variables from that.
//! Constants are not captured.

mod apply;
mod expr;
mod part;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use self::part::{lower_def, lower_expression};
use super::ast::{BindingId, ExprId, FunctionId, Program};
use crate::anf::{
    self, Atom, Callee, ClosureShape, End, Field, FieldId, FuncId, FunctionBuilder, GlobalId, Op, Place, Rep,
    Rules, Shape, ShapeId, Span, Tables, Test,
};

pub fn lower(program: &Program) -> anf::Program {
    let mut lowering = Lowering::new(program);
    let main = lowering.tables.declare_function("main", "main");
    lowering.defs(program.defs().map(|(def, _)| def));
    lowering.main(main, program.main);
    lowering.into_program(main)
}

struct Lowering<'a> {
    program: &'a Program,
    tables: Tables,
    functions: ArenaMap<FuncId, anf::Function>,
    defs: ArenaMap<FunctionId, FuncId>,
    def_closures: ArenaMap<FunctionId, ShapeId>,
    fields: FxHashMap<SmolStr, FieldId>,
    globals: ArenaMap<BindingId, GlobalId>,
    /// What each variable in scope is, in the function being built.
    atoms: ArenaMap<BindingId, Atom>,
    /// The symbol of the `def` being lowered, or `main`. Its `fun`s are named after it.
    item: SmolStr,
    /// The function being built.
    code: FunctionBuilder,
    /// The test that each of its variables passes because of the operation that made it.
    evident: FxHashMap<Atom, Test>,
}

impl<'a> Lowering<'a> {
    fn new(program: &'a Program) -> Lowering<'a> {
        let (tables, functions, defs, def_closures, fields, globals, atoms, item, code, evident) =
            Default::default();
        Lowering {
            program,
            tables,
            functions,
            defs,
            def_closures,
            fields,
            globals,
            atoms,
            item,
            code,
            evident,
        }
    }

    fn into_program(self, main: FuncId) -> anf::Program {
        let rules = Rules { recursion_may_loop: true, failure_status: None };
        anf::Program { tables: self.tables, functions: self.functions, main, rules }
    }

    fn main(&mut self, main: FuncId, expr: ExprId) {
        self.item = self.tables.functions[main].symbol.clone();
        let span = self.program.spans[expr];
        let value = self.value(expr);
        self.code.effect(Op::Print, [value], span);
        self.finish(main, End::Return(None), None, span);
    }

    /// They must include all that they call.
    fn defs(&mut self, defs: impl Iterator<Item = FunctionId>) {
        let defs = Vec::from_iter(defs);
        for &def in &defs {
            let name = self.program.functions[def].title();
            self.defs.insert(def, self.tables.declare_function(name, name));
        }
        for def in defs {
            self.item = self.tables.functions[self.defs[def]].symbol.clone();
            self.params_and_body(def, self.defs[def]);
        }
    }

    fn params_and_body(&mut self, id: FunctionId, code: FuncId) {
        let function = &self.program.functions[id];
        for &param in &function.params {
            self.atoms.insert(param, self.code.param(&self.program.bindings[param].text, Rep::Value));
        }
        let end = self.tail(function.body);
        self.finish(code, end, Some(Rep::Value), function.span);
    }

    fn finish(&mut self, id: FuncId, end: End, result: Option<Rep>, span: Span) {
        self.functions.insert(id, std::mem::take(&mut self.code).finish(end, result, Some(span)));
        self.evident = FxHashMap::default();
    }

    /// The one closure of `def`. Its code drops the closure and jumps to the `def`.
    fn def_closure(&mut self, def: FunctionId) -> Atom {
        if let Some(&shape) = self.def_closures.get(def) {
            return Atom::Static(shape);
        }
        let function = &self.program.functions[def];
        let code = self.tables.declare_function(function.title(), &format!("{}.closure", function.title()));
        let mut glue = FunctionBuilder::default();
        glue.param("self", Rep::Value);
        let names = function.params.iter().map(|&param| &self.program.bindings[param].text);
        let args = names.map(|name| glue.param(name, Rep::Value)).collect();
        let end = End::TailCall { callee: Callee::Function(self.defs[def]), args, span: function.span };
        self.functions.insert(code, glue.finish(end, Some(Rep::Value), None));
        let shape = self.closure_shape(def, code, 0);
        self.def_closures.insert(def, shape);
        Atom::Static(shape)
    }

    /// Builds the code of `fun`, and in the current function its closure.
    fn fun_closure(&mut self, fun: FunctionId, span: Span) -> Atom {
        let captures = self.program.captures[fun].iter().map(|capture| capture.binding);
        let (bindings, values): (Vec<_>, Vec<_>) = captures
            .map(|binding| (binding, self.atoms[binding]))
            .filter(|(_, atom)| !atom.is_constant())
            .unzip();
        let code = self.tables.declare_function("fun", &format!("{}.fun", self.item));

        let enclosing = (std::mem::take(&mut self.code), std::mem::take(&mut self.evident));
        let closure = self.code.param("self", Rep::Value);
        for (&binding, index) in bindings.iter().zip(0..) {
            let value = self.code.compute(Rep::Value, Op::Load(Place::Capture(index)), [closure], span);
            self.bind(binding, value);
        }
        self.params_and_body(fun, code);
        (self.code, self.evident) = enclosing;
        self.atoms.extend(bindings.into_iter().zip(values.iter().copied()));

        let shape = self.closure_shape(fun, code, values.len() as u32);
        if values.is_empty() {
            Atom::Static(shape)
        } else {
            self.make(Test::Closure, Op::New(shape), values, span)
        }
    }

    fn closure_shape(&mut self, function: FunctionId, code: FuncId, captures: u32) -> ShapeId {
        let arity = self.program.functions[function].params.len() as u32;
        let number = function.into_raw().into_u32();
        self.tables.shape(Shape::Closure(ClosureShape { code, arity, captures, number, supplied: 0 }))
    }

    fn bind(&mut self, binding: BindingId, value: Atom) {
        self.code.name(value, &self.program.bindings[binding].text);
        self.atoms.insert(binding, value);
    }

    fn field(&mut self, name: &SmolStr) -> FieldId {
        let declare = || self.tables.fields.alloc(Field { name: name.clone(), rep: Rep::Value });
        *self.fields.entry(name.clone()).or_insert_with(declare)
    }

    /// Adds an operation whose result is sure to pass `test`.
    fn make(&mut self, test: Test, op: Op, args: impl Into<Vec<Atom>>, span: Span) -> Atom {
        let result = self.code.compute(Rep::Value, op, args, span);
        self.evident.insert(result, test);
        result
    }

    /// Adds a check, unless it is plain that `value` passes. A failure is reported at `span`.
    fn check(&mut self, test: Test, value: Atom, span: Span) {
        let evident = match value {
            Atom::Int(number) if number != 0 && test == Test::NonZero => return,
            Atom::Int(_) => Some(Test::Integer),
            Atom::Boolean(_) => Some(Test::Boolean),
            Atom::Static(_) => Some(Test::Closure),
            _ => self.evident.get(&value).copied(),
        };
        let is_sendable = matches!(evident, Some(Test::Integer | Test::Boolean));
        if evident != Some(test) && !(test == Test::Sendable && is_sendable) {
            self.code.effect(Op::Check(test), [value], span);
        }
    }
}
