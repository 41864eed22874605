//! The runtime that is linked into every program, which is `native`, and what it must agree on with the compiler
//! and the interpreters, which is the rest. It is `no_std`, and imports nothing from the compiler.
//! `docs/runtime.md` is its manual.

pub mod abi;
pub mod fault;
pub mod group;
pub mod layout;
pub mod limits;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub mod native;
pub mod text;
pub mod trace;
