//! The first process of a tree, on Linux: it runs under a keeper.
//!
//! The keeper is a fork of the engine that marks itself a subreaper, so every orphan of the tree
//! becomes its child, whatever session it made and whatever environment it cleared. It holds one
//! end of a socket. Over it, it reports the command's exit; and when the other end closes, because
//! the engine is done or dead, it kills its children until it has none. A child that has not been
//! reaped keeps its pid, so the keeper cannot signal a reused one.
#![allow(unsafe_code)]

use std::io::{self, Read};
use std::mem::{size_of, zeroed};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::ptr::null_mut;
use std::time::Duration;

use autoloop_core::ports::Usage;

use super::last_step::{self, LastStep};

pub(super) struct RootProcess {
    keeper: Child,
    lifeline: UnixStream,
    /// The command's exit code, and whether the keeper had no other child left.
    exit: Option<(i32, bool)>,
}

impl RootProcess {
    pub(super) const KEEPS_ORPHANS: bool = true;

    pub(super) fn spawn(mut command: Command, last_step: Option<LastStep>) -> io::Result<Self> {
        let (lifeline, theirs) = UnixStream::pair()?;
        lifeline.set_nonblocking(true)?;
        let socket = theirs.as_raw_fd();
        // SAFETY: `fork_keeper` makes only system calls and allocates nothing.
        unsafe { command.pre_exec(move || fork_keeper(socket)) };
        // The keeper has a copy of the engine's memory, so it has to stay outside whatever confines the command.
        last_step::add(&mut command, last_step);
        Ok(Self { keeper: command.spawn()?, lifeline, exit: None })
    }

    pub(super) fn id(&self) -> u32 {
        self.keeper.id()
    }

    pub(super) fn keeper(&self) -> Option<u32> {
        Some(self.id())
    }

    pub(super) fn exit_code(&mut self) -> io::Result<Option<i32>> {
        let mut message = [0; 2];
        self.exit = match self.lifeline.read(&mut message) {
            Ok(2) => Some((message[0].into(), message[1] == 1)),
            // The keeper itself was killed. It stays unreaped, so that its pid stays taken.
            Ok(_) => Some((128 + libc::SIGKILL, false)),
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => None,
            Err(error) => return Err(error),
        };
        Ok(self.exit.map(|(code, _)| code))
    }

    pub(super) fn left_nothing(&self) -> bool {
        self.exit.is_some_and(|(_, alone)| alone)
    }

    /// Ends the tree, and tells what it took of the machine. The keeper has waited for all of it.
    pub(super) fn finish(self) -> Option<Usage> {
        self.lifeline.shutdown(std::net::Shutdown::Both).ok();
        // SAFETY: both values outlive the call. With WNOWAIT the keeper stays to be reaped when this is dropped.
        let used = unsafe {
            let (mut ended, mut used): (libc::siginfo_t, libc::rusage) = (zeroed(), zeroed());
            let flags = libc::WEXITED | libc::WNOWAIT;
            (libc::syscall(libc::SYS_waitid, libc::P_PID, self.id(), &raw mut ended, flags, &raw mut used) == 0)
                .then_some(used)?
        };
        let time = |it: libc::timeval| Duration::from_secs(it.tv_sec as u64) + Duration::from_micros(it.tv_usec as u64);
        Some(Usage::new(time(used.ru_utime) + time(used.ru_stime), used.ru_maxrss as u64 * 1024))
    }
}

/// Has the keeper kill whatever is left.
impl Drop for RootProcess {
    fn drop(&mut self) {
        self.lifeline.shutdown(std::net::Shutdown::Both).ok();
        self.keeper.wait().ok();
    }
}

/// Forks. It returns in the child, which goes on to run the command; the parent stays as the keeper.
fn fork_keeper(socket: RawFd) -> io::Result<()> {
    // SAFETY: plain system calls on values that live on this stack, in a process with one thread.
    unsafe {
        let (mut all, mut before): (libc::sigset_t, libc::sigset_t) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut before);
        libc::setsid();
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
        match libc::fork() {
            ..0 => Err(io::Error::last_os_error()),
            0 => {
                libc::setpgid(0, 0);
                libc::sigprocmask(libc::SIG_SETMASK, &before, null_mut());
                Ok(())
            }
            command => keep(socket, command),
        }
    }
}

fn keep(socket: RawFd, command: libc::pid_t) -> ! {
    const LIFELINE: RawFd = 0;
    /// Two seconds of trying; a process stuck in the kernel must not hold the engine up.
    const LAST_ROUNDS: u32 = 200;
    // SAFETY: plain system calls on values that live on this stack.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, c"loop-keeper".as_ptr(), 0, 0, 0);
        // It must hold none of the engine's files: not its lock, and not the command's pipes.
        libc::dup2(socket, LIFELINE);
        if libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0) != 0 {
            (1..4096).for_each(|fd| _ = libc::close(fd));
        }
        let mut children: libc::sigset_t = zeroed();
        libc::sigaddset(&mut children, libc::SIGCHLD);
        let deaths = libc::signalfd(-1, &children, libc::SFD_NONBLOCK);
        let mut watched = [deaths, LIFELINE].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        let (mut rounds, mut command_lives) = (0, true);
        loop {
            let (exit, alone) = reap(command);
            if let Some(code) = exit {
                command_lives = false;
                libc::send(LIFELINE, [code, alone.into()].as_ptr().cast(), 2, libc::MSG_NOSIGNAL);
            }
            if alone || rounds > LAST_ROUNDS {
                libc::_exit(0);
            }
            if watched[1].revents == 0 {
                libc::poll(watched.as_mut_ptr(), 2, 1000);
            } else {
                if command_lives {
                    libc::kill(-command, libc::SIGKILL);
                }
                kill_children();
                rounds += u32::from(libc::poll(watched.as_mut_ptr(), 1, 10) <= 0);
            }
            let mut signal: libc::signalfd_siginfo = zeroed();
            libc::read(deaths, (&raw mut signal).cast(), size_of::<libc::signalfd_siginfo>());
        }
    }
}

/// The command's exit code if it has just ended, and whether no child is left.
fn reap(command: libc::pid_t) -> (Option<u8>, bool) {
    let mut exit = None;
    loop {
        let mut raw = 0;
        // SAFETY: `raw` outlives the call.
        match unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG | libc::__WALL) } {
            ended if ended <= 0 => return (exit, ended < 0),
            ended if ended == command => {
                let status = ExitStatus::from_raw(raw);
                exit = Some(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8);
            }
            _ => {}
        }
    }
}

fn kill_children() {
    let mut list = [0u8; 4096];
    // SAFETY: the path is a C string, and `list` is as long as the call is told.
    let length = unsafe {
        let file = libc::open(c"/proc/thread-self/children".as_ptr(), libc::O_RDONLY);
        let length = libc::read(file, list.as_mut_ptr().cast(), list.len());
        libc::close(file);
        usize::try_from(length).unwrap_or(0)
    };
    // Each pid ends with a space; one that the buffer cut short waits for the next round.
    for word in list[..length].split_inclusive(|byte| *byte == b' ').filter_map(|word| word.strip_suffix(b" ")) {
        if let Some(pid) = std::str::from_utf8(word).ok().and_then(|word| word.parse().ok()).filter(|pid| *pid > 1) {
            // SAFETY: a signal to one of our own children.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
    }
}
