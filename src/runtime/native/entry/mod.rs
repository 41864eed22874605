//! The runtime's entry points: every routine that [`abi`](crate::runtime::abi) promises to compiled code, and the way
//! in from a fault.
//!
//! Each routine is a trampoline. It saves the program's [`Context`], switches from the program's stack to the original
//! one, calls a Rust function there, and switches back.
//!
//! The context and the variables below are all the runtime's `static mut`s. A process has one thread, and the runtime
//! never calls compiled code once it has started it, so only one Rust function at a time uses them.

mod foreign;

use core::arch::{asm, naked_asm};
use core::mem::{MaybeUninit, offset_of};
use core::slice;

use super::address::{Address, Region};
use super::context::{CONTEXT, Context, caller, context};
use super::heap::Need;
use super::heap::tables::{BLOCK_WORDS, Block, CARD_WORDS};
use super::output::Sink;
use super::process::Next;
use super::stack::Position;
use super::stop::Stop;
use super::sys::{SignalContext, SignalInfo, outcome};
use super::value::Value;
use super::{Runtime, processor, services};
use crate::runtime::fault::Fault;
use crate::runtime::layout::{Kind, WORD};
use crate::runtime::text::{Double, byte_of};

static mut RUNTIME: MaybeUninit<Runtime> = MaybeUninit::uninit();
#[unsafe(export_name = "hatch_heap_limit")]
static mut HEAP_LIMIT: Address = Address(0);
#[unsafe(export_name = "hatch_nursery")]
static mut NURSERY: Address = Address(0);
#[unsafe(export_name = "hatch_stack_limit")]
static mut STACK_LIMIT: usize = 0;
#[unsafe(export_name = "hatch_remembered_set")]
static mut REMEMBERED_SET: *mut Block = core::ptr::null_mut();
#[unsafe(export_name = "hatch_c_stack")]
static mut C_STACK: Address = Address(0);
#[unsafe(export_name = "hatch_has_vectors")]
static mut HAS_VECTORS: bool = false;

/// Runs the program on its own stack, to the end of the process.
pub fn run(runtime: Runtime) -> ! {
    let (main, top) = (runtime.program.main, runtime.stack.top());
    publish_nursery(&runtime);
    // SAFETY: this is the first use of the state, and `main` keeps to the contract. The original stack is
    // aligned for a call here, and nothing on it is needed again.
    unsafe {
        (*context()).tables = runtime.heap.tables();
        REMEMBERED_SET = runtime.heap.tables().block_of_address_zero();
        STACK_LIMIT = runtime.stack.limit();
        HAS_VECTORS = processor::has_avx2();
        (&raw mut RUNTIME).write(MaybeUninit::new(runtime));
        asm!(
            "mov [rip + {original_stack}], rsp",
            "mov r15, [rip + {context} + {next_free}]",
            "mov rsp, {top}",
            "call {main}",
            "call hatch_exit",
            context = sym CONTEXT,
            original_stack = sym C_STACK,
            next_free = const offset_of!(Context, next_free),
            top = in(reg_abcd) top.0,
            main = in(reg_abcd) main,
            options(noreturn),
        )
    }
}

/// Tells compiled code where it may allocate, and where the young objects start.
fn publish_nursery(runtime: &Runtime) {
    let free = runtime.heap.free();
    // SAFETY: see the module's comment.
    unsafe {
        (*context()).next_free = free.start;
        HEAP_LIMIT = free.end;
        NURSERY = runtime.heap.nursery().start;
    }
}

/// Runs `routine` for compiled code, or ends the process if it says so.
#[inline(always)]
fn serve<T>(routine: impl FnOnce(&mut Runtime) -> Result<T, Stop>) -> T {
    // SAFETY: `run` initialised it; see the module's comment.
    let (runtime, next_free) =
        unsafe { (&mut *(&raw mut RUNTIME).cast::<Runtime>(), (*context()).next_free) };
    runtime.heap.allocated_to(next_free);
    let result = routine(runtime).unwrap_or_else(|stop| runtime.end(stop, caller()));
    publish_nursery(runtime);
    result
}

/// Handles `SIGSEGV`, on a stack of its own. It returns only if the program's stack has grown.
pub extern "C" fn on_bad_access(_signal: i32, info: &SignalInfo, interrupted: &SignalContext) {
    let position = Position::of_instruction(interrupted.rip, Address(interrupted.rsp));
    serve(|runtime| {
        if runtime.stack.is_beyond(info.address) {
            if runtime.stack.grow_to(info.address).is_err() {
                runtime.end(Fault::StackOverflow.into(), position)
            }
            return Ok(());
        }
        if runtime.is_in_c {
            runtime.crash_in_c(info.address, caller())
        }
        runtime
            .crash(format_args!("the code at {:#x} touched {:#x}", interrupted.rip, info.address), position)
    })
}

