//! What a failed command, and its output, name that the fence keeps from it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use autoloop_core::ports::{CommandJob, Site};
use autoloop_core::{Need, fence, shell};

use crate::fence::{Bounds, Fence, dropped_variables, holds_the_users_files};
use crate::host::files::read_text;
use crate::host::paths::{locate, locate_all};

/// The project's own files in which a package manager is told to read a variable.
const PROJECT_SETTINGS: [&str; 2] = [".npmrc", ".yarnrc.yml"];

pub(super) struct Clues<'a> {
    site: &'a Site,
    bounds: &'a Bounds,
    /// The command, with the text of the project's scripts that it names.
    commands: String,
    output: String,
}

impl<'a> Clues<'a> {
    pub(super) fn new(site: &'a Site, bounds: &'a Bounds, job: &CommandJob, output: &str) -> Self {
        let services = job.services.iter().flat_map(|service| [service.command.as_str(), &service.ready]);
        let mut commands = services.chain([job.command.as_str()]).collect::<Vec<_>>().join("\n");
        let is_script = |word: &&str| fence::is_script_name(word) && !word.starts_with(['/', '~']);
        let words: Vec<_> = shell::parse(&job.command).into_iter().flat_map(|statement| statement.words).collect();
        for name in words.iter().map(|word| word.text.as_str()).filter(is_script).chain(PROJECT_SETTINGS) {
            commands.extend(["\n".to_owned(), read_text(&site.worktree.join(name)).unwrap_or_default()]);
        }
        let own_home = bounds.own_home().map(|home| home.display().to_string());
        let output = own_home.map_or(output.to_owned(), |home| output.replace(&home, "~"));
        Self { site, bounds, commands, output }
    }

    /// Every path that is named and that the command cannot write, whether or not it has complained of it.
    pub(super) fn named_paths(&self) -> BTreeSet<PathBuf> {
        let values: Vec<_> = dropped_variables(&[], &self.site.grants).into_values().map(PathBuf::from).collect();
        let named =
            [&self.commands, &self.output].into_iter().flat_map(|text| fence::paths_in(text)).filter_map(locate);
        let hidden = named.chain(values).filter_map(|path| nearest(&path)).filter(|path| !self.bounds.shows(path));
        hidden.chain(self.paths_complained_of().into_iter().map(|(path, _)| path)).collect()
    }

    /// What the command seems to lack, going by its words alone.
    pub(super) fn needs(&self) -> Vec<Need> {
        let mut needs: BTreeSet<_> = self.paths_complained_of().into_iter().map(|(_, need)| need).collect();
        let in_commands = fence::paths_in(&self.commands).into_iter().filter_map(locate);
        let hidden = in_commands.filter(|path| nearest(path).is_some() && path.exists() && !self.bounds.shows(path));
        needs.extend(
            hidden.filter_map(|path| path.canonicalize().ok()).map(|path| Need::Read(path.display().to_string())),
        );
        let names = &fence::variables_read_by(&self.commands) | &fence::names_in(&self.output);
        let dropped = dropped_variables(&[], &self.site.grants).into_keys().filter_map(|name| name.into_string().ok());
        needs.extend(dropped.filter(|name| names.contains(name.as_str())).map(Need::Variable));
        // Only bubblewrap can put a folder of its own in the place of these.
        if *Fence::probe() != Fence::Bubblewrap {
            let lines = self.output.lines().filter(|line| fence::complains_of_a_refusal(line));
            let refused: Vec<_> = lines.flat_map(fence::paths_in).map(Path::new).collect();
            for shared in ["/tmp", "/var/tmp"] {
                let is_new_there = |path: &&Path| path.parent() == Some(Path::new(shared)) && !path.exists();
                if refused.iter().any(is_new_there) {
                    needs.insert(Need::Write(shared.to_owned()));
                }
            }
        }
        if fence::asks_for_a_login(&self.output) {
            let files = fence::TOOL_SETTINGS.iter().flat_map(|tool| locate_all(tool.files)).chain(locate("~/.netrc"));
            let filtered = files.filter(|file| file.exists() && !self.bounds.shows(file));
            needs.extend(filtered.map(|file| Need::Read(file.display().to_string())));
        }
        needs.into_iter().collect()
    }

    /// The hidden sockets that are named. No harmless try can tell whether those are what is lacking.
    pub(super) fn sockets(&self) -> Vec<Need> {
        let sockets = self.named_paths().into_iter().filter(|path| !path.is_dir() && !path.is_file());
        let is_named =
            |path: &PathBuf| path.file_name().is_some_and(|name| self.output.contains(&*name.to_string_lossy()));
        sockets.filter(is_named).map(|path| Need::Read(path.display().to_string())).collect()
    }

    fn paths_complained_of(&self) -> Vec<(PathBuf, Need)> {
        let mut found = Vec::new();
        for line in self.output.lines().filter(|line| fence::complains_of_a_file(line)) {
            for named in fence::paths_in(line).into_iter().filter_map(locate) {
                let Some(path) = nearest(&named).filter(|path| !self.bounds.opens(path)) else { continue };
                let text = path.display().to_string();
                if named.exists() && !self.bounds.shows(&path) {
                    found.push((path, Need::Read(text)));
                } else if fence::complains_of_a_write(line) && !self.is_repositorys(&path) {
                    found.push((path, Need::Write(text)));
                }
            }
        }
        found
    }

    /// No grant lets a process write there.
    fn is_repositorys(&self, path: &Path) -> bool {
        let mut folders = self.site.git_dir.iter().chain(self.site.git_view.iter().map(|view| &view.folder));
        folders.any(|folder| path.starts_with(folder))
    }
}

/// The path, or else the folder in which it would be made. `None` for what would be far too much to allow.
fn nearest(path: &Path) -> Option<PathBuf> {
    let real = path.ancestors().take(2).filter(|path| path.is_absolute()).find_map(|path| path.canonicalize().ok())?;
    let is_devices = ["/dev", "/proc"].iter().any(|folder| real.starts_with(folder));
    (!holds_the_users_files(&real) && !is_devices).then_some(real)
}
