//! Errors that no status tells apart from an outage.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::text::pattern;

/// No waiting brings it back.
pub(super) fn lacks_credit(error: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)credit balance is too low|\binsufficient_quota\b"));
    WORDS.is_match(error)
}

/// The provider would not finish this one answer, although its words may be those of a broken connection.
pub(super) fn is_filtered(error: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)incomplete response returned|content[_ ]?(filter|policy)|\binvalid_prompt\b|usage polic(y|ies)")
    });
    WORDS.is_match(error)
}
