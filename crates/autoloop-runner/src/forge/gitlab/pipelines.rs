//! The jobs that fail in a merge request's last pipeline, and in the pipelines that it started.

use autoloop_core::morning::{FailedCheck, PullRequest};
use serde_json::Value;

use super::GitLab;
use crate::forge::program::{Program, Result, if_found, words};

/// GitLab allows children two levels deep.
const DEPTH: usize = 2;

impl GitLab {
    pub(super) fn failed_jobs(&self, pull: &PullRequest) -> Result<Vec<FailedCheck>> {
        let pipeline =
            self.get(&self.project.path, &format!("/merge_requests/{}", pull.number))?["head_pipeline"].take();
        if let Some(errors) = pipeline["yaml_errors"].as_str() {
            let address = Some(words(&pipeline["web_url"]));
            return Ok(vec![FailedCheck { name: "pipeline".to_owned(), address, output: errors.to_owned() }]);
        }
        match pipeline["id"].as_u64().zip(pipeline["project_id"].as_u64()) {
            Some((id, project)) => self.failed_in(project, id, DEPTH),
            None => Ok(Vec::new()),
        }
    }

    fn failed_in(&self, project: u64, pipeline: u64, depth: usize) -> Result<Vec<FailedCheck>> {
        let list = |what: &str| self.list(&project.to_string(), &format!("/pipelines/{pipeline}/{what}per_page=100"));
        let mut failed = Vec::new();
        for job in list("jobs?scope=failed&")?.iter().filter(|job| job["allow_failure"] != true) {
            // A log that has expired is no reason to leave the job out.
            let log = self.api(Program::run, &project.to_string(), &format!("/jobs/{}/trace", job["id"]), &[], "");
            failed.push(check(job, log.ok()));
        }
        // GitLab 19.2 has a new name for the list.
        let triggers = match if_found(list("bridges?"))? {
            Some(triggers) => triggers,
            None => if_found(list("trigger_jobs?"))?.unwrap_or_default(),
        };
        // A trigger passes once its pipeline exists, unless it is told to wait, so each is followed.
        for trigger in triggers.iter().filter(|trigger| trigger["allow_failure"] != true) {
            let started = &trigger["downstream_pipeline"];
            // Another project's jobs cannot be mended here.
            let is_child = started["project_id"].as_u64().is_none_or(|other| other == project);
            let below = match started["id"].as_u64() {
                Some(child) if is_child && depth > 0 => if_found(self.failed_in(project, child, depth - 1))?,
                _ => None,
            };
            let below = below.unwrap_or_default();
            if below.is_empty() && trigger["status"] == "failed" {
                failed.push(check(trigger, None));
            }
            let name = words(&trigger["name"]);
            failed.extend(below.into_iter().map(|job| FailedCheck { name: format!("{name}: {}", job.name), ..job }));
        }
        Ok(failed)
    }
}

fn check(job: &Value, log: Option<String>) -> FailedCheck {
    let output = log.filter(|log| !log.trim().is_empty()).unwrap_or_else(|| words(&job["failure_reason"]));
    FailedCheck { name: words(&job["name"]), address: Some(words(&job["web_url"])), output }
}
