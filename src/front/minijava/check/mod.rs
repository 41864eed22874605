//! The second stage, the type checker: resolves names and checks types, reporting every violation. `classes` fills in
//! the symbol tables first, so that the bodies, which `stmts` and `exprs` check, may point forward.
//!
//! What is wrong has the undefined type, `None`, and an operation on that is never reported.

mod classes;
mod exprs;
mod scopes;
mod stmts;

use la_arena::ArenaMap;
use rustc_hash::FxHashSet;

use super::ast::{ClassId, ExprId, MethodId, Name, Tree, TypeName, VariableId};
use super::mistake::{Kind, Mistake, Operand};
use super::symbols::{Base, Symbols, Type};
use crate::front::limits::Findings;
use crate::front::speller::Speller;
use scopes::Scopes;

/// What the checker found out about expressions. It is complete if there was no violation.
#[derive(Debug, Default)]
pub struct Meanings {
    pub types: ArenaMap<ExprId, Type>,
    pub variables: ArenaMap<ExprId, VariableId>,
    pub methods: ArenaMap<ExprId, MethodId>,
    /// The variables that some assignment statement sets.
    pub assigned: FxHashSet<VariableId>,
}

pub fn check(tree: &Tree) -> (Symbols, Meanings, Findings) {
    let mut checker = Checker {
        tree,
        symbols: Symbols::default(),
        meanings: Meanings::default(),
        mistakes: Findings::default(),
        speller: Speller::default(),
        class: tree.main_class(),
        scopes: Scopes::default(),
    };
    checker.declare_classes();
    tree.classes.iter().for_each(|(class, _)| checker.class_body(class));
    (checker.symbols, checker.meanings, checker.mistakes)
}

struct Checker<'a> {
    tree: &'a Tree,
    symbols: Symbols,
    meanings: Meanings,
    mistakes: Findings,
    speller: Speller,
    /// The class being checked.
    class: ClassId,
    scopes: Scopes,
}

impl Checker<'_> {
    /// Gives the undefined type.
    fn report<T>(&mut self, mistake: Mistake) -> Option<T> {
        self.mistakes.push(mistake);
        None
    }

    fn unknown<'n>(&self, kind: Kind, name: &Name, known: impl Iterator<Item = &'n str>) -> Mistake {
        let similar = self.speller.similar(&name.text, known);
        Mistake::Unknown { kind, name: name.clone(), similar }
    }

    fn class_named(&mut self, name: &Name) -> Option<ClassId> {
        self.symbols.class_names.get(&name.text).copied().or_else(|| {
            let classes = self.symbols.class_names.keys().map(|name| name.as_str());
            self.report(self.unknown(Kind::Class, name, classes.chain(["int", "boolean", "String"])))
        })
    }

    fn type_named(&mut self, name: &TypeName) -> Option<Type> {
        let base = match name.base.text.as_str() {
            "int" => Base::Int,
            "boolean" => Base::Boolean,
            "String" => Base::String,
            _ => Base::Class(self.class_named(&name.base)?),
        };
        Some(Type { base, dimensions: name.dimensions })
    }

    /// A second declaration in the scope of `first` makes no new variable. If it disagrees about the
    /// type, nobody can say which was meant.
    fn redeclare(&mut self, first: VariableId, again: VariableId, ty: Option<Type>) -> Option<Type> {
        let (name, first_span) = (self.tree.variables[again].clone(), self.tree.variables[first].span);
        self.mistakes.push(Mistake::Duplicate { kind: Kind::Variable, name, first: first_span });
        let known = &mut self.symbols.variable_types[first];
        *known = known.filter(|_| *known == ty);
        *known
    }

    /// `expr`, whose type is defined, as a message shows it.
    fn operand(&self, expr: ExprId) -> Operand {
        Operand { span: self.tree.exprs[expr].span, ty: self.meanings.types[expr].spelling(self.tree) }
    }
}
