//! What every front end makes of a source: a tree together with its errors.

use super::Diagnostic;

/// A program as far as it could be read, with the names and types that could be resolved. An editor needs that most
/// while the program is wrong. Only a program with no errors may be lowered or run.
pub struct Analysis<Program> {
    pub program: Program,
    /// In source order.
    pub errors: Vec<Diagnostic>,
}

impl<Program> Analysis<Program> {
    /// The program if it has no errors, or else those.
    pub fn accepted(self) -> Result<Program, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(self.program) } else { Err(self.errors) }
    }
}
