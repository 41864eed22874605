//! Runs each block's steps in any order that its dependence graph allows, with the behaviour of program order. It is
//! list scheduling with random priorities, done while the program runs:
//!
//! 1. On entering a block, count the predecessors of each step. Those that have none are *ready*.
//! 2. Pick a ready step at random, and run it. A call, an `if` or a loop enters further blocks.
//! 3. When the step has finished, its successors each wait for one fewer, and may become ready.
//!
//! A step is *early* if one before it in the program has not finished. That is speculative execution, for the program
//! might never have reached it. So an early call, `if` or loop runs on fuel, and when that is spent it is *parked*: its
//! frames are set aside until it is picked again. An early step that fails is parked too, until its turn comes. So the
//! earliest failure wins, and with its own stack trace. One that ran out of memory tries again then, since the steps
//! before it may have left room.

mod tally;

use std::cell::RefCell;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashSet;

pub use tally::Tally;

use la_arena::RawIdx;

use self::tally::Meter;
use super::call::Continuation;
use super::code::{Address, Instruction, Slot};
use super::translate::{Order, translate};
use super::{Machine, Pause};
use crate::anf::dependence::{Dag, Dags};
use crate::anf::{FuncId, Program, Source, Span};
use crate::interp::failure::Failure;
use crate::interp::heap::{Closure, Heap, Value};
use crate::interp::host::Host;
use crate::interp::print::Memory;
use crate::interp::process::{self, Footprint, Reply, Request, held_by};
use crate::runtime::fault::Fault;

/// Inside this many early steps the rest run in order, which bounds how often a frame can be parked.
const MOST_EARLY: usize = 16;
/// An early step starts with up to this many instructions of fuel, and has twice as much after each rest.
const FIRST_FUEL: u64 = 64;

/// Runs `program` in the random order that `seed` picks, or with none in program order. Gives the exit status,
/// and the work and span that the run had.
pub fn run(
    program: &Program,
    dags: &Dags,
    seed: Option<u64>,
    source: &Source,
    host: &mut Host,
) -> (u8, Tally) {
    let code = translate(program, Order::Any);
    let plan = |&(function, block)| {
        let dag = dags.of(function, block);
        let waits =
            dag.node_indices().map(|node| dag.neighbors_directed(node, Incoming).count() as u32).collect();
        Plan { dag, waits, body_of: (program.functions[function].body == block).then_some(function) }
    };
    let plans: Vec<Option<Plan>> =
        (0..code.instructions.len()).map(|address| code.blocks.get(&address).map(plan)).collect();
    let tally = RefCell::default();
    let mut scheduler = Scheduler {
        machine: Machine::new(program, &code, host.args),
        plans: &plans,
        random: seed.map(fastrand::Rng::with_seed),
        stack: Stack::default(),
        early: Vec::new(),
        clock: 0,
        held: None,
        stack_room: 0,
        parked_bytes: 0,
        meter: Meter::new(&tally),
    };
    scheduler.enter(scheduler.machine.address, 0);
    scheduler.pick();
    (process::run(scheduler, source, host), tally.take())
}

/// What is known of a block before it runs.
struct Plan<'a> {
    dag: &'a Dag,
    /// For each node, its in-degree.
    waits: Vec<u32>,
    body_of: Option<FuncId>,
}

/// A block that is running.
#[derive(Clone, Copy)]
struct Run {
    start: Address,
    /// Where its nodes start in [`Stack::nodes`].
    first_node: usize,
    /// How many of [`Stack::ready`] are its own.
    ready: usize,
    /// The node that is running, with the fuel that it was given.
    current: usize,
    fuel: u64,
    /// The first node that has not finished.
    oldest: usize,
    /// Nothing from this node on is picked early, because this one has failed.
    horizon: usize,
    base: Base,
}

/// Where the machine's stacks stand between the steps of a block.
#[derive(Clone, Copy)]
struct Base {
    frame: usize,
    stack: usize,
    continuations: usize,
}

/// A step of a block that is running, or its end.
#[derive(Clone)]
struct Node {
    /// How many of its predecessors have not finished.
    waits: u32,
    has_finished: bool,
    /// When it could start, with a processor for every step.
    earliest: u64,
    parked: Option<Box<Parked>>,
}

/// The blocks that are running, outermost first, each inside the current step of the one before.
#[derive(Clone, Default)]
struct Stack {
    runs: Vec<Run>,
    nodes: Vec<Node>,
    /// The nodes that wait for nothing. Some may have been run in their turn since.
    ready: Vec<usize>,
}

