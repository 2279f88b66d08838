//! A port that is served by threads, and the copying between two connections.

use std::io::{self, ErrorKind, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::pipe::{self, SpliceFlags};

/// More have to wait, so that no process inside can use up the engine's open files.
const MOST_CONNECTIONS: usize = 200;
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
pub(super) fn relay(mut sent: impl Read + Send, client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    [client, server].into_iter().try_for_each(|side| side.set_nodelay(true))?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, move || {
            let mut server = server;
            let is_whole = io::copy(&mut sent, &mut server).is_ok();
            server.shutdown(if is_whole { Shutdown::Write } else { Shutdown::Both })
        })?;
        let copied = pass_on(server, client);
        // This also wakes the thread above, wherever it waits.
        [client, server].into_iter().for_each(|side| _ = side.shutdown(Shutdown::Both));
        copied
    })
}

/// Moves a download through a pipe inside the kernel, which spares copying it into this process and out again.
fn pass_on(from: &TcpStream, to: &TcpStream) -> io::Result<()> {
    let (outlet, inlet) = io::pipe()?;
    pipe::fcntl_setpipe_size(&inlet, BUFFER_BYTES).ok();
    while let mut left @ 1.. =
        retry_on_intr(|| pipe::splice(from, None, &inlet, None, BUFFER_BYTES, SpliceFlags::empty()))?
    {
        while left > 0 {
            left -= retry_on_intr(|| pipe::splice(&outlet, None, to, None, left, SpliceFlags::empty()))?;
        }
    }
    Ok(())
}
