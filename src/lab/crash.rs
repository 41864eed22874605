//! Reads what a compiler printed, for signs that it crashed or could not link, where its exit status does not say.
//!
//! Java and Python exit 1 on any uncaught exception. Many checkers reject a program by throwing one of their own, so
//! only the faults that the language itself raises count as a crash.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::shortage::REFUSALS;

/// The first group of each, or else all that it matches, is the name of the fault.
const FAULTS: &[&str] = &[
    // Java, and the other languages of its machine. These are faults even when another exception wraps them.
    r"java\.lang\.(NullPointer|ClassCast|\w*IndexOutOfBounds|Arithmetic|NegativeArraySize|ArrayStore|Match)Exception",
    r"java\.lang\.(UnsupportedOperation|ClassNotFound)Exception",
    r"java\.lang\.(StackOverflow|OutOfMemory|Assertion|NoClassDefFound|NoSuch\w+|UnsupportedClassVersion)Error",
    r"(?:scala|kotlin)\.(MatchError|NotImplementedError|\w+Exception)",
    r#"Cannot (?:invoke|read|load|store|assign) .* because ".*" is null|Unable to access jarfile"#,
    // A checker may catch what Java's library throws, and reject the program for it. It must not let it through.
    r#"thread "[^"]*" java\.[\w.]+\.(\w+)(?::.*)?\r?\n\s+at java\.base/"#,
    r#"thread "[^"]*" java\.\w+\.(NumberFormat|NoSuchElement|EmptyStack|FileNotFound)Exception"#,
    // OCaml, Haskell and Racket.
    r"(?:exception|Exception:) (?:Stdlib\.)?(Not_found|Stack.overflow|Invalid_argument|Division_by_zero)",
    r#"(?:exception|Exception:) (?:Match_failure|Assert_failure|File "[^"]*", line \d+)"#,
    r"Non-exhaustive patterns|Prelude\.(?:\w+|!!): |Prelude\.undefined|Maybe\.fromJust|Map\.!: ",
    r": contract violation|: arity mismatch;|match: no matching clause",
    // Node's library.
    r"(?m)^Error: (E[A-Z]+(?:: )|Cannot find module|Command failed)",
    // Ruby, Rust, Go and C, behind a script that turns every failure into 1.
    r"\((NoMethodError|SystemStackError|ZeroDivisionError)\)",
    r"thread '[^']*'.* panicked at|panic: runtime error|Segmentation fault|\(core dumped\)|AddressSanitizer",
];

/// The innermost frame of a Python traceback, with its line of source and the marks below that if they are shown, and
/// then the exception.
const PYTHON: &str = r#"(?m)^  File "(?<file>[^"]*\.py|<[^"]*>)", line \d+.*\n(?:(?<source>    .*)\n(?<marks>[ ~^]+\n)?(?:    .*\n)*)?(?<name>[\w.]+)(?::|$)"#;
/// The line at which Node threw, the mark below it, and one of the exceptions that JavaScript itself throws.
const NODE: &str = r"(?m)(?:^(?<source>.*)\n(?<marks> *\^+\n)\n)?^(?<name>(?:Type|Reference|Range|Syntax)Error): .*\n    at ";
/// Those of Python's own that are taken for faults when no line of source says otherwise.
const PYTHON_FAULTS: &str = "(?ms)^Traceback .*^((?:Key|Index|Attribute|Type|Name|UnboundLocal|Value|ZeroDivision\
    |Overflow|Recursion|Memory|Assertion|Import|ModuleNotFound|OS|FileNotFound|Permission|Unicode\\w*)Error)\\b";

/// Lines from GNU's and LLVM's assemblers, linkers and C compilers, and from nasm.
const TOOL_COMPLAINTS: &[&str] = &[
    r": (?:undefined reference to|multiple definition of) `[^']*'|ld returned \d+ exit status|linker command failed",
    r"^(?:\S*[/-])?(?:ld|ld\.\w+|mold|as|nasm|llc|llvm-as)(?:-\d+)?: ",
    r"^(?:\S*[/-])?(?:gcc|cc|clang|collect2)(?:-\d+)?: (?:fatal )?error",
    r"Assembler messages:|\.(?:s|S|n?asm|ll|c):\d+(?::\d+)?: (?:fatal )?[Ee]rror",
];

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is well formed")
}

/// The name of a fault whose trace is in `said`. A diagnostic may quote the `program`, and that is no trace.
pub fn fault<'a>(said: &'a str, program: &str) -> Option<&'a str> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| FAULTS.iter().map(|it| regex(it)).collect());
    let traces = PATTERNS.iter().filter_map(|pattern| pattern.captures(said));
    let mut names =
        traces.filter(|trace| !program.contains(&trace[0])).filter_map(|it| it.get(1).or(it.get(0)));
    let refusal = || REFUSALS.into_iter().find(|refusal| said.contains(refusal));
    names
        .next()
        .map(|name| name.as_str())
        .or_else(|| python_fault(said))
        .or_else(|| node_fault(said))
        .or_else(refusal)
}

/// A checker may raise a `TypeError` on purpose, so in Python it is the place that tells, and not the name.
fn python_fault(said: &str) -> Option<&str> {
    static PATTERNS: LazyLock<[Regex; 3]> =
        LazyLock::new(|| [PYTHON, PYTHON_FAULTS, r"/lib/python[\d.]+/"].map(regex));
    let [traceback, usual_faults, library] = &*PATTERNS;
    // An exception that was caught is shown above the one that was raised in its place.
    let Some(trace) = traceback.captures_iter(said).last().filter(|trace| trace.name("source").is_some())
    else {
        let last = &said[said.rfind("Traceback ")?..];
        return Some(usual_faults.captures(last)?.get(1)?.as_str());
    };
    let (name, file) = (trace.name("name")?.as_str(), &trace["file"]);
    let is_in_standard_library = library.is_match(file) && !file.contains("-packages/");
    (is_in_standard_library || name == "NotImplementedError" || !is_at_keyword(&trace, &["raise"]))
        .then_some(name)
}

