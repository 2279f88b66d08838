//! The commands that a project's CI runs.

mod github;
mod gitlab;
mod job;
mod matrix;
mod script;

pub(super) use job::{Command, Job, MAY_FAIL};

use super::step::Omission;
use crate::reading::files::{Files, Folder};

/// Every job that judges a change. What is passed over, or cannot be read, goes to `omissions`.
pub(super) fn jobs(files: &dyn Files, omissions: &mut Vec<Omission>) -> Vec<Job> {
    let workflows = Folder::open(files, ".github/workflows");
    let mut jobs = Vec::new();
    for name in workflows.find("*.yml *.yaml") {
        let (path, text) = (workflows.path_of(name), workflows.read(name).unwrap_or_default());
        match github::read(files, &path, &text, omissions) {
            Ok(found) => jobs.extend(found),
            Err(why) => omissions.push(Omission::new(&path, "", why)),
        }
    }
    jobs.extend(gitlab::read(files, omissions));
    jobs
}
