//! The contract between compiled code and the runtime, or application binary interface (ABI): the tables that a
//! program brings, and the routines and variables that it may use.
//!
//! Compiled code runs on a stack of its own, which need not be aligned. `r15` is the address of the next
//! free byte of the nursery. No other register survives a call, unless a routine below says so.
//!
//! **Bump allocation.** `add r15, N` / `cmp r15, [hatch_heap_limit]` / `ja slow`, and the object starts at
//! `r15 - N`. The slow path puts N in `r11` and calls [`MAKE_ROOM`].
//!
//! **The write barrier.** The nursery lies above all other objects. After storing a word that is at or
//! above `[hatch_nursery]` (unsigned; it may be an immediate) into an object below it, compiled code puts
//! the slot's address in `r11` and calls [`REMEMBER`]. A program's globals need no barrier.
//!
//! **Safepoints.** The collector runs only during a call. Each return address has a [`Frame`] descriptor, whose
//! stack map says where that frame holds live values. Those are roots, and the collector may change them.

/// The program's [`Program`].
pub const PROGRAM: &str = "hatch_program";
/// Variable: how far `r15` may go.
pub const HEAP_LIMIT: &str = "hatch_heap_limit";
/// Variable: the lowest address of the nursery.
pub const NURSERY: &str = "hatch_nursery";
/// Variable: how many bytes the stack may take, in 64 bits. Code that finds itself past this by its own count
/// raises `StackOverflow` through [`Service::Fail`], and the report is that of a real overflow.
pub const STACK_LIMIT: &str = "hatch_stack_limit";
/// Collects, and returns with `r15` at the end of `r11` free bytes of nursery, however many that is. Keeps
/// every other general register and the lower 16 bytes of each SSE one, updating those that the caller's [`Frame`] names as roots.
pub const MAKE_ROOM: &str = "hatch_make_room";
/// Records the slot at `r11`. Keeps every register but `r11`, never collects, and uses no more of the
/// program's stack than its return address.
pub const REMEMBER: &str = "hatch_remember";
/// Variable: an address from which there are 16 bytes for each 64 words of memory, though only the heap's exist. The first
/// 8 have a bit for each of those words, which is set if [`REMEMBER`] has recorded it since the last collection.
pub const REMEMBERED_SET: &str = "hatch_remembered_set";
/// Calls the C function at `rax` with the doubles in `xmm0` to `xmm7` and then the `rsi` words at `rdi`, and
/// gives its result in `xmm0`. Flushes the runtime's output before, and C's after. It may fail, so its return
/// address has a [`Frame`].
pub const CALL_C: &str = "hatch_call_c";
/// Variable: a stack pointer that is fit for a call of C. Compiled code calls libm on that stack by itself, since
/// libm neither prints nor fails.
pub const C_STACK: &str = "hatch_c_stack";
/// Variable: a byte that is 1 if the processor and the kernel support AVX2, and else 0.
pub const HAS_VECTORS: &str = "hatch_has_vectors";

/// Variable: for each of [`FORK_FAMILIES`], the 32-bit depth of recursion from which it does not fork.
pub const FORK_DEPTHS: &str = "hatch_fork_depths";
/// Families of functions that fork automatically are numbered modulo this.
pub const FORK_FAMILIES: usize = 64;
/// The family that forks whether or not that pays, for tests.
pub const FORCED_FAMILY: i32 = -1;

/// No frame moves the stack pointer by more than this without touching the stack on the way.
pub const GUARD_BYTES: usize = 64 * 1024;

/// A routine that takes its arguments in `rdi`, `rsi`, `rdx` (a double in `xmm0`), gives its result in
/// `rax`, and may collect or fail. Its return address has a [`Frame`], which does not list the arguments.
/// Of a 32-bit or truth argument, only the low 32 bits count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// `(value, detail, fault)`: reports a [`Fault`](super::fault::Fault) and exits. For `MissingField`,
    /// `detail` indexes [`Program::field_names`]. For the index faults `value` is the tuple or array and
    /// `detail` the index: a value for a tuple, 32 bits for an array. A negative size is 32 bits too.
    Fail,
    /// `()`: ends this process with status 0.
    Exit,
    /// `(value)`: prints it, and a line feed.
    Print,
    /// `()`: the next integer of standard input, or false.
    Input,
    /// `(from, to)`, two results of [`Syscall::Pipe`]: the channel that reads from one and writes to the
    /// other. Closes their other two ends.
    Connect,
    /// `(number)`: writes a 32-bit integer.
    WriteInt,
    /// `(number)`: writes a 64-bit integer.
    WriteLong,
    /// `(truth)`: writes `false` for 0, `true` for 1.
    WriteBool,
    /// `(string)`: writes its bytes, or `null`.
    WriteText,
    /// `(double)`: writes it as C's `%f` does, but every NaN as `nan`.
    WriteDouble,
    /// `(double)`: writes it, truncated, as one byte; 0 if it does not fit in 32 signed bits.
    WriteByte,
    /// `(length, kind)`: a zeroed array of that [`Kind`](super::layout::Kind), perhaps in the old space.
    NewArray,
    /// `(address, count)`: a new string, of the strings that lie at the address. Null counts as `null`.
    Concat,
    /// `(string)`: the 32-bit integer that it spells, or `NotANumber`.
    ParseInt,
    /// `()`: the command line's arguments, without the program's name, as an array of strings.
    Arguments,
    /// `(family, depth)`: 1 if a core is idle and a fork there is likely to pay. The next `Pipe` and `Fork`
    /// are then for a worker, and never fail: a refused pipe is false, and a refused fork is 0.
    ClaimCore,
    /// `(pipe)`: waits for the newest worker. 1 if the pipe has its value, which is then to be read.
    AwaitWorker,
}

