//! Which connections a restricted network lets through.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;

use crate::data::hosts::{Host, HostRule, Refusal, Target};

/// The addresses that are not on the public internet.
const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.168.0.0/16 198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8";
const LOCALHOST: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The hosts that a run may reach.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    rules: Vec<HostRule>,
    /// The providers and registries among them. A company may well serve those from its own network.
    usual: Vec<Target>,
}

impl Allowed {
    /// Adds a host that the user has named, with a flag or an answer.
    pub fn add(&mut self, rule: HostRule) {
        if !self.rules.contains(&rule) {
            self.rules.push(rule);
        }
    }

    /// Adds a provider or a registry, at whatever address this machine finds it.
    pub fn add_usual(&mut self, target: Target) {
        if !self.usual.contains(&target) {
            self.usual.push(target.clone());
            self.add(target.into());
        }
    }

    /// Adds the HTTPS port of the names in one of our own lists, which are parted by spaces.
    pub fn add_listed(&mut self, names: &str) {
        for name in names.split_whitespace() {
            self.add_usual(Target { host: Host::Name(name.to_owned()), port: 443 });
        }
    }

    /// Whether a target may be reached. This comes before its name is looked up, since the lookup would send it.
    pub fn admit(&self, target: &Target) -> Result<(), Refusal> {
        let is_named = self.rules.iter().any(|rule| rule.covers(target));
        if is_named { Ok(()) } else { Err(Refusal { target: target.to_string(), private_address: None }) }
    }

    /// Those of an admitted target's addresses that may be used: the public ones, and those that the user gave.
    pub fn usable(&self, target: &Target, found: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, Refusal> {
        if self.usual.contains(target) {
            return Ok(found);
        }
        let as_target = |at: &SocketAddr| Target { host: Host::Address(at.ip().to_canonical()), port: at.port() };
        let (usable, private): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|at| !is_private(at.ip()) || self.admit(&as_target(at)).is_ok());
        match private.first().filter(|_| usable.is_empty()) {
            Some(at) => Err(Refusal { target: target.to_string(), private_address: Some(as_target(at).to_string()) }),
            None => Ok(usable),
        }
    }

    /// The allowed ports of the machine's own loopback. Programs reach those with no proxy, so each has to be brought in.
    pub fn on_loopback(&self) -> Vec<SocketAddr> {
        let places = self.rules.iter().filter_map(|rule| Some((rule.host.addresses(), rule.port?)));
        let places =
            places.flat_map(|(addresses, port)| addresses.into_iter().map(move |it| SocketAddr::new(it, port)));
        places.filter(|at| at.ip().is_loopback()).collect()
    }
}

impl Host {
    /// Those that are known with no lookup.
    fn addresses(&self) -> Vec<IpAddr> {
        match self {
            Self::Address(address) => vec![*address],
            Self::Name(name) if name == "localhost" => LOCALHOST.into(),
            Self::Name(_) => Vec::new(),
        }
    }

    fn is_loopback(&self) -> bool {
        self.addresses().iter().any(IpAddr::is_loopback)
    }
}

impl HostRule {
    fn covers(&self, target: &Target) -> bool {
        let is_same_host = match (&self.host, &target.host) {
            (Host::Name(pattern), Host::Name(name)) => match pattern.split_once('*') {
                Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
                None => pattern == name,
            },
            (own, other) => own.addresses().iter().any(|address| other.addresses().contains(address)),
        };
        is_same_host && self.port.is_none_or(|port| port == target.port)
    }

    /// Whether it names the machine itself with no port, which only programs that use the proxy for that can reach.
    pub fn is_all_of_loopback(&self) -> bool {
        self.port.is_none() && self.host.is_loopback()
    }
}

fn is_private(address: IpAddr) -> bool {
    static RANGES: LazyLock<Vec<IpNet>> =
        LazyLock::new(|| PRIVATE.split_whitespace().map(|range| range.parse().expect("the list is tested")).collect());
    let address = match address.to_canonical() {
        // NAT64 and 6to4 carry an IPv4 address inside.
        IpAddr::V6(long)
            if let [0, 0x64, 0xff, 0x9b, 0, 0, 0, 0, 0, 0, 0, 0, a, b, c, d] | [0x20, 2, a, b, c, d, ..] =
                long.octets() =>
        {
            IpAddr::from([a, b, c, d])
        }
        address => address,
    };
    RANGES.iter().any(|range| range.contains(&address))
}

/// Whether a target is reached without the user's own proxy, given their `NO_PROXY`.
pub fn skips_proxy(target: &Target, no_proxy: &str) -> bool {
    let is_meant = |entry: &str| {
        let Ok(range) = entry.parse::<IpNet>() else {
            let domain = entry.trim_start_matches(['*', '.']);
            let rules = [domain.to_owned(), format!("*.{domain}")].map(|rule| rule.parse::<HostRule>());
            return entry == "*" || rules.iter().flatten().any(|rule| rule.covers(target));
        };
        target.host.addresses().iter().any(|address| range.contains(address))
    };
    target.host.is_loopback() || no_proxy.split([',', ' ']).any(is_meant)
}
