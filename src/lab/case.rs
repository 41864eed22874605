//! Annotated programs: a test is one file, whose comments say what it is given and what it must do.
//! A comment that looks meant as an annotation is either obeyed or complained of, and never passed over.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::annotation::{Annotation, is_data};
use super::comments::{CommentSyntax, Remark};
use super::run::Given;
use crate::front::bird::level::Levels;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    pub given: Given,
    /// Standard output, which is compared line by line.
    pub out: String,
    pub is_unordered: bool,
    pub exit: u8,
    pub strictness: Strictness,
    /// Whether it keeps so little that only a faulty collector runs out of heap.
    pub needs_gc: bool,
    /// If there are any, the program must be rejected with these texts, in order unless `is_unordered`.
    pub errors: Vec<String>,
    /// MiniJava: the lines that the course's error format reports.
    pub violations: Vec<u32>,
    pub syntax_error: Option<u32>,
    pub points: Option<f64>,
    pub is_hidden: bool,
    pub level: Option<Levels>,
    pub topic: Option<String>,
    /// Whether any annotation says what the program must do.
    pub has_expectations: bool,
}

/// How much of a run is compared. Only an [OUnit list](super::ounit) asks for less than all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Strictness {
    #[default]
    Full,
    /// The white space around the output does not count, nor a closure's address.
    TrimmedOutput,
    StatusOnly,
}

#[derive(Debug, PartialEq, Eq)]
pub struct BadAnnotation {
    line: u32,
    comment: String,
    problem: Problem,
}

#[derive(Debug, PartialEq, Eq)]
enum Problem {
    Malformed,
    Double,
    Contradicts { line: u32 },
    Stray { key: &'static str, syntax: CommentSyntax },
}

impl Case {
    /// All that can be read, and the first comment that is at fault.
    pub fn read(text: &str, syntax: CommentSyntax) -> (Case, Option<BadAnnotation>) {
        let (mut case, mut problems) = (Case::default(), Vec::new());
        let (mut said, mut settled) = (FxHashSet::default(), FxHashMap::default());
        let remarks = syntax.remarks(text);
        for (remark, annotation) in remarks.iter().filter_map(|it| Some((it, Annotation::exact(it)?))) {
            said.insert(annotation);
            if annotation.is_double(syntax) {
                problems.push((remark, Problem::Double));
            } else if case.annotate(annotation).is_none() {
                problems.push((remark, Problem::Malformed));
            }
            for (question, answer) in answers(annotation) {
                let &mut (line, first) = settled.entry(question).or_insert((remark.line, answer));
                problems.extend((answer != first).then_some((remark, Problem::Contradicts { line })));
            }
        }
        for remark in remarks.iter().filter(|remark| Annotation::exact(remark).is_none()) {
            match Annotation::loose(remark.text).filter(|stray| !said.contains(stray)) {
                Some(stray) if stray.is_double(syntax) && !stray.key.ends_with(':') => {
                    problems.push((remark, Problem::Double))
                }
                Some(stray) if case.would_miss(stray, remark) => {
                    problems.push((remark, Problem::Stray { key: stray.key, syntax }))
                }
                _ => {}
            }
        }
        // A fault may be in the very comment that hides the test.
        case.is_hidden |= problems.iter().any(|(remark, _)| remark.text.to_lowercase().contains("hidden"));
        let first = problems.into_iter().min_by_key(|(remark, _)| remark.line);
        (case, first.map(|(it, problem)| BadAnnotation { line: it.line, comment: it.text.into(), problem }))
    }

    /// Whether `stray`, which is misspelt or misplaced, is likelier an annotation than prose.
    fn would_miss(&self, stray: Annotation, remark: &Remark) -> bool {
        match stray.key {
            "out:" | "error:" => is_data(stray.text) || !self.has_expectations,
            "hidden" | "unordered" if stray.text.is_empty() => {
                !remark.is_beside_code || !self.has_expectations
            }
            "hidden" | "unordered" | "stdin:" | "args:" => is_data(stray.text),
            "env:" if stray.text.contains(' ') => false,
            _ => Case::default().annotate(stray).is_some(),
        }
    }

