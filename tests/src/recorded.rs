//! Puts a run that an earlier release left behind into a project, as if it had happened there.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::project::Project;

/// Restores a folder that `record.sh` made, and gives the run's folder in the git directory.
///
/// A usage limit that the run is waiting for lifts `reset_in` from now.
pub fn restore(project: &Project, recording: &Utf8Path, reset_in: SignedDuration) -> Utf8PathBuf {
    let bundle = recording.join("repository.bundle");
    project.sh(&format!(
        "git bundle unbundle '{bundle}' | grep -v refs/unreachable/ | while read id name; do git update-ref $name $id; done
        git reset -q --hard"
    ));
    let name = project.sh("git for-each-ref --format='%(refname:lstrip=3)' refs/heads/autonomous");
    let local = project.root.join(".git/autoloop").join(&name);
    let link = project.root.join(format!(".git/worktrees/autoloop-{}", digest(project, &name)));
    let now = Timestamp::now();
    let values = [
        ("@REPOSITORY@", project.root.to_string()),
        ("@HOME@", project.env["HOME"].clone()),
        ("@PATH@", project.env["PATH"].clone()),
        ("@DIGEST@", digest(project, local.as_str())),
        // The dead engine's: a process that has ended.
        ("@PID@", project.sh("echo $$")),
        ("@NOW@", now.min(now + reset_in).to_string()),
        ("@RESET@", (now + reset_in).to_string()),
    ];
    copy(&recording.join("local"), &local, &values);
    copy(&recording.join("link"), &link, &values);

    let manifest: Value = serde_json::from_slice(&fs::read(local.join("worktree.json")).unwrap()).unwrap();
    let worktree = Utf8Path::new(manifest["root"].as_str().unwrap());
    copy(&recording.join("worktree"), worktree, &[]);
    fs::write(worktree.join(".git"), format!("gitdir: {link}\n")).unwrap();
    project
        .sh(&format!("cd '{worktree}'; rm '{link}/index'; git update-index --index-info < '{recording}/link/index'"));
    local
}

/// How the first release made a folder's name unique.
fn digest(project: &Project, text: &str) -> String {
    project.sh(&format!(
        "git init -q --object-format=sha256 ../hasher; printf %s '{text}' | git -C ../hasher hash-object --stdin | cut -c1-8"
    ))
}

fn copy(from: &Utf8Path, to: &Utf8Path, values: &[(&str, String)]) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in from.read_dir_utf8().unwrap().map(Result::unwrap) {
            copy(entry.path(), &to.join(entry.file_name()), values);
        }
    } else {
        let text = fs::read_to_string(from).unwrap();
        fs::write(to, values.iter().fold(text, |text, (name, value)| text.replace(name, value))).unwrap();
    }
}
