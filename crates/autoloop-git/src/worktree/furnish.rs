//! What a new worktree needs beyond its tree, to be like the user's checkout.

use std::fs;
use std::path::Path;

use autoloop_core::project::{self, Files};
use autoloop_core::{fence, text};
use gix::config::File as Config;
use walkdir::WalkDir;

use super::layout::Layout;
use crate::error::{Context, GitError, Result};
use crate::store::database::Database;
use crate::store::refs;
use crate::store::tree_files::TreeFiles;
use crate::system::wait::Wait;

/// Gives what could not be done, in sentences. It follows what the user has checked out, and never an agent's tree,
/// since it acts outside the fence.
pub(super) fn furnish(db: &Database, layout: &Layout, wait: &Wait) -> Result<Vec<String>> {
    let Some(head) = refs::head_id(&db.repo) else { return Ok(Vec::new()) };
    let files = TreeFiles::of_commit(&db.repo, head)?;
    link_neighbours(layout, &files);
    link_large_files(db, layout);
    let declared = files.read(".gitmodules").and_then(|text| text.parse::<Config>().ok());
    let mut failures = Vec::new();
    for section in declared.iter().flat_map(|modules| modules.sections_by_name("submodule")).flatten() {
        let value = |key| section.value(key).map(|value| value.to_string());
        let name = section.header().subsection_name().map(ToString::to_string);
        let Some(((name, path), url)) = name.zip(value("path")).zip(value("url")) else { continue };
        match fill_submodule(db, layout, &Submodule { name, path: path.clone(), url }, wait) {
            Err(error @ GitError::Failed { .. }) => {
                failures.push(format!("The submodule {} is empty: {error}.", text::one_line(&path, 200)));
            }
            filled => filled?,
        }
    }
    Ok(failures)
}

struct Submodule {
    name: String,
    path: String,
    url: String,
}

/// From the user's own clone of it if that has the commit. The user's git settings get no entry for it.
fn fill_submodule(db: &Database, layout: &Layout, module: &Submodule, wait: &Wait) -> Result<()> {
    let Submodule { name, path, .. } = module;
    let git = || {
        layout.git("fill a submodule", wait).env("GIT_DEFAULT_REF_FORMAT", "files").env("GIT_LITERAL_PATHSPECS", "1")
    };
    let staged = git().args(["ls-files", "--stage", "--", path]).run()?;
    let Some(commit) = staged.strip_prefix("160000 ").and_then(|rest| rest.split(' ').next()) else { return Ok(()) };
    let (url, own) = (address(db, module), layout.original.join(path));
    let has_commit =
        own.join(".git").exists() && git().args(["-C", own.as_str(), "cat-file", "-e", commit]).output()?.succeeded();
    let source = if has_commit { own.as_str() } else { &url };
    let mut settings = vec![format!("submodule.{name}.url={source}"), format!("submodule.{name}.active=true")];
    settings.extend(has_commit.then(|| "protocol.file.allow=always".to_owned()));
    git().settings(settings).args(["submodule", "update", "--quiet", "--checkout", "--", path]).run()?;
    if !layout.root.join(path).join(".git").exists() {
        return Ok(());
    }
    // Its own submodules may have addresses that are relative to this one.
    git().args(["-C", path, "config", "--", "remote.origin.url", &url]).run()?;
    let nested =
        git().args(["-C", path, "submodule", "update", "--quiet", "--checkout", "--init", "--recursive"]).run();
    // With this setting, each `git submodule update` writes the submodule's config, which the fence does not allow.
    let unset = "git config --unset core.worktree || :";
    git().args(["-C", path, "config", "--unset", "core.worktree"]).output()?;
    git().args(["-C", path, "submodule", "foreach", "--quiet", "--recursive", unset]).output()?;
    forget_logins(layout)?;
    nested.map(drop)
}

/// The fence shows the submodules' settings as they are, and an address may have brought the user's token along.
fn forget_logins(layout: &Layout) -> Result<()> {
    let entries =
        WalkDir::new(layout.git_dir.join("modules")).into_iter().filter_entry(|it| it.file_name() != "objects");
    for file in entries.flatten().filter(|entry| entry.file_name() == "config" && entry.file_type().is_file()) {
        let Ok(settings) = fs::read_to_string(file.path()) else { continue };
        fs::write(file.path(), &*fence::without_logins(&settings)).on("write", file.path())?;
    }
    Ok(())
}

/// One that starts with a dot is relative to the remote of the repository, or else to that repository itself.
fn address(db: &Database, Submodule { name, url, .. }: &Submodule) -> String {
    let config = db.repo.config_snapshot();
    let setting = |key: &str| config.string(key).map(|value| value.to_string());
    let relative = || {
        let mut base = setting("remote.origin.url").unwrap_or(db.root.to_string()).trim_end_matches('/').to_owned();
        let mut rest = url.trim_start_matches("./");
        while let Some(more) = rest.strip_prefix("../") {
            base.truncate(base.rfind(['/', ':']).map_or(0, |at| at + usize::from(base[at..].starts_with(':'))));
            rest = more;
        }
        format!("{base}{}{rest}", if base.ends_with(':') { "" } else { "/" })
    };
    setting(&format!("submodule.{name}.url"))
        .unwrap_or_else(|| if url.starts_with('.') { relative() } else { url.clone() })
}

/// A dependency at `../shared` is found beside the worktree too. The fence keeps it read-only.
fn link_neighbours(layout: &Layout, files: &dyn Files) {
    let paths = project::neighbours(files);
    for name in paths.iter().filter_map(|path| path.split('/').nth(1)).filter(|name| !name.starts_with('.')) {
        let target = layout.original.with_file_name(name);
        if target.exists() && target != layout.original {
            link(target.as_ref(), layout.root.with_file_name(name).as_ref());
        }
    }
}

/// The run's processes have a store of their own for Git LFS, in which they find the user's objects.
fn link_large_files(db: &Database, layout: &Layout) {
    let (from, to) = (db.common_dir.join("lfs/objects"), layout.annex().join("lfs/objects"));
    for object in WalkDir::new(&from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let place = to.as_std_path().join(object.path().strip_prefix(&from).unwrap_or(object.path()));
        place.parent().map(fs::create_dir_all);
        link(object.path(), &place);
    }
}

/// Without it the gate fails, and says what it lacks.
fn link(target: &Path, place: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, place).ok();
    #[cfg(windows)]
    if target.is_dir() { std::os::windows::fs::symlink_dir(target, place) } else { fs::hard_link(target, place) }.ok();
}
