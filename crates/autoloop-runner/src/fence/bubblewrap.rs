//! The fence on Linux: an empty file system, into which only what is allowed is mounted.

use std::io;
use std::path::Path;
use std::process::Command;

use super::bounds::{Bounds, Lifetime};
use super::bwrap::{DEVICES_AND_PROCESSES, base};
use super::own_folders::{self, Reach};
use super::rules::Access;
use super::throwaway::Throwaway;

/// Later mounts cover earlier ones.
pub(super) fn command(bounds: &Bounds, throwaway: Option<&Throwaway>) -> io::Result<Command> {
    own_folders::fill(&bounds.rules, Reach::Mounts)?;
    let mut command = base();
    command.args((bounds.lifetime == Lifetime::Engine).then_some("--die-with-parent"));
    command.args(throwaway.filter(|throwaway| throwaway.has_own_network).map(|_| "--unshare-net"));
    let shows_all = bounds.rules.access(Path::new("/")).is_shown();
    if !shows_all {
        command.args(DEVICES_AND_PROCESSES);
    }
    let git_link = bounds.git_link.clone().map(|text| (bounds.worktree.join(".git"), Access::Text(text)));
    let rules = bounds.rules.iter().chain(git_link.iter().map(|(path, access)| (path.as_path(), access)));
    for (nth, (path, access)) in rules.enumerate() {
        let stand_in = |text: &str| {
            let file = bounds.scratch.join(format!("stand-in-{nth}"));
            own_folders::put_text(&file, text).map(|()| file)
        };
        let source = if let Access::Own(own) = access { own } else { path };
        let is_granted = bounds.granted.iter().any(|granted| path.starts_with(granted));
        let lasts = !source.starts_with(&bounds.scratch);
        match (access, throwaway) {
            (Access::Write | Access::Own(_), Some(throwaway)) if lasts => {
                throwaway.mount(&mut command, source, path)?
            }
            (Access::Read, Some(throwaway)) if is_granted => throwaway.mount_read_only(&mut command, path)?,
            (Access::Write | Access::Own(_), _) => _ = command.arg("--bind-try").args([source, path]),
            (Access::Read, _) => _ = command.arg("--ro-bind-try").args([path, path]),
            (Access::Text(_), _) if bounds.rules.in_own_folder(path).is_some() => {}
            (Access::Text(text), _) => _ = command.arg("--ro-bind").arg(stand_in(text)?).arg(path),
            (Access::Hidden, _) if path.is_dir() => _ = command.arg("--tmpfs").arg(path),
            // An empty file, since some tools fail on one that they may not open.
            (Access::Hidden, _) if path.exists() => _ = command.arg("--ro-bind").arg(stand_in("")?).arg(path),
            (Access::Hidden, _) => {}
        }
        if path.parent().is_none() {
            command.args(DEVICES_AND_PROCESSES);
        }
    }
    for (link, text) in bounds.rules.lost_links().filter(|(link, _)| bounds.rules.in_own_folder(link).is_none()) {
        command.arg("--symlink").args([text, link]);
    }
    command.args(["--remount-ro", "/"]);
    command.arg("--chdir").arg(&bounds.worktree).arg("--");
    Ok(command)
}
