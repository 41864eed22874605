//! Generates Bird programs aimed at the mistakes that students' compilers make, using only what every correct
//! compiler of a level agrees on.
//!
//! A program prints a series of values, and may end in one fault. Each value is a tree of `forms`, which are
//! safe by construction: they are typed, keep little on the heap, and recurse to fixed depths. The reducer
//! keeps their types, so what it makes of them is safe too.

mod checks;
mod forms;
mod template;

use proptest::test_runner::TestRunner;

use super::Dice;
use crate::driver::Language;
use crate::front::bird::level::{Feature, Features};
use crate::lab::sample::{Fragment, Sample};
use checks::checks;
use forms::{Form, Kind, OPERATORS, PRINTING_AND_FORKING, PROBES, TOPICS};

/// The smallest heaps of a course have 128 words.
const HEAP_WORDS: usize = 96;
const FAULT_WORDS: usize = 10;
const STATEMENTS: usize = 12;
/// So many statements of a program take the next forms in turn, so that none waits long for its chance.
const IN_TURN: usize = 4;
/// One program in so many has no fault, which shows its last line and its exit status.
const FAULTLESS: usize = 6;

/// What programs may use.
#[derive(Clone, Debug)]
pub struct Aim {
    features: Features,
    /// The topics to keep away from.
    avoided: Vec<&'static str>,
    heap_words: usize,
}

/// A tiny program that shows whether a feature works at all.
pub struct Probe {
    pub topic: &'static str,
    /// `None` if no program can do without it.
    pub feature: Option<Feature>,
    pub sample: Sample,
}

impl Probe {
    pub const COUNT: usize = PROBES.len();
}

impl Aim {
    pub fn new(features: Features) -> Aim {
        Aim { features, avoided: Vec::new(), heap_words: HEAP_WORDS }
    }

    pub fn avoid_feature(&mut self, feature: Feature) {
        self.features = self.features.without(&[feature]);
    }

    pub fn avoid_topic(&mut self, topic: &'static str) {
        self.avoided.push(topic);
    }

    pub fn allocate_less(&mut self) {
        self.heap_words = (self.heap_words * 3 / 4).max(HEAP_WORDS / 3);
    }
    /// `None` if the features rule it out.
    pub fn probe(&self, number: usize, runner: &mut TestRunner) -> Option<Probe> {
        let &(topic, form) = PROBES.get(number)?;
        self.allows(topic, form.needs).then(|| {
            let main = Generator::new(self, runner).instantiate(topic, &form, Place::default());
            Probe { topic, feature: form.needs.last().copied(), sample: sample(vec![main]) }
        })
    }

    /// Successive numbers go through all the forms and all the checks.
    pub fn program(&self, number: usize, runner: &mut TestRunner) -> Sample {
        let mut generator = Generator::new(self, runner);
        let fault = generator.fault(number);
        let mut values =
            Vec::from_iter((0..STATEMENTS).map(|position| generator.statement(number, position)));
        values.extend(fault);
        sample(values.into_iter().map(|value| generator.show(value)).collect())
    }

    /// For each operator in `failing`, its topic and a program that uses it in the simplest ways.
    pub fn suspects(&self, failing: &Sample, runner: &mut TestRunner) -> Vec<(&'static str, Sample)> {
        if failing.topics().is_empty() || !self.features.has(Feature::Print) {
            return Vec::new();
        }
        let (source, mut generator) = (failing.source(), Generator::new(self, runner));
        let used = OPERATORS.iter().filter(|(_, spelling, _)| source.text().contains(spelling));
        let mut show =
            |text: &&str| generator.show(Fragment { simplest: (*text).into(), ..Fragment::new(*text, []) });
        used.map(|&(topic, _, uses)| (topic, sample(uses.iter().map(&mut show).collect()))).collect()
    }

