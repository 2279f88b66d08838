//! Rust, with Cargo.

use super::recipe::Recipe;
use super::stack::{OwnPlace, Stack};
use crate::reading::project::step::Kind;

pub(super) const STACK: Stack = Stack {
    dependency_lists: "Cargo.toml Cargo.lock",
    dependency_keys: "*dependencies",
    caches: "$CARGO_HOME/registry/ $CARGO_HOME/git/ $CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate \
        $SCCACHE_DIR/ $XDG_CACHE_HOME/sccache",
    // Cargo would take what a run has built there for the user's own code.
    own_places: &[
        OwnPlace::IfSet("CARGO_TARGET_DIR"),
        OwnPlace::IfSet("CARGO_BUILD_TARGET_DIR"),
        OwnPlace::IfSet("CARGO_BUILD_BUILD_DIR"),
    ],
    recipe: |folder| {
        let is_workspace = folder.read("Cargo.toml").is_some_and(|manifest| manifest.contains("[workspace]"));
        let all = if is_workspace { " --workspace" } else { "" };
        Ok(Recipe::testing(format!("cargo test{all}"))
            .with(Kind::Lint, format!("cargo clippy{all}"))
            .with(Kind::Format, "cargo fmt --all --check")
            .with(Kind::Fix, "cargo fmt --all"))
    },
    registries: "index.crates.io static.crates.io",
    ..Stack::of("Cargo.toml", "cargo")
};
