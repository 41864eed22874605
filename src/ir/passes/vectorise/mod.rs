//! Loop vectorisation: runs eight trips of a counted loop at once, one in each lane of a vector.
//!
//! The pass leaves the loop as it is, and puts a vector loop ahead of it:
//!
//! ```text
//!     guard: vectors? nine trips or more? bounds? aliases?  -- no --+
//!     vector loop, while more than eight trips are left             |
//!     combine the lanes of each reduction                           |
//!     the loop as it was, from the first trip not yet done  <-------+
//! ```
//!
//! So the old loop always makes the last trip, and whatever is used after it comes from there. The vector loop never
//! fails. A check that the guard cannot cover is made inside it, before it has stored anything for those eight trips,
//! and if that does not pass, the old loop takes over. A failure therefore comes after exactly the stores that it would have.
//!
//! | file | job |
//! |---|---|
//! | `lanes.rs` | finds which values are the same in every lane, and which phis are reductions |
//! | `widen.rs` | writes the vector loop's instructions |
//! | `control.rs` | writes its control flow: masks for the branches that lanes take apart, or copies of inner loops |
//! | `dependence.rs` | shows, or has the guard test, that no lane needs what another stores |

mod control;
mod dependence;
mod lanes;
mod widen;

use self::lanes::Lanes;
use self::widen::Widener;
use super::dce;
use crate::anf::{Atom, BinaryOp, Comparison, LANES, Op, Rep, VectorOp};
use crate::ir::analysis::{Cfg, CountedLoop, KnownFields, Loops, Records};
use crate::ir::guard::Guard;
use crate::ir::{Args, Block, Function, Inst, Program, Terminator};

/// A larger loop is not worth a second copy.
const LARGEST_VECTORISED: usize = 160;
/// How deep a nest may be for its outer loop to be vectorised.
const MOST_LEVELS: usize = 3;

pub fn run(program: &mut Program) {
    let records = Records::new(&program.tables);
    for function in program.functions.values_mut() {
        if function.vars.values().all(|var| var.rep != Rep::I32) {
            continue;
        }
        let cfg = Cfg::new(function);
        let fields = KnownFields::new(function, &cfg, &records);
        let mut nests = Loops::new(&cfg).nests(MOST_LEVELS);
        nests.retain(|blocks| function.is_small_and_calls_nothing(blocks, LARGEST_VECTORISED));
        let loops = Vec::from_iter(
            nests.into_iter().filter_map(|blocks| CountedLoop::of(function, blocks, &cfg, &fields)),
        );
        // An outer loop comes first, and so is copied before any loop inside it has changed.
        let changed = loops.iter().filter_map(|counted| vectorise(function, counted)).count();
        function.renumber();
        if changed > 0 {
            // The old test of the counter has been widened along with the rest.
            dce::eliminate(function);
        }
    }
}

/// `None` if it cannot be done. That may leave blocks to which nothing leads.
fn vectorise(function: &mut Function, counted: &CountedLoop) -> Option<()> {
    // 1. Classify the loop's values.
    if counted.constant_rounds().is_some_and(|rounds| rounds < LANES.into())
        || has_other_exit(function, counted)
    {
        return None;
    }
    let lanes = Lanes::of(function, counted)?;
    let strides = Vec::from_iter(counted.phis.iter().map(|&phi| counted.stride(phi.into())));
    let counter = strides.iter().position(|stride| matches!(stride, Some(1 | -1)))?;

    // 2. Start the guard. The vector loop has the same phis as the old one, but that each reduction is a vector.
    let mut guard = Guard::new(function, counted, LANES);
    guard.require(Op::HasVectors, &[]);
    let [header, exit] = [(); 2].map(|()| add_block_like_header(&mut guard, counted, &lanes));
    let mut widener = Widener::new(guard, counted, &lanes, header, exit);

    // 3. Write its body, and see that eight trips at once do what they would have done in turn.
    let mut nexts = widener.write_body()?;
    dependence::separate_lanes(&mut widener.guard, counted, &widener.accesses, lanes.direction)?;

    // 4. Go round until the counter has passed the greatest multiple of eight that leaves a trip over.
    let whole_rounds = widener.guard.arithmetic(BinaryOp::And, widener.guard.rounds, Atom::I32(-LANES));
    let end = widener.guard.offset(counted.starts[counter], whole_rounds, strides[counter]?);
    let params = widener.guard.function.blocks[header].params.clone();
    for ((next, &param), stride) in nexts.iter_mut().zip(&params).zip(&strides) {
        if let Some(stride) = stride {
            let step = Atom::I32(stride.wrapping_mul(LANES));
            *next = widener.compute(Rep::I32, Op::Binary(BinaryOp::Add), &[param.into(), step]);
        }
    }
    let Widener { mut guard, setup, block: bottom, .. } = widener;
    let leave = Terminator::Jump(exit, nexts.clone());
    let latch = guard.function.go_on_if(bottom, Op::Compare(Comparison::Ne), &[nexts[counter], end], leave);
    guard.function.blocks[latch].terminator = Terminator::Jump(header, nexts);

    // 5. Join it up.
    enter(&mut guard, counted, &lanes, setup, header);
    leave_for_old_loop(&mut guard, counted, &lanes, exit);
    guard.install();
    Some(())
}

