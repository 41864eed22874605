//! The program generators reach what they should, and the reducer makes their programs small.

mod seeded;

use std::collections::BTreeMap;

use hatch::front::bird;
use hatch::lab::generate::{Feature, JavaPrograms, Programs};
use hatch::lab::reduce::reduce;
use hatch::lab::run::Ending;
use hatch::lab::sample::Sample;
use hatch::runtime::fault::Fault;
use seeded::samples;

fn status(sample: &Sample) -> u8 {
    match sample.expected().unwrap().ending {
        Ending::Exited(status) => status,
        ending => panic!("{ending}: {sample:?}"),
    }
}

#[test]
fn most_programs_finish_and_the_rest_reach_every_error() {
    let mut counts = BTreeMap::<u8, usize>::new();
    samples(Programs::default())
        .take(3000)
        .for_each(|sample| *counts.entry(status(&sample)).or_default() += 1);
    assert!(counts.keys().eq(&[0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 14]), "{counts:?}");
    assert!(counts[&0] > 2100, "{counts:?}");
}

#[test]
fn without_faults_every_program_finishes_and_lowers() {
    for sample in samples(Programs { without: vec![Feature::Faults] }).take(300) {
        assert_eq!(status(&sample), 0, "{sample:?}");
        let program = bird::check(&sample.source()).unwrap();
        assert!(bird::lower(&program).functions.iter().count() > program.functions.len());
    }
}

#[test]
fn a_failure_shrinks_to_a_few_words() {
    let divides_by_zero = |sample: &Sample| status(sample) == 6;
    for sample in samples(Programs::default()).filter(divides_by_zero).take(5) {
        let reduced = reduce(sample, |candidate| Some(divides_by_zero(candidate)));
        assert!(divides_by_zero(&reduced) && reduced.source().text().len() < 250, "{reduced:?}");
    }
}

fn report(sample: &Sample) -> String {
    sample.expected().unwrap().stderr
}

#[test]
fn most_java_programs_finish_and_the_rest_reach_every_error() {
    let reports: Vec<String> = samples(JavaPrograms).take(600).map(|sample| report(&sample)).collect();
    let finished = reports.iter().filter(|report| report.is_empty()).count();
    assert!(finished > 350, "{finished}");
    use Fault::*;
    for fault in [DivisionByZero, NullReference, ArrayIndexOutOfBounds, NegativeArraySize, NotANumber] {
        assert!(reports.iter().any(|report| report.contains(fault.headline())), "{fault:?}");
    }
}

#[test]
fn a_java_failure_shrinks_to_a_few_lines() {
    let is_out_of_bounds = |sample: &Sample| report(sample).contains(Fault::ArrayIndexOutOfBounds.headline());
    for sample in samples(JavaPrograms).filter(is_out_of_bounds).take(2) {
        let reduced = reduce(sample, |candidate| Some(is_out_of_bounds(candidate)));
        assert!(is_out_of_bounds(&reduced) && reduced.source().text().lines().count() < 30, "{reduced:?}");
    }
}
