//! The third stage: what Java asks of a program beyond its types. `flow` follows the code; here are the names that
//! are reserved, and the limits on what `new` may make.
//!
//! Dead code, which Java rejects, is accepted and skipped.

mod fault;
mod flow;

use rustc_hash::FxHashSet;

use self::fault::Fault;
use super::Program;
use super::ast::{Expr, ExprKind, MethodId, Name};
use super::symbols::Type;
use crate::front::limits::{Findings, MOST_MEMBERS};

/// As in Java. Each size of a `new` is a loop, inside which all the others are live.
const MOST_DIMENSIONS: usize = 255;

pub fn faults(program: &Program) -> Findings {
    let tree = &program.tree;
    let class_names = || tree.classes.values().map(|class| &class.name);
    let is_reserved = |name: &&Name| matches!(&*name.text, "var" | "yield" | "record" | "sealed" | "permits");
    let methods = tree.methods.iter().filter(|&(id, _)| clashes_with_object(program, id));
    let reserved = class_names().filter(is_reserved).chain(methods.map(|(_, method)| &method.name));
    let mut faults: Findings = reserved.cloned().map(Fault::ReservedName).collect();

    let live = flow::follow(program, &mut faults);
    let live = || live.iter().map(|&expr| &tree.exprs[expr]);
    let integer = class_names().chain(tree.variables.values()).find(|name| name.text == "Integer");
    faults.extend(live().filter_map(|&Expr { ref kind, at, .. }| match kind {
        ExprKind::ParseInt(_) => Some(Fault::HiddenInteger { at, declared: integer?.span }),
        ExprKind::Call { receiver: None, method, .. } if method.text == "yield" => {
            Some(Fault::ReservedName(method.clone()))
        }
        ExprKind::NewArray(_, sizes) if sizes.len() > MOST_DIMENSIONS => {
            Some(Fault::TooManyDimensions { at })
        }
        _ => None,
    }));
    faults.extend(too_many_members(program, live()));
    faults
}

/// Whether it has the name and parameters of a method of `Object`, which it may not override.
fn clashes_with_object(Program { tree, symbols, .. }: &Program, id: MethodId) -> bool {
    let method = &tree.methods[id];
    let result = symbols.signatures[id].result.filter(|_| !method.is_static);
    match &*method.name.text {
        _ if !method.params.is_empty() => false,
        "finalize" | "getClass" | "notify" | "notifyAll" | "wait" => true,
        "clone" => matches!(result, None | Some(Type::INT | Type::BOOLEAN)),
        "toString" => result != Some(Type::STRING),
        "hashCode" => result != Some(Type::INT),
        _ => false,
    }
}

/// Each class that is instantiated gets a table of all that it inherits. A superclass counts as a member.
fn too_many_members<'a>(
    Program { tree, symbols, .. }: &Program,
    mut live: impl Iterator<Item = &'a Expr>,
) -> Option<Fault> {
    let (mut instantiated, mut members) = (FxHashSet::default(), 0);
    live.find_map(|expr| {
        let ExprKind::New(name) = &expr.kind else { return None };
        let class = Some(symbols.class_names[&name.text]).filter(|&class| instantiated.insert(class))?;
        let ancestors = symbols.ancestors(class).map(|class| &tree.classes[class]);
        members += ancestors.map(|class| 1 + class.fields.len() + class.methods.len()).sum::<usize>();
        (members > MOST_MEMBERS).then_some(Fault::TooManyMembers { at: name.span })
    })
}
