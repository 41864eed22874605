//! `hatch fuzz`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::trial::{TrialFlags, announce, duration, exit_status, progress_bar};
use super::{Failure, Outcome, print};
use crate::driver::{Language, OptLevel, Options, report, signals, write_with_folders};
use crate::front::bird::level::{Feature, Features, Level, Levels};
use crate::lab::compiler::Compiler;
use crate::lab::fuzz::{Campaign, Finding, Supply, Tally, test_of};
use crate::lab::verdict::excerpt;

const USUAL_CASES: usize = 100;
/// Between two programs of the built-in suite. A generated one covers a dozen times as much.
const GENERATED_IN_A_ROW: usize = 3;

/// Look for bugs in a compiler, by comparing it with the interpreter on generated programs
#[derive(Args)]
pub struct Fuzz {
    /// The course's levels that programs keep to, such as `falcon,gull` [default: all that the compiler has]
    #[arg(long, value_name = "LEVEL,...")]
    level: Option<Levels>,
    /// Features to leave out
    #[arg(long, value_name = "FEATURE,...", value_delimiter = ',')]
    without: Vec<Feature>,
    /// The language of the programs
    #[arg(long, default_value = "bird")]
    language: Language,
    /// How many programs to generate, for all shards together [default: 100; with --time, no limit]
    #[arg(long, value_name = "N")]
    cases: Option<usize>,
    /// Start no program after this long, in seconds or as in `5m`
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// The same seed gives the same programs [default: a random one; with --shard, 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Take only share I of N of the programs, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "fuzz-out")]
    out: PathBuf,
    /// Run nothing, but write the programs to --out as tests that any correct compiler passes
    #[arg(long, conflicts_with = "time")]
    emit_only: bool,
    #[command(flatten)]
    trial: TrialFlags,
}

impl Fuzz {
    pub fn execute(self) -> Outcome {
        let foreign = self.trial.foreign_compilers();
        if foreign.len() > 1 {
            return Err(Failure::WrongCall("`hatch fuzz` takes one --dir".into()));
        }
        if self.language != Language::Bird && (self.level.is_some() || !self.without.is_empty()) {
            return Err(Failure::WrongCall("only Bird has levels and features".into()));
        }
        let is_portable = self.emit_only || !foreign.is_empty();
        let finds_level = self.level.is_none() && !foreign.is_empty() && !self.emit_only;
        let levels =
            self.level.clone().unwrap_or(if self.emit_only { Level::Falcon } else { Level::Hatch }.into());
        let random = || if self.shard.is_some() { 0 } else { RandomState::new().hash_one(()) % 1_000_000 };
        let supply = Supply {
            language: self.language,
            features: levels.features().without(&self.without),
            seed: self.seed.unwrap_or_else(random),
            is_portable,
            finds_level,
        };
        report(format_args!("seed {}\n", supply.seed));
        self.trial.start()?;

        if self.emit_only {
            return self.emit(&supply, (self.language == Language::Bird).then_some(&levels));
        }
        if let [Compiler::Foreign(foreign)] = &foreign[..]
            && let Err(why) = foreign.set_up(&self.trial.limits())
        {
            print(format!("{}\n", excerpt(why.lines())).as_bytes())?;
            return Ok(exit_status(true));
        }
        let own = [OptLevel::O0, OptLevel::O1, OptLevel::O2];
        let own = own.map(|level| Compiler::Hatch(Options { level, ..Options::default() }));
        self.search(&supply, if foreign.is_empty() { &own } else { &foreign })
    }

    /// Those of this shard's programs.
    fn numbers(&self) -> impl ExactSizeIterator<Item = usize> + Send + use<> {
        let (index, count) = self.shard.unwrap_or((1, 1));
        let cases = self.cases.unwrap_or(if self.time.is_some() { usize::MAX } else { USUAL_CASES });
        (index - 1..cases).step_by(count)
    }

    fn emit(&self, supply: &Supply, levels: Option<&Levels>) -> Outcome {
        let mut written = 0;
        for number in self.numbers().take_while(|_| !signals::has_come()) {
            let Some(mut test) = test_of(&supply.program(number, &supply.aim())) else { continue };
            test.case.level = levels.cloned();
            let test = test.annotated();
            let name = format!("seed{}_{number:04}.{}", supply.seed, self.language.extension());
            let path = self.out.join(name);
            if std::fs::read(&path).is_ok_and(|earlier| earlier != test.as_bytes()) {
                let problem = format!("{} holds another test; give another --seed or --out", path.display());
                return Err(Failure::WrongCall(problem));
            }
            write_with_folders(&path, test)?;
            written += 1;
        }
        print(format!("tests written to {}: {written}\n", self.out.display()).as_bytes())?;
        Ok(exit_status(false))
    }

