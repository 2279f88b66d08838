//! Why a session failed, told from its structure, since no list of wordings is ever complete.

use std::sync::LazyLock;

use regex::Regex;

use super::Trouble;
use super::wordings::{is_filtered, lacks_credit};
use crate::data::session::Outage;
use crate::data::text::pattern;

/// What is known of a session that ended in an error of its CLI's.
#[derive(Clone, Copy, Debug)]
pub struct Failure<'a> {
    /// The error, in the CLI's words.
    pub said: &'a str,
    /// The HTTP status of the request that failed.
    pub status: Option<u16>,
    /// Whether the model had answered at least once.
    pub model_answered: bool,
}

/// What a failure comes down to. All but the last mean that the session never had its chance.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// Waiting helps.
    Outage(Outage),
    /// A login is missing or lost.
    Login,
    /// The account has no credit.
    Billing,
    /// The provider will not take the request, as for a model that it does not have.
    Refused,
    /// The model never answered, and nothing says why.
    Unknown,
    /// It worked and then failed, or its prompt alone is more than the model can take.
    Session,
}

impl Failure<'_> {
    /// `in_words` is what [`classify`](super::classify) makes of the error.
    pub fn cause(&self, in_words: Option<Trouble>) -> Cause {
        match (in_words, self.status.or_else(|| status_in(self.said))) {
            _ if self.status == Some(402) || lacks_credit(self.said) => Cause::Billing,
            _ if is_filtered(self.said) => Cause::Session,
            // Only the words say when a limit resets.
            (Some(Trouble::UsageLimit(outage)), _) => Cause::Outage(outage),
            (_, Some(408 | 429 | 500..600)) => Cause::Outage(Outage::new(self.said, None)),
            (_, Some(401 | 403)) | (Some(Trouble::Login(_)), _) => Cause::Login,
            (_, Some(413)) => Cause::Session,
            (_, Some(402)) | (Some(Trouble::Billing(_)), _) => Cause::Billing,
            (Some(Trouble::Transient(outage)), _) => Cause::Outage(outage),
            (None, Some(404)) => Cause::Refused,
            _ if self.model_answered || is_too_long(self.said) => Cause::Session,
            (None, Some(400..500)) => Cause::Refused,
            _ => Cause::Unknown,
        }
    }
}

/// Only this item's text can be the cause, so the others must not wait for it.
fn is_too_long(error: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(prompt|input) is too long|context[ _]?(window|length)|token count .{0,20}exceeds")
    });
    WORDS.is_match(error)
}

/// The HTTP status that an error message names.
pub fn status_in(error: &str) -> Option<u16> {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x)
            (?i: \b(?:status(?:[\ _]?code)? | HTTP(?:/[0-9.]+)? | error | code) ) [\\"':=\ (]{1,5} ([45][0-9][0-9]) \b
            | \b ([45][0-9][0-9]) \ (?:Bad|Unauthorized|Payment|Forbidden|Not\ Found|Too\ Many|Internal|Service|Gateway)
            "#,
        )
    });
    STATUS.captures(error)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(said: &str, status: Option<u16>) -> Cause {
        let now = "2030-01-01T00:00[UTC]".parse().unwrap();
        Failure { said, status, model_answered: false }.cause(crate::limit::classify(said, &[], &now, |_| None))
    }

    #[test]
    fn a_lack_of_credit_and_a_filtered_answer_are_not_waited_out() {
        assert_eq!(cause("Credit balance is too low", Some(400)), Cause::Billing);
        assert_eq!(cause("You have reached your spending limit", Some(402)), Cause::Billing);
        let cut = "stream disconnected before completion: ";
        assert_eq!(cause(&format!("{cut}Incomplete response returned, reason: content_filter"), None), Cause::Session);
        assert!(matches!(cause(&format!("{cut}connection reset"), None), Cause::Outage(_)));
    }
}
