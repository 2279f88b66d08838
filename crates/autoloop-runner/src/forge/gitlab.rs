//! GitLab, through `glab`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use autoloop_core::morning::{Comment, FailedCheck, Feedback, Hosted, PullRequest, Thread, in_address};
use autoloop_core::ports::{Branches, Forge};
use serde_json::{Value, json};

use super::program::{Program, Result, entries, if_found, picture_comment, place, words};

/// GitLab knows a draft by this start of its title.
const DRAFT: &str = "Draft: ";
/// The lowest level of access that may push.
const DEVELOPER: u64 = 30;

pub(super) struct GitLab {
    pub(super) glab: Program,
    pub(super) project: Hosted,
}

impl Forge for GitLab {
    fn find(&self, Branches { head, fork, .. }: Branches<'_>) -> Result<Option<PullRequest>> {
        for request in
            self.list(&self.project.path, &format!("/merge_requests?state=opened&source_branch={}", in_address(head)))?
        {
            let pull = self.pull_request(&request)?;
            if pull.fork.as_ref() == fork.map(|fork| &fork.path) {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }

    fn view(&self, number: u64) -> Result<PullRequest> {
        self.pull_request(&self.get(&self.project.path, &format!("/merge_requests/{number}"))?)
    }

    fn open(&self, Branches { head, fork, base }: Branches<'_>, title: &str, body: &str) -> Result<String> {
        let mut request = json!({"source_branch": head, "target_branch": base, "title": format!("{DRAFT}{title}"), "description": body});
        if fork.is_some() {
            request["target_project_id"] = self.get(&self.project.path, "")?["id"].take();
        }
        Ok(words(&self.send("POST", &fork.unwrap_or(&self.project).path, "/merge_requests", &request)?["web_url"]))
    }

    fn update(&self, wanted: &PullRequest) -> Result<()> {
        let title = format!("{}{}", if wanted.is_draft { DRAFT } else { "" }, wanted.title);
        let change = json!({"title": title, "description": wanted.body, "target_branch": wanted.base});
        self.send("PUT", &self.project.path, &format!("/merge_requests/{}", wanted.number), &change).map(drop)
    }

    fn attach(&self, address: &str, pictures: &[(String, PathBuf)]) -> Result<()> {
        let (project, mut uploaded) = (&self.project.path, Vec::new());
        for (caption, file) in pictures {
            let form = ["--method", "POST", "--form", &format!("file=@{}", file.display())];
            uploaded.push((caption, words(&self.api(Program::json, project, "/uploads", &form, "")?["url"])));
        }
        let (number, body) = (address.rsplit('/').next().unwrap_or_default(), picture_comment(uploaded.into_iter()));
        self.send("POST", project, &format!("/merge_requests/{number}/notes"), &json!({"body": body})).map(drop)
    }

    fn feedback(&self, pull: &PullRequest) -> Result<Feedback> {
        let (project, own) = (&self.project.path, format!("/merge_requests/{}", pull.number));
        let (mut feedback, mut writers) = (Feedback::default(), BTreeMap::new());
        for discussion in self.list(project, &format!("{own}/discussions?per_page=100"))? {
            let (position, mut comments) = (&discussion["notes"][0]["position"], Vec::new());
            let notes = || entries(&discussion["notes"]).filter(|note| note["system"] != true);
            for note in notes().filter(|_| notes().any(|note| note["resolvable"] == true && note["resolved"] != true)) {
                let id = note["author"]["id"].as_u64().unwrap_or_default();
                let may_write = writers.get(&id).copied().map_or_else(|| self.may_write(id), Ok)?;
                writers.insert(id, may_write);
                let address = format!("{}#note_{}", pull.address, note["id"]);
                comments.push(Comment {
                    author: words(&note["author"]["username"]),
                    may_write,
                    text: words(&note["body"]),
                    address,
                });
            }
            let place = place(&position["new_path"], position["new_line"].as_u64().or(position["old_line"].as_u64()));
            feedback.threads.push(Thread { place, comments, ..Thread::default() });
        }
        let pipeline = self.get(project, &own)?["head_pipeline"].take();
        let Some((id, project)) = pipeline["id"].as_u64().zip(pipeline["project_id"].as_u64()) else {
            return Ok(feedback);
        };
        let jobs = self.list(&project.to_string(), &format!("/pipelines/{id}/jobs?scope=failed&per_page=100"))?;
        let check = |job: &Value| FailedCheck {
            name: words(&job["name"]),
            address: Some(words(&job["web_url"])),
            // A log that has expired is no reason to leave the job out.
            output: self
                .api(Program::run, &project.to_string(), &format!("/jobs/{}/trace", job["id"]), &[], "")
                .unwrap_or_default(),
        };
        feedback.checks = jobs.iter().filter(|job| job["allow_failure"] != true).map(check).collect();
        Ok(feedback)
    }
}

impl GitLab {
    fn api<T>(
        &self,
        call: fn(&Program, &[&str], &str) -> Result<T>,
        project: &str,
        path: &str,
        more: &[&str],
        input: &str,
    ) -> Result<T> {
        let path = format!("projects/{}{path}", project.replace('/', "%2F"));
        call(&self.glab, &[&["api", &path, "--hostname", &self.project.host], more].concat(), input)
    }

    fn get(&self, project: &str, path: &str) -> Result<Value> {
        self.api(Program::json, project, path, &[], "")
    }

    fn list(&self, project: &str, path: &str) -> Result<Vec<Value>> {
        Ok(self.api(Program::pages, project, path, &["--paginate"], "")?.iter().flat_map(entries).cloned().collect())
    }

    fn send(&self, method: &str, project: &str, path: &str, body: &Value) -> Result<Value> {
        let more = ["--method", method, "--header", "Content-Type: application/json", "--input", "-"];
        self.api(Program::json, project, path, &more, &body.to_string())
    }

    fn may_write(&self, user: u64) -> Result<bool> {
        let member = if_found(self.get(&self.project.path, &format!("/members/all/{user}")))?;
        Ok(member.and_then(|member| member["access_level"].as_u64()) >= Some(DEVELOPER))
    }

    fn pull_request(&self, request: &Value) -> Result<PullRequest> {
        let (title, source) = (words(&request["title"]), &request["source_project_id"]);
        let fork = (*source != request["target_project_id"])
            .then(|| if_found(self.get(&source.to_string(), "")))
            .transpose()?;
        Ok(PullRequest {
            number: request["iid"].as_u64().unwrap_or_default(),
            address: words(&request["web_url"]),
            is_draft: title.starts_with(DRAFT),
            title: title.strip_prefix(DRAFT).unwrap_or(&title).to_owned(),
            body: words(&request["description"]),
            head: words(&request["source_branch"]),
            base: words(&request["target_branch"]),
            fork: fork.map(|project| words(&project.unwrap_or_default()["path_with_namespace"])),
            is_open: request["state"] == "opened",
        })
    }
}
