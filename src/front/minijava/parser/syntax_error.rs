//! Words a syntax error. The parser knows only the token at which it stopped and the tokens that it could
//! have taken; from those and the tokens before, this guesses what the author meant.

use crate::anf::Span;
use crate::front::minijava::lexer::{BadComment, BadString, Token, Word};
use crate::front::wording::{abridged, long_name, stray_character};
use crate::front::{Category, Diagnostic};

pub struct SyntaxError<'a> {
    pub text: &'a str,
    pub before: &'a [(Token, Span)],
    /// `None` at the end of the text.
    pub found: Option<(Token, Span)>,
    /// As the grammar spells them.
    pub expected: Vec<&'a str>,
}

impl From<SyntaxError<'_>> for Diagnostic {
    fn from(error: SyntaxError) -> Diagnostic {
        let diagnostic = match error.found {
            Some((Token::Stray, at)) => stray(error.text[at.range()].chars().next().unwrap_or_default(), at),
            Some((Token::Text(Some(flaw)), at)) => bad_string(flaw, at),
            Some((Token::Comment(flaw), at)) => bad_comment(flaw, at),
            Some((Token::Word(Word::TooLong), at)) => long_name(at),
            _ => error.unexpected(),
        };
        Diagnostic { category: Category::Syntax, ..diagnostic }
    }
}

impl SyntaxError<'_> {
    fn unexpected(&self) -> Diagnostic {
        let wanted = self.wanted();
        let end = self.before.last().map_or(0, |(_, span)| span.end);
        let after_last = Span { start: end, end };
        let (headline, at) = match self.found {
            Some((_, at)) => {
                (format!("expected {wanted}, but found `{}`", abridged(&self.text[at.range()])), at)
            }
            None => (format!("expected {wanted}, but the program ends"), after_last),
        };
        let diagnostic = Diagnostic::new(headline, at, format!("expected {wanted}")).hint(self.hint());
        let starts_line = self.text[end as usize..at.start as usize].contains(['\n', '\r']);
        if self.expects(";") && starts_line {
            return diagnostic.also(after_last, "is a `;` missing here?");
        }
        let wants_closer = self.found.is_none() || self.expects(")") || self.expects("]");
        match self.unclosed().filter(|_| wants_closer) {
            Some(opener) => diagnostic.also(opener, format!("this `{}` is open", &self.text[opener.range()])),
            None => diagnostic,
        }
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.contains(&terminal)
    }

    /// Sums up the expected tokens, leaving out those that would only make an expression longer.
    fn wanted(&self) -> String {
        let phrases =
            [("while", "a statement"), ("!", "an expression"), ("int", "a type"), ("name", "a name")];
        let phrase = phrases.iter().find(|(sign, _)| self.expects(sign)).map(|&(_, phrase)| phrase);
        let is_worth_naming = |terminal: &&&str| match **terminal {
            ";" | "," | ")" | "]" | "}" | "=" | "void" | "public" => true,
            "[" if self.expects("=") => false,
            "the dot of Integer.parseInt" => false,
            _ => phrase.is_none() && !self.expects("*"),
        };
        let terminals = self.expected.iter().filter(is_worth_naming).map(|terminal| format!("`{terminal}`"));
        let choices: Vec<String> = phrase.map(String::from).into_iter().chain(terminals).collect();
        match &choices[..] {
            [] => "the end of the program".into(),
            [only] => only.clone(),
            [others @ .., last] => format!("{} or {last}", others.join(", ")),
        }
    }

    /// The innermost bracket that is still open.
    fn unclosed(&self) -> Option<Span> {
        let mut open = Vec::new();
        for &(token, span) in self.before {
            match token {
                Token::OpenParen | Token::OpenBracket | Token::OpenBrace => open.push(span),
                Token::CloseParen | Token::CloseBracket | Token::CloseBrace => _ = open.pop(),
                _ => {}
            }
        }
        // One that a repair has put in is not there to be shown.
        open.pop().filter(|span| !span.range().is_empty())
    }

    fn hint(&self) -> Option<&'static str> {
        if self.expects("else") {
            return Some("every `if` has an `else`; write `else {}` if there is nothing to do");
        }
        let (found, at) = self.found?;
        let back = |distance: usize| self.before.iter().rev().nth(distance).map(|&(token, _)| token);
        Some(match (found, &self.text[at.range()]) {
            (_, "for" | "do") => "the only loop is `while`",
            (_, "switch") => "write a chain of `if` and `else`",
            (_, "break" | "continue") => "a loop ends only by its condition or by `return`",
            (_, "null") => "null has no literal, but a field that was never assigned holds it",
            (_, "byte" | "char" | "double" | "float" | "long" | "short") => "the only numbers are `int`s",
            (_, "void") => "only `main` is `void`; give the method a result and return anything",
            (_, "++" | "--" | "+=" | "-=" | "*=" | "/=") => "write the assignment out, as in `i = i + 1`",
            (_, "public") if self.expects("class") => "a class has no modifiers",
            (_, "private") => "only the main class has `private static` fields, before all of its methods",
            (Token::Word(_), _)
                if back(0) == Some(Token::Digits) && self.before.last()?.1.end == at.start =>
            {
                "a number is only digits: decimal ones, or octal ones after a zero"
            }
            (Token::Word(Word::Foreign), _) => "Java reserves this word, and MiniJava+ has no use for it",
            (Token::Semicolon, _) if back(0) == Some(Token::Word(Word::Return)) => "`return` needs a value",
            (Token::Semicolon, _) if self.expects("while") => "for a statement that does nothing, write `{}`",
            (Token::Assign, _) if self.expects("==") => {
                "an assignment is not a value; to compare, write `==`"
            }
            _ if back(1) == Some(Token::Dot) && self.expected == ["("] => {
                "fields are not reached through a dot; give the class a method that reads or sets this one"
            }
            (Token::Word(_), _) if self.wanted() == "a name" => "a reserved word cannot be a name",
            _ => return None,
        })
    }
}

fn stray(character: char, at: Span) -> Diagnostic {
    let hint = match character {
        '‘' | '’' | '“' | '”' => {
            Some("it was probably pasted from a web page; a string is written \"like this\"")
        }
        '\'' => Some("there are no characters, only strings, written \"like this\""),
        '%' => Some("for the remainder of `a` by `b`, write `a - a / b * b`"),
        '&' | '|' => Some("the boolean operators are `&&` and `||`"),
        '?' => Some("choose between two values with `if` and `else`"),
        _ => None,
    };
    stray_character(character, at, "MiniJava+", hint)
}

fn bad_string(flaw: BadString, at: Span) -> Diagnostic {
    match flaw {
        BadString::Open => {
            Diagnostic::new("expected `\"`, but the line ends", at, "this string is never closed")
                .hint(Some("a string stays on one line; write `\\n` for a line break"))
        }
        BadString::Escape(letter) => {
            Diagnostic::new(format!("unknown escape `\\{}`", letter.escape_debug()), at, "in this string")
                .hint(Some(r#"the escapes are \b \t \n \f \r \" \' and \\"#))
        }
    }
}

fn bad_comment(flaw: BadComment, at: Span) -> Diagnostic {
    let opener = Span { start: at.start, end: at.start + 2 };
    match flaw {
        BadComment::Open => {
            Diagnostic::new("expected `*/`, but the program ends", opener, "this comment is never closed")
        }
        BadComment::UnicodeEscape => {
            Diagnostic::new("a comment may not contain `\\u`", opener, "this one does")
                .hint(Some("Java reads `\\u` as the start of a character's code, even in a comment"))
        }
    }
}
