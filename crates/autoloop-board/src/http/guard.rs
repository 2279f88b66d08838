//! What every request has to pass, and what every answer says to the browser.
//!
//! The token is in the path, and never in a cookie, since a browser gives a cookie to every port of a host.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;
use tempfile::TempPath;

use crate::model::tools::lock;

/// For a request's head, and again for its body.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
const MOST_BODY_BYTES: usize = 256 * 1024;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; \
        form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    // No other site is told the address. With no referrer at all, a form would be sent without its origin.
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(super) struct Guard {
    pub(super) port: u16,
    pub(super) token: String,
    /// The file that leads a browser here, until one has come.
    pub(super) opener: Mutex<Option<TempPath>>,
}

type Refusal = (StatusCode, &'static str);

pub(super) async fn guard(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admit(request).await {
        Ok(request) => next.run(request).await,
        Err((status, why)) => (status, [(header::CONNECTION, "close")], why).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

impl Guard {
    /// Gives the request back with its whole body.
    async fn admit(&self, request: Request) -> Result<Request, Refusal> {
        self.check(&request)?;
        lock(&self.opener).take();
        let too_large =
            (StatusCode::PAYLOAD_TOO_LARGE, "That is more than the 256 kB that the board takes. Shorten it.");
        let (head, body) = request.into_parts();
        if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
            return Err(too_large);
        }
        match tokio::time::timeout(PATIENCE, to_bytes(body, MOST_BODY_BYTES)).await {
            Ok(Ok(bytes)) => Ok(Request::from_parts(head, Body::from(bytes))),
            Ok(Err(_)) => Err(too_large),
            Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive. Send it again.")),
        }
    }

    fn check(&self, request: &Request) -> Result<(), Refusal> {
        let header = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        // Another name may be a stranger's that now leads here. `localhost` may lead to an agent's server on IPv6.
        let host = header(header::HOST).unwrap_or_default();
        if host != format!("127.0.0.1:{}", self.port) {
            return Err((
                StatusCode::FORBIDDEN,
                "The board answers only at the address that it printed. A tunnel needs the same port at both ends.",
            ));
        }
        let is_own = match header(header::ORIGIN) {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => matches!(*request.method(), Method::GET | Method::HEAD),
        };
        if !is_own {
            return Err((StatusCode::FORBIDDEN, "The board takes requests only from its own pages."));
        }
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        if !constant_time_eq(token.as_bytes(), self.token.as_bytes()) {
            return Err((
                StatusCode::FORBIDDEN,
                "This address is not the board's, which gets a new one each time it starts. Open the one that `autoloop board` printed.",
            ));
        }
        Ok(())
    }
}