impl Stack {
    fn bytes(&self) -> usize {
        size_of_val(&self.runs[..]) + size_of_val(&self.nodes[..]) + size_of_val(&self.ready[..])
    }
}

/// A step that has been set aside. It goes back where it was, so no address in it changes.
#[derive(Clone)]
struct Parked {
    stack: Stack,
    continuations: Vec<Continuation>,
    /// Its part of the machine's stack, among the machine's other roots.
    values_key: u64,
    frame: usize,
    address: Address,
    fuel: u64,
    failure: Option<Pause>,
}

impl Parked {
    /// With its `values`, and about as much again as itself for their entry among the roots.
    fn bytes(&self, values: &[Value]) -> usize {
        2 * size_of::<Parked>()
            + self.stack.bytes()
            + size_of_val(&self.continuations[..])
            + size_of_val(values)
    }
}

#[derive(Clone)]
struct Scheduler<'a> {
    machine: Machine<'a>,
    /// By the address of a block's first instruction.
    plans: &'a [Option<Plan<'a>>],
    random: Option<fastrand::Rng>,
    stack: Stack,
    /// Each run whose current step is early, with the time at which it or one around it is to be parked.
    early: Vec<(usize, u64)>,
    /// Counts instructions.
    clock: u64,
    /// The failure of the step that has just been put back.
    held: Option<Pause>,
    /// How many bytes the machine's stack, this one and the parked steps may take together.
    stack_room: usize,
    parked_bytes: usize,
    meter: Meter<'a>,
}

impl<'a> Scheduler<'a> {
    fn top(&mut self) -> &mut Run {
        self.stack.runs.last_mut().expect("main is running")
    }

    fn node(&mut self, node: usize) -> &mut Node {
        let first = self.top().first_node;
        &mut self.stack.nodes[first + node]
    }

    fn plan(&self, start: Address) -> &'a Plan<'a> {
        self.plans[start].as_ref().expect("a block starts here")
    }

    fn make_ready(&mut self, node: usize) {
        if self.random.is_some() {
            self.stack.ready.push(node);
            self.top().ready += 1;
        }
    }

    /// Starts the block at `start`. `time` is when it could start, with a processor for every step.
    fn enter(&mut self, start: Address, time: u64) {
        let (plan, machine) = (self.plan(start), &self.machine);
        let base = Base {
            frame: machine.frame,
            stack: machine.stack.len(),
            continuations: machine.continuations.len(),
        };
        let first_node = self.stack.nodes.len();
        self.stack.runs.push(Run {
            start,
            first_node,
            ready: 0,
            current: 0,
            fuel: 0,
            oldest: 0,
            horizon: usize::MAX,
            base,
        });
        for (node, &waits) in plan.waits.iter().enumerate() {
            self.stack.nodes.push(Node { waits, has_finished: false, earliest: time, parked: None });
            if waits == 0 {
                self.make_ready(node);
            }
        }
        if let (Some(function), None) = (plan.body_of, &self.random) {
            self.meter.enter(function, base.continuations, time);
        }
    }

    /// Tells whether the block was a function's body.
    fn leave(&mut self) -> bool {
        let run = self.stack.runs.pop().expect("a block is running");
        self.stack.nodes.truncate(run.first_node);
        self.stack.ready.truncate(self.stack.ready.len() - run.ready);
        self.early.pop_if(|&mut (owner, _)| owner == self.stack.runs.len());
        self.plan(run.start).body_of.is_some()
    }

    /// The current step has finished, and its successors need no longer wait for it.
    fn finish(&mut self, time: u64) {
        let (run, depth) = (*self.top(), self.stack.runs.len() - 1);
        self.early.pop_if(|&mut (owner, _)| owner == depth);
        self.meter.leave(run.base.continuations, time);
        self.node(run.current).has_finished = true;
        for next in self.plan(run.start).dag.neighbors(NodeIndex::new(run.current)).map(NodeIndex::index) {
            let node = self.node(next);
            node.waits -= 1;
            node.earliest = node.earliest.max(time);
            if node.waits == 0 {
                self.make_ready(next);
            }
        }
        let from_oldest = &self.stack.nodes[run.first_node + run.oldest..];
        let finished = from_oldest.iter().take_while(|node| node.has_finished).count();
        self.top().oldest += finished;
    }