    /// The most special topic that a program touches.
    pub fn topic(sample: &Sample) -> Option<&'static str> {
        let touched = sample.topics();
        // Every statement but the last prints.
        if !touched.is_empty() && sample.items.len() > 1 && sample.source().text().contains("parallel") {
            return Some(PRINTING_AND_FORKING);
        }
        let all = TOPICS.iter().map(|topic| topic.name).chain(checks().map(|check| check.topic));
        all.filter(|topic| touched.contains(topic)).last()
    }

    fn allows(&self, topic: &str, needs: &[Feature]) -> bool {
        let is_usable = |need: &Feature| match need {
            Feature::Closures => self.features.has(Feature::Functions),
            Feature::Parenthesised => !self.is_curried(),
            _ => true,
        };
        self.features.has_all(needs) && needs.iter().all(is_usable) && !self.avoided.contains(&topic)
    }

    /// How the operators that are known to be wrong are written.
    fn broken_operators(&self) -> impl Iterator<Item = &'static str> {
        OPERATORS.iter().filter(|(topic, ..)| self.avoided.contains(topic)).map(|&(_, spelling, _)| spelling)
    }

    fn is_curried(&self) -> bool {
        self.features.has(Feature::Closures) || !self.features.has(Feature::Parenthesised)
    }

    fn may_fork_after_printing(&self) -> bool {
        !self.avoided.contains(&PRINTING_AND_FORKING)
    }
}

fn sample(items: Vec<Fragment>) -> Sample {
    Sample { language: Language::Bird, items, input: Vec::new() }
}

/// Where an expression is to go.
#[derive(Clone, Default)]
struct Place {
    /// The integer variables that it may use.
    scope: Vec<String>,
    /// How many more forms may nest.
    depth: usize,
    /// Whether it may run many times, or in any order.
    is_quiet: bool,
}

struct Generator<'a> {
    aim: &'a Aim,
    runner: &'a mut TestRunner,
    /// Those that the aim allows, with their topics.
    forms: Vec<(&'static str, &'static Form)>,
    words_left: usize,
    /// How many names have been made.
    names: usize,
}

