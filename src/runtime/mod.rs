//! The runtime system. `native` is the code that is linked into every program. The other modules are what it must agree
//! on with the compiler and the interpreters. It is `no_std`, and imports nothing from the compiler.
//! `docs/runtime.md` is its manual.
//!
//! | module | has |
//! |---|---|
//! | `abi` | what compiled code and the runtime promise each other; start here |
//! | `layout` | tagged values and object headers |
//! | `fault`, `trace`, `text` | run-time errors, stack traces and numbers, as text |
//! | `limits`, `cgroup` | how much memory and how many cores a program may use |

pub mod abi;
pub mod cgroup;
pub mod fault;
pub mod layout;
pub mod limits;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub mod native;
pub mod text;
pub mod trace;
