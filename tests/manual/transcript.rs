//! Replays a `console` block. A line that starts with `$ ` is a command, one that starts with another prompt is
//! typed into that command, and the rest is what it writes to either stream.

use similar::TextDiff;

use crate::reader::{Reader, Tools};
use crate::{Verdict, ensure};

const PROMPTS: [&str; 5] = ["bird> ", "ready> ", " ...> ", "input> ", "(gdb) "];

#[derive(Clone, Copy)]
pub enum Shown {
    Whole,
    /// Some of the lines, in order, and spaced in any way.
    Abridged,
}

pub fn replay(reader: &Reader, transcript: &str, shown: Shown) -> Verdict {
    let transcript = transcript.strip_prefix("$ ").ok_or("a transcript starts with `$ `")?;
    transcript.split("\n$ ").try_for_each(|exchange| {
        let mut lines = exchange.lines();
        let command = lines.next().unwrap_or_default();
        let is_repl = command.starts_with("hatch repl");
        let [mut typed, mut answers, mut screen] = [const { String::new() }; 3];
        for line in lines {
            if let Some(prompt) = PROMPTS.iter().find(|prompt| line.starts_with(**prompt)) {
                typed += &format!("{}\n", &line[prompt.len()..]);
                screen += prompt;
            } else {
                let is_greeting = is_repl && typed.is_empty();
                if !is_greeting {
                    answers += &format!("{line}\n");
                }
                screen += &format!("{line}\n");
            }
        }
        let Some((_, said)) = reader.types(command, &typed) else { return Ok(()) };
        compare(&answers, &said, shown).map_err(|problem| format!("`{command}`\n{problem}"))?;
        if is_repl && reader.tools == Tools::Installed {
            compare(&screen, &on_a_terminal(reader, command, &typed), shown)?;
        }
        Ok(())
    })
}

/// The REPL greets and prompts only on a terminal. This gives the screen without what was typed, or the last prompt.
fn on_a_terminal(reader: &Reader, command: &str, typed: &str) -> String {
    let script = format!("TERM=dumb script --quiet --echo never --command '{command}' /dev/null");
    let (_, said) = reader.types(&script, &format!("{typed}:quit\n")).unwrap();
    said.replace('\r', "").rsplit_once('\n').unwrap_or_default().0.into()
}

fn compare(expected: &str, found: &str, shown: Shown) -> Verdict {
    let [expected, found] = [expected, found].map(|text| without_addresses(text.trim_end()) + "\n");
    match shown {
        Shown::Whole => ensure(expected == found, || {
            TextDiff::from_lines(&expected, &found).unified_diff().header("shown", "found").to_string()
        }),
        Shown::Abridged => {
            let words = |line: &str| Vec::from_iter(line.replace("(gdb)", "").split_whitespace()).join(" ");
            let mut lines = found.lines().map(words);
            expected.lines().map(words).try_for_each(|wanted| {
                ensure(lines.any(|line| line == wanted), || {
                    format!("`{wanted}` is not in its place in\n{found}")
                })
            })
        }
    }
}

/// The kernel chooses the page of a heap address, and a code address moves with any change to the compiler.
fn without_addresses(text: &str) -> String {
    let mask = |piece: &str| {
        let word = piece.trim_end_matches(char::is_whitespace);
        let rest = &piece[word.len()..];
        match u64::from_str_radix(word.trim_start_matches("0x"), 16) {
            Ok(address @ 0x7000_0000_0000..0x8000_0000_0000) => format!("HEAP+{:x}{rest}", address % 4096),
            Ok(0x40_0000..0x50_0000) if word.starts_with("0x") => format!("CODE{rest}"),
            _ => piece.into(),
        }
    };
    text.split_inclusive(char::is_whitespace).map(mask).collect()
}
