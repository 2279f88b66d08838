//! GitHub's GraphQL and REST answers. A test holds the first kind to GitHub's published schema.

use serde_json::{Value, json};

use super::repository::{MAINTAINER, Pull, Remark, Repository, words};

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
        ("PATCH", ["repos", "shop", "till", "pulls", number]) => {
            let pull = repository.pulls.get_mut(number.parse::<usize>().ok()? - 1)?;
            [pull.title, pull.body, pull.base] = ["title", "body", "base"].map(|key| words(&body[key]));
            json!({"number": number.parse::<usize>().ok()})
        }
        ("GET", ["repos", "shop", "till", "collaborators", login, "permission", ..]) => {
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
    let all = || (1..).zip(&repository.pulls);
    let name = query.split(['(', '{']).find_map(|head| head.rsplit_once("query ").or(head.rsplit_once("mutation ")))?.1;
    Some(match name.trim() {
        "RepositoryInfo" => json!({"repository": {
            "id": "R_1", "databaseId": 1, "name": "till", "owner": owner(), "sshUrl": "git@github.localhost:shop/till.git",
            "hasIssuesEnabled": true, "hasWikiEnabled": false,
            "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"},
            "mergeCommitAllowed": true, "rebaseMergeAllowed": true, "squashMergeAllowed": true,
        }}),
        "PullRequestList" | "PullRequestForBranch" => {
            let head = variables["headBranch"].as_str().or(variables["headRefName"].as_str());
            let nodes: Vec<_> = all().filter(|(_, it)| !it.is_closed && Some(&*it.head) == head).map(pull).collect();
            json!({"repository": {"defaultBranchRef": {"name": "main"}, "pullRequests": {
                "totalCount": nodes.len(), "nodes": nodes, "pageInfo": {"hasNextPage": false},
            }}})
        }
        "PullRequestByNumber" => {
            json!({"repository": {"pullRequest": all().find(|(number, _)| variables["pr_number"] == *number).map(pull)}})
        }
        "PullRequestCreate" => {
            let input = &variables["input"];
            let [title, body, head, base] =
                ["title", "body", "headRefName", "baseRefName"].map(|key| words(&input[key]));
            repository.pulls.push(Pull { title, body, head, base, is_draft: input["draft"] == true, is_closed: false });
            json!({"createPullRequest": {"pullRequest": pull((repository.pulls.len(), repository.pulls.last()?))}})
        }
        "CommentCreate" => {
            repository.comments.push(words(&variables["input"]["body"]));
            json!({"addComment": {"commentEdge": {"node": {"url": format!("{HOME}/pull/1#issuecomment-1")}}}})
        }
        "Feedback" => json!({"repository": {"pullRequest": feedback(repository, variables["endCursor"].as_str())}}),
        _ => return None,
    })
}

fn owner() -> Value {
    json!({"__typename": "Organization", "id": "O_1", "login": "shop"})
}

fn pull((number, pull): (usize, &Pull)) -> Value {
    json!({
        "id": format!("PR_{number}"), "number": number, "url": format!("{HOME}/pull/{number}"),
        "title": pull.title, "body": pull.body, "isDraft": pull.is_draft, "state": if pull.is_closed { "CLOSED" } else { "OPEN" },
        "headRefName": pull.head, "baseRefName": pull.base, "isCrossRepository": false,
        "repository": {"id": "R_1", "name": "till", "nameWithOwner": "shop/till", "databaseId": 1, "viewerPermission": "WRITE"},
        "headRepository": {"id": "R_1", "name": "till", "nameWithOwner": "shop/till"}, "headRepositoryOwner": owner(),
    })
}

/// One conversation to a page, so that every test turns pages.
fn feedback(repository: &Repository, cursor: Option<&str>) -> Value {
    let at: usize = cursor.map_or(0, |cursor| cursor.parse().unwrap());
    let thread = |remark: &Remark| {
        json!({"isResolved": remark.is_resolved, "path": remark.path, "line": 1, "originalLine": 1, "comments": {"nodes": [{
            "author": {"__typename": "User", "login": remark.author}, "body": remark.text, "state": "SUBMITTED",
            "url": format!("{HOME}/pull/1#discussion_r{at}"), "isMinimized": false, "diffHunk": "@@ -0,0 +1 @@\n+work",
        }]}})
    };
    let conclusion = if repository.failed_job.is_some() { "FAILURE" } else { "SUCCESS" };
    let checks = json!([
        {"__typename": "CheckRun", "name": "lint", "conclusion": conclusion, "detailsUrl": format!("{HOME}/actions/runs/5/job/77"),
         "databaseId": 77, "checkSuite": {"app": {"slug": "github-actions"}}},
        {"__typename": "StatusContext", "context": "coverage", "state": "SUCCESS"},
    ]);
    json!({
        "reviewThreads": {
            "pageInfo": {"hasNextPage": at + 1 < repository.remarks.len(), "endCursor": (at + 1).to_string()},
            "nodes": Vec::from_iter(repository.remarks.get(at).map(thread)),
        },
        "latestOpinionatedReviews": {"nodes": []},
        "commits": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]},
    })
}
