//! Short texts that live on the stack, and numbers as text, for compiled code and the interpreters alike.

use core::fmt;
use core::ops::Deref;

/// Up to `N` bytes. It drops the rest, and remembers that it did.
#[derive(Clone, Copy)]
pub struct Text<const N: usize> {
    bytes: [u8; N],
    length: usize,
    cut: bool,
}

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Text { bytes: [0; N], length: 0, cut: false }
    }
}

impl<const N: usize> Text<N> {
    pub fn of(bytes: &[u8]) -> Self {
        let mut text = Text::default();
        text.push(bytes);
        text
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let kept = bytes.len().min(N - self.length);
        self.bytes[self.length..][..kept].copy_from_slice(&bytes[..kept]);
        self.length += kept;
        self.cut |= kept < bytes.len();
    }

    pub fn is_cut(&self) -> bool {
        self.cut
    }
}

impl<const N: usize> Deref for Text<N> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// Shows bytes as UTF-8, with U+FFFD for what is not.
pub struct Lossy<'a>(pub &'a [u8]);

impl fmt::Display for Lossy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.utf8_chunks().try_for_each(|chunk| {
            f.write_str(chunk.valid())?;
            f.write_str(if chunk.invalid().is_empty() { "" } else { "\u{FFFD}" })
        })
    }
}

/// Spells `number` at the end of `buffer`. Programs print enough integers to make `core::fmt` too slow.
pub fn decimal(number: i64, buffer: &mut [u8; 20]) -> &[u8] {
    let (mut rest, mut start) = (number.unsigned_abs(), buffer.len());
    while rest > 0 || start == buffer.len() {
        start -= 1;
        buffer[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
    }
    if number < 0 {
        start -= 1;
        buffer[start] = b'-';
    }
    &buffer[start..]
}

/// Shows a double as C's `%f` does, but every NaN as `nan`.
pub struct Double(pub f64);

impl fmt::Display for Double {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_nan() { f.write_str("nan") } else { write!(f, "{:.6}", self.0) }
    }
}

/// `double` truncated, modulo 256; 0 if it does not fit in 32 signed bits.
pub fn byte_of(double: f64) -> u8 {
    i32::try_from(double as i64).unwrap_or(0) as u8
}

/// Whether `byte` ends a word of the input.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// What [`parse_size`] takes, in the words of a message.
pub const SIZE: &str = "a number of bytes above 0, perhaps with K, M or G, as in 64M";

pub fn parse_size(text: &[u8]) -> Option<usize> {
    let (digits, unit) = match text {
        [digits @ .., b'K' | b'k'] => (digits, 1 << 10),
        [digits @ .., b'M' | b'm'] => (digits, 1 << 20),
        [digits @ .., b'G' | b'g'] => (digits, 1 << 30),
        digits => (digits, 1),
    };
    usize::try_from(Numeral::parse(digits)?).ok()?.checked_mul(unit).filter(|&bytes| bytes > 0)
}

/// Reads `[+-]?[0-9]+` a byte at a time, however many zeros it starts with.
#[derive(Default)]
pub struct Numeral {
    started: bool,
    negative: bool,
    malformed: bool,
    magnitude: Option<u64>,
}

impl Numeral {
    pub fn parse(bytes: &[u8]) -> Option<i64> {
        let mut numeral = Numeral::default();
        bytes.iter().for_each(|&byte| numeral.push(byte));
        numeral.value()
    }

    pub fn push(&mut self, byte: u8) {
        match byte {
            b'0'..=b'9' => {
                let tens = self.magnitude.unwrap_or(0).saturating_mul(10);
                self.magnitude = Some(tens.saturating_add((byte - b'0').into()));
            }
            b'+' | b'-' if !self.started => self.negative = byte == b'-',
            _ => self.malformed = true,
        }
        self.started = true;
    }

    pub fn value(&self) -> Option<i64> {
        let magnitude = i64::try_from(self.magnitude.filter(|_| !self.malformed)?).ok()?;
        Some(if self.negative { -magnitude } else { magnitude })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_spelled_as_rust_spells_them() {
        for number in [0, 7, -7, 10, 1_000_000, i64::MAX, i64::MIN] {
            assert_eq!(decimal(number, &mut [0; 20]), number.to_string().as_bytes());
        }
    }

    #[test]
    fn a_numeral_is_a_sign_and_digits() {
        assert_eq!(Numeral::parse(b"-12"), Some(-12));
        assert_eq!(Numeral::parse(b"+0000000000000000000000000012"), Some(12));
        for bad in ["", "-", "+-1", "1-", "1 ", "0x1", "18446744073709551617"] {
            assert_eq!(Numeral::parse(bad.as_bytes()), None, "{bad}");
        }
    }
}
