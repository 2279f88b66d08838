//! A repository's instructions for agents, gathered as Claude Code would gather its own. They only instruct: none runs.

use std::collections::BTreeSet;

use super::files::{Files, Folder};
use super::shell::join;
use super::syntax;
use crate::data::text::one_line;

const MAIN_FILES: &str =
    "CLAUDE.md AGENTS.md .claude/CLAUDE.md GEMINI.md .github/copilot-instructions.md CONVENTIONS.md";
/// Claude Code follows a chain of imports this far.
const MOST_HOPS: usize = 5;
const MOST_LISTED: usize = 200;
const NOT_SEARCHED: &str = ".* node_modules target vendor dist build __pycache__";

/// The text of the files that always apply, and a list of those that apply to one folder or one kind of task.
///
/// The files that are `known` to the agent, since it reads them by itself, are left out. Their names are parted by spaces.
pub fn for_agent(files: &dyn Files, known: &str) -> String {
    let rules = Folder::open(files, ".claude/rules").descendants("");
    let rules = rules.iter().flat_map(|folder| folder.find("*.md").map(|name| folder.path_of(name)));
    let (mut all, mut seen) = (String::new(), known.split_whitespace().filter_map(|path| files.read(path)).collect());
    for path in MAIN_FILES.split(' ').map(str::to_owned).chain(rules) {
        gather(files, &path, 0, &mut seen, &mut all);
    }
    let folders = Folder::open(files, "").descendants(NOT_SEARCHED);
    let nested = folders
        .iter()
        .skip(1)
        .filter_map(|folder| Some(folder.path_of(folder.find("CLAUDE.md AGENTS.md GEMINI.md").next()?)));
    all += &list("Before you read or change a file in one of these folders, read its instructions:", nested);
    all + &list("When a task fits one of the project's skills, read that skill's file and follow it:", skills(files))
}

/// `seen` holds texts, since one file is often a link to another.
fn gather(files: &dyn Files, path: &str, hops: usize, seen: &mut BTreeSet<String>, all: &mut String) {
    let Some(text) = files.read(path).filter(|text| !text.trim().is_empty() && seen.insert(text.clone())) else {
        return;
    };
    *all += &format!("Contents of {path}, which are the project's instructions:\n\n{}\n\n", text.trim_end());
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    for import in imports(&text).into_iter().filter(|_| hops < MOST_HOPS) {
        // The full stop of a sentence is no part of the name.
        let names = [&import[..], import.trim_end_matches(['.', ',', ';', ':', ')', '!', '?'])];
        let paths = names.map(|name| join(folder, name));
        if let Some(path) = paths.iter().find(|path| !path.starts_with("..") && files.read(path).is_some()) {
            gather(files, path, hops + 1, seen, all);
        }
    }
}

/// The `@path` words outside code. One from the home directory or the root is left out: it may name a secret.
fn imports(text: &str) -> Vec<String> {
    let mut in_fence = false;
    let prose = text.lines().filter(|line| {
        let is_fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        in_fence ^= is_fence;
        !in_fence && !is_fence
    });
    let outside_spans = prose.flat_map(|line| line.split('`').step_by(2)).map(|part| part.replace("\\ ", "\0"));
    let paths = |part: String| {
        let names = part.split_whitespace().filter_map(|word| word.strip_prefix('@')?.split('#').next());
        names.filter(|name| !name.starts_with(['~', '/'])).map(|name| name.replace('\0', " ")).collect::<Vec<_>>()
    };
    outside_spans.flat_map(paths).collect()
}

fn skills(files: &dyn Files) -> impl Iterator<Item = String> {
    let skills = Folder::open(files, ".claude/skills");
    let describe = |name: &str| {
        let path = skills.path_of(&format!("{name}/SKILL.md"));
        let text = files.read(&path)?;
        let header = syntax::front_matter(&text).and_then(|(header, _)| syntax::yaml(header).ok()).unwrap_or_default();
        let purpose = one_line(header["description"].as_str().unwrap_or(name), 600);
        (header["disable-model-invocation"] != true).then(|| format!("{path}: {purpose}"))
    };
    skills.folders().filter_map(describe).collect::<Vec<_>>().into_iter()
}

fn list(opening: &str, entries: impl Iterator<Item = String>) -> String {
    let lines: String = entries.take(MOST_LISTED).map(|entry| format!("- {entry}\n")).collect();
    if lines.is_empty() { lines } else { format!("{opening}\n\n{lines}\n") }
}
