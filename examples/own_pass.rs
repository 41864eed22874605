//! A pass of one's own, run by Hatch's pipeline and tested against its interpreter. `docs/writing-a-pass.md` walks
//! through this file.
//!
//! `cargo run --example own_pass` shows the pass at work, tests it, and then finds the bug in a wrong version of it.

use hatch::anf::{Atom, BinaryOp, Op};
use hatch::driver::Options;
use hatch::ir::edit::Substitution;
use hatch::ir::passes::Pass;
use hatch::ir::{self, Inst, Program};
use hatch::lab::differential;
use hatch::lab::generate::Programs;
use hatch::lab::sample::Sample;
use proptest::test_runner::{TestError, TestRunner};

/// The operand that `inst` gives back unchanged, if it adds or subtracts zero.
fn unchanged_operand(inst: &Inst) -> Option<Atom> {
    match (inst.op, &inst.args[..]) {
        (Op::Binary(BinaryOp::Add | BinaryOp::Sub), &[x, Atom::Int(0)]) => Some(x),
        (Op::Binary(BinaryOp::Add), &[Atom::Int(0), x]) => Some(x),
        _ => None,
    }
}

/// Removes each instruction for which `rule` knows the result already.
fn simplify(program: &mut Program, rule: fn(&Inst) -> Option<Atom>) {
    for function in program.functions.values_mut() {
        let mut substitution = Substitution::default();
        for block in function.blocks.values_mut() {
            block.insts.retain(|inst| {
                let Some(atom) = rule(inst) else { return true };
                substitution.insert(inst.results[0], atom);
                false
            });
        }
        substitution.apply(function);
    }
}

const ZEROS: Pass = Pass::new("zeros", |program| simplify(program, unchanged_operand));

/// What `pass` makes of some functions.
fn listing_after(pass: Pass, before: &str) -> String {
    let mut program = ir::parse(before).unwrap_or_else(|mistakes| panic!("{mistakes}"));
    (pass.run)(&mut program);
    ir::verify(&program).unwrap_or_else(|broken_rule| panic!("{broken_rule}"));
    program.without_header().to_string()
}

/// Compiles 200 generated programs with `pass`, and compares each with the interpreter.
fn check(pass: Pass) -> Result<(), TestError<Sample>> {
    let options = Options { schedule: Some(vec![pass]), ..Options::default() };
    let mut runner = TestRunner::new(differential::config(200, 0));
    runner.run(&Programs::default(), |sample| differential::agrees(&sample, &options))
}

/// A tempting mistake: `0 - x` is not `x`.
fn careless_rule(inst: &Inst) -> Option<Atom> {
    match (inst.op, &inst.args[..]) {
        (Op::Binary(BinaryOp::Sub), &[Atom::Int(0), x]) => Some(x),
        _ => unchanged_operand(inst),
    }
}

const CARELESS: Pass = Pass::new("careless", |program| simplify(program, careless_rule));

const BEFORE: &str = "
function f(x) -> value {
  a = add x, 0
  b = mul a, a
  return b
}";

fn main() {
    println!("{}", listing_after(ZEROS, BEFORE));
    for pass in [ZEROS, CARELESS] {
        match check(pass) {
            Ok(()) => println!("`{}` agrees with the interpreter.\n", pass.name),
            Err(failure) => println!("`{}` is wrong. {failure}", pass.name),
        }
    }
}

#[test]
fn the_sum_is_removed() {
    assert_eq!(listing_after(ZEROS, BEFORE), "function f(x) -> value {\n  b = mul x, x\n  return b\n}\n");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_pass_agrees_with_the_interpreter() {
    check(ZEROS).unwrap();
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_careless_pass_is_caught_with_a_small_program() {
    let Err(TestError::Fail(_, sample)) = check(CARELESS) else { panic!("the bug was not found") };
    let source = sample.source();
    let negates = source.text().contains("0 - ") || source.text().contains("-v");
    assert!(negates && source.text().len() < 100, "{sample:?}");
}
