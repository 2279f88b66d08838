//! The user's requests, one file each, until an engine has carried them out.

use std::fs;

use autoloop_core::ports::{Request, RequestId};

use super::RunFiles;
use crate::error::{Doing, Result, if_present};
use crate::history::durable::{self, Sync};

impl RunFiles {
    /// Leaves a request for the engine, durably. It needs no lock.
    pub fn post(&self, request: &Request) -> Result<RequestId> {
        let inbox = self.path("inbox");
        fs::create_dir_all(&inbox).on("create", &inbox)?;
        let id = format!("{:020}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        durable::replace(
            &inbox.join(format!("{id}.json")),
            &serde_json::to_vec(request).doing("store a request")?,
            Sync::Now,
        )?;
        Ok(RequestId::new(id))
    }

    /// The requests that no engine has carried out yet, oldest first.
    ///
    /// One that this release cannot read is left for the release that wrote it.
    pub fn requests(&self) -> Result<Vec<(RequestId, Request)>> {
        let inbox = self.path("inbox");
        let entries = if_present(inbox.read_dir_utf8()).on("read", &inbox)?.into_iter().flatten().flatten();
        let read = |entry: camino::Utf8DirEntry| {
            let id = RequestId::new(entry.file_name().strip_suffix(".json")?);
            Some((id, serde_json::from_slice(&fs::read(entry.path()).ok()?).ok()?))
        };
        let mut requests: Vec<(RequestId, Request)> = entries.filter_map(read).collect();
        requests.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(requests)
    }

    pub(crate) fn acknowledge(&self, id: &RequestId) -> Result<()> {
        self.remove(&format!("inbox/{}.json", id.as_str()))?;
        durable::sync_folder(&self.path("inbox"))
    }
}
