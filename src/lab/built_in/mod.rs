//! The built-in suite: the short Bird programs of `programs.txt`, each of which checks one rule of one lab.
//! `hatch test` marks with them, `hatch suite` writes them out, and `hatch fuzz` probes with them.

use std::path::PathBuf;

use clap::ValueEnum;

use super::case::Case;
use super::run::{Ending, Given, interpret};
use super::suite::Test;
use super::tree::Tree;
use crate::anf::Source;
use crate::driver::Language;
use crate::front::bird;
use crate::front::bird::ast::Syntax;
use crate::front::bird::level::{self, Feature, Features, Level, Levels};

/// A level's suite is worth 100 points, and a test a whole number of hundredths.
const HUNDREDTHS: f64 = 10_000.0;
/// The topics that a lab brings are together worth at least this share, and each at least twice an earlier topic.
const OWN_SHARE: f64 = 0.4;

/// A program of the suite, in one syntax and with its constants chosen.
#[derive(Clone)]
pub struct Program {
    pub topic: &'static str,
    pub name: String,
    pub needs: Features,
    /// The one that brings its topic.
    lab: Level,
    text: String,
}

/// The suite for these levels, with its answers and points. The `seed` chooses the constants.
pub fn suite(levels: &Levels, seed: u64) -> Vec<Test> {
    let programs = programs(levels.features(), seed);
    let topics = Vec::from_iter(programs.chunk_by(|one, next| one.topic == next.topic));
    let is_own = |topic: &[Program]| levels.latest().contains(&topic[0].lab);
    let own = topics.iter().filter(|topic| is_own(topic)).count() as f64;
    let earlier = topics.len() as f64 - own;
    let own_weight = (earlier / own * OWN_SHARE / (1.0 - OWN_SHARE)).max(2.0);

    // To round the running total keeps the sum exact.
    let (mut tests, mut share, mut given) = (Vec::new(), 0.0, 0.0);
    for topic in topics {
        let weight = if is_own(topic) { own_weight } else { 1.0 };
        for program in topic {
            share += weight / (earlier + own * own_weight) / topic.len() as f64;
            let hundredths = (share * HUNDREDTHS).round() - given;
            given += hundredths;
            let mut test = program.test();
            test.case.points = Some(hundredths / 100.0);
            tests.push(test);
        }
    }
    tests
}

/// Those that a compiler with these features should pass, topic by topic.
pub fn programs(features: Features, seed: u64) -> Vec<Program> {
    let (mut programs, mut random) = (Vec::new(), fastrand::Rng::with_seed(seed));
    for section in include_str!("programs.txt").split("\n== ").skip(1) {
        let mut entries = section.split("\n-- ");
        let (topic, topic_needs) = heading(entries.next().unwrap_or_default());
        let lab = Level::first_with(Features::NONE.with(&topic_needs)).expect("some lab has each topic");
        for (title, text) in entries.filter_map(|entry| entry.split_once('\n')) {
            let (name, own_needs) = heading(title);
            let text = with_constants(text.trim_end(), &mut random) + "\n";
            let translation = parenthesised(&text).filter(|_| features.has(Feature::Parenthesised));
            // Only a compiler with both syntaxes needs two names.
            let suffix = if features.has(Feature::Closures) { "_in_parentheses" } else { "" };
            for (text, suffix) in [(text, "")].into_iter().chain(translation.map(|text| (text, suffix))) {
                let needs = level::needs(&Source::new("", &text)).with(&topic_needs).with(&own_needs);
                programs.push(Program { topic, name: format!("{name}{suffix}"), needs, lab, text });
            }
        }
    }
    programs.retain(|program| features.includes(program.needs));
    programs
}

/// The two parts of `NAME: FEATURE, ...`.
fn heading(line: &str) -> (&str, Vec<Feature>) {
    let (name, needs) = line.split_once(": ").unwrap_or((line, ""));
    let feature = |name| Feature::from_str(name, false).expect("the suite names only real features");
    (name, needs.split_terminator(", ").map(feature).collect())
}

fn with_constants(text: &str, random: &mut fastrand::Rng) -> String {
    let mut constant = 10;
    ('a'..='h').fold(text.into(), |text: String, hole| {
        constant += 1 + 2 * random.u32(0..6);
        text.replace(&format!("{{{hole}}}"), &constant.to_string())
    })
}

/// A curried program with `def`s, in the other syntax. `None` if it uses a function as a value, which that forbids.
fn parenthesised(text: &str) -> Option<String> {
    let curried = bird::analyse(&Source::new("", text));
    let tree = Tree::of(&curried.program).filter(|it| it.syntax == Syntax::Curried && !it.defs.is_empty())?;
    let text = Tree { syntax: Syntax::Parenthesised, ..tree }.to_string();
    (bird::analyse(&Source::new("", &text)).errors.len() == curried.errors.len()).then_some(text)
}

impl Program {
    /// With what it must do. The ANF machine tells that, since the reference interpreter would take seconds.
    pub fn test(&self) -> Test {
        let path = PathBuf::from(format!("{}/{}.bird", self.topic.replace(' ', "_"), self.name));
        let source = Source::new(path.to_string_lossy(), &self.text);
        let mut case = Case {
            topic: Some(self.topic.into()),
            level: Level::first_with(self.needs).map(Levels::from),
            needs_gc: self.needs.has(Feature::Gc),
            has_expectations: true,
            ..Case::default()
        };
        match bird::check(&source) {
            Ok(program) => {
                let outcome = interpret(&bird::lower(&program), &source, &Given::default(), u64::MAX);
                let outcome = outcome.expect("no variable is set");
                let Ending::Exited(exit) = outcome.ending else { unreachable!("{} ends", self.name) };
                (case.out, case.exit) = (outcome.stdout, exit);
            }
            Err(mistakes) => case.errors.extend(mistakes.into_iter().map(|mistake| mistake.headline)),
        }
        Test::new(path, Language::Bird, source, case)
    }
}
