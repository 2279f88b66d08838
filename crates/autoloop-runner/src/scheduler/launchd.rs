//! launchd agents.

use std::path::PathBuf;

use super::job::Job;
use super::quote::xml;
use super::tools::{Result, home, remove_file, tool, write_file};

pub(super) fn render(job: &Job) -> String {
    let words: Vec<_> = job.command.iter().map(|word| format!("    <string>{}</string>", xml(word))).collect();
    format!(include_str!("templates/launchd.plist"), name = job.name, path = xml(&job.path), command = words.join("\n"))
}

fn plist_file(name: &str) -> Result<PathBuf> {
    Ok(home()?.join(format!("Library/LaunchAgents/{name}.plist")))
}

/// The login session's domain, in which the keychain is unlocked.
fn domain() -> Result<String> {
    Ok(format!("gui/{}", tool("id", &["-u"])?.trim()))
}

pub(super) fn install(name: &str, plist: &str) -> Result<()> {
    let (file, domain) = (plist_file(name)?, domain()?);
    // One of this name may still be loaded; if none is, there is nothing to undo.
    tool("launchctl", &["bootout", &format!("{domain}/{name}")]).ok();
    write_file(&file, plist.as_bytes())?;
    tool("launchctl", &["bootstrap", &domain, &file.to_string_lossy()]).map(drop)
}

/// The file goes first, because `bootout` ends the job, whose own process this may be.
pub(super) fn remove(name: &str) -> Result<()> {
    remove_file(&plist_file(name)?)?;
    tool("launchctl", &["bootout", &format!("{}/{name}", domain()?)]).map(drop)
}
