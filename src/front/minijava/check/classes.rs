//! Enters every class, field and method into the symbol tables, and checks inheritance and overriding.

use la_arena::ArenaMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::Checker;
use crate::front::minijava::ast::{ClassId, MethodId};
use crate::front::minijava::mistake::{BadOverride, Kind, Mistake};
use crate::front::minijava::symbols::{Signature, Type};

impl Checker<'_> {
    pub(super) fn declare_classes(&mut self) {
        let classes = &self.tree.classes;
        for (id, class) in classes.iter() {
            let first = *self.symbols.class_names.entry(class.name.text.clone()).or_insert(id);
            if first != id {
                let (name, first) = (class.name.clone(), classes[first].name.span);
                self.mistakes.push(Mistake::Duplicate { kind: Kind::Class, name, first });
            }
        }
        self.link_superclasses();
        for class in self.number_in_preorder() {
            self.declare_fields(class);
            classes[class].methods.iter().for_each(|&method| self.declare_method(class, method));
        }
    }

    /// A class whose `extends` is faulty is left with no superclass.
    fn link_superclasses(&mut self) {
        let classes = &self.tree.classes;
        let links = classes
            .iter()
            .filter_map(|(id, class)| Some((id, self.class_named(class.extends.as_ref()?)?, ())));
        let extends: DiGraphMap<ClassId, ()> = links.collect();
        for component in kosaraju_scc(&extends) {
            for &class in &component {
                let Some((superclass, name)) =
                    extends.neighbors(class).next().zip(classes[class].extends.clone())
                else {
                    continue;
                };
                if component.len() > 1 || superclass == class {
                    self.mistakes.push(Mistake::Cycle { class: classes[class].name.clone(), extends: name });
                } else {
                    self.symbols.superclass.insert(class, superclass);
                }
            }
        }
    }

    /// Gives the classes in the order of their numbers.
    fn number_in_preorder(&mut self) -> Vec<ClassId> {
        let mut subclasses = ArenaMap::<ClassId, Vec<ClassId>>::new();
        let mut pending = Vec::new();
        for (class, _) in self.tree.classes.iter() {
            match self.symbols.superclass.get(class) {
                Some(&superclass) => subclasses.entry(superclass).or_default().push(class),
                None => pending.push(class),
            }
        }
        let mut order = Vec::new();
        while let Some(class) = pending.pop() {
            let number = order.len() as u32;
            self.symbols.subtrees.insert(class, number..number + 1);
            order.push(class);
            pending.extend(subclasses.get(class).into_iter().flatten());
        }
        for &class in order.iter().rev() {
            if let Some(&superclass) = self.symbols.superclass.get(class) {
                let subtrees = &mut self.symbols.subtrees;
                subtrees[superclass].end = subtrees[superclass].end.max(subtrees[class].end);
            }
        }
        order
    }

    fn declare_fields(&mut self, class: ClassId) {
        let mut own = FxHashMap::default();
        for field in &self.tree.classes[class].fields {
            let (name, ty) = (&self.tree.variables[field.variable].text, self.type_named(&field.ty));
            let first = *own.entry(name).or_insert(field.variable);
            if first == field.variable {
                self.symbols.variable_types.insert(first, ty);
                self.symbols.fields.declare(&self.symbols.subtrees[class], name, first);
            } else {
                self.redeclare(first, field.variable, ty);
            }
        }
    }

    fn declare_method(&mut self, class: ClassId, id: MethodId) {
        let method = &self.tree.methods[id];
        let result = method.result.as_ref().map_or(Some(Type::VOID), |result| self.type_named(result));
        let params = method.params.iter().map(|param| self.type_named(&param.ty)).collect();
        self.symbols.signatures.insert(id, Signature { class, params, result, origin: id });

        if let Some(earlier) = self.symbols.methods.find(&self.symbols.subtrees[class], &method.name.text) {
            let (name, first) = (method.name.clone(), self.tree.methods[earlier].name.span);
            if self.symbols.signatures[earlier].class == class {
                return self.mistakes.push(Mistake::Duplicate { kind: Kind::Method, name, first });
            }
            self.symbols.signatures[id].origin = self.symbols.signatures[earlier].origin;
            let flaw = self.flaw_in_override(id, earlier);
            self.mistakes.extend(flaw.map(|flaw| Mistake::BadOverride { name, inherited: first, flaw }));
        }
        self.symbols.methods.declare(&self.symbols.subtrees[class], &method.name.text, id);
    }

    fn flaw_in_override(&self, method: MethodId, inherited: MethodId) -> Option<BadOverride> {
        let (new, old) = (&self.symbols.signatures[method], &self.symbols.signatures[inherited]);
        let differ = |(new, old): (&Option<Type>, &Option<Type>)| new.zip(*old).is_some_and(|(a, b)| a != b);
        if self.tree.methods[inherited].is_static {
            return Some(BadOverride::Static);
        }
        if new.params.len() != old.params.len() || new.params.iter().zip(&old.params).any(differ) {
            return Some(BadOverride::Parameters);
        }
        let (new, old) =
            new.result.zip(old.result).filter(|&(new, old)| !self.symbols.is_subtype(new, old))?;
        Some(BadOverride::Result { new: new.spelling(self.tree), old: old.spelling(self.tree) })
    }
}
