//! The one job that sweeps all routines.

use autoloop_runner::scheduler::{Driver, Job};

pub(super) const JOB: &str = "routines";

pub(super) fn remove_job(driver: Driver) {
    driver.remove(&Job::new(JOB, Vec::new()).name).ok();
}
