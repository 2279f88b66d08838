//! systemd user units.

use std::path::PathBuf;

use super::job::Job;
use super::tools::{Result, home, remove_file, tool, write_file};

pub(super) fn has_user_manager() -> bool {
    cfg!(target_os = "linux") && tool("systemctl", &["--user", "show", "--property=Version"]).is_ok()
}

pub(super) fn lingers() -> bool {
    let user = std::env::var("USER").unwrap_or_default();
    tool("loginctl", &["show-user", "--property=Linger", &user]).is_ok_and(|answer| answer.contains("Linger=yes"))
}

pub(super) fn render(job: &Job) -> String {
    let quote = |word: &str| format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"));
    // Through `env`, because systemd refuses quotes in the path of the program itself.
    let words: Vec<_> = job.command.iter().map(|word| quote(word).replace('$', "$$")).collect();
    format!(
        include_str!("templates/systemd.service"),
        name = job.name,
        path = quote(&format!("PATH={}", job.path)),
        command = words.join(" ")
    )
}

fn unit_file(name: &str) -> Result<PathBuf> {
    let config = std::env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Ok(config.map_or_else(|| home().map(|home| home.join(".config")), Ok)?.join(format!("systemd/user/{name}.service")))
}

pub(super) fn install(name: &str, unit: &str) -> Result<()> {
    write_file(&unit_file(name)?, unit.as_bytes())?;
    tool("systemctl", &["--user", "daemon-reload"])?;
    tool("systemctl", &["--user", "enable", "--now", &format!("{name}.service")]).map(drop)
}

/// Without stopping the unit, whose own process this may be.
pub(super) fn remove(name: &str) -> Result<()> {
    let disabled = tool("systemctl", &["--user", "disable", &format!("{name}.service")]);
    remove_file(&unit_file(name)?)?;
    disabled.and_then(|_| tool("systemctl", &["--user", "daemon-reload"])).map(drop)
}
