//! A page of Markdown, as the parts of it that can be tested.

#![allow(dead_code, reason = "each test program uses a part")]

use std::fs;
use std::mem::take;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Default)]
pub struct Page {
    /// From the root of the repository.
    pub path: String,
    pub headings: Vec<String>,
    /// Those of all its tables, as the text of each cell.
    pub rows: Vec<Vec<String>>,
    /// Each with the line on which it starts.
    pub parts: Vec<(usize, Part)>,
}

pub enum Part {
    Block(Block),
    /// Code that stands in prose or a table.
    Span(String),
    /// The target of a link or an image.
    Link(String),
}

pub struct Block {
    /// The nearest one above.
    pub heading: String,
    /// What follows the opening fence.
    pub info: String,
    pub text: String,
}

impl Page {
    pub fn read(path: &str) -> Page {
        Page::parse(path, &fs::read_to_string(Path::new(ROOT).join(path)).unwrap())
    }

    pub fn parse(path: &str, markdown: &str) -> Page {
        let mut page = Page { path: path.into(), ..Page::default() };
        let (mut text, mut info) = (String::new(), String::new());
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let line = || markdown[..range.start].matches('\n').count() + 1;
            match event {
                Event::Start(
                    Tag::Heading { .. } | Tag::TableCell | Tag::CodeBlock(CodeBlockKind::Indented),
                ) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(take(&mut text)),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
                    (text, info) = (String::new(), words.to_string());
                }
                Event::End(TagEnd::CodeBlock) => {
                    let heading = page.headings.last().cloned().unwrap_or_default();
                    let block = Block { heading, info: take(&mut info), text: take(&mut text) };
                    page.parts.push((line(), Part::Block(block)));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.parts.push((line(), Part::Link(dest_url.to_string())));
                }
                Event::Start(Tag::TableHead | Tag::TableRow) => page.rows.push(Vec::new()),
                Event::End(TagEnd::TableCell) => page.rows.last_mut().unwrap().push(take(&mut text)),
                Event::Code(code) => {
                    text += &code;
                    page.parts.push((line(), Part::Span(code.to_string())));
                }
                Event::Text(more) => text += &more,
                _ => {}
            }
        }
        page
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.parts
            .iter()
            .filter_map(|(_, part)| if let Part::Block(block) = part { Some(block) } else { None })
    }

    /// The text of the block that opens with `LANGUAGE name`.
    pub fn file(&self, name: &str) -> &str {
        let block = self.blocks().find(|block| block.info.split(' ').nth(1) == Some(name));
        &block.unwrap_or_else(|| panic!("{} has no {name}", self.path)).text
    }
}
