//! The addresses of a run's pages.

use autoloop_core::state::ItemId;

/// Every address begins with the board's token.
#[derive(Clone)]
pub(crate) struct Links {
    pub(crate) night: String,
}

impl Links {
    pub(crate) fn new(root: &str, run: &str) -> Self {
        Self { night: format!("{root}/runs/{run}") }
    }

    pub(crate) fn review(&self) -> String {
        format!("{}/review", self.night)
    }

    pub(crate) fn item(&self, id: &ItemId) -> String {
        format!("{}?item={}", self.review(), String::from_iter(form_urlencoded::byte_serialize(id.as_str().as_bytes())))
    }

    pub(crate) fn question(&self, number: usize) -> String {
        format!("{}?question={number}", self.review())
    }

    pub(crate) fn session(&self, number: u32) -> String {
        format!("{}/sessions/{number}", self.night)
    }

    pub(crate) fn finish(&self) -> String {
        format!("{}/finish", self.night)
    }
}
