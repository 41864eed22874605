//! The system calls of x86-64 Linux that the runtime makes, as typed functions.
//! Reads and writes resume by themselves after a signal, and wait on a descriptor that does not block.

use core::arch::{asm, naked_asm};
use core::ffi::CStr;

pub type Descriptor = u32;

pub const STDIN: Descriptor = 0;
pub const STDOUT: Descriptor = 1;
pub const STDERR: Descriptor = 2;

pub const PAGE_BYTES: usize = 4096;
/// The most that one write puts in a pipe with no other process's bytes in between.
pub const PIPE_BUF: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub isize);

pub const EINTR: Errno = Errno(4);
const EAGAIN: Errno = Errno(11);
pub const EPIPE: Errno = Errno(32);

/// What the kernel means by the `rax` that it returned.
pub fn outcome(rax: isize) -> Result<usize, Errno> {
    const LARGEST_ERRNO: isize = 4095;
    if (-LARGEST_ERRNO..0).contains(&rax) { Err(Errno(-rax)) } else { Ok(rax as usize) }
}

#[derive(Clone, Copy)]
enum Call {
    Read = 0,
    Write = 1,
    Open = 2,
    Close = 3,
    Poll = 7,
    Mmap = 9,
    Mprotect = 10,
    Munmap = 11,
    Sigaction = 13,
    Sigreturn = 15,
    Ioctl = 16,
    Mremap = 25,
    Madvise = 28,
    Nanosleep = 35,
    Alarm = 37,
    Getpid = 39,
    Kill = 62,
    Fcntl = 72,
    Getrlimit = 97,
    Sysinfo = 99,
    Getppid = 110,
    Sigaltstack = 131,
    Prctl = 157,
    Setrlimit = 160,
    SchedGetaffinity = 204,
    ClockGettime = 228,
    ExitGroup = 231,
}

/// # Safety
/// The arguments must be what the call's manual page asks for, and it must disturb no memory in use.
unsafe fn syscall<const N: usize>(call: Call, arguments: [usize; N]) -> Result<usize, Errno> {
    let argument = |index| arguments.get(index).copied().unwrap_or(0);
    let rax: isize;
    // SAFETY: the kernel changes only `rax`, `rcx` and `r11`; the caller answers for memory.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") call as isize => rax,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    outcome(rax)
}

pub fn exit(status: u8) -> ! {
    loop {
        // SAFETY: takes no pointer.
        let _ = unsafe { syscall(Call::ExitGroup, [status.into()]) };
    }
}

// Processes.

pub fn process_id() -> usize {
    // SAFETY: takes no pointer, and cannot fail.
    unsafe { syscall(Call::Getpid, []) }.unwrap_or(0)
}

/// Has this process killed when `parent` ends, and ends it now if that has happened already.
pub fn die_with_parent(parent: usize) {
    const PR_SET_PDEATHSIG: usize = 1;
    const SIGKILL: usize = 9;
    // SAFETY: neither takes a pointer.
    let present_parent =
        unsafe { syscall(Call::Prctl, [PR_SET_PDEATHSIG, SIGKILL]).and_then(|_| syscall(Call::Getppid, [])) };
    if present_parent != Ok(parent) {
        exit(0)
    }
}

/// How many processors this process may run on.
pub fn processors() -> Option<usize> {
    let mut mask = [0u64; 128];
    // SAFETY: the kernel writes within `mask`.
    unsafe { syscall(Call::SchedGetaffinity, [0, size_of_val(&mask), &raw mut mask as usize]) }.ok()?;
    Some(mask.iter().map(|bits| bits.count_ones() as usize).sum())
}

// Files.

const POLLIN: u32 = 1;
const POLLOUT: u32 = 4;

pub fn open_to_read(path: &CStr) -> Result<Descriptor, Errno> {
    // SAFETY: the path ends in a zero byte.
    unsafe { syscall(Call::Open, [path.as_ptr() as usize]) }.map(|descriptor| descriptor as Descriptor)
}

