//! Facts about the IR. Each analysis returns a value and changes nothing.

mod calls;
mod cfg;
mod dominators;
pub mod flow;
mod kinds;
mod loops;
mod phis;
mod ranges;
mod recursion;

pub use calls::{CallGraph, ProgramEffects, located_calls, shapes_used};
pub use cfg::Cfg;
pub use dominators::{Dominators, Frontiers, NearestDominator, Scoped};
pub use kinds::Kinds;
pub use loops::Loops;
pub use phis::redundant_phis;
pub use ranges::Ranges;
pub use recursion::endless_recursions;
