//! Assembly to an executable: an object by either assembler, then the linker with the runtime. A program that
//! calls no C is static and needs only `ld`; one that does goes through `cc`, which knows where libc is.

use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use super::{Error, temporary_folder, write_file};
use crate::backend::{Assembly, object_file};
use crate::runtime::abi::{CALL_C, CALL_LIBM};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Runtime {
    /// The object to link assembly with; needs -o and no program
    #[value(name = "runtime")]
    Standalone,
    /// The same for assembly that calls C, which `cc -no-pie` links
    #[value(name = "hosted-runtime")]
    Hosted,
}

impl Runtime {
    pub fn object(self) -> Result<&'static [u8], Error> {
        let object: &[u8] = match self {
            Runtime::Standalone => include_bytes!(concat!(env!("OUT_DIR"), "/standalone.o")),
            Runtime::Hosted => include_bytes!(concat!(env!("OUT_DIR"), "/hosted.o")),
        };
        if object.is_empty() { Err(Error::NoBackEnd) } else { Ok(object) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Assembler {
    #[default]
    Builtin,
    Nasm,
}

/// The linker writes `executable` in place, and removes it on failure.
pub fn link(
    assembly: &Assembly,
    assembler: Assembler,
    objects: &[PathBuf],
    executable: &Path,
) -> Result<(), Error> {
    let executable = absolute(executable).map_err(Error::file("write", executable))?;
    let folder = temporary_folder()?;
    let folder = folder.path();
    let needs_c = !objects.is_empty() || assembly.labels.has(CALL_C);
    write_file(
        &folder.join("runtime.o"),
        if needs_c { Runtime::Hosted } else { Runtime::Standalone }.object()?,
    )?;
    let here = std::env::current_dir().unwrap_or_default();
    match assembler {
        Assembler::Builtin => {
            write_file(&folder.join("program.o"), object_file(assembly, &here.to_string_lossy()))?
        }
        Assembler::Nasm => {
            let source = here.join(&assembly.source_map.file);
            write_file(&folder.join("program.s"), assembly.with_lines(&source.to_string_lossy()))?;
            let remedy = "install it, or leave out `--assembler=nasm`";
            run("nasm", remedy, |nasm| nasm.current_dir(folder).args(["-f", "elf64", "-g", "program.s"]))?;
        }
    }
    let inputs = ["program.o", "runtime.o"];
    if !needs_c {
        let remedy = "install binutils, or use `hatch interpret`";
        return run("ld", remedy, |ld| ld.current_dir(folder).args(inputs).arg("-o").arg(executable));
    }
    let c_arguments = c_arguments(objects)?;
    run("cc", "a program that calls C needs a C compiler to link it", |cc| {
        cc.current_dir(folder).arg("-no-pie").args(inputs).args(c_arguments).arg("-o").arg(executable)
    })
}

fn c_arguments(objects: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let located = objects.iter().map(|object| absolute(object).map_err(Error::file("link", object)));
    let mut arguments = located.collect::<Result<Vec<_>, _>>()?;
    if objects.is_empty() {
        // libm prints nothing, so calls of it need no flushing.
        arguments.push(format!("-Wl,--defsym,{CALL_C}={CALL_LIBM}").into());
    }
    arguments.push("-lm".into());
    Ok(arguments)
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
