//! Telling the product from what judges it, so that the new product can be put before the old judge.
//!
//! The product is an allow-list. Whatever is not on it stays as it was, so no kind of setting needs a pattern.

use serde_json::Value;

use super::edit::Edit;
use crate::data::paths::{self, Part};
use crate::reading::code::Language;
use crate::reading::project::is_dependency_list;

/// Source beyond the languages that can be read.
const SOURCE: &str = "php pl pm lua ex exs erl hs ml clj r jl zig nim fs vb groovy pyx pyi vue svelte astro \
                      html css scss sass less sql proto graphql jinja j2 erb hbs ejs tmpl";
const SOURCE_FOLDERS: [&str; 8] = ["src", "lib", "app", "pkg", "internal", "bin", "locale", "locales"];
const TOOL_FOLDERS: [&str; 6] = ["scripts", "script", "ci", "hack", "xtask", "benches"];
/// Programs that only set a tool up.
const SETTINGS: [&str; 10] = [
    ".config.",
    ".conf.",
    ".setup.",
    "setuptests.",
    "sitecustomize.",
    "usercustomize.",
    "noxfile.",
    "gulpfile.",
    "gruntfile.",
    "magefile.",
];
const EXPECTATIONS: [&str; 3] = ["golden", "expected", ".snap"];

/// The keys of a manifest that say what the product is and needs. The others may set a tool up.
const PRODUCT_KEYS: [(&str, &str); 3] = [
    (
        "package.json",
        "name version type main module types exports imports bin files engines workspaces packageManager dependencies \
         devDependencies peerDependencies optionalDependencies overrides resolutions pnpm",
    ),
    (
        "pyproject.toml",
        "project build-system dependency-groups tool.poetry tool.uv tool.pdm tool.setuptools tool.hatch.build tool.flit",
    ),
    (
        "Cargo.toml",
        "dependencies dev-dependencies build-dependencies target features patch bin example bench package.name \
         package.version package.edition package.rust-version workspace.members workspace.dependencies workspace.package",
    ),
];

/// What the old judge gets of one changed file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Share {
    /// The new version.
    Product,
    /// This text: the new product with the old tests or settings that share its file.
    Spliced(String),
    /// Nothing, unless the gate cannot run without it.
    NewTest,
    /// The old version.
    Judge,
}

/// Whether a file is part of the product, by its path.
pub(crate) fn is_source(path: &str) -> bool {
    let lower = path.to_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    let is_listed = name.rsplit_once('.').is_some_and(|(_, end)| SOURCE.split_whitespace().any(|known| known == end));
    let is_code = Language::of(path).is_some() || is_listed;
    let is_placed = folders.split('/').any(|folder| SOURCE_FOLDERS.contains(&folder));
    let is_asset = is_placed && !EXPECTATIONS.iter().chain(&["makefile", "config"]).any(|it| lower.contains(it));
    paths::part(path) == Part::Product && !is_setting(&lower) && (is_code || is_asset)
}

/// Whether a file surely is no part of the product. Below the top, code with such a name may well be.
pub(crate) fn only_sets_a_tool_up(path: &str) -> bool {
    is_setting(path) && (Language::of(path).is_none() || !path.contains('/') || path.starts_with('.'))
}

/// Whether a file may set a tool up, by its path.
fn is_setting(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_at_top = name == path && [".toml", ".ini", ".cfg"].iter().any(|end| name.ends_with(end));
    is_at_top || path.split('/').any(|part| part.starts_with('.')) || SETTINGS.iter().any(|it| name.contains(it))
}

/// `is_run` says that the gate is known to run the file as one of its tools.
pub(super) fn share(edit: &Edit, is_run: bool) -> Share {
    let path = edit.path.as_str();
    let is_tool = is_run || path.split('/').next().is_some_and(|folder| TOOL_FOLDERS.contains(&folder));
    let is_new = edit.before.is_none();
    match paths::part(path) {
        Part::Test if is_new && !sets_tests_up(path) => Share::NewTest,
        Part::Test => Share::Judge,
        _ if is_dependency_list(path) => manifest(edit).unwrap_or(Share::Product),
        _ if is_source(path) && !is_tool => Share::Product,
        // Data that the new code loads. A tool finds its settings at the top, or by a name with a dot in front.
        Part::Product if is_new && path.contains('/') && !path.contains("/.") && is_data(path) => Share::Product,
        _ => Share::Judge,
    }
}

/// Whether a runner applies this file to other tests unasked.
pub(crate) fn sets_tests_up(path: &str) -> bool {
    path.contains("conftest") || path.contains("__mocks__")
}

fn is_data(path: &str) -> bool {
    let is_plain =
        !path.starts_with('.') && !path.contains("config") && !EXPECTATIONS.iter().any(|it| path.contains(it));
    is_plain && [".json", ".csv", ".txt", ".yaml", ".yml"].iter().any(|end| path.ends_with(end))
}

/// The old manifest with the new one's product keys. `None` if the new one will do as it is.
fn manifest(edit: &Edit) -> Option<Share> {
    let (name, keys) = PRODUCT_KEYS.iter().find(|(name, _)| edit.path.rsplit('/').next() == Some(name))?;
    let is_json = name.ends_with(".json");
    let parse = |text| if is_json { serde_json::from_str(text).ok() } else { toml::from_str::<Value>(text).ok() };
    edit.before.as_ref().and(edit.after.as_ref())?;
    let (old, new): (Value, Value) = (parse(edit.old_text())?, parse(edit.new_text())?);
    let mut spliced = old.clone();
    keys.split_whitespace().for_each(|key| copy(&new, &mut spliced, key));
    if spliced == old && spliced != new {
        return Some(Share::Judge);
    }
    let text = || if is_json { Some(format!("{spliced:#}\n")) } else { toml::to_string(&spliced).ok() };
    (spliced != new).then(text)?.map(Share::Spliced)
}

fn copy(from: &Value, to: &mut Value, key: &str) {
    let Some(to) = to.as_object_mut() else { return };
    match (key.split_once('.'), from.get(key)) {
        (Some((table, rest)), _) if from[table].is_object() => {
            copy(&from[table], to.entry(table).or_insert_with(|| serde_json::json!({})), rest);
        }
        (Some(_), _) => {}
        (None, Some(value)) => drop(to.insert(key.to_owned(), value.clone())),
        (None, None) => drop(to.shift_remove(key)),
    }
}
