//! The user's requests, one file each, until an engine has carried them out.

use std::fs;

use autoloop_core::ports::{Request, RequestId};
use camino::Utf8PathBuf;

use super::files::RunFiles;
use crate::error::{Context, Result, if_present};
use crate::system::durable::{self, Sync};

/// What the inbox holds, oldest first.
#[derive(Default)]
pub(crate) struct Inbox {
    pub(crate) requests: Vec<(RequestId, Request)>,
    /// Files that are damaged, or that another release wrote.
    pub(crate) unreadable: Vec<Utf8PathBuf>,
}

impl RunFiles {
    /// Leaves a request for the engine, durably. It needs no lock.
    pub fn post(&self, request: &Request) -> Result<RequestId> {
        let inbox = self.path("inbox");
        fs::create_dir_all(&inbox).on("create", &inbox)?;
        let id = format!("{:020}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        durable::replace(
            &inbox.join(format!("{id}.json")),
            &serde_json::to_vec(request).context("store a request")?,
            Sync::Now,
        )?;
        Ok(RequestId::new(id))
    }

    /// The requests that no engine has carried out yet, oldest first.
    ///
    /// One that this release cannot read is left for the release that wrote it.
    pub fn requests(&self) -> Result<Vec<(RequestId, Request)>> {
        Ok(self.inbox()?.requests)
    }

    pub(crate) fn inbox(&self) -> Result<Inbox> {
        let (folder, mut inbox) = (self.path("inbox"), Inbox::default());
        for entry in if_present(folder.read_dir_utf8()).on("read", &folder)?.into_iter().flatten().flatten() {
            let Some(id) = entry.file_name().strip_suffix(".json").map(RequestId::new) else { continue };
            // One that is gone has just been carried out.
            let Some(bytes) = if_present(fs::read(entry.path())).transpose() else { continue };
            match bytes.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                Some(request) => inbox.requests.push((id, request)),
                None => inbox.unreadable.push(entry.into_path()),
            }
        }
        inbox.requests.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(inbox)
    }

    pub(crate) fn acknowledge(&self, id: &RequestId) -> Result<()> {
        self.remove(&format!("inbox/{}.json", id.as_str()))?;
        durable::sync_path(self.path("inbox"))
    }
}
