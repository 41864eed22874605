//! Any order that the dependence graphs allow behaves as program order does, and no kind of edge is spare.

mod seeded;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hatch::anf::dependence::{Dags, Dependence, Measure};
use hatch::anf::{Program, Source};
use hatch::driver::{Language, dependences};
use hatch::interp::Host;
use hatch::interp::anf::schedule;
use hatch::lab::run::{Ending, Given, Interpretable, Outcome, interpret};
use proptest::prelude::*;
use seeded::{check, languages, samples};

/// Far more than any of these programs makes, even with what it starts early and never needs.
const MOST_CALLS: u64 = 3_000_000;

struct Scheduled {
    source: Source,
    program: Program,
    dags: Dags,
    seed: Cell<Option<u64>>,
    /// Of the latest run.
    measured: Cell<(u64, Measure)>,
}

impl Interpretable for Scheduled {
    fn run(&self, source: &Source, host: &mut Host) -> u8 {
        let (status, tally) = schedule::run(&self.program, &self.dags, self.seed.get(), source, host);
        self.measured.set((tally.order, tally.whole));
        status
    }
}

impl Scheduled {
    fn new(source: Source) -> Scheduled {
        let program = Language::of(source.name().as_ref()).unwrap().check(&source).unwrap().lower();
        Scheduled {
            dags: dependences(&program).unwrap(),
            program,
            source,
            seed: Cell::new(None),
            measured: Cell::default(),
        }
    }

    fn bird(text: &str) -> Scheduled {
        Scheduled::new(Source::new("test.bird", text))
    }

    fn outcome(&self, seed: Option<u64>, given: &Given) -> Outcome {
        self.seed.set(seed);
        interpret(self, &self.source, given, MOST_CALLS).unwrap()
    }
}

fn behaviour(outcome: Outcome) -> (String, Ending) {
    (outcome.stdout, outcome.ending)
}

#[test]
fn any_seed_gives_the_behaviour_of_program_order() {
    for programs in languages() {
        check((programs, any::<u32>().no_shrink()), 150, |(sample, first_seed)| {
            let (scheduled, expected) =
                (Scheduled::new(sample.source()), behaviour(sample.expected().unwrap()));
            for seed in (0..3).map(|more| u64::from(*first_seed) + more) {
                prop_assert_eq!(&behaviour(scheduled.outcome(Some(seed), &sample.given())), &expected);
            }
            Ok(())
        });
    }
}

/// The interpreter trusts its operands, so with an edge missing it may panic; that is misbehaviour too.
#[test]
fn without_any_one_kind_of_edge_some_program_misbehaves() {
    use Dependence::*;
    for kind in [ReadAfterWrite, WriteAfterWrite, WriteAfterRead, EffectOrder, Sink] {
        for (language, programs) in languages().into_iter().enumerate() {
            let mut samples = samples(programs);
            let misbehaves = |seed| {
                let sample = samples.next().unwrap();
                let whole = Scheduled::new(sample.source());
                let broken = Scheduled { dags: whole.dags.without(kind), ..whole };
                let found =
                    catch_unwind(AssertUnwindSafe(|| behaviour(broken.outcome(Some(seed), &sample.given()))));
                found.ok() != sample.expected().map(behaviour)
            };
            assert!((0..3000).any(misbehaves), "language {language} did without {kind:?}");
        }
    }
}

const FIB: &str = "def fib n = if n < 2 then n else fib (n - 1) + fib (n - 2) end ";

#[test]
fn different_seeds_give_different_orders_and_one_seed_the_same() {
    let scheduled = Scheduled::bird(&format!("{FIB} fib 8"));
    let order = |seed| {
        assert_eq!(scheduled.outcome(Some(seed), &Given::default()).stdout, "21\n");
        scheduled.measured.get().0
    };
    assert_eq!((0..20).map(order).collect::<BTreeSet<_>>().len(), 20);
    assert_eq!(order(7), order(7));
}

#[test]
fn the_earliest_failure_wins_over_later_ones_and_over_calls_that_never_return() {
    let scheduled = Scheduled::bird(
        "def slowly n = if n = 0 then (1, 2) + 1 else 1 + slowly (n - 1) end
         def for_ever n = for_ever (n + 1, 0)[0] end
         def spin n = spin n end
         (print(1), slowly 500, spin 0, 1 / 0, for_ever 0, print(2))",
    );
    let in_order = scheduled.outcome(None, &Given::default());
    assert!(
        in_order.stderr.starts_with("error: expected an integer, but found (1, 2)"),
        "{}",
        in_order.stderr
    );
    for seed in 0..50 {
        let found = scheduled.outcome(Some(seed), &Given::default());
        assert_eq!(
            (found.stdout.as_str(), found.ending, &found.stderr),
            ("1\n", Ending::Exited(1), &in_order.stderr)
        );
    }
}

#[test]
fn two_recursive_calls_have_a_span_that_grows_with_their_depth_alone() {
    let measure = |n| {
        let scheduled = Scheduled::bird(&format!("{FIB} fib {n}"));
        scheduled.outcome(None, &Given::default());
        scheduled.measured.get().1
    };
    let [small, middling, large] = [5, 10, 15].map(measure);
    assert_eq!(large.span - middling.span, middling.span - small.span);
    assert!(large.work > 10 * middling.work && large.parallelism() > 50.0, "{large:?}");
}

#[test]
fn dead_variables_make_room_in_any_order() {
    let scheduled = Scheduled::new(Source::new(
        "test.java",
        "class A {
           public static void main(String[] args) {
             int i = 0;
             int[] last = pair(0);
             while (i < 4) {
               int[] big = new int[200000];
               int[] early;
               if (i < 9) early = pair(i); else early = last;
               System.out.print(big.length / 100000 + last[1] + early[1] + pair(1)[1]);
               last = early;
               i = i + 1;
             }
           }
           public static int[] pair(int n) { int[] pair = new int[2]; pair[1] = n; return pair; }
         }",
    ));
    let given = Given { env: vec![("HATCH_HEAP_LIMIT".into(), "1M".into())], ..Given::default() };
    for seed in (0..100).map(Some).chain([None]) {
        assert_eq!(
            behaviour(scheduled.outcome(seed, &given)),
            ("3468".into(), Ending::Exited(0)),
            "{seed:?}"
        );
    }
}

/// Each list is over half of the limit, and waits for the one before. The pairs may be made early, and must be kept.
#[test]
fn what_a_step_has_made_early_outlasts_a_search_for_room() {
    let scheduled = Scheduled::bird(
        "def build n t = if n = 0 then t else build (n - 1) (n, t) end
         def f make n =
           let a = (make 9000 0)[0] in let b = (make 9000 a)[0] in let c = (make 9000 b)[0] in
           (c, (n, 2), if n = 1 then (3, n) else 0, make n)
         end
         let t = f build 1 in (t[1], t[2], (t[3]) (t[0]))",
    );
    let given = Given { env: vec![("HATCH_HEAP_LIMIT".into(), "1200K".into())], ..Given::default() };
    for seed in (0..20).map(Some).chain([None]) {
        assert_eq!(scheduled.outcome(seed, &given).stdout, "((1, 2), (3, 1), (1, 1))\n", "{seed:?}");
    }
}
