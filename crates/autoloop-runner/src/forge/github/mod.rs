//! GitHub, through `gh`.

mod checks;
mod reviews;

use std::path::PathBuf;

use autoloop_core::morning::{Feedback, Hosted, Located, PullRequest};
use autoloop_core::ports::{Branches, Forge, ForgeError};
use serde_json::{Value, json};

use super::program::{Program, Result, entries, if_known, is_named, located, picture_comment, words};

const FIELDS: &str =
    "number,url,title,body,state,isDraft,headRefName,baseRefName,isCrossRepository,headRepository,headRepositoryOwner";

pub(super) struct GitHub {
    gh: Program,
    /// Without one, `gh` finds it among the remotes.
    repository: Option<Hosted>,
    /// The work is for a remote that `gh` does not know, so the repository that it would find is another.
    is_elsewhere: bool,
}

/// Whether the host is GitHub's, going by its name alone.
pub(super) fn is_known(repository: &Hosted) -> bool {
    repository.host == "github.com" || is_named("GH_HOST", repository)
}

impl Forge for GitHub {
    fn locate(&self, address: Option<&str>) -> Result<Option<Located>> {
        // Unlike the commands for pull requests, this one does not read the variable.
        let (gh, named) = match address {
            Some(address) => (self.gh.with_remote(address)?, None),
            None => (self.gh.clone(), std::env::var("GH_REPO").ok().filter(|name| !name.is_empty())),
        };
        let args = ["repo", "view", "--json", "url,nameWithOwner,parent"].into_iter().chain(named.as_deref());
        let Some(found) = if_known(gh.json(&Vec::from_iter(args), ""))? else { return Ok(None) };
        let parent = &found["parent"];
        let parent = parent["name"].as_str().map(|name| format!("{}/{name}", words(&parent["owner"]["login"])));
        Ok(located(&found["url"], &found["nameWithOwner"], parent, address))
    }

    fn aim(&mut self, repository: Option<&Located>) {
        self.repository = repository.filter(|it| it.is_confirmed || is_known(&it.home)).map(|it| it.home.clone());
        self.is_elsewhere = self.repository.is_none();
    }

    fn find(&self, Branches { head, fork, .. }: Branches<'_>) -> Result<Option<PullRequest>> {
        let listed =
            self.pr(Program::json, &["list", &format!("--head={head}"), "--state=open", "--json", FIELDS], "")?;
        // Anyone's fork may have a branch of the same name.
        let is_ours = |pull: &PullRequest| {
            pull.fork.as_ref().map(|it| it.to_lowercase()) == fork.map(|it| it.path.to_lowercase())
        };
        Ok(entries(&listed).map(pull_request).find(is_ours))
    }

    fn view(&self, number: u64) -> Result<PullRequest> {
        Ok(pull_request(&self.pr(Program::json, &["view", &number.to_string(), "--json", FIELDS], "")?))
    }

    fn open(&self, branches: Branches<'_>, title: &str, body: &str) -> Result<String> {
        self.create(branches, title, body, &["--draft"])
    }

    fn open_ready(&self, branches: Branches<'_>, title: &str, body: &str) -> Result<String> {
        self.create(branches, title, body, &[])
    }

    // Not `gh pr edit`, whose older releases ask for a field that GitHub has removed.
    fn update(&self, wanted: &PullRequest) -> Result<()> {
        let change = json!({"title": wanted.title, "body": wanted.body, "base": wanted.base});
        self.api(&self.home(wanted)?, &format!("pulls/{}", wanted.number), Some(&change)).map(drop)
    }

    fn attach(&self, address: &str, pictures: &[(String, PathBuf)]) -> Result<()> {
        let files =
            Vec::from_iter(pictures.iter().map(|(caption, file)| format!("--attach={}#{caption}", file.display())));
        let args = Vec::from_iter(
            ["comment", address, "--body-file", "-"].into_iter().chain(files.iter().map(String::as_str)),
        );
        let body = picture_comment(pictures.iter().map(|(caption, file)| (caption, format!("<{}>", file.display()))));
        self.pr(Program::run, &args, &body).map(drop)
    }

