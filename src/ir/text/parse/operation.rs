//! Reads operations and constants. This is the inverse of [`spelling`](crate::anf::spelling).

use super::declarations::Declarations;
use super::error::{ParseError, Parsed};
use super::words::{Text, quoted};
use crate::anf::spelling::{CONSTANTS, LAYOUTS, PLAIN_OPS, PLAIN_TESTS};
use crate::anf::{Atom, Barrier, Callee, Layout, Op, Place, Test};

/// A tagged integer has 63 bits.
const LARGEST_TAGGED: i64 = i64::MAX >> 1;

/// An example of each operation that may have details in brackets.
const DETAILED_OPS: &[&str] = &[
    "new[tuple2]",
    "new_array[i32]",
    "call[f]",
    "call_method[area]",
    "call_extern[sin]",
    "libm[sin]",
    "is_element[pair]",
    "is_shape[&f]",
    "check_element[pair]",
    "check_field[next]",
    "element[pair]",
    "field[next, 0]",
    "capture[0]",
    "item[i32]",
    "global[count]",
    "set_element[pair]",
    "set_field[next, 0]",
    "set_item[i32]",
    "set_global[count]",
];

/// Each word that starts a terminator, with an example.
pub const TERMINATORS: &[(&str, &str)] = &[
    ("jump", "jump b1(x, y)"),
    ("branch", "branch c, b1, b2"),
    ("switch", "switch x, 0: b1, 1: b2, else: b3"),
    ("return", "return x"),
    ("tail", "tail call[f] x"),
    ("exit", "exit"),
    ("unreachable", "unreachable"),
];

/// `word` is the operation's name, and `details` is what follows it in brackets.
pub fn operation(text: Text, declared: &mut Declarations, word: &str, details: &[&str]) -> Parsed<Op> {
    let op = match (word, details) {
        ("new", [shape]) => Some(Op::New(declared.shape(shape)?)),
        ("new_array", [rep]) => Some(Op::NewArray(text.rep(rep)?)),
        ("call", [symbol]) => Some(Op::Call(Callee::Function(declared.functions.get(symbol)?))),
        ("call_method", [name]) => Some(Op::Call(Callee::Method(declared.selectors.get(name)?))),
        ("call_extern", [name]) => Some(Op::Call(Callee::Extern(declared.c_function(name)?))),
        ("libm", [name]) => Some(Op::Libm(declared.c_function(name)?)),
        _ => match word.split_once('_') {
            Some(("is", name)) => test(text, declared, name, details)?.map(Op::Is),
            Some(("check", name)) => test(text, declared, name, details)?.map(Op::Check),
            Some(("set", name)) => {
                let (name, barrier) = name
                    .strip_prefix("quietly_")
                    .map_or((name, Barrier::Needed), |name| (name, Barrier::Skipped));
                place(text, declared, name, details)?.map(|place| Op::Store(place, barrier))
            }
            _ => place(text, declared, word, details)?.map(Op::Load).or(plain(PLAIN_OPS, word, details)),
        },
    };
    op.ok_or_else(|| unknown_operation(text, word))
}

fn plain<T: Copy>(table: &[(T, &str)], word: &str, details: &[&str]) -> Option<T> {
    table.iter().find(|(_, spelling)| *spelling == word && details.is_empty()).map(|&(item, _)| item)
}

fn test(text: Text, declared: &mut Declarations, name: &str, details: &[&str]) -> Parsed<Option<Test>> {
    Ok(match (name, details) {
        ("field", [field]) => Some(Test::HasField(declared.fields.get(field)?)),
        ("element", [layout]) => Some(Test::HasElement(text.keyword(LAYOUTS, "layout", layout)?)),
        ("shape", [shape]) => Some(Test::Shape(declared.shape(shape)?)),
        _ => plain(PLAIN_TESTS, name, details),
    })
}

