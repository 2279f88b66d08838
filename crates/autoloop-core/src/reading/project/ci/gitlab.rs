//! GitLab's `.gitlab-ci.yml`, with the files of the project that it includes.

use serde_json::{Map, Value};

use super::job::{Command, Job, MAY_FAIL, OCCASIONAL, OUTWARD, SECRET};
use super::script;
use crate::data::globs::Globs;
use crate::reading::files::{Files, Folder, fits};
use crate::reading::project::meaning::is_outward_name;
use crate::reading::project::step::Omission;
use crate::reading::shell::join;
use crate::reading::syntax::{self, members, one_or_many, scalar};

const FILE: &str = ".gitlab-ci.yml";
const NOT_JOBS: &str = ".* default include stages variables workflow image services cache before_script after_script";
const MOST_FILES: usize = 30;
/// GitLab's own limit on `extends`.
const DEEPEST: usize = 11;

pub(super) fn read(files: &dyn Files, omissions: &mut Vec<Omission>) -> Vec<Job> {
    let all = Value::Object(with_includes(files, omissions));
    let mut jobs = Vec::new();
    for (name, job) in members(&all).filter(|(name, job)| !fits(NOT_JOBS, name) && job.is_object()) {
        let source = format!("{FILE}, job {name}");
        let levels = [lineage(&all, job), vec![&all["default"], &all]].concat();
        let key = |key: &str| levels.iter().map(|level| &level[key]).find(|it| !it.is_null()).unwrap_or(&Value::Null);
        if let Some(why) = refusal(name, &key) {
            omissions.push(Omission::new(&source, "", why));
            continue;
        }
        let variables = levels.iter().rev().flat_map(|level| members(&level["variables"]));
        let variables = variables
            .filter_map(|(name, value)| Some((name.to_owned(), scalar(value).or_else(|| scalar(&value["value"]))?)));
        // One part of one is all of the tests.
        let whole = ["CI_NODE_INDEX", "CI_NODE_TOTAL"].map(|name| (name.to_owned(), "1".to_owned()));
        let whole = whole.into_iter().filter(|_| key("parallel").is_number());
        let base = Command { variables: variables.chain(whole).collect(), ..Command::default() };
        // The lines share one shell, so each is read after those that were taken before it.
        let (mut taken, mut commands) = (String::new(), Vec::new());
        for line in ["before_script", "script"].into_iter().flat_map(|part| lines(&all, key(part))) {
            match script::commands(&format!("{taken}\n{line}"), &base) {
                Ok(found) => (commands, taken) = (found, format!("{taken}\n{line}")),
                Err(why) => omissions.push(Omission::new(&source, &line, why)),
            }
        }
        jobs.push(Job { source, commands });
    }
    jobs
}

fn with_includes(files: &dyn Files, omissions: &mut Vec<Omission>) -> Map<String, Value> {
    let (mut all, mut paths, mut next) = (Map::new(), vec![FILE.to_owned()], 0);
    while let Some(path) = paths.get(next).filter(|_| next < MOST_FILES).cloned() {
        next += 1;
        let file = match files.read(&path).map(|text| syntax::yaml(&text)) {
            Some(Ok(file)) => file,
            None if path == FILE => continue,
            failed => {
                let why = failed.and_then(Result::err).unwrap_or_else(|| "there is no such file".to_owned());
                omissions.push(Omission::new(&path, "", why));
                continue;
            }
        };
        for include in one_or_many(&file["include"]) {
            match include.as_str().or(include["local"].as_str()).filter(|path| !path.contains("://")) {
                Some(local) => {
                    let mut found = matching(files, &join("", local));
                    found.retain(|path| !paths.contains(path));
                    paths.extend(found);
                }
                None => omissions.push(Omission::new(&path, &include.to_string(), "it is in another repository")),
            }
        }
        members(&file).for_each(|(key, value)| _ = all.entry(key).or_insert_with(|| value.clone()));
    }
    all
}

/// The files that an `include` names, which may have wildcards.
fn matching(files: &dyn Files, path: &str) -> Vec<String> {
    let Some((start, _)) = path.split_once('*') else { return vec![path.to_owned()] };
    // To GitLab, `**.yml` is any such file at any depth.
    let glob = format!("/{}", path.replace("**.", "**/*."));
    let Ok(glob) = Globs::new(Some(&[glob])) else { return Vec::new() };
    let top = Folder::open(files, start.rsplit_once('/').map_or("", |(folder, _)| folder));
    top.descendants("").iter().flat_map(Folder::files).filter(|file| glob.matches(file)).collect()
}

/// The job, and then what it extends, the strongest first.
fn lineage<'a>(all: &'a Value, job: &'a Value) -> Vec<&'a Value> {
    let (mut found, mut pending) = (Vec::new(), vec![job]);
    while let Some(level) = pending.pop().filter(|_| found.len() < DEEPEST) {
        found.push(level);
        pending.extend(one_or_many(&level["extends"]).iter().filter_map(|name| all.get(name.as_str()?)));
    }
    found
}

fn refusal<'a>(name: &str, key: &impl Fn(&str) -> &'a Value) -> Option<&'static str> {
    let is_outward = [name, key("stage").as_str().unwrap_or_default()].into_iter().any(is_outward_name);
    let has = |names: &[&str]| names.iter().any(|name| !key(name).is_null());
    let excludes = |list: &str, admits: fn(&Value) -> bool| has(&[list]) && !one_or_many(key(list)).iter().any(admits);
    let is_for_changes = |only: &Value| only.as_str().is_none_or(|it| fits("merge_requests branches pushes", it));
    Some(if is_outward || name == "pages" || has(&["environment", "release", "trigger"]) {
        OUTWARD
    } else if has(&["secrets", "id_tokens"]) {
        SECRET
    } else if key("when") == "manual" || excludes("only", is_for_changes) || excludes("rules", admits_changes) {
        OCCASIONAL
    } else if key("allow_failure") == true {
        MAY_FAIL
    } else {
        return None;
    })
}

/// Whether a rule starts its job for a merge request, or for a push to any branch.
fn admits_changes(rule: &Value) -> bool {
    let is_usual = |condition: &str| {
        let is_any_branch =
            condition.contains("$CI_COMMIT_BRANCH") && !condition.contains("==") && !condition.contains("=~");
        is_any_branch || ["merge_request", "push"].iter().any(|it| condition.to_lowercase().contains(it))
    };
    rule["when"] != "manual" && rule["when"] != "never" && rule["if"].as_str().is_none_or(is_usual)
}

/// Anchors nest lists, and `!reference [.job, script]` arrives as a list of its two names.
fn lines(all: &Value, script: &Value) -> Vec<String> {
    let referred = |entry: &Value| all.get(entry[0].as_str()?)?.get(entry[1].as_str()?);
    let entries = one_or_many(referred(script).unwrap_or(script)).iter();
    entries.flat_map(|entry| one_or_many(referred(entry).unwrap_or(entry))).filter_map(scalar).collect()
}
