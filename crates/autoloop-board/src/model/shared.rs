//! What all requests share.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use autoloop_git::{Checkout, Run};

use super::runs::{Place, Runs};
use super::snapshot::Snapshot;
use super::summary::Summary;
use super::tasks::Tasks;
use super::tools::{digest, lock};
use crate::problem::Result;

/// A summary also depends on the clock and on the user's branches, which no revision shows.
const SUMMARY_LASTS: Duration = Duration::from_secs(15);
const RECEIPTS_KEPT: usize = 10_000;

/// Has an engine take a run up, and says how it goes on.
pub(crate) type Starter = Box<dyn Fn(&Checkout, &Run) -> std::result::Result<String, String> + Send + Sync>;

/// What came of a form.
#[derive(Clone)]
pub(crate) struct Receipt {
    pub(crate) said: String,
    /// The page to go on to.
    pub(crate) next: String,
}

struct KeptSummary {
    revision: u64,
    made_at: Instant,
    summary: Arc<Summary>,
}

pub(crate) struct Shared {
    /// The start of every path, which holds the token.
    pub(crate) root: String,
    pub(crate) runs: Runs,
    pub(crate) tasks: Tasks,
    pub(crate) starter: Option<Starter>,
    /// Held from the last look at a run until the action on it is done.
    pub(crate) acting: Mutex<()>,
    pages: AtomicU64,
    receipts: Mutex<VecDeque<(String, Receipt)>>,
    summaries: Mutex<BTreeMap<String, KeptSummary>>,
}

impl Shared {
    pub(crate) fn new(root: String, runs: Runs, starter: Option<Starter>) -> Self {
        Self {
            root,
            runs,
            starter,
            tasks: Tasks::default(),
            acting: Mutex::default(),
            pages: AtomicU64::default(),
            receipts: Mutex::default(),
            summaries: Mutex::default(),
        }
    }

    /// A new number for the forms of a page, by which a form that is sent twice is told from a second one like it.
    pub(crate) fn page_number(&self) -> u64 {
        self.pages.fetch_add(1, Ordering::Relaxed)
    }

    pub(crate) fn receipt(&self, form: &str) -> Option<Receipt> {
        lock(&self.receipts).iter().find(|(known, _)| known == form).map(|(_, receipt)| receipt.clone())
    }

    pub(crate) fn keep_receipt(&self, form: String, receipt: Receipt) {
        let mut receipts = lock(&self.receipts);
        receipts.push_front((form, receipt));
        receipts.truncate(RECEIPTS_KEPT);
    }

    /// It changes whenever a page of these runs should. Read it before them, so that no change falls between.
    pub(crate) fn revision(&self, places: &[Place]) -> String {
        let of_one = |place: &Place| (place.key.clone(), place.files.revision(), self.tasks.revision(&place.key));
        digest(Vec::from_iter(places.iter().map(of_one)))
    }

    /// One busy run does not have the overview read all the others again.
    pub(crate) fn summary(&self, place: &Place) -> Result<Arc<Summary>> {
        let revision = place.files.revision();
        if let Some(kept) = lock(&self.summaries).get(&place.key)
            && kept.revision == revision
            && kept.made_at.elapsed() < SUMMARY_LASTS
        {
            return Ok(kept.summary.clone());
        }
        let summary = Arc::new(Summary::of(&Snapshot::of(place.clone(), &self.root)?));
        let kept = KeptSummary { revision, made_at: Instant::now(), summary: summary.clone() };
        lock(&self.summaries).insert(place.key.clone(), kept);
        Ok(summary)
    }
}
