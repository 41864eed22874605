//! The types that the generator gives to expressions, so that most programs run to their end.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    /// An integer small enough to count down from.
    Count,
    Bool,
    /// `false`, or a pair of an integer and a list.
    List,
    /// `(0, integer)`, `(1, tree, tree)`, `(2, tree, tree)` or `(3, tree)`.
    Tree,
    /// Anything, so it is tested before it is used.
    Any,
    Tuple(Vec<Type>),
    /// A record that has at least this field, in any position.
    Record(&'static str, Box<Type>),
    /// Says nothing of how many arguments the closure takes before it runs.
    Function(Box<Type>, Box<Type>),
}

impl Type {
    pub fn function(params: &[Type], result: Type) -> Type {
        params.iter().rfold(result, |result, param| Type::Function(param.clone().into(), result.into()))
    }

    pub fn simplest(&self) -> String {
        match self {
            Type::Int | Type::Count | Type::Any => "1".into(),
            Type::Bool => "true".into(),
            Type::List => "false".into(),
            Type::Tree => "(0, 1)".into(),
            Type::Tuple(elements) => {
                format!("({})", Vec::from_iter(elements.iter().map(Type::simplest)).join(", "))
            }
            Type::Record(field, value) => format!("{{{field}: {}}}", value.simplest()),
            Type::Function(_, result) => format!("fun _ -> {}", result.simplest()),
        }
    }

    pub fn fits(&self, wanted: &Type) -> bool {
        self == wanted || *wanted == Type::Any || (self, wanted) == (&Type::Count, &Type::Int)
    }

    /// Whether indexing, selecting and applying can get a `wanted` out of this.
    pub fn leads_to(&self, wanted: &Type) -> bool {
        self.fits(wanted)
            || match self {
                Type::Tuple(elements) => elements.iter().any(|element| element.leads_to(wanted)),
                Type::Record(_, inner) | Type::Function(_, inner) => inner.leads_to(wanted),
                _ => false,
            }
    }

    /// The language leaves `=` on closures partly unspecified.
    pub fn is_comparable(&self) -> bool {
        !matches!(self, Type::Any | Type::Function(..))
    }
}
