//! Reading sources and writing results.

use std::fs::{self, File};
use std::io::Read;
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
    fs::write(path, contents).map_err(Error::file("write", path))
}

/// A new folder, which goes when it is dropped.
pub fn temporary_folder() -> Result<TempDir, Error> {
    tempfile::tempdir().map_err(Error::file("make a folder in", &std::env::temp_dir()))
}
