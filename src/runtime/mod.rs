//! The runtime that is linked into every program, and the one home of value layout and error codes.
//! It is `no_std`, and imports nothing from the compiler. `docs/runtime.md` is its manual.

pub mod abi;
pub mod fault;
pub mod layout;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub mod native;
