//! A failure behind a port.

use std::error::Error;
use std::fmt;

/// A failure behind one of the traits. The engine stops, and the next one recovers.
#[derive(Debug)]
pub struct PortError(Box<dyn Error + Send + Sync>);

impl PortError {
    /// Wraps an error or a message.
    pub fn new(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(error.into())
    }

    /// The error inside, if it is an `E`.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

impl fmt::Display for PortError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Error for PortError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source()
    }
}

/// The result of a call through one of the traits.
pub type PortResult<T> = Result<T, PortError>;
