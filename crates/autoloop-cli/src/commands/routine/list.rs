//! `routine list`.

use autoloop_core::routine::Routine;
use autoloop_core::text;
use autoloop_runner::Routines;
use serde_json::json;

use crate::error::Result;
use crate::terminal;

pub(super) fn list(routines: &Routines, as_json: bool) -> Result<()> {
    let all = routines.read()?.routines;
    if as_json {
        let entry = |(name, Routine { definition, history, .. })| {
            let mut entry = json!(history);
            (entry["schedule"], entry["description"], entry["repository"]) =
                (json!(definition.schedule), json!(definition.description), json!(definition.repository));
            (name, entry)
        };
        terminal::print_json(&all.into_iter().map(entry).collect::<serde_json::Map<_, _>>());
        return Ok(());
    }
    let describe = |(name, Routine { definition, history, .. }): (&String, &Routine)| {
        let task = match definition.options.get("queue-command").and_then(|command| command.as_str()) {
            Some(command) => format!("The list from `{}`", text::one_line(command, 100)),
            None if definition.description.is_empty() => "(autopilot)".to_owned(),
            None => text::one_line(&definition.description, 100),
        };
        let rows = [
            Some(format!("{name}: {}, {}", definition.schedule, history.status)),
            Some(format!("{task}, in {}", definition.repository)),
            history.last_run.map(|last| {
                format!(
                    "Last: {last}{}",
                    history.branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default()
                )
            }),
            history.result.clone(),
            history.next_run.map(|next| format!("Next: {next}")),
        ];
        rows.into_iter().flatten().collect::<Vec<_>>().join("\n  ") + "\n"
    };
    let none = "There are no routines; `autoloop routine add` registers one.".to_owned();
    terminal::print(&text::plain(&if all.is_empty() { none } else { all.iter().map(describe).collect() }));
    Ok(())
}
