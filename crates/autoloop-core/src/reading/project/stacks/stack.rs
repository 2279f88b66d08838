//! The questions that the rest of autoloop asks about a stack.

use super::recipe::Recipe;
use crate::reading::files::Folder;

/// A list of caches, and those that only a Mac has. No folder of a Mac's is made elsewhere.
macro_rules! caches {
    ($everywhere:literal, on_a_mac: $more:literal) => {
        if cfg!(target_os = "macos") { concat!($everywhere, " ", $more) } else { $everywhere }
    };
}
pub(super) use caches;

/// A language with its tools. Lists are parted by spaces, and a name may hold one `*`.
///
/// Paths start at the home directory with `~`, or at a variable's value with `$NAME`.
#[derive(Debug)]
pub struct Stack {
    /// The files that show that a folder is of this stack.
    pub(crate) manifests: &'static str,
    /// The files that say what its set-up installs.
    pub(crate) dependency_lists: &'static str,
    /// In those that are JSON or TOML, the keys under which dependencies stand.
    pub(crate) dependency_keys: &'static str,
    /// In the others, a pattern whose first group is a dependency's name.
    pub(crate) dependency_pattern: &'static str,
    /// The programs that a machine has to have for it.
    pub(crate) programs: &'static str,
    /// Its package caches, in their usual places and wherever a variable moves them. One that ends in `/` is made.
    pub caches: &'static str,
    /// The hosts that it installs packages from, which a restricted network lets through.
    pub registries: &'static str,
    /// What a run must not share with the user.
    pub own_places: &'static [OwnPlace],
    /// Where packages are installed for the user, which a run has to say that it changed.
    pub installs: &'static str,
    /// Its test runners that need to be asked for the names of their tests.
    pub runners: &'static [TestRunner],
    /// Its commands in a folder. The error is the file that cannot be read, and why.
    pub(crate) recipe: fn(&Folder<'_>) -> Result<Recipe, (&'static str, String)>,
}

impl Stack {
    pub(super) const fn of(manifests: &'static str, programs: &'static str) -> Self {
        let recipe = |_: &Folder<'_>| Ok(Recipe::default());
        Self {
            manifests,
            dependency_lists: "",
            dependency_keys: "",
            dependency_pattern: "",
            programs,
            caches: "",
            registries: "",
            own_places: &[],
            installs: "",
            runners: &[],
            recipe,
        }
    }
}

/// A variable that says where a tool builds or installs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OwnPlace {
    /// It always names a folder of the run's.
    Always(&'static str),
    /// It does if the user has set it. Otherwise the tool stays in the worktree anyway.
    IfSet(&'static str),
    /// It is taken away, which keeps the tool in the worktree.
    Unset(&'static str),
    /// It names the user's active Python environment, in whose place the set-up gets a new one.
    PythonEnvironment(&'static str),
}

/// How a test runner is made to name its tests.
#[derive(Debug)]
pub struct TestRunner {
    /// The words that call it.
    pub words: &'static str,
    /// The flag that makes it name them.
    pub names: &'static str,
    /// The flag that makes it stop at the first failure.
    pub stops: &'static str,
    /// The JUnit reports that it writes unasked.
    pub reports: Option<&'static str>,
}

impl TestRunner {
    pub(super) const fn asked(words: &'static str, names: &'static str, stops: &'static str) -> Self {
        Self { words, names, stops, reports: None }
    }

    pub(super) const fn reporting(words: &'static str, reports: &'static str) -> Self {
        Self { words, names: "", stops: "", reports: Some(reports) }
    }
}
