//! Types, and the symbol tables of what a program declares: its classes, their members, and its variables.

use std::collections::BTreeMap;
use std::ops::Range;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::ast::{ClassId, MethodId, Tree, VariableId};

/// The undefined type, also called the error type, which stops one mistake from causing others, is `None` in an
/// `Option<Type>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub base: Base,
    pub dimensions: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Int,
    Boolean,
    String,
    Class(ClassId),
    /// Of a call of `main`.
    Void,
}

impl Type {
    pub const INT: Type = Type::of(Base::Int);
    pub const BOOLEAN: Type = Type::of(Base::Boolean);
    pub const STRING: Type = Type::of(Base::String);
    pub const VOID: Type = Type::of(Base::Void);

    pub const fn of(base: Base) -> Type {
        Type { base, dimensions: 0 }
    }

    pub fn is_primitive(self) -> bool {
        matches!(self, Type::INT | Type::BOOLEAN | Type::STRING)
    }

    pub fn class(self) -> Option<ClassId> {
        match self {
            Type { base: Base::Class(class), dimensions: 0 } => Some(class),
            _ => None,
        }
    }

    pub fn element(self) -> Option<Type> {
        Some(Type { dimensions: self.dimensions.checked_sub(1)?, ..self })
    }

    pub fn spelling(self, tree: &Tree) -> String {
        let base = match self.base {
            Base::Int => "int",
            Base::Boolean => "boolean",
            Base::String => "String",
            Base::Class(class) => &tree.classes[class].name.text,
            Base::Void => "void",
        };
        match self.dimensions {
            few @ 0..=8 => format!("{base}{}", "[]".repeat(few as usize)),
            many => format!("{base}[]...[] ({many} dimensions)"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Symbols {
    pub class_names: FxHashMap<SmolStr, ClassId>,
    /// It has no cycles.
    pub superclass: ArenaMap<ClassId, ClassId>,
    pub subtrees: ArenaMap<ClassId, Subtree>,
    pub fields: Members<VariableId>,
    pub methods: Members<MethodId>,
    pub signatures: ArenaMap<MethodId, Signature>,
    pub variable_types: ArenaMap<VariableId, Option<Type>>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub class: ClassId,
    pub params: Vec<Option<Type>>,
    pub result: Option<Type>,
    /// The method that this one overrides, through any number of steps, and that overrides none itself.
    pub origin: MethodId,
}

/// Classes are numbered in a preorder walk of the inheritance tree, so each is followed directly by all of its
/// descendants. A class's subtree is its own number and theirs. Then `B` extends `A` if its number is in that range.
pub type Subtree = Range<u32>;

impl Symbols {
    /// Whether a `given` may go where a `wanted` is declared.
    pub fn is_subtype(&self, given: Type, wanted: Type) -> bool {
        match (given.class(), wanted.class()) {
            (Some(given), Some(wanted)) => self.subtrees[wanted].contains(&self.subtrees[given].start),
            _ => given == wanted && given != Type::VOID,
        }
    }

    /// `class`, its superclass, and so on.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.superclass.get(class).copied())
    }
}

/// The fields, or the methods, of all classes. For each name it has the class numbers at which the meaning
/// changes, so a look-up takes no longer however far up the member is inherited from.
#[derive(Debug)]
pub struct Members<T>(FxHashMap<SmolStr, BTreeMap<u32, Option<T>>>);

impl<T> Default for Members<T> {
    fn default() -> Self {
        Members(FxHashMap::default())
    }
}

impl<T: Copy> Members<T> {
    /// Classes must declare their members in the order of their numbers.
    pub fn declare(&mut self, subtree: &Subtree, name: &SmolStr, member: T) {
        let after_subtree = self.at(subtree.end, name);
        self.0
            .entry(name.clone())
            .or_default()
            .extend([(subtree.start, Some(member)), (subtree.end, after_subtree)]);
    }

    /// What `name` means in the class that heads `subtree`.
    pub fn find(&self, subtree: &Subtree, name: &str) -> Option<T> {
        self.at(subtree.start, name)
    }

    /// Whether a descendant of the class that heads `subtree` declares `name`.
    pub fn is_redeclared_in(&self, subtree: &Subtree, name: &str) -> bool {
        self.0.get(name).is_some_and(|changes| changes.range(subtree.start + 1..subtree.end).next().is_some())
    }

    /// Every name that [`Self::find`] would find.
    pub fn names(&self, subtree: &Subtree) -> impl Iterator<Item = &str> {
        self.0.keys().map(SmolStr::as_str).filter(|name| self.find(subtree, name).is_some())
    }

    fn at(&self, number: u32, name: &str) -> Option<T> {
        *self.0.get(name)?.range(..=number).next_back()?.1
    }
}
