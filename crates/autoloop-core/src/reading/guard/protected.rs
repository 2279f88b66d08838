//! Files that decide what the gate does, and that an agent therefore may not change.

use std::collections::{BTreeMap, BTreeSet};

use super::benchmark::{self, Benchmark};
use super::checks::CheckFiles;
use super::edit::Edit;
use crate::data::globs::{Globs, with_folders};
use crate::data::paths::{self, Part};
use crate::data::state::Settings;
use crate::reading::files::Files;
use crate::reading::shell::{Callee, callees, is_checker, join};
use crate::reading::tasks::{JUSTFILES, MAKEFILES, entry, recipe, targets};

/// Files and folders, from the top of the repository.
const ALWAYS: [(&str, &str); 3] = [
    ("autoloop's own settings", "autoloop.toml"),
    (
        "an agent's settings or hooks",
        ".claude/settings.json .claude/settings.local.json .claude/hooks .mcp.json .codex .gemini/settings.json \
         .cursor/hooks.json .cursor/mcp.json opencode.json .aider.conf.yml .github/hooks",
    ),
    (
        "part of CI",
        ".github/workflows .github/actions .gitlab-ci.yml .circleci .buildkite .travis.yml .woodpecker .woodpecker.yml \
         .forgejo/workflows .gitea/workflows azure-pipelines.yml bitbucket-pipelines.yml Jenkinsfile",
    ),
];

/// What is protected while one item is worked on.
#[derive(Debug, Default)]
pub(crate) struct Protection {
    scripts: BTreeSet<String>,
    /// The tools that those scripts run in turn. They may change, and the old judge has them as they were.
    tools: BTreeSet<String>,
    /// For a `package.json` or a Makefile, the entries or targets that are run.
    entries: BTreeMap<String, BTreeSet<String>>,
    /// The files, folders and globs that take an item's number.
    of_numbers: BTreeSet<String>,
    /// The item is to improve a number that the project's benchmarks take.
    has_benchmarks: bool,
    protect: Globs,
    unprotect: Globs,
}

