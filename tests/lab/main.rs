//! The lab bench, as students and instructors call it.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod desk;
mod fuzz;
mod grading;
mod levels;
mod stand_in;
mod submit;
mod test;
