//! The promises, as what must be true of any night.

use std::collections::BTreeSet;

use autoloop_core::memory::{Revision, World};
use autoloop_core::paths::STATE_FILE;
use autoloop_core::ports::{AgentJob, LocalStore, Role};
use autoloop_core::report::{Context, FindingStatus, Report};
use autoloop_core::state::{self, Evidence, State, Status, StopReason, Strictness};

use crate::cast::{PROOF, RISKY, WORKFLOW, score};
use crate::witness::{Witness, product};

pub(crate) const GATE_AHEAD: &str = "a gate ran beside another";

/// What kind of trouble a night had. All but the first are words of the log.
pub(crate) const SIGNS: [&str; 28] = [
    GATE_AHEAD,
    "Gates took turns from then on",
    "Evidence for iteration",
    "The number went from",
    "it is no measurable gain",
    "of each at the end of the run",
    "Found and mended",
    "The agent did not mend it",
    "The agent says that this is meant",
    "has its attempts back",
    "The gate passes on the run's branch again",
    "This was the change that had waited",
    "How the lanes did",
    "interrupted while the agent worked",
    "verifying its saved edits",
    "stopped on request",
    "edits conflict with",
    "was cut off",
    "Adopted 1 commit",
    "Went on from the remote's last commit",
    "has diverged from the remote",
    "journal of the run was damaged",
    "did not account for",
    "would have gone over the budget",
    "unavailable for six hours",
    "It is now item",
    "The proposal is declined",
    "changed tracked files",
];

/// No agent starts without consent, or beyond a limit.
pub(crate) fn before_session(witness: &Witness, job: &AgentJob) {
    let (settings, cost) = (&witness.asked.settings, witness.cost);
    assert!(!witness.only_steers, "a command that only steers started an agent");
    assert!(
        !job.prompt.contains(&format!("{}: {RISKY}", job.item)) || witness.has_approved,
        "a proposal was worked on without a yes"
    );
    assert!(job.iteration <= settings.max.unwrap());
    let is_paused = witness.is_paused && !witness.has_lost_journal;
    assert!(!is_paused, "an agent started in a pause");
    let is_users_item = witness.asked.item(&job.item).is_some_and(|item| item.number().is_none());
    if job.role == Role::Work && settings.plan == Some(true) && is_users_item {
        assert!(witness.planned.contains(&job.item), "an item was worked on although its planner had crashed");
    }
    if !witness.has_lost_journal && witness.lanes() == 1 {
        assert!(
            settings.budget_tokens.is_none_or(|budget| cost.tokens < budget),
            "an agent started with no tokens left"
        );
        assert_eq!(job.budget_usd, settings.budget_usd.map(|budget| budget - cost.usd));
    }
    assert!(job.budget_usd.is_none_or(|left| left > 0.0), "an agent started with no money left");
}

/// Gives the [`SIGNS`] that the night's logs have.
pub(crate) fn in_the_morning(witness: &Witness, world: &World, is_shown: bool) -> Vec<&'static str> {
    let (history, remote, kept) = (world.history(), world.remote_history(), world.kept());
    let tip = history.last().unwrap();
    let (json, log) = (&tip.files[STATE_FILE], &tip.files[".claude/autonomous/log.md"]);
    if is_shown {
        println!("{log}\n{json}\nkept: {:?}", kept.keys());
    }
    assert_eq!(state::validate(json, Strictness::Strict), []);
    let state = State::from_json(json).unwrap();
    assert_eq!(world.inbox(), [], "a request was left behind");

    let everywhere: Vec<_> = kept.values().chain(remote.last()).chain([tip]).collect();
    for path in &witness.written {
        assert!(everywhere.iter().any(|commit| commit.files.contains_key(path)), "{path} is lost");
    }
    only_gated_work_lands(witness, &state, &history);
    claims_are_true(witness, &state, log);
    findings_are_true(&state, &history);
    limits_hold(witness, &state, log);
    assert!(!witness.services_run, "the services outlived the run");
    if witness.has_remote
        && remote.last().is_none_or(|theirs| theirs.id != tip.id)
        && tip.message.contains("Autoloop-Record")
    {
        let has_failed = !world.clone().read_journal().unwrap().unwrap_or_default().contains(r#""push_failure":null"#);
        assert!(has_failed, "the branch is not pushed, and nothing says so");
    }
    let logs: String =
        everywhere.iter().filter_map(|commit| commit.files.get(".claude/autonomous/log.md")).cloned().collect();
    SIGNS.into_iter().filter(|sign| logs.contains(sign) || witness.signs.contains(sign)).collect()
}

