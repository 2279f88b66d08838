//! Outside Linux nothing listens for writes, and every scan looks at every file.

use std::collections::BTreeSet;

use gix::bstr::{BStr, BString};

pub(super) enum Sentry {}

impl Sentry {
    pub(super) fn new() -> Option<Self> {
        None
    }

    pub(super) fn watch(self, _: &BStr, _: &std::path::Path) -> Option<Self> {
        match self {}
    }

    pub(super) fn take_stirred(&mut self) -> Option<BTreeSet<BString>> {
        match *self {}
    }
}
