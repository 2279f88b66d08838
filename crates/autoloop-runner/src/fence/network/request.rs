//! The head of a request to the proxy.

use std::io::{self, BufRead, Read};

use autoloop_core::fence::Target;

const LONGEST_HEAD: u64 = 64 * 1024;
/// The headers that are meant for a proxy, or that it writes itself.
const NOT_PASSED_ON: [&str; 5] = ["host", "connection", "keep-alive", "proxy-connection", "proxy-authorization"];

pub(super) struct Request {
    pub(super) target: Target,
    /// `None` asks for a tunnel.
    pub(super) plain: Option<Plain>,
}

/// A request for an `http://` address.
pub(super) struct Plain {
    method: String,
    pub(super) authority: String,
    path: String,
    /// The header lines that are passed on.
    headers: Vec<u8>,
    /// Of the body. `None` unless that is beyond doubt.
    pub(super) length: Option<u64>,
}

/// All up to the first empty line.
pub(super) fn read_head(stream: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut stream, mut head) = (stream.take(LONGEST_HEAD), Vec::new());
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if stream.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

impl Request {
    pub(super) fn parse(head: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; 200];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok()?;
        let (method, address) = (request.method?, request.path?);
        if method == "CONNECT" {
            return Some(Self { target: Target::of_authority(address, 443)?, plain: None });
        }
        let rest = address.strip_prefix("http://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let named = |name: &'static str| request.headers.iter().filter(move |it| it.name.eq_ignore_ascii_case(name));
        let length = match named("content-length").collect::<Vec<_>>()[..] {
            _ if named("transfer-encoding").next().is_some() => None,
            [] => Some(0),
            [length] => str::from_utf8(length.value).ok().and_then(|length| length.parse().ok()),
            _ => None,
        };
        let kept = request.headers.iter().filter(|it| !NOT_PASSED_ON.contains(&&*it.name.to_ascii_lowercase()));
        let plain = Plain {
            method: method.to_owned(),
            authority: authority.to_owned(),
            path: format!("/{}", path.strip_prefix('/').unwrap_or(path)),
            headers: kept.flat_map(|it| [it.name.as_bytes(), b": ", it.value, b"\r\n"].concat()).collect(),
            length,
        };
        Some(Self { target: Target::of_authority(authority, 80)?, plain: Some(plain) })
    }
}

impl Plain {
    /// The head to send on, with `origin` before its path and with further header lines. It is the last on its connection.
    pub(super) fn head(&self, origin: &str, more: &str) -> Vec<u8> {
        let Self { method, authority, path, headers, .. } = self;
        let start = format!("{method} {origin}{path} HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n{more}");
        [start.as_bytes(), headers, b"\r\n"].concat()
    }
}
