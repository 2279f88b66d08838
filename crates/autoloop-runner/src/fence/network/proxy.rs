//! An HTTP proxy that connects only to what is allowed. It never looks inside a tunnel.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use autoloop_core::fence::{Allowed, Host, Refusal, Target};

use super::door::{BUFFER_BYTES, relay};
use super::request::{Request, read_head};
use super::upstream::{Upstream, Upstreams};

const PATIENCE: Duration = Duration::from_secs(20);
const LATEST_KEPT: usize = 1000;

#[derive(Debug)]
pub(super) struct Proxy {
    upstreams: Upstreams,
    book: Mutex<Book>,
}

#[derive(Debug, Default)]
struct Book {
    allowed: Allowed,
    refusals: Vec<Refusal>,
    /// How many of them the engine knows of.
    told: usize,
    /// The latest refusals, with repeats, and how many there have been in all.
    latest: VecDeque<Refusal>,
    count: usize,
}

impl Book {
    fn note(&mut self, refusal: &Refusal) {
        refusal.clone().add_to(&mut self.refusals);
        self.count += 1;
        self.latest.push_front(refusal.clone());
        self.latest.truncate(LATEST_KEPT);
    }
}

/// What a client is told in place of an answer.
#[derive(Debug, thiserror::Error)]
enum Denial {
    #[error("This is autoloop's proxy. It takes CONNECT, and requests for http:// addresses.")]
    Malformed,
    #[error("{0}")]
    Refused(Refusal),
    #[error("A plain HTTP request through the user's proxy has to state its length.")]
    LengthUnknown,
    #[error("autoloop's proxy could not connect: {0}")]
    Unreachable(#[from] io::Error),
}

impl Proxy {
    pub(super) fn new(upstreams: Upstreams) -> Self {
        Self { upstreams, book: Mutex::default() }
    }

    /// Has `add` allow more, and gives all the allowed ports of the machine's own loopback.
    pub(super) fn allow(&self, add: impl FnOnce(&mut Allowed)) -> Vec<SocketAddr> {
        let allowed = &mut self.book().allowed;
        add(allowed);
        allowed.on_loopback()
    }

    pub(super) fn new_refusals(&self) -> Vec<Refusal> {
        let Book { refusals, told, .. } = &mut *self.book();
        refusals[std::mem::replace(told, refusals.len())..].to_vec()
    }

    pub(super) fn moment(&self) -> usize {
        self.book().count
    }

    pub(super) fn refused_since(&self, moment: usize) -> Vec<Refusal> {
        let (book, mut refusals) = (self.book(), Vec::new());
        book.latest.iter().take(book.count - moment).rev().for_each(|refusal| refusal.clone().add_to(&mut refusals));
        refusals
    }

    /// Notes that a process has tried a port of the machine's own loopback.
    pub(super) fn refuse_local(&self, port: u16) {
        self.decide(|allowed| allowed.admit(&Target { host: Host::Name("localhost".to_owned()), port })).ok();
    }

    /// Joins a client to that port of the machine's loopback, at `address` or at another that is allowed.
    pub(super) fn forward(&self, client: &TcpStream, address: SocketAddr) -> io::Result<()> {
        let others = self.allow(|_| {}).into_iter().filter(|other| other.port() == address.port());
        let server = connect([address].into_iter().chain(others))?;
        relay(BufReader::with_capacity(BUFFER_BYTES, client), client, &server)
    }

    pub(super) fn serve(&self, mut client: &TcpStream) -> io::Result<()> {
        let mut sent = BufReader::with_capacity(BUFFER_BYTES, client);
        client.set_read_timeout(Some(PATIENCE))?;
        let request = read_head(&mut sent).ok().and_then(|head| Request::parse(&head));
        client.set_read_timeout(None)?;
        match request.ok_or(Denial::Malformed).and_then(|request| self.open(&request, client)) {
            Ok((server, None)) => relay(sent, client, &server),
            Ok((mut server, Some(length))) => {
                io::copy(&mut sent.by_ref().take(length), &mut server)?;
                relay(Ignored(sent), client, &server)
            }
            Err(denial) => {
                let (status, words) = (denial.status(), format!("{denial}\n"));
                write!(
                    client,
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{words}",
                    words.len()
                )
            }
        }
    }