pub fn close(descriptor: Descriptor) {
    // SAFETY: takes no pointer. Linux frees the descriptor even when it reports an error.
    let _ = unsafe { syscall(Call::Close, [descriptor as usize]) };
}

pub fn is_open(descriptor: Descriptor) -> bool {
    const F_GETFD: usize = 1;
    // SAFETY: takes no pointer.
    unsafe { syscall(Call::Fcntl, [descriptor as usize, F_GETFD]) }.is_ok()
}

/// A copy of `descriptor` that is numbered `lowest` or higher.
pub fn duplicate(descriptor: Descriptor, lowest: Descriptor) -> Result<Descriptor, Errno> {
    const F_DUPFD: usize = 0;
    // SAFETY: takes no pointer.
    unsafe { syscall(Call::Fcntl, [descriptor as usize, F_DUPFD, lowest as usize]) }
        .map(|copy| copy as Descriptor)
}

pub fn read(descriptor: Descriptor, buffer: &mut [u8]) -> Result<usize, Errno> {
    let arguments = [descriptor as usize, buffer.as_mut_ptr() as usize, buffer.len()];
    // SAFETY: the kernel writes within `buffer`.
    persist(descriptor, POLLIN, || unsafe { syscall(Call::Read, arguments) })
}

pub fn write_all(descriptor: Descriptor, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        let arguments = [descriptor as usize, bytes.as_ptr() as usize, bytes.len()];
        // SAFETY: the kernel reads within `bytes`.
        bytes = &bytes[persist(descriptor, POLLOUT, || unsafe { syscall(Call::Write, arguments) })?..];
    }
    Ok(())
}

/// Repeats `attempt` if a signal interrupts it, or once a descriptor that does not block is `ready`.
fn persist(
    descriptor: Descriptor,
    ready: u32,
    attempt: impl Fn() -> Result<usize, Errno>,
) -> Result<usize, Errno> {
    loop {
        match attempt() {
            Err(EINTR) => {}
            Err(EAGAIN) => _ = poll(descriptor, ready),
            result => return result,
        }
    }
}

/// Waits until one of `events` happens, or the other end is closed. Tells whether it was one of `events`.
fn poll(descriptor: Descriptor, events: u32) -> bool {
    const FOR_EVER: usize = usize::MAX;
    let mut request = [descriptor, events];
    // SAFETY: `request` is laid out as one `struct pollfd`, whose last 16 bits are the answer.
    while unsafe { syscall(Call::Poll, [&raw mut request as usize, 1, FOR_EVER]) } == Err(EINTR) {}
    request[1] >> 16 & events != 0
}

/// False if the pipe is empty and nobody can write to it any more.
pub fn wait_for_data(descriptor: Descriptor) -> bool {
    poll(descriptor, POLLIN)
}

pub fn wait_for_room(descriptor: Descriptor) {
    poll(descriptor, POLLOUT);
}

pub fn is_terminal(descriptor: Descriptor) -> bool {
    const TCGETS: usize = 0x5401;
    let mut termios = [0u32; 16];
    // SAFETY: `termios` is larger than the kernel's structure.
    unsafe { syscall(Call::Ioctl, [descriptor as usize, TCGETS, &raw mut termios as usize]) }.is_ok()
}

// Memory.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    None = 0,
    ReadWrite = 3,
}

/// The address of fresh zeroed pages, which take no memory until they are touched.
pub fn map(bytes: usize, access: Access) -> Result<usize, Errno> {
    const PRIVATE_NORESERVE: usize = 0x2 | 0x4000;
    map_anonymous(bytes, access, PRIVATE_NORESERVE)
}

/// Like [`map`], but a fork shares the pages instead of copying them.
pub fn map_shared(bytes: usize) -> Result<usize, Errno> {
    const SHARED: usize = 0x1;
    map_anonymous(bytes, Access::ReadWrite, SHARED)
}

