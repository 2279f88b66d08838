//! What a schema cannot say about a state.

use std::collections::BTreeMap;

use super::{ItemId, Problem, Settings, State};
use crate::data::text;

/// Duplicate ids, two numbers for one item, dependencies on nothing, and dependency cycles.
pub(super) fn queue(state: &State) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut positions: BTreeMap<&ItemId, usize> = BTreeMap::new();
    for (at, item) in state.queue.iter().enumerate() {
        if item.minimize.is_some() && item.maximize.is_some() {
            problems.push(Problem::new(format!("/queue/{at}"), "has both `minimize` and `maximize`; keep one"));
        }
        let first = *positions.entry(&item.id).or_insert(at);
        if first != at {
            let cause = format!("duplicate id `{}`, first used at /queue/{first}", item.id);
            problems.push(Problem::new(format!("/queue/{at}/id"), cause));
        }
    }
    let mut needs = vec![Vec::new(); state.queue.len()];
    for (at, item) in state.queue.iter().enumerate() {
        for (nth, id) in item.depends_on.iter().enumerate() {
            match positions.get(id) {
                Some(&other) => needs[at].push(other),
                None => problems
                    .push(Problem::new(format!("/queue/{at}/depends_on/{nth}"), format!("`{id}` is not in the queue"))),
            }
        }
    }
    if let Some(cycle) = find_cycle(&needs) {
        let ids: Vec<_> = cycle.iter().map(|&at| state.queue[at].id.as_str()).collect();
        let cause = format!("dependency cycle through {}", text::some_of(&ids, 10));
        problems.push(Problem::new(format!("/queue/{}/depends_on", cycle[0]), cause));
    }
    problems
}

/// A depth-first search with its own stack, since a chain can be as long as the queue.
fn find_cycle(needs: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut next_edge = vec![0; needs.len()];
    let mut on_path = vec![false; needs.len()];
    for start in 0..needs.len() {
        let mut path = vec![start];
        while let Some(&at) = path.last() {
            on_path[at] = true;
            let Some(&need) = needs[at].get(next_edge[at]) else {
                on_path[at] = false;
                path.pop();
                continue;
            };
            next_edge[at] += 1;
            if on_path[need] {
                return Some(path.into_iter().skip_while(|&step| step != need).collect());
            }
            path.push(need);
        }
    }
    None
}

pub(super) fn current(state: &State) -> Option<Problem> {
    let id = state.current.as_ref().filter(|id| state.item(id).is_none())?;
    Some(Problem::new("/current", format!("`{id}` is not in the queue")))
}

pub(super) fn settings(settings: &Settings) -> Vec<Problem> {
    let promise = settings.promise();
    let rules = [
        ("promise", promise.trim().is_empty() || promise.trim().contains('\n'), "must be one line that is not empty"),
        ("max", settings.max == Some(0), "must be at least 1"),
        ("parallel", !(1..=super::MOST_LANES.into()).contains(&settings.lanes()), "must be from 1 to 16"),
        ("attempts", settings.attempts == Some(0), "must be at least 1"),
        ("budget_usd", settings.budget_usd.is_some_and(|usd| !usd.is_finite() || usd <= 0.0), "must be more than 0"),
        ("budget_tokens", settings.budget_tokens == Some(0), "must be at least 1"),
    ];
    let broken = rules.into_iter().filter(|(_, broken, _)| *broken).map(|(key, _, cause)| Problem::new(key, cause));
    let patterns = settings.limit_patterns.iter().flatten().filter_map(|pattern| {
        let error = regex::Regex::new(pattern).err()?;
        Some(Problem::new("limit_pattern", error.to_string()))
    });
    let globs = [
        ("protect", &settings.protect),
        ("unprotect", &settings.unprotect),
        ("allow_file", &settings.allow_files),
        ("junit", &settings.junit),
    ];
    let globs = globs.into_iter().filter_map(|(key, globs)| {
        Some(Problem::new(key, crate::data::globs::Globs::new(globs.as_deref()).err()?.to_string()))
    });
    broken.chain(patterns).chain(globs).collect()
}
