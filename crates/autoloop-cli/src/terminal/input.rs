//! Reading the user's files.

use std::fs::File;
use std::io::Read;

use autoloop_core::{Input, InputError};
use camino::Utf8Path;

use super::warn;
use crate::error::{Error, Result};

/// The text of a file, or of standard input for `-`.
pub(crate) fn read(path: &Utf8Path) -> Result<String> {
    read_with(path, Input::read)
}

/// The same for a STATE.json, which may be larger.
pub(crate) fn read_state(path: &Utf8Path) -> Result<String> {
    read_with(path, Input::read_state)
}

fn read_with(path: &Utf8Path, read: fn(Box<dyn Read>) -> std::result::Result<Input, InputError>) -> Result<String> {
    let input = match path.as_str() {
        "-" => read(Box::new(std::io::stdin())),
        _ => File::open(path).map_err(InputError::from).and_then(|file| read(Box::new(file))),
    };
    let input = input.map_err(|error| Error::file(path, error))?;
    input.warning(path.as_str()).iter().for_each(|warning| warn(warning));
    Ok(input.text)
}

/// Reads a list of tasks. Each note names the file.
pub(crate) fn tasks(path: &Utf8Path) -> Result<autoloop_core::import::Imported> {
    if path != "-" {
        return Ok(autoloop_runner::read_list(path)?);
    }
    autoloop_core::import::read(&read(path)?).map_err(|error| Error::file(path, error))
}
