//! The tasks that a project has named: entries of `package.json`, and targets of make and just.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::files::Files;
use super::shell::{Callee, callees, join};
use crate::data::text::pattern;

pub(crate) const MAKEFILES: &str = "GNUmakefile makefile Makefile";
pub(crate) const JUSTFILES: &str = "justfile Justfile .justfile";
const MOST_FOLLOWED: usize = 100;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\$[({]|\{\{ *)(\w+) *[)}]\}?"));
static STARTS_PROCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:exec\w*|spawn\w*|system|subprocess\.\w+)\(([^)]*)"));

pub(crate) fn entry(manifest: &str, name: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(manifest).ok()?["scripts"][name].as_str()?.to_owned())
}

/// The names of the rule that begins on this line, if one does.
pub(crate) fn targets(line: &str) -> Option<impl Iterator<Item = &str>> {
    let (names, rest) = line.split_once(':').filter(|_| !line.starts_with(['\t', ' ', '#']))?;
    let is_rule = !rest.starts_with('=') && names.split_whitespace().take(2).all(|word| !word.ends_with('='));
    // In just, parameters with their defaults follow the name.
    let is_variable = names.split_whitespace().next().is_some_and(|first| first.contains('='));
    (is_rule && !is_variable).then(|| names.split_whitespace().map(|name| name.trim_start_matches('@')))
}

/// The commands of a target. Its prerequisites are left out, since new source files go there.
pub(crate) fn recipe(file: &str, name: &str) -> String {
    let mut is_wanted = false;
    let wanted = file.lines().filter(|line| {
        is_wanted = targets(line).map_or(is_wanted, |mut names| names.any(|target| target == name));
        is_wanted && line.starts_with(['\t', ' '])
    });
    wanted.map(|line| format!("{}\n", line.trim())).collect()
}

/// The command, and the text of every task and script of the project's that it leads to.
pub(crate) fn expansion(files: &dyn Files, folder: &str, command: &str) -> Vec<String> {
    let (mut texts, mut seen) = (vec![command.to_owned()], BTreeSet::new());
    let mut pending = callees(command, folder);
    while let Some(callee) = pending.pop().filter(|_| seen.len() < MOST_FOLLOWED) {
        if seen.insert(format!("{callee:?}")) {
            let (folder, text) = body(files, folder, callee).unwrap_or_default();
            pending.extend(callees(&text, &folder));
            texts.push(text);
        }
    }
    texts
}

/// The shell text behind a callee, and the folder that it runs in.
pub(crate) fn body(files: &dyn Files, caller: &str, callee: Callee) -> Option<(String, String)> {
    let rule = |names: &str, program: &str, folder: String, name: Option<String>| {
        let file = names.split(' ').find_map(|file| files.read(&join(&folder, file)))?;
        let first = || file.lines().filter_map(targets).flatten().find(|it| !it.starts_with('.')).map(str::to_owned);
        let name = name.or_else(first)?;
        let heads = file.lines().filter(|line| targets(line).is_some_and(|mut names| names.any(|it| it == name)));
        let needs = heads.filter_map(|line| line.split_once(':')?.1.split('#').next());
        let needs = needs.filter(|needs| !needs.trim().is_empty()).map(|needs| format!("{program} {needs}\n"));
        Some((folder, needs.collect::<String>() + &with_variables(&file, &recipe(&file, &name))))
    };
    match callee {
        Callee::Script(path) => Some((caller.to_owned(), files.read(&path)?)),
        Callee::Program(path) => Some((caller.to_owned(), started_by(&files.read(&path)?))),
        Callee::PackageEntry { folder, name } => {
            let manifest = files.read(&join(&folder, "package.json"))?;
            let scripts = ["pre", "", "post"].map(|when| entry(&manifest, &format!("{when}{name}")));
            Some((folder, scripts.into_iter().flatten().collect::<Vec<_>>().join("\n")))
        }
        Callee::MakeTarget { folder, name } => rule(MAKEFILES, "make", folder, name),
        Callee::JustRecipe { folder, name } => rule(JUSTFILES, "just", folder, Some(name)),
    }
}

/// Puts in what a Makefile or a justfile sets its variables to, one level deep.
fn with_variables(file: &str, recipe: &str) -> String {
    let settings = file.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| line.split_once('='));
    let known: BTreeMap<_, _> = settings
        .map(|(name, value)| (name.trim_matches([' ', ':', '?', '+']), value.trim()))
        .chain([("MAKE", "make")])
        .collect();
    let value = |found: &Captures<'_>| known.get(&found[1]).copied().unwrap_or(&found[0]).to_owned();
    VARIABLE.replace_all(recipe, value).into_owned()
}

/// The words with which a program in another language starts processes.
fn started_by(source: &str) -> String {
    let words = |found: Captures<'_>| found[1].replace(['"', '\'', '`', '[', ']', ','], " ") + "\n";
    STARTS_PROCESS.captures_iter(source).map(words).collect()
}
