//! The order of a plan's steps.

use autoloop_core::memory::Turn;
use autoloop_core::ports::Role;
use serde_json::{Value, json};

use crate::{Night, diligent};

/// The goal is broken into steps with these `depends_on`, of which the first is blocked.
fn planned(depends_on: &[Value], check: Option<&str>) -> Night {
    let step = |(nth, needs)| json!({"title": format!("Step {nth}"), "depends_on": needs});
    let plan = json!({"outcome": "done", "add": (1..).zip(depends_on).map(step).collect::<Vec<_>>()}).to_string();
    let mut night = Night::of(&["goal"]).agent(move |job| match (job.role, job.item.as_str()) {
        (Role::Plan, _) => Turn::reporting(&plan),
        (_, "goal.1") => Turn::reporting(r#"{"outcome": "blocked"}"#),
        _ => diligent(job),
    });
    (night.state.settings.plan, night.state.queue[0].check) = (Some(true), check.map(str::to_owned));
    night.run()
}

#[test]
fn a_step_waits_for_what_it_states_or_else_for_the_one_before() {
    for (depends_on, worked_on) in [
        ([Value::Null, Value::Null, Value::Null], "goal goal.1"),
        ([json!([]), json!([]), Value::Null], "goal goal.1 goal.2 goal.3"),
        ([json!([]), json!([1]), json!([])], "goal goal.1 goal.3"),
        ([json!([3]), json!(["3"]), json!([])], "goal goal.3 goal.1 goal.2"),
        ([json!([]), json!([9]), json!([0])], "goal goal.1"),
        ([json!([]), json!([3]), json!([2])], "goal goal.1"),
    ] {
        assert_eq!(planned(&depends_on, None).order(), worked_on, "{depends_on:?}");
    }
}

#[test]
fn the_step_with_the_goals_check_waits_for_all_others() {
    let night = planned(&[json!([]), json!([]), json!([])], Some("has goal.3"));
    assert_eq!(night.statuses(), "goal=skipped goal.1=blocked goal.2=gated goal.3=open");
}

#[test]
fn a_draft_is_made_in_a_worktree_that_is_set_up_and_has_an_order() {
    let plan = json!({"outcome": "done", "add": [{"title": "Add the table"}, {"title": "Drop the old table"}]});
    let mut night = Night::of(&["goal"]).turns([Turn::reporting(&plan.to_string())]);
    let ran = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let seen = ran.clone();
    night.world.commands(move |command, _| {
        seen.borrow_mut().push(command.to_owned());
        true
    });
    night.state.settings.setup = Some("install".into());
    let draft = night.world.engine().draft(night.state.clone(), &night.world.parent()).unwrap();
    assert_eq!((draft.queue[1].depends_on[0].as_str(), ran.borrow().join(" ")), ("1", "install".into()));
}
