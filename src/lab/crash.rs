//! Reads what a compiler printed, for signs that it crashed or could not link, where its exit status does not say.
//!
//! Java and Python exit 1 on any uncaught exception. Many checkers reject a program by throwing one of their own, so
//! only the faults that the language itself raises count as a crash.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::shortage::REFUSALS;

/// The first group of each, or else all that it matches, is the name of the fault.
const FAULTS: &[&str] = &[
    // Java, and the other languages of its machine. A checker may well wrap a `NumberFormatException`.
    r"java\.lang\.(NullPointer|ClassCast|\w*IndexOutOfBounds|Arithmetic|NegativeArraySize|ArrayStore|Match)Exception",
    r"java\.lang\.(UnsupportedOperation|ClassNotFound)Exception",
    r#"thread "[^"]*" java\.lang\.(NumberFormat)Exception"#,
    r"java\.lang\.(StackOverflow|OutOfMemory|Assertion|NoClassDefFound|NoSuch\w+|UnsupportedClassVersion)Error",
    r"java\.util\.(NoSuchElement|EmptyStack|ConcurrentModification)Exception",
    r"java\.(?:io|nio\.file)\.(\w+)Exception",
    r"(?:scala|kotlin)\.(MatchError|NotImplementedError|\w+Exception)",
    // OCaml, Haskell and Racket.
    r"exception (?:Stdlib\.)?(Not_found|Stack_overflow|Stack overflow|Invalid_argument|Division_by_zero)",
    r#"exception (?:Match_failure|Assert_failure|File "[^"]*", line \d+)"#,
    r"Non-exhaustive patterns|Prelude\.(?:\w+|!!): |Prelude\.undefined|Maybe\.fromJust|Map\.!: ",
    r": contract violation|: arity mismatch;|match: no matching clause",
    // Ruby, Rust, Go and C, behind a script that turns every failure into 1.
    r"\((NoMethodError|SystemStackError|ZeroDivisionError)\)",
    r"thread '[^']*'.* panicked at|panic: runtime error|Segmentation fault|\(core dumped\)|AddressSanitizer",
];

/// The exceptions that Python and JavaScript raise. A checker may raise the same ones on purpose.
const BUILT_IN: &str = "(?m)^(?:\\w+\\.)*((?:Key|Index|Attribute|Type|Name|UnboundLocal|Value|ZeroDivision|Overflow\
    |Recursion|Memory|Assertion|NotImplemented|Import|ModuleNotFound|OS|FileNotFound|Permission|Unicode\\w*\
    |CalledProcess|Reference|Range)Error|StopIteration)(?::|$)";

/// Lines from GNU's and LLVM's assemblers and linkers, and from nasm.
const TOOL_COMPLAINTS: &[&str] = &[
    r"undefined reference to|multiple definition of|ld returned \d+ exit status|linker command failed",
    r"^(?:\S*[/-])?(?:ld|ld\.\w+|mold|as|nasm|llc|llvm-as)(?:-\d+)?: ",
    r"^(?:\S*[/-])?(?:gcc|cc|clang|collect2)(?:-\d+)?: (?:fatal )?error",
    r"Assembler messages:|\.(?:s|S|asm|ll):\d+(?::\d+)?: (?:fatal )?[Ee]rror",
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
    names.next().map(|name| name.as_str()).or_else(|| built_in_exception(said)).or_else(refusal)
}

/// Both languages show the line that threw, which tells whether the compiler meant to.
fn built_in_exception(said: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| regex(BUILT_IN));
    // Python shows an exception that was caught above the one that was raised in its place.
    let trace = match said.rsplit_once("Traceback (most recent call last):") {
        Some((_, last)) => last,
        None if said.contains("\n    at ") => said,
        None => return None,
    };
    let name = PATTERN.captures(trace)?.get(1)?.as_str();
    let is_meant =
        ["raise", "throw new", "throw"].iter().any(|verb| trace.contains(&format!("{verb} {name}")));
    // These say that a part of the compiler is missing or has failed, whoever raises them.
    let is_failure = matches!(name, "NotImplementedError" | "CalledProcessError");
    (is_failure || !is_meant).then_some(name)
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
        format!("Traceback (most recent call last):\n  File \"c.py\", line 1\n    {line}\n{exception}\n")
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
        for line in ["hcase.bird:1:1: error: Unbound variable x.", "field: undefined", "undefined symbol x"] {
            assert!(!is_tool_complaint(line), "{line}");
        }
    }
}