impl Protection {
    /// `read` gives a file as it was before the run. `is_counted` says that the ratchet is on.
    pub(crate) fn new<'a>(
        settings: &Settings,
        checks: impl IntoIterator<Item = &'a str>,
        is_counted: bool,
        mut read: impl FnMut(&str) -> Option<String>,
    ) -> Self {
        let mut protection = Self {
            protect: Globs::new(settings.protect.as_deref()).unwrap_or_default(),
            unprotect: Globs::new(settings.unprotect.as_deref()).unwrap_or_default(),
            ..Self::default()
        };
        let commands = [settings.gate(), settings.formatter(), settings.final_gate()].into_iter().flatten();
        let of_gate = commands.flat_map(|command| callees(command, "")).map(|callee| (callee, true));
        let mut pending: Vec<_> = of_gate.collect();
        for check in checks {
            protection.scripts.append(&mut CheckFiles::of(check, settings, &mut read).fixed);
            pending.extend(callees(check, "").into_iter().map(|callee| (callee, false)));
        }
        protection.follow(pending, is_counted, &mut read);
        protection
    }

    /// Adds what takes a number. `is_its_own` says that the change to be judged is to improve it.
    pub(crate) fn add_number(&mut self, command: &str, is_its_own: bool, files: &dyn Files) {
        self.has_benchmarks |= is_its_own && command.contains("bench");
        let Benchmark { paths, tasks, .. } = Benchmark::of(command, files);
        self.of_numbers.extend(paths);
        for task in tasks {
            self.follow_task(task, &mut |path| files.read(path));
        }
    }

    fn takes_a_number(&self, path: &str) -> bool {
        let is_in_glob = |glob: &String| Globs::new(Some(&[format!("/{glob}")])).is_ok_and(|glob| glob.matches(path));
        with_folders(path).any(|part| self.of_numbers.contains(part))
            || self.of_numbers.iter().filter(|it| it.contains('*')).any(is_in_glob)
    }

    fn follow(
        &mut self,
        mut pending: Vec<(Callee, bool)>,
        is_counted: bool,
        read: &mut impl FnMut(&str) -> Option<String>,
    ) {
        while let Some((callee, is_named_in_gate)) = pending.pop() {
            let more = match callee {
                // New tests have to go somewhere, and the ratchet watches over the old ones.
                Callee::Program(path) if is_counted && paths::part(&path) == Part::Test => Vec::new(),
                Callee::Script(path) | Callee::Program(path) => {
                    // Further from the gate, a script may as well be the product under test.
                    if let Some(text) = (is_named_in_gate || is_checker(&path)).then(|| read(&path)).flatten() {
                        self.follow_script(&text, read);
                        self.scripts.insert(path);
                    }
                    Vec::new()
                }
                task => self.follow_task(task, read),
            };
            pending.extend(more.into_iter().map(|callee| (callee, false)));
        }
    }

    /// Protects an entry of a task runner, and gives what that runs.
    fn follow_task(&mut self, task: Callee, read: &mut impl FnMut(&str) -> Option<String>) -> Vec<Callee> {
        match task {
            Callee::PackageEntry { folder, name } => self.follow_entry(&folder, &name, read),
            Callee::MakeTarget { folder, name } => self.follow_target(MAKEFILES, &folder, name, read),
            Callee::JustRecipe { folder, name } => self.follow_target(JUSTFILES, &folder, Some(name), read),
            Callee::Script(_) | Callee::Program(_) => Vec::new(),
        }
    }

    fn follow_script(&mut self, script: &str, read: &mut impl FnMut(&str) -> Option<String>) {
        for callee in callees(script, "") {
            let (Callee::Script(path) | Callee::Program(path)) = callee else { continue };
            if (is_checker(&path) || path.starts_with("tools/")) && self.tools.insert(path.clone()) {
                read(&path).iter().for_each(|text| self.follow_script(text, read));
            }
        }
    }

    /// Whether verification runs this file as one of its tools.
    pub(super) fn is_tool(&self, path: &str) -> bool {
        self.tools.contains(path) || self.scripts.contains(path)
    }

    fn follow_entry(&mut self, folder: &str, name: &str, read: &mut impl FnMut(&str) -> Option<String>) -> Vec<Callee> {
        let path = join(folder, "package.json");
        let manifest = read(&path).unwrap_or_default();
        // An entry that is missing, or is npm's placeholder, is the agent's to write.
        if entry(&manifest, name).is_none_or(|script| script.contains("no test specified")) {
            return Vec::new();
        }
        let known = self.entries.entry(path).or_default();
        let names = ["pre", "", "post"].map(|when| format!("{when}{name}"));
        let scripts =
            names.iter().filter(|name| known.insert((*name).clone())).filter_map(|name| entry(&manifest, name));
        scripts.flat_map(|script| callees(&script, folder)).collect()
    }

    fn follow_target(
        &mut self,
        files: &str,
        folder: &str,
        name: Option<String>,
        read: &mut impl FnMut(&str) -> Option<String>,
    ) -> Vec<Callee> {
        let mut files = files.split(' ').map(|file| join(folder, file));
        let Some((text, path)) = files.find_map(|path| Some((read(&path)?, path))) else { return Vec::new() };
        let first =
            || text.lines().filter_map(targets).flatten().find(|name| !name.starts_with('.')).map(str::to_owned);
        let Some(name) = name.or_else(first).filter(|name| !recipe(&text, name).is_empty()) else { return Vec::new() };
        if !self.entries.entry(path).or_default().insert(name.clone()) {
            return Vec::new();
        }
        callees(&recipe(&text, &name), folder)
    }

    /// Why the edit may not land, and what to undo.
    pub(crate) fn refusal(&self, edit: &Edit) -> Option<String> {
        let path = edit.path.as_str();
        if self.unprotect.matches(path) {
            return None;
        }
        let is_in =
            |list: &str| list.split(' ').any(|name| with_folders(path).any(|part| part.eq_ignore_ascii_case(name)));
        let always = ALWAYS.iter().find(|(_, list)| is_in(list)).map(|(what, _)| *what);
        let what = always
            .or((self.has_benchmarks && benchmark::is_benchmark(path)).then_some("it is a benchmark"))
            .or((self.scripts.contains(path) || self.takes_a_number(path)).then_some("verification runs or reads it"))
            .or(self.protect.matches(path).then_some("named by the user"));
        if let Some(what) = what {
            let undo = if edit.before.is_some() { "restore it" } else { "delete it" };
            return Some(format!("{path} is protected ({what}); {undo}"));
        }
        let part = |text, name| if path.ends_with(".json") { entry(text, name) } else { Some(recipe(text, name)) };
        let changed =
            self.entries.get(path)?.iter().find(|name| part(edit.old_text(), name) != part(edit.new_text(), name))?;
        Some(format!("`{changed}` in {path} is protected (the gate runs it); put that entry back as it was"))
    }

    /// The scripts and entries that were found, for the prompt and the log.
    pub(crate) fn names(&self) -> Vec<String> {
        let open = |path: &&String| !self.unprotect.matches(path);
        let entries = self.entries.keys().filter(open).map(|path| format!("what the gate runs in {path}"));
        self.scripts.union(&self.of_numbers).filter(open).cloned().chain(entries).collect()
    }
}
