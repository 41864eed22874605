//! Bird's REPL. Only an expression has an answer, which is its value.

use super::{Dialogue, Entry, MidwayTest, Subject};
use crate::anf::Source;
use crate::front::Diagnostic;
use crate::front::bird::ast::Expr;
use crate::front::bird::{self, Action, Added, Entries, lower_def, lower_expression};
use crate::interp::bird::Repl;

#[derive(Default)]
pub struct Bird {
    entries: Entries,
    interpreter: Repl,
}

impl Dialogue for Bird {
    fn is_unfinished(&self, text: &str) -> bool {
        self.entries.is_unfinished(text)
    }

    fn midway_test(&self) -> MidwayTest {
        Box::new(bird::midway_test())
    }

    fn enter(&mut self, entry: &mut Entry) {
        let Added { last_def, action } = match self.entries.add(entry.source, entry.start) {
            Ok(added) => added,
            Err(diagnostics) => return entry.reject(diagnostics),
        };
        let program = self.entries.program();
        if let Some(def) = last_def {
            *entry.latest = program.functions[def].title().into();
        }
        let Some(action) = action else { return };
        *entry.latest = entry.quote(program.spans[action.expr()]);
        self.interpreter.run(program, action, entry.source, entry.host);
        if let Action::Keep(binding, _) = action
            && self.interpreter.has(binding)
        {
            self.entries.keep(binding);
        }
    }

    fn subject(&self, source: &Source, start: usize) -> Result<Option<Subject>, Vec<Diagnostic>> {
        let mut entries = self.entries.clone();
        let Added { last_def, action } = match entries.def_named(source.text()[start..].trim()) {
            Some(def) => Added { last_def: Some(def), action: None },
            None => entries.add(source, start)?,
        };
        Ok(match action {
            Some(action) => {
                let lowered = lower_expression(entries.program(), action.expr());
                let may_be_function =
                    matches!(entries.program().exprs[action.expr()], Expr::Name(_) | Expr::Fun(_));
                Some(if may_be_function { Subject::Function(lowered) } else { Subject::Expression(lowered) })
            }
            None => last_def.map(|def| Subject::Function(lower_def(entries.program(), def))),
        })
    }
}
