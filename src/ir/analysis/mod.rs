//! Facts about the IR. Each analysis returns a value and changes nothing. It describes the function as it was, so a
//! pass that changes edges must compute it again.

mod call_graph;
mod cfg;
mod counted;
mod dominators;
mod effects;
pub mod flow;
mod kinds;
mod known_fields;
mod location;
mod loops;
mod phis;
mod ranges;
mod recursion;
mod scoped_map;

pub use call_graph::{CallGraph, code_of, shapes_used};
pub use cfg::Cfg;
pub use counted::CountedLoop;
pub use dominators::{Dominators, Frontiers, NearestDominator};
pub use effects::ProgramEffects;
pub use kinds::Kinds;
pub use known_fields::{KnownFields, Records};
pub use location::{Location, located_calls};
pub use loops::Loops;
pub use phis::redundant_phis;
pub use ranges::Ranges;
pub use recursion::endless_recursions;
pub use scoped_map::ScopedMap;