    /// `None` if the annotation is malformed.
    fn annotate(&mut self, Annotation { key, text }: Annotation) -> Option<()> {
        match key {
            "stdin:" => self.given.stdin.extend([text, "\n"]),
            "args:" => self.given.args.extend(text.split_whitespace().map(String::from)),
            "env:" => {
                self.given.env.push(text.split_once('=').map(|(name, value)| (name.into(), value.into()))?)
            }
            "out:" => self.out.extend([text, "\n"]),
            "unordered" => self.is_unordered = true,
            "exit:" => self.exit = text.trim().parse().ok()?,
            "error:" => self.errors.push(text.into()),
            "violations:" => {
                for line in text.split_whitespace() {
                    self.violations.push(line.parse().ok()?);
                }
            }
            "syntax-error:" => self.syntax_error = Some(text.trim().parse().ok()?),
            "points:" => self.points = Some(text.trim().parse().ok().filter(|it| (0.0..1e9).contains(it))?),
            "hidden" => self.is_hidden = true,
            "level:" => self.level = Some(text.parse().ok()?),
            "topic:" => self.topic = Some(text.trim().into()).filter(|topic: &String| !topic.is_empty()),
            "needs-gc" => self.needs_gc = true,
            _ => unreachable!("`{key}` is no key"),
        }
        self.has_expectations |= matches!(key, "out:" | "exit:" | "error:" | "violations:" | "syntax-error:");
        Some(())
    }

    pub fn expects_rejection(&self) -> bool {
        !self.errors.is_empty() || !self.violations.is_empty() || self.syntax_error.is_some()
    }

    /// What a checker of MiniJava+ must print in the course's format.
    pub fn course_report(&self) -> String {
        let syntax = self.syntax_error.iter().map(|line| format!("Syntax errors in {line}\n"));
        let types = self.violations.iter().map(|line| format!("Type Violation in Line {line}\n"));
        syntax.chain(types).collect()
    }

    /// Comments that say what it is worth, what it needs and what it is given, as far as comments can.
    pub fn settings(&self, syntax: CommentSyntax) -> String {
        let topic = self.topic.iter().map(|topic| format!("topic: {topic}"));
        let points = self.points.iter().map(|points| format!("points: {points}"));
        let level = self.level.iter().map(|level| format!("level: {level}"));
        let gc = self.needs_gc.then(|| "needs-gc".into());
        let stdin = self.given.stdin.lines().map(|line| format!("stdin: {line}"));
        let args = (!self.given.args.is_empty()).then(|| format!("args: {}", self.given.args.join(" ")));
        topic
            .chain(points)
            .chain(level)
            .chain(gc)
            .chain(stdin)
            .chain(args)
            .filter_map(|text| syntax.write(&text))
            .collect()
    }

