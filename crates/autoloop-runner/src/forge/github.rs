//! GitHub, through `gh`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use autoloop_core::morning::{Comment, FailedCheck, Feedback, Hosted, PullRequest, Thread, in_address};
use autoloop_core::ports::{Branches, Forge, ForgeError};
use serde_json::{Value, json};

use super::program::{Program, Result, entries, if_found, picture_comment, place, words};

const FIELDS: &str =
    "number,url,title,body,state,isDraft,headRefName,baseRefName,isCrossRepository,headRepository,headRepositoryOwner";

pub(super) struct GitHub {
    pub(super) gh: Program,
    /// Without one, `gh` finds it among the remotes.
    pub(super) repository: Option<Hosted>,
}

impl Forge for GitHub {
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

    fn open(&self, Branches { head, fork, base }: Branches<'_>, title: &str, body: &str) -> Result<String> {
        let head = format!("--head={}{head}", fork.map(|fork| format!("{}:", fork.owner())).unwrap_or_default());
        let args =
            ["create", "--draft", &head, &format!("--base={base}"), &format!("--title={title}"), "--body-file", "-"];
        Ok(self.pr(Program::run, &args, body)?.trim().lines().next_back().unwrap_or_default().to_owned())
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
        let (owner, name) = home.path.split_once('/').unwrap_or_default();
        let values = [("query", include_str!("feedback.graphql")), ("owner", owner), ("name", name)];
        let values = values.map(|(key, value)| format!("--raw-field={key}={value}"));
        let number = format!("--field=number={}", pull.number);
        let args =
            ["api", "graphql", "--hostname", &home.host, "--paginate", &values[0], &values[1], &values[2], &number];
        let pages = self.gh.pages(&args, "")?;
        let pages: Vec<_> = pages.iter().map(|page| &page["data"]["repository"]["pullRequest"]).collect();
        let first = pages
            .first()
            .filter(|page| page.is_object())
            .ok_or_else(|| self.gh.failed("its answer lacks the pull request"))?;

        let (mut feedback, mut writers) = (Feedback::default(), BTreeMap::new());
        let threads = pages.iter().flat_map(|page| entries(&page["reviewThreads"]["nodes"]));
        for thread in threads.filter(|thread| thread["isResolved"] == false) {
            let comments = &thread["comments"]["nodes"];
            feedback.threads.push(Thread {
                place: place(&thread["path"], thread["line"].as_u64().or(thread["originalLine"].as_u64())),
                excerpt: words(&comments[0]["diffHunk"]),
                comments: self.comments(&home, entries(comments), &mut writers)?,
            });
        }
        for review in
            entries(&first["latestOpinionatedReviews"]["nodes"]).filter(|it| it["state"] == "CHANGES_REQUESTED")
        {
            let comments = self.comments(&home, [review].into_iter(), &mut writers)?;
            feedback.threads.push(Thread { comments, ..Thread::default() });
        }
        let checks = entries(&first["commits"]["nodes"][0]["commit"]["statusCheckRollup"]["contexts"]["nodes"]);
        feedback.checks = checks.filter_map(|check| self.failed_check(&home, check)).collect();
        Ok(feedback)
    }
}

impl GitHub {
    fn pr<T>(&self, call: fn(&Program, &[&str], &str) -> Result<T>, args: &[&str], input: &str) -> Result<T> {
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

    /// Without those that are hidden, or that their author has yet to submit.
    fn comments<'a>(
        &self,
        home: &Hosted,
        all: impl Iterator<Item = &'a Value>,
        writers: &mut BTreeMap<String, bool>,
    ) -> Result<Vec<Comment>> {
        let is_shown = |it: &&Value| {
            it["state"] != "PENDING" && it["isMinimized"] != true && !words(&it["body"]).trim().is_empty()
        };
        let comment = |comment: &Value| {
            // An app's name may also be some user's.
            let mark = if comment["author"]["__typename"] == "Bot" { "[bot]" } else { "" };
            let author = format!("{}{mark}", comment["author"]["login"].as_str().unwrap_or("ghost"));
            let may_write = match writers.get(&author) {
                Some(known) => *known,
                None => mark.is_empty() && self.may_write(home, &author)?,
            };
            writers.insert(author.clone(), may_write);
            Ok(Comment { author, may_write, text: words(&comment["body"]), address: words(&comment["url"]) })
        };
        all.filter(is_shown).map(comment).collect()
    }

    /// A comment's `authorAssociation` would not do: a member or a collaborator may be allowed only to read.
    fn may_write(&self, home: &Hosted, login: &str) -> Result<bool> {
        let answer = match if_found(self.api(home, &format!("collaborators/{}/permission", in_address(login)), None)) {
            // Only those who may write are told who else may.
            Err(ForgeError::Failed(_, said)) if said.contains("HTTP 403") => None,
            answer => answer?,
        };
        let answer: Value = serde_json::from_str(&answer.unwrap_or_default()).unwrap_or_default();
        Ok(answer["permission"] == "admin" || answer["permission"] == "write")
    }

    /// It is coloured, and is made plain before anyone sees it. Newer releases want to be told so, and older ones refuse that.
    fn log(&self, home: &Hosted, job: u64) -> Result<String> {
        let path = format!("repos/{}/actions/jobs/{job}/logs", home.path);
        let args = ["api", &path, "--hostname", &home.host, "--allow-escape-sequences"];
        self.gh.run(&args, "").or_else(|_| self.gh.run(&args[..4], ""))
    }

    fn failed_check(&self, home: &Hosted, check: &Value) -> Option<FailedCheck> {
        let either = |one: &str, other: &str| check[one].as_str().or(check[other].as_str()).map(str::to_owned);
        ["FAILURE", "ERROR", "TIMED_OUT"].contains(&either("conclusion", "state")?.as_str()).then_some(())?;
        let job = check["databaseId"].as_u64().filter(|_| check["checkSuite"]["app"]["slug"] == "github-actions");
        // A log that has expired is no reason to leave the check out.
        let log = job.and_then(|job| self.log(home, job).ok());
        let said = [either("title", "description"), either("summary", "summary"), log.as_deref().map(up_to_failure)];
        let output = said.into_iter().flatten().collect::<Vec<_>>().join("\n");
        Some(FailedCheck { name: either("name", "context")?, address: either("detailsUrl", "targetUrl"), output })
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

/// A job's log without the time on each line, and without the tidying up that follows its last error.
fn up_to_failure(log: &str) -> String {
    let is_time = |word: &str| word.trim_start_matches('\u{feff}').parse::<jiff::Timestamp>().is_ok();
    let lines =
        log.lines().map(|line| line.split_once(' ').filter(|(first, _)| is_time(first)).map_or(line, |it| it.1));
    let lines: Vec<_> = lines.collect();
    lines[..lines.iter().rposition(|line| line.starts_with("##[error]")).map_or(lines.len(), |last| last + 1)]
        .join("\n")
}
