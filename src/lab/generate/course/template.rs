//! Turns the text of a form into a fragment: fills its holes, gives its variables and functions fresh names,
//! and writes its calls in the level's syntax. `forms` explains the notation.

use super::forms::Kind;
use super::{Dice, Fragment, Generator, Place, typed};

/// One use of a form.
struct Instance {
    /// The number in the names of its variables, and in that of its first `def`.
    number: usize,
    parts: Vec<Fragment>,
}

impl Generator<'_> {
    pub(super) fn expand(
        &mut self,
        kind: Kind,
        text: &str,
        defs: &[(&str, &str)],
        place: &Place,
    ) -> Fragment {
        let mut instance = Instance { number: self.names + 1, parts: Vec::new() };
        self.names += defs.len().max(1);
        let inside_def = Place { scope: Vec::new(), ..place.clone() };
        let mut definitions = String::new();
        for (&(params, body), number) in defs.iter().zip(instance.number..) {
            let params = self.rewrite(params, &mut instance, &inside_def);
            let body = self.rewrite(body, &mut instance, &inside_def);
            definitions += &match self.aim.is_curried() {
                true => format!("def f{number} {params} = {body} end\n"),
                false => format!("def f{number}({}) {body} end\n", params.replace(' ', ", ")),
            };
        }
        let template = self.rewrite(text, &mut instance, place);
        typed(Fragment { definitions, ..Fragment::new(template, instance.parts) }, kind)
    }

    fn rewrite(&mut self, text: &str, instance: &mut Instance, place: &Place) -> String {
        let (mut done, mut rest) = (String::new(), text);
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(rest.len()).max(1);
            let (piece, after) = match first {
                '{' => {
                    let (hole, after) = rest[1..].split_once('}').expect("a hole is closed");
                    (self.fill(hole, sigil(&done, after), instance, place), after)
                }
                '@' => self.function(&rest[1..], instance, place),
                'a'..='z' if word == 1 => (format!("{first}{}", instance.number), &rest[1..]),
                _ => (rest[..word].to_owned(), &rest[word..]),
            };
            done += &piece;
            rest = after;
        }
        done
    }

    fn fill(&mut self, hole: &str, sigil: char, instance: &mut Instance, place: &Place) -> String {
        let mut words = hole.split(' ');
        let (kind, is_quiet) = match words.next() {
            Some("digit") => return (2 + self.below(8)).to_string(),
            Some("truth") => return self.pick(&["true", "false"]).into(),
            Some("rounds") => return self.pick(&["5", "7", "9", "11", "17"]).into(),
            Some("wide") => return self.wide().to_string(),
            Some("bool") => (Kind::Bool, place.is_quiet),
            Some("value") => (Kind::Value, place.is_quiet),
            Some("int") => (Kind::Int, place.is_quiet),
            Some("quiet") => (Kind::Int, true),
            _ => unreachable!("no hole is written {{{hole}}}"),
        };
        let mut scope = place.scope.clone();
        scope.extend(words.map(|name| format!("{name}{}", instance.number)));
        let part = self.expr(kind, &Place { scope, depth: place.depth.saturating_sub(1), is_quiet });
        instance.parts.push(part);
        format!("{sigil}{}", instance.parts.len() - 1)
    }

    /// About where an immediate operand runs out, tagged or not, or far beyond. A dozen can be added up.
    fn wide(&mut self) -> i64 {
        (1 << self.pick(&[30, 31, 32, 40, 57])) + self.pick(&[-1, 0, 5])
    }

    /// Rewrites the name or the call that follows an `@`, and gives the text after it.
    fn function<'t>(&mut self, text: &'t str, instance: &mut Instance, place: &Place) -> (String, &'t str) {
        let name = format!("f{}", instance.number + usize::from(text.as_bytes()[0] - b'0'));
        let Some((args, after)) = text[1..].strip_prefix('(').map(arguments) else {
            return (name, &text[1..]);
        };
        let args = args.into_iter().map(|arg| self.rewrite(arg, instance, place)).collect::<Vec<_>>();
        if !self.aim.is_curried() {
            return (format!("{name}({})", args.join(", ")), after);
        }
        let atom = |arg: &String| match arg.contains([' ', '(']) {
            true => format!(" ({arg})"),
            false => format!(" {}", arg.replace('#', "$")),
        };
        (name + &args.iter().map(atom).collect::<String>(), after)
    }
}

/// Splits what follows a call's `(` into its arguments and the text after its `)`.
fn arguments(text: &str) -> (Vec<&str>, &str) {
    let (mut args, mut start, mut depth) = (Vec::new(), 0, 0);
    for (position, character) in text.char_indices() {
        match (character, depth) {
            (';' | ')', 0) => {
                args.push(text[start..position].trim());
                start = position + 1;
                if character == ')' {
                    break;
                }
            }
            ('(', _) => depth += 1,
            (')', _) => depth -= 1,
            _ => {}
        }
    }
    (args, &text[start..])
}

/// A hole goes without parentheses only where no parser could read it otherwise.
fn sigil(before: &str, after: &str) -> char {
    let is_opened = before.is_empty() || ["(", "[", " in "].iter().any(|opener| before.ends_with(opener));
    if is_opened && (after.is_empty() || after.starts_with([')', ']'])) { '#' } else { '$' }
}
