//! The code that runs beside a compiled program, on x86-64 Linux, with no libc and no allocator.
//!
//! | modules | job |
//! |---|---|
//! | `entry`, `context` | the symbols that compiled code uses, the switch between stacks, and calls of C |
//! | `services`, `process`, `collect`, `workers` | what those routines do |
//! | `heap`, `stack`, `channels`, `dump` | the garbage collector, its roots, and what else it frees and shows |
//! | `output`, `input`, `print` | the standard streams |
//! | `stop`, `report`, `signals` | failures, and requests to end |
//! | `settings`, `usable`, `processor` | options, and what the machine offers |
//! | `sys`, `memory`, `address`, `value`, `image` | typed views of the kernel and of raw memory |

mod address;
mod channels;
mod collect;
mod context;
mod dump;
mod entry;
mod heap;
mod image;
mod input;
mod memory;
mod output;
mod print;
mod process;
mod processor;
mod report;
mod services;
mod settings;
mod signals;
mod stack;
mod stop;
mod sys;
mod usable;
mod value;
mod workers;

use core::ffi::{CStr, c_char};

use self::channels::Channels;
use self::heap::Heap;
use self::input::Input;
use self::memory::{KB, Mapping, OutOfMemory};
use self::output::Output;
use self::print::Printer;
use self::process::Process;
pub use self::report::internal_error;
use self::settings::{GcOptions, Settings};
use self::stack::Stack;
pub use self::sys::Errno;
use self::sys::{Access, Signal};
use self::value::Value;
use self::workers::Workers;
use super::abi::Program;
use super::fault::Fault;

/// Everything that a process knows.
struct Runtime {
    program: &'static Program,
    arguments: Strings,
    gc: GcOptions,
    heap: Heap,
    output: Output<'static>,
    input: Input,
    printer: Printer,
    process: Process,
    channels: Channels,
    workers: Workers,
    /// Under `HATCH_GC=dump`, the value printed last. It is a root, so that the dump at exit shows it.
    result: Value,
    stack: Stack,
    libc: Option<&'static Libc>,
    /// Whether a C function is running, and so is to blame for a crash.
    is_in_c: bool,
}

/// What the runtime needs of the C library, in a program that is linked with it.
pub struct Libc {
    pub flush_stdout: fn() -> Result<(), Errno>,
    /// Runs C's exit handlers and closes its files, and then ends the process.
    pub exit: fn(u8) -> !,
}

/// Waits until a write to standard output would not fail for want of room.
pub fn wait_for_stdout() {
    sys::wait_for_room(sys::STDOUT)
}

/// Runs `program`, and ends the process.
///
/// # Safety
/// To be called once, with a program that keeps to [`abi`](super::abi), and with C's `argv` and `envp`.
pub unsafe extern "C" fn start(
    program: &'static Program,
    arguments: *const *const c_char,
    environment: *const *const c_char,
    libc: Option<&'static Libc>,
) -> ! {
    // With these ignored, the write that would have raised one fails instead.
    sys::ignore(Signal::BrokenPipe);
    sys::ignore(Signal::FileTooLarge);
    let settings = Settings::read(Strings(environment), usable::memory())
        .unwrap_or_else(|malformed| report::refuse_to_start(malformed, report::BAD_SETTING));
    let runtime = Runtime::new(program, Strings(arguments), settings, libc).unwrap_or_else(|OutOfMemory| {
        report::refuse_to_start(Fault::OutOfMemory.headline(), report::status(program, Fault::OutOfMemory))
    });
    entry::run(runtime)
}

impl Runtime {
    fn new(
        program: &'static Program,
        arguments: Strings,
        settings: Settings,
        libc: Option<&'static Libc>,
    ) -> Result<Runtime, OutOfMemory> {
        const BUFFER: usize = 64 * KB;
        let (signal_stack, buffers) = Mapping::new(3 * BUFFER)?.leak().split_at_mut(BUFFER);
        let (output, input) = buffers.split_at_mut(BUFFER);
        let at_first = if usable::writable_pages_are_charged() { Access::None } else { Access::ReadWrite };
        let stack = Stack::new(settings.stack_limit, at_first, program)?;
        let heap = Heap::new(settings.heap_limit, at_first, settings.gc.stress)?;
        // SAFETY: the handler interrupts only the access that faulted, and aligns its stack.
        unsafe {
            signals::catch(signal_stack, output.as_mut_ptr(), signals::realigned!(entry::on_bad_access))
        };
        Ok(Runtime {
            program,
            arguments,
            gc: settings.gc,
            output: Output::new(sys::STDOUT, output, &signals::UNWRITTEN, sys::is_terminal(sys::STDOUT)),
            input: Input::new(input),
            printer: Printer::new(program, heap.tables().heap),
            process: Process::default(),
            channels: Channels::new(),
            workers: Workers::new(),
            result: Value::NULL,
            heap,
            stack,
            libc,
            is_in_c: false,
        })
    }
}

/// The rest of `argv` or `envp`.
#[derive(Clone)]
struct Strings(*const *const c_char);

impl Iterator for Strings {
    type Item = &'static [u8];

    fn next(&mut self) -> Option<&'static [u8]> {
        // SAFETY: `start` was promised an array of C strings that ends in a null, which this never passes.
        unsafe {
            let string = self.0.read();
            (!string.is_null()).then(|| {
                self.0 = self.0.add(1);
                CStr::from_ptr(string).to_bytes()
            })
        }
    }
}