fn map_anonymous(bytes: usize, access: Access, flags: usize) -> Result<usize, Errno> {
    const ANONYMOUS: usize = 0x20;
    const NO_FILE: usize = usize::MAX;
    // SAFETY: the kernel chooses addresses that are not in use.
    unsafe { syscall(Call::Mmap, [0, bytes, access as usize, flags | ANONYMOUS, NO_FILE]) }
}

/// # Safety
/// The pages must come from [`map`], and afterwards be reached only through the address returned.
pub unsafe fn remap(start: usize, bytes: usize, new_bytes: usize) -> Result<usize, Errno> {
    const MAY_MOVE: usize = 1;
    // SAFETY: the caller's promise.
    unsafe { syscall(Call::Mremap, [start, bytes, new_bytes, MAY_MOVE]) }
}

/// # Safety
/// The pages must come from [`map`], and never be used again.
pub unsafe fn unmap(start: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    let _ = unsafe { syscall(Call::Munmap, [start, bytes]) };
}

/// # Safety
/// The pages must come from [`map`] and, for [`Access::None`], hold nothing.
pub unsafe fn protect(start: usize, bytes: usize, access: Access) -> Result<(), Errno> {
    // SAFETY: the caller's promise.
    unsafe { syscall(Call::Mprotect, [start, bytes, access as usize]) }.map(drop)
}

#[derive(Clone, Copy)]
pub enum Advice {
    /// Take the memory back; the pages read as zero afterwards.
    DontNeed = 4,
    /// Use a 2 MB page wherever an aligned one fits.
    HugePages = 14,
}

/// # Safety
/// The pages must come from [`map`] and, for [`Advice::DontNeed`], hold nothing.
pub unsafe fn advise(start: usize, bytes: usize, advice: Advice) {
    // SAFETY: the caller's promise. Advice that the kernel declines changes nothing.
    let _ = unsafe { syscall(Call::Madvise, [start, bytes, advice as usize]) };
}

/// The machine's memory, in bytes.
pub fn total_memory() -> Option<usize> {
    const TOTAL_RAM: usize = 4;
    let mut info = [0usize; 16];
    // SAFETY: `info` is larger than `struct sysinfo`, whose unit is one byte on a 64-bit machine.
    unsafe { syscall(Call::Sysinfo, [&raw mut info as usize]) }.ok().map(|_| info[TOTAL_RAM])
}

// Limits.

#[derive(Clone, Copy)]
pub enum Resource {
    Data = 2,
    Descriptors = 7,
    AddressSpace = 9,
}

/// No limit is `usize::MAX`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Limit {
    pub soft: usize,
    pub hard: usize,
}

pub fn limit(resource: Resource) -> Limit {
    let mut limit = Limit { soft: usize::MAX, hard: usize::MAX };
    // SAFETY: `Limit` is `struct rlimit`.
    let _ = unsafe { syscall(Call::Getrlimit, [resource as usize, &raw mut limit as usize]) };
    limit
}

/// Raises the soft limit to the hard one, if the kernel agrees.
pub fn raise_limit(resource: Resource) {
    let hard = limit(resource).hard;
    let raised = Limit { soft: hard, hard };
    // SAFETY: `Limit` is `struct rlimit`.
    let _ = unsafe { syscall(Call::Setrlimit, [resource as usize, &raw const raised as usize]) };
}

// Time.

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Timespec {
    pub seconds: i64,
    pub nanoseconds: i64,
}

/// Microseconds since some fixed moment.
pub fn microseconds() -> i64 {
    const MONOTONIC: usize = 1;
    let mut now = Timespec::default();
    // SAFETY: `Timespec` is `struct timespec`.
    let _ = unsafe { syscall(Call::ClockGettime, [MONOTONIC, &raw mut now as usize]) };
    now.seconds * 1_000_000 + now.nanoseconds / 1000
}

