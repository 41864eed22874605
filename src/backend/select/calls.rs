//! Calls: of functions, closures and methods, and of the runtime and the kernel.

use super::{Selector, class_of};
use crate::anf::{Atom, Callee, ExternId, Op, Rep};
use crate::backend::convention::{self, CALL_TARGET, Passed};
use crate::backend::machine::{Inst, Opcode, Operand, Target};
use crate::backend::statics::ColumnKey;
use crate::backend::x86::{Class, Mnemonic, RDI, RSI, Width};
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

/// What is called, for an operation that is not inline code.
#[derive(Clone, Copy)]
pub enum Routine {
    Function(Callee),
    Kernel(Syscall),
    Runtime(Service),
    Libm(ExternId),
    /// The runtime, with a service or an argument that depends on a representation.
    Display,
    NewArray(Rep),
}

impl Routine {
    /// `None` if `op` is inline code. Any call may collect, so no reservation of the nursery may be open across one.
    /// That holds because this is the only way for an operation to become a call.
    pub fn of(op: Op) -> Option<Routine> {
        Some(match op {
            Op::Call(callee) => Routine::Function(callee),
            Op::Libm(function) => Routine::Libm(function),
            Op::Sleep => Routine::Kernel(Syscall::Sleep),
            Op::Fork => Routine::Kernel(Syscall::Fork),
            Op::Pipe => Routine::Kernel(Syscall::Pipe),
            Op::Read => Routine::Kernel(Syscall::Read),
            Op::Write => Routine::Kernel(Syscall::Write),
            Op::Print => Routine::Runtime(Service::Print),
            Op::PutByte => Routine::Runtime(Service::WriteByte),
            Op::Input => Routine::Runtime(Service::Input),
            Op::Arguments => Routine::Runtime(Service::Arguments),
            Op::Concat => Routine::Runtime(Service::Concat),
            Op::ParseInt => Routine::Runtime(Service::ParseInt),
            Op::Connect => Routine::Runtime(Service::Connect),
            Op::ClaimCore => Routine::Runtime(Service::ClaimCore),
            Op::AwaitWorker => Routine::Runtime(Service::AwaitWorker),
            Op::Display => Routine::Display,
            Op::NewArray(rep) => Routine::NewArray(rep),
            _ => return None,
        })
    }
}

impl Selector<'_, '_> {
    pub(super) fn call(&mut self, routine: Routine, inst: &ir::Inst) {
        let args = &inst.args[..];
        let call = match routine {
            Routine::Function(callee) => self.prepare_call(callee, args),
            // The value goes as a word, whatever it is.
            Routine::Kernel(Syscall::Write) => Call {
                places: convention::arguments([Class::General; 2].into_iter()).collect(),
                ..self.prepare(Target::Kernel(Syscall::Write), args)
            },
            Routine::Kernel(syscall) => self.prepare(Target::Kernel(syscall), args),
            Routine::Libm(function) => {
                let label = self.statics.imported(&self.statics.program.tables.externs[function].name);
                self.prepare(Target::Libm(label), args)
            }
            Routine::Runtime(Service::Concat) => {
                let parts = (0..args.len()).map(Passed::InArea).collect();
                let mut call = Call { places: parts, ..self.prepare_service(Service::Concat, args) };
                call.pass(Operand::Label(self.statics.area(args.len()), 0), Passed::In(RDI));
                call.pass(Operand::Imm(args.len() as i64), Passed::In(RSI));
                call
            }
            Routine::Runtime(service) => self.prepare_service(service, args),
            Routine::Display => {
                let service = match self.function.rep(args[0]) {
                    Rep::Value => Service::WriteText,
                    Rep::Bool => Service::WriteBool,
                    Rep::F64 => Service::WriteDouble,
                    Rep::I32 => Service::WriteInt,
                    Rep::I64 => Service::WriteLong,
                    Rep::I32x8 => unreachable!("no call takes a vector"),
                };
                self.prepare_service(service, args)
            }
            Routine::NewArray(rep) => {
                let kind = match rep {
                    Rep::Bool => Kind::Bytes,
                    Rep::I32 => Kind::Ints,
                    _ => Kind::Values,
                };
                self.prepare_service(Service::NewArray, &[args[0], Atom::I64(kind as i64)])
            }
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
            self.virtual_of.insert(inst.results[0], result);
        } else {
            let results = inst.results.iter().map(|&result| self.define(result)).collect();
            self.insts.push(Inst {
                opcode,
                width: Width::Qword,
                results,
                operands: call.operands.into(),
                site: self.site,
            });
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
