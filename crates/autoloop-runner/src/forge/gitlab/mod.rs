//! GitLab, through `glab`.

mod discussions;
mod pipelines;

use std::path::PathBuf;

use autoloop_core::morning::{Feedback, Hosted, Located, PullRequest, in_address};
use autoloop_core::ports::{Branches, Forge};
use serde_json::{Value, json};

use super::program::{Program, Result, entries, if_found, if_known, located, picture_comment, words};

/// GitLab knows a draft by this start of its title.
const DRAFT: &str = "Draft: ";

pub(super) struct GitLab {
    glab: Program,
    /// Its path is the project's name in the API.
    project: Hosted,
    /// The folder under which the server is installed, with its slash.
    folder: String,
    /// The address of the project's remote, if `glab` knows its server by that.
    remote: Option<String>,
}

impl Forge for GitLab {
    fn locate(&self, address: Option<&str>) -> Result<Option<Located>> {
        let glab = address.map_or_else(|| Ok(self.glab.clone()), |address| self.glab.with_remote(address))?;
        let Some(found) = if_known(glab.json(&["api", "projects/:fullpath"], ""))? else { return Ok(None) };
        let parent = found["forked_from_project"]["path_with_namespace"].as_str().map(str::to_owned);
        Ok(located(&found["web_url"], &found["path_with_namespace"], parent, address))
    }

    fn aim(&mut self, repository: Option<&Located>) {
        if let Some(Located { home, name, address, .. }) = repository {
            self.folder = home.path.strip_suffix(name).unwrap_or_default().to_owned();
            (self.project, self.remote) = (Hosted { host: home.host.clone(), path: name.clone() }, address.clone());
        }
    }

    fn find(&self, Branches { head, fork, .. }: Branches<'_>) -> Result<Option<PullRequest>> {
        for request in
            self.list(&self.project.path, &format!("/merge_requests?state=opened&source_branch={}", in_address(head)))?
        {
            let pull = self.pull_request(&request)?;
            if pull.fork.as_ref().map(|it| it.to_lowercase()) == fork.map(|fork| self.name_of(fork).to_lowercase()) {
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
        let source = fork.map_or(&*self.project.path, |fork| self.name_of(fork));
        Ok(words(&self.send("POST", source, "/merge_requests", &request)?["web_url"]))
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
        Ok(Feedback { threads: self.discussions(pull)?, checks: self.failed_jobs(pull)? })
    }
}

impl GitLab {
    pub(super) fn new(glab: Program, project: Hosted) -> Self {
        Self { glab, project, folder: String::new(), remote: None }
    }

    /// Whether `glab` takes the project's host for one of its servers. It asks no host that it does not know.
    pub(super) fn knows_host(&self) -> bool {
        let address = format!("ssh://git@{}/{}", self.project.host, self.project.path);
        let answer = self.glab.with_remote(&address).and_then(|glab| glab.run(&["api", "projects/:fullpath"], ""));
        !answer.is_err_and(|error| error.is_absence())
    }

    fn name_of<'a>(&self, project: &'a Hosted) -> &'a str {
        project.path.strip_prefix(&self.folder).unwrap_or(&project.path)
    }

    fn call<T>(&self, call: fn(&Program, &[&str], &str) -> Result<T>, args: &[&str], input: &str) -> Result<T> {
        match &self.remote {
            Some(address) => call(&self.glab.with_remote(address)?, args, input),
            None => call(&self.glab, &[args, &["--hostname", &self.project.host]].concat(), input),
        }
    }

    fn api<T>(
        &self,
        call: fn(&Program, &[&str], &str) -> Result<T>,
        project: &str,
        path: &str,
        more: &[&str],
        input: &str,
    ) -> Result<T> {
        let path = format!("projects/{}{path}", project.replace('/', "%2F"));
        self.call(call, &[&["api", &path], more].concat(), input)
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