fn place(text: Text, declared: &Declarations, name: &str, details: &[&str]) -> Parsed<Option<Place>> {
    Ok(Some(match (name, details) {
        ("element", []) => Place::Element(Layout::Any),
        ("element", [layout]) => Place::Element(text.keyword(LAYOUTS, "layout", layout)?),
        ("field", [field]) => Place::Field(declared.fields.get(field)?, None),
        ("field", [field, position]) => {
            Place::Field(declared.fields.get(field)?, Some(text.count(position, 0)?))
        }
        ("capture", [position]) => Place::Capture(text.count(position, 0)?),
        ("item", [rep]) => Place::Item(text.rep(rep)?),
        ("global", [global]) => Place::Global(declared.globals.get(global)?),
        _ => return Ok(None),
    }))
}

/// Either the name is unknown, or the details do not suit it.
fn unknown_operation(text: Text, word: &str) -> ParseError {
    let tests = PLAIN_TESTS.iter().flat_map(|(_, test)| [format!("is_{test}"), format!("check_{test}")]);
    let others = PLAIN_OPS.iter().map(|&(_, op)| op).chain(TERMINATORS.iter().map(|&(keyword, _)| keyword));
    let examples = Vec::from_iter(DETAILED_OPS.iter().copied().chain(others).map(String::from).chain(tests));
    let names = || examples.iter().map(|example| example.split('[').next().unwrap_or_default());
    match names().position(|name| name == word) {
        Some(position) => text.malformed(&[word], "operation", &examples[position]),
        None => {
            let error = text.unknown("operation", word, names());
            let hint = other_notation(word).map(String::from).or(error.hint.clone());
            error.hint(
                hint.unwrap_or("the operation comes before its operands, as in `sum = add x, 1`".into()),
            )
        }
    }
}

/// What to write in place of a word that would be right in LLVM's IR or a textbook's.
fn other_notation(word: &str) -> Option<&'static str> {
    Some(match word {
        "ret" => "write `return`",
        "br" | "goto" | "jmp" => "write `jump b1`, or `branch c, b1, b2`",
        "phi" | "φ" => {
            "give the block a parameter, as in `b1(x):`, and pass it an argument with `jump b1(y)`"
        }
        _ if word.starts_with(['/', '#']) => "a comment starts with `;`",
        _ if matches!(word, "copy" | "mov") || word.starts_with(|first: char| first.is_ascii_digit()) => {
            "no instruction copies; use the operand itself wherever you would use the copy"
        }
        _ => return None,
    })
}

/// `None` if `word` does not start as a constant does.
pub fn constant(text: Text, declared: &mut Declarations, word: &str) -> Parsed<Option<Atom>> {
    Ok(match word.as_bytes()[0] {
        b'&' => Some(Atom::Static(declared.shape(word)?)),
        b'"' => {
            let string: String = serde_json::from_str(word).map_err(|_| {
                ParseError::new("cannot read this string", text.span(word), "here")
                    .hint("a string is written as in JSON, and ends on its own line")
            })?;
            Some(Atom::Text(declared.tables.text(&string)))
        }
        b'0'..=b'9' | b'-' | b'+' => Some(number(text, word)?),
        _ => plain(CONSTANTS, word, &[]),
    })
}

fn number(text: Text, word: &str) -> Parsed<Atom> {
    if let Some(digits) = word.strip_suffix("i64") {
        text.integer(digits, i64::MIN..=i64::MAX).map(Atom::I64)
    } else if let Some(digits) = word.strip_suffix("i32") {
        text.integer(digits, i32::MIN..=i32::MAX).map(Atom::I32)
    } else if let Some(digits) = word.strip_suffix("i32x8") {
        text.integer(digits, i32::MIN..=i32::MAX).map(Atom::I32x8)
    } else if let Some(digits) = word.strip_suffix("f64") {
        let error =
            |_| ParseError::new(format!("cannot read the number {}", quoted(word)), text.span(word), "here");
        digits.parse().map(Atom::double).map_err(error)
    } else if word.contains('.') {
        Err(text.malformed(&[word], "number", "1.5f64"))
    } else {
        text.integer(word, -LARGEST_TAGGED - 1..=LARGEST_TAGGED).map(Atom::Int)
    }
}
