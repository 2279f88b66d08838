//! GitLab's REST answers.

use serde_json::{Value, json};

use super::repository::{MAINTAINER, Pull, Remark, Repository, words};

pub(super) fn answer(repository: &mut Repository, method: &str, url: &str, body: &Value) -> Option<Value> {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let path: Vec<_> = path.strip_prefix("/api/v4/projects/")?.split('/').collect();
    let ["shop%2Ftill" | "9", path @ ..] = path.as_slice() else { return None };
    let with = |pull: &mut Pull| {
        [pull.title, pull.body, pull.base] = ["title", "description", "target_branch"].map(|key| words(&body[key]));
        pull.is_draft = pull.title.starts_with("Draft: ");
    };
    Some(match (method, path) {
        ("GET", ["merge_requests"]) => {
            let is_asked = |pull: &Pull| {
                query.replace("%2F", "/").split('&').any(|it| it == format!("source_branch={}", pull.head))
            };
            (1..).zip(&repository.pulls).filter(|(_, pull)| !pull.is_closed && is_asked(pull)).map(request).collect()
        }
        ("POST", ["merge_requests"]) => {
            repository.pulls.push(Pull { head: words(&body["source_branch"]), ..Pull::default() });
            with(repository.pulls.last_mut()?);
            request((repository.pulls.len(), repository.pulls.last()?))
        }
        ("GET" | "PUT", ["merge_requests", number]) => {
            let number: usize = number.parse().ok()?;
            let pull = repository.pulls.get_mut(number - 1)?;
            (method == "PUT").then(|| with(pull));
            request((number, pull))
        }
        ("GET", ["merge_requests", _, "discussions"]) => (1..).zip(&repository.remarks).map(discussion).collect(),
        ("POST", ["uploads"]) => {
            repository.uploads += 1;
            json!({"id": repository.uploads, "url": format!("/uploads/upload-{}/picture", repository.uploads)})
        }
        ("POST", ["merge_requests", _, "notes"]) => {
            repository.comments.push(words(&body["body"]));
            json!({"id": repository.comments.len()})
        }
        ("GET", ["members", "all", "1"]) => json!({"id": 1, "username": MAINTAINER, "access_level": 30}),
        ("GET", ["pipelines", "5", "jobs"]) => {
            let job = json!({"id": 77, "name": "lint", "allow_failure": false, "web_url": "http://gitlab.localhost/shop/till/-/jobs/77"});
            repository.failed_job.iter().map(|_| job.clone()).collect()
        }
        ("GET", ["jobs", "77", "trace"]) => repository.failed_job.clone()?.into(),
        _ => return None,
    })
}

fn request((number, pull): (usize, &Pull)) -> Value {
    json!({
        "iid": number, "web_url": format!("http://gitlab.localhost/shop/till/-/merge_requests/{number}"),
        "title": pull.title, "description": pull.body, "state": if pull.is_closed { "closed" } else { "opened" },
        "source_branch": pull.head, "target_branch": pull.base, "source_project_id": 9, "target_project_id": 9,
        "head_pipeline": {"id": 5, "project_id": 9},
    })
}

fn discussion((id, remark): (usize, &Remark)) -> Value {
    json!({"notes": [{
        "id": id, "body": remark.text, "system": false, "resolvable": true, "resolved": remark.is_resolved,
        "author": {"id": if remark.author == MAINTAINER { 1 } else { 2 }, "username": remark.author},
        "position": {"new_path": remark.path, "new_line": 1},
    }]})
}
