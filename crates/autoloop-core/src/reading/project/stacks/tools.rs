//! Tools that any stack may have beside its own.

use super::recipe::Recipe;
use super::stack::Stack;
use crate::reading::files::Folder;
use crate::reading::tasks::{JUSTFILES, MAKEFILES, targets};

pub(super) const MAKE: Stack = Stack {
    caches: "$CCACHE_DIR/ $XDG_CACHE_HOME/ccache",
    recipe: |folder| Ok(tasks(folder, MAKEFILES, "make")),
    ..Stack::of(MAKEFILES, "make")
};

pub(super) const JUST: Stack =
    Stack { recipe: |folder| Ok(tasks(folder, JUSTFILES, "just")), ..Stack::of(JUSTFILES, "just") };

pub(super) const PRE_COMMIT: Stack = Stack {
    caches: "$PRE_COMMIT_HOME/ $XDG_CACHE_HOME/pre-commit/ $PREK_HOME/ $XDG_CACHE_HOME/prek",
    ..Stack::of(".pre-commit-config.yaml", "")
};

fn tasks(folder: &Folder<'_>, files: &str, program: &str) -> Recipe {
    let file = folder.find(files).find_map(|name| folder.read(name)).unwrap_or_default();
    Recipe::default().with_tasks(program, file.lines().filter_map(targets).flatten())
}
