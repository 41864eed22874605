//! `--function`: which functions a name picks out. A name of the source picks the function with all the
//! variants that the optimiser made of it, and a symbol of a listing picks just one.

use std::collections::BTreeSet;

use la_arena::ArenaMap;

use super::Error;
use crate::anf::{self, FuncId, Tables};
use crate::front::Outline;

/// `None` picks every function.
#[derive(Clone, Copy, Default)]
pub struct Only<'a>(pub Option<&'a str>);

impl Only<'_> {
    pub fn picks(self, tables: &Tables, function: FuncId) -> bool {
        let name = &tables.functions[function];
        self.picks_name(&name.source) || self.0 == Some(&name.symbol)
    }

    /// A method answers to its own name too, without its class.
    fn picks_name(self, name: &str) -> bool {
        self.0
            .is_none_or(|wanted| name == wanted || name.split_once('.').is_some_and(|(_, own)| own == wanted))
    }

    /// Drops the functions that are not picked. It is an error if none is left.
    pub fn retain<T>(self, tables: &Tables, functions: &mut ArenaMap<FuncId, T>) -> Result<(), Error> {
        let (picked, others): (Vec<_>, Vec<_>) =
            functions.iter().map(|(id, _)| id).partition(|&id| self.picks(tables, id));
        if picked.is_empty() {
            let is_gone = tables.functions.iter().any(|(id, _)| self.picks(tables, id));
            return Err(
                self.missing(is_gone, others.iter().map(|&id| tables.functions[id].symbol.to_string()))
            );
        }
        others.into_iter().for_each(|id| _ = functions.remove(id));
        Ok(())
    }

    /// The outlines of the functions that are picked.
    pub fn outline(self, tree: &impl Outline) -> Result<String, Error> {
        let (picked, others): (Vec<_>, Vec<_>) =
            tree.function_outlines().into_iter().partition(|(name, _)| self.picks_name(name));
        if picked.is_empty() {
            return Err(self.missing(false, others.into_iter().map(|(name, _)| name)));
        }
        Ok(picked.into_iter().map(|(_, outline)| outline).collect())
    }

    fn missing(self, is_gone: bool, present: impl Iterator<Item = String>) -> Error {
        let present = BTreeSet::from_iter(present).into_iter().collect();
        Error::NoSuchFunction { name: self.0.unwrap_or_default().into(), is_gone, present }
    }
}

/// The functions that the source has, in alphabetical order.
pub fn defined_names(program: &anf::Program) -> Vec<String> {
    let written = program.functions.iter().filter(|(_, function)| function.span.is_some());
    let names = written.map(|(id, _)| program.tables.functions[id].source.to_string());
    BTreeSet::from_iter(names).into_iter().collect()
}
