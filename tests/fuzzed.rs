//! The fuzz targets, on their seeds and on what they have found. The assertions are in `.fuzz/readers.rs`.

#[path = "../.fuzz/readers.rs"]
mod readers;

use std::path::Path;

use hatch::driver::Language;
use hatch::lab::suite;
use rayon::prelude::*;

fn whole_and_cut_short(reader: fn(&[u8]), text: &str) {
    (1..=4).for_each(|quarters| reader(&text.as_bytes()[..text.len() * quarters / 4]));
}

#[test]
fn the_parsers_take_their_seeds() {
    let seeds = suite::find(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")]).unwrap();
    assert!(!seeds.is_empty());
    seeds.par_iter().for_each(|seed| {
        let reader = match seed.language {
            Language::Bird => readers::bird,
            Language::MiniJava => readers::minijava,
            Language::Kaleidoscope => readers::kaleidoscope,
        };
        whole_and_cut_short(reader, seed.source.text());
    });
}

#[test]
fn the_ir_reader_takes_its_seeds() {
    let blocks = include_str!("../docs/passes.md").split("```ir").skip(1);
    let seeds = Vec::from_iter(blocks.filter_map(|block| block.split_once('\n')?.1.split("```").next()));
    assert!(!seeds.is_empty());
    seeds.into_iter().for_each(|seed| whole_and_cut_short(readers::ir, seed));
}