    /// The current node has run, and the machine would go on at `next`: the start of a block, or the
    /// instruction after a step that is now finished.
    fn go_on(&mut self, next: Address) {
        let run = *self.top();
        let address = run.start + run.current;
        let instruction = &self.machine.code.instructions[address];
        // 1. Count its work. The end of a block is free, unless it is a call.
        let is_end = run.current + 1 == self.plan(run.start).waits.len();
        let cost = u64::from(!is_end || matches!(instruction, Instruction::TailCall { .. }));
        let time = self.node(run.current).earliest + cost;
        self.meter.count(address, cost, time);
        // 2. Leave the blocks that it ends.
        match instruction {
            Instruction::Return(_) | Instruction::TailCall { .. } => while !self.leave() {},
            _ if is_end => _ = self.leave(),
            _ => {}
        }
        // 3. Enter the next block, or finish the step that is over.
        if self.plans[next].is_some() {
            self.enter(next, time);
        } else {
            // A `break` leaves every block up to its loop.
            while self.top().start + self.top().current + 1 != next {
                self.leave();
            }
            self.finish(time);
        }
        self.pick();
    }

    /// Chooses the next node of the innermost block, and points the machine at it.
    fn pick(&mut self) {
        let current = self.pick_at_random().unwrap_or(self.top().oldest);
        self.machine.address = self.top().start + current;
        let parked = self.node(current).parked.take();
        let first_fuel = self.random.as_mut().map_or(0, |random| random.u64(1..=FIRST_FUEL));
        self.top().current = current;
        self.top().fuel = parked.as_ref().map_or(first_fuel, |parked| 2 * parked.fuel);
        let depth = self.stack.runs.len() - 1;
        if let Some(parked) = parked {
            self.put_back(*parked);
        }
        // The step, and any that came back with it, get a deadline if they are early.
        for (owner, run) in self.stack.runs.iter().enumerate().skip(depth) {
            if run.current != run.oldest {
                let outer_deadline = self.early.last().map_or(u64::MAX, |&(_, deadline)| deadline);
                self.early.push((owner, outer_deadline.min(self.clock + run.fuel)));
            }
        }
    }

    fn pick_at_random(&mut self) -> Option<usize> {
        while self.top().ready > 0 && self.early.len() < MOST_EARLY {
            let (count, horizon) = (self.top().ready, self.top().horizon);
            let position = self.stack.ready.len() - 1 - self.random.as_mut()?.usize(..count);
            let node = self.stack.ready.swap_remove(position);
            self.top().ready -= 1;
            if node < horizon && !self.node(node).has_finished {
                return Some(node);
            }
        }
        None
    }

    /// Sets aside the current step of the run that `self.early[entry]` names.
    fn park(&mut self, entry: usize, mut failure: Option<Pause>) {
        let (owner, _) = self.early[entry];
        self.early.truncate(entry);
        // 1. Take off the blocks that are running inside the step.
        let runs = self.stack.runs.split_off(owner + 1);
        let first_node = runs.first().map_or(self.stack.nodes.len(), |run| run.first_node);
        let nodes = self.stack.nodes.split_off(first_node);
        let ready_count: usize = runs.iter().map(|run| run.ready).sum();
        let ready = self.stack.ready.split_off(self.stack.ready.len() - ready_count);
        // 2. Take off its frames. Their values stay roots, and so does the value that a failure shows.
        let (run, machine) = (self.stack.runs[owner], &mut self.machine);
        let mut values = machine.stack.split_off(run.base.stack);
        values.extend(failure.as_mut().and_then(Pause::value).copied());
        // The clock gives a key that is not in use, once it has moved.
        self.clock += 1;
        let parked = Parked {
            stack: Stack { runs, nodes, ready },
            continuations: machine.continuations.split_off(run.base.continuations),
            values_key: self.clock,
            frame: std::mem::replace(&mut machine.frame, run.base.frame),
            address: machine.address,
            fuel: run.fuel,
            failure,
        };
        self.parked_bytes += parked.bytes(&values);
        machine.set_aside.insert(self.clock, values);
        // 3. A step that failed waits for its turn, and any other may be picked again.
        match parked.failure {
            Some(_) => self.top().horizon = run.current,
            None => self.make_ready(run.current),
        }
        self.node(run.current).parked = Some(Box::new(parked));
        self.pick();
    }

