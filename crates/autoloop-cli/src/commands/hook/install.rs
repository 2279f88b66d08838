//! Merges the hooks into Claude Code's local settings, and writes the skill.

use std::fs;

use autoloop_git::Checkout;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::local::store;
use crate::terminal::{self, input};

const SETTINGS: &str = ".claude/settings.local.json";
const SKILLS: [&str; 2] = [".claude/skills/autoloop/SKILL.md", ".agents/skills/autoloop/SKILL.md"];
const SKILL: &str = include_str!("SKILL.md");
/// Claude Code's event, our command for it, and the seconds that it may take.
const HOOKS: [(&str, &str, u32); 4] = [
    ("SessionEnd", "session-end", 10),
    ("PreCompact", "pre-compact", 10),
    ("UserPromptSubmit", "prompt", 10),
    ("Stop", "stop", 660),
];

pub(super) fn install(checkout: &Checkout, with_stop: bool) -> Result<()> {
    let skills = [checkout.writable(SKILLS[0])?, checkout.writable(SKILLS[1])?];
    let program = shell_words::join(store::own_command(&[])?);
    edit(checkout, |hooks| {
        for (event, command, timeout) in HOOKS.into_iter().filter(|(event, ..)| with_stop || *event != "Stop") {
            let ours = json!({"hooks": [{"type": "command", "command": format!("{program} hook {command}"), "timeout": timeout}]});
            hooks
                .entry(event)
                .or_insert(json!([]))
                .as_array_mut()
                .into_iter()
                .for_each(|groups| groups.push(ours.clone()));
        }
    })?;
    for (skill, path) in SKILLS.into_iter().zip(skills) {
        match fs::read(&path) {
            Ok(present) if present != SKILL.as_bytes() => {
                terminal::warn(&format!("{skill} differs from ours and was left; delete it to get ours"))
            }
            _ => store::write(&path, SKILL)?,
        }
    }
    terminal::print(&format!("The hooks are in {SETTINGS}, and the skill in {}.", SKILLS.join(" and ")));
    terminal::say("They start only what you arm with `autoloop start --on-exit` or `--when-idle`.");
    if with_stop {
        terminal::say(
            "After a turn that changes files, the gate runs and a failure goes back to the agent; --no-stop leaves that out.",
        );
    }
    Ok(())
}

pub(super) fn uninstall(checkout: &Checkout) -> Result<()> {
    edit(checkout, |_| ())?;
    for path in SKILLS
        .into_iter()
        .filter_map(|skill| checkout.writable(skill).ok())
        .filter(|path| fs::read(path).is_ok_and(|text| text == SKILL.as_bytes()))
    {
        fs::remove_file(&path).map_err(|error| Error::file(&path, error))?;
        path.ancestors().skip(1).take(3).try_for_each(fs::remove_dir).ok();
    }
    terminal::print("The hooks and the skill are removed.");
    Ok(())
}

pub(crate) fn is_installed(checkout: &Checkout) -> bool {
    fs::read(checkout.root().join(SETTINGS))
        .is_ok_and(|settings| String::from_utf8_lossy(&settings).contains(" hook session-end"))
}

/// Takes our hooks out, lets `add` put some in, and leaves all else as it was.
fn edit(checkout: &Checkout, add: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
    let path = checkout.writable(SETTINGS)?;
    let damaged = |why: &dyn std::fmt::Display| {
        Error::file(SETTINGS, format!("{why}; it was left as it is, so mend it and try again"))
    };
    let text = if path.exists() { input::read(&path)? } else { String::new() };
    let before: Map<String, Value> = if text.trim().is_empty() {
        Map::new()
    } else {
        serde_json::from_str(&text).map_err(|error| damaged(&format!("is not a JSON object ({error})")))?
    };
    let mut settings = before.clone();
    let hooks = settings
        .entry("hooks")
        .or_insert(json!({}))
        .as_object_mut()
        .ok_or_else(|| damaged(&"`hooks` is not an object"))?;
    let mut emptied = Vec::new();
    for (event, command, _) in HOOKS {
        let Some(groups) = hooks.get_mut(event) else { continue };
        let groups = groups.as_array_mut().ok_or_else(|| damaged(&format!("`hooks.{event}` is not a list")))?;
        let is_ours = |hook: &mut Value| {
            hook["command"]
                .as_str()
                .is_some_and(|line| line.contains("autoloop") && line.ends_with(&format!(" hook {command}")))
        };
        let held_only_ours = |group: &mut Value| {
            group
                .get_mut("hooks")
                .and_then(Value::as_array_mut)
                .is_some_and(|hooks| hooks.extract_if(.., is_ours).count() > 0 && hooks.is_empty())
        };
        emptied.extend((groups.extract_if(.., held_only_ours).count() > 0).then_some(event));
    }
    add(hooks);
    hooks.retain(|event, groups| !emptied.contains(&event.as_str()) || *groups != json!([]));
    if hooks.is_empty() && before.get("hooks") != Some(&json!({})) {
        settings.shift_remove("hooks");
    }
    if settings == before {
        Ok(())
    } else if settings.is_empty() && !path.is_symlink() {
        fs::remove_file(&path).map_err(|error| Error::file(SETTINGS, error))
    } else {
        store::write(&path, &format!("{:#}\n", Value::from(settings)))
    }
}
