//! The file in which Codex records a session. It alone has the usage limits, and the tokens of a turn that fails.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use autoloop_core::ports::UsageWindow;
use autoloop_core::state::Tokens;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::events::Usage;
use crate::agents::profile::Home;
use crate::host::files::open_regular;

pub(super) const HOME: Home = Home { variable: Some("CODEX_HOME"), default: "~/.codex" };
/// How many bytes at its end are read.
const END: u64 = 4 * 1024 * 1024;

/// The end of one such file.
#[derive(Default)]
pub(super) struct SessionFile(Vec<u8>);

impl SessionFile {
    pub(super) fn of(thread: &str, own_folder: &Path) -> Option<Self> {
        let home = if own_folder.exists() { own_folder.to_owned() } else { HOME.folder()? };
        let sessions = glob::Pattern::escape(home.join("sessions").to_str()?);
        let path = glob::glob(&format!("{sessions}/*/*/*/rollout-*-{thread}.jsonl")).ok()?.flatten().next()?;
        let (mut file, mut end) = (open_regular(&path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(END))).ok()?;
        file.take(END).read_to_end(&mut end).ok()?;
        Some(Self(end))
    }

    /// The last total. Codex adds one after each response.
    pub(super) fn tokens(&self) -> Option<Tokens> {
        self.last(|payload| {
            let total = payload.get("thread_token_usage").or(payload.pointer("/info/total_token_usage"))?;
            Some(Usage::deserialize(total).ok()?.tokens())
        })
    }

    pub(super) fn windows(&self) -> Vec<UsageWindow> {
        let read = |window: &Value| {
            let name = match window["window_minutes"].as_u64() {
                Some(minutes) if minutes % (24 * 60) == 0 => format!("{}-day", minutes / (24 * 60)),
                Some(minutes) => format!("{}-hour", minutes.div_ceil(60)),
                None => "plan's".to_owned(),
            };
            let resets_at = Timestamp::from_second(window["resets_at"].as_i64()?).ok()?;
            Some(UsageWindow { name, percent_used: window["used_percent"].as_f64()?, resets_at })
        };
        let windows = self.last(|payload| {
            let windows: Vec<_> =
                ["primary", "secondary"].iter().filter_map(|it| read(&payload["rate_limits"][it])).collect();
            (!windows.is_empty()).then_some(windows)
        });
        windows.unwrap_or_default()
    }

    /// Whether its own sandbox let nothing be written, whatever it was asked for.
    pub(super) fn was_read_only(&self) -> bool {
        self.last(|payload| Some(payload["sandbox_policy"]["type"].as_str()? == "read-only")) == Some(true)
    }

    fn last<T>(&self, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        self.0
            .rsplit(|byte| *byte == b'\n')
            .find_map(|line| read(&serde_json::from_slice::<Value>(line).ok()?["payload"]))
    }
}
