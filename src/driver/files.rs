//! Reading sources and writing results. A file that is written holds either all that it did, or all the result.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use tempfile::TempDir;

use super::Error;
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

pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    replace(path, |draft| fs::write(draft, contents)).map_err(Error::file("write", path))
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

/// A new folder, which goes when it is dropped.
pub fn temporary_folder() -> Result<TempDir, Error> {
    tempfile::tempdir().map_err(Error::file("make a folder in", &std::env::temp_dir()))
}
