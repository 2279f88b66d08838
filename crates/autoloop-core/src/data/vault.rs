//! The credentials in the user's own words and commands. On the branch a number stands for each.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::secrets::Secrets;
use super::text;

static GAP: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\[redacted ([1-9][0-9]{0,3})\]"));

/// The values, by their number. They never leave this machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Vault(Vec<String>);

impl Vault {
    /// Takes the credentials out of `text`, and keeps them.
    pub(crate) fn hide(&mut self, text: &str, secrets: &Secrets) -> String {
        // A number that another machine gave out must not come to mean something else.
        let highest = GAP.captures_iter(text).map(|gap| number(&gap)).max().unwrap_or(0);
        self.0.extend((self.0.len() + 1..=highest).map(gap));
        let hidden = secrets.replace(text, |secret| {
            let at = self.0.iter().position(|known| known == secret).unwrap_or(self.0.len());
            self.0.extend((at == self.0.len()).then(|| secret.to_owned()));
            gap(at + 1)
        });
        hidden.into_owned()
    }

    /// Puts back the credentials that this machine has.
    pub(crate) fn restore(&self, text: &str) -> String {
        let value = |gap: &Captures<'_>| self.0.get(number(gap) - 1).map_or(&gap[0], String::as_str).to_owned();
        GAP.replace_all(text, value).into_owned()
    }
}

/// Whether a credential is missing from `text`.
pub(crate) fn has_gap(text: &str) -> bool {
    GAP.is_match(text)
}

fn gap(number: usize) -> String {
    format!("[redacted {number}]")
}

fn number(gap: &Captures<'_>) -> usize {
    gap[1].parse().expect("the pattern takes only short numbers")
}
