//! Finds out which C functions there are, so that a missing one is a diagnostic and not the linker's complaint.

use std::fs;
use std::io;
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::{File, FileKind, Object, ObjectSymbol, SymbolKind};

use super::Error;
use crate::front::kaleidoscope::Library;
use crate::interp::libm;

pub fn libm_alone() -> Library {
    let arities = libm::FUNCTIONS.iter().map(|(&name, function)| (name, function.arity()));
    Library { libm: arities.collect(), ..Library::default() }
}

/// libm, and what `objects` define. Each is an ELF object, an archive of them, or a shared library.
pub fn library(objects: &[PathBuf]) -> Result<Library, Error> {
    let mut library = libm_alone();
    for path in objects {
        let unreadable = |_| io::Error::other("it is not an object or a library; `cc -c` makes one from C");
        let functions = fs::read(path).and_then(|bytes| functions_in(&bytes).map_err(unreadable));
        library.linked.extend(functions.map_err(Error::file("link", path))?);
    }
    Ok(library)
}

fn functions_in(bytes: &[u8]) -> object::Result<Vec<String>> {
    if FileKind::parse(bytes)? != FileKind::Archive {
        return functions_in_object(bytes);
    }
    let members =
        ArchiveFile::parse(bytes)?.members().map(|member| functions_in_object(member?.data(bytes)?));
    Ok(members.collect::<Result<Vec<_>, _>>()?.concat())
}

fn functions_in_object(bytes: &[u8]) -> object::Result<Vec<String>> {
    let file = File::parse(bytes)?;
    // An assembler leaves a label's kind unknown.
    let functions = file.symbols().chain(file.dynamic_symbols()).filter(|symbol| {
        symbol.is_global()
            && !symbol.is_undefined()
            && !matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Tls)
    });
    functions.map(|symbol| symbol.name().map(String::from)).collect()
}