fn has_other_exit(function: &Function, counted: &CountedLoop) -> bool {
    let ways_out = counted.blocks.iter().flat_map(|&block| function.blocks[block].terminator.successors());
    ways_out.filter(|target| !counted.blocks.contains(target)).count() != 1
        || function.blocks[counted.bottom]
            .terminator
            .successors()
            .iter()
            .all(|arm| counted.blocks.contains(arm))
}

fn add_block_like_header(guard: &mut Guard, counted: &CountedLoop, lanes: &Lanes) -> Block {
    let params = counted.phis.iter().map(|&phi| lanes.twin(guard.function, phi)).collect();
    guard.function.add_block(params, Terminator::Unreachable, guard.site)
}

/// Each lane of a sum starts from zero. Each lane of a minimum or a maximum starts from the value so far.
fn enter(guard: &mut Guard, counted: &CountedLoop, lanes: &Lanes, setup: Block, header: Block) {
    let mut starts = counted.starts.clone();
    for (start, phi) in starts.iter_mut().zip(&counted.phis) {
        *start = match lanes.reductions.get(phi) {
            None => *start,
            Some(BinaryOp::Add) => Atom::I32x8(0),
            Some(_) => {
                guard.function.push(setup, Rep::I32x8, Op::Vector(VectorOp::Splat), &[*start], guard.site)
            }
        };
    }
    guard.function.blocks[guard.end].terminator = Terminator::jump(setup, []);
    guard.function.blocks[setup].terminator = Terminator::Jump(header, starts);
}

/// The old loop gets a new preheader, where the ways from the guard and from the vector loop meet.
fn leave_for_old_loop(guard: &mut Guard, counted: &CountedLoop, lanes: &Lanes, exit: Block) {
    let (function, site) = (&mut *guard.function, guard.site);
    let mut so_far: Args = function.blocks[exit].params.iter().map(|&param| param.into()).collect();
    for ((value, phi), &start) in so_far.iter_mut().zip(&counted.phis).zip(&counted.starts) {
        if let Some(&op) = lanes.reductions.get(phi) {
            let of_lanes = function.push(exit, Rep::I32, Op::Vector(VectorOp::Reduce(op)), &[*value], site);
            *value = function.push(exit, Rep::I32, Op::Binary(op), &[of_lanes, start], site);
        }
    }
    function.blocks[exit].insts.push(Inst::new(None, Op::Vector(VectorOp::Leave), [], site));

    let params = Vec::from_iter(counted.phis.iter().map(|&phi| function.twin(phi)));
    let to_header = Terminator::jump(counted.blocks[0], params.iter().map(|&param| param.into()));
    let preheader = function.add_block(params, to_header, site);
    function.blocks[exit].terminator = Terminator::Jump(preheader, so_far);
    function.blocks[guard.fallback].terminator.successors_mut().fill(preheader);
}
