//! The stage explorer: one page that holds a program at every stage. `record` gathers the facts, and the scripts
//! beside it draw them.

mod record;

use self::record::Recorder;
use super::{Error, Only, Pipeline, dependences};
use crate::{anf, ir};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 5] = [
    include_str!("listing.js"),
    include_str!("diff.js"),
    include_str!("graphs.js"),
    include_str!("registers.js"),
    include_str!("page.js"),
];

/// `unoptimised` is the IR as it was built from `anf`, or as it was read from a file.
pub fn page(
    pipeline: &Pipeline,
    anf: Option<anf::Program>,
    unoptimised: ir::Program,
    only: Only,
) -> Result<String, Error> {
    let mut recorder = Recorder::new(only);
    if let Some(anf) = anf {
        recorder.add_anf(&anf, &dependences(&anf)?);
    }
    let program = pipeline.optimise_watched(unoptimised, |pass, program| recorder.add_pass(pass, program))?;
    only.retain(&program.tables, &mut recorder.functions)?;
    recorder.add_code(&program, pipeline.source)?;
    // Without a `<`, nothing in the data can end its element.
    let data = recorder.into_json(&program, pipeline.source).replace('<', "\\u003c");
    // The data goes in last, so that no text of the program is taken for a placeholder.
    Ok(PAGE
        .replace("/* style */", STYLE)
        .replace("/* scripts */", &SCRIPTS.join("\n"))
        .replace("/* data */", &data))
}
