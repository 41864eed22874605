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
use forms::{Form, Kind, TOPICS};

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
    pub features: Features,
    heap_words: usize,
}

impl Aim {
    pub fn new(features: Features) -> Aim {
        Aim { features, heap_words: HEAP_WORDS }
    }

    pub fn allocate_less(&mut self) {
        self.heap_words = (self.heap_words * 3 / 4).max(HEAP_WORDS / 3);
    }

    /// Successive numbers go through all the forms and all the checks.
    pub fn program(&self, number: usize, runner: &mut TestRunner) -> Sample {
        let mut generator = Generator::new(self, runner);
        let fault = generator.fault(number);
        let mut values =
            Vec::from_iter((0..STATEMENTS).map(|position| generator.statement(number, position)));
        values.extend(fault);
        let items = values.into_iter().map(|value| generator.show(value)).collect();
        Sample { language: Language::Bird, items, input: Vec::new() }
    }

    fn allows(&self, needs: &[Feature]) -> bool {
        let is_usable = |need: &Feature| match need {
            Feature::Closures => self.features.has(Feature::Functions),
            Feature::Parenthesised => !self.is_curried(),
            _ => true,
        };
        self.features.has_all(needs) && needs.iter().all(is_usable)
    }

    fn is_curried(&self) -> bool {
        self.features.has(Feature::Closures) || !self.features.has(Feature::Parenthesised)
    }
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
    /// Those that the aim allows.
    forms: Vec<&'static Form>,
    words_left: usize,
    /// How many names have been made.
    names: usize,
}

impl<'a> Generator<'a> {
    fn new(aim: &'a Aim, runner: &'a mut TestRunner) -> Generator<'a> {
        let forms = TOPICS.iter().filter(|topic| aim.allows(topic.needs)).flat_map(|topic| topic.forms);
        let has_booleans = aim.features.has(Feature::Booleans);
        let forms = forms.filter(|form| {
            aim.allows(form.needs) && (has_booleans || !form.mentions("{bool") && form.kind != Kind::Bool)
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
            Some(form) if self.may_stand(form, position) => {
                let value = self.instantiate(form, place);
                if self.has(Feature::Print) { value } else { self.as_integer(value, form) }
            }
            _ => self.expr(Kind::Int, &place),
        }
    }

    fn may_stand(&self, form: &Form, position: usize) -> bool {
        form.words <= self.words_left && (position < IN_TURN || !form.is_slow)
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
        for (position, check) in checks().filter(|check| aim.allows(check.needs)).enumerate() {
            let kinds = Vec::from_iter(check.wrong.iter().filter(|(_, needs)| aim.allows(needs)));
            for round in 0..kinds.len() {
                // A check that stands for its whole family gets its other kinds first.
                let rank = if check.is_first { round.min(1) } else { 2 * round };
                trials.push((rank, check.text, kinds[(round + position) % kinds.len()].0));
            }
        }
        trials.sort_by_key(|&(rank, ..)| rank);
        let turn = number - (number + FAULTLESS - 2) / FAULTLESS;
        let &(_, text, values) = trials.get(turn % trials.len().max(1))?;

        let wrong = self.pick(values);
        let (direct, by_name) = (text.replace('?', wrong), text.replace('?', "w"));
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
        Some(self.expand(Kind::Value, &text, &defs, &Place::default()))
    }

    fn expr(&mut self, kind: Kind, place: &Place) -> Fragment {
        let fits = |form: &Form| {
            (form.kind == kind || kind == Kind::Value && form.kind != Kind::Statement)
                && form.words <= self.words_left
                && (!place.is_quiet || form.words == 0 && form.defs.is_empty() && !form.mentions("print"))
        };
        let candidates = Vec::from_iter(self.forms.iter().copied().filter(|form| fits(form)));
        if place.depth == 0 || candidates.is_empty() || self.chance(25) {
            return self.leaf(kind, place);
        }
        let form = self.pick(&candidates);
        self.instantiate(form, place.clone())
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

    fn instantiate(&mut self, form: &Form, place: Place) -> Fragment {
        self.words_left -= form.words;
        self.expand(form.kind, form.text, form.defs, &place)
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