fn node_fault(said: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| regex(NODE));
    let trace = PATTERN.captures(said)?;
    Some(trace.name("name")?.as_str()).filter(|_| !is_at_keyword(&trace, &["throw", "new"]))
}

/// Whether the marks under the line that threw start at one of `keywords`. With no marks, any word of it will do.
fn is_at_keyword(trace: &Captures, keywords: &[&str]) -> bool {
    let source = trace.name("source").map_or("", |source| source.as_str());
    let start = trace.name("marks").and_then(|marks| marks.as_str().find(['^', '~']));
    let marked: String = source.chars().skip(start.unwrap_or(0)).collect();
    let words = marked.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.take(if start.is_some() { 1 } else { usize::MAX }).any(|word| keywords.contains(&word))
}

/// Whether `text` has a label or a directive. A compiler that writes to standard output may have put its rejection
/// in the file instead.
pub fn is_assembly(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^\s*(?:[\w.$@]+:\s*$|\.?(?:section|text|globa?l|extern)\b)"));
    PATTERN.is_match(text)
}

pub fn is_tool_complaint(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| regex(&TOOL_COMPLAINTS.join("|")));
    PATTERN.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn java(exception: &str) -> String {
        format!("Exception in thread \"main\" {exception}\n\tat Main.main(Main.java:3)\n")
    }

    fn python(line: &str, exception: &str) -> String {
        format!(
            "Traceback (most recent call last):\n  File \"c.py\", line 9\n    main()\n  File \"c.py\", line 1\n    {line}\n{exception}\n"
        )
    }

    #[test]
    fn a_fault_of_the_language_is_a_crash() {
        for (said, name) in [
            (java("java.lang.NullPointerException: x"), "NullPointer"),
            (java("java.lang.StackOverflowError"), "StackOverflow"),
            (java("java.lang.RuntimeException: java.lang.ClassCastException"), "ClassCast"),
            (java("java.lang.NumberFormatException: For input string"), "NumberFormat"),
            (python("scope[name]", "KeyError: 'x'"), "KeyError"),
            (python("a + b", "TypeError: unsupported operand"), "TypeError"),
            (python("raise NotImplementedError", "NotImplementedError"), "NotImplementedError"),
            (
                "x.y\n^\n\nTypeError: Cannot read properties of null\n    at check (c.js:1:3)".into(),
                "TypeError",
            ),
            (
                python("raise TypeError('a' + 3)\n                    ~~~~^~~", "TypeError: concatenate"),
                "TypeError",
            ),
            (python("for x in d:", "RuntimeError: dictionary changed size"), "RuntimeError"),
            (
                python("raise KeyError(key)", "KeyError: 'x'").replace("c.py", "/usr/lib/python3.11/c.py"),
                "KeyError",
            ),
            (
                java("java.lang.IllegalArgumentException: x")
                    .replace("Main.main", "java.base/java.lang.Enum.valueOf"),
                "IllegalArgumentException",
            ),
            (
                "throw new TypeError(n.name)\n                      ^\n\nTypeError: Cannot read\n    at f"
                    .into(),
                "TypeError",
            ),
            ("Exception: Not_found.".into(), "Not_found"),
            ("Fatal error: exception Not_found".into(), "Not_found"),
            ("c: Check.hs:3:1-9: Non-exhaustive patterns in function f".into(), "Non-exhaustive patterns"),
            ("sh: 1: Cannot fork".into(), "Cannot fork"),
        ] {
            assert_eq!(fault(&said, ""), Some(name), "{said}");
        }
    }

    #[test]
    fn an_exception_that_the_compiler_means_is_no_crash() {
        for said in [
            java("check.TypeCheckException: x is unbound"),
            java("java.lang.RuntimeException: x is unbound"),
            java("ParseException: too large\nCaused by: java.lang.NumberFormatException"),
            python("raise CompileError(name)", "errors.CompileError: x"),
            python("if x: raise TypeError('int expected')", "TypeError: int expected"),
            python("scope[name]", "KeyError: 'x'") + &python("raise Unbound(name)", "Unbound: x"),
            "throw new TypeError('no')\n^\n\nTypeError: no\n    at check (c.js:1:3)".into(),
            python("raise errors[0]", "errors.TypeError: x"),
            python("if x: raise error('x')\n          ^^^^^^^^^^^^^^^^", "NameError: x"),
            java(
                "Unbound: x\nCaused by: java.util.NoSuchElementException\n\tat java.base/java.util.Optional.get",
            ),
            "TypeError: expected an int\nNameError: x".into(),
        ] {
            assert_eq!(fault(&said, ""), None, "{said}");
        }
        let line = "x = true; // java.lang.NullPointerException";
        assert_eq!(fault(&format!("type error in: {line}"), line), None);
    }

    #[test]
    fn assemblers_and_linkers_are_known_by_their_words() {
        for line in [
            "(.text+0x1): undefined reference to `ghost'",
            "/usr/bin/ld: cannot find hcase.o",
            "output/hcase.s:12: error: symbol `x' not defined",
            "out.s:3: Error: no such instruction",
            "gcc: fatal error: no input files",
        ] {
            assert!(is_tool_complaint(line), "{line}");
        }
        for line in [
            "hcase.bird:1:1: error: Unbound variable x.",
            "field: undefined",
            "Error: undefined reference to x",
        ] {
            assert!(!is_tool_complaint(line), "{line}");
        }
    }
}
