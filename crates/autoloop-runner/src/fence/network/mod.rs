//! The restricted network: a namespace with only a loopback, whose one way out is a proxy in this process.

mod door;
mod local_ports;
mod namespace;
mod proxy;
mod request;
mod upstream;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use autoloop_core::fence::{Allowed, Refusal};
use door::Door;
use namespace::Namespace;
use proxy::Proxy;
use upstream::Upstreams;

use super::bwrap;
use super::kind::Fence;
use super::probe::works;
use crate::host::variables;

/// The variables that tools take their proxy from. npm's and Yarn's would otherwise come from the user's files.
const PROXY_VARIABLES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy \
    npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY GLOBAL_AGENT_HTTP_PROXY";
const NO_PROXY_VARIABLES: [&str; 3] = ["NO_PROXY", "no_proxy", "npm_config_noproxy"];

/// A restricted network, made when it is first needed. The processes in it share its loopback.
#[derive(Clone, Debug, Default)]
pub(crate) struct Enclosure(Arc<Mutex<Option<Inside>>>);

#[derive(Debug)]
struct Inside {
    namespace: Namespace,
    proxy: Arc<Proxy>,
    way_out: Door,
    /// Each leads to the same port of the machine's own loopback.
    forwards: BTreeMap<SocketAddr, Door>,
}

impl Enclosure {
    /// Why this machine cannot restrict the network, found once by trying.
    pub(crate) fn obstacle() -> Option<String> {
        static FOUND: OnceLock<Option<String>> = OnceLock::new();
        let try_it = || {
            if let Fence::Landlock(remedy) | Fence::Missing(remedy) = Fence::probe() {
                return Err(format!("it needs bubblewrap: {remedy}"));
            }
            let mut command = bwrap::probe(&[]);
            Self::default().admit(&mut command, |_| {}).map_err(|error| error.to_string())?;
            works(command)
        };
        FOUND.get_or_init(|| try_it().err()).clone()
    }

    /// Has the command start inside, once `allow` has added the hosts that it needs.
    pub(crate) fn admit(&self, command: &mut Command, allow: impl FnOnce(&mut Allowed)) -> io::Result<()> {
        self.with(|inside| {
            for address in inside.proxy.allow(allow) {
                inside.forward(address)?;
            }
            let proxy = format!("http://{}", inside.way_out.address());
            command.envs(PROXY_VARIABLES.split_whitespace().map(|name| (name, &proxy)));
            // The user's own, such as PIP_PROXY, cannot be reached from inside.
            let inherited = variables().into_keys().filter(|name| name.to_ascii_uppercase().ends_with("_PROXY"));
            command.envs(
                inherited.filter(|name| !name.to_ascii_uppercase().ends_with("NO_PROXY")).map(|name| (name, &proxy)),
            );
            command.envs(NO_PROXY_VARIABLES.map(|name| (name, "localhost,127.0.0.1,::1")));
            command.env("NODE_USE_ENV_PROXY", "1").env("ELECTRON_GET_USE_PROXY", "1");
            point_java_at(command, inside.way_out.address());
            inside.namespace.enter_before(command);
            Ok(())
        })
    }

    /// What tells it from the network of any other engine.
    pub(crate) fn identity(&self) -> io::Result<u64> {
        self.with(|inside| inside.namespace.identity())
    }

    /// Those that have not been asked for yet.
    pub(crate) fn refusals(&self) -> Vec<Refusal> {
        let inside = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        inside.as_ref().map(|inside| inside.proxy.new_refusals()).unwrap_or_default()
    }

    /// Marks the present, for [`Enclosure::refused_since`].
    pub(crate) fn moment(&self) -> usize {
        let inside = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        inside.as_ref().map_or(0, |inside| inside.proxy.moment())
    }

    /// What has been refused since then, whether or not it was before.
    pub(crate) fn refused_since(&self, moment: usize) -> Vec<Refusal> {
        let inside = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        inside.as_ref().map(|inside| inside.proxy.refused_since(moment)).unwrap_or_default()
    }

    /// Has each port on which this machine has a server count as refused when a process inside tries it.
    ///
    /// No server inside can then use those ports, so this is for a network that serves one try.
    pub(crate) fn watch_local_ports(&self) -> io::Result<()> {
        self.with(|inside| {
            for port in local_ports::listening() {
                let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
                let Ok(listener) = inside.namespace.listen(address) else { continue };
                let proxy = inside.proxy.clone();
                let note = move |_: &_| {
                    proxy.refuse_local(port);
                    Ok(())
                };
                inside.forwards.insert(address, Door::open(listener, note)?);
            }
            Ok(())
        })
    }

    fn with<T>(&self, action: impl FnOnce(&mut Inside) -> io::Result<T>) -> io::Result<T> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let inside = slot.take().map_or_else(Inside::build, Ok)?;
        action(slot.insert(inside))
    }
}

/// Java heeds no proxy variable, and Maven heeds Java's settings only when it is told to.
fn point_java_at(command: &mut Command, proxy: SocketAddr) {
    const NAME: &str = "JAVA_TOOL_OPTIONS";
    let is_dropped = command.get_envs().any(|(name, value)| name == NAME && value.is_none());
    let mut options = if is_dropped { String::new() } else { std::env::var(NAME).unwrap_or_default() };
    for scheme in ["http", "https"] {
        options += &format!(" -D{scheme}.proxyHost={} -D{scheme}.proxyPort={}", proxy.ip(), proxy.port());
    }
    options += " -Dhttp.nonProxyHosts=localhost|127.0.0.1|[::1] -Daether.connector.http.useSystemProperties=true";
    command.env(NAME, options.trim_start());
}

impl Inside {
    fn build() -> io::Result<Self> {
        let (proxy, namespace) = (Arc::new(Proxy::new(Upstreams::of_environment()?)), Namespace::create()?);
        let (listener, serving) = (namespace.listen((Ipv4Addr::LOCALHOST, 0).into())?, proxy.clone());
        let way_out = Door::open(listener, move |client| serving.serve(client))?;
        Ok(Self { namespace, proxy, way_out, forwards: BTreeMap::new() })
    }

    fn forward(&mut self, address: SocketAddr) -> io::Result<()> {
        if self.forwards.contains_key(&address) {
            return Ok(());
        }
        let listener = match self.namespace.listen(address) {
            // A machine may have no IPv6, and `localhost` stands for both kinds.
            Err(_) if address.is_ipv6() => return Ok(()),
            listener => listener.map_err(|error| io::Error::other(format!("{address} cannot be let in ({error})")))?,
        };
        // A client tries the other kind of `localhost` only if the first refuses it, and this one cannot refuse.
        let proxy = self.proxy.clone();
        self.forwards.insert(address, Door::open(listener, move |client| proxy.forward(client, address))?);
        Ok(())
    }
}
