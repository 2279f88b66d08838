//! Finding the runs of this machine.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use autoloop_git::{Checkout, RunFiles};
use camino::Utf8PathBuf;

use super::tools::lock;
use crate::problem::{Problem, Result};

/// Looking opens every repository.
const LOOK_EVERY: Duration = Duration::from_secs(3);

/// Where a run is. A request names it by its key alone, so no path or branch ever comes from a request.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) key: String,
    pub(crate) repository: Utf8PathBuf,
    pub(crate) branch: String,
    pub(crate) files: RunFiles,
}

#[derive(Clone, Default)]
pub(crate) struct Found {
    /// In each repository, the one last written to comes first.
    pub(crate) places: Vec<Place>,
    /// What could not be looked into, and why.
    pub(crate) failures: Vec<String>,
}

pub(crate) struct Runs {
    /// Repositories that count even if all their runs have been cleaned.
    given: Vec<Utf8PathBuf>,
    last: Mutex<Option<(Instant, Found)>>,
}

impl Runs {
    pub(crate) fn new(given: Vec<Utf8PathBuf>) -> Self {
        Self { given, last: Mutex::default() }
    }

    /// As they were a moment ago.
    pub(crate) fn recent(&self) -> Found {
        let last = lock(&self.last).clone().filter(|(at, _)| at.elapsed() < LOOK_EVERY);
        last.map_or_else(|| self.look(), |(_, found)| found)
    }

    pub(crate) fn find(&self, key: &str) -> Result<Place> {
        let among = |found: &Found| found.places.iter().find(|place| place.key == key).cloned();
        let known = lock(&self.last).as_ref().and_then(|(_, found)| among(found));
        known.or_else(|| among(&self.look())).ok_or(Problem::NotFound("run"))
    }

    pub(crate) fn look(&self) -> Found {
        let mut found = Found::default();
        let given = self.given.iter().map(|root| Checkout::discover(root).map(|checkout| vec![checkout]));
        for checkouts in given.chain([Checkout::all()]) {
            match checkouts {
                Ok(checkouts) => checkouts.iter().for_each(|checkout| found.add(checkout)),
                Err(error) => found.failures.push(error.to_string()),
            }
        }
        *lock(&self.last) = Some((Instant::now(), found.clone()));
        found
    }
}

impl Found {
    fn add(&mut self, checkout: &Checkout) {
        let repository = checkout.root();
        if self.places.iter().any(|place| place.repository == repository) {
            return;
        }
        let branches =
            checkout.run_branches().inspect_err(|error| self.failures.push(format!("{repository}: {error}")));
        for branch in branches.unwrap_or_default() {
            let files = checkout.files(&branch);
            let key = files.unique_name();
            // Linked checkouts share their runs.
            if self.places.iter().all(|place| place.key != key) {
                self.places.push(Place { key, repository: repository.to_owned(), branch, files });
            }
        }
    }
}
