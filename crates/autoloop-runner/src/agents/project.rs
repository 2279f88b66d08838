//! What of a repository's own agent configuration applies when the rest is switched off.

use std::fs;
use std::path::Path;

use autoloop_core::ports::Site;
use serde_json::Value;

use crate::fence::locate;

/// The text of the worktree's instruction files.
pub(super) fn instructions(site: &Site, names: &[&str]) -> String {
    let root = site.worktree.canonicalize().unwrap_or_default();
    // A link could name a file that the fence hides.
    let mut files: Vec<_> = names.iter().filter_map(|name| root.join(name).canonicalize().ok()).collect();
    files.retain(|path| path.starts_with(&root) && path.is_file());
    files.dedup();
    files.iter().filter_map(|path| read(path)).map(|text| text + "\n\n").collect()
}

pub(crate) fn read(path: &Path) -> Option<String> {
    Some(autoloop_core::Input::read(fs::File::open(path).ok()?).ok()?.text)
}

/// Claude Code's deny rules: the user's own, and those of the checkout's settings.
pub(crate) fn deny_rules(checkout: Option<&Path>) -> Vec<String> {
    let rules = |path: &Path| {
        let settings: Value = serde_json::from_str(&read(path).unwrap_or_default()).unwrap_or_default();
        let listed = settings["permissions"]["deny"].as_array().cloned().unwrap_or_default();
        listed.into_iter().filter_map(|rule| rule.as_str().map(str::to_owned))
    };
    // One slash starts at the folder that the settings belong to.
    let is_rooted = |rule: &str| rule.contains("(/") && !rule.contains("(//") && !rule.starts_with("Bash");
    let files = checkout
        .into_iter()
        .flat_map(|root| ["settings.json", "settings.local.json"].map(|name| root.join(".claude").join(name)));
    let of_project = files.flat_map(|path| rules(&path).collect::<Vec<_>>());
    let of_project = of_project.map(|rule| if is_rooted(&rule) { rule.replacen("(/", "(./", 1) } else { rule });
    // Given again, because one wrong value in the user's file makes Claude Code drop all of it.
    let own = locate("$CLAUDE_CONFIG_DIR/settings.json").into_iter().flat_map(|path| rules(&path).collect::<Vec<_>>());
    own.filter(|rule| !is_rooted(rule)).chain(of_project).collect()
}

/// The deny rules, of the user and of the project, that would not do what they seem to.
pub(crate) fn rule_problems(checkout: &Path) -> Vec<String> {
    let of_project = ["settings.json", "settings.local.json"].map(|name| checkout.join(".claude").join(name));
    let mut problems = Vec::new();
    for (text, path) in locate("$CLAUDE_CONFIG_DIR/settings.json")
        .into_iter()
        .chain(of_project)
        .filter_map(|path| Some((read(&path)?, path)))
    {
        let place = path.display();
        match serde_json::from_str::<Value>(&text).as_ref().map(|settings| &settings["permissions"]["deny"]) {
            Err(error) => {
                problems.push(format!("{place} is not valid JSON ({error}), so none of its rules apply; mend it"))
            }
            Ok(Value::Null) => {}
            Ok(Value::Array(rules)) => problems.extend(rules.iter().filter_map(|rule| {
                let flaw = autoloop_core::fence::deny_rule_flaw(rule.as_str().unwrap_or_default())?;
                Some(format!("{rule} in {place} cannot match: {flaw}"))
            })),
            Ok(_) => {
                problems.push(format!("`permissions.deny` in {place} is not a list, so it denies nothing; make it one"))
            }
        }
    }
    problems
}
