//! Lowers a legal program to ANF. This file makes its functions, globals and shapes; `stmts` and `exprs`
//! fill in the bodies.
//!
//! An `int` is an `I32`, a `boolean` a `Bool`, and any reference a `Value`. An object is a record with the
//! inherited fields first, so that a field has one position in every subclass: the layout called prefixing.

mod exprs;
mod stmts;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::Program;
use super::ast::{Class, ClassId, MethodId, Name, VariableId};
use super::symbols::Type;
use crate::anf::{
    self, Atom, Callee, End, Field, FieldId, FuncId, FunctionBuilder, Global, GlobalId, LocalId, Op, Rep,
    Rules, Selector, SelectorId, Shape, ShapeId, Tables,
};

pub fn lower(program: &Program) -> anf::Program {
    let mut lowering = Lowering {
        program,
        tables: Tables::default(),
        functions: ArenaMap::new(),
        methods: ArenaMap::new(),
        selectors: ArenaMap::new(),
        shapes: ArenaMap::new(),
        allocators: ArenaMap::new(),
        homes: ArenaMap::new(),
        code: FunctionBuilder::default(),
        class: program.tree.main_class(),
        this: Atom::Null,
    };
    let main = lowering.tables.declare_function("start", "start");
    let mut classes: Vec<ClassId> = program.tree.classes.iter().map(|(class, _)| class).collect();
    classes.iter().for_each(|&class| lowering.declare_methods(class));
    classes.sort_by_key(|&class| program.symbols.subtrees[class].start);
    let mut sizes = FxHashMap::default();
    for class in classes {
        let inherited = program.symbols.superclass.get(class).map_or(0, |superclass| sizes[superclass]);
        sizes.insert(class, lowering.declare_fields(&program.tree.classes[class], inherited));
    }
    lowering.start(main);
    program.tree.methods.iter().for_each(|(method, _)| lowering.method(method));
    let rules = Rules { recursion_may_loop: false, failure_status: Some(1) };
    anf::Program { tables: lowering.tables, functions: lowering.functions, main, rules }
}

struct Lowering<'a> {
    program: &'a Program,
    tables: Tables,
    functions: ArenaMap<FuncId, anf::Function>,
    methods: ArenaMap<MethodId, FuncId>,
    /// For each method that is overridden and overrides nothing itself.
    selectors: ArenaMap<MethodId, SelectorId>,
    shapes: ArenaMap<ClassId, ShapeId>,
    /// For each class that has too many fields to list them at every `new`.
    allocators: ArenaMap<ClassId, FuncId>,
    homes: ArenaMap<VariableId, Home>,
    /// The function being built.
    code: FunctionBuilder,
    /// Its class, and its receiver if it has one.
    class: ClassId,
    this: Atom,
}

/// Where a variable is kept.
#[derive(Clone, Copy)]
enum Home {
    /// A parameter or local that is never assigned is only a name for its first value.
    Fixed(Atom),
    Local(LocalId),
    /// Of `this`, at this position.
    Field(FieldId, u32),
    Global(GlobalId),
}

fn rep_of(ty: Type) -> Rep {
    match ty {
        Type::INT => Rep::I32,
        Type::BOOLEAN => Rep::Bool,
        _ => Rep::Value,
    }
}

fn qualified(class: &Class, member: &Name) -> SmolStr {
    format_smolstr!("{}.{}", class.name.text, member.text)
}