    /// Comments that give the output, the exit status and the errors. `None` if no comments can, as for a
    /// line of output that ends in a space.
    pub fn expectations(&self, syntax: CommentSyntax) -> Option<String> {
        let out = self.out.lines().map(|line| format!("out: {line}"));
        let unordered = self.is_unordered.then(|| "unordered".into());
        let errors = self.errors.iter().map(|text| format!("error: {text}"));
        let needs_status = self.exit != 0 || self.out.is_empty() && self.errors.is_empty();
        let exit = needs_status.then(|| format!("exit: {}", self.exit));
        let comments: String = out
            .chain(unordered)
            .chain(errors)
            .chain(exit)
            .map(|text| syntax.write(&text))
            .collect::<Option<_>>()?;
        let (read, None) = Case::read(&comments, syntax) else { return None };
        (read.out.lines().eq(self.out.lines()) && read.errors == self.errors).then_some(comments)
    }
}

/// The questions that have one answer in a test, as far as `annotation` answers them.
fn answers(Annotation { key, text }: Annotation<'_>) -> impl Iterator<Item = (&'static str, &str)> {
    let text = text.trim();
    let fate = match key {
        "violations:" if text.is_empty() => None,
        "error:" | "violations:" | "syntax-error:" => Some("rejected"),
        // That is the compiler's own status when it rejects a program.
        "exit:" if text == "1" => None,
        "out:" | "exit:" => Some("run"),
        _ => None,
    };
    let value = matches!(key, "exit:" | "syntax-error:" | "points:" | "level:").then_some((key, text));
    fate.map(|fate| ("fate", fate)).into_iter().chain(value)
}

impl fmt::Display for BadAnnotation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let comment = &self.comment;
        write!(out, "line {}: ", self.line)?;
        match self.problem {
            Problem::Malformed => write!(out, "cannot read the annotation `{comment}`"),
            Problem::Double => write!(out, "`{comment}` holds two annotations; give each a line of its own"),
            Problem::Contradicts { line } => write!(out, "`{comment}` contradicts line {line}"),
            Problem::Stray { key, syntax } => {
                let form = syntax.write(&key.replace(':', ": ...")).unwrap_or_default();
                writeln!(out, "`{comment}` is not quite an annotation")?;
                write!(out, "write `{}` on a line of its own, or reword the comment", form.trim_end())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::CommentSyntax::{Bird, Kaleidoscope, MiniJava};
    use super::*;

    #[track_caller]
    fn good(text: &str, syntax: CommentSyntax) -> Case {
        let (case, fault) = Case::read(text, syntax);
        assert_eq!(fault, None, "{text}");
        case
    }

    #[track_caller]
    fn bad(text: &str, syntax: CommentSyntax, words: &str) {
        let complaint = Case::read(text, syntax).1.map(|fault| fault.to_string()).unwrap_or_default();
        assert!(complaint.contains(words), "{text}: {complaint}");
    }

    #[test]
    fn each_language_has_its_own_comments() {
        let case = good("(* out:  a: b *)\r\n(* exit: 3 *)\n(* note: none *)\n// exit: 4", Bird);
        assert_eq!((&case.out[..], case.exit), (" a: b\n", 3));
        assert_eq!(good("// out:  a: b\n// exit: 3", MiniJava), case);
        assert_eq!(good("# out:  a: b\n  # exit: 3", Kaleidoscope), case);
    }

    #[test]
    fn comments_are_found_as_the_language_finds_them() {
        assert_eq!(good("(* out: 1 *) (* out: (* 2 *) *)\r(* out: 3 *)", Bird).out, "1\n(* 2 *)\n3\n");
        assert_eq!(good("(* once:\n(* out: 1 *)\n*)\n(* (* out: 2 *) *)\n(* out: 3 *)", Bird).out, "3\n");
        assert_eq!(good("1 (* never closed\n(* error: Expected *)", Bird).errors, ["Expected"]);
        assert_eq!(good("f(\"/*\");\n// out: 1\n/*\n// out: 2\n*/ /**/", MiniJava).out, "1\n");
        assert_eq!(good("# # out: 1\r# out: 2\r# out: 3", Kaleidoscope).out, "2\n3\n");
    }

    #[test]
    fn a_malformed_annotation_is_located() {
        bad("1\n(* exit: 300 *)", Bird, "line 2: cannot read");
    }

    #[test]
    fn a_near_miss_is_complained_of() {
        for comment in [
            "5 (* out: 3 *)",
            "(* out: 3\n exit: 4 *)",
            "(* Out: 3 *)",
            "(* out : 3 *)",
            "(** exit: 3 **)",
            "(* hidden: true *)",
            "(* Hidden *)",
            "5 (* points: 2 *)",
            "(* Stdin: 4 *)",
        ] {
            bad(comment, Bird, "not quite");
            bad(&format!("(* out: 1 *)\n{comment}"), Bird, "line 2: ");
        }
        for comment in
            ["/* out: 3 */", "/// out: 3", "/*\n * syntax_error: 3\n */", "f(); // out: some words"]
        {
            bad(comment, MiniJava, "not quite");
        }
        bad("## out: 3", Kaleidoscope, "write `# out: ...` on a line of its own");
    }

    #[test]
    fn prose_is_left_alone() {
        let prose = "x = 1; // out: the result\nint y; // hidden\n// Error: not reached\nf(7); // out: 7\n";
        assert_eq!(good(&format!("{prose}// out: 7"), MiniJava), good("// out: 7", MiniJava));
        let prose =
            "// Args: the names\n// Exit: when done\n/* Level: 3\n hidden fields: two */\n// Env: x = y";
        assert_eq!(good(prose, MiniJava), Case::default());
    }

    #[test]
    fn a_comment_holds_one_annotation() {
        for comment in
            ["// out: 3 // exit: 4", "// stdin: 3 out: 4", "// hidden, points: 5", "// args: 1 // hidden"]
        {
            bad(comment, MiniJava, "two annotations");
        }
        good("// out: error: http://a exit: 4\n// args: hidden", MiniJava);
    }

    #[test]
    fn annotations_must_agree() {
        for text in [
            "# exit: 3\n# exit: 0",
            "# error: x\n# out: 1",
            "# exit: 0\n# error: x",
            "# points: 1\n# points: 2",
        ] {
            bad(text, Kaleidoscope, "contradicts line 1");
        }
        good("# error: x\n# exit: 1\n# exit: 1", Kaleidoscope);
        assert_eq!(good("// violations: 4\n// violations: 7", MiniJava).violations, [4, 7]);
    }

    #[test]
    fn expectations_are_written_only_if_they_read_back() {
        let printing = |line: &str| Case { out: line.into(), exit: 2, ..Case::default() };
        assert_eq!(printing(" 1").expectations(Bird).unwrap(), "(* out:  1 *)\n(* exit: 2 *)\n");
        assert_eq!(printing("*)").expectations(Bird), None);
        assert_eq!(printing("1 ").expectations(Kaleidoscope), None);
        assert_eq!(printing("1 # exit: 3").expectations(Kaleidoscope), None);
    }
}
