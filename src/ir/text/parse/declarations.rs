//! Reads the lines outside functions: the header, and the declarations of fields, globals, selectors and shapes.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::error::{ParseError, Parsed};
use super::words::{LONGEST_NAME, Names, Text, quoted};
use crate::anf::{
    ClosureShape, Extern, ExternId, Field, FieldId, FuncId, Global, GlobalId, Rep, Rules, Selector,
    SelectorId, Shape, ShapeId, Tables,
};
use crate::ir::text::VERSION;

/// Each word that can start such a line, with an example of the line.
const FORMS: &[(&str, &str)] = &[
    ("entry", "entry main"),
    ("failure_status", "failure_status 1"),
    ("keep_recursion", "keep_recursion"),
    ("speculated", "speculated"),
    ("field", "field next: value"),
    ("global", "global count: i32"),
    ("selector", "selector area: i32"),
    ("record", "record square(side, area = square_area)"),
    ("closure", "closure &f(arity 1, captures 0, number 0, supplied 0)"),
    ("function", "function f(x) -> value {"),
];

pub struct Declarations<'t> {
    text: Text<'t>,
    pub tables: Tables,
    pub rules: Rules,
    pub has_speculated: bool,
    entry: Option<FuncId>,
    settings: Names<'t, ()>,
    pub functions: Names<'t, FuncId>,
    pub fields: Names<'t, FieldId>,
    pub globals: Names<'t, GlobalId>,
    pub selectors: Names<'t, SelectorId>,
    /// Records, and closures with their `&`.
    shapes: Names<'t, ShapeId>,
    externs: FxHashMap<SmolStr, ExternId>,
}

