//! What people have asked for on a pull request: in conversations, in the summaries of reviews, and in plain comments.

use std::collections::BTreeMap;

use autoloop_core::morning::{Comment, Hosted, Thread, in_address};
use serde_json::Value;

use super::GitHub;
use crate::forge::program::{Result, entries, if_shown, is_remark, place, words};

impl GitHub {
    pub(super) fn conversations(&self, home: &Hosted, number: u64) -> Result<Vec<Thread>> {
        let threads = self.nodes(home, number, include_str!("threads.graphql"), "/reviewThreads")?;
        let reviews = self.nodes(home, number, include_str!("reviews.graphql"), "/reviews")?;
        let plain = self.nodes(home, number, include_str!("comments.graphql"), "/comments")?;
        let mut writers = Writers { github: self, home, reviews: &reviews, known: BTreeMap::new() };
        let mut all = Vec::new();
        for thread in threads.iter().filter(|thread| thread["isResolved"] == false) {
            let comments = &thread["comments"]["nodes"];
            all.push(Thread {
                place: place(&thread["path"], thread["line"].as_u64().or(thread["originalLine"].as_u64())),
                excerpt: words(&comments[0]["diffHunk"]),
                comments: writers.comments(entries(comments))?,
            });
        }
        for remark in reviews.iter().chain(&plain).filter(|remark| stands(remark, &reviews)) {
            all.push(Thread { comments: writers.comments([remark].into_iter())?, ..Thread::default() });
        }
        Ok(all)
    }
}

/// Neither a summary nor a plain comment can be resolved, so each stands until its author approves.
///
/// Nobody can ask for changes on their own pull request, so a review that only comments counts too.
fn stands(remark: &Value, reviews: &[Value]) -> bool {
    let time = |it: &Value| it["submittedAt"].as_str().or(it["createdAt"].as_str()).map(str::to_owned);
    let mut later = reviews.iter().filter(|it| it["author"] == remark["author"] && time(it) > time(remark));
    if later.any(|review| review["state"] == "APPROVED") {
        return false;
    }
    match remark["state"].as_str() {
        Some("CHANGES_REQUESTED") => true,
        // Bots write reports there, on every pull request.
        Some("COMMENTED") | None => remark["author"]["__typename"] != "Bot" && is_remark(remark),
        Some(_) => false,
    }
}

/// Finds out who may write to the repository, and asks once for each person.
struct Writers<'a> {
    github: &'a GitHub,
    home: &'a Hosted,
    reviews: &'a [Value],
    known: BTreeMap<String, bool>,
}

impl Writers<'_> {
    /// Without those that are hidden, or that their author has yet to submit.
    fn comments<'v>(&mut self, all: impl Iterator<Item = &'v Value>) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for comment in all.filter(|it| it["state"] != "PENDING" && it["isMinimized"] != true) {
            let text = words(&comment["body"]);
            if text.trim().is_empty() {
                continue;
            }
            // An app's name may also be some user's.
            let mark = if comment["author"]["__typename"] == "Bot" { "[bot]" } else { "" };
            let author = format!("{}{mark}", comment["author"]["login"].as_str().unwrap_or("ghost"));
            let may_write =
                comment["viewerDidAuthor"] == true || (mark.is_empty() && self.may_write(&author, comment)?);
            comments.push(Comment { author, may_write, text, address: words(&comment["url"]) });
        }
        Ok(comments)
    }

    /// A comment's `authorAssociation` would not do: a member or a collaborator may be allowed only to read.
    fn may_write(&mut self, login: &str, comment: &Value) -> Result<bool> {
        if let Some(known) = self.known.get(login) {
            return Ok(*known);
        }
        let path = format!("collaborators/{}/permission", in_address(login));
        let may_write = match if_shown(self.github.api(self.home, &path, None))? {
            Some(answer) => {
                let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
                answer["permission"] == "admin" || answer["permission"] == "write"
            }
            // Only those who may write are told who else may. Someone with a fork can still see it on a review.
            None => {
                let mut theirs = self.reviews.iter().filter(|review| review["author"] == comment["author"]);
                comment["authorAssociation"] == "OWNER" || theirs.any(|it| it["authorCanPushToRepository"] == true)
            }
        };
        self.known.insert(login.to_owned(), may_write);
        Ok(may_write)
    }
}
