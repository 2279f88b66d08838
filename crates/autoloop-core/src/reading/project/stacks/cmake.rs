//! CMake, with CTest.

use super::recipe::Recipe;
use super::stack::Stack;

pub(super) const STACK: Stack = Stack {
    caches: "$CCACHE_DIR/ $XDG_CACHE_HOME/ccache $CPM_SOURCE_CACHE/",
    recipe: |folder| {
        // Another stack's manifest means that CMake only builds an extension for it.
        if folder.has("pyproject.toml setup.py package.json Cargo.toml") {
            return Ok(Recipe::default());
        }
        // The folder ignores itself, so that later builds are kept whatever .gitignore says.
        Ok(Recipe::testing("cmake --build .cmake-build && ctest --test-dir .cmake-build --output-on-failure")
            .after("cmake -S . -B .cmake-build && cmake -E echo \"*\" > .cmake-build/.gitignore")
            .yielding())
    },
    ..Stack::of("CMakeLists.txt", "cmake ctest")
};
