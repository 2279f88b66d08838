//! GitLab's REST answers.

use serde_json::{Value, json};

use super::repository::{MAINTAINER, Note, PATHS, Pull, Remark, Repository, USER, words};

/// The id of the first of the repositories. The others follow it.
const FIRST: usize = 9;

pub(super) fn answer(repository: &mut Repository, method: &str, url: &str, body: &Value) -> Option<Value> {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let site = repository.site.unwrap_or("gitlab.localhost");
    let path = path.strip_prefix(site.find('/').map_or("", |at| &site[at..]))?.strip_prefix("/api/v4/")?;
    if path == "user" {
        return Some(user(USER));
    }
    let path: Vec<_> = path.strip_prefix("projects/")?.split('/').collect();
    let (project, path) = path.split_first()?;
    let project = *PATHS.iter().find(|it| it.replace('/', "%2F") == *project || id_of(it).to_string() == *project)?;
    let request = |(number, pull): (usize, &Pull)| request(site, number, pull);
    let with = |pull: &mut Pull| {
        [pull.title, pull.body, pull.base] = ["title", "description", "target_branch"].map(|key| words(&body[key]));
        pull.is_draft = pull.title.starts_with("Draft: ");
    };
    Some(match (method, path) {
        ("GET", []) => {
            let mut found = json!({"id": id_of(project), "path_with_namespace": project, "web_url": format!("http://{site}/{project}")});
            if project == PATHS[1] {
                found["forked_from_project"] = json!({"id": FIRST, "path_with_namespace": PATHS[0]});
            }
            found
        }
        ("GET", ["merge_requests"]) => {
            let is_asked = |pull: &Pull| {
                pull.target == project
                    && query.replace("%2F", "/").split('&').any(|it| it == format!("source_branch={}", pull.head))
            };
            (1..).zip(&repository.pulls).filter(|(_, pull)| !pull.is_closed && is_asked(pull)).map(request).collect()
        }
        ("POST", ["merge_requests"]) => {
            let target = body["target_project_id"].as_u64().map_or(project, |id| PATHS[id as usize - FIRST]).to_owned();
            repository.pulls.push(Pull {
                head: words(&body["source_branch"]),
                target,
                source: project.to_owned(),
                ..Pull::default()
            });
            with(repository.pulls.last_mut()?);
            request((repository.pulls.len(), repository.pulls.last()?))
        }
        ("GET" | "PUT", ["merge_requests", number]) => {
            let number: usize = number.parse().ok()?;
            let pull = repository.pulls.get_mut(number - 1).filter(|pull| pull.target == project)?;
            (method == "PUT").then(|| with(pull));
            request((number, pull))
        }
        ("GET", ["merge_requests", _, "discussions"]) => {
            (1..).zip(&repository.remarks).map(discussion).chain((100..).zip(&repository.notes).map(note)).collect()
        }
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
        // A trigger that does not wait for its pipeline.
        ("GET", ["pipelines", "5", "bridges"]) => json!([{
            "id": 78, "name": "packages", "status": "success", "allow_failure": false,
            "downstream_pipeline": {"id": 6, "project_id": FIRST},
        }]),
        ("GET", ["pipelines", "6", "bridges"]) => json!([]),
        ("GET", ["pipelines", "6", "jobs"]) => {
            let job = json!({"id": 79, "name": "unit", "allow_failure": false, "web_url": format!("http://{site}/shop/till/-/jobs/79")});
            repository.failed_child_job.iter().map(|_| job.clone()).collect()
        }
        ("GET", ["jobs", "79", "trace"]) => repository.failed_child_job.clone()?.into(),
        _ => return None,
    })
}

fn id_of(path: &str) -> usize {
    FIRST + PATHS.iter().position(|it| *it == path).unwrap()
}

fn user(name: &str) -> Value {
    let id = [MAINTAINER, USER].iter().position(|it| *it == name).map_or(3, |at| at + 1);
    json!({"id": id, "username": if name == "robot" { "project_9_bot_4ffca2" } else { name }})
}

fn request(site: &str, number: usize, pull: &Pull) -> Value {
    json!({
        "iid": number, "web_url": format!("http://{site}/{}/-/merge_requests/{number}", pull.target),
        "title": pull.title, "description": pull.body, "state": if pull.is_closed { "closed" } else { "opened" },
        "source_branch": pull.head, "target_branch": pull.base,
        "source_project_id": id_of(&pull.source), "target_project_id": id_of(&pull.target),
        "head_pipeline": {"id": 5, "project_id": 9},
    })
}

fn discussion((id, remark): (usize, &Remark)) -> Value {
    json!({"individual_note": false, "notes": [{
        "id": id, "body": remark.text, "system": false, "resolvable": true, "resolved": remark.is_resolved,
        "author": user(remark.author),
        "position": {"new_path": remark.path, "new_line": 1},
    }]})
}

fn note((id, (author, kind, text)): (usize, &(&str, Note, &str))) -> Value {
    let is_approval = *kind == Note::Approval;
    json!({"individual_note": true, "notes": [{
        "id": id, "body": if is_approval { "approved this merge request" } else { text }, "system": is_approval,
        "resolvable": false, "author": user(author),
    }]})
}
