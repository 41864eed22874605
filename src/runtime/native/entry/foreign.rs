//! The way out from compiled code to a C function, by the System V convention and on the original stack.
//! [`CALL_C`](crate::runtime::abi::CALL_C) is the contract.

use core::arch::naked_asm;
use core::mem::offset_of;

use super::{C_STACK, CONTEXT, Context, serve, trampoline};
use crate::runtime::native::output::failure_to_write;

extern "C" fn enter_c() {
    serve(|runtime| {
        runtime.output.flush()?;
        runtime.is_in_c = true;
        Ok(())
    })
}

extern "C" fn leave_c(result: f64) -> f64 {
    serve(|runtime| {
        runtime.is_in_c = false;
        runtime.libc.map_or(Ok(()), |libc| (libc.flush_stdout)()).map_err(failure_to_write)?;
        Ok(result)
    })
}

trampoline!(
    hatch_call_c,
    [],
    [
        "mov rbx, rax",
        // The further arguments go on the stack, last first, and leave it aligned to 16 bytes.
        "test sil, 1",
        "jz 3f",
        "push rax",
        "2: push qword ptr [rdi + 8 * rsi - 8]",
        "dec rsi",
        "3: test rsi, rsi",
        "jnz 2b",
        "sub rsp, 64",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movsd [rsp + 8 * \n], xmm\n",
        ".endr",
        "call {enter}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movsd xmm\n, [rsp + 8 * \n]",
        ".endr",
        "add rsp, 64",
        "mov eax, 8", // A variadic function is told how many SSE registers may hold arguments.
        "call rbx"
    ],
    leave_c,
    [],
    enter = sym enter_c,
);
