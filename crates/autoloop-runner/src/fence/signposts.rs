//! With no mounts, only variables can lead a process to the folders and files that stand in for the user's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::bounds::Bounds;
use super::rules::Access;
use crate::host::paths::locate;

pub(super) fn put_up(command: &mut Command, bounds: &Bounds) -> io::Result<()> {
    for (name, value) in env::vars_os() {
        let path = PathBuf::from(value);
        if path.is_absolute()
            && command.get_envs().all(|(set, _)| set != name)
            && !path.to_string_lossy().contains(':')
            && let Some(own) = bounds.rules.stand_in(&path.canonicalize().unwrap_or(path))
        {
            command.env(name, own);
        }
    }
    if let Some(home) = bounds.own_home() {
        lead_java(command, &home);
    }
    lead_node(command, bounds)
}

/// Java takes the home folder from the account, whatever `HOME` says.
pub(super) fn lead_java(command: &mut Command, home: &Path) {
    if env::var_os("GRADLE_USER_HOME").is_none() {
        command.env("GRADLE_USER_HOME", home.join(".gradle"));
    }
    // Maven's launcher splits its options at spaces, and knows no quotes.
    if !home.to_string_lossy().contains(char::is_whitespace) && locate("~/.m2").is_some_and(|folder| folder.exists()) {
        add_option(command, "MAVEN_OPTS", &format!("-Duser.home={}", home.display()));
    }
}

fn lead_node(command: &mut Command, bounds: &Bounds) -> io::Result<()> {
    let mut copies = BTreeMap::new();
    for (path, access) in bounds.rules.iter() {
        let is_above = path.parent().is_some_and(|folder| bounds.worktree.starts_with(folder));
        let is_yarns = [".npmrc", ".yarnrc", ".yarnrc.yml"].iter().any(|name| path.ends_with(name));
        if let (Access::Text(_), Some((own, way))) = (access, bounds.rules.in_own_folder(path))
            && is_above
            && is_yarns
        {
            copies.insert(path.to_string_lossy(), own.join(way));
        }
    }
    if copies.is_empty() {
        return Ok(());
    }
    let script = bounds.scratch.join("own-settings.cjs");
    fs::write(&script, include_str!("own_settings.cjs"))?;
    fs::write(script.with_extension("cjs.json"), serde_json::to_string(&copies)?)?;
    add_option(command, "NODE_OPTIONS", &format!("--require {}", serde_json::to_string(&script)?));
    Ok(())
}

fn add_option(command: &mut Command, variable: &str, option: &str) {
    let set = command.get_envs().find(|(name, _)| *name == variable).map(|(_, value)| value.map(OsString::from));
    let mut options = set.unwrap_or_else(|| env::var_os(variable)).unwrap_or_default();
    options.push(format!(" {option}"));
    command.env(variable, options);
}