/// Defines the symbol `$name`, which runs `$before`, goes to the original stack to run `$there` and call
/// `$function`, and comes back to run `$after`. In those, `{context}` is the address of the [`Context`].
macro_rules! trampoline {
    (
        $name:ident, [$($before:expr),*], [$($there:expr),*], $function:path, [$($after:expr),*]
        $(, $($operands:tt)*)?
    ) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            naked_asm!(
                $($before,)*
                "mov [rip + {context} + {program_stack}], rsp",
                "mov [rip + {context} + {next_free}], r15",
                "mov rsp, [rip + {original_stack}]",
                $($there,)*
                "call {function}",
                "mov rsp, [rip + {context} + {program_stack}]",
                "mov r15, [rip + {context} + {next_free}]",
                $($after,)*
                "ret",
                context = sym CONTEXT,
                program_stack = const offset_of!(Context, program_stack),
                original_stack = sym C_STACK,
                next_free = const offset_of!(Context, next_free),
                function = sym $function,
                $($($operands)*)?
            )
        }
    };
}

use trampoline;

/// Defines services. Their registers are those of the C calling convention.
macro_rules! services {
    ($($name:ident($runtime:pat $(, $argument:ident: $type:ty)*) -> $result:ty = $body:expr;)*) => {$(
        const _: () = {
            extern "C" fn routine($($argument: $type),*) -> $result {
                serve(|$runtime| $body)
            }
            trampoline!($name, [], [], routine, []);
        };
    )*};
}

services! {
    hatch_fail(_, value: Value, detail: Value, fault: Fault) -> () = Err(Stop::raised(fault, value, detail));
    hatch_exit(runtime) -> () = Err(runtime.finish());
    hatch_print(runtime, value: Value) -> Value = runtime.print(value);
    hatch_input(runtime) -> Value = runtime.read_integer();
    hatch_connect(runtime, from: Value, to: Value) -> Value =
        Ok(runtime.channels.connect(from.as_channel(), to.as_channel()).into());
    hatch_write_int(runtime, number: i32) -> () = runtime.output.put_integer(number.into());
    hatch_write_long(runtime, number: i64) -> () = runtime.output.put_integer(number);
    hatch_write_bool(runtime, truth: u32) -> () = runtime.output.put(if truth == 0 { b"false" } else { b"true" });
    hatch_write_text(runtime, string: Value) -> () = runtime.output.put(string.text());
    hatch_write_double(runtime, double: f64) -> () = write!(runtime.output, "{}", Double(double));
    hatch_write_byte(runtime, double: f64) -> () = runtime.output.put(&[byte_of(double)]);
    hatch_new_array(runtime, length: i32, kind: Kind) -> Value = runtime.new_array(length, kind);
    hatch_concat(runtime, parts: *mut Value, count: usize) -> Value =
        // SAFETY: compiled code has put that many values there, and waits.
        runtime.concat(unsafe { slice::from_raw_parts_mut(parts, count) });
    hatch_parse_int(_, string: Value) -> i32 = services::parse_int(string);
    hatch_arguments(runtime) -> Value = runtime.arguments();
    hatch_claim_core(runtime, family: i32, depth: i32) -> u64 = Ok(runtime.workers.claim_core(family, depth).into());
    hatch_await_worker(runtime, pipe: Value) -> u64 = Ok(runtime.workers.wait(pipe.as_channel()).into());
}

/// A [`Next`] in `rax` and `rdx`.
#[repr(C)]
struct Reply {
    result: Value,
    must_call: u64,
}

fn reply(next: Next) -> Reply {
    match next {
        Next::Done(result) => Reply { result, must_call: 0 },
        Next::Call(arguments) => {
            // SAFETY: see the module's comment.
            unsafe { (*context()).kernel_arguments = arguments };
            Reply { result: Value::NULL, must_call: 1 }
        }
    }
}