    fn feedback(&self, pull: &PullRequest) -> Result<Feedback> {
        let home = self.home(pull)?;
        Ok(Feedback {
            threads: self.conversations(&home, pull.number)?,
            checks: self.failed_checks(&home, pull.number)?,
        })
    }
}

impl GitHub {
    pub(super) fn new(gh: Program, repository: Option<&Hosted>) -> Self {
        Self { gh, repository: repository.filter(|home| is_known(home)).cloned(), is_elsewhere: false }
    }

    fn create(
        &self,
        Branches { head, fork, base }: Branches<'_>,
        title: &str,
        body: &str,
        more: &[&str],
    ) -> Result<String> {
        let head = format!("--head={}{head}", fork.map(|fork| format!("{}:", fork.owner())).unwrap_or_default());
        let args = ["create", &head, &format!("--base={base}"), &format!("--title={title}"), "--body-file", "-"];
        let printed = self.pr(Program::run, &[&args, more].concat(), body)?;
        Ok(printed.trim().lines().next_back().unwrap_or_default().to_owned())
    }

    /// All the nodes of one list of a pull request's, which is at the JSON pointer `list`. `gh` pages only one list a query.
    fn nodes(&self, home: &Hosted, number: u64, query: &str, list: &str) -> Result<Vec<Value>> {
        let (owner, name) = home.path.split_once('/').unwrap_or_default();
        let values = [("query", query), ("owner", owner), ("name", name)];
        let values = values.map(|(key, value)| format!("--raw-field={key}={value}"));
        let number = format!("--field=number={number}");
        let args =
            ["api", "graphql", "--hostname", &home.host, "--paginate", &values[0], &values[1], &values[2], &number];
        let mut nodes = Vec::new();
        for page in self.gh.pages(&args, "")? {
            let pull = &page["data"]["repository"]["pullRequest"];
            if !pull.is_object() {
                return Err(self.gh.failed("its answer lacks the pull request"));
            }
            nodes.extend(pull.pointer(list).into_iter().flat_map(|list| entries(&list["nodes"])).cloned());
        }
        Ok(nodes)
    }

    fn pr<T>(&self, call: fn(&Program, &[&str], &str) -> Result<T>, args: &[&str], input: &str) -> Result<T> {
        if self.is_elsewhere {
            return Err(ForgeError::UnknownHost);
        }
        let repository = self.repository.as_ref().map(|home| format!("--repo={}/{}", home.host, home.path));
        let args: Vec<_> = ["pr"].iter().chain(args).copied().chain(repository.as_deref()).collect();
        match call(&self.gh, &args, input) {
            // With no login at all it says so first, even where the remote is no GitHub's.
            Err(ForgeError::Login { said, .. }) if repository.is_none() && !said.contains("HTTP 401") => {
                Err(ForgeError::UnknownHost)
            }
            other => other,
        }
    }

    fn home(&self, pull: &PullRequest) -> Result<Hosted> {
        let home = Hosted::of_page(&pull.address, "pull").map(|(home, _)| home).or(self.repository.clone());
        home.ok_or_else(|| self.gh.failed(format!("`{}` is not the address of a pull request", pull.address)))
    }

    fn api(&self, home: &Hosted, path: &str, change: Option<&Value>) -> Result<String> {
        let path = format!("repos/{}/{path}", home.path);
        let sending = change.into_iter().flat_map(|_| ["--method", "PATCH", "--input", "-"]);
        let args: Vec<_> = ["api", &path, "--hostname", &home.host].into_iter().chain(sending).collect();
        self.gh.run(&args, &change.map(Value::to_string).unwrap_or_default())
    }
}

fn pull_request(pull: &Value) -> PullRequest {
    let fork =
        || format!("{}/{}", words(&pull["headRepositoryOwner"]["login"]), words(&pull["headRepository"]["name"]));
    PullRequest {
        number: pull["number"].as_u64().unwrap_or_default(),
        address: words(&pull["url"]),
        title: words(&pull["title"]),
        body: words(&pull["body"]),
        head: words(&pull["headRefName"]),
        base: words(&pull["baseRefName"]),
        fork: (pull["isCrossRepository"] == true).then(fork),
        is_open: pull["state"] == "OPEN",
        is_draft: pull["isDraft"] == true,
    }
}