fn only_gated_work_lands(witness: &Witness, state: &State, history: &[Revision]) {
    let mut work = Vec::new();
    for (before, commit) in history.iter().zip(&history[1..]) {
        let files = product(&commit.files);
        assert!(
            !files.contains_key("stray") && !files.contains_key(PROOF),
            "an edit by a planner, a reviewer or a surveyor landed"
        );
        if commit.message.contains("Autoloop-Item") {
            assert!(state.settings.gate().is_none() || witness.gated.contains(&files), "an ungated tree landed");
            assert_eq!(commit.files[STATE_FILE], before.files[STATE_FILE]);
            let is_theirs = |(_, text): &(&String, &String)| text.starts_with("theirs");
            assert!(
                before.files.iter().filter(is_theirs).all(|(path, _)| files.contains_key(path)),
                "a person's file was deleted"
            );
            assert!(files.get(WORKFLOW) == before.files.get(WORKFLOW) || witness.has_approved, "a held change landed");
            assert!(files.values().all(|text| !text.contains("autoloop")), "a mutant landed");
            let has_number = state.queue.iter().any(|it| it.number().is_some() && it.commits().contains(&commit.id));
            assert!(!has_number || score(&commit.files) > score(&before.files), "a change landed that is no gain");
            work.push(commit.id.clone());
        } else if commit.message.contains("Autoloop-Record") {
            assert_eq!(files, product(&before.files), "a record commit changed the product");
        }
    }
    let mut recorded: Vec<_> = state.queue.iter().flat_map(|item| item.commits().to_vec()).collect();
    recorded.sort();
    work.sort();
    assert_eq!(recorded, work);
}

fn claims_are_true(witness: &Witness, state: &State, log: &str) {
    for item in &state.queue {
        assert_eq!(item.status == Status::Done, item.evidence.is_some());
        assert!(
            item.evidence != Some(Evidence::Gated) || (!item.commits().is_empty() && state.settings.gate().is_some())
        );
        assert!(item.evidence != Some(Evidence::Checked) || item.check.is_some() || item.number().is_some());
        assert!(item.evidence != Some(Evidence::Proven) || witness.has_tests);
        let planned_for =
            item.id.as_str().split_once('.').filter(|(_, step)| !step.contains('.') && item.title.starts_with("Step"));
        let parent = planned_for.and_then(|(id, _)| state.item(&id.into()));
        assert!(
            parent.is_none_or(|parent| parent.allow_test_removal == item.allow_test_removal),
            "a step lost its allowance"
        );
    }
    assert_eq!(log.matches("\n## Iteration ").count(), state.iteration as usize);
    let numbers = log.split("\n## Iteration ").skip(1).map(|entry| entry.split(',').next());
    assert_eq!(numbers.collect::<BTreeSet<_>>().len(), state.iteration as usize, "two iterations have one number");
    assert_eq!(log.matches("\n## Ended ").count(), log.matches("The run was resumed.").count() + 1);
    let is_strike = |line: &&str| line.starts_with("- Attempt ") || line.starts_with("- Blocked: ");
    // A session goes on from the edits of the one before, which may have changed that file.
    let strikes = log.lines().filter(is_strike).filter(|line| !line.contains(WORKFLOW)).count();
    assert!(strikes <= witness.faulty_sessions, "an agent was blamed for what it did not do");
    assert!(
        log.matches("stopped on request").count()
            <= witness.stops * if witness.lanes() == 1 { 1 } else { 3 * witness.lanes() },
        "an iteration was stopped that nobody asked to stop"
    );
    for title in &witness.added {
        let times = state.queue.iter().filter(|item| item.title == *title).count();
        assert!(times == 1 || (times == 0 && witness.has_remote_commits), "{title} is in the queue {times} times");
    }
    let done = state.queue.iter().filter(|item| item.status == Status::Done).count();
    let headline = Report::new(state, &Context::default()).headline;
    let has_count = ["; ", "with "].iter().any(|before| headline.contains(&format!("{before}{done} of ")));
    assert!(headline.starts_with(&format!("{done} of ")) || has_count, "{headline}");
    assert!(state.is_complete() || !headline.contains("the queue is empty"), "{headline}");
    assert!(state.ending().unwrap().reason != StopReason::Diverged || witness.has_remote_commits);
}

fn findings_are_true(state: &State, history: &[Revision]) {
    for item in Report::new(state, &Context::default()).items {
        let commits = Vec::from_iter(history.iter().filter(|commit| item.commits.contains(&commit.id)));
        for finding in &item.findings {
            let is_mended = |commit: &&Revision| commit.files.contains_key(finding.run.trim_start_matches("has "));
            assert!(finding.status != FindingStatus::Mended || commits.iter().any(is_mended), "it is not mended");
            assert!(finding.status != FindingStatus::Stands || item.evidence != Some(Evidence::Proven));
        }
    }
}

fn limits_hold(witness: &Witness, state: &State, log: &str) {
    let (settings, spend) = (&state.settings, state.spend());
    // A change with a yes lands whatever limit has been reached, since it needs no agent.
    assert!(state.iteration <= settings.max.unwrap() || (witness.has_approved && log.contains("with no new session")));
    assert!(settings.budget_usd.is_none_or(|budget| spend.usd <= budget), "the budget was passed");
    if witness.lanes() > 1 {
        // Each kill may take the figures of every lane with it, but then the total is not given as exact.
        let is_exact = spend.unpriced_sessions == 0 && !witness.has_lost_journal && !witness.has_remote_commits;
        assert!(
            spend.usd <= witness.incurred.usd && (!is_exact || spend.usd == witness.incurred.usd),
            "{spend} is wrong"
        );
    } else if !witness.has_lost_journal {
        assert_eq!((spend.usd, spend.tokens.total()), (witness.cost.usd, witness.cost.tokens));
        assert!(!witness.has_lost_cost || spend.unpriced_sessions > 0, "a total that is too low is given as exact");
    }
}
