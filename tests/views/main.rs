//! The ways of seeing inside: graphs, the explorer, debuggers and warnings.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod debugger;
mod explorer;
#[path = "../folder/mod.rs"]
mod folder;
mod listings;
#[path = "../manual/page.rs"]
mod page;
#[path = "../seeded/mod.rs"]
mod seeded;
mod warnings;

/// A folder with the program of that name from a page of the manual.
fn program_from(page: &str, name: &str) -> folder::Folder {
    folder::Folder::of(&[(name, page::Page::read(page).file(name))])
}