impl Lowering<'_> {
    fn variable_rep(&self, variable: VariableId) -> Rep {
        rep_of(self.program.symbols.variable_types[variable].expect("the program is well typed"))
    }

    fn result_rep(&self, method: MethodId) -> Option<Rep> {
        self.program.symbols.signatures[method].result.filter(|&ty| ty != Type::VOID).map(rep_of)
    }

    fn declare_methods(&mut self, id: ClassId) {
        let Program { tree, symbols, .. } = self.program;
        for &method in &tree.classes[id].methods {
            let own_name = &tree.methods[method].name;
            let name = qualified(&tree.classes[id], own_name);
            self.methods.insert(method, self.tables.declare_function(&name, &name));
            if symbols.signatures[method].origin == method
                && symbols.methods.is_redeclared_in(&symbols.subtrees[id], &own_name.text)
                && let Some(result) = self.result_rep(method)
            {
                self.selectors.insert(method, self.tables.selectors.alloc(Selector { name, result }));
            }
        }
    }

    /// Gives the number of fields that an instance has.
    fn declare_fields(&mut self, class: &Class, inherited: u32) -> u32 {
        let names = &self.program.tree.variables;
        for &(variable, _) in class.statics.iter().flat_map(|statics| &statics.variables) {
            let global =
                Global { name: qualified(class, &names[variable]), rep: self.variable_rep(variable) };
            self.homes.insert(variable, Home::Global(self.tables.globals.alloc(global)));
        }
        for (variable, position) in class.fields.iter().map(|field| field.variable).zip(inherited..) {
            let field = Field { name: qualified(class, &names[variable]), rep: self.variable_rep(variable) };
            self.homes.insert(variable, Home::Field(self.tables.fields.alloc(field), position));
        }
        inherited + class.fields.len() as u32
    }

    /// Only the classes that are instantiated get a shape.
    fn shape(&mut self, class: ClassId) -> ShapeId {
        if let Some(&shape) = self.shapes.get(class) {
            return shape;
        }
        let Program { tree, symbols, .. } = self.program;
        let ancestors: Vec<&Class> = symbols.ancestors(class).map(|class| &tree.classes[class]).collect();
        let field_id = |variable| match self.homes[variable] {
            Home::Field(field, _) => Some(field),
            _ => None,
        };
        let fields =
            ancestors.iter().rev().flat_map(|class| &class.fields).filter_map(|it| field_id(it.variable));
        let methods = ancestors.iter().rev().flat_map(|class| &class.methods).filter_map(|&origin| {
            let selector = *self.selectors.get(origin)?;
            let nearest = symbols.methods.find(&symbols.subtrees[class], &tree.methods[origin].name.text)?;
            Some((selector, self.methods[nearest]))
        });
        let shape = self.tables.shape(Shape::Record { fields: fields.collect(), methods: methods.collect() });
        self.shapes.insert(class, shape);
        shape
    }

    /// The program's entry: glue that initialises the static fields, and then calls `main`.
    fn start(&mut self, id: FuncId) {
        let tree = &self.program.tree;
        let class = &tree.classes[tree.main_class()];
        if let Some(initialiser) = self.static_initialiser(class) {
            self.code.effect(Op::Call(Callee::Function(initialiser)), [], class.name.span);
        }
        let (main, method) =
            tree.methods.iter().find(|(_, it)| it.result.is_none()).expect("the grammar has `main`");
        let args = self.code.compute(Rep::Value, Op::Arguments, [], method.name.span);
        self.code.effect(Op::Call(Callee::Function(self.methods[main])), [args], method.name.span);
        self.functions.insert(id, std::mem::take(&mut self.code).finish(End::Return(None), None, None));
    }

    fn static_initialiser(&mut self, class: &Class) -> Option<FuncId> {
        if class.statics.is_empty() {
            return None;
        }
        let name = &class.name.text;
        let id = self.tables.declare_function(&format!("{name}.<clinit>"), &format!("{name}.static"));
        for &(variable, initialiser) in class.statics.iter().flat_map(|statics| &statics.variables) {
            if let Some(assigned) = initialiser {
                self.assign(variable, assigned);
            }
        }
        let function = std::mem::take(&mut self.code).finish(End::Return(None), None, Some(class.name.span));
        self.functions.insert(id, function);
        Some(id)
    }

    fn method(&mut self, id: MethodId) {
        let tree = &self.program.tree;
        let method = &tree.methods[id];
        self.class = self.program.symbols.signatures[id].class;
        if !method.is_static {
            self.this = self.code.param("this", Rep::Value);
        }
        for param in &method.params {
            let value =
                self.code.param(&tree.variables[param.variable].text, self.variable_rep(param.variable));
            self.make_home(param.variable);
            self.write(param.variable, value, tree.variables[param.variable].span);
        }
        let end = self.stmts(&method.body).unwrap_or(End::Return(None));
        let function =
            std::mem::take(&mut self.code).finish(end, self.result_rep(id), Some(method.name.span));
        self.functions.insert(self.methods[id], function);
    }
}
