//! Assembly to an executable: an object by either assembler, then the linker with the runtime. A program that
//! calls no C is static and needs only `ld`; one that does goes through `cc`, which knows where libc is.

use std::fs;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use object::Endianness;
use object::elf::DT_SONAME;
use object::read::elf::ElfFile64;
use tempfile::TempDir;

use super::{Assembler, Error};
use crate::backend::{Assembly, object_file};
use crate::runtime::abi::{C_STACK, CALL_C};

const NEEDS_CC: &str = "a program that calls C needs a C compiler to link it";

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

/// A linked program, in a temporary folder that goes when this is dropped.
pub struct Executable(TempDir);

impl Executable {
    pub fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }
}

pub fn link(assembly: &Assembly, assembler: Assembler, objects: &[PathBuf]) -> Result<Executable, Error> {
    let scratch = tempfile::tempdir().map_err(Error::file("make a folder in", &std::env::temp_dir()))?;
    let folder = scratch.path();
    let write =
        |name, bytes: &[u8]| fs::write(folder.join(name), bytes).map_err(Error::file("write in", folder));
    let needs_c =
        !objects.is_empty() || [CALL_C, C_STACK].iter().any(|symbol| assembly.labels.find(symbol).is_some());
    write("runtime.o", if needs_c { Runtime::Hosted } else { Runtime::Standalone }.object()?)?;
    let here = std::env::current_dir().unwrap_or_default();
    match assembler {
        Assembler::Builtin => write("program.o", &object_file(assembly, &here.to_string_lossy()))?,
        Assembler::Nasm => {
            let source = here.join(&assembly.source_map.file);
            write("program.s", assembly.with_lines(&source.to_string_lossy()).as_bytes())?;
            let remedy = "install it, or leave out `--assembler=nasm`";
            run("nasm", remedy, |nasm| nasm.current_dir(folder).args(["-f", "elf64", "-g", "program.s"]))?;
        }
    }
    let files = ["program.o", "runtime.o", "-o", "program"];
    if needs_c {
        let c_arguments = c_arguments(objects, folder)?;
        run("cc", NEEDS_CC, |cc| cc.current_dir(folder).arg("-no-pie").args(files).args(c_arguments))?;
    } else {
        run("ld", "install binutils, or use `hatch interpret`", |ld| ld.current_dir(folder).args(files))?;
    }
    Ok(Executable(scratch))
}

fn c_arguments(objects: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let located = objects.iter().map(|object| absolute(object).map_err(Error::file("link", object)));
    let objects = located.collect::<Result<Vec<_>, _>>()?;
    // A library that only another library needs must be loaded from its path too.
    let mut arguments = vec!["-Wl,--no-as-needed".into()];
    for (number, object) in objects.iter().enumerate() {
        if has_soname(&fs::read(object).map_err(Error::file("link", object))?) == Ok(true) {
            arguments.push(library_named(object, folder.join(format!("path{number}.so")))?);
        }
    }
    arguments.extend_from_slice(&objects);
    arguments.push("-lm".into());
    Ok(arguments)
}

fn has_soname(object: &[u8]) -> object::Result<bool> {
    let file = ElfFile64::<Endianness>::parse(object)?;
    Ok(file.elf_dynamic_table()?.iter().any(|entry| entry.tag == DT_SONAME))
}

/// Makes an empty library whose soname is `path`. A program asks for a library by its soname, if it has one, and
/// the loader looks for that only in the system's folders. Linked with this first, the program loads the file at
/// `path`, which then answers to its own soname too. An `-rpath` would find only a file that is named as its soname.
fn library_named(path: &Path, output: PathBuf) -> Result<PathBuf, Error> {
    let flags = ["-shared", "-nostdlib", "-x", "c", "/dev/null", "-Xlinker", "-soname", "-Xlinker"];
    run("cc", NEEDS_CC, |cc| cc.args(flags).arg(path).arg("-o").arg(&output))?;
    Ok(output)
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
