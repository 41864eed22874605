//! Tells from its tokens alone that a text cannot end yet, so that the REPL need not parse a long entry again at
//! every line. Where the tokens do not nest, it leaves the question to the parser.

pub trait Nesting: Copy + PartialEq {
    /// The token that must come some time after this one.
    fn awaits(self) -> Option<Self>;
    fn is_awaited(self) -> bool;
    fn can_be_last(self) -> bool;
}

pub struct Awaited<T> {
    tokens: Vec<T>,
    is_muddled: bool,
}

impl<T> Default for Awaited<T> {
    fn default() -> Awaited<T> {
        Awaited { tokens: Vec::new(), is_muddled: false }
    }
}

impl<T: Nesting> Awaited<T> {
    pub fn pass(&mut self, token: T) {
        if token.is_awaited() {
            self.is_muddled |= self.tokens.pop() != Some(token);
        }
        self.tokens.extend(token.awaits());
    }

    /// A token has come that has no place here.
    pub fn give_up(&mut self) {
        self.is_muddled = true;
    }

    /// How many tokens are sure to be still needed.
    pub fn count(&self) -> usize {
        if self.is_muddled { 0 } else { self.tokens.len() }
    }
}
