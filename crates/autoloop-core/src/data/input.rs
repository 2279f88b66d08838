//! A user's file as text, within the size that is read.

use std::io::Read;

use crate::data::text;

/// A file that is not text of a size that is read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// It is over 16 MB.
    #[error("is larger than 16 MB, the most that autoloop reads; split it")]
    TooLarge,
    /// It is a STATE.json of over 64 MB.
    #[error("is larger than 64 MB, the most that autoloop reads of a state; split its queue")]
    StateTooLarge,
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
    /// The largest list or config file, in bytes.
    pub const LARGEST: u64 = 16 * 1024 * 1024;

    /// What to tell the user of the file `name`, if characters were replaced.
    pub fn warning(&self, name: &str) -> Option<String> {
        self.is_lossy.then(|| format!("{name} is not valid UTF-8, so some characters were replaced; save it as UTF-8"))
    }

    /// Reads UTF-8, or whatever a byte-order mark names, and stops at 16 MB.
    pub fn read(source: impl Read) -> Result<Self, InputError> {
        Self::read_up_to(source, Self::LARGEST, InputError::TooLarge)
    }

    /// The same for a STATE.json, which is larger than its list and grows with its run. This stops at 64 MB.
    pub fn read_state(source: impl Read) -> Result<Self, InputError> {
        Self::read_up_to(source, 4 * Self::LARGEST, InputError::StateTooLarge)
    }

    fn read_up_to(source: impl Read, largest: u64, too_large: InputError) -> Result<Self, InputError> {
        let mut bytes = Vec::new();
        if source.take(largest + 1).read_to_end(&mut bytes)? as u64 > largest {
            return Err(too_large);
        }
        let (text, is_lossy) = text::decode(&bytes);
        if text.contains('\0') { Err(InputError::Binary) } else { Ok(Self { text: text.into_owned(), is_lossy }) }
    }
}
