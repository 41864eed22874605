//! Drives the heap as compiled code would, beside a model of the object graph that no collector touches.

use std::collections::HashMap;

use proptest::prelude::*;

use super::verify::verify;
use super::*;
use crate::runtime::layout::{Header, Kind};

impl Roots for Vec<Value> {
    fn for_each(&mut self, visit: impl FnMut(Address)) {
        Address(self.as_mut_ptr() as usize).region(self.len()).slots().for_each(visit);
    }

    fn stack_bytes(&self) -> usize {
        0
    }
}

const ROOTS: usize = 8;

struct Mutator {
    heap: Heap,
    roots: Vec<Value>,
}

impl Mutator {
    fn new(limit: usize, stress: bool) -> Mutator {
        // So that a touch of memory that was not committed is a crash.
        Mutator { heap: Heap::new(limit, Access::None, stress).unwrap(), roots: vec![Value::NULL; ROOTS] }
    }

    fn allocate(&mut self, need: Need) -> Result<Address, OutOfMemory> {
        let check = |heap: &Heap, roots: &mut Vec<Value>, _| assert_eq!(verify(heap, roots), Ok(()));
        self.heap.allocate(need).map_or_else(|| self.heap.collect(need, &mut self.roots, check).room, Ok)
    }

    fn store(&mut self, slot: Address, value: Value) {
        slot.store(value);
        let nursery = self.heap.nursery().start;
        if value.0 >= nursery.0 as u64 && slot < nursery {
            self.heap.tables().remember(slot);
        }
    }

    /// Sets root `to` to a new pair of two roots.
    fn pair(&mut self, to: usize, first: usize, second: usize) -> Result<(), OutOfMemory> {
        let start = self.allocate(Need::Young(2))?;
        start.store(self.roots[first]);
        (start + 1).store(self.roots[second]);
        self.roots[to] = Value::pair_at(start);
        Ok(())
    }

    /// Sets root `to` to a new object, whose words are all `contents`.
    fn object(
        &mut self,
        to: usize,
        header: Header,
        need: fn(usize) -> Need,
        contents: impl Fn(&Self) -> Value,
    ) {
        let object = Value::new_object(self.allocate(need(header.words())).unwrap(), header);
        for slot in object.first_field().region(header.words() - 1).slots() {
            if header.is_raw() || header.length() == 0 {
                slot.store(contents(self));
            } else {
                self.store(slot, contents(self));
            }
        }
        self.roots[to] = object;
    }

    fn live_words(&mut self) -> usize {
        self.allocate(Need::Full).unwrap();
        self.heap.old().words()
    }
}

#[derive(Clone, Debug)]
enum Action {
    Pair {
        to: usize,
        first: usize,
        second: usize,
    },
    Array {
        to: usize,
        length: u32,
        of: usize,
        old: bool,
    },
    /// Its contents are the bits of a root, which the collector must not take for a pointer.
    Raw {
        to: usize,
        words: u32,
        like: usize,
    },
    Integer {
        to: usize,
        number: i64,
    },
    Store {
        into: usize,
        index: usize,
        from: usize,
    },
    Load {
        to: usize,
        from: usize,
        index: usize,
    },
    Garbage {
        words: usize,
    },
    Full,
}

fn action() -> impl Strategy<Value = Action> {
    let root = || 0..ROOTS;
    let length = || prop_oneof![4 => 1..8u32, 1 => 8..700u32];
    prop_oneof![
        8 => (root(), root(), root()).prop_map(|(to, first, second)| Action::Pair { to, first, second }),
        5 => (root(), length(), root(), any::<bool>())
            .prop_map(|(to, length, of, old)| Action::Array { to, length, of, old }),
        2 => (root(), length(), root()).prop_map(|(to, words, like)| Action::Raw { to, words, like }),
        1 => (root(), any::<i64>()).prop_map(|(to, number)| Action::Integer { to, number }),
        8 => (root(), 0..700usize, root()).prop_map(|(into, index, from)| Action::Store { into, index, from }),
        3 => (root(), root(), 0..700usize).prop_map(|(to, from, index)| Action::Load { to, from, index }),
        3 => (1..100_000usize).prop_map(|words| Action::Garbage { words }),
        1 => Just(Action::Full),
    ]
}

#[derive(Clone, Copy)]
enum Item {
    Word(Value),
    Object(usize),
}

struct Model {
    roots: [Item; ROOTS],
    /// The words after each object's header, and whether they are fields.
    objects: Vec<(Vec<Item>, bool)>,
}

impl Model {
    fn add(&mut self, to: usize, contents: Vec<Item>, traced: bool) {
        self.roots[to] = Item::Object(self.objects.len());
        self.objects.push((contents, traced));
    }

    /// The field of a root that `index` picks, if it has fields.
    fn field(&mut self, root: usize, index: usize) -> Option<(usize, &mut Item)> {
        let Item::Object(object) = self.roots[root] else { return None };
        let (fields, true) = &mut self.objects[object] else { return None };
        let index = index % fields.len();
        Some((index, &mut fields[index]))
    }

