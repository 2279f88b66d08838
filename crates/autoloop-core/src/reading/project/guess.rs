//! The gate and the set-up that a project's manifests suggest, with nothing tried.

use super::parts::{Part, parts};
use crate::data::state::Settings;
use crate::reading::files::Files;
use crate::reading::shell::{chain, in_folder};

pub(super) const FILL_SUBMODULES: &str = "git submodule update --init --recursive";

/// Guesses `verify` and `setup` for a user who stands in the folder `start`. The warnings name unreadable files.
pub fn guess(files: &dyn Files, start: &str) -> (Settings, Vec<String>) {
    let mut set_ups = Vec::from_iter(files.read(".gitmodules").map(|_| FILL_SUBMODULES.to_owned()));
    let (mut gates, mut warnings) = (Vec::new(), Vec::new());
    for part in parts(files, start) {
        let [set_up, gate] = of_part(&part).map(|command| Some(in_folder(&part.folder.path, &command?)));
        set_ups.extend(set_up);
        gates.extend(gate);
        warnings.extend(part.unreadable.iter().map(|file| format!("{} was left out: {}", file.source, file.why)));
    }
    (Settings { verify: chain(gates), setup: chain(set_ups), ..Settings::default() }, warnings)
}

fn of_part(part: &Part<'_>) -> [Option<String>; 2] {
    let task = part.test_task().cloned();
    let has_own_way = task.is_some() || part.script().is_some();
    let recipes = || part.recipes.iter().filter(|recipe| !(recipe.yields_to_tasks && has_own_way));
    let tests = || chain(recipes().filter_map(|recipe| recipe.test.clone()));
    [chain(recipes().filter_map(|recipe| recipe.set_up.clone())), part.script().or_else(tests).or(task)]
}
