//! Telling a usage limit from an overload, a lost login and an ordinary failure.

mod reset;
mod structure;
mod wordings;

use std::sync::LazyLock;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use regex::Regex;
use serde_json::Value;
pub use structure::{Cause, Failure, status_in};

use crate::data::json;
use crate::data::session::Outage;
use crate::data::text::{self, pattern};

/// Only this many last lines count: earlier ones are the agent's work, not the reason it stopped.
const LAST_LINES: usize = 6;

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix)
        \b(usage|session|weekly|daily|monthly|[0-9]+[-\ ]hour|spend(ing)?)\ (limit|cap)\ (has\ been\ )?reached
        | ^\W*limit\ reached\b
        | \byou(['’]ve|\ have)?\ (hit|reached|exceeded|exhausted)\ (your|a)\ [^.]{0,40}(\.[0-9][^.]{0,20})?\b(limit|cap|quota|capacity)\b
        | \b(you['’]re|you\ are|(org|workspace)\ is)\ out\ of\ (extra\ )?(usage|credits)
        | \busage\ allocation\ has\ been\ disabled
        | (^\W*|:\ *|subscription\ )quota\ exceeded | \bfree\ usage\ exceeded | \byou\ have\ no\ quota
        | "type":\ ?"usage_limit_reached" | "rate_limit_info":\ ?\{\ ?"status":\ ?"rejected"
        "#,
    )
});

/// The CLI is handling these itself, so they are not why it stopped.
static RETRYING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)retrying (after|in) [0-9]"));

static TRANSIENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix)
        \bAPI\ Error:?\ .{0,40}(\b(429|5[0-9][0-9])\b|overloaded|rate\ limit|temporarily\ limiting|connection\ (error|dropped)|timed\ out)
        | \bexceeded\ retry\ limit,\ last\ status | \b429\ Too\ Many\ Requests | "code":\ ?"rate_limited"
        | \bmodel\ is\ at\ capacity | \bcurrently\ experiencing\ high\ demand | "type":\ ?"(overloaded|rate_limit)_error"
        | \bstream\ disconnected\ before\ completion | \bidle\ timeout\ waiting\ for\ SSE | \bwaiting\ for\ network
        | \bunexpected\ status\ 5[0-9][0-9] | \berror\ sending\ request
        | \brate\ limit\ exceeded: | \bfailed\ to\ refresh\ token:\ 5[0-9][0-9] | \blitellm\.(RateLimit|APIConnection|ServiceUnavailable)Error
        "#,
    )
});

static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
        ^\W*not\ logged\ in\b | please\ run\ /login | ^\W*failed\ to\ authenticate\b | unexpected\ status\ 401
        | ^\W*invalid\ api\ key | \bAPI\ Error:?\ 401\b | \bOAuth\ token\ (has\ expired|(has\ been\ )?revoked)
        | \bincorrect\ api\ key\ provided | \binvalid\ x-api-key | \baccess\ token\ could\ not\ be\ refreshed
        ",
    )
});

/// Why an agent could not work.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Trouble {
    /// A plan's allowance is used up.
    UsageLimit(Outage),
    /// A short throttle, an overload or the network.
    Transient(Outage),
    /// The login is missing or has expired; the text is what the CLI said.
    Login(String),
    /// The account has no credit; the text is what the CLI said.
    Billing(String),
}

/// Reads the last output of an agent that **failed**. A successful one is never limited, whatever
/// it says.
///
/// `patterns` are the user's own regular expressions for limits. `find_zone` looks up a zone name.
pub fn classify(
    output: &str,
    patterns: &[String],
    now: &ZonedDateTime,
    find_zone: impl Fn(&str) -> Option<TimeZone>,
) -> Option<Trouble> {
    let output = text::tail(output, 8000);
    let lines: Vec<_> = output.lines().rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES).collect();
    let own: Vec<_> = patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect();
    let is_limit =
        |line: &str| own.iter().any(|own| own.is_match(line)) || (LIMIT.is_match(line) && !RETRYING.is_match(line));
    if let Some(at) = lines.iter().position(|line| is_limit(line)) {
        // The time of the reset may follow on a later line.
        let rest: Vec<_> = lines[..=at].iter().rev().copied().collect();
        return Some(Trouble::UsageLimit(Outage::new(lines[at], reset::find(&rest.join(" "), now, find_zone))));
    }
    let in_words = lines.iter().find_map(|line| {
        if LOGIN.is_match(line) {
            Some(Trouble::Login(text::one_line(line, 200)))
        } else if wordings::lacks_credit(line) {
            Some(Trouble::Billing(text::one_line(line, 200)))
        } else if TRANSIENT.is_match(line) && !wordings::is_filtered(line) {
            Some(Trouble::Transient(Outage::new(line, None)))
        } else {
            None
        }
    });
    in_words.or_else(|| closing_error(&output))
}

/// An API's error, printed as JSON over any number of lines, with which the output ends.
fn closing_error(output: &str) -> Option<Trouble> {
    // A project's own tests print objects with a code too, though seldom with a status beside it.
    let is_error = |error: &Value| error["code"].is_u64() && (error["status"].is_string() || error["code"] == 429);
    let error = json::closing_object(output, |object| is_error(&object["error"]) || is_error(object))?;
    let error = error.get("error").filter(|inner| inner.is_object()).unwrap_or(&error);
    let (code, words) = (error["code"].as_u64()?, error["message"].as_str().or(error["status"].as_str()));
    let said = format!("the API answered {code}: {}", words.unwrap_or("no reason given"));
    match code {
        401 => Some(Trouble::Login(text::one_line(&said, 200))),
        429 => Some(Trouble::Transient(Outage::new(&said, None))),
        500..600 => Some(Trouble::Transient(Outage::doubtful(&said))),
        _ => None,
    }
}
