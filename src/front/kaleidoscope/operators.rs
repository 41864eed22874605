//! The operators that are known at some point of a program, which is all that parsing depends on.

use smol_str::{SmolStr, format_smolstr};

pub const PRECEDENCES: std::ops::RangeInclusive<u8> = 1..=100;
pub const DEFAULT_PRECEDENCE: u8 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    Named,
    Unary(char),
    /// With its precedence.
    Binary(char, u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Operators {
    /// Indexed by ASCII code.
    table: [Operator; 128],
    /// Until the program defines a binary `=` of its own.
    pub equals_assigns: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Operator {
    is_unary: bool,
    /// If it is binary. The higher, the tighter it binds.
    precedence: Option<u8>,
}

impl Default for Operators {
    fn default() -> Operators {
        let mut table = [Operator::default(); 128];
        for (symbol, precedence) in [('=', 2), ('<', 10), ('+', 20), ('-', 20), ('*', 40)] {
            table[symbol as usize].precedence = Some(precedence);
        }
        Operators { table, equals_assigns: true }
    }
}

impl Operators {
    pub fn learn(&mut self, fixity: Fixity) {
        match fixity {
            Fixity::Named => {}
            Fixity::Unary(symbol) => self.table[symbol as usize].is_unary = true,
            Fixity::Binary(symbol, precedence) => {
                self.table[symbol as usize].precedence = Some(precedence);
                self.equals_assigns &= symbol != '=';
            }
        }
    }

    pub fn is_unary(&self, symbol: char) -> bool {
        self.table[symbol as usize].is_unary
    }

    pub fn precedence(&self, symbol: char) -> Option<u8> {
        self.table[symbol as usize].precedence
    }

    /// That of assignment does not pass to a program's own `=`.
    pub fn declared_precedence(&self, symbol: char) -> Option<u8> {
        self.precedence(symbol).filter(|_| symbol != '=' || !self.equals_assigns)
    }
}

/// An operator is a function with a name that no other can have: `unary!`, `binary|`.
pub fn function_name(symbol: char, operands: usize) -> SmolStr {
    format_smolstr!("{}{symbol}", if operands == 1 { "unary" } else { "binary" })
}

/// The symbol of the operator that the function `name` is, if it is one.
pub fn symbol_of(name: &str) -> Option<char> {
    name.chars().next_back().filter(char::is_ascii_punctuation)
}

/// `name` for an assembler, to which `binary|` and `binary&` would both be `binary_`.
pub fn plain_name(name: &str) -> SmolStr {
    const SYMBOLS: &str = "!\"$%&'*+-/:<=>?@[\\]^_`{|}~";
    const WORDS: &str = "bang quote dollar percent ampersand apostrophe star plus minus slash colon less \
                         equals greater question at bracket backslash unbracket caret underscore backtick \
                         brace bar unbrace tilde";
    match symbol_of(name).and_then(|symbol| WORDS.split(' ').nth(SYMBOLS.find(symbol)?)) {
        Some(word) => format_smolstr!("{}_{word}", &name[..name.len() - 1]),
        None => name.into(),
    }
}
