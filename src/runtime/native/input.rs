//! Reads the integers of standard input, which white space separates.

use super::stop::{Evidence, Stop};
use super::sys;
use super::value::Value;
use crate::runtime::fault::{Excerpt, Fault};
use crate::runtime::layout::{MAX_INTEGER, MIN_INTEGER};
use crate::runtime::text::{Numeral, is_space};

pub struct Input {
    buffer: &'static mut [u8],
    unread: core::ops::Range<usize>,
    ended: bool,
    token: Excerpt,
}

impl Input {
    pub fn new(buffer: &'static mut [u8]) -> Input {
        Input { buffer, unread: 0..0, ended: false, token: Excerpt::default() }
    }

    /// The next integer, or false at the end.
    pub fn next_integer(&mut self) -> Result<Value, Stop> {
        let mut numeral = Numeral::default();
        self.token = Excerpt::default();
        while let Some(byte) = self.next_byte()? {
            if !is_space(byte) {
                numeral.push(byte);
                self.token.push(&[byte]);
            } else if !self.token.is_empty() {
                break;
            }
        }
        match numeral.value() {
            Some(number @ MIN_INTEGER..=MAX_INTEGER) => Ok(Value::integer(number)),
            _ if self.token.is_empty() => Ok(Value::FALSE),
            _ => Err(Stop::Failed(Fault::BadInput, Evidence::Token)),
        }
    }

    pub fn last_token(&self) -> Excerpt {
        self.token
    }

    fn next_byte(&mut self) -> Result<Option<u8>, Stop> {
        if self.unread.is_empty() && !self.ended {
            self.unread = match sys::read(sys::STDIN, self.buffer) {
                Ok(length) => 0..length,
                // A program that was given no input has an empty one.
                Err(_) if !sys::is_open(sys::STDIN) => 0..0,
                Err(_) => return Err(Stop::Failed(Fault::BadInput, Evidence::Unreadable)),
            };
            self.ended = self.unread.is_empty();
        }
        Ok(self.unread.next().map(|index| self.buffer[index]))
    }
}
