//! Finding out which lines a gate runs, with no change to the project.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{fs, io};

use autoloop_core::counts::Coverage;
use autoloop_core::ports::CommandJob;
use autoloop_core::text;
use serde_json::json;
use walkdir::WalkDir;

use super::asking;
use crate::host::files::open_regular;

const FOLDER: &str = "traces";
const SCRIPTS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
/// What the project's own tools call their reports.
const OWN_REPORTS: [&str; 3] = ["lcov", "coverage.xml", "cobertura"];
const DEEPEST_REPORT: usize = 5;
const LARGEST_REPORT: u64 = 64 * 1024 * 1024;

/// One command that is traced.
pub(super) struct Tracing<'a> {
    job: &'a CommandJob,
    worktree: PathBuf,
    folder: PathBuf,
    /// Empty for all.
    wanted: &'a [String],
    began: SystemTime,
}

impl<'a> Tracing<'a> {
    /// Has the runtimes of the job's files write down what they run. `None` if the job does not ask for that.
    pub(super) fn ask(
        command: &mut Command,
        job: &'a CommandJob,
        worktree: &Path,
        scratch: &Path,
    ) -> io::Result<Option<Self>> {
        let Some(wanted) = &job.traced else { return Ok(None) };
        let folder = scratch.join(FOLDER);
        fs::create_dir_all(folder.join("python"))?;
        // A file's time may lag behind the clock.
        let began = folder.metadata()?.modified()?;
        let has = |ends: &[&str]| {
            wanted.is_empty() || wanted.iter().any(|it| ends.contains(&it.rsplit('.').next().unwrap_or(it)))
        };
        let described = json!({"root": worktree, "files": wanted, "folder": folder}).to_string();
        if has(&["py"]) {
            fs::write(folder.join("python/sitecustomize.py"), include_str!("trace.py"))?;
            fs::write(folder.join("python/wanted.json"), &described)?;
            let others = std::env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
            let paths = [folder.join("python")].into_iter().chain(others.iter().flat_map(std::env::split_paths));
            command.env("PYTHONPATH", std::env::join_paths(paths).map_err(io::Error::other)?);
        }
        if has(&SCRIPTS) {
            command.env("NODE_V8_COVERAGE", folder.join("node")).env("AUTOLOOP_TRACE", &described);
        }
        if has(&["go"]) {
            asking::extend(
                command,
                "GOFLAGS",
                &format!("-coverpkg=./... '-coverprofile={}'", folder.join("go.out").display()),
            );
        }
        Ok(Some(Self { job, worktree: worktree.to_owned(), folder, wanted, began }))
    }

    /// `written` is where the command's writes to the worktree are.
    pub(super) fn collect(&self, written: &Path) -> Coverage {
        let (mut coverage, mut located) = (Coverage::default(), BTreeMap::new());
        let ours =
            WalkDir::new(&self.folder).into_iter().flatten().map(|entry| (entry.into_path(), Path::new("").to_owned()));
        for (report, near) in ours.chain(self.own_reports(written)) {
            let Some(text) = read_report(&report) else { continue };
            let mut locate = |name: &str| -> Option<String> {
                located.entry((near.clone(), name.to_owned())).or_insert_with(|| self.locate(name, &near)).clone()
            };
            match text.trim_start() {
                text if text.starts_with("mode: ") => coverage.read_go(text, &mut locate),
                text if text.starts_with('<') => coverage.read_cobertura(text, &mut locate),
                text if text.starts_with('{') => {
                    coverage.read_v8(text, &mut locate, &|path| read_report(&self.worktree.join(path)))
                }
                text => coverage.read_lcov(text, &mut locate),
            }
        }
        coverage
    }

    /// The reports that the gate has written by itself, each with its folder in the project.
    fn own_reports(&self, written: &Path) -> Vec<(PathBuf, PathBuf)> {
        let is_searched =
            |entry: &walkdir::DirEntry| !["node_modules", ".git", ".venv"].iter().any(|it| entry.file_name() == *it);
        let entries = WalkDir::new(written).max_depth(DEEPEST_REPORT).into_iter().filter_entry(is_searched).flatten();
        let reports = entries.filter(|entry| {
            let is_named = OWN_REPORTS.iter().any(|name| entry.file_name().to_string_lossy().contains(name));
            is_named && entry.metadata().is_ok_and(|file| file.modified().is_ok_and(|time| time >= self.began))
        });
        reports
            .filter_map(|it| Some((it.path().to_owned(), it.path().parent()?.strip_prefix(written).ok()?.to_owned())))
            .collect()
    }

    /// The wanted file that a report means by `name`. Go begins its names with their module's.
    fn locate(&self, name: &str, near: &Path) -> Option<String> {
        let root = self.worktree.canonicalize().ok()?;
        let name = Path::new(name);
        let found = if name.is_absolute() {
            name.canonicalize().ok()?
        } else {
            let bases = Vec::from_iter(near.ancestors().chain(self.job.folders.iter().map(Path::new)));
            let ends = (0..name.iter().count()).map(|skipped| PathBuf::from_iter(name.iter().skip(skipped)));
            let mut places = ends.flat_map(|end| Vec::from_iter(bases.iter().map(|base| root.join(base).join(&end))));
            places.find(|place| place.is_file())?.canonicalize().ok()?
        };
        let path = found.strip_prefix(&root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        let is_wanted =
            if self.wanted.is_empty() { !path.contains("node_modules/") } else { self.wanted.contains(&path) };
        is_wanted.then_some(path)
    }
}

fn read_report(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    open_regular(path)?.take(LARGEST_REPORT).read_to_end(&mut bytes).ok()?;
    Some(text::decode(&bytes).0.into_owned())
}