    /// Connects and sends the head on. The number says how much more the client may send: the user's proxy would
    /// take a second request on the same connection to any host.
    fn open(&self, request: &Request, mut client: &TcpStream) -> Result<(TcpStream, Option<u64>), Denial> {
        let Request { target, plain } = request;
        self.decide(|allowed| allowed.admit(target))?;
        let upstream = self.upstreams.towards(target, plain.is_none());
        let mut server = match upstream {
            Some(upstream) => connect(look_up(&upstream.at)?)?,
            None => {
                let found = look_up(target)?;
                connect(self.decide(|allowed| allowed.usable(target, found))?)?
            }
        };
        match (plain, upstream) {
            (None, None) => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
            (None, Some(Upstream { login, .. })) => {
                let head = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n");
                server.write_all(head.as_bytes())?;
                client.write_all(&tunnel_answer(&server)?)?;
            }
            (Some(plain), None) => server.write_all(&plain.head("", ""))?,
            (Some(plain), Some(Upstream { login, .. })) => {
                let length = plain.length.ok_or(Denial::LengthUnknown)?;
                server.write_all(&plain.head(&format!("http://{}", plain.authority), login))?;
                return Ok((server, Some(length)));
            }
        }
        Ok((server, None))
    }

    fn decide<T>(&self, rule: impl FnOnce(&Allowed) -> Result<T, Refusal>) -> Result<T, Denial> {
        let mut book = self.book();
        rule(&book.allowed).map_err(|refusal| {
            book.note(&refusal);
            Denial::Refused(refusal)
        })
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Denial {
    fn status(&self) -> &'static str {
        match self {
            Self::Malformed => "400 Bad Request",
            Self::Refused(_) => "403 Refused by autoloop's restricted network",
            Self::LengthUnknown => "411 Length Required",
            Self::Unreachable(_) => "502 Bad Gateway",
        }
    }
}

/// Reads to the end, and gives none of it.
struct Ignored<R>(R);

impl<R: Read> Read for Ignored<R> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        io::copy(&mut self.0, &mut io::sink()).map(|_| 0)
    }
}

/// The user's proxy's yes to a tunnel. After a no, the connection would still be open to further requests.
fn tunnel_answer(server: &TcpStream) -> io::Result<Vec<u8>> {
    server.set_read_timeout(Some(PATIENCE))?;
    // A byte at a time, since what follows belongs to the tunnel.
    let answer = read_head(&mut BufReader::with_capacity(1, server))?;
    server.set_read_timeout(None)?;
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut response = httparse::Response::new(&mut headers);
    match response.parse(&answer).map_err(io::Error::other).map(|_| response.code)? {
        Some(200..300) => Ok(answer),
        code => Err(io::Error::other(format!("your own proxy answered {}", code.unwrap_or_default()))),
    }
}

fn look_up(target: &Target) -> io::Result<Vec<SocketAddr>> {
    match &target.host {
        Host::Name(name) => Ok((name.as_str(), target.port).to_socket_addrs()?.collect()),
        Host::Address(address) => Ok(vec![SocketAddr::new(*address, target.port)]),
    }
}

/// The first of the addresses that answers.
fn connect(addresses: impl IntoIterator<Item = SocketAddr>) -> io::Result<TcpStream> {
    let none = Err(io::ErrorKind::AddrNotAvailable.into());
    addresses.into_iter().fold(none, |earlier, at| earlier.or_else(|_| TcpStream::connect_timeout(&at, PATIENCE)))
}
