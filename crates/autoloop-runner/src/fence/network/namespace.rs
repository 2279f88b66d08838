//! A network namespace that no process has to keep alive: this one holds it by two open files.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use autoloop_core::text;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use rustix::thread::move_into_link_name_space;

const BACKLOG: i32 = 1024;
const ROOM_FOR_ONE_FILE: usize = rustix::cmsg_space!(ScmRights(1));

/// The user namespace that owns it, and the network namespace itself, in the order in which they are entered.
#[derive(Debug)]
pub(super) struct Namespace(Arc<[File; 2]>);

impl Namespace {
    /// bubblewrap makes it, since some distributions allow that to no other program.
    pub(super) fn create() -> io::Result<Self> {
        let mut command = Command::new("bwrap");
        command.args([
            "--ro-bind",
            "/",
            "/",
            "--unshare-user",
            "--unshare-net",
            "--",
            "/bin/sh",
            "-c",
            "echo $$; read _",
        ]);
        let mut maker = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pid = maker.stdout.take().and_then(|said| BufReader::new(said).lines().next()?.ok());
        let open = |pid: &str, kind: &str| File::open(format!("/proc/{pid}/ns/{kind}"));
        let files = pid.map(|pid| Ok(Self(Arc::new([open(&pid, "user")?, open(&pid, "net")?]))));
        let complaint = text::one_line(&String::from_utf8_lossy(&maker.wait_with_output()?.stderr), 200);
        files.unwrap_or_else(|| {
            Err(io::Error::other(format!("bubblewrap cannot make a network namespace ({complaint})")))
        })
    }

    pub(super) fn identity(&self) -> io::Result<u64> {
        Ok(self.0[1].metadata()?.ino())
    }

    /// Has the command's process move inside before it starts.
    pub(super) fn enter_before(&self, command: &mut Command) {
        let files = self.0.clone();
        let enter = move || Ok(files.iter().try_for_each(|file| move_into_link_name_space(file.as_fd(), None))?);
        // SAFETY: the closure makes two system calls and allocates nothing.
        unsafe { command.pre_exec(enter) };
    }

    /// A port inside, on which this process, which is outside, takes the connections.
    pub(super) fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = self.socket(if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 })?;
        net::bind(&socket, &address)?;
        net::listen(&socket, BACKLOG)?;
        Ok(socket.into())
    }

    /// A socket belongs to the namespace that it was made in, and a process with threads cannot go there.
    /// So a child makes it and hands it over.
    fn socket(&self, family: AddressFamily) -> io::Result<OwnedFd> {
        let (ours, theirs) = UnixDatagram::pair()?;
        let hand_over = move || {
            let socket = net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
            let (files, mut room) = ([socket.as_fd()], [MaybeUninit::uninit(); ROOM_FOR_ONE_FILE]);
            let mut attached = SendAncillaryBuffer::new(&mut room);
            attached.push(SendAncillaryMessage::ScmRights(&files));
            Ok(net::sendmsg(&theirs, &[IoSlice::new(b".")], &mut attached, SendFlags::empty()).map(drop)?)
        };
        let mut child = Command::new("/bin/sh");
        self.enter_before(child.args(["-c", ":"]));
        // SAFETY: the closure makes three system calls, and its buffers are on the stack.
        unsafe { child.pre_exec(hand_over) }.status()?;

        let mut room = [MaybeUninit::uninit(); ROOM_FOR_ONE_FILE];
        let (mut attached, flags) =
            (RecvAncillaryBuffer::new(&mut room), RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT);
        net::recvmsg(&ours, &mut [IoSliceMut::new(&mut [0])], &mut attached, flags)?;
        let socket = attached.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        socket.ok_or_else(|| io::Error::other("no socket came from the network namespace"))
    }
}