impl<'a> Generator<'a> {
    fn new(aim: &'a Aim, runner: &'a mut TestRunner) -> Generator<'a> {
        let topics = TOPICS.iter().filter(|topic| aim.allows(topic.name, topic.needs));
        let forms = topics.flat_map(|topic| topic.forms.iter().map(|form| (topic.name, form)));
        let has_booleans = aim.features.has(Feature::Booleans);
        let forms = forms.filter(|(topic, form)| {
            aim.allows(topic, form.needs)
                && !aim.broken_operators().any(|operator| form.mentions(operator))
                && (has_booleans || !form.mentions("{bool") && form.kind != Kind::Bool)
        });
        Generator { aim, runner, forms: forms.collect(), words_left: aim.heap_words, names: 0 }
    }

    fn statement(&mut self, number: usize, position: usize) -> Fragment {
        let place = Place { depth: self.pick(&[1, 2, 2, 3]), ..Place::default() };
        // A stride through the table, so that a program has several topics, and the late ones come early.
        let count = self.forms.len().max(1);
        let turn = (number + position * count.div_ceil(IN_TURN)) % count;
        let choice = if position < IN_TURN { count - 1 - turn } else { self.below(count) };
        match self.forms.get(choice).copied() {
            Some((topic, form)) if self.may_stand(form, position) => {
                let value = self.instantiate(topic, form, place);
                if self.has(Feature::Print) { value } else { self.as_integer(value, form) }
            }
            _ => self.expr(Kind::Int, &place),
        }
    }

    fn may_stand(&self, form: &Form, position: usize) -> bool {
        form.words <= self.words_left
            && (position < IN_TURN || !form.is_slow)
            && (position == 0 || !form.mentions("parallel") || self.aim.may_fork_after_printing())
    }

    /// Where nothing prints, values are added up instead. Those that might not be integers are told apart here.
    fn as_integer(&mut self, value: Fragment, form: &Form) -> Fragment {
        if form.kind == Kind::Int || !self.has(Feature::Booleans) && !self.has(Feature::Tuples) {
            return value;
        }
        let template = match self.has(Feature::Booleans) {
            true => "let w = $0 in if isint(w) then w else if isbool(w) then (if w then 2 else 3) else 4",
            false => "let w = $0 in 2",
        };
        Fragment { simplest: "1".into(), keeps_type: true, ..Fragment::new(template, [value]) }
    }

    fn show(&mut self, value: Fragment) -> Fragment {
        self.names += 1;
        let template = match self.has(Feature::Print) {
            true => format!("let u{} = print(#0) in", self.names),
            false => "$0 +".into(),
        };
        Fragment { is_statement: true, ..Fragment::new(template, [value]) }
    }

    /// Every check gets one wrong kind of value, then each a second, and so on.
    fn fault(&mut self, number: usize) -> Option<Fragment> {
        if !self.aim.features.has_all(&[Feature::Errors, Feature::Print]) || number % FAULTLESS == 1 {
            return None;
        }
        let aim = self.aim;
        let mut trials = Vec::new();
        let allowed = checks().filter(|check| {
            aim.allows(check.topic, check.needs)
                && !aim.broken_operators().any(|operator| check.text.contains(operator))
        });
        for (position, check) in allowed.enumerate() {
            let kinds = Vec::from_iter(check.wrong.iter().filter(|(_, needs)| aim.allows("", needs)));
            for round in 0..kinds.len() {
                // A check that stands for its whole family gets its other kinds first.
                let rank = if check.is_first { round.min(1) } else { 2 * round };
                trials.push((rank, check.topic, check.text, kinds[(round + position) % kinds.len()].0));
            }
        }
        trials.sort_by_key(|&(rank, ..)| rank);
        let turn = number - (number + FAULTLESS - 2) / FAULTLESS;
        let &(_, topic, text, values) = trials.get(turn % trials.len().max(1))?;

        let wrong = self.pick(values);
        let (direct, by_name) = (text.replace('?', wrong), text.replace('?', "w"));
        if direct.contains("parallel") && !aim.may_fork_after_printing() {
            return None;
        }
        let mut defs = Vec::from_iter(direct.contains('@').then_some(("a", "0")));
        let text = match self.below(5) {
            0 => format!("let w = {wrong} in {by_name}"),
            1 if self.has(Feature::Functions) => {
                defs.push(("w", &by_name));
                format!("@{}({wrong})", defs.len() - 1)
            }
            _ => direct,
        };
        self.words_left -= FAULT_WORDS;
        Some(self.expand(topic, Kind::Value, &text, &defs, &Place::default()))
    }

    fn expr(&mut self, kind: Kind, place: &Place) -> Fragment {
        let fits = |form: &Form| {
            (form.kind == kind || kind == Kind::Value && form.kind != Kind::Statement)
                && form.words <= self.words_left
                && (!place.is_quiet || form.words == 0 && form.defs.is_empty() && !form.mentions("print"))
        };
        let candidates = Vec::from_iter(self.forms.iter().copied().filter(|(_, form)| fits(form)));
        if place.depth == 0 || candidates.is_empty() || self.chance(25) {
            return self.leaf(kind, place);
        }
        let (topic, form) = self.pick(&candidates);
        self.instantiate(topic, form, place.clone())
    }

    fn leaf(&mut self, kind: Kind, place: &Place) -> Fragment {
        if kind == Kind::Bool || kind == Kind::Value && self.has(Feature::Booleans) && self.chance(40) {
            return typed(Fragment::new(self.pick(&["true", "false"]), []), Kind::Bool);
        }
        let text = match self.below(10) {
            0..6 if !place.scope.is_empty() => self.pick(&place.scope),
            9 => format!("0 - {}", 1 + self.below(9)),
            _ => self.below(13).to_string(),
        };
        typed(Fragment::new(text, []), Kind::Int)
    }

    fn instantiate(&mut self, topic: &'static str, form: &Form, place: Place) -> Fragment {
        self.words_left -= form.words;
        self.expand(topic, form.kind, form.text, form.defs, &place)
    }

    fn has(&self, feature: Feature) -> bool {
        self.aim.features.has(feature)
    }
}

impl Form {
    fn mentions(&self, text: &str) -> bool {
        self.text.contains(text) || self.defs.iter().any(|(_, body)| body.contains(text))
    }
}

impl Dice for Generator<'_> {
    fn runner(&mut self) -> &mut TestRunner {
        self.runner
    }
}

fn typed(fragment: Fragment, kind: Kind) -> Fragment {
    let (simplest, keeps_type) = match kind {
        Kind::Int => ("1", true),
        Kind::Bool => ("true", true),
        Kind::Value | Kind::Statement => ("0", false),
    };
    Fragment { simplest: simplest.into(), keeps_type, ..fragment }
}
