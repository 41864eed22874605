//! Source text, and positions in it.

use std::ops::Range;

/// A stretch of the source, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A program's text, with the name that messages call it by. Lines end at LF, CR or CR LF.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: Vec<u32>,
    /// The bytes that start no character. Counting them gives a column without rereading a long line.
    continuation_bytes: Vec<u32>,
    /// The other sources that have been appended, each with its stretch of the text.
    included: Vec<(Span, String)>,
}

impl Source {
    /// `text` must be shorter than 4 GiB.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        let (name, text) = (name.into(), text.into());
        let mut source =
            Source { name, text, line_starts: vec![0], continuation_bytes: Vec::new(), included: Vec::new() };
        source.index_from(0);
        source
    }

    /// The text so far must not end in the middle of a CR LF.
    pub fn append(&mut self, text: &str) {
        self.text.push_str(text);
        self.index_from(self.text.len() - text.len());
    }

    /// Appends `other` at the start of a line.
    pub fn include(&mut self, other: &Source) {
        let start = self.text.len();
        self.append(&other.text);
        self.included.push(((start..self.text.len()).into(), other.name.clone()));
    }

    fn index_from(&mut self, start: usize) {
        let bytes = self.text.as_bytes();
        for (offset, &byte) in bytes.iter().enumerate().skip(start) {
            if byte == b'\n' || byte == b'\r' && bytes.get(offset + 1) != Some(&b'\n') {
                self.line_starts.push(offset as u32 + 1);
            } else if !self.text.is_char_boundary(offset) {
                self.continuation_bytes.push(offset as u32);
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let characters_before =
            |offset: u32| offset - self.continuation_bytes.partition_point(|&byte| byte < offset) as u32;
        let column = characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1;
        Position { line: line as u32, column }
    }

    /// The name of the source that `offset` came from, and its position there.
    pub fn origin(&self, offset: u32) -> (&str, Position) {
        let included = self.included.iter().find(|(span, _)| span.range().contains(&(offset as usize)));
        let (start, name) = included.map_or((0, &self.name), |(span, name)| (span.start, name));
        let Position { line, column } = self.position(offset);
        (name, Position { line: line - self.position(start).line + 1, column })
    }

    /// The bytes of line `line`, with its ending, if the source has such a line.
    pub fn line_range(&self, line: u32) -> Option<Range<usize>> {
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)? as usize;
        Some(start..self.line_starts.get(line as usize).map_or(self.text.len(), |&end| end as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_every_line_ending_counts_once() {
        let source = Source::new("a", "é\r\nb\rcé x\n");
        let offset = source.text().find('x').unwrap() as u32;
        assert_eq!(source.position(offset), Position { line: 3, column: 4 });
        assert_eq!(&source.text()[source.line_range(1).unwrap()], "é\r\n");
    }
}
