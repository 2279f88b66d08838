//! A port that is served by threads, and the copying between two connections.

use std::io::{self, BufReader, ErrorKind, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// More have to wait, so that no process inside can use up the engine's open files.
const MOST_CONNECTIONS: usize = 320;
pub(super) const BUFFER_BYTES: usize = 128 * 1024;

/// It closes when it is dropped. Connections that are open go on until one side ends them.
#[derive(Debug)]
pub(super) struct Door {
    listener: Arc<TcpListener>,
    address: SocketAddr,
}

impl Door {
    pub(super) fn open(
        listener: TcpListener,
        serve: impl Fn(&TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let door = Self { address: listener.local_addr()?, listener: Arc::new(listener) };
        let (listener, serve) = (door.listener.clone(), Arc::new(serve));
        thread::Builder::new().spawn(move || {
            // Each connection's thread holds `serve`, and the door holds the listener.
            while Arc::strong_count(&listener) > 1 {
                match (Arc::strong_count(&serve) <= MOST_CONNECTIONS).then(|| listener.accept()) {
                    Some(Ok((client, _))) => {
                        let serve = serve.clone();
                        thread::Builder::new().spawn(move || serve(&client)).ok();
                    }
                    Some(Err(error)) if error.kind() == ErrorKind::InvalidInput => return,
                    _ => thread::sleep(Duration::from_millis(20)),
                }
            }
        })?;
        Ok(door)
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        rustix::net::shutdown(&*self.listener, rustix::net::Shutdown::Both).ok();
    }
}

/// Copies what the client sends to the server, and the server's answer back, until the server has no more.
pub(super) fn relay(mut sent: impl Read + Send, mut client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    [client, server].into_iter().try_for_each(|side| side.set_nodelay(true))?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, move || {
            let mut server = server;
            let is_whole = io::copy(&mut sent, &mut server).is_ok();
            server.shutdown(if is_whole { Shutdown::Write } else { Shutdown::Both })
        })?;
        let copied = io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, server), &mut client);
        // This also wakes the thread above, wherever it waits.
        [client, server].into_iter().for_each(|side| _ = side.shutdown(Shutdown::Both));
        copied.map(drop)
    })
}
