//! Generators of programs for differential testing, as proptest strategies, and the chance that they share.

mod bird;
mod course;
mod kaleidoscope;
mod minijava;

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

pub use bird::{Feature, Programs};
pub use course::Aim;
pub use kaleidoscope::KaleidoscopePrograms;
pub use minijava::JavaPrograms;

use super::reduce::Reducer;
use super::sample::Sample;

const LONGEST_PROGRAM: usize = 12_000;

/// Calls `generate` until it gives a program that is short and ends soon.
fn first_usable<S>(runner: &mut TestRunner, generate: impl Fn(&mut TestRunner) -> Sample) -> NewTree<S>
where
    S: Strategy<Tree = Reducer>,
{
    loop {
        let sample = generate(runner);
        let source = sample.source();
        if source.text().len() <= LONGEST_PROGRAM && sample.expected().is_some() {
            return Ok(Reducer::new(sample));
        }
        if let Err(error) = sample.language.check(&source) {
            panic!("the generator made a bad program: {sample:?}{error:?}");
        }
        runner.reject_local("the program is too long or too slow")?;
    }
}

trait Dice {
    fn runner(&mut self) -> &mut TestRunner;

    fn below(&mut self, bound: usize) -> usize {
        (0..bound).new_tree(self.runner()).map_or(0, |tree| tree.current())
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Each option comes with its weight.
    fn weighted<T: Copy>(&mut self, options: impl IntoIterator<Item = (usize, T)>) -> T {
        let tickets = options.into_iter().flat_map(|(weight, option)| std::iter::repeat_n(option, weight));
        self.pick(&Vec::from_iter(tickets))
    }
}

fn holes(sigil: char, numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("{sigil}{number}")).collect()
}
