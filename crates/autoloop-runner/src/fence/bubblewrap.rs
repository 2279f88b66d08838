//! The fence on Linux: a read-only view of the machine, with a few places bound back writable.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use super::bounds::{Bounds, Lifetime};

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
            "allow user namespaces: `sudo sysctl user.max_user_namespaces=10000`, or in Docker `--security-opt seccomp=unconfined`"
        }
    };
    format!("bubblewrap cannot run ({why}); {how}")
}

/// Later mounts cover earlier ones.
pub(super) fn command(bounds: &Bounds) -> io::Result<Command> {
    let mut command = base();
    command.args((bounds.lifetime == Lifetime::Engine).then_some("--die-with-parent"));
    let mut mount = |how: &str, from: &Path, to: &Path| _ = command.arg(how).arg(from).arg(to);
    // Tools write to /tmp by that name, and the real one holds other programs' sockets.
    let private = bounds.scratch.join("tmp");
    fs::create_dir_all(&private)?;
    mount("--bind", &private, Path::new("/tmp"));
    for path in named_in_tmp(&bounds.mentions) {
        mount("--ro-bind-try", Path::new(path), Path::new(path));
    }
    bounds.writable.iter().for_each(|path| mount("--bind", path, path));
    bounds.frozen.iter().for_each(|path| mount("--ro-bind", path, path));
    for (nth, (path, text)) in bounds.filtered.iter().enumerate() {
        let copy = bounds.scratch.join(format!("filtered-{nth}"));
        fs::write(&copy, text)?;
        mount("--ro-bind", &copy, path);
    }
    let (folders, files): (Vec<_>, Vec<_>) = bounds.hidden.iter().partition(|path| path.is_dir());
    // An empty file, since some tools fail on one that they may not open.
    let empty = bounds.scratch.join("empty");
    if !files.is_empty() {
        fs::write(&empty, "")?;
    }
    files.into_iter().for_each(|path| mount("--ro-bind", &empty, path));
    command.args(folders.iter().flat_map(|path| [Path::new("--tmpfs"), path]));
    for path in bounds.shown.iter().filter(|path| !bounds.writable.iter().any(|open| path.starts_with(open))) {
        command.arg("--ro-bind").args([path, path]);
    }
    command.arg("--chdir").arg(&bounds.worktree).arg("--");
    Ok(command)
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
