//! Files that need a filter are stored by git, in a process that can be timed and ended.

use std::time::Duration;

use autoloop_core::text;
use gix::ObjectId;
use gix::bstr::BString;

use super::layout::Layout;
use crate::error::{GitError, Result};
use crate::store::objects::object_id;
use crate::system::git::End;
use crate::system::wait::Wait;

/// How long a filter may take over one file, with a second more for each `SLOWEST_BYTES_PER_SECOND`.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);
const SLOWEST_BYTES_PER_SECOND: u64 = 5 << 20;

/// Stores files that share a filter, of which the largest has `size`. Gives each one's id, or why it has none.
pub(super) fn store(
    layout: &Layout,
    paths: &[BString],
    size: u64,
    wait: &Wait,
) -> Result<Vec<std::result::Result<ObjectId, String>>> {
    let (action, patience) = ("store a file", PATIENCE + Duration::from_secs(size / SLOWEST_BYTES_PER_SECOND));
    let mut results = Vec::new();
    // Git stops at the first file that fails, so each round goes on after that one.
    while let Some(rest) = paths.get(results.len()..).filter(|rest| !rest.is_empty()) {
        let git = layout.git(action, wait).args(["hash-object", "-w", "--stdin-paths"]).env("GIT_FLUSH", "1");
        let output = git.input(rest.iter().flat_map(quoted_line).collect::<Vec<_>>()).timeout(patience).output()?;
        for line in output.stdout.lines() {
            results.push(Ok(object_id(line)?));
        }
        match output.end {
            End::Succeeded if results.len() == paths.len() => {}
            End::Failed if !is_the_disks_fault(&output.stderr) => {
                results.push(Err(format!("git cannot convert it ({})", text::one_line(&output.stderr, 200))));
            }
            // The others would each take as long.
            End::TimedOut => {
                results.resize(paths.len(), Err(format!("its filter did not answer within {}s", patience.as_secs())));
            }
            _ => return Err(GitError::failed(action, output.stderr)),
        }
    }
    Ok(results)
}

fn is_the_disks_fault(stderr: &str) -> bool {
    ["No space left on device", "to database"].iter().any(|words| stderr.contains(words))
}

/// In git's quoting, which lets a name hold a newline.
fn quoted_line(path: &BString) -> Vec<u8> {
    format!("\"{}\"\n", path.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>()).into_bytes()
}

/// Settings that switch off every filter that the repository knows.
pub(super) fn all_off(layout: &Layout, wait: &Wait) -> Result<Vec<String>> {
    let git =
        layout.git("read the filter settings", wait).args(["config", "--name-only", "--get-regexp", r"^filter\."]);
    let off = |key: &str| format!("{key}={}", if key.ends_with(".required") { "false" } else { "" });
    Ok(git.output()?.stdout.lines().map(off).collect())
}
