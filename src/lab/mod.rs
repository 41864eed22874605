//! Tools for testing compilers, this one included.

pub mod case;
#[cfg(target_os = "linux")]
pub mod execute;
pub mod generate;
pub mod reduce;
pub mod run;
pub mod sample;
