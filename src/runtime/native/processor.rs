//! Asks the processor what it can do.

use core::arch::x86_64::{__cpuid, __cpuid_count, _xgetbv};

/// Whether AVX2 may be used: the processor must have it, and the kernel must save its registers.
pub fn has_avx2() -> bool {
    const EXTENDED_FEATURES: u32 = 7;
    const XGETBV_AND_AVX: u32 = 1 << 27 | 1 << 28;
    const XMM_AND_YMM_SAVED: u64 = 0b110;
    const AVX2: u32 = 1 << 5;
    // Every processor with AVX has the leaves up to 13, which describes the saved state.
    __cpuid(1).ecx & XGETBV_AND_AVX == XGETBV_AND_AVX
        // SAFETY: the line above has shown that the instruction exists.
        && unsafe { _xgetbv(0) } & XMM_AND_YMM_SAVED == XMM_AND_YMM_SAVED
        && __cpuid_count(EXTENDED_FEATURES, 0).ebx & AVX2 != 0
}
