//! The lab bench, as students and instructors call it.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod built_in;
mod config;
#[path = "../folder/mod.rs"]
mod folder;
mod fuzz;
mod grading;
mod levels;
mod limits;
mod ounit;
#[path = "../manual/page.rs"]
mod page;
mod planted;
mod rejections;
mod stand_in;
mod submit;
mod test;