/// Waits for less than a second; a signal cuts it short.
pub fn pause(milliseconds: i64) {
    let time = Timespec { seconds: 0, nanoseconds: milliseconds * 1_000_000 };
    // SAFETY: `Timespec` is `struct timespec`.
    let _ = unsafe { syscall(Call::Nanosleep, [&raw const time as usize]) };
}

// Signals.

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Signal {
    HangUp = 1,
    Interrupt = 2,
    BadAccess = 11,
    BrokenPipe = 13,
    Alarm = 14,
    Terminate = 15,
    ChildEnded = 17,
    FileTooLarge = 25,
}

/// The start of `siginfo_t`, for a bad access.
#[repr(C)]
pub struct SignalInfo {
    _numbers: [u32; 4],
    pub address: usize,
}

/// The start of `ucontext_t`: where the program was when the signal came.
#[repr(C)]
pub struct SignalContext {
    _before: [usize; 20],
    pub rsp: usize,
    pub rip: usize,
}

const SIG_DFL: usize = 0;
const SIG_IGN: usize = 1;
const MASK_BYTES: usize = 8;

fn set_action(signal: u8, handler: usize, flags: usize) {
    const SA_RESTORER: usize = 0x0400_0000;
    #[unsafe(naked)]
    unsafe extern "C" fn restorer() {
        naked_asm!("mov eax, {number}", "syscall", number = const Call::Sigreturn as u32)
    }
    let action = [handler, flags | SA_RESTORER, restorer as *const () as usize, 0];
    // SAFETY: `action` is the kernel's `struct sigaction`.
    let _ = unsafe { syscall(Call::Sigaction, [signal.into(), &raw const action as usize, 0, MASK_BYTES]) };
}

pub fn ignore(signal: Signal) {
    set_action(signal as u8, SIG_IGN, 0);
}

pub fn is_ignored(signal: Signal) -> bool {
    let mut action = [0usize; 4];
    // SAFETY: `action` is the kernel's `struct sigaction`.
    let _ = unsafe { syscall(Call::Sigaction, [signal as usize, 0, &raw mut action as usize, MASK_BYTES]) };
    action[0] == SIG_IGN
}

/// Has the kernel reap this process's children as they end.
pub fn leave_no_zombies() {
    const SA_NOCLDWAIT: usize = 2;
    set_action(Signal::ChildEnded as u8, SIG_DFL, SA_NOCLDWAIT);
}

/// Gives the handlers a stack of their own.
pub fn set_signal_stack(stack: &'static mut [u8]) {
    let description = [stack.as_mut_ptr() as usize, 0, stack.len()];
    // SAFETY: `description` is a `stack_t`, and the stack is given up for good.
    let _ = unsafe { syscall(Call::Sigaltstack, [&raw const description as usize]) };
}

/// Has `signal` run `handler`, which takes the signal, a [`SignalInfo`] and a [`SignalContext`].
///
/// # Safety
/// The handler must be fit to interrupt any code, and must not count on an aligned stack.
pub unsafe fn catch(signal: Signal, handler: unsafe extern "C" fn()) {
    const SA_SIGINFO: usize = 4;
    const SA_ONSTACK: usize = 0x0800_0000;
    const SA_RESTART: usize = 0x1000_0000;
    // A handler may end the process by the signal that it is handling, but a fault in a handler is final.
    const SA_NODEFER: usize = 0x4000_0000;
    let repeats = if matches!(signal, Signal::BadAccess) { 0 } else { SA_NODEFER };
    set_action(signal as u8, handler as usize, SA_SIGINFO | SA_ONSTACK | SA_RESTART | repeats);
}

pub fn set_alarm(seconds: usize) {
    // SAFETY: takes no pointer.
    let _ = unsafe { syscall(Call::Alarm, [seconds]) };
}

/// Ends this process as the signal of this number does by default.
pub fn die_by(signal: u8) -> ! {
    set_action(signal, SIG_DFL, 0);
    // SAFETY: takes no pointer.
    let _ = unsafe { syscall(Call::Kill, [process_id(), signal.into()]) };
    // The first process of a container is immune.
    exit(128 + signal)
}