impl<'t> Declarations<'t> {
    pub fn new(text: Text<'t>) -> Declarations<'t> {
        Declarations {
            text,
            tables: Tables::default(),
            rules: Rules { recursion_may_loop: true, failure_status: None },
            has_speculated: false,
            entry: None,
            settings: Names::new(text, "setting"),
            functions: Names::new(text, "function"),
            fields: Names::new(text, "field"),
            globals: Names::new(text, "global"),
            selectors: Names::new(text, "selector"),
            shapes: Names::new(text, "shape"),
            externs: FxHashMap::default(),
        }
    }

    /// Tells whether the first line gives the version. A file that does not is of version 1.
    pub fn version(&self, line: &[&str]) -> Parsed<bool> {
        match *line {
            ["version", number] if number.parse() == Ok(VERSION) => Ok(true),
            ["version", number] => {
                let headline =
                    format!("this Hatch reads version {VERSION} of the IR, not version {}", quoted(number));
                Err(ParseError::new(headline, self.text.span(number), "here")
                    .hint("use the Hatch that wrote the file, or print the IR again from its source"))
            }
            ["version", ..] => Err(self.text.malformed(line, "line", "version 1")),
            _ => Ok(false),
        }
    }

    pub fn entry(&self) -> Option<FuncId> {
        self.entry.or(self.functions.find("main"))
    }

    /// A second function of the same name is reported when its turn comes.
    pub fn declare_function(&mut self, symbol: &'t str) {
        _ = self.functions.define(symbol, self.tables.declare_function(symbol, symbol));
    }

    /// Gives the function that a heading starts. If its name is wrong, that is a new one, to take the body.
    pub fn define_function(&mut self, heading: &[&'t str]) -> (FuncId, Parsed<()>) {
        let declared = heading.get(1).and_then(|&symbol| Some((symbol, self.functions.find(symbol)?)));
        match declared {
            Some((symbol, id)) => (id, self.text.check_name(symbol).and(self.functions.define(symbol, id))),
            None => (self.tables.declare_function("", ""), Ok(())),
        }
    }

    pub fn line(&mut self, line: &[&'t str]) -> Parsed<()> {
        let text = self.text;
        match *line {
            [setting @ "entry", symbol] => {
                self.entry = Some(self.functions.get(symbol)?);
                self.settings.define(setting, ())
            }
            [setting @ "failure_status", status] => {
                self.rules.failure_status = Some(text.integer(status, 1..=u8::MAX)?);
                self.settings.define(setting, ())
            }
            [setting @ "keep_recursion"] => {
                self.rules.recursion_may_loop = false;
                self.settings.define(setting, ())
            }
            [setting @ "speculated"] => {
                self.has_speculated = true;
                self.settings.define(setting, ())
            }
            [kind @ ("field" | "global" | "selector"), name, ":", rep] => self.typed_name(kind, name, rep),
            ["record", name, "(", ref members @ .., ")"] => {
                text.check_name(name)?;
                if tuple_length(name).is_some() {
                    return Err(ParseError::new(
                        "a record cannot have the name of a tuple",
                        text.span(name),
                        "here",
                    ));
                }
                let record = self.record(members);
                self.define_shape(name, record)
            }
            ["closure", name, "(", ref details @ .., ")"] => {
                let closure = self.closure(name, details).unwrap_or_else(|| Err(self.malformed(line)));
                self.define_shape(name, closure)
            }
            _ => Err(self.malformed(line)),
        }
    }

    fn malformed(&self, line: &[&str]) -> ParseError {
        match FORMS.iter().find(|(keyword, _)| *keyword == line[0]) {
            Some((_, example)) => self.text.malformed(line, "declaration", example),
            None if line[0] == "version" => {
                ParseError::new("the version must be on the first line", self.text.span_of(line), "here")
            }
            None => self.text.unknown("declaration", line[0], FORMS.iter().map(|&(keyword, _)| keyword)),
        }
    }

    /// The name is defined even if its representation is wrong, so that its uses are not mistakes too.
    fn typed_name(&mut self, kind: &str, name: &'t str, rep_word: &str) -> Parsed<()> {
        self.text.check_name(name)?;
        let written = self.text.rep(rep_word);
        let rep = *written.as_ref().unwrap_or(&Rep::Value);
        match kind {
            "field" => self.fields.define(name, self.tables.fields.alloc(Field { name: name.into(), rep })),
            "global" => {
                self.globals.define(name, self.tables.globals.alloc(Global { name: name.into(), rep }))
            }
            _ => self
                .selectors
                .define(name, self.tables.selectors.alloc(Selector { name: name.into(), result: rep })),
        }?;
        if kind != "selector" && !rep.is_storable() {
            return Err(ParseError::new(
                format!("a {kind} must be a value, an i32 or a bool"),
                self.text.span(rep_word),
                "here",
            ));
        }
        written.map(drop)
    }

    /// Likewise, a pair stands in for a shape that is wrong.
    fn define_shape(&mut self, name: &'t str, shape: Parsed<Shape>) -> Parsed<()> {
        let id = self.tables.shape(shape.as_ref().map_or(Shape::Tuple(2), Shape::clone));
        self.shapes.define(name, id).and(shape.map(drop))
    }

    fn record(&self, mut members: &[&'t str]) -> Parsed<Shape> {
        let (mut fields, mut methods) = (Vec::new(), Vec::new());
        let (mut field_names, mut method_names) =
            (Names::new(self.text, "field"), Names::new(self.text, "method"));
        loop {
            members = match *members {
                [selector, "=", code, ref rest @ ..] => {
                    methods.push((self.selectors.get(selector)?, self.functions.get(code)?));
                    method_names.define(selector, ())?;
                    rest
                }
                [field, ref rest @ ..] => {
                    fields.push(self.fields.get(field)?);
                    field_names.define(field, ())?;
                    rest
                }
                [] => {
                    return Ok(Shape::Record {
                        fields: fields.into_iter().collect(),
                        methods: methods.into_iter().collect(),
                    });
                }
            };
        }
    }

    /// `None` if the words do not have the form of a closure's declaration.
    fn closure(&self, name: &str, details: &[&str]) -> Option<Parsed<Shape>> {
        let symbol = name.strip_prefix('&')?;
        let ["arity", arity, "captures", captures, "number", number, "supplied", supplied] = *details else {
            return None;
        };
        let shape = || {
            let captures = self.text.count(captures, 0)?;
            Ok(Shape::Closure(ClosureShape {
                code: self.functions.get(symbol)?,
                arity: self.text.count(arity, 1)?,
                captures,
                number: self.text.integer(number, 0..=u32::MAX)?,
                supplied: self.text.integer(supplied, 0..=captures)?,
            }))
        };
        Some(shape())
    }

    /// Tuples need no declaration.
    pub fn shape(&mut self, word: &str) -> Parsed<ShapeId> {
        match tuple_length(word) {
            Some(length) => Ok(self.tables.shape(Shape::Tuple(self.text.count(length, 2)?))),
            None => self.shapes.get(word).map_err(|error| match error.hint {
                Some(_) => error,
                None => error.hint("a `closure` or `record` line above must declare it"),
            }),
        }
    }

    /// Nor do C functions. A name is letters and digits, which keeps it apart from those of the back end and the
    /// runtime. That of a Kaleidoscope operator ends with a punctuation mark, and is written as a string.
    pub fn c_function(&mut self, word: &str) -> Parsed<ExternId> {
        let name: SmolStr = serde_json::from_str::<String>(word).map_or(word.into(), SmolStr::from);
        let is_operator = ["unary", "binary"].iter().any(|kind| {
            name.strip_prefix(kind)
                .is_some_and(|rest| matches!(rest.as_bytes(), [mark] if mark.is_ascii_punctuation()))
        });
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !(is_plain || is_operator) || name.len() > LONGEST_NAME {
            let headline =
                format!("the name of a C function must be up to {LONGEST_NAME} letters and digits");
            return Err(ParseError::new(headline, self.text.span(word), "here"));
        }
        Ok(*self
            .externs
            .entry(name)
            .or_insert_with_key(|name| self.tables.externs.alloc(Extern { name: name.clone() })))
    }
}

/// The `3` of `tuple3`.
fn tuple_length(name: &str) -> Option<&str> {
    name.strip_prefix("tuple")
        .filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}
