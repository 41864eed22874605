//! Reading sources and writing results. A file that is written holds either all that it did, or all the result,
//! unless it cannot be replaced: a device, a pipe, a link, or a file in a closed folder is written in place.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};

use super::{Error, Language};
use crate::anf::Source;

pub const LARGEST_SOURCE: u64 = 16 << 20;

/// The file is UTF-8, unless it starts with the byte-order mark of UTF-16. Bytes that are neither become
/// U+FFFD, which is harmless in a comment and an error elsewhere.
pub fn read_source(path: &Path) -> Result<Source, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LARGEST_SOURCE + 1).read_to_end(&mut bytes));
    if read.map_err(Error::file("read", path))? as u64 > LARGEST_SOURCE {
        return Err(Error::SourceTooLarge { path: path.into(), limit: LARGEST_SOURCE });
    }
    Ok(Source::new(path.to_string_lossy(), encoding_rs::UTF_8.decode(&bytes).0))
}

/// Refuses an `output` that is, by whatever name, one of these inputs or some other program.
pub fn spare_inputs(output: &Path, sources: &[PathBuf], objects: &[PathBuf]) -> Result<(), Error> {
    // Comparing two files opens them, which for a FIFO is to wait.
    let is_output = |input: &PathBuf| input.is_file() && is_same_file(input, output).unwrap_or(false);
    let is_program = output.canonicalize().is_ok_and(|target| Language::of(&target).is_some());
    let victim = match output.is_file() {
        true if is_program || sources.iter().any(is_output) => "source",
        true if objects.iter().any(is_output) => "object",
        _ => return Ok(()),
    };
    Err(Error::WouldOverwrite { victim, path: output.into() })
}

pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    match own_stream(path) {
        Some(mut stream) => stream.as_file_mut().write_all(contents.as_ref()),
        None => replace(path, |draft| fs::write(draft, contents)),
    }
    .map_err(Error::file("write", path))
}

/// Makes first the folders that the file needs.
pub fn write_with_folders(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    make_folder(path.parent().unwrap_or(Path::new("")))?;
    write_file(path, contents)
}

/// Standard output or error, if it goes to this file. Opened again, the file would have two writers that each
/// write over the other.
fn own_stream(path: &Path) -> Option<Handle> {
    let file = path.is_file().then(|| Handle::from_path(path))?.ok()?;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == file)
}

/// Whether writing to `path` again takes the place of what was written before, as it does not for a stream.
pub fn can_be_rewritten(path: &Path) -> bool {
    !path.exists() || path.is_file() && own_stream(path).is_none()
}

/// For a file that the user wrote, which is never written in place: a failure part-way would cut it off.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    // Renaming would get round the file's protection.
    let old = File::options().append(true).open(&path)?.metadata()?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.as_file().set_permissions(old.permissions())?;
    draft.as_file_mut().write_all(contents)?;
    // Some file systems say only now that they are full.
    draft.as_file().sync_all()?;
    draft.into_temp_path().persist(&path).map_err(io::Error::from)
}

/// With its permissions.
pub fn copy_file(original: &Path, path: &Path) -> Result<(), Error> {
    replace(path, |draft| fs::copy(original, draft).map(drop)).map_err(Error::file("write", path))
}

fn replace(path: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let old = path.symlink_metadata().ok();
    // Renaming would destroy a device, a pipe or a link, and would get round a file's protection.
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        return write(path).or_else(unless_reader_left);
    }
    let folder = path.parent().unwrap_or(path);
    let draft = match tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft)) {
        // A file may be open to writing where its folder is not.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return write(path),
        draft => draft?.into_temp_path(),
    };
    old.map_or(Ok(()), |old| fs::set_permissions(&draft, old.permissions()))?;
    write(&draft)?;
    Ok(draft.persist(path)?)
}

/// With the folders that it is in.
pub fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(Error::file("make the folder", path))
}

/// For `or_else`: a reader that has had enough is no failure.
pub fn unless_reader_left(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}