    fn perform(&mut self, action: Action, mutator: &mut Mutator) {
        match action {
            Action::Pair { to, first, second } => {
                mutator.pair(to, first, second).unwrap();
                self.add(to, vec![self.roots[first], self.roots[second]], true);
            }
            Action::Array { to, length, of, old } => {
                let need = if old { Need::Old } else { Need::Young };
                mutator.object(to, Header::new(Kind::Values, 0, length), need, |mutator| mutator.roots[of]);
                self.add(to, vec![self.roots[of]; length as usize], true);
            }
            Action::Raw { to, words, like } => {
                let bits = mutator.roots[like];
                mutator.object(to, Header::new(Kind::Ints, 0, 2 * words), Need::Young, |_| bits);
                self.add(to, vec![Item::Word(bits); words as usize], false);
            }
            Action::Integer { to, number } => {
                mutator.roots[to] = Value::integer(number);
                self.roots[to] = Item::Word(Value::integer(number));
            }
            Action::Store { into, index, from } => {
                let item = self.roots[from];
                if let Some((index, field)) = self.field(into, index) {
                    *field = item;
                    mutator.store(mutator.roots[into].first_field() + index, mutator.roots[from]);
                }
            }
            Action::Load { to, from, index } => {
                if let Some((index, &mut item)) = self.field(from, index) {
                    self.roots[to] = item;
                    mutator.roots[to] = mutator.roots[from].field(index);
                }
            }
            Action::Garbage { words } => drop(mutator.allocate(Need::Young(words)).unwrap()),
            Action::Full => assert_eq!(mutator.live_words(), self.compare(mutator)),
        }
    }

    /// Asserts that the two graphs have one shape, and gives the words that are reachable.
    fn compare(&self, mutator: &Mutator) -> usize {
        let mut pending: Vec<_> = self.roots.into_iter().zip(mutator.roots.iter().copied()).collect();
        let mut seen = HashMap::new();
        while let Some((item, value)) = pending.pop() {
            match item {
                Item::Word(word) => assert_eq!(value, word),
                Item::Object(object) => match seen.insert(object, value) {
                    Some(earlier) => assert_eq!(value, earlier),
                    None => {
                        let contents = &self.objects[object].0;
                        assert_eq!(value.region().end, value.first_field() + contents.len());
                        pending.extend(
                            contents.iter().enumerate().map(|(index, &item)| (item, value.field(index))),
                        );
                    }
                },
            }
        }
        seen.values().map(|value| value.region().words()).sum()
    }
}

proptest! {
    #[test]
    fn the_heap_keeps_exactly_what_the_model_reaches(
        actions in prop::collection::vec(action(), 0..300),
        stress: bool,
    ) {
        let mut mutator = Mutator::new(4 * MB, stress);
        let mut model = Model { roots: [Item::Word(Value::NULL); ROOTS], objects: Vec::new() };
        for action in actions.into_iter().chain([Action::Full]) {
            model.perform(action, &mut mutator);
        }
    }
}

#[test]
fn memory_runs_out_only_when_live_data_fills_it() {
    let mut mutator = Mutator::new(8 * MB, false);
    while mutator.pair(0, 1, 0).is_ok() {}
    assert!(mutator.heap.old().bytes() > 8 * MB / 100 * 95);
}

#[test]
fn marking_survives_a_work_list_that_does_not_fit() {
    const CELLS: usize = 28_000;
    let mut mutator = Mutator::new(MB, false);
    // The spine runs through first fields, so every cell leaves its element waiting on the work list.
    for _ in 0..CELLS {
        mutator.pair(1, 2, 2).unwrap();
        mutator.pair(0, 0, 1).unwrap();
    }
    assert_eq!(mutator.live_words(), 4 * CELLS);
    assert!(mutator.heap.room() / WORD < CELLS);
}

#[test]
fn an_object_without_fields_keeps_its_identity() {
    let mut mutator = Mutator::new(MB, true);
    for root in 0..2 {
        mutator.object(root, Header::new(Kind::Record, 1, 0), Need::Young, |_| Value::NULL);
    }
    mutator.roots[2] = mutator.roots[1];
    assert_eq!(mutator.live_words(), 4);
    assert!(mutator.roots[0] != mutator.roots[1] && mutator.roots[1] == mutator.roots[2]);
}

#[test]
fn the_verifier_finds_a_store_without_a_barrier() {
    let mut mutator = Mutator::new(MB, false);
    mutator.pair(0, 2, 2).unwrap();
    mutator.live_words();
    mutator.pair(1, 2, 2).unwrap();
    let slot = mutator.roots[0].first_field();
    slot.store(mutator.roots[1]);
    let mut verdict = Ok(());
    mutator.heap.collect(Need::Young(2), &mut mutator.roots, |heap, roots, _| verdict = verify(heap, roots));
    assert_eq!(
        verdict.map_err(|flaw| (flaw.slot, flaw.problem)),
        Err((slot, "points outside the old space"))
    );
}
