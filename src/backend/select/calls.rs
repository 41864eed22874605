//! Calls: of functions, closures and methods, and of the runtime and the kernel.

use super::{Selector, class_of};
use crate::anf::{Atom, Callee, Op, Rep};
use crate::backend::convention::{self, CALL_TARGET, Passed};
use crate::backend::machine::{Class, Inst, Opcode, Operand, Target};
use crate::backend::statics::ColumnKey;
use crate::backend::x86::{Mnemonic, RDI, RSI, Width};
use crate::ir;
use crate::runtime::abi::{CALL_C, Service, Syscall};
use crate::runtime::layout::{Kind, WORD};

pub struct Call {
    pub target: Target,
    pub operands: Vec<Operand>,
    pub places: Vec<Passed>,
}

impl Call {
    fn pass(&mut self, operand: Operand, place: Passed) {
        self.operands.push(operand);
        self.places.push(place);
    }
}

/// Whether `op` becomes a call, which may collect.
pub fn is_call(op: Op) -> bool {
    let is_inline = matches!(op, Op::Binary(_) | Op::Compare(_) | Op::Not | Op::Select | Op::FromBool(_))
        || matches!(op, Op::Is(_) | Op::Check(_) | Op::New(_) | Op::Partial | Op::StackFrames)
        || matches!(op, Op::Length | Op::Arity | Op::ForkDepth | Op::Load(_) | Op::Store(..));
    !is_inline
}

impl Selector<'_, '_> {
    pub(super) fn call(&mut self, inst: &ir::Inst) {
        debug_assert!(is_call(inst.op), "a reservation could span the call for {:?}", inst.op);
        let args = &inst.args[..];
        let call = match inst.op {
            Op::Call(callee) => self.prepare_call(callee, args),
            Op::Sleep => self.prepare(Target::Kernel(Syscall::Sleep), args),
            Op::Fork => self.prepare(Target::Kernel(Syscall::Fork), args),
            Op::Pipe => self.prepare(Target::Kernel(Syscall::Pipe), args),
            Op::Read => self.prepare(Target::Kernel(Syscall::Read), args),
            // The value goes as a word, whatever it is.
            Op::Write => Call {
                places: convention::arguments([Class::General; 2].into_iter()).collect(),
                ..self.prepare(Target::Kernel(Syscall::Write), args)
            },
            Op::NewArray(rep) => {
                let kind = match rep {
                    Rep::Bool => Kind::Bytes,
                    Rep::I32 => Kind::Ints,
                    _ => Kind::Values,
                };
                self.prepare_service(Service::NewArray, &[args[0], Atom::I64(kind as i64)])
            }
            _ => self.prepare_service(self.service(inst), args),
        };
        let opcode = Opcode::Call(call.target, call.places);
        let rep = inst.results.first().map(|&result| self.function.vars[result].rep);
        if let (Op::ParseInt | Op::Read, Some(rep @ (Rep::I32 | Rep::F64))) = (inst.op, rep) {
            // These come back as a word, which is not yet as the rest of the code expects them.
            let word = Operand::Reg(self.compute(Class::General, opcode, Width::Qword, &call.operands));
            let result = if rep == Rep::I32 {
                self.unary(Mnemonic::Mov, Width::Dword, word)
            } else {
                self.copy(Class::Sse, word)
            };
            self.homes.insert(inst.results[0], result);
        } else {
            let results = inst.results.iter().map(|&result| self.home(result)).collect();
            self.insts.push(Inst {
                opcode,
                width: Width::Qword,
                results,
                operands: call.operands.into(),
                site: self.site,
            });
        }
    }

    fn service(&self, inst: &ir::Inst) -> Service {
        match inst.op {
            Op::Print => Service::Print,
            Op::Display => match self.function.rep(inst.args[0]) {
                Rep::Value => Service::WriteText,
                Rep::Bool => Service::WriteBool,
                Rep::F64 => Service::WriteDouble,
                Rep::I32 | Rep::I64 => Service::WriteInt,
            },
            Op::PutByte => Service::WriteByte,
            Op::Input => Service::Input,
            Op::Arguments => Service::Arguments,
            Op::Concat => Service::Concat,
            Op::ParseInt => Service::ParseInt,
            Op::Connect => Service::Connect,
            Op::ClaimCore => Service::ClaimCore,
            Op::AwaitWorker => Service::AwaitWorker,
            other => unreachable!("{other:?} is not a service of the runtime"),
        }
    }

    fn prepare(&mut self, target: Target, args: &[Atom]) -> Call {
        let places =
            convention::arguments(args.iter().map(|&arg| class_of(self.function.rep(arg)))).collect();
        Call { target, operands: self.operands(args), places }
    }

    pub(super) fn prepare_service(&mut self, service: Service, args: &[Atom]) -> Call {
        let routine = self.statics.imported(service.symbol());
        self.prepare(Target::Direct(routine), args)
    }

    pub(super) fn prepare_call(&mut self, callee: Callee, args: &[Atom]) -> Call {
        let key = match callee {
            Callee::Function(function) => {
                let label = self.statics.function(function);
                return self.prepare(Target::Direct(label), args);
            }
            Callee::Extern(function) => {
                return self.prepare_c_call(&self.statics.program.tables.externs[function].name, args);
            }
            Callee::Closure => ColumnKey::Code,
            Callee::Method(selector) => ColumnKey::Method(selector),
            Callee::Apply => unreachable!("`apply` is expanded before instruction selection"),
        };
        let (column, object) = (self.statics.column(key), self.register(args[0]));
        let shape = self.shape_number(object);
        let mut call =
            self.prepare(Target::Table(column.label, -((WORD as u32 * column.first) as i32)), args);
        call.pass(Operand::Reg(shape), Passed::In(CALL_TARGET));
        call
    }

    fn prepare_c_call(&mut self, name: &str, args: &[Atom]) -> Call {
        let routine = self.statics.imported(CALL_C);
        let mut call = self.prepare(Target::Direct(routine), args);
        let extra = call.places.iter().filter(|place| matches!(place, Passed::InArea(_))).count();
        call.pass(Operand::Label(self.statics.imported(name), 0), Passed::In(CALL_TARGET));
        call.pass(Operand::Label(self.statics.area(extra), 0), Passed::In(RDI));
        call.pass(Operand::Imm(extra as i64), Passed::In(RSI));
        call
    }
}
