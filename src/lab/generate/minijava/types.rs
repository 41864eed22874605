//! The types of generated MiniJava+ programs. They display as they are written there.

use std::fmt::{self, Display, Formatter};

use super::SHORTEST_ARRAY;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    Boolean,
    String,
    /// `C0`, `C1` and so on.
    Class(usize),
    Array(Box<Type>),
}

impl Type {
    pub fn array(self) -> Type {
        Type::Array(self.into())
    }

    pub fn element(&self) -> Option<&Type> {
        if let Type::Array(element) = self { Some(element) } else { None }
    }

    pub fn simplest(&self) -> String {
        match self {
            Type::Int => "1".into(),
            Type::Boolean => "true".into(),
            Type::String => "\"\"".into(),
            Type::Class(_) => format!("new {self}()"),
            Type::Array(_) => format!("new {self}").replace("[]", &format!("[{SHORTEST_ARRAY}]")),
        }
    }

    /// Something to print that depends on `value`, if there is a short way to say one.
    pub fn shown(&self, value: &str) -> Option<String> {
        match self.element() {
            None if matches!(self, Type::Class(_)) => None,
            None => Some(value.into()),
            Some(Type::Int) => Some(format!("sum({value})")),
            Some(Type::Boolean) => Some(format!("count({value})")),
            Some(element) => element.shown(&format!("{value}[1]")),
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Type::Int => write!(out, "int"),
            Type::Boolean => write!(out, "boolean"),
            Type::String => write!(out, "String"),
            Type::Class(number) => write!(out, "C{number}"),
            Type::Array(element) => write!(out, "{element}[]"),
        }
    }
}
