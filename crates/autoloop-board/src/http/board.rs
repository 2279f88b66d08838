//! Listening, and serving until told to stop.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use autoloop_core::HaltHandle;
use autoloop_core::ports::RUN_MARKER;
use autoloop_git::{Checkout, GitError, Run};
use axum::Router;
use camino::Utf8PathBuf;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tempfile::TempPath;
use tokio::sync::Semaphore;

use super::guard::{Guard, PATIENCE};
use super::routes;
use crate::model::runs::Runs;
use crate::model::shared::{Shared, Starter};
use crate::model::tools::{lock, random_name};

const MOST_CONNECTIONS: usize = 128;
const MOST_HEADER_BYTES: usize = 64 * 1024;
/// Each may hold a run's whole state.
const MOST_THREADS: usize = 4;
/// How soon a halt is noticed.
const TICK: Duration = Duration::from_millis(200);

/// A board that has its port and its token, and is yet to serve.
pub struct Board {
    listener: TcpListener,
    port: u16,
    token: String,
    repositories: Vec<Utf8PathBuf>,
    starter: Option<Starter>,
    opener: Option<TempPath>,
}

/// Why there is no board.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// It was started by an agent or a gate.
    #[error("only a person opens the board, and this is one of a run's processes")]
    InsideRun,
    /// The port cannot be had.
    #[error("the board cannot listen on port {port} ({source}); choose another")]
    #[non_exhaustive]
    Port {
        /// The port.
        port: u16,
        /// The system's answer.
        source: io::Error,
    },
    /// There is no folder for the file that opens it.
    #[error(transparent)]
    Git(#[from] GitError),
    /// The system refused something else.
    #[error("the board cannot run: {0}")]
    System(#[from] io::Error),
}

impl Board {
    /// Listens on this port of 127.0.0.1, or with 0 on a free one, and makes a new token.
    pub fn bind(port: u16) -> Result<Self, BoardError> {
        if std::env::var_os(RUN_MARKER).is_some() {
            return Err(BoardError::InsideRun);
        }
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|source| BoardError::Port { port, source })?;
        let token = random_name().map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self {
            port: listener.local_addr()?.port(),
            listener,
            token,
            repositories: Vec::new(),
            starter: None,
            opener: None,
        })
    }

    /// Also shows this repository's runs, which [`Checkout::all`] finds only until they are cleaned.
    #[must_use]
    pub fn with_checkout(mut self, checkout: &Checkout) -> Self {
        self.repositories.push(checkout.root().to_owned());
        self
    }

    /// Calls `start` when the user carries on a run that no engine is driving. The run has been reopened by then.
    ///
    /// It has an engine take the run up, outside the board, and returns a sentence for the user either way. Without
    /// it, the board only reopens the run.
    #[must_use]
    pub fn with_starter(
        self,
        start: impl Fn(&Checkout, &Run) -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        Self { starter: Some(Box::new(start)), ..self }
    }

    /// Its address. Whoever has it can accept work and push, so never put it in a command's arguments, which other
    /// processes can see.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Writes a page that leads to the address, for a browser to be started with.
    ///
    /// Only the user can read it, the sandbox hides it, and it is deleted at the first request.
    pub fn write_opener(&mut self) -> Result<PathBuf, BoardError> {
        let (folder, address) = (Checkout::work_folder()?, self.address());
        std::fs::create_dir_all(&folder)?;
        let mut file = tempfile::Builder::new().prefix("board-").suffix(".html").tempfile_in(folder)?;
        let head =
            format!(r#"<!doctype html><meta http-equiv="refresh" content="0; url={address}"><title>autoloop</title>"#);
        writeln!(file, r#"{head}<a href="{address}">Open the board</a>"#)?;
        Ok(Path::to_owned(self.opener.insert(file.into_temp_path())))
    }

    /// Serves until `halt` is halted, and then stops any gate that the board has started.
    pub fn serve(self, halt: &HaltHandle) -> Result<(), BoardError> {
        let shared = Arc::new(Shared::new(format!("/{}", self.token), Runs::new(self.repositories), self.starter));
        let guard = Arc::new(Guard { port: self.port, token: self.token, opener: Mutex::new(self.opener) });
        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(MOST_THREADS).enable_all().build()?;
        self.listener.set_nonblocking(true)?;
        let served = runtime.block_on(accept(self.listener, routes::router(shared.clone(), guard.clone()), halt));
        lock(&guard.opener).take();
        // This waits for the actions in flight, so none starts a task after the rest are stopped.
        drop(runtime);
        shared.tasks.stop_all();
        Ok(served?)
    }
}

async fn accept(listener: TcpListener, router: Router, halt: &HaltHandle) -> io::Result<()> {
    let (listener, room) = (tokio::net::TcpListener::from_std(listener)?, Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    while halt.get().is_none() {
        let stream = match tokio::time::timeout(TICK, listener.accept()).await {
            Ok(Ok((stream, _))) => stream,
            // The process may be out of files for the moment.
            Ok(Err(_)) => {
                tokio::time::sleep(TICK).await;
                continue;
            }
            Err(_) => continue,
        };
        let Ok(place) = room.clone().try_acquire_owned() else { continue };
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(router.clone());
        tokio::spawn(async move {
            let mut server = http1::Builder::new();
            server.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(MOST_HEADER_BYTES);
            server.serve_connection(TokioIo::new(stream), service).await.ok();
            drop(place);
        });
    }
    Ok(())
}

/// It leaves the token out.
impl std::fmt::Debug for Board {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Board").field("port", &self.port).finish_non_exhaustive()
    }
}
