//! GitHub's GraphQL and REST answers. A test holds the first kind to GitHub's published schema.

use serde_json::{Value, json};

use super::repository::{MAINTAINER, Note, PATHS, Pull, Remark, Repository, USER, words};

const HOME: &str = "http://github.localhost/shop/till";

pub(super) fn answer(repository: &mut Repository, method: &str, url: &str, body: &Value) -> Option<Value> {
    if method == "POST" && url.contains("github.localhost/user-attachments/assets?") {
        repository.uploads += 1;
        return Some(
            json!({"url": format!("http://github.localhost/user-attachments/assets/upload-{}", repository.uploads)}),
        );
    }
    let path: Vec<_> = url.strip_prefix("http://api.github.localhost/")?.split(['/', '?']).collect();
    Some(match (method, path.as_slice()) {
        ("POST", ["graphql"]) if repository.refuses_drafts && body["variables"]["input"]["draft"] == true => {
            let message = "Draft pull requests are not supported in this repository.";
            json!({"data": {"createPullRequest": null}, "errors": [{"type": "UNPROCESSABLE", "path": ["createPullRequest"], "message": message}]})
        }
        ("POST", ["graphql"]) => {
            let data = graphql(repository, body["query"].as_str()?, &body["variables"])?;
            repository.exchanges.push(json!({"query": body["query"], "variables": body["variables"], "data": data}));
            match data["repository"].get("pullRequest") {
                Some(Value::Null) => {
                    json!({"data": data, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a PullRequest."}]})
                }
                _ => json!({"data": data}),
            }
        }
        ("PATCH", ["repos", owner, "till", "pulls", number]) => {
            let pull = repository
                .pulls
                .get_mut(number.parse::<usize>().ok()? - 1)
                .filter(|it| it.target == format!("{owner}/till"))?;
            [pull.title, pull.body, pull.base] = ["title", "body", "base"].map(|key| words(&body[key]));
            json!({"number": number.parse::<usize>().ok()})
        }
        ("GET", ["repos", _, "till", "collaborators", ..]) if repository.is_read_only => {
            json!({"message": "Must have push access to view collaborator permission.", "status": "403"})
        }
        ("GET", ["repos", _, "till", "collaborators", login, "permission", ..]) => {
            let level = if *login == MAINTAINER { "write" } else { "read" };
            json!({"permission": level, "role_name": level, "user": {"login": login}})
        }
        ("GET", ["repos", "shop", "till", "actions", "jobs", "77", "logs", ..]) => {
            let log = format!(
                "{}\n##[error]Process completed with exit code 1.\nPost job cleanup.",
                repository.failed_job.as_ref()?
            );
            log.lines().map(|line| format!("2030-01-31T07:00:00.1234567Z {line}\n")).collect::<String>().into()
        }
        _ => return None,
    })
}

fn graphql(repository: &mut Repository, query: &str, variables: &Value) -> Option<Value> {
    let path = format!("{}/till", words(&variables["owner"]));
    let all = || (1..).zip(&repository.pulls).filter(|(_, pull)| pull.target == path);
    let name = query.split(['(', '{']).find_map(|head| head.rsplit_once("query ").or(head.rsplit_once("mutation ")))?.1;
    let page = |nodes, size| page(nodes, size, variables["endCursor"].as_str());
    let of_pull = |fields: Value| json!({"repository": {"pullRequest": fields}});
    Some(match name.trim() {
        "RepositoryInfo" if PATHS.contains(&&*path) => json!({"repository": described(&path)}),
        "PullRequestList" | "PullRequestForBranch" => {
            let head = variables["headBranch"].as_str().or(variables["headRefName"].as_str());
            let nodes: Vec<_> = all().filter(|(_, it)| !it.is_closed && Some(&*it.head) == head).map(pull).collect();
            json!({"repository": {"defaultBranchRef": {"name": "main"}, "pullRequests": {
                "totalCount": nodes.len(), "nodes": nodes, "pageInfo": {"hasNextPage": false},
            }}})
        }
        "PullRequestByNumber" => of_pull(json!(all().find(|(number, _)| variables["pr_number"] == *number).map(pull))),
        "PullRequestCreate" => {
            let input = &variables["input"];
            let [title, body, head, base, target] =
                ["title", "body", "headRefName", "baseRefName", "repositoryId"].map(|key| words(&input[key]));
            let (source, head) = match head.split_once(':') {
                Some((owner, head)) => (format!("{owner}/till"), head.to_owned()),
                None => (target.clone(), head),
            };
            let is_draft = input["draft"] == true;
            repository.pulls.push(Pull { title, body, head, base, is_draft, is_closed: false, target, source });
            json!({"createPullRequest": {"pullRequest": pull((repository.pulls.len(), repository.pulls.last()?))}})
        }
        "CommentCreate" => {
            repository.comments.push(words(&variables["input"]["body"]));
            json!({"addComment": {"commentEdge": {"node": {"url": format!("{HOME}/pull/1#issuecomment-1")}}}})
        }
        // One to a page, so that every test turns pages.
        "Threads" => of_pull(json!({"reviewThreads": page((0..).zip(&repository.remarks).map(thread).collect(), 1)})),
        "Reviews" => of_pull(json!({"reviews": page(notes(repository, true), 1)})),
        "Comments" => of_pull(json!({"comments": page(notes(repository, false), 1)})),
        "Checks" => {
            let commit = json!({"statusCheckRollup": {"contexts": page(checks(repository), 100)}});
            of_pull(json!({"commits": {"nodes": [{"commit": commit}]}}))
        }
        _ => return None,
    })
}

/// A repository's path is also its id.
fn described(path: &str) -> Value {
    let login = path.split('/').next();
    json!({
        "id": path, "databaseId": 1, "name": "till", "nameWithOwner": path, "url": format!("http://github.localhost/{path}"),
        "owner": {"__typename": "User", "id": login, "login": login}, "sshUrl": format!("git@github.localhost:{path}.git"),
        "parent": (path == PATHS[1]).then(|| described(PATHS[0])), "hasIssuesEnabled": true, "hasWikiEnabled": false,
        "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"},
        "mergeCommitAllowed": true, "rebaseMergeAllowed": true, "squashMergeAllowed": true,
    })
}

fn pull((number, pull): (usize, &Pull)) -> Value {
    json!({
        "id": format!("PR_{number}"), "number": number, "url": format!("http://github.localhost/{}/pull/{number}", pull.target),
        "title": pull.title, "body": pull.body, "isDraft": pull.is_draft, "state": if pull.is_closed { "CLOSED" } else { "OPEN" },
        "headRefName": pull.head, "baseRefName": pull.base, "isCrossRepository": pull.source != pull.target,
        "repository": described(&pull.target),
        "headRepository": described(&pull.source), "headRepositoryOwner": described(&pull.source)["owner"],
    })
}

fn page(nodes: Vec<Value>, size: usize, cursor: Option<&str>) -> Value {
    let start: usize = cursor.map_or(0, |cursor| cursor.parse().unwrap());
    let end = nodes.len().min(start + size);
    json!({"pageInfo": {"hasNextPage": end < nodes.len(), "endCursor": end.to_string()}, "nodes": nodes[start..end]})
}

fn time(nth: usize) -> String {
    format!("2030-01-31T07:{:02}:{:02}Z", nth / 60, nth % 60)
}

fn comment(author: &str, text: &str, anchor: &str) -> Value {
    json!({
        "author": {"__typename": if author == "robot" { "Bot" } else { "User" }, "login": author}, "body": text,
        "authorAssociation": "MEMBER", "viewerDidAuthor": author == USER, "url": format!("{HOME}/pull/1#{anchor}"),
        "isMinimized": false,
    })
}

fn thread((nth, remark): (usize, &Remark)) -> Value {
    let mut comment = comment(remark.author, remark.text, &format!("discussion_r{nth}"));
    (comment["state"], comment["diffHunk"]) = (json!("SUBMITTED"), json!("@@ -0,0 +1 @@\n+work"));
    json!({"isResolved": remark.is_resolved, "path": remark.path, "line": 1, "originalLine": 1, "comments": {"nodes": [comment]}})
}

/// The reviews, or else the plain comments.
fn notes(repository: &Repository, are_reviews: bool) -> Vec<Value> {
    let mut nodes = Vec::new();
    for (nth, (author, kind, text)) in repository.notes.iter().enumerate() {
        let mut node = comment(author, text, &format!("note-{nth}"));
        if *kind == Note::Comment {
            node["createdAt"] = json!(time(nth));
        } else {
            node["state"] = json!(if *kind == Note::Approval { "APPROVED" } else { "COMMENTED" });
            (node["submittedAt"], node["authorCanPushToRepository"]) = (json!(time(nth)), json!(*author == MAINTAINER));
        }
        nodes.extend((are_reviews != (*kind == Note::Comment)).then_some(node));
    }
    nodes
}

fn checks(repository: &Repository) -> Vec<Value> {
    let lint = ("lint".to_owned(), if repository.failed_job.is_some() { "FAILURE" } else { "SUCCESS" }, "");
    let run = |(nth, (name, conclusion, annotation)): (usize, &(String, &str, &str))| {
        let (id, notes) = (77 + nth, Vec::from_iter((!annotation.is_empty()).then(|| json!({"message": annotation}))));
        json!({
            "__typename": "CheckRun", "name": name, "conclusion": conclusion, "databaseId": id, "startedAt": time(nth),
            "detailsUrl": format!("{HOME}/actions/runs/5/job/{id}"), "annotations": {"nodes": notes},
            "checkSuite": {"app": {"slug": "github-actions"}, "workflowRun": {"event": "pull_request", "workflow": {"name": "CI"}}},
        })
    };
    let status =
        json!({"__typename": "StatusContext", "context": "coverage", "state": "SUCCESS", "createdAt": time(0)});
    [&lint].into_iter().chain(&repository.checks).enumerate().map(run).chain([status]).collect()
}
