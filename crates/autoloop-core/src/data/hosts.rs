//! Hosts, the rules that name them, and those that were refused.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::text;

const LONGEST_NAME: usize = 253;

/// A machine. A name is in lower case, and holds nothing that a shell or a terminal would act on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    /// Its name.
    Name(String),
    /// Its address.
    Address(IpAddr),
}

/// Where a connection is to go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The machine.
    pub host: Host,
    /// The port.
    pub port: u16,
}

/// `HOST` or `HOST:PORT`. `*.example.com` stands for every name below that one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostRule {
    pub(crate) host: Host,
    pub(crate) port: Option<u16>,
}

/// Text that is not a [`HostRule`].
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a host; write it as in example.com, *.example.com, example.com:8443 or 10.0.0.5, with no http:// or path"
)]
pub struct HostError(String);

/// A connection that a restricted network did not let through.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    /// The host and the port.
    pub(crate) target: String,
    /// Set if the name is allowed, and leads to this private address and port.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) private_address: Option<String>,
}

impl FromStr for HostRule {
    type Err = HostError;

    fn from_str(text: &str) -> Result<Self, HostError> {
        let address = |text: &str| text.parse::<IpAddr>().ok().map(|address| Host::Address(address.to_canonical()));
        let name = |text: &str| {
            let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
            let is_label =
                |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            // A resolver reads 2130706433 and 0x7f.1 as addresses.
            let last = name.rsplit('.').next().unwrap_or_default();
            let is_name = name.len() <= LONGEST_NAME && last.starts_with(|c: char| c.is_ascii_alphabetic());
            (is_name && name.strip_prefix("*.").unwrap_or(&name).split('.').all(is_label)).then_some(Host::Name(name))
        };
        let host = |text: &str| {
            let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            address(bracketed.unwrap_or(text)).or_else(|| name(text))
        };
        let with_port = || {
            let (before, port) = text.trim().rsplit_once(':')?;
            Some(Self { host: host(before)?, port: Some(port.parse().ok().filter(|port| *port > 0)?) })
        };
        let alone = host(text.trim()).map(|host| Self { host, port: None });
        alone.or_else(with_port).ok_or_else(|| HostError(text::one_line(text, 100)))
    }
}

impl Target {
    /// Reads `HOST[:PORT]`.
    pub fn of_authority(authority: &str, usual_port: u16) -> Option<Self> {
        let HostRule { host, port } = authority.parse().ok().filter(|_| !authority.contains('*'))?;
        Some(Self { host, port: port.unwrap_or(usual_port) })
    }

    /// Where an `http://` or `https://` address leads.
    pub fn of_url(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://")?;
        let (_, usual_port) =
            [("http", 80), ("https", 443)].into_iter().find(|it| scheme.eq_ignore_ascii_case(it.0))?;
        Self::of_authority(rest.split(['/', '?', '#']).next()?.rsplit('@').next()?, usual_port)
    }
}

impl Refusal {
    /// How many a list keeps.
    pub(crate) const KEPT: usize = 100;

    /// Keeps the first refusals, so that a flood of later ones cannot push them out.
    pub fn add_to(self, list: &mut Vec<Self>) {
        if !list.contains(&self) && list.len() < Self::KEPT {
            list.push(self);
        }
    }

    /// The `HOST:PORT` that would have to be allowed.
    pub fn host(&self) -> &str {
        self.private_address.as_ref().unwrap_or(&self.target)
    }

    /// The flag that would allow it.
    pub(crate) fn remedy(&self) -> String {
        format!("--allow-host {}", shell_words::quote(self.host()))
    }
}

impl From<Target> for HostRule {
    fn from(Target { host, port }: Target) -> Self {
        Self { host, port: Some(port) }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Name(name) => write!(f, "{name}:{}", self.port),
            Host::Address(address) => std::net::SocketAddr::new(*address, self.port).fmt(f),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = self.private_address.as_ref().map_or("", |_| ", which has a private address");
        write!(f, "The restricted network refused {}{why}; `{}` would allow it.", self.target, self.remedy())
    }
}
