//! Which folders of a repository are projects, and what their stacks make of each.

use super::stacks::{Installer, Recipe, STACKS};
use super::step::Omission;
use crate::data::globs::with_folders;
use crate::reading::files::{Files, Folder, fits};

const MOST_PARTS: usize = 8;
const MOST_FOLDERS: usize = 200;
/// Folders whose manifests are not the product's.
const BESIDE: &str = ".* doc docs example* sample* test* fixtures bench* fuzz vendor third_party node_modules \
    template* site website tools scripts";

/// One project in a repository.
pub(super) struct Part<'a> {
    pub(super) folder: Folder<'a>,
    pub(super) recipes: Vec<Recipe>,
    /// What keeps its Python environment, if it has one.
    pub(super) installer: Option<Installer>,
    pub(super) unreadable: Vec<Omission>,
}

impl<'a> Part<'a> {
    fn read(folder: Folder<'a>) -> Self {
        let (mut recipes, mut unreadable) = (Vec::new(), Vec::new());
        for stack in STACKS.iter().filter(|stack| folder.has(stack.manifests)) {
            match (stack.recipe)(&folder) {
                Ok(recipe) => recipes.push(recipe),
                Err((file, why)) => unreadable.push(Omission::new(&folder.path_of(file), "", why)),
            }
        }
        Self { installer: Installer::of(&folder), folder, recipes, unreadable }
    }

    /// The script that was written to be the gate, which knows better than any convention.
    pub(super) fn script(&self) -> Option<String> {
        let is_bash = self.folder.read("verify.sh")?.lines().next().is_some_and(|line| line.contains("bash"));
        Some(if is_bash { "bash verify.sh" } else { "sh verify.sh" }.to_owned())
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = &(String, String)> {
        self.recipes.iter().flat_map(|recipe| &recipe.tasks)
    }

    /// The command of its `test` task, or else of its `check`.
    pub(super) fn test_task(&self) -> Option<&String> {
        let of_runner = |wanted| {
            self.tasks().find(|(name, command)| name == wanted && fits("make* just*", &command.replace(' ', "_")))
        };
        ["test", "check"].into_iter().find_map(of_runner).map(|(_, command)| command)
    }

    fn has_gate(&self) -> bool {
        self.script().is_some() || self.test_task().is_some() || self.recipes.iter().any(|recipe| recipe.test.is_some())
    }

    /// Whether the two are built by the same tools, so that the outer one is the workspace.
    fn shares_stack_with(&self, other: &Self) -> bool {
        let languages = STACKS.iter().filter(|stack| !stack.dependency_lists.is_empty());
        languages.into_iter().any(|stack| self.folder.has(stack.manifests) && other.folder.has(stack.manifests))
    }
}

/// The project that `start` lies in; or, if it lies in none, those below it.
pub(super) fn parts<'a>(files: &'a dyn Files, start: &str) -> Vec<Part<'a>> {
    let paths = [""].into_iter().chain(with_folders(start).filter(|path| !path.is_empty()));
    let mut around: Vec<_> = paths.map(|path| Part::read(Folder::open(files, path))).collect();
    if let Some(nearest) = around.iter().rposition(Part::has_gate) {
        let is_workspace = |outer: &Part<'_>| outer.has_gate() && outer.shares_stack_with(&around[nearest]);
        let chosen = around.iter().position(is_workspace).unwrap_or(nearest);
        return vec![around.swap_remove(chosen)];
    }
    let Some(here) = around.pop() else { return Vec::new() };
    let (mut folders, mut found) = (vec![here.folder.clone()], Vec::new());
    for _depth in 0..2 {
        let children = folders.iter().flat_map(|folder| {
            folder.folders().filter(|name| !fits(BESIDE, name)).map(|name| Part::read(folder.child(name)))
        });
        let (projects, others): (Vec<_>, Vec<_>) = children.take(MOST_FOLDERS).partition(Part::has_gate);
        found.extend(projects);
        folders = others.into_iter().map(|part| part.folder).collect();
    }
    [here].into_iter().chain(found.into_iter().take(MOST_PARTS)).collect()
}
