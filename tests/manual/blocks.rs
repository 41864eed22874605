//! Runs a fenced block in the way that its info string asks for. One of no known kind is a flaw.

use crate::page::{Block, Page, ROOT};
use crate::reader::Reader;
use crate::transcript::{self, Shown};
use crate::{Verdict, ensure};

pub fn check(reader: &Reader, page: &Page, block: &Block) -> Verdict {
    let annotated_program = |name| {
        reader.folder.write(name, &block.text);
        reader.succeeds(&format!("hatch test --bless {name}"))?;
        ensure(reader.folder.read(name) == block.text, || "no annotation says what it does".into())
    };
    match block.info.split(' ').collect::<Vec<_>>()[..] {
        ["text", "diagram" | "grammar"] => Ok(()),
        // `tests/passes.rs` runs these.
        ["ir", "before" | "after" | "unchanged"] if page.path == "docs/passes.md" => Ok(()),
        ["sh"] => reader.succeeds(&block.text),
        ["console"] => transcript::replay(reader, &block.text, Shown::Whole),
        ["console", "abridged"] => transcript::replay(reader, &block.text, Shown::Abridged),
        ["bird"] => annotated_program("listing.bird"),
        ["java"] => annotated_program("listing.java"),
        ["kaleidoscope"] => annotated_program("listing.ks"),
        ["bird" | "java" | "kaleidoscope", name] if name.starts_with("examples/") => {
            let example = std::fs::read_to_string(reader.folder.path(name)).unwrap_or_default();
            ensure(example == block.text, || format!("this is not the text of {name}"))
        }
        ["rust", path] => {
            let file = std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap_or_default();
            ensure(file.contains(&block.text), || format!("this is not a part of {path}"))
        }
        ["ir", name] if !name.ends_with(".ir") => Err("only docs/passes.md has listings of passes".into()),
        ["bird" | "java" | "kaleidoscope" | "ir" | "c" | "sh" | "yaml" | "toml" | "ocaml", name] => {
            reader.folder.write(name, &block.text);
            let mut later = page.blocks().skip_while(|other| !std::ptr::eq(*other, block)).skip(1);
            ensure(later.any(|it| it.text.contains(name)), || format!("no later block uses {name}"))
        }
        _ => Err(format!("there is no way to run a block that opens with ```{}", block.info)),
    }
}
