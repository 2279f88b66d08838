//! A user's file as text, within the size that is read.

use std::io::Read;

use crate::data::text;

/// The largest state, queue or config file, in bytes.
const LARGEST: u64 = 16 * 1024 * 1024;

/// A file that is not text of a size that is read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// It is over 16 MB.
    #[error("is larger than 16 MB, the most that autoloop reads; split it")]
    TooLarge,
    /// It holds NUL bytes.
    #[error("holds NUL bytes, so it is binary, or UTF-16 without a byte-order mark; save it as UTF-8")]
    Binary,
    /// Reading it failed.
    #[error("cannot be read ({0}); check the path")]
    Io(#[from] std::io::Error),
}

/// The text of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// Its characters, with no byte-order mark.
    pub text: String,
    /// Whether bytes that were not valid had to be replaced, which the user should be told.
    pub is_lossy: bool,
}

impl Input {
    /// What to tell the user of the file `name`, if characters were replaced.
    #[doc(hidden)]
    pub fn warning(&self, name: &str) -> Option<String> {
        self.is_lossy.then(|| format!("{name} is not valid UTF-8, so some characters were replaced; save it as UTF-8"))
    }

    /// Reads UTF-8, or whatever a byte-order mark names, and stops at 16 MB.
    pub fn read(source: impl Read) -> Result<Self, InputError> {
        let mut bytes = Vec::new();
        if source.take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
            return Err(InputError::TooLarge);
        }
        let (text, is_lossy) = text::decode(&bytes);
        if text.contains('\0') { Err(InputError::Binary) } else { Ok(Self { text: text.into_owned(), is_lossy }) }
    }
}
