//! The root of the runtime as a crate of its own, which `build.rs` compiles. It adds what a program without
//! libc or `std` must bring, and the library must not: `_start`, the `mem*` routines and a panic handler.

#![no_std]

#[path = "mod.rs"]
pub mod runtime;

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    runtime::native::internal_error(format_args!("{info}"))
}

// The kernel leaves the argument count on the stack, then the arguments, a null, and the environment.
core::arch::global_asm!(
    ".globl _start",
    "_start:",
    "    lea rdi, [rip + hatch_program]",
    "    lea rsi, [rsp + 8]",
    "    mov rdx, [rsp]",
    "    lea rdx, [rsi + 8 * rdx + 8]",
    "    xor ecx, ecx", // There is no libc.
    "    call {start}",
    start = sym runtime::native::start,
);

// What rustc expects of libc. None of it is on a hot path of the collector.
core::arch::global_asm!(
    ".globl memmove, memcpy, memset, memcmp, bcmp, strlen",
    "memmove:",
    "    mov rax, rdi",
    "    sub rax, rsi",
    "    cmp rax, rdx",
    "    jae memcpy", // The destination does not start inside the source.
    "2:  mov al, [rsi + rdx - 1]",
    "    mov [rdi + rdx - 1], al",
    "    dec rdx",
    "    jnz 2b",
    "memcpy:",
    "    mov rax, rdi",
    "    mov rcx, rdx",
    "    rep movsb",
    "    ret",
    "memset:",
    "    lea rax, [rdx - 8]", // `rep stosb` is slow to start, so from 8 to 256 bytes go a word at a time.
    "    cmp rax, 248",
    "    ja 3f",
    "    movzx esi, sil",
    "    mov rcx, 0x0101010101010101",
    "    imul rsi, rcx",
    "2:  mov [rdi + rax], rsi",
    "    sub rax, 8",
    "    jg 2b",
    "    mov [rdi], rsi",
    "    mov rax, rdi",
    "    ret",
    "3:  mov eax, esi",
    "    mov rsi, rdi",
    "    mov rcx, rdx",
    "    rep stosb",
    "    mov rax, rsi",
    "    ret",
    "memcmp:",
    "bcmp:",
    "    xor eax, eax",
    "2:  sub rdx, 1",
    "    jb 3f",
    "    movzx eax, byte ptr [rdi]",
    "    movzx ecx, byte ptr [rsi]",
    "    inc rdi",
    "    inc rsi",
    "    sub eax, ecx",
    "    jz 2b",
    "3:  ret",
    "strlen:",
    "    mov rax, -1",
    "2:  inc rax",
    "    cmp byte ptr [rdi + rax], 0",
    "    jne 2b",
    "    ret",
);