    fn search(&self, supply: &Supply, compilers: &[Compiler]) -> Outcome {
        let start = Instant::now();
        let deadline = self.time.and_then(|time| start.checked_add(time));
        let campaign = Campaign::new(supply, compilers, self.trial.limits(), deadline);
        let bar = progress_bar(self.time.is_none().then(|| self.numbers().len() as u64));
        let show = |finding: Finding| {
            let saved = finding.save(&self.out);
            let saved = saved
                .map_or_else(|error| format!("not saved: {error}"), |command| format!("rerun: {command}"));
            announce(&bar, &format!("{}\n  {saved}", finding.description()));
        };
        let try_program = |number| {
            campaign.try_program(number).into_iter().for_each(show);
            bar.inc(1);
        };

        campaign.probe(show);
        let mut checklist = campaign.checklist().into_iter();
        let mut try_built_in = || {
            let program = (!campaign.is_over()).then(|| checklist.next())??;
            campaign.try_built_in(&program).into_iter().for_each(show);
            Some(())
        };
        let numbers = self.numbers().take_while(|_| !campaign.is_over() && !campaign.tally().is_saturated());
        // A folder has room for one build at a time. The two kinds of program take turns, since the time may run out.
        if compilers.iter().any(Compiler::is_foreign) {
            for (turn, number) in numbers.enumerate() {
                if turn % GENERATED_IN_A_ROW == 0 {
                    try_built_in();
                }
                try_program(number);
            }
            while try_built_in().is_some() {}
        } else {
            numbers.par_bridge().for_each(try_program);
        }
        bar.finish_and_clear();

        let tally = campaign.tally();
        let mut text = summary(&tally, start.elapsed());
        if !tally.is_hopeless && checklist.len() > 0 {
            text += &format!("the run ended before {} programs of the built-in suite\n", checklist.len());
        }
        if supply.finds_level && supply.language == Language::Bird && !tally.is_hopeless {
            text += &coverage(supply.features, campaign.features());
        }
        print(text.as_bytes())?;
        Ok(exit_status(tally.has_failed()))
    }
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|&(index, count)| (1..=count).contains(&index)).ok_or("expected I/N, with I from 1 to N")
}

fn summary(tally: &Tally, time: Duration) -> String {
    let Tally { programs, builds, inconclusive, flaky, causes, is_hopeless, not_run, .. } = tally;
    let found = match causes.len() {
        0 if *is_hopeless || tally.is_inconclusive() => "nothing is known".into(),
        0 if *flaky > 0 => "no failure that repeats".into(),
        0 => "no failures".into(),
        1 => "failures of 1 cause".into(),
        count => format!("failures of {count} causes"),
    };
    let mut text = format!("{found} (programs: {programs}, builds: {builds}, {:.1} s)\n", time.as_secs_f64());
    text.extend(causes.iter().map(|cause| format!("{:>5}  {}\n", cause.count, cause.name)));
    if tally.is_saturated() {
        text += "these show in most programs, so no more were generated; fix them, and fuzz again\n";
    }
    if *inconclusive > 0 {
        text += &format!("inconclusive, since the heap ran out: {inconclusive}\n");
    }
    if *flaky > 0 {
        text += &format!("flaky, since the failure did not repeat: {flaky}\n");
    }
    text.extend(not_run.iter().map(|failure| format!("{failure}\n")));
    if *is_hopeless {
        text +=
            "nothing else was tried: check --against, --dir and --executable, and that it builds by hand\n";
    }
    text
}

/// Says which of the `wanted` features the compiler was `found` to have, and which not.
fn coverage(wanted: Features, found: Features) -> String {
    use Feature::*;
    let line = |heading: &str, features: &[Feature], is_found: bool| {
        let listed =
            features.iter().filter(|&&feature| wanted.has(feature) && found.has(feature) == is_found);
        let names =
            Vec::from_iter(listed.filter_map(|it| Some(it.to_possible_value()?.get_name().to_owned())));
        if names.is_empty() { String::new() } else { format!("{heading}: {}\n", names.join(", ")) }
    };
    let with_syntax = [Booleans, Print, Parenthesised, Tuples, Closures, Fun, Mutation, Processes];
    line("tested, besides integers and `let`", &[&with_syntax[..], &[Gc, TailCalls]].concat(), true)
        + &line("left out, since the compiler lacks the syntax", &with_syntax, false)
        + &line("untested, since no probe passed; --level asks for them", &[Gc, TailCalls], false)
}
