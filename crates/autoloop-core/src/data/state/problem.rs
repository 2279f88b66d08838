//! One thing wrong with a file, and where.

use std::fmt;

use crate::data::text;

/// One thing wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// A JSON pointer such as `/queue/2/status`, or a line and column.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

impl Problem {
    pub(crate) fn new(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { place: place.into(), cause: cause.into() }
    }

    pub(crate) fn syntax(error: &serde_json::Error) -> Self {
        let place = format!("line {} column {}", error.line(), error.column());
        let cause = error.to_string().replace(&format!(" at {place}"), "");
        Self::new(place, if error.is_data() { cause } else { format!("not valid JSON: {cause}") })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.place.is_empty() { "top level" } else { &self.place };
        write!(f, "{}: {}", text::one_line(place, 200), text::one_line(&self.cause, 400))
    }
}
