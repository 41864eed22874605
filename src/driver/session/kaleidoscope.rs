//! Kaleidoscope's REPL. A declaration is answered with its IR, and an expression with its value. The language
//! has no state but its functions, so each expression is run as a program of its own.

use super::{Dialogue, Entry, MidwayTest, Subject};
use crate::anf::Source;
use crate::driver::{build_ir, externs};
use crate::front::Diagnostic;
use crate::front::kaleidoscope::ast::{Body, Item, Prototype};
use crate::front::kaleidoscope::{self, Callees, Library, Program, lower_expression, lower_function};
use crate::interp;

pub struct Kaleidoscope {
    program: Program,
    library: Library,
}

impl Default for Kaleidoscope {
    fn default() -> Kaleidoscope {
        Kaleidoscope { program: Program::default(), library: externs::libm_alone() }
    }
}

impl Dialogue for Kaleidoscope {
    fn is_unfinished(&self, text: &str) -> bool {
        kaleidoscope::is_unfinished(&self.program, text)
    }

    fn is_open_ended(&self, text: &str) -> bool {
        kaleidoscope::is_open_ended(text)
    }

    fn continues(&self, line: &str) -> Option<bool> {
        kaleidoscope::continues(&self.program, line)
    }

    fn midway_test(&self) -> MidwayTest {
        Box::new(kaleidoscope::midway_test())
    }

    fn enter(&mut self, entry: &mut Entry) {
        for item in kaleidoscope::extend(&mut self.program, entry.source, entry.start) {
            // The output is closed by an interrupt, or because nobody reads it.
            let is_heard = entry.host.output.flush().is_ok();
            match item.map(|item| &self.program.items[item]) {
                Err(diagnostics) => entry.reject(diagnostics),
                Ok(Item::Expression(body)) if is_heard => self.evaluate(body, entry),
                Ok(Item::Expression(_)) => {}
                Ok(Item::Extern(prototype)) => {
                    answer(entry, || format!("Read extern:\n{}\n", signature(prototype)))
                }
                Ok(Item::Def(Prototype { name, .. }, _)) => {
                    *entry.latest = name.text.to_string();
                    let function = || lower_function(&self.program, &name.text, Callees::Named);
                    let listing = |anf| {
                        let ir = build_ir(&anf)
                            .map_or_else(|error| format!("{error}\n"), |ir| ir.without_header().to_string());
                        format!("Read function definition:\n{ir}")
                    };
                    answer(entry, || function().map(listing).unwrap_or_default());
                }
            }
        }
    }

    fn subject(&self, source: &Source, start: usize) -> Result<Option<Subject>, Vec<Diagnostic>> {
        let function =
            |program, name| lower_function(program, name, Callees::Included).map(Subject::Function);
        let text = source.text()[start..].trim();
        if self.program.function(text).is_some() {
            return Ok(function(&self.program, text));
        }
        let mut program = self.program.clone();
        let items: Vec<_> =
            kaleidoscope::extend(&mut program, source, start).into_iter().collect::<Result<_, _>>()?;
        Ok(items.last().and_then(|&item| match &program.items[item] {
            Item::Expression(body) => Some(Subject::Expression(lower_expression(&program, body, None))),
            Item::Def(prototype, _) | Item::Extern(prototype) => function(&program, &prototype.name.text),
        }))
    }
}

impl Kaleidoscope {
    fn evaluate(&self, body: &Body, entry: &mut Entry) {
        *entry.latest = entry.quote(body.tree.spans[body.root]);
        let lowered = lower_expression(&self.program, body, Some("Evaluated to "));
        match kaleidoscope::check_externs(&self.program, &lowered, &self.library) {
            Ok(()) => _ = interp::anf::run(&lowered, entry.source, entry.host),
            Err(diagnostics) => entry.reject(diagnostics),
        }
    }
}

/// The declarations of a file that is loaded go unanswered.
fn answer(entry: &mut Entry, text: impl FnOnce() -> String) {
    if entry.file.is_none() {
        // A failure shows again at the next flush.
        _ = entry.host.output.write_all(text().as_bytes());
    }
}

/// As the IR writes the heading of a function.
fn signature(Prototype { name, params, .. }: &Prototype) -> String {
    let params = Vec::from_iter(params.iter().map(|param| format!("{}: f64", param.text)));
    format!("extern {}({}) -> f64", name.text, params.join(", "))
}