impl Service {
    pub const fn symbol(self) -> &'static str {
        match self {
            Service::Fail => "hatch_fail",
            Service::Exit => "hatch_exit",
            Service::Print => "hatch_print",
            Service::Input => "hatch_input",
            Service::Connect => "hatch_connect",
            Service::WriteInt => "hatch_write_int",
            Service::WriteLong => "hatch_write_long",
            Service::WriteBool => "hatch_write_bool",
            Service::WriteText => "hatch_write_text",
            Service::WriteDouble => "hatch_write_double",
            Service::WriteByte => "hatch_write_byte",
            Service::NewArray => "hatch_new_array",
            Service::Concat => "hatch_concat",
            Service::ParseInt => "hatch_parse_int",
            Service::Arguments => "hatch_arguments",
            Service::ClaimCore => "hatch_claim_core",
            Service::AwaitWorker => "hatch_await_worker",
        }
    }
}

/// A system call that compiled code makes itself, between two routines that are called like a [`Service`]:
///
/// ```text
///         call before     ; takes the operands; flushes; loads rdi, rsi and rdx for the kernel
/// again:  mov eax, NUMBER
///         syscall
///         call after      ; takes the kernel's rax; gives the result in rax, or else
///         jc again        ; sets the carry flag, and loads rdi, rsi and rdx for another try
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syscall {
    /// `(seconds)`, an integer value.
    Sleep,
    /// `()`: 1 in the child, 0 in the parent.
    Fork,
    /// `()`: both ends of a new pipe, as a channel.
    Pipe,
    /// `(channel)`: the value received.
    Read,
    /// `(channel, value)`.
    Write,
}

impl Syscall {
    /// Linux's number for it on x86-64.
    pub const fn number(self) -> u32 {
        match self {
            Syscall::Read => 0,
            Syscall::Write => 1,
            Syscall::Pipe => 22,
            Syscall::Sleep => 35,
            Syscall::Fork => 57,
        }
    }

    /// The routines to call before and after it.
    pub const fn symbols(self) -> [&'static str; 2] {
        match self {
            Syscall::Sleep => ["hatch_before_sleep", "hatch_after_sleep"],
            Syscall::Fork => ["hatch_before_fork", "hatch_after_fork"],
            Syscall::Pipe => ["hatch_before_pipe", "hatch_after_pipe"],
            Syscall::Read => ["hatch_before_read", "hatch_after_read"],
            Syscall::Write => ["hatch_before_write", "hatch_after_write"],
        }
    }
}

/// An array in the program's image.
#[repr(C)]
pub struct Table<T> {
    pub start: *mut T,
    pub length: usize,
}

/// Everything that the runtime knows of a program. Every member is made of 64-bit words.
#[repr(C)]
pub struct Program {
    /// Compiled code that takes no arguments. The program ends when it returns.
    pub main: *const u8,
    /// All compiled code.
    pub code: Table<u8>,
    /// Sorted by [`Frame::end`].
    pub frames: Table<Frame>,
    pub roots: Table<u32>,
    pub sites: Table<Site>,
    /// Indexed by the shape in a record's or closure's header.
    pub shapes: Table<Shape>,
    pub field_names: Table<Name>,
    /// The UTF-8 of every [`Name`].
    pub names: Table<u8>,
    /// Global variables, all of them values. Objects in the image point only to each other.
    pub globals: Table<u64>,
    /// The source file's name.
    pub file: Name,
    /// The exit status of every failure, or 0 if each has its own.
    pub failure_status: u64,
}

/// A frame descriptor, which is one row of the frame table.
///
/// It describes the code from the previous row's end up to this one's. Every return address is the end of a
/// row; a faulting instruction belongs to the first row that ends after it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    /// An offset into [`Program::code`].
    pub end: u32,
    /// Bytes from the stack pointer up to this frame's own return address.
    pub size: u32,
    /// An index into [`Program::sites`], or [`NO_SITE`] in glue code, which traces leave out.
    pub site: u32,
    /// Where the stack map starts in [`Program::roots`]. A stack map is these words, in order:
    ///
    /// 1. One whose low bits say which registers hold live values, by hardware number. There are some only at
    ///    [`MAKE_ROOM`]. Its bits from [`PARTS_SHIFT`] up count the map's parts.
    /// 2. A count, and then that many stack slots that hold live values. Each is its distance in words from the
    ///    stack pointer.
    /// 3. Where each part starts. A part is another map, which has more of the slots. Large frames share parts.
    pub roots: u32,
}

pub const PARTS_SHIFT: u32 = 16;
pub const NO_SITE: u32 = u32::MAX;

/// A place in the source, which is one line of a stack trace.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Site {
    pub function: Name,
    pub line: u32,
    pub column: u32,
    /// The site of the call that was inlined to bring this code here, or [`NO_SITE`].
    pub inlined_at: u32,
}

/// What printing needs to know about a record or a closure.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    /// A record: where its fields start in [`Program::field_names`]. A closure: its function's number.
    pub index: u32,
    /// A closure: how many of its last fields are arguments, supplied already.
    pub supplied: u32,
    /// A closure: how many arguments its function takes in all.
    pub parameters: u32,
}

/// A stretch of [`Program::names`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Name {
    pub start: u32,
    pub length: u32,
}
