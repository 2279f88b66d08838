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
        let task = if definition.description.is_empty() {
            "(autopilot)".to_owned()
        } else {
            text::one_line(&definition.description, 100)
        };
        let rows = [
            Some(format!("{name}: {}, {}", definition.schedule, history.status)),
            Some(format!("{task}, in {}", definition.repository)),
            history.last_run.map(|last| format!("Last: {last}, on {}", history.branch.as_deref().unwrap_or_default())),
            history.result.clone(),
            history.next_run.map(|next| format!("Next: {next}")),
        ];
        rows.into_iter().flatten().collect::<Vec<_>>().join("\n  ") + "\n"
    };
    let none = "There are no routines; `autoloop routine add` registers one.".to_owned();
    terminal::print(&text::plain(&if all.is_empty() { none } else { all.iter().map(describe).collect() }));
    Ok(())
}
