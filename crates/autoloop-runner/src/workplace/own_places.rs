//! Keeping a run's builds and installs apart from the user's, whichever variables name those.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, io};

use autoloop_core::ports::Site;
use autoloop_core::project::{self, Files, OwnPlace, STACKS, Stack};

use crate::host::disk_files::DiskFiles;
use crate::process;

const PYTHON: &str = "python";
const BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };
/// Lists what the environment held when it was new.
const WHEN_NEW: &str = "when-new";
/// Names the place for a Python environment that a set-up makes.
const OFFERED: &str = "AUTOLOOP_VENV";
const FOLDERS_READ: usize = 50;

/// The stacks that have a manifest at the top, in a folder there, or in one that the run works in.
pub(super) fn stacks(site: &Site, folders: &[String]) -> Vec<&'static Stack> {
    let files = DiskFiles::under(&site.worktree);
    let top = files.list("");
    let below = top.iter().filter(|name| name.ends_with('/')).take(FOLDERS_READ).chain(folders);
    project::stacks_among(&[below.flat_map(|folder| files.list(folder)).collect(), top].concat()).collect()
}

/// Points the tools of these stacks at the annex. `is_set_up` says that the command is the set-up.
pub(super) fn assign(command: &mut Command, annex: &Path, stacks: &[&Stack], is_set_up: bool) {
    for place in stacks.iter().flat_map(|stack| stack.own_places) {
        match *place {
            OwnPlace::IfSet(name) if env::var_os(name).is_none() => {}
            OwnPlace::Always(name) | OwnPlace::IfSet(name) => _ = command.env(name, annex.join(name.to_lowercase())),
            OwnPlace::Unset(name) => _ = command.env_remove(name),
            OwnPlace::PythonEnvironment(_) => {}
        }
    }
    // A set-up that installed no Python package means the gate to use the user's.
    let own = annex.join(PYTHON);
    let is_used =
        || std::fs::read_to_string(own.join(WHEN_NEW)).is_ok_and(|listed| is_set_up || listed != packages(&own));
    if active_python().is_some() && is_used() {
        activate(command, &own);
    } else if is_set_up {
        python_variables().for_each(|name| _ = command.env_remove(name));
    }
}

/// Names a place for an environment. One that a set-up has made there is active for every other process.
pub(super) fn offer_python(command: &mut Command, site: &Site, is_set_up: bool) -> io::Result<()> {
    let Some(annex) = &site.annex else {
        let place = site.worktree.join(".venv");
        if !is_set_up && place.join("pyvenv.cfg").exists() {
            activate(command, &place);
        }
        command.env(OFFERED, place);
        return Ok(());
    };
    let place = annex.join("venv");
    command.env(OFFERED, &place);
    if is_set_up && command.get_args().any(|arg| arg.to_string_lossy().contains(OFFERED)) {
        std::fs::write(sign_of_python(annex), "")?;
    } else if !is_set_up && sign_of_python(annex).exists() {
        activate(command, &place);
    }
    Ok(())
}

/// It lies beside the annex, where no agent can write, so an agent cannot put programs on the gate's `PATH` unasked.
pub(super) fn sign_of_python(annex: &Path) -> PathBuf {
    annex.with_added_extension("python")
}

fn activate(command: &mut Command, environment: &Path) {
    let others = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([environment.join(BIN)].into_iter().chain(env::split_paths(&others)));
    python_variables().for_each(|name| _ = command.env_remove(name));
    command.env("VIRTUAL_ENV", environment).env("PATH", path.unwrap_or(others));
}

/// Makes an environment to take the place of the user's active one, if a set-up of these stacks could install there.
pub(super) fn make_python(annex: &Path, stacks: &[&Stack]) {
    let (own, mut places) = (annex.join(PYTHON), stacks.iter().flat_map(|stack| stack.own_places));
    let is_wanted = own.symlink_metadata().is_err() && places.any(|it| matches!(it, OwnPlace::PythonEnvironment(_)));
    let Some(active) = active_python().filter(|_| is_wanted) else { return };
    // Debian's Python cannot put pip in one without a further package.
    for flags in [&[][..], &["--without-pip"]] {
        let mut command = Command::new(active.join(BIN).join(PYTHON));
        command.args(["-I", "-m", "venv", "--clear"]).args(flags).arg(&own);
        if process::capture(command, Duration::from_mins(2)).is_ok_and(|run| run.end == process::End::Exited(0)) {
            std::fs::write(own.join(WHEN_NEW), packages(&own)).ok();
            return;
        }
    }
}

fn python_variables() -> impl Iterator<Item = &'static str> {
    let places = STACKS.iter().flat_map(|stack| stack.own_places);
    places.filter_map(|place| if let OwnPlace::PythonEnvironment(name) = place { Some(*name) } else { None })
}

fn active_python() -> Option<PathBuf> {
    python_variables().find_map(|name| env::var_os(name).filter(|value| !value.is_empty())).map(PathBuf::from)
}

fn packages(environment: &Path) -> String {
    let root = glob::Pattern::escape(&environment.to_string_lossy());
    let patterns = ["lib/*/site-packages/*", "Lib/site-packages/*"].map(|rest| format!("{root}/{rest}"));
    let found = patterns.iter().filter_map(|pattern| glob::glob(pattern).ok()).flatten().flatten();
    found.filter(|path| !path.ends_with("__pycache__")).map(|path| format!("{}\n", path.display())).collect()
}