/// Defines the routines around system calls. Those that come after one take the kernel's `rax`.
macro_rules! around_syscalls {
    ($($name:ident [$($first:literal)?] ($runtime:ident $(, $argument:ident: $type:ty)*) = $body:expr;)*) => {$(
        const _: () = {
            extern "C" fn routine($($argument: $type),*) -> Reply {
                reply(serve(|$runtime| $body))
            }
            trampoline!(
                $name,
                [$($first)?],
                [],
                routine,
                [
                    "neg rdx", // Sets the carry flag unless it is 0.
                    "mov rdi, [rip + {context} + {arguments}]",
                    "mov rsi, [rip + {context} + {arguments} + 8]",
                    "mov rdx, [rip + {context} + {arguments} + 16]"
                ],
                arguments = const offset_of!(Context, kernel_arguments),
            );
        };
    )*};
}

around_syscalls! {
    hatch_before_sleep [] (runtime, seconds: Value) = runtime.before_sleep(seconds);
    hatch_before_pipe [] (runtime) = runtime.before_pipe();
    hatch_before_fork [] (runtime) = runtime.before_fork();
    hatch_before_read [] (runtime, channel: Value) = runtime.before_read(channel);
    hatch_before_write [] (runtime, channel: Value, value: Value) = runtime.before_write(channel, value);
    hatch_after_sleep ["mov rdi, rax"] (runtime, rax: isize) = runtime.after_sleep(outcome(rax));
    hatch_after_pipe ["mov rdi, rax"] (runtime, rax: isize) = runtime.after_pipe(outcome(rax));
    hatch_after_fork ["mov rdi, rax"] (runtime, rax: isize) = runtime.after_fork(outcome(rax));
    hatch_after_read ["mov rdi, rax"] (runtime, rax: isize) = runtime.after_read(outcome(rax));
    hatch_after_write ["mov rdi, rax"] (runtime, rax: isize) = runtime.after_write(outcome(rax));
}

/// Repeats two instructions for the registers that `hatch_make_room` keeps. `\general` is at `.Lslot`, and
/// `\n` numbers the vector registers.
macro_rules! for_each_register {
    ($general:literal, $vector:literal) => {
        concat!(
            ".set .Lslot, {registers}\n",
            ".irp general, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14\n",
            $general,
            "\n.set .Lslot, .Lslot + 8\n",
            ".endr\n",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n",
            $vector,
            "\n.endr",
        )
    };
}

/// The slow path of allocation.
extern "C" fn make_room(bytes: usize) {
    serve(|runtime| Ok(runtime.collect(Need::Young(bytes / WORD), &mut []).map(drop)?))
}

trampoline!(
    hatch_make_room,
    [
        for_each_register!(
            r"mov [rip + {context} + .Lslot], \general",
            r"movaps [rip + {context} + {vectors} + 16 * \n], xmm\n"
        ),
        "sub r15, r11", // Takes back the allocation that did not fit.
        "mov rdi, r11"
    ],
    [],
    make_room,
    [for_each_register!(
        r"mov \general, [rip + {context} + .Lslot]",
        r"movaps xmm\n, [rip + {context} + {vectors} + 16 * \n]"
    )],
    registers = const offset_of!(Context, registers),
    vectors = const offset_of!(Context, vector_registers),
);

/// The write barrier's slow path. It adds the slot at `r11` to the remembered set, which is in the
/// [`Tables`](super::heap::tables::Tables).
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn hatch_remember() {
    naked_asm!(
        "sub r11, [rip + {context} + {heap}]",
        "jb 2f", // An object in the image was given an immediate.
        "mov [rip + {context} + {saved}], rax",
        "mov [rip + {context} + {saved} + 8], rcx",
        // 1. Set the slot's bit. `bts` takes the word's number modulo 64.
        "shr r11, {word_shift}",
        "mov rax, r11",
        "shr rax, {block_shift}",
        "shl rax, {block_size_shift}",
        "add rax, [rip + {context} + {blocks}]",
        "mov rcx, [rax]",
        "bts rcx, r11",
        "mov [rax], rcx",
        // 2. Mark its card.
        "shr r11, {card_shift}",
        "add r11, [rip + {context} + {cards}]",
        "mov byte ptr [r11], 1",
        "mov rax, [rip + {context} + {saved}]",
        "mov rcx, [rip + {context} + {saved} + 8]",
        "2: ret",
        context = sym CONTEXT,
        saved = const offset_of!(Context, registers),
        heap = const offset_of!(Context, tables.heap) + offset_of!(Region, start),
        blocks = const offset_of!(Context, tables.blocks),
        cards = const offset_of!(Context, tables.cards),
        word_shift = const WORD.ilog2(),
        block_shift = const BLOCK_WORDS.ilog2(),
        block_size_shift = const size_of::<Block>().ilog2(),
        card_shift = const CARD_WORDS.ilog2(),
    )
}
