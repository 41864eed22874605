//! The lines of standard input: from an editor with a history on a terminal, and otherwise as they come,
//! with no prompts.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use rustyline::DefaultEditor;
use rustyline::config::{Behavior, Config};
use rustyline::error::ReadlineError;

use super::piped::Piped;

pub enum Line {
    /// Without its ending.
    Text(String),
    Interrupted,
    End,
}

pub struct Lines {
    editor: Option<DefaultEditor>,
    history_file: Option<PathBuf>,
    piped: Piped,
    /// Those that were pasted or recalled together with an earlier one, or were read to look ahead.
    waiting: VecDeque<String>,
}

impl Lines {
    /// Each `language` has a history of its own. One that cannot be read or written is done without.
    pub fn open(language: &str) -> Lines {
        let config = Config::builder().behavior(Behavior::PreferTerm).max_history_size(1000);
        let editor = || config.and_then(|config| DefaultEditor::with_config(config.build())).ok();
        let mut editor = io::stdin().is_terminal().then(editor).flatten();
        let history_file = std::env::home_dir().map(|home| home.join(format!(".hatch_{language}_history")));
        if let (Some(editor), Some(file)) = (&mut editor, &history_file) {
            _ = editor.load_history(file);
        }
        Lines { editor, history_file, piped: Piped::new(), waiting: VecDeque::new() }
    }

    pub fn is_terminal(&self) -> bool {
        self.editor.is_some()
    }

    /// Whether a failure to read, or a line that was too long, has ended the input.
    pub fn is_cut_short(&self) -> bool {
        self.piped.is_cut_short
    }

    pub fn next(&mut self, prompt: &str) -> Line {
        if self.waiting.is_empty() {
            match self.editor.as_mut().map(|editor| editor.readline(prompt)) {
                Some(Ok(text)) => self.waiting.extend(text.split('\n').map(String::from)),
                Some(Err(ReadlineError::Interrupted)) => return Line::Interrupted,
                // Bytes that are not text cost only their line.
                Some(Err(ReadlineError::Io(error))) if error.kind() == io::ErrorKind::InvalidData => {
                    return Line::Interrupted;
                }
                Some(Err(_)) => {}
                None => self.waiting.extend(self.piped.lines()),
            }
        }
        self.waiting.pop_front().map_or(Line::End, Line::Text)
    }

    /// The first verdict on the lines to come, which stay to be read. It waits for a pipe, not a person.
    pub fn find_ahead<T>(&mut self, verdict: impl Fn(&str) -> Option<T>) -> Option<T> {
        for position in 0.. {
            if position == self.waiting.len() && self.editor.is_none() {
                self.waiting.extend(self.piped.lines());
            }
            if let found @ Some(_) = verdict(self.waiting.get(position)?) {
                return found;
            }
        }
        None
    }

    pub fn drop_pasted(&mut self) {
        if self.is_terminal() {
            self.waiting.clear();
        }
    }

    /// Adds `entry` to the history, whole however many lines it has.
    pub fn remember(&mut self, entry: &str) {
        let Some(editor) = &mut self.editor else { return };
        _ = editor.add_history_entry(entry.trim_end());
        if let Some(file) = &self.history_file {
            _ = editor.append_history(file);
        }
    }
}
