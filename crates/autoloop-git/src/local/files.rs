//! A run's folder: its lock, its grants and its signs of life.

use std::fs::{self, File, TryLockError};
use std::time::{Duration, Instant, SystemTime};

use autoloop_core::Grants;
use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;

use crate::error::{Context, Result, if_present};
use crate::store::objects::{digest, object_id};
use crate::system::durable::{self, Sync};
use crate::system::remove::remove;

pub(super) const JOURNAL: &str = "journal";
const GRANTS: &str = "grants.json";

/// `status` holds the lock for an instant to test it.
const LOCK_PATIENCE: Duration = Duration::from_millis(250);

/// The lock, inbox, grants, heartbeat and transcripts of one run.
#[derive(Clone, Debug)]
pub struct RunFiles {
    directory: Utf8PathBuf,
}

impl RunFiles {
    pub(crate) fn new(common_dir: &Utf8Path, branch: &str) -> Self {
        let is_plain = |name: &&str| name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let name = branch.strip_prefix("autonomous/").filter(is_plain).map_or_else(
            || {
                format!(
                    "{}_{}",
                    branch.chars().filter(char::is_ascii_alphanumeric).take(40).collect::<String>(),
                    digest(branch)
                )
            },
            str::to_owned,
        );
        Self { directory: common_dir.join("autoloop").join(name) }
    }

    /// A folder that holds some of a run's files, and is no run's.
    pub(crate) fn at(directory: Utf8PathBuf) -> Self {
        Self { directory }
    }

    pub(crate) fn all(common_dir: &Utf8Path) -> impl Iterator<Item = Self> {
        let entries = common_dir.join("autoloop").read_dir_utf8().into_iter().flatten().flatten();
        entries.filter(|entry| !entry.file_name().starts_with('.')).map(|entry| Self { directory: entry.into_path() })
    }

    /// The folder of these files.
    pub fn directory(&self) -> &Utf8Path {
        &self.directory
    }

    /// The value of [`RUN_MARKER`](autoloop_core::ports::RUN_MARKER) for the run's processes.
    pub(crate) fn marker(&self) -> &str {
        self.directory.as_str()
    }

    /// The folder for agents' and commands' output.
    pub fn transcripts(&self) -> Utf8PathBuf {
        self.directory.join("transcripts")
    }

    /// The folder for the pictures of its changes.
    pub fn pictures(&self) -> Utf8PathBuf {
        self.directory.join("pictures")
    }

    /// A name for the run that is safe in paths, refs and job names, and unique on this machine.
    pub fn unique_name(&self) -> String {
        format!("{}-{}", self.name(), digest(self.directory.as_str()))
    }

    pub(crate) fn name(&self) -> &str {
        self.directory.file_name().unwrap_or_default()
    }

    pub(crate) fn ref_prefix(&self) -> String {
        format!("refs/autoloop/{}/", self.name())
    }

    /// Where the remote's branch is fetched to.
    pub(crate) fn remote_ref(&self) -> String {
        format!("refs/autoloop-remote/{}", self.name())
    }

    pub(crate) fn path(&self, name: &str) -> Utf8PathBuf {
        self.directory.join(name)
    }

    pub(crate) fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.directory).on("create", &self.directory)
    }

    /// An OS lock, which death frees. `None` if another engine has it.
    pub(crate) fn lock(&self) -> Result<Option<File>> {
        self.create()?;
        let path = self.path("lock");
        let file = File::options().create(true).truncate(false).read(true).write(true).open(&path).on("open", &path)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_PATIENCE => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => return Err(error).on("lock", &path),
            }
        }
    }

    /// Whether an engine is driving the run now.
    pub fn is_locked(&self) -> bool {
        File::open(self.path("lock")).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// When an engine last showed a sign of life.
    pub fn heartbeat(&self) -> Option<SystemTime> {
        fs::metadata(self.path("heartbeat")).and_then(|file| file.modified()).ok()
    }

    /// The end of what the latest gate has printed so far, as plain text. Secrets are not redacted.
    pub fn gate_output(&self) -> Option<String> {
        use std::io::{Read, Seek, SeekFrom};
        let logs =
            self.transcripts().read_dir_utf8().ok()?.flatten().filter(|entry| entry.file_name().ends_with("-gate.log"));
        let mut file =
            File::open(logs.max_by_key(|entry| entry.metadata().and_then(|file| file.modified()).ok())?.path()).ok()?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(8192)))
            .and_then(|_| file.read_to_end(&mut bytes))
            .ok()?;
        Some(autoloop_core::text::plain(&String::from_utf8_lossy(&bytes)))
    }

    pub(crate) fn remove_all(&self) -> Result<()> {
        remove(&self.directory)?;
        self.directory.parent().map(fs::remove_dir);
        Ok(())
    }

    pub(crate) fn last_used(&self) -> Option<SystemTime> {
        fs::metadata(self.path(JOURNAL)).and_then(|file| file.modified()).ok()
    }

    /// Notes that the engine is leaving between two iterations on purpose, and has not died.
    pub fn park(&self) -> Result<()> {
        fs::write(self.path("parked"), "").on("write in", &self.directory)
    }

    pub(crate) fn is_parked(&self) -> bool {
        self.path("parked").exists()
    }

    /// What the user has allowed this run here. `None` if it has never run on this machine.
    pub fn grants(&self) -> Option<Grants> {
        serde_json::from_slice(&fs::read(self.path(GRANTS)).ok()?).ok()
    }

    /// Keeps a copy of the grants if they cannot be read, and says where.
    pub(crate) fn keep_damaged_grants(&self) -> Result<Option<Utf8PathBuf>> {
        let bytes = fs::read(self.path(GRANTS)).ok().filter(|_| self.grants().is_none());
        bytes.map(|bytes| self.keep_damaged(GRANTS, &bytes)).transpose()
    }

    /// Stores what a damaged file held under a name of its own.
    pub(super) fn keep_damaged(&self, name: &str, bytes: &[u8]) -> Result<Utf8PathBuf> {
        let mut places = (1..).map(|number| self.path(&format!("{name}.damaged-{number}")));
        let place = places.find(|place| place.symlink_metadata().is_err()).unwrap_or_default();
        durable::replace(&place, bytes, Sync::Now).map(|()| place)
    }

    /// Records what the user allows. An engine reads it when it takes the lock.
    pub(crate) fn set_grants(&self, grants: &Grants) -> Result<()> {
        if self.grants().as_ref() == Some(grants) {
            return Ok(());
        }
        self.create()?;
        durable::replace(&self.path(GRANTS), &serde_json::to_vec(grants).context("store the grants")?, Sync::Now)
    }

    /// The last commit that the remote is known to have.
    pub(crate) fn pushed(&self) -> Option<ObjectId> {
        object_id(&fs::read_to_string(self.path("pushed")).ok()?).ok()
    }

    pub(crate) fn set_pushed(&self, id: ObjectId) -> Result<()> {
        durable::replace(&self.path("pushed"), id.to_string().as_bytes(), Sync::Whenever)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<bool> {
        let path = self.path(name);
        Ok(if_present(fs::remove_file(&path)).on("remove", &path)?.is_some())
    }
}
