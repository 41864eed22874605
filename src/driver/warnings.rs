//! Advice before the run: recursion that cannot end; for Bird, the operations that the flow analysis shows to be
//! doomed, in the words of the source, and unused variables; for Kaleidoscope, missing externs that are never reached.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checked;
use crate::anf::{Tables, Test};
use crate::front::Diagnostic;
use crate::front::bird::{self, ast::Meaning};
use crate::ir::analysis::flow::{self, Doom, Doomed};
use crate::ir::analysis::{Kinds, endless_recursions};
use crate::ir::{self, Origin};

/// In source order.
pub fn warnings(checked: &Checked) -> Vec<Diagnostic> {
    // A program that is too large to build is still checked, but gets no advice.
    let Ok(program) = ir::build(&checked.lower()) else { return Vec::new() };
    let mut warnings = match checked {
        Checked::Bird(tree) => bird_warnings(tree, &program),
        // A missing extern that is called is no mistake yet, since `--link` may supply it.
        _ => checked.check_externs(&[]).unwrap_or_default(),
    };
    warnings.extend(endless_recursions(&program).filter_map(|(function, site)| {
        let headline = format!(
            "function {} calls itself on every path, so it never returns",
            program.tables.functions[function].source
        );
        let warning =
            Diagnostic::warning(headline, program.origins[site?].span, "each of these calls takes stack");
        Some(warning.hint(Some("give it a base case, which it tests for before this call")))
    }));
    warnings.sort_by_key(|warning| warning.primary.span.start);
    warnings
}

fn bird_warnings(tree: &bird::Program, program: &ir::Program) -> Vec<Diagnostic> {
    let variables: FxHashMap<_, _> = (tree.meanings.iter())
        .filter_map(|(expr, meaning)| match meaning {
            Meaning::Variable(binding, _) => Some((tree.spans[expr], tree.bindings[*binding].span)),
            _ => None,
        })
        .collect();
    let mut warnings: Vec<Diagnostic> = bird::unused_variables(tree).collect();
    let mut blamed = FxHashSet::default();
    for Doomed { site, doom } in flow::doomed(program, flow::analyse(program).as_ref()) {
        let Some(Origin { span, .. }) = site.map(|site| program.origins[site]) else { continue };
        let warning = describe(&doom, span, &program.tables);
        // A variable with the wrong value is one mistake, however often it is used.
        match variables.get(&span) {
            Some(&binding) if blamed.insert(binding) => warnings.push(warning.also(binding, "bound here")),
            None if blamed.insert(span) => warnings.push(warning),
            _ => {}
        }
    }
    warnings
}

fn describe(doom: &Doom, span: crate::anf::Span, tables: &Tables) -> Diagnostic {
    let fails = |why: &str, label: String| {
        Diagnostic::warning(format!("this fails if it is reached: {why}"), span, label)
    };
    match *doom {
        Doom::Fails(test @ Test::NonZero, _) => fails(test.fault().headline(), "this is always 0".into()),
        Doom::Fails(test @ Test::HasField(field), kinds) => {
            let why = format!("{} {}", test.fault().headline(), tables.fields[field].name);
            if kinds.overlaps(Kinds::RECORD) {
                fails(&why, "no record that comes here has this field".into())
            } else {
                fails(&why, format!("this is always asked of {}", in_words(kinds)))
            }
        }
        Doom::Fails(test @ Test::Closure, kinds) => {
            fails(test.fault().headline(), format!("what is applied here is always {}", in_words(kinds)))
        }
        Doom::Fails(test, kinds) => {
            fails(test.fault().headline(), format!("this is always {}", in_words(kinds))).hint(
                (test == Test::Sendable && kinds.overlaps(Kinds::TUPLE))
                    .then_some("send the elements one by one"),
            )
        }
        Doom::Index { index, longest } => fails(
            &format!("tuple index {index} is out of bounds"),
            format!("no tuple that comes here has an index outside 0 to {}", longest - 1),
        ),
        Doom::IdleChild { arity } => Diagnostic::warning(
            "this child does nothing: its function needs more than the channel",
            span,
            format!("the function still takes {arity} arguments, and gets one"),
        )
        .hint(Some(
            "give it the others first, as in `parallel(f x)`, and make the channel its last parameter",
        )),
    }
}

fn in_words(kinds: Kinds) -> String {
    let words = [
        (Kinds::INTEGER, "an integer"),
        (Kinds::BOOLEAN, "a boolean"),
        (Kinds::TUPLE, "a tuple"),
        (Kinds::RECORD, "a record"),
        (Kinds::CLOSURE, "a closure"),
        (Kinds::CHANNEL, "a channel"),
    ];
    Vec::from_iter(words.into_iter().filter(|(kind, _)| kinds.overlaps(*kind)).map(|(_, word)| word))
        .join(" or ")
}
