//! The checker accepts what the back end makes, and catches a bug that is planted in each of its steps.

use super::Checker;
use crate::backend::allocate::{Allocation, allocate};
use crate::backend::assembly::Item;
use crate::backend::emit::{Expansion, Line, emit};
use crate::backend::machine::{Function, Opcode};
use crate::backend::select::select;
use crate::backend::stack_map::StackMap;
use crate::backend::statics::Statics;
use crate::backend::x86::Mnemonic;
use crate::ir;

/// `x` and `y` change places in a loop, and then live through an allocation and a call.
const PROGRAM: &str = "
function main(a, b, count) -> value {
  jump b1(a, b, count)
b1(x, y, n):
  done: bool = eq n, 0
  branch done, b2, b3
b2:
  first = new[tuple2] x, y
  print first
  second = new[tuple2] x, y
  return second
b3:
  fewer = add n, -1
  jump b1(y, x, fewer)
}";

/// What the checker says, once the allocation and then the emitted code have been tampered with.
fn check(
    change_allocation: impl FnOnce(&mut Function, &mut Allocation),
    change_code: impl FnOnce(Vec<&mut Expansion>),
) -> String {
    let program = ir::parse(PROGRAM).unwrap();
    let statics = &mut Statics::new(&program).unwrap();
    let original = select(program.main, statics);
    let mut allocated = original.clone();
    let mut allocation = allocate(&mut allocated);
    change_allocation(&mut allocated, &mut allocation);
    let mut expansions = Vec::new();
    emit(&allocated, &allocation, None, statics, Some(&mut expansions));
    change_code(expansions.iter_mut().flatten().collect());
    let (allocated, allocation, area) = (&allocated, &allocation, None);
    let checker = Checker { original: &original, allocated, allocation, expansions: &expansions, area };
    checker.check().map_or_else(|(_, problem)| problem, |()| "accepted".into())
}

#[track_caller]
fn assert_says(verdict: String, words: &str) {
    assert!(verdict.contains(words), "{verdict}");
}

/// The first that `is_wanted`.
fn stack_map(code: Vec<&mut Expansion>, is_wanted: impl Fn(&StackMap) -> bool) -> &mut StackMap {
    let lines = code.into_iter().flat_map(|it| it.in_line.iter_mut().chain(&mut it.out_of_line));
    let mut maps =
        lines.filter_map(|line| if let Line::Row(row) = line { row.stack_map.as_mut() } else { None });
    maps.find(|map| is_wanted(map)).unwrap()
}

#[test]
fn right_code_is_accepted() {
    assert_says(check(|_, _| {}, |_| {}), "accepted");
}

#[test]
fn a_reload_from_the_wrong_slot_is_caught() {
    let swap_reloads = |function: &mut Function, _: &mut Allocation| {
        let Function { blocks, virtuals, .. } = function;
        let copies =
            blocks.iter_mut().flat_map(|it| &mut it.insts).filter(|it| matches!(it.opcode, Opcode::Copy));
        let mut reloaded = copies.flat_map(|it| it.uses_mut()).filter(|used| virtuals[**used].is_slot);
        std::mem::swap(reloaded.next().unwrap(), reloaded.next().unwrap());
    };
    assert_says(check(swap_reloads, |_| {}), "should hold");
}

#[test]
fn a_missing_spill_is_caught() {
    let drop_store = |function: &mut Function, _: &mut Allocation| {
        let Function { blocks, virtuals, .. } = function;
        for block in blocks {
            block.insts.retain(|inst| !inst.results.iter().any(|&result| virtuals[result].is_slot));
        }
    };
    assert_says(check(drop_store, |_| {}), "holds no live, traced value");
}

#[test]
fn one_colour_for_two_neighbours_is_caught() {
    let merge = |function: &mut Function, allocation: &mut Allocation| {
        let [x, n] = [0, 2].map(|position| function.blocks[1].params[position]);
        let fewer =
            function.blocks.iter().flat_map(|it| &it.insts).find(|it| matches!(it.opcode, Opcode::Binary(_)));
        assert_ne!(allocation.registers[n], allocation.registers[x]);
        allocation.registers.insert(fewer.unwrap().results[0], allocation.registers[x]);
    };
    assert_says(check(merge, |_| {}), "hold");
}

#[test]
fn a_parallel_copy_in_the_wrong_order_is_caught() {
    let is_move =
        |line: &Line| matches!(line, Line::Item(Item::Instruction(it, _)) if it.mnemonic == Mnemonic::Mov);
    let reorder_swap = |code: Vec<&mut Expansion>| {
        let swap = code.into_iter().find(|it| it.in_line.len() == 3 && it.in_line.iter().all(is_move));
        swap.unwrap().in_line.swap(0, 1);
    };
    assert_says(check(|_, _| {}, reorder_swap), "hold");
}

#[test]
fn a_root_that_a_stack_map_leaves_out_is_caught() {
    let omit_register = |code: Vec<&mut Expansion>| {
        let map = stack_map(code, |map| map.registers != 0);
        map.registers &= map.registers - 1;
    };
    assert_says(check(|_, _| {}, omit_register), "holds nothing that is known");
    let omit_slot = |code: Vec<&mut Expansion>| {
        let map = stack_map(code, |map| map.slots.iter().next().is_some());
        let first = map.slots.iter().next().unwrap();
        map.slots.remove(first);
    };
    assert_says(check(|_, _| {}, omit_slot), "hold");
}

#[test]
fn a_stack_map_that_lists_too_much_is_caught() {
    let add_register =
        |code: Vec<&mut Expansion>| stack_map(code, |map| map.registers != 0).registers |= 1 << 12;
    assert_says(check(|_, _| {}, add_register), "a stack map lists r12");
}
