//! What the answers of all the APIs are made of.

use serde_json::{Value, json};
use tiny_http::{Header, Response};

use super::Reply;

pub(super) type Answer = Response<std::io::Cursor<Vec<u8>>>;

pub(super) fn header(name: &str, value: impl ToString) -> Header {
    Header::from_bytes(name, value.to_string()).unwrap()
}

pub(super) fn whole(body: &Value) -> Answer {
    Response::from_data(body.to_string()).with_header(header("content-type", "application/json"))
}

pub(super) fn refusal(status: u16, error: &Value) -> Answer {
    whole(&json!({"type": "error", "error": error})).with_status_code(status)
}

/// An error as most APIs give it. `None` for a stall.
pub(super) fn failure(reply: &Reply) -> Option<Answer> {
    let (status, kind, message) = match *reply {
        Reply::Unauthorized => (401, "authentication_error", "bad key"),
        Reply::BadRequest => (400, "invalid_request_error", "no"),
        Reply::UsageLimit { .. } => (429, "rate_limit_error", "limit"),
        Reply::Error(status, message) => (status, "api_error", message),
        _ => return None,
    };
    let answer = refusal(status, &json!({"type": kind, "message": message}));
    Some(if status == 429 { answer.with_header(header("retry-after", 3600)) } else { answer })
}

/// Server-sent events, each named after its `type` if it has one.
pub(super) fn stream(events: &[Value], end: &str) -> Answer {
    let name = |event: &Value| event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    let text: String = events.iter().map(|event| format!("{}data: {event}\n\n", name(event))).collect();
    Response::from_data(text + end).with_header(header("content-type", "text/event-stream"))
}
