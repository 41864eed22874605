//! Standard input that is no terminal, decoded as a source file is and read no further than a line needs.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Decoder, UTF_8};

use crate::driver::{LARGEST_SOURCE, report, streams};

pub struct Piped {
    input: BufReader<Box<dyn Read>>,
    decoder: Decoder,
    /// Decoded, but not yet ended by a line feed.
    partial: String,
    has_ended: bool,
    pub is_cut_short: bool,
}

impl Piped {
    pub fn new() -> Piped {
        Piped {
            input: BufReader::new(Box::new(streams::stdin())),
            decoder: UTF_8.new_decoder(),
            partial: String::new(),
            has_ended: false,
            is_cut_short: false,
        }
    }

    /// The next few lines, or none at the end. A line that is longer than any source may be ends the input.
    pub fn lines(&mut self) -> Vec<String> {
        let mut has_line = false;
        while !has_line && !self.has_ended {
            let mut bytes = Vec::new();
            let read = self.input.by_ref().take(LARGEST_SOURCE + 1).read_until(b'\n', &mut bytes);
            if let Err(cause) = &read {
                report(format_args!("error: cannot read standard input: {cause}\n"));
                (self.is_cut_short, self.partial, bytes) = (true, String::new(), Vec::new());
            }
            self.has_ended = read.unwrap_or(0) == 0;
            let start = self.partial.len();
            self.partial.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
            _ = self.decoder.decode_to_string(&bytes, &mut self.partial, self.has_ended);
            has_line = self.partial[start..].contains('\n');
            if self.partial.len() as u64 > LARGEST_SOURCE {
                report(format_args!(
                    "error: a line is longer than the limit of {} MiB\n",
                    LARGEST_SOURCE >> 20
                ));
                (self.has_ended, self.is_cut_short, self.partial) = (true, true, String::new());
            }
        }
        let end = self.partial.rfind('\n').map_or(self.partial.len(), |feed| feed + 1);
        self.partial.drain(..end).as_str().lines().map(String::from).collect()
    }
}
