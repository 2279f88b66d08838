//! What people have asked for on a merge request, in threads and in plain comments.

use std::collections::BTreeMap;

use autoloop_core::morning::{Comment, PullRequest, Thread};
use serde_json::Value;

use super::GitLab;
use crate::forge::program::{Program, Result, entries, if_shown, is_remark, place, words};

/// The lowest level of access that may push.
const DEVELOPER: u64 = 30;

impl GitLab {
    pub(super) fn discussions(&self, pull: &PullRequest) -> Result<Vec<Thread>> {
        let user = if_shown(self.call(Program::json, &["api", "user"], ""))?.and_then(|user| user["id"].as_u64());
        let (mut threads, mut writers) = (Vec::new(), BTreeMap::from_iter(user.map(|id| (id, true))));
        let all =
            self.list(&self.project.path, &format!("/merge_requests/{}/discussions?per_page=100", pull.number))?;
        for discussion in &all {
            let notes: Vec<_> = entries(&discussion["notes"]).filter(|note| note["system"] != true).collect();
            if !notes.iter().any(|note| stands(note, discussion, &all)) {
                continue;
            }
            let (position, mut comments) = (&notes[0]["position"], Vec::new());
            for note in notes {
                let id = note["author"]["id"].as_u64().unwrap_or_default();
                let may_write = writers.get(&id).copied().map_or_else(|| self.may_write(id), Ok)?;
                writers.insert(id, may_write);
                let (author, address) =
                    (words(&note["author"]["username"]), format!("{}#note_{}", pull.address, note["id"]));
                comments.push(Comment { author, may_write, text: words(&note["body"]), address });
            }
            let place = place(&position["new_path"], position["new_line"].as_u64().or(position["old_line"].as_u64()));
            threads.push(Thread { place, comments, ..Thread::default() });
        }
        Ok(threads)
    }

    fn may_write(&self, user: u64) -> Result<bool> {
        let member = if_shown(self.get(&self.project.path, &format!("/members/all/{user}")))?;
        Ok(member.and_then(|member| member["access_level"].as_u64()) >= Some(DEVELOPER))
    }
}

/// A thread stands until it is resolved, and a plain comment until its author approves.
fn stands(note: &Value, discussion: &Value, all: &[Value]) -> bool {
    if note["resolved"] == true {
        return false;
    }
    if note["resolvable"] == true && discussion["individual_note"] != true {
        return true;
    }
    let approves = |other: &Value| {
        let is_later = other["author"]["id"] == note["author"]["id"] && other["id"].as_u64() > note["id"].as_u64();
        is_later && other["system"] == true && other["body"] == "approved this merge request"
    };
    // GitLab gives the user of an access token such a name.
    let name = words(&note["author"]["username"]);
    let is_token = (name.starts_with("project_") || name.starts_with("group_")) && name.contains("_bot");
    let is_bot = note["author"]["bot"] == true || is_token;
    !is_bot && is_remark(note) && !all.iter().flat_map(|it| entries(&it["notes"])).any(approves)
}
