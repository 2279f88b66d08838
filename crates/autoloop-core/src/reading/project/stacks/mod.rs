//! What is known about each stack. A new one is a file with a [`Stack`], and a line in [`STACKS`].

mod cmake;
mod deno;
mod dotnet;
mod go;
mod jvm;
mod node;
mod php;
mod python;
mod recipe;
mod ruby;
mod rust;
mod stack;
mod tools;

pub(super) use python::Installer;
pub(super) use recipe::Recipe;
pub use stack::{OwnPlace, Stack, TestRunner};

use crate::reading::files::fits;

/// In the order in which their commands run.
pub const STACKS: &[Stack] = &[
    rust::STACK,
    node::STACK,
    python::STACK,
    go::STACK,
    deno::STACK,
    jvm::MAVEN,
    jvm::GRADLE,
    dotnet::STACK,
    ruby::STACK,
    php::STACK,
    cmake::STACK,
    tools::MAKE,
    tools::JUST,
    tools::PRE_COMMIT,
];

/// The stacks that files of these names are a sign of.
pub fn stacks_among(names: &[String]) -> impl Iterator<Item = &'static Stack> {
    STACKS.iter().filter(|stack| names.iter().any(|name| fits(stack.manifests, name)))
}

/// Whether a change to `path` can change what the set-up installs.
pub(crate) fn is_dependency_list(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".gitmodules" || STACKS.iter().any(|stack| fits(stack.dependency_lists, name))
}
