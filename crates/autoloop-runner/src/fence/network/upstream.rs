//! The user's own proxy, through which ours goes on.

use std::{env, io};

use autoloop_core::fence::{self, Target};
use base64::prelude::{BASE64_STANDARD, Engine};

#[derive(Debug)]
pub(super) struct Upstreams {
    for_http: Option<Upstream>,
    for_https: Option<Upstream>,
    no_proxy: String,
}

pub(super) struct Upstream {
    pub(super) at: Target,
    /// The header line that logs in, or nothing. No process inside ever sees it.
    pub(super) login: String,
}

impl std::fmt::Debug for Upstream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.at.fmt(f)
    }
}

impl Upstreams {
    pub(super) fn of_environment() -> io::Result<Self> {
        let find = |name| variable(name).or_else(|| variable("all_proxy")).map(Upstream::read).transpose();
        let no_proxy = variable("no_proxy").map(|(_, value)| value).unwrap_or_default();
        Ok(Self { for_http: find("http_proxy")?, for_https: find("https_proxy")?, no_proxy })
    }

    /// Some clients ask for a tunnel even for plain HTTP.
    pub(super) fn towards(&self, target: &Target, is_tunnel: bool) -> Option<&Upstream> {
        let upstream = if is_tunnel && target.port != 80 { &self.for_https } else { &self.for_http };
        upstream.as_ref().filter(|_| !fence::skips_proxy(target, &self.no_proxy))
    }
}

impl Upstream {
    fn read((name, value): (String, String)) -> io::Result<Self> {
        let rest = value.strip_prefix("http://").or(Some(&*value).filter(|value| !value.contains("://")));
        let at = rest.and_then(|rest| Target::of_url(&format!("http://{rest}")));
        let at = at.ok_or_else(|| {
            io::Error::other(format!("{name} is not an http:// proxy, the only kind that it can use"))
        })?;
        let login = rest.and_then(|rest| rest.rsplit_once('@')).map(|(login, _)| {
            let login: Vec<u8> = percent_encoding::percent_decode_str(login).collect();
            format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(login))
        });
        Ok(Self { at, login: login.unwrap_or_default() })
    }
}

/// Its name and value, in lower case or else in upper.
fn variable(name: &str) -> Option<(String, String)> {
    let set = |name: String| env::var(&name).ok().filter(|value| !value.is_empty()).map(|value| (name, value));
    set(name.to_owned()).or_else(|| set(name.to_ascii_uppercase()))
}
