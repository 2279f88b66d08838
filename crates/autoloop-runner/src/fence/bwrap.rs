//! The `bwrap` program: starting it, and why it may not run.

use std::fs;
use std::path::Path;
use std::process::Command;

pub(super) const DEVICES_AND_PROCESSES: [&str; 4] = ["--dev", "/dev", "--proc", "/proc"];

pub(super) fn base() -> Command {
    let mut command = Command::new(program());
    // Root could otherwise mount what is read-only writable again.
    command.args(["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]);
    command
}

/// It is looked for here, because the process may get another PATH, whose folders it can write.
fn program() -> std::path::PathBuf {
    which::which("bwrap").unwrap_or_else(|_| "bwrap".into())
}

/// A command that shows whether bubblewrap works with these further options.
pub(super) fn probe(options: &[&Path]) -> Command {
    let mut command = base();
    command.args(["--ro-bind", "/", "/"]).args(DEVICES_AND_PROCESSES).args(options);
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
             `--security-opt seccomp=unconfined --security-opt systempaths=unconfined --security-opt apparmor=unconfined`, \
             of which the second unmasks /proc"
        }
    };
    format!("bubblewrap cannot run ({why}); {how}")
}
