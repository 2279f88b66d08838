//! Reading the user's files.

use std::fs::File;
use std::io::Read;

use autoloop_core::text::{self, MAX_FILE_BYTES};
use camino::Utf8Path;

use crate::error::{Error, Result};
use crate::terminal;

/// The text of a file, or of standard input for `-`.
pub(crate) fn read(path: &Utf8Path) -> Result<String> {
    let too_large = || Error::file(path, "is larger than 16 MB, the most that autoloop reads; split it");
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(too_large());
    }
    let source: std::io::Result<Box<dyn Read>> = match path.as_str() {
        "-" => Ok(Box::new(std::io::stdin())),
        _ => File::open(path).map(|file| Box::new(file) as _),
    };
    let mut bytes = Vec::new();
    let read = source.and_then(|source| source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(path, format!("cannot be read ({error}); check the path")))? as u64
        > MAX_FILE_BYTES
    {
        return Err(too_large());
    }
    let (text, replaced) = text::decode(&bytes);
    if text.contains('\0') {
        return Err(Error::file(
            path,
            "holds NUL bytes, so it is binary, or UTF-16 without a byte-order mark; save it as UTF-8",
        ));
    }
    if replaced {
        terminal::warn(&format!("{path} is not valid UTF-8, so some characters were replaced; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

/// Reads a list of tasks. Each note names the file.
pub(crate) fn tasks(path: &Utf8Path) -> Result<autoloop_core::import::Imported> {
    let mut imported = autoloop_core::import::read(&read(path)?).map_err(|error| Error::file(path, error))?;
    imported.notes.iter_mut().for_each(|note| *note = format!("{path}: {note}"));
    Ok(imported)
}
