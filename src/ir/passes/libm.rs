//! Tells the calls of libm from those of other C functions, which may do anything. libm's only compute, so later passes
//! may reuse, move or drop them, and some need no call at all.
//!
//! Kaleidoscope has no division but `pow(x, -1)`. That is defined as `1 / x`, and `pow(x, 2)` as `x * x`. libm's
//! answers may differ from those in the last bit, so this pass runs at every level.

use crate::anf::{Atom, BinaryOp, Callee, Comparison, Op, Rep, UnaryOp, libm};
use crate::ir::{Block, Function, Program, Terminator};

pub fn run(program: &mut Program) {
    let Program { tables, functions, linked, .. } = program;
    if tables.externs.is_empty() {
        return;
    }
    for function in functions.values_mut() {
        for block in function.block_ids() {
            // Backward, so that to split the block moves nothing that is still to be looked at.
            for position in (0..function.blocks[block].insts.len()).rev() {
                let inst = &mut function.blocks[block].insts[position];
                let Op::Call(Callee::Extern(callee)) = inst.op else { continue };
                let name = tables.externs[callee].name.as_str();
                if linked.contains(name) || libm::arity(name) != Some(inst.args.len()) {
                    continue;
                }
                inst.op = instruction_for(name).map_or(Op::Libm(callee), Op::Unary);
                if name == "pow" {
                    expand_power(function, block, position);
                }
            }
        }
        function.renumber();
    }
}

fn instruction_for(name: &str) -> Option<UnaryOp> {
    Some(match name {
        "sqrt" => UnaryOp::Sqrt,
        "fabs" => UnaryOp::Abs,
        "floor" => UnaryOp::Floor,
        "ceil" => UnaryOp::Ceil,
        "trunc" => UnaryOp::Trunc,
        "rint" | "nearbyint" | "roundeven" => UnaryOp::Rint,
        _ => return None,
    })
}

/// Tests for the two exponents. Where the exponent is a constant, `fold` will keep only one way.
fn expand_power(function: &mut Function, block: Block, position: usize) {
    let (pow, rest) = function.split_at(block, position);
    let (base, exponent) = (pow.args[0], pow.args[1]);
    let mut way = |op: Op, args: [Atom; 2]| {
        let block = function.add_block(Vec::new(), Terminator::Unreachable, pow.site);
        let result = function.push(block, Rep::F64, op, &args, pow.site);
        function.blocks[block].terminator = Terminator::jump(rest, [result]);
        Terminator::jump(block, [])
    };
    let call = way(pow.op, [base, exponent]);
    let tests = [
        // This comes first because a NaN is equal to everything.
        (Comparison::Ge, -1.0, call.clone()),
        (Comparison::Ne, -1.0, way(Op::Binary(BinaryOp::Div), [Atom::double(1.0), base])),
        (Comparison::Ne, 2.0, way(Op::Binary(BinaryOp::Mul), [base, base])),
    ];
    let last = tests.into_iter().fold(block, |block, (comparison, number, otherwise)| {
        function.go_on_if(block, Op::Compare(comparison), &[exponent, Atom::double(number)], otherwise)
    });
    function.blocks[last].terminator = call;
}
