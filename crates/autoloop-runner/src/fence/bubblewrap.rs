//! The fence on Linux: a read-only view of the machine, with a few places bound back writable.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::bounds::{Bounds, Lifetime};
use super::rules::Access;

/// bubblewrap takes a limited number of arguments.
const MOST_TMP_ENTRIES: usize = 1000;

fn base() -> Command {
    let mut command = Command::new("bwrap");
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc"]);
    // Root could otherwise mount the read-only view writable again.
    command.args(["--cap-drop", "ALL"]);
    command
}

pub(super) fn probe() -> Command {
    let mut command = base();
    command.args(["--", "/bin/sh", "-c", ":"]);
    command
}

pub(super) fn remedy(why: &str) -> String {
    if which::which("bwrap").is_err() {
        return "install bubblewrap, as with `sudo apt install bubblewrap`".to_owned();
    }
    let is_restricted =
        fs::read_to_string("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").is_ok_and(|on| on.trim() == "1");
    let how = match is_restricted {
        true => {
            "give it an AppArmor profile with `userns`, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
        }
        false => {
            "allow user namespaces: `sudo sysctl user.max_user_namespaces=10000`, or in Docker \
             `--security-opt seccomp=unconfined --security-opt systempaths=unconfined`, of which the second unmasks /proc"
        }
    };
    format!("bubblewrap cannot run ({why}); {how}")
}

/// Later mounts cover earlier ones.
pub(super) fn command(bounds: &Bounds) -> io::Result<Command> {
    let mut command = base();
    command.args((bounds.lifetime == Lifetime::Engine).then_some("--die-with-parent"));
    let mut mount = |words: &[&Path]| _ = command.args(words);
    // Tools write to /tmp by that name, and the real one holds other programs' sockets.
    let private = bounds.scratch.join("tmp");
    fs::create_dir_all(&private)?;
    mount(&[Path::new("--bind"), &private, Path::new("/tmp")]);
    for path in named_in_tmp(&bounds.mentions) {
        mount(&["--ro-bind-try", path, path].map(Path::new));
    }
    for (nth, (path, access)) in bounds.rules.iter().enumerate() {
        let stand_in = |text: &str| {
            let file = bounds.scratch.join(format!("stand-in-{nth}"));
            fs::write(&file, text).map(|()| file)
        };
        match access {
            Access::Write => mount(&[Path::new("--bind"), path, path]),
            Access::Read | Access::Settings => {
                readable_parts(path).iter().for_each(|part| mount(&[Path::new("--ro-bind-try"), part, part]));
            }
            Access::Filtered(text) => mount(&[Path::new("--ro-bind"), &stand_in(text)?, path]),
            Access::Hidden if path.is_dir() => mount(&[Path::new("--tmpfs"), path]),
            // An empty file, since some tools fail on one that they may not open.
            Access::Hidden => mount(&[Path::new("--ro-bind"), &stand_in("")?, path]),
        }
    }
    command.arg("--chdir").arg(&bounds.worktree).arg("--");
    Ok(command)
}

/// What to bind so that `path` can be read, without covering the fence's own /dev, /proc and /tmp.
fn readable_parts(path: &Path) -> Vec<PathBuf> {
    match path.to_str() {
        Some("/" | "/dev" | "/proc") => Vec::new(),
        Some("/tmp") => {
            // Binding a link would show what it points to.
            let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            entries.filter(|entry| !entry.is_symlink()).take(MOST_TMP_ENTRIES).collect()
        }
        _ => vec![path.to_owned()],
    }
}

/// The entries of the real /tmp that the process has been told of, and so may read.
fn named_in_tmp(mentions: &str) -> BTreeSet<&str> {
    let ends = |c: char| "/\n:;'\"|&)".contains(c);
    let entries = mentions.match_indices("/tmp/").flat_map(|(at, start)| {
        let rest = &mentions[at + start.len()..];
        let name = &rest[..rest.find(ends).unwrap_or(rest.len())];
        // A space may end the path, or be part of it.
        [name, name.split(' ').next().unwrap_or(name)].map(|name| &mentions[at..at + start.len() + name.len()])
    });
    entries.filter(|path| !["/tmp/", "/tmp/.", "/tmp/.."].contains(path) && Path::new(path).exists()).collect()
}