    /// Undoes [`Scheduler::park`].
    fn put_back(&mut self, mut parked: Parked) {
        let machine = &mut self.machine;
        let mut values = machine.set_aside.remove(&parked.values_key).unwrap_or_default();
        self.parked_bytes -= parked.bytes(&values);
        if let Some(offender) = parked.failure.as_mut().and_then(Pause::value) {
            *offender = values.pop().unwrap_or(*offender);
        }
        machine.stack.extend(values);
        machine.continuations.extend(parked.continuations);
        (machine.frame, machine.address) = (parked.frame, parked.address);
        self.held = parked.failure.filter(|failure| !failure.is_out_of_memory());
        self.stack.runs.extend(parked.stack.runs);
        self.stack.nodes.extend(parked.stack.nodes);
        self.stack.ready.extend(parked.stack.ready);
    }

    /// Only while no step is early. It spares all that the steps that have run ahead may have set.
    fn clear_dead_slots(&mut self) -> bool {
        let mut spared = FxHashSet::default();
        for run in &self.stack.runs {
            let nodes = &self.stack.nodes[run.first_node..][..self.plan(run.start).waits.len()];
            let has_started = |&node: &usize| nodes[node].has_finished || nodes[node].parked.is_some();
            let ahead = (run.current + 1..nodes.len()).filter(has_started);
            let mut pending = Vec::from_iter(ahead.map(|node| run.start + node));
            while let Some(address) = pending.pop() {
                let instruction = &self.machine.code.instructions[address];
                if let Slot::Frame(offset) = instruction.result() {
                    spared.insert(run.base.frame + offset as usize);
                }
                // A nested block comes after the one that holds it.
                for start in instruction.targets().into_iter().flatten().filter(|&target| target > address) {
                    pending.extend(self.plans[start].iter().flat_map(|plan| start..start + plan.waits.len()));
                }
            }
        }
        self.machine.clear_dead_slots(|position| spared.contains(&position))
    }

    fn execute(&mut self, fuel: &mut u32) -> Pause {
        loop {
            self.clock += 1;
            self.machine.stack_room = self.stack_room.saturating_sub(self.stack.bytes() + self.parked_bytes);
            let instruction = &self.machine.code.instructions[self.machine.address];
            let outcome = match self.held.take() {
                Some(failure) => Err(failure),
                None => self.machine.step(instruction, fuel).map_err(|pause| *pause),
            };
            match outcome {
                Ok(next) => self.go_on(next),
                Err(failure @ Pause::Fail(..)) if !self.early.is_empty() => {
                    self.park(self.early.len() - 1, Some(failure))
                }
                Err(pause) if pause.is_out_of_memory() && self.clear_dead_slots() => {}
                Err(pause) => return pause,
            }
            // Park the outermost early step whose fuel is spent.
            let is_overdue = self.early.last().is_some_and(|&(_, deadline)| deadline < self.clock);
            if is_overdue && self.held.is_none() {
                let outermost = self.early.partition_point(|&(_, deadline)| deadline >= self.clock);
                self.park(outermost, None);
            }
        }
    }
}

impl process::Machine for Scheduler<'_> {
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Result<(Request, Span), Box<Failure>> {
        if !matches!(reply, Reply::Proceed) {
            self.machine.accept(reply);
            self.go_on(self.machine.address);
        }
        if let Reply::Forked { is_child: true, .. } = reply {
            self.meter.forget_callers();
        }
        let pause = self.execute(fuel);
        if matches!(pause, Pause::Fail(..) | Pause::Ask(Request::Exit)) {
            self.meter.leave_all();
        }
        self.machine.conclude(pause)
    }

    fn frames(&self, innermost: Span) -> impl Iterator<Item = (&str, Span)> + Clone {
        self.machine.frames(innermost)
    }

    fn footprint(&self) -> Footprint {
        let Stack { runs, nodes, ready } = &self.stack;
        let stack = held_by(runs) + held_by(nodes) + held_by(ready) + self.parked_bytes;
        self.machine.footprint() + Footprint { stack, heap: 0 }
    }

    fn allow(&mut self, room: Footprint) {
        self.stack_room = room.stack;
        self.machine.allow(room);
    }

    fn trim(&mut self) {
        self.stack.runs.shrink_to_fit();
        self.stack.nodes.shrink_to_fit();
        self.stack.ready.shrink_to_fit();
        self.machine.trim();
    }

    fn exit_status(&self, fault: Fault) -> u8 {
        self.machine.exit_status(fault)
    }
}

impl Memory for Scheduler<'_> {
    fn heap(&self) -> &Heap {
        self.machine.heap()
    }

    fn field_name(&self, shape: RawIdx, position: usize) -> &str {
        self.machine.field_name(shape, position)
    }

    fn closure_number(&self, closure: Closure) -> u32 {
        self.machine.closure_number(closure)
    }
}
