//! Assembly to an executable: an object by either assembler, then `ld` with the runtime.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Error, temporary_folder, write_file};
use crate::backend::{Assembly, object_file};

/// Empty where compiled programs cannot run.
pub const RUNTIME_OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Assembler {
    #[default]
    Builtin,
    Nasm,
}

pub fn link(assembly: &Assembly, assembler: Assembler, executable: &Path) -> Result<(), Error> {
    if RUNTIME_OBJECT.is_empty() {
        return Err(Error::NoBackEnd);
    }
    let executable = std::path::absolute(executable).map_err(Error::file("write", executable))?;
    let folder = temporary_folder()?;
    let folder = folder.path();
    write_file(&folder.join("runtime.o"), RUNTIME_OBJECT)?;
    match assembler {
        Assembler::Builtin => write_file(&folder.join("program.o"), object_file(assembly))?,
        Assembler::Nasm => {
            write_file(&folder.join("program.s"), assembly.to_string())?;
            let remedy = "install it, or leave out `--assembler=nasm`";
            run("nasm", remedy, |nasm| nasm.current_dir(folder).args(["-f", "elf64", "program.s"]))?;
        }
    }
    run("ld", "install binutils, or use `hatch interpret`", |ld| {
        ld.current_dir(folder).args(["program.o", "runtime.o", "-o"]).arg(executable)
    })
}

fn run(
    tool: &'static str,
    remedy: &'static str,
    prepare: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<(), Error> {
    let output = prepare(Command::new(tool).stdin(Stdio::null())).output();
    let output = output.map_err(|cause| Error::ToolMissing { tool, remedy, cause })?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::ToolFailed { tool, output: String::from_utf8_lossy(&output.stderr).into() })
}
